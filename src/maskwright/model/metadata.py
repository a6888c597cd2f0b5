"""What training adds to a checkpoint that loading must know: the pretraining objective, and extra heads."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from maskwright.errors import ModelError

FORMAT_VERSION = 1
CONFIG_KEY = "maskwright_pretraining"
LENGTH_HEAD = "length_head.safetensors"  # the file that `train generator` adds
VGVAE_KEY, VGVAE_HEADS = "maskwright_vgvae", "vgvae_heads.safetensors"  # what `train encoder --objective vgvae` adds
WITHOUT_MASKS = ("unidir", "bidir", "permutation", "electra")  # objectives whose models cannot fill masks


def record_objective(config: Any, objective: str) -> None:
    setattr(config, CONFIG_KEY, {"format_version": FORMAT_VERSION, "objective": objective})


def objective_of(name: str, config: Any) -> str | None:
    if (stored := getattr(config, CONFIG_KEY, None)) is None:
        return None
    with suppress(KeyError, TypeError):
        if stored["format_version"] > FORMAT_VERSION:
            raise ModelError(f"{name!r} was trained by a newer maskwright. Upgrade.")
        return str(stored["objective"])
    raise ModelError(f"{CONFIG_KEY} in the config.json of {name!r} is damaged.")


def vector_names(name: str, config: Mapping[str, Any]) -> tuple[str, ...]:
    """Returns the vectors that a model gives for a text."""
    if (stored := config.get(VGVAE_KEY)) is None:
        return ("embedding",)
    with suppress(KeyError, TypeError):
        if stored["format_version"] > FORMAT_VERSION:
            raise ModelError(f"{name!r} was trained by a newer maskwright. Upgrade.")
        return "meaning", "syntax"
    raise ModelError(f"{VGVAE_KEY} in the config.json of {name!r} is damaged.")
