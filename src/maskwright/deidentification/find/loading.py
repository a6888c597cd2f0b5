"""Loads the detector that the settings name. The last tagger that was used stays loaded."""

import warnings
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from maskwright.config.model import DEFAULT_DETECTORS, ModelSettings
from maskwright.config.revisions import source_of
from maskwright.deidentification.find.finder import Detector
from maskwright.deidentification.settings import DetectSettings
from maskwright.errors import MaskwrightWarning, ModelError

if TYPE_CHECKING:
    from maskwright.model.entities import EntityFinder


def load_detector(settings: DetectSettings, machine: ModelSettings) -> Detector:
    """Loads the detector on the device and in the precision of `machine`, whose masked model is not loaded.

    A tagger that cannot be loaded is an error, since far fewer names are found without one.
    """
    if settings.detector == "none":
        return Detector(settings, None)
    if settings.detector == "auto" and settings.language != "en":
        warnings.warn(
            f"The default detector was trained on English, and has not been measured on {settings.language!r}. "
            "Name a model for that language with --detector, and review what `detect` finds.",
            MaskwrightWarning,
            stacklevel=2,
        )
    try:
        tagger = _tagger(
            DEFAULT_DETECTORS[settings.language] if settings.detector == "auto" else settings.detector, machine
        )
    except ModelError as error:
        raise ModelError(f"{error} To use rules and word lists alone, pass --detector none.") from error
    settings.check_hidden_labels(tagger.labels)
    return Detector(settings, tagger)


def _tagger(name: str, machine: ModelSettings) -> "EntityFinder":
    from maskwright.model.backbones import precisions_to_try  # these import torch, which the rules alone do not need
    from maskwright.model.hardware import choose_device, limit_threads_after_fork

    limit_threads_after_fork()
    machine = replace(machine, pinned=machine.pinned_for_detector)
    precision = precisions_to_try(machine, choose_device(machine.device), suits_int8=True)[0]
    source, revision = source_of(name)
    config = Path(source, "config.json")
    version = config.stat().st_mtime_ns if config.exists() else revision
    return _load(name, machine.device, machine.trust_remote_code, precision, version)


@lru_cache(maxsize=1)
def _load(name: str, device: str, trust_remote_code: bool, precision: str, version: object) -> "EntityFinder":
    """Loads a tagger. `version` is only in the cache's key, so that a folder that was trained again is read again."""
    from maskwright.model.entities import EntityFinder

    return EntityFinder(name, device, trust_remote_code, precision)


def unload_tagger() -> None:
    """Frees the tagger that is kept for the next call, for a run that needs the memory."""
    from maskwright.model.hardware import release_memory

    _load.cache_clear()
    release_memory()
