"""The defaults of `train generator`, which follow from the rows, the time allowed and the model to start from."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from maskwright.config.model import ModelSettings
from maskwright.config.training import ANY_ORDER, LEFT_TO_RIGHT, GeneratorSettings
from maskwright.model.layout import read_layout
from maskwright.train import processes

_SHORT_RUN_ROWS = 50_000  # the most that a short run reads left to right, counting a row once for each epoch
_CHARACTERS_A_MINUTE = {"cpu": 50_000, "mps": 400_000, "cuda": 5_000_000}  # roughly, for a base model
_LONGEST_ROW = 2000  # characters that are read of a pair, at about 512 tokens
_CHOSEN = ("order", "short_run", "batch_size", "learning_rate")


def with_defaults(
    given: Mapping[str, Any], stopped: Mapping[str, Any], model: ModelSettings, pairs: Sequence[Sequence[str]]
) -> GeneratorSettings:
    """Returns the settings, with a choice for each that is not `given`. A `stopped` run keeps the choices it made."""
    options = {name: stopped[name] for name in _CHOSEN if name in stopped}
    options |= {name: value for name, value in given.items() if value is not None}
    settings = GeneratorSettings.with_defaults(options)
    order, read = settings.order or _order_for(settings, model), _rows_to_read(settings, model, pairs)
    # Without dropout, all of a model's weights learn the rows by heart after one epoch. A low-rank update is slower to.
    is_short = read <= (_SHORT_RUN_ROWS if order == LEFT_TO_RIGHT else len(pairs))
    settings = replace(settings, order=order, short_run=options.get("short_run", is_short))
    if not settings.short_run:
        return settings
    defaults: dict[str, Any] = {"learning_rate": 2e-4}
    if settings.is_low_rank:  # its steps cost little beyond their rows, so few rows are best spent in many steps
        batch_size = 4 if read <= 4000 else 8 if read <= 16_000 else 16
        defaults = {"learning_rate": 1.2e-3, "batch_size": math.lcm(batch_size, processes.count())}
    return replace(settings, **{name: value for name, value in defaults.items() if name not in options})


def _order_for(settings: GeneratorSettings, model: ModelSettings) -> str:
    if settings.exemplar:
        return ANY_ORDER
    return layout.order if (layout := read_layout(model)) else LEFT_TO_RIGHT


def _rows_to_read(settings: GeneratorSettings, model: ModelSettings, pairs: Sequence[Sequence[str]]) -> float:
    read = (settings.steps(len(pairs)) or math.inf) * settings.batch_size
    if not settings.max_minutes:
        return read
    from maskwright.model.hardware import choose_device

    characters = fmean(min(sum(map(len, pair)), _LONGEST_ROW) for pair in pairs)
    return min(read, settings.max_minutes * _CHARACTERS_A_MINUTE[choose_device(model.device).type] / characters)
