"""VGVAE (Chen, Tang, Wiseman and Gimpel 2019), as two heads on a frozen encoder: one for meaning, one for syntax."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from more_itertools import chunked
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from maskwright.config.model import ModelSettings
from maskwright.config.training import EncoderSettings
from maskwright.jobs.resumable import Progress
from maskwright.model.features import spread_of
from maskwright.model.layout import remove_layout
from maskwright.model.metadata import FORMAT_VERSION, VGVAE_HEADS, VGVAE_KEY
from maskwright.model.sentences import LATENT_SIZE, VgvaeHeads, load_sentence_encoder, pooled, vgvae_features
from maskwright.train.encoders import sphere
from maskwright.train.encoders.network import Network, as_bags, bag_loss, log_frequencies
from maskwright.train.examples import Example, Pair, Split
from maskwright.train.loop import device_and_precision
from maskwright.train.objective import IGNORED, Batch, Objective
from maskwright.train.seeding import seeded

_MEANING_KL, _SYNTAX_KL = 1e-4, 1e-3
_MARGIN, _POOL_BATCHES = 0.4, 20  # a pair's negatives come from this many batches' worth of sentences
_CONCENTRATION, _LOG_VARIANCE = 200.0, -4.0  # at the start. With less, the samples would be only noise.
_MOST_WORDS, _POSITIONS, _HIDDEN = 20_000, 64, 100
_CHUNK_SENTENCES = 1024


class _Item(NamedTuple):
    pair: tuple[int, int]  # the numbers of its sentences
    others: np.ndarray  # those of all sentences in its split


class _VgvaeNetwork(Network):
    def __init__(self, features: Tensor, frequencies: Tensor, losses: Sequence[str]) -> None:
        super().__init__()
        self._losses, self.heads = losses, VgvaeHeads(features.shape[2])
        self.heads.centre.copy_(features.mean(0))
        self.heads.scale.copy_(spread_of(features))
        self.heads.meaning_head.bias.data[-1] = _CONCENTRATION
        self.heads.syntax_head.bias.data[LATENT_SIZE:] = _LOG_VARIANCE
        self.decoder = nn.Linear(2 * LATENT_SIZE, len(frequencies))
        self.decoder.bias.data.copy_(frequencies)
        self.words = nn.Embedding(len(frequencies), LATENT_SIZE)
        self.position = nn.Sequential(nn.Linear(2 * LATENT_SIZE, _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, _POSITIONS))

    def forward(self, features: Tensor, words: Tensor, pool: Tensor, is_own: Tensor) -> dict[str, Tensor]:
        """Returns the loss terms. Rows 2i and 2i + 1 are a pair, which `is_own` [rows, pool] marks for both."""
        (mean, concentration), (centre, log_variance) = self.heads.meaning(features), self.heads.syntax(features)
        meaning = sphere.sample(mean, concentration) * LATENT_SIZE**0.5  # so that both have entries of about 1
        syntax = centre + torch.randn_like(centre) * (log_variance / 2).exp()
        partner = torch.arange(len(words), device=words.device) ^ 1

        def rebuilt(meanings: Tensor) -> Tensor:
            return bag_loss(self.decoder(torch.cat([meanings, syntax], 1)), words)

        with torch.no_grad():
            hardest = (mean @ self.heads.meaning(pool)[0].T).masked_fill(is_own, -2).argmax(1)
        negative = (mean * self.heads.meaning(pool[hardest])[0]).sum(1)
        terms = {
            "reconstruction": rebuilt(meaning),
            "paraphrase": rebuilt(meaning[partner]),
            "margin": ((_MARGIN - (mean * mean[partner]).sum(1) + negative).relu() * ~is_own.all(1)).mean(),
            "word-position": self._position_loss(words, syntax),
            "kl": _MEANING_KL * sphere.divergence_from_uniform(concentration, LATENT_SIZE).mean()
            + _SYNTAX_KL * (centre**2 + log_variance.exp() - log_variance - 1).sum(1).mean() / 2,
        }
        # A term that is left out has a weight of 0, since under torchrun every weight needs a gradient.
        weighted = [term * (name in (*self._losses, "kl")) for name, term in terms.items()]
        return {"loss": torch.stack(weighted).sum(), **terms}

    def _position_loss(self, words: Tensor, syntax: Tensor) -> Tensor:
        """Returns the loss of guessing positions from bare word embeddings. An encoder's states would tell them."""
        rows, places = (words[:, :_POSITIONS] != IGNORED).nonzero(as_tuple=True)
        logits = self.position(torch.cat([self.words(words[rows, places]), syntax[rows]], 1))
        return cross_entropy(logits.float(), places, reduction="sum") / max(len(places), 1)


