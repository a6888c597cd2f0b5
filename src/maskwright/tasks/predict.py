"""The function `maskwright.predict`, which runs a trained classifier or tagger on strings."""

import os
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from maskwright.config.model import ModelSettings
from maskwright.errors import InputError, quote
from maskwright.model.layout import read_config
from maskwright.model.predictor import Predictor
from maskwright.model.task_record import kind_of
from maskwright.tasks.arguments import as_list, chunks, for_each_text
from maskwright.text.splice import check_text


def predict(
    texts: str | Iterable[str | Sequence[str]],
    *,
    model: str | os.PathLike[str],
    confidence: bool = False,
    device: str = "auto",
    trust_remote_code: bool = False,
) -> Any:
    """Returns what a model from `train_task` predicts for a text, or a list of that for many.

    A classifier gives a label, or a list of them if it was trained on such lists. A tagger gives a tuple of `Span`.
    For a model that reads two texts, give a list of pairs. The last model that was used stays loaded.

    With `confidence`, each prediction is a pair of that value and its confidence from 0 to 1, as in the command's
    column. A tagger's is that of its least certain decision in the text, and a regressor's is None.
    """
    settings = ModelSettings.from_options({"model": model, "device": device, "trust_remote_code": trust_remote_code})
    one, most = isinstance(texts, str), 1 if kind_of(settings.model, read_config(settings)) == "tag" else 2
    given = [texts] if one else as_list(texts)
    rows = for_each_text(one, range(len(given)), lambda index: _row(given[index], most))
    config = Path(settings.model, "config.json")
    predictor = _load(settings, config.stat().st_mtime_ns if config.exists() else 0)
    batches = chunks(["".join(row) for row in rows])
    predictions = (each for batch in batches for each in predictor([rows[index] for index in batch]))
    found = [(each.value, each.rounded_confidence) if confidence else each.value for each in predictions]
    return found[0] if one else found


def _row(given: object, most: int) -> list[str]:
    texts = given if isinstance(given, list | tuple) else [given]
    if not 1 <= len(texts) <= most:
        raise InputError(f"This model reads a string{' or a pair of strings' * (most > 1)}; got {quote(given)}.")
    return list(map(check_text, texts))


@lru_cache(maxsize=1)
def _load(settings: ModelSettings, modified: int) -> Predictor:
    """Loads a predictor. `modified` is in the cache's key, so that a folder that was trained again is read again."""
    return Predictor.load(settings.model, settings.device, settings.trust_remote_code)
