"""The pretraining objectives. Each defines how a row is corrupted, which tokens attend to which, and the loss."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy
from transformers import AutoModelForMaskedLM, AutoModelForTokenClassification

from maskwright.config.pretraining import PretrainSettings
from maskwright.model.frame import SpecialTokens
from maskwright.model.loading import with_head
from maskwright.model.metadata import record_objective
from maskwright.model.stock import attention_inputs, causal_mask, logits_at
from maskwright.model.vocabulary import Vocabulary
from maskwright.train.examples import Example
from maskwright.train.masked import Masking, masked_example, token_loss, with_special_tokens
from maskwright.train.objective import IGNORED, Batch, Objective, labelled

_DETECTION_WEIGHT = 50
_NO_PAIR = 2  # the order label of a row that has no pair of sentences


class Pretraining(Objective):
    """The base of the pretraining objectives. An item is a row of packed tokens."""

    keeps_best = False
    lookahead = 0  # how many tokens of the next row an item also has

    def __init__(self, model: Any, tokenizer: Any, settings: PretrainSettings) -> None:
        """Takes a model with a masked-token head. New weights come from torch's global generator."""
        self.model, self.tokenizer = model, tokenizer
        self.vocabulary = Vocabulary(tokenizer, model.config.vocab_size)
        self.frame = SpecialTokens.of(model, tokenizer, 1 << 30)
        self.length = self.frame.room(settings.sequence_length)
        self.masking = Masking(self.vocabulary, settings.rate or 0)
        record_objective(model.config, settings.objective)
        self.add_layers()

    def add_layers(self) -> None:
        """Add the layers that only this objective needs."""

    def targets(self, rng: np.random.Generator) -> np.ndarray:
        """Returns positions to predict, in random order. Every row has the same number, so rows have equal weight."""
        return rng.permutation(self.length)[: max(1, round(self.masking.rate * self.length))] + len(self.frame.before)


class MaskedTokens(Pretraining):
    """Masked tokens, as in BERT (Devlin et al. 2019)."""

    def example(self, item: np.ndarray, rng: np.random.Generator) -> Example:
        return self.masking.example(self.frame, item, rng)

    def loss(self, model: Any, batch: Batch) -> dict[str, Tensor]:
        return {"loss": token_loss(model, batch)}


class GenerativeMasking(Pretraining):
    """GeBERT's objective: a suffix masked at any rate, after a lightly masked prefix that cannot attend to it."""

    def example(self, item: np.ndarray, rng: np.random.Generator) -> Example:
        cut, suffix_rate = rng.integers(len(item)), rng.random()
        in_prefix = rng.permutation(cut)[: int((0.3 - 0.2 * suffix_rate) * cut + rng.random())]
        in_suffix = cut + rng.permutation(len(item) - cut)[: int(suffix_rate * (len(item) - cut)) + 1]
        tokens, start = with_special_tokens(self.frame, item), len(self.frame.before)
        example = masked_example(tokens, start + np.concatenate([in_prefix, in_suffix]), self.vocabulary.mask_id)
        return example | {"in_prefix": np.arange(len(tokens)) < start + cut}

    def loss(self, model: Any, batch: Batch) -> dict[str, Tensor]:
        prefix = batch["in_prefix"].bool()
        visible = prefix[:, None, :] | ~prefix[:, :, None]
        return {"loss": token_loss(model, batch, **attention_inputs(self.model, visible))}


class NextToken(Pretraining):
    """Predict each token from those before it."""

    def example(self, item: np.ndarray, rng: np.random.Generator) -> Example:
        tokens = with_special_tokens(self.frame, item)
        return {"input_ids": tokens, "labels": self.labels(len(tokens), item, -1)}

    def labels(self, length: int, item: np.ndarray, shift: int) -> np.ndarray:
        """Returns labels that have each token of the item at its own position plus `shift`."""
        positions, labels = np.arange(len(item)) + len(self.frame.before) + shift, np.full(length, IGNORED)
        inside = (positions >= 0) & (positions < length)
        labels[positions[inside]] = item[inside]
        return labels

    def loss(self, model: Any, batch: Batch) -> dict[str, Tensor]:
        return {"loss": token_loss(model, batch, **attention_inputs(self.model, causal_mask(batch["attention_mask"])))}


