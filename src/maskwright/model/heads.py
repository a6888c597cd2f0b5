"""An encoder under another of transformers' heads."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from maskwright.errors import ModelError
from maskwright.model.loading import quiet_transformers


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed the weights that are initialised inside the block."""
    with quiet_transformers():
        torch.manual_seed(seed)
        yield


def with_head(source: Any, auto_class: Any, keep_weights: bool = True, **changes: Any) -> Any:
    """A new model with these changes to the source's config. `keep_weights` copies the encoder's weights."""
    stale = ("id2label", "label2id", "problem_type", "architectures", "_name_or_path")
    config = {name: value for name, value in source.config.to_dict().items() if name not in stale} | changes
    if type(source.config) not in auto_class._model_mapping:
        raise ModelError(f"transformers has no {auto_class.__name__} for models of type {config['model_type']!r}.")
    model = auto_class.from_config(type(source.config).from_dict(config), dtype=torch.float32)
    if keep_weights:
        model.base_model.load_state_dict(source.base_model.state_dict(), strict=False)
    return model
