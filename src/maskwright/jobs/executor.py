"""The interface between a `synth` run and the model, which may be in this process or in Ray's workers."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from maskwright.config.rewrite import RewriteSettings
from maskwright.io.corpus import ParsedRow, Variant
from maskwright.jobs.identifying import Found
from maskwright.jobs.journal import Journal
from maskwright.rewrite.corpus_index import CorpusIndex


@dataclass(frozen=True)
class ChunkRequest:
    """All that a chunk's variants depend on, apart from the chunk and the model."""

    settings: RewriteSettings
    index: CorpusIndex
    count: int  # variants of each row that has no number of its own
    longest_text: int | None  # the most characters that the output's format holds in a cell
    detects: bool = False  # whether the run needs the detector


class Executor(Protocol):
    journal: Journal | None

    def describe(self) -> dict[str, Any]:
        """The model's entry in the meta file."""

    def identify(self, chunks: Iterator[list[ParsedRow]]) -> Iterator[tuple[list[ParsedRow], Found]]:
        """Each chunk in order, with what the detector finds in its rows."""

    def stream(self, chunks: Iterator[list[ParsedRow]]) -> Iterator[tuple[list[ParsedRow], list[list[Variant]]]]:
        """Each chunk in order, with the variants of its rows."""