class BothDirections(NextToken):
    """Predict each token from those before it and, with the same weights, from those after it.

    This takes two passes. With one attention mask for both, a token would leak to its own prediction via others.
    """

    def example(self, item: np.ndarray, rng: np.random.Generator) -> Example:
        example = super().example(item, rng)
        return {**example, "backward_labels": self.labels(len(example["labels"]), item, 1)}

    def loss(self, model: Any, batch: Batch) -> dict[str, Tensor]:
        present, labels = batch["attention_mask"], torch.cat([batch["labels"], batch["backward_labels"]])
        doubled = {name: batch[name].repeat(2, 1) for name in ("input_ids", "attention_mask")} | {"labels": labels}
        visible = torch.cat([causal_mask(present), causal_mask(present, backward=True)])
        return {"loss": token_loss(model, doubled, **attention_inputs(self.model, visible))}


class Permutation(Pretraining):
    """XLNet (Yang et al. 2019): predict the last tokens of a random order, each from those before it in that order.

    Its two streams run as one row. The text is the content stream. The query stream follows: a mask for each token to
    predict, with that token's position id. No token attends to the query stream.
    """

    def example(self, item: np.ndarray, rng: np.random.Generator) -> Example:
        tokens, targets = with_special_tokens(self.frame, item), self.targets(rng)
        positions = np.concatenate([np.arange(len(tokens)), targets])
        ranks = np.zeros(len(tokens), dtype=int)  # 0 for the tokens that come before all targets
        ranks[targets] = np.arange(len(targets)) + 1
        is_query = np.arange(len(positions)) >= len(tokens)
        example = masked_example(tokens[positions], np.flatnonzero(is_query), self.vocabulary.mask_id)
        return example | {"positions": positions, "ranks": ranks[positions], "is_query": is_query}

    def loss(self, model: Any, batch: Batch) -> dict[str, Tensor]:
        ranks, is_query = batch["ranks"], batch["is_query"]
        visible = (ranks[:, None, :] <= (ranks - is_query)[:, :, None]) & ~is_query.bool()[:, None, :]
        inputs = attention_inputs(self.model, visible, batch["positions"])
        if hasattr(self.model.config, "type_vocab_size"):  # the default ids cover only the model's maximum length
            inputs["token_type_ids"] = 0 * ranks
        return {"loss": token_loss(model, batch, **inputs)}


class SentenceOrder(Pretraining):
    """Sentence order prediction together with masked tokens, as in ALBERT (Lan et al. 2020)."""

    def add_layers(self) -> None:
        width, self.lookahead = self.model.config.hidden_size, self.length
        self.model.order = torch.nn.Sequential(
            torch.nn.Linear(width, width), torch.nn.Tanh(), torch.nn.Linear(width, 2)
        )
        self._ends_sentence = self.vocabulary.where(
            lambda spelling: spelling.rstrip("\"'”’)").endswith(tuple(".!?。！？"))
        ).numpy()

    def example(self, item: np.ndarray, rng: np.random.Generator) -> Example:
        text, order = self._pair(item, rng)
        example = self.masking.mask_at(with_special_tokens(self.frame, text), self.targets(rng), rng)
        return example | {"order": [order]}

    def _pair(self, item: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, int]:
        """Returns two consecutive segments, and 1 if they are swapped.

        In either order, both begin at the start of a sentence and the one shown second is truncated at the row's end.
        A truncation that stayed with the text's own first or last sentence would reveal the order.
        """
        separator, room = self.tokenizer.sep_token_id, self.length - 1
        starts = np.flatnonzero(self._ends_sentence[item]) + 1
        if len(starts) and len(far := starts[starts >= starts[0] + room]):
            start, stop = starts[0], far[0]
            cuts = starts[(starts > max(start, stop - room)) & (starts < min(stop, start + room))]
            if len(cuts := cuts[item[cuts] != separator]):  # not between two documents
                cut, swapped = rng.choice(cuts), int(rng.integers(2))
                first, second = (item[cut:stop], item[start:cut]) if swapped else (item[start:cut], item[cut:stop])
                return np.concatenate([first, [separator], second])[: self.length], swapped
        return item[: self.length], _NO_PAIR

    def loss(self, model: Any, batch: Batch) -> dict[str, Tensor]:
        scores: list[Tensor] = []
        with self.model.base_model.register_forward_hook(
            lambda _, __, out: scores.append(self.model.order(out[0][:, 0]))
        ):
            terms = {"mlm": token_loss(model, batch)}
        losses = cross_entropy(scores[0].float(), batch["order"][:, 0], ignore_index=_NO_PAIR, reduction="none")
        return {"loss": terms["mlm"] + losses.mean(), "order": losses.mean(), **terms}

    def save(self, folder: Path) -> None:
        del self.model.order
        super().save(folder)


