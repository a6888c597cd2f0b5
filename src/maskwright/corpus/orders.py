"""What a `synth` run asks of the model's side, which may be in this process or in many."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from maskwright.corpus.corpus import Item, Variant
from maskwright.corpus.journal import Journal
from maskwright.settings import RewriteSettings
from maskwright.text.classes import LabelledSample
from maskwright.text.sources import StandIns


@dataclass(frozen=True)
class Order:
    """All that a chunk's variants depend on, beside the chunk and the model."""

    settings: RewriteSettings
    stand_ins: StandIns
    sample: LabelledSample
    count: int  # variants of a row
    longest_text: int | None


class Maker(Protocol):
    journal: Journal | None

    def describe(self) -> dict[str, Any]:
        """What the meta file says of the model."""

    def stream(self, chunks: Iterator[list[Item]]) -> Iterator[tuple[list[Item], list[list[Variant]]]]:
        """Each chunk in order, with the variants of its rows."""
