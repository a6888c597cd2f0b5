"""ELECTRA (Clark et al. 2020): a small generator fills masks, and the model tells its tokens from the true ones."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy
from transformers import AutoModelForMaskedLM, AutoModelForTokenClassification

from maskwright.model.heads import with_head
from maskwright.model.stock import logits_at
from maskwright.train.examples import Example
from maskwright.train.masked import framed, hidden
from maskwright.train.objective import IGNORED, Batch, labelled
from maskwright.train.pretraining.objectives.base import Pretraining

_DETECTION_WEIGHT = 50


class ReplacedTokens(Pretraining):
    def equip(self) -> None:
        """The generator has a quarter of the layers, and shares the table of tokens."""
        masked, depth = self.model, max(1, self.model.config.num_hidden_layers // 4)
        kinds = {"layer_types": masked.config.layer_types[:depth]} if hasattr(masked.config, "layer_types") else {}
        generator = with_head(masked, AutoModelForMaskedLM, num_hidden_layers=depth, **kinds)
        generator.load_state_dict(masked.state_dict(), strict=False)
        self.model = with_head(masked, AutoModelForTokenClassification, id2label={0: "replaced"})
        generator.set_input_embeddings(table := self.model.get_input_embeddings())
        generator.get_output_embeddings().weight = table.weight
        self.model.generator, self.model.get_output_embeddings = generator, generator.get_output_embeddings
        firsts: dict[int, str] = {}
        named = self.model.named_parameters(remove_duplicate=False)
        ties = {name: first for name, weight in named if (first := firsts.setdefault(id(weight), name)) != name}
        self.model._tied_weights_keys = self.model.all_tied_weights_keys = ties  # for checkpoints and FSDP

    def example(self, item: np.ndarray, draw: np.random.Generator) -> Example:
        tokens = framed(self.frame, item)
        example = hidden(tokens, self.targets(draw), self.vocabulary.mask_id)
        return example | {"seed": np.full(len(tokens), draw.integers(2**31))}

    def loss(self, model: Any, batch: Batch) -> dict[str, Tensor]:
        tokens, where, parts = batch["input_ids"].clone(), labelled(batch), {}

        def replace(*_: Any) -> None:
            """It runs inside the model's own call, where its weights are gathered and its precision is set."""
            logits = logits_at(self.model.generator, batch["input_ids"], where).float()
            parts["mlm"] = cross_entropy(logits, batch["labels"][where])
            counts = where[0].bincount(minlength=len(tokens))
            tokens[where] = _sampled(logits.detach(), batch["seed"][:, 0].tolist(), counts.tolist())

        with self.model.base_model.register_forward_pre_hook(replace):
            scores = model(input_ids=tokens, attention_mask=batch["attention_mask"]).logits[..., 0]
        replaced = (batch["labels"] != IGNORED) & (tokens != batch["labels"])
        parts["detection"] = binary_cross_entropy_with_logits(scores.float(), replaced.float())
        return {"loss": parts["mlm"] + _DETECTION_WEIGHT * parts["detection"], **parts}

    def save(self, folder: Path) -> None:
        del self.model.generator, self.model.get_output_embeddings
        self.model._tied_weights_keys = self.model.all_tied_weights_keys = {}
        super().save(folder)


def _sampled(logits: Tensor, seeds: list[int], counts: list[int]) -> Tensor:
    """Gumbel noise from each sequence's own seed. Unlike a place in a running sum, its winner survives rounding."""
    noise, source = torch.empty_like(logits), torch.Generator(logits.device)
    for part, seed in zip(noise.split(counts), seeds, strict=True):
        part.uniform_(generator=source.manual_seed(seed))
    return (logits - noise.log_().neg_().log_()).argmax(1)


OBJECTIVE = ReplacedTokens
