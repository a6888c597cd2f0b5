"""The start of the recipe `auto`: fit the new head on the frozen encoder, and choose the layers to fine-tune.

A random head would distort the encoder's features before it had learnt anything (Kumar et al. 2022).
"""

import random
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from maskwright.model.probes import fit_logistic
from maskwright.train.examples import Example
from maskwright.train.objective import IGNORED

_PROBE_ITEMS, _PROBE_LABELS = 1000, 20_000


@torch.no_grad()
def fit_head(task: Any, items: Sequence[Example], penalty: float, precision: str) -> None:
    """Make the head's last layer a logistic regression, and the new layers before it pass their input on.

    `task` is a `TaskObjective`.
    """
    model, encoder = task.model, set(task.model.base_model.modules())
    head = [module for module in model.modules() if module not in encoder]
    *inner, last = (module for module in head if isinstance(module, torch.nn.Linear))
    for layer in inner:
        torch.nn.init.eye_(layer.weight)
    for module in head:
        if isinstance(module, torch.nn.Dropout):  # on features that are not centred, its noise would swamp the fit
            module.p = 0.0
    inputs, labels = list[Tensor](), list[Tensor]()
    with last.register_forward_pre_hook(lambda _, given: inputs.append(given[0].float())):
        for _, batch in task.batches(random.Random(0).sample(list(items), min(len(items), _PROBE_ITEMS))):
            with torch.autocast(model.device.type, torch.bfloat16, enabled=precision == "bf16"):
                model(**task.inputs(batch))
            scored = batch["labels"] != IGNORED if inputs[-1].dim() == 3 else slice(None)
            inputs[-1] = inputs[-1][scored]
            labels.append(batch["labels"][scored])
    features, targets = torch.cat(inputs).cpu(), torch.cat(labels).cpu()
    every = slice(None, None, -(-len(features) // _PROBE_LABELS))
    several = model.config.problem_type == "multi_label_classification"
    fitted = fit_logistic(features[every], targets[every], last.out_features, penalty, several)
    last.weight.copy_(fitted.weights.T)
    last.bias.copy_(fitted.bias)


def lower_layers(model: Any, share: float) -> list[Any]:
    """Returns the embeddings and this share of the layers, or no layers if they share their weights."""
    layers: Any = next((module for module in model.base_model.modules() if isinstance(module, torch.nn.ModuleList)), [])
    embeddings = getattr(model.base_model, "embeddings", None) or model.get_input_embeddings()
    lower = [embeddings, *layers[: int(share * len(layers))]]
    # MPNet's layers share one table of relative positions. Training it would take gradients through all of them.
    return lower + [module for name, module in model.named_modules() if name.endswith("relative_attention_bias")]
