"""What a `synth` run asks of the model's side, which may be in this process or in many."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from maskwright.config.rewrite import RewriteSettings
from maskwright.io.corpus import Item, Variant
from maskwright.jobs.journal import Journal
from maskwright.rewrite.sources import StandIns
from maskwright.text.classes import LabelledSample


@dataclass(frozen=True)
class ChunkRequest:
    """All that a chunk's variants depend on, beside the chunk and the model."""

    settings: RewriteSettings
    stand_ins: StandIns
    sample: LabelledSample
    count: int  # variants of a row
    longest_text: int | None


class Executor(Protocol):
    journal: Journal | None

    def describe(self) -> dict[str, Any]:
        """What the meta file says of the model."""

    def stream(self, chunks: Iterator[list[Item]]) -> Iterator[tuple[list[Item], list[list[Variant]]]]:
        """Each chunk in order, with the variants of its rows."""
