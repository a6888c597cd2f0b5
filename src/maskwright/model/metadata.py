"""What training adds to a checkpoint that loading must know: the pretraining objective, and extra heads."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from maskwright.errors import ModelError

FORMAT_VERSION = 1
CONFIG_KEY = "maskwright_pretraining"
# `train generator` adds one of these files, for the order `any` or `left-to-right`.
LENGTH_HEAD, TARGET_MARKER = "length_head.safetensors", "target_marker.safetensors"
VGVAE_KEY, VGVAE_HEADS = "maskwright_vgvae", "vgvae_heads.safetensors"  # what `train encoder --objective vgvae` adds
WITHOUT_MASKS = ("unidir", "bidir", "permutation", "electra")  # objectives whose models cannot fill masks


@contextmanager
def reading_entry(name: str, key: str, stored: Any, version: int) -> Iterator[None]:
    """Refuses an entry of a model's config that is newer than `version`, or that the block cannot read."""
    try:
        if stored["format_version"] > version:
            raise ModelError(f"{name!r} was trained by a newer maskwright. Upgrade.")
        yield
    except (KeyError, TypeError, ValueError):
        raise ModelError(f"{key} in the config.json of {name!r} is damaged.") from None


def record_objective(config: Any, objective: str) -> None:
    setattr(config, CONFIG_KEY, {"format_version": FORMAT_VERSION, "objective": objective})


def objective_of(name: str, config: Any) -> str | None:
    if (stored := getattr(config, CONFIG_KEY, None)) is None:
        return None
    with reading_entry(name, CONFIG_KEY, stored, FORMAT_VERSION):
        return str(stored["objective"])


def vector_names(name: str, config: Mapping[str, Any]) -> tuple[str, ...]:
    """Returns the vectors that a model gives for a text."""
    if (stored := config.get(VGVAE_KEY)) is None:
        return ("embedding",)
    with reading_entry(name, VGVAE_KEY, stored, FORMAT_VERSION):
        return "meaning", "syntax"
