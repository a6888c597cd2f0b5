"""What `train generator` adds to a model's config, and how it lays a source out. Reading it needs no torch."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from maskwright.config.model import ModelSettings
from maskwright.config.revisions import source_of
from maskwright.config.training import ANY_ORDER, ORDERS
from maskwright.errors import ModelError
from maskwright.model.metadata import reading_entry

FORMAT_VERSION = 2
CONFIG_KEY = "maskwright_generator"


@dataclass(frozen=True)
class GeneratorLayout:
    columns: Sequence[str]  # of the source, in their order
    source_length: int  # the most tokens in all columns together, without special tokens
    max_length: int  # of a target
    repeats: Sequence[int] = ()  # tokens that targets often have twice in a row
    exemplar: bool = False  # the columns are a source and an exemplar of the target's syntax
    wording: Sequence[int] = ()  # with an exemplar: tokens that targets often have when their source does not
    order: str = ANY_ORDER  # in which it was trained to write
    no_repeat: int = 0  # left to right: the fewest words in a row that targets seldom repeat, or 0

    @classmethod
    def of(cls, name: str, config: Mapping[str, Any]) -> "GeneratorLayout | None":
        if (stored := config.get(CONFIG_KEY)) is None:
            return None
        with reading_entry(name, CONFIG_KEY, stored, FORMAT_VERSION):
            lengths = int(stored["source_length"]), int(stored["max_length"])
            columns, repeats = list(map(str, stored["columns"])), list(map(int, stored["repeats"]))
            exemplar = bool(stored.get("exemplar")) and len(columns) == 2
            wording, order = list(map(int, stored.get("wording", ()))), stored.get("order", ANY_ORDER)
            if order not in ORDERS:
                raise ValueError("The order is unknown.")
            return cls(columns, *lengths, repeats, exemplar, wording, order, int(stored.get("no_repeat", 0)))

    def as_config(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION, **asdict(self)}

    def source(self, parts: Sequence[list[int]], before: list[int], after: list[int]) -> tuple[list[int], bool]:
        """Returns the columns' tokens between special ones, and whether any were cut. The longest are cut first."""
        left, kept = self.source_length, {}
        for done, index in enumerate(sorted(range(len(parts)), key=lambda index: len(parts[index]))):
            kept[index] = parts[index][: left // (len(parts) - done)]
            left -= len(kept[index])
        tokens = before + [token for index in range(len(parts)) for token in kept[index] + after]
        return tokens, sum(map(len, parts)) > self.source_length


def read_layout(model: ModelSettings) -> GeneratorLayout | None:
    """Returns a generator's layout, or None for any other model."""
    return GeneratorLayout.of(model.model, read_config(model))


def read_config(model: ModelSettings) -> dict[str, Any]:
    """Returns the model's config. For a local folder this avoids importing torch, so errors are fast."""
    try:
        return dict(json.loads(Path(source_of(model.model)[0], "config.json").read_bytes()))
    except (OSError, ValueError, TypeError):
        from maskwright.model.loading import load_config

        return dict(load_config(model.model, model.trust_remote_code).to_dict())


def remove_layout(config: Any) -> None:
    """Remove the layout, since a generator that is trained for another task is no longer a generator."""
    vars(config).pop(CONFIG_KEY, None)


def not_a_generator(name: str) -> ModelError:
    return ModelError(
        f"{name!r} was not trained to write from a source. Train it on pairs with `maskwright train generator`, "
        "and give that folder as the model."
    )