class ReplacedTokens(Pretraining):
    """ELECTRA (Clark et al. 2020): a small generator fills masks, and the model detects the replaced tokens."""

    def add_layers(self) -> None:
        """Adds the generator, which has a quarter of the layers and shares the embeddings."""
        masked, depth = self.model, max(1, self.model.config.num_hidden_layers // 4)
        kinds = {"layer_types": masked.config.layer_types[:depth]} if hasattr(masked.config, "layer_types") else {}
        generator = with_head(masked, AutoModelForMaskedLM, num_hidden_layers=depth, **kinds)
        generator.load_state_dict(masked.state_dict(), strict=False)
        self.model = with_head(masked, AutoModelForTokenClassification, id2label={0: "replaced"})
        generator.set_input_embeddings(table := self.model.get_input_embeddings())
        generator.get_output_embeddings().weight = table.weight
        self.model.generator, self.model.get_output_embeddings = generator, generator.get_output_embeddings
        first_names: dict[int, str] = {}
        named = self.model.named_parameters(remove_duplicate=False)
        ties = {name: first for name, weight in named if (first := first_names.setdefault(id(weight), name)) != name}
        self.model._tied_weights_keys = self.model.all_tied_weights_keys = ties  # for checkpoints and FSDP

    def example(self, item: np.ndarray, rng: np.random.Generator) -> Example:
        tokens = with_special_tokens(self.frame, item)
        example = masked_example(tokens, self.targets(rng), self.vocabulary.mask_id)
        return example | {"seed": np.full(len(tokens), rng.integers(2**31))}

    def loss(self, model: Any, batch: Batch) -> dict[str, Tensor]:
        tokens, where, terms = batch["input_ids"].clone(), labelled(batch), {}

        def replace(*_: Any) -> None:
            """Lets the generator fill the masks. It runs in the model's call, with FSDP's weights gathered."""
            logits = logits_at(self.model.generator, batch["input_ids"], where).float()
            terms["mlm"] = cross_entropy(logits, batch["labels"][where])
            counts = where[0].bincount(minlength=len(tokens))
            tokens[where] = _sample_tokens(logits.detach(), batch["seed"][:, 0].tolist(), counts.tolist())

        with self.model.base_model.register_forward_pre_hook(replace):
            scores = model(input_ids=tokens, attention_mask=batch["attention_mask"]).logits[..., 0]
        replaced = (batch["labels"] != IGNORED) & (tokens != batch["labels"])
        terms["detection"] = binary_cross_entropy_with_logits(scores.float(), replaced.float())
        return {"loss": terms["mlm"] + _DETECTION_WEIGHT * terms["detection"], **terms}

    def save(self, folder: Path) -> None:
        del self.model.generator, self.model.get_output_embeddings
        self.model._tied_weights_keys = self.model.all_tied_weights_keys = {}
        super().save(folder)


def _sample_tokens(logits: Tensor, seeds: list[int], counts: list[int]) -> Tensor:
    """Samples by Gumbel-max with a seed for each row. Unlike inverse-CDF sampling, that is robust to rounding."""
    noise, source = torch.empty_like(logits), torch.Generator(logits.device)
    for part, seed in zip(noise.split(counts), seeds, strict=True):
        part.uniform_(generator=source.manual_seed(seed))
    return (logits - noise.log_().neg_().log_()).argmax(1)


OBJECTIVE_CLASSES: dict[str, type[Pretraining]] = {
    "gemlm": GenerativeMasking,
    "mlm": MaskedTokens,
    "unidir": NextToken,
    "bidir": BothDirections,
    "permutation": Permutation,
    "electra": ReplacedTokens,
    "sop": SentenceOrder,
}
