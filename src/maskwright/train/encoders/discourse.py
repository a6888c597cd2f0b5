"""Discourse-aware sentence representations (Chen, Chu and Gimpel 2019): small heads on the mean of the states."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from maskwright.config.model import ModelSettings
from maskwright.config.training import EncoderSettings
from maskwright.model.layout import remove_layout
from maskwright.model.metadata import VGVAE_KEY
from maskwright.model.sentences import load_sentence_encoder, mean_state
from maskwright.train.encoders.documents import PlacedSentence
from maskwright.train.encoders.network import Network, as_bags, bag_loss, log_frequencies
from maskwright.train.examples import Example
from maskwright.train.objective import Batch, Objective, padded
from maskwright.train.seeding import seeded

# For each loss, the fields of a `PlacedSentence` that it predicts.
_FIELDS = {
    "neighbours": ("previous", "following"),
    "nesting": ("depth",),
    "position": ("place", "paragraph"),
    "titles": ("heading", "title"),
}
_CLASSES = {"depth": 7, "place": 16, "paragraph": 32}  # later places share the last class. Other fields are bags.
_PRIOR_ROWS = 20_000  # the most sentences that the heads' biases are counted from


class _DiscourseNetwork(Network):
    """An encoder with heads. A bag's head scores words against the frozen input embeddings, so it is small."""

    def __init__(self, encoder: Any, priors: dict[str, Tensor]) -> None:
        super().__init__()
        self.encoder, width = encoder, encoder.config.hidden_size
        word_width = encoder.get_input_embeddings().embedding_dim
        self.heads = nn.ModuleDict({field: nn.Linear(width, _CLASSES.get(field, word_width)) for field in priors})
        self.priors = nn.ParameterDict(priors)

    def forward(self, tokens: Tensor, present: Tensor) -> dict[str, Tensor]:
        vectors = mean_state([self.encoder(input_ids=tokens, attention_mask=present).last_hidden_state], present)
        logits = {field: head(vectors) for field, head in self.heads.items()}
        if bags := [field for field in logits if field not in _CLASSES]:
            words = linear(torch.stack([logits[field] for field in bags]), self.encoder.get_input_embeddings().weight)
            logits |= dict(zip(bags, words, strict=True))
        return {field: own + self.priors[field] for field, own in logits.items()}


class Discourse(Objective):
    size = staticmethod(lambda sentence: len(sentence.text))

    def __init__(self, model: ModelSettings, settings: EncoderSettings, sentences: Sequence[PlacedSentence]) -> None:
        encoder = load_sentence_encoder(model.model, "cpu", model.trust_remote_code)
        self.tokenizer, self._frame, self._losses = encoder.tokenizer, encoder.frame, settings.losses
        self._fields = [field for loss in settings.losses for field in _FIELDS[loss]]
        room = encoder.frame.room(min(settings.sequence_length or 1 << 30, encoder.frame.limit(None)))
        self._encode = lru_cache(1 << 12)(lambda text: encoder.encode(text)["input_ids"][:room])
        remove_layout(encoder.model.config)
        vars(encoder.model.config).pop(VGVAE_KEY, None)
        sample = [self._targets(sentence) for sentence in sentences[:: -(-len(sentences) // _PRIOR_ROWS)]]
        words = encoder.model.get_input_embeddings().num_embeddings
        priors = {
            field: log_frequencies((own[field] for own in sample), _CLASSES.get(field, words)) for field in self._fields
        }
        with seeded(settings.seed):
            self.model = _DiscourseNetwork(encoder.model, priors)
        pooler = getattr(encoder.model, "pooler", None)  # unused, so torchrun would wait for its gradient
        self.frozen = [encoder.model.get_input_embeddings(), self.model.priors, *([pooler] if pooler else [])]

    def example(self, item: PlacedSentence, rng: np.random.Generator) -> Example:
        tokens = self._frame.wrap(torch.tensor(self._encode(item.text), dtype=torch.long))
        return {"input_ids": tokens, **self._targets(item)}

    def collate(self, examples: Sequence[Example]) -> Batch:
        batch = padded([{"input_ids": own["input_ids"]} for own in examples], self.tokenizer.pad_token_id or 0)
        targets = {field: as_bags(own[field] for own in examples) for field in self._fields}
        return batch | targets | {"labels": torch.zeros(len(examples))}  # the loop weighs a batch by its labels

    def loss(self, model: Any, batch: Batch) -> dict[str, Tensor]:
        logits = model(batch["input_ids"], batch["attention_mask"])
        losses = {field: bag_loss(logits[field], batch[field]) for field in self._fields}  # a class is a bag of one
        terms = {loss: torch.stack([losses[field] for field in _FIELDS[loss]]).sum() for loss in self._losses}
        return {"loss": torch.stack(list(terms.values())).sum(), **terms}

    def save(self, folder: Path) -> None:
        """Saves the encoder without its heads, which only serve training."""
        self.model.encoder.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    def _targets(self, sentence: PlacedSentence) -> dict[str, list[int]]:
        values = sentence._asdict()
        return {
            field: [min(values[field], _CLASSES[field] - 1)] if field in _CLASSES else self._encode(values[field])
            for field in self._fields
        }
