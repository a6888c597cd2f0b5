"""The detector's pass over a corpus. It comes first, so that a name from the last row is hidden in the first row too.

Its findings go to a file like the resume file, as offsets and labels only. So it resumes, and memory does not grow.
"""

from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from maskwright.io.corpus import ParsedRow
from maskwright.jobs.journal import Journal
from maskwright.result import Span
from maskwright.rewrite.identifiers.finder import IdentifierFinder
from maskwright.text.batches import batched

Found = list[list[list[Span]]]  # for each row of a chunk, and each of its texts
Identify = Callable[[Iterator[list[ParsedRow]]], Iterator[tuple[list[ParsedRow], Found]]]

_CHUNK_CHARACTERS = 32_000
ROW_CHARACTERS = 20  # the fixed cost of a row, as a number of characters


class Findings:
    def __init__(self, path: Path) -> None:
        self._path = path

    def collect(
        self, items: Iterator[ParsedRow], identify: Identify, run: dict[str, Any], add: Callable[[ParsedRow], None]
    ) -> None:
        """Call `add` with each row and its identifiers. `run` has all that they depend on."""
        journal = Journal(self._path)
        if journal.header and journal.header.get("run") != run:
            journal.header = None
        with closing(journal):
            journal.open({"run": run})
            for stored, item in zip(journal.finished_rows(), items, strict=False):
                add(with_identifiers(item, _unpack(stored)))
            for chunk, found in identify(batched(items, size_of, _CHUNK_CHARACTERS)):
                journal.save_rows([[[[s.start, s.end, s.label] for s in spans] for spans in row] for row in found])
                for pair in zip(chunk, found, strict=True):
                    add(with_identifiers(*pair))

    def attach(self, items: Iterator[ParsedRow]) -> Iterator[ParsedRow]:
        """After `collect`."""
        pairs = zip(Journal(self._path).finished_rows(), items, strict=False)
        return (with_identifiers(item, _unpack(stored)) for stored, item in pairs)


def identify_with(
    finder: IdentifierFinder, chunks: Iterator[list[ParsedRow]]
) -> Iterator[tuple[list[ParsedRow], Found]]:
    for chunk in chunks:
        found = iter(finder.find([text for item in chunk for text, _ in item.passages]))
        yield chunk, [[next(found) for _ in item.passages] for item in chunk]


def with_identifiers(item: ParsedRow, found: list[list[Span]]) -> ParsedRow:
    return item._replace(identifiers=[[*own, *spans] for own, spans in zip(item.identifiers, found, strict=True)])


def size_of(item: ParsedRow) -> int:
    """The cost of a row, in characters."""
    return ROW_CHARACTERS + sum(len(passage.text) for passage in item.passages)


def _unpack(stored: list[Any]) -> list[list[Span]]:
    return [[Span(*span) for span in spans] for spans in stored]
