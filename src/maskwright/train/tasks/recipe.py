"""The defaults of `train task`, which follow from the kind of task and from the rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from maskwright.config.model import SENTENCE_ENCODERS, ModelSettings
from maskwright.config.training import FEW_ROWS, TaskSettings
from maskwright.errors import ModelError
from maskwright.text.characters import is_uncased
from maskwright.train.tasks.rows import TaskRow


def with_defaults(settings: TaskSettings, given: Mapping[str, Any], rows: int) -> TaskSettings:
    """Applies the recipe's defaults for few rows to the options that the user has not `given`."""
    if settings.recipe == "plain" or rows > FEW_ROWS:
        return settings
    defaults: dict[str, Any] = {"batch_size": 8 if settings.kind == "tag" else 16}
    defaults |= {} if settings.adapter else {"learning_rate": 1e-4}
    return replace(settings, **{name: value for name, value in defaults.items() if name not in given})


def default_model(model: ModelSettings, settings: TaskSettings, rows: Sequence[TaskRow]) -> ModelSettings:
    """Chooses a sentence encoder, which learns more from few rows, unless capitals or a pair's relation matter."""
    name = SENTENCE_ENCODERS.get(model.language)
    needs_case = settings.kind == "tag" and not is_uncased(row.texts[0] for row in rows)
    if not name or settings.recipe == "plain" or needs_case or len(rows[0].texts) > 1:
        return model
    from maskwright.model.loading import load_config

    try:
        load_config(name)
    except ModelError as error:
        raise ModelError(f"{error} To train the masked model in its place, pass --model {model.model}.") from error
    return replace(model, model=name)