class Vgvae(Objective):
    def __init__(self, model: ModelSettings, settings: EncoderSettings, pairs: Split[Pair], progress: Progress) -> None:
        """Encodes each sentence once, before training."""
        device, precision = device_and_precision(model)
        self._encoder = load_sentence_encoder(model.model, str(device), model.trust_remote_code)
        self.tokenizer = self._encoder.tokenizer
        texts = dict.fromkeys(text.strip() for part in pairs for pair in part for text in pair)
        self._numbers = {text: number for number, text in enumerate(texts)}
        tokens = [self._encoder.encode(text)["input_ids"][: settings.sequence_length] for text in texts]
        counts = Counter(token for row in tokens for token in row).most_common(_MOST_WORDS)
        words = {token: number for number, (token, _) in enumerate(counts, 1)}  # rarer tokens share 0
        self._words = [[words.get(token, 0) for token in row] for row in tokens]
        self._features = torch.empty(0)
        with torch.autocast(device.type, torch.bfloat16, enabled=precision == "bf16"):
            for chunk in chunked(range(len(tokens)), _CHUNK_SENTENCES):
                progress("Encoding the sentences", chunk[0], len(tokens))
                found = pooled(self._encoder, [tokens[number] for number in chunk], vgvae_features)
                if not chunk[0]:
                    self._features = torch.empty(len(tokens), *found.shape[1:], dtype=torch.half)
                self._features[chunk] = found.half()
        sample = self._features[:: -(-len(tokens) // (8 * _CHUNK_SENTENCES))].float()
        with seeded(settings.seed):
            self.model = _VgvaeNetwork(sample, log_frequencies(self._words, len(words) + 1), settings.losses)

    def items(self, texts: Sequence[Pair]) -> list[_Item]:
        pairs = [(self._numbers[first.strip()], self._numbers[second.strip()]) for first, second in texts]
        others = np.unique(pairs)
        return [_Item(pair, others) for pair in pairs]

    def example(self, item: _Item, rng: np.random.Generator) -> Example:
        return {"pair": item.pair, "pool": rng.choice(item.others, 2 * _POOL_BATCHES)}

    def collate(self, examples: Sequence[Example]) -> Batch:
        pairs = torch.tensor([example["pair"] for example in examples])
        pool = torch.tensor(np.concatenate([example["pool"] for example in examples]))
        return {
            "features": self._features[pairs.flatten()],
            "labels": as_bags(self._words[number] for number in pairs.flatten()),
            "pool": self._features[pool],
            "is_own": (pairs[:, :, None] == pool).any(1).repeat_interleave(2, 0),
        }

    def loss(self, model: Any, batch: Batch) -> dict[str, Tensor]:
        return dict(model(batch["features"], batch["labels"], batch["pool"], batch["is_own"]))

    def save(self, folder: Path) -> None:
        """Saves the encoder and the heads, without the decoder, which only serves training."""
        remove_layout(self._encoder.model.config)
        setattr(self._encoder.model.config, VGVAE_KEY, {"format_version": FORMAT_VERSION})
        self._encoder.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
        save_file(self.model.heads.state_dict(), folder / VGVAE_HEADS)
