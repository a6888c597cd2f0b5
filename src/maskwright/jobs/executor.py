"""The interface between a `synth` run and the models, which may be in this process or in Ray's workers."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol

from maskwright.deidentification.replace.replacer import Replacer
from maskwright.deidentification.settings import DetectSettings
from maskwright.io.corpus import ParsedRow, Variant
from maskwright.jobs.findings import Found
from maskwright.jobs.journal import Journal
from maskwright.rewrite.corpus_index import CorpusIndex
from maskwright.rewrite.goal import Goal


@dataclass(frozen=True)
class ChunkRequest:
    """All that a chunk's variants depend on, apart from the chunk and the model."""

    goal: Goal
    index: CorpusIndex
    count: int  # variants of each row that has no number of its own
    longest_text: int | None  # the most characters that the output's format holds in a cell
    detection: DetectSettings | None = None  # if the run needs the detector
    replacer: Replacer | None = None  # if it hides text, and knows all that there is to hide


class Executor(Protocol):
    journal: Journal | None

    def describe(self) -> dict[str, Any]:
        """The models' entry in the meta file."""

    def identify(self, chunks: Iterator[list[ParsedRow]]) -> Iterator[tuple[list[ParsedRow], Found]]:
        """Each chunk in order, with what the detector finds in its rows."""

    def hide_with(self, replacer: Replacer) -> None:
        """Sets the replacer, which in a run with a detector is known only after `identify`."""

    def stream(self, chunks: Iterator[list[ParsedRow]]) -> Iterator[tuple[list[ParsedRow], list[list[Variant]]]]:
        """Each chunk in order, with the variants of its rows."""
