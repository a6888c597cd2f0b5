"""CoNLL: a token on each line, and an empty line after each sentence. All but the changed tokens is written back."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import BinaryIO

from maskwright.config.corpus import CorpusSettings
from maskwright.config.limits import MAX_ROW_BYTES
from maskwright.errors import InputError, OptionError, quote
from maskwright.io.jsontext import as_text, dump
from maskwright.io.rows import ROW_TOO_LARGE, BadRow, Location, Reader, Row, Sink, check_encodable, write_text
from maskwright.io.textfile import TextFile

_TAG = re.compile(r"O|[BIESLUM](?:-.+)?")
_CHUNK_TAG = re.compile(r"O|[BIES]-(?:NP|VP|PP|ADJP|ADVP|SBAR|PRT|CONJP|INTJ|LST|UCP|NC|VC|PC)")
_TEXT_COMMENT = re.compile(r"(#\s*text\s*=\s*).*")
_DOCUMENT = "-DOCSTART-"


@dataclass
class _Block:
    """A sentence's lines, without their endings."""

    before: list[str] = field(default_factory=list)  # document markers and empty lines, written once
    lines: list[str] = field(default_factory=list)  # comments and tokens
    after: list[str] = field(default_factory=list)  # what follows the last sentence
    first_line: int = 0
    size: int = 0
    fault: BadRow | None = None


@dataclass(frozen=True)
class Layout:
    tabs: bool
    width: int
    token: int
    tags: tuple[int, ...]

    @classmethod
    def sniff(cls, head: str) -> "Layout":
        lines = [line.strip(" \t") for line in re.split(r"\r\n|\n|\r", head)]
        lines = lines[:-1] if len(head) >= 1 << 16 else lines
        lines = [line for line in lines if line and not line.startswith(_DOCUMENT)]
        lines = [line for line in lines if not line.startswith("#")] or lines or [""]
        tabs = sum("\t" in line for line in lines) > len(lines) / 2
        table = [_split(line, tabs) for line in lines]
        widths = [len(cells) for cells in table]
        width = max(sorted(set(widths), reverse=True), key=widths.count)
        columns = list(zip(*(cells for cells in table if len(cells) == width), strict=True))
        token = int(width > 2 and all(re.fullmatch(r"\d+(?:[-.]\d+)?", cell) for cell in columns[0]))
        tags = [i for i in range(token + 1, width) if _are_tags(columns[i])]
        # Chunks cover nearly every word, so they are not labels to keep, unless the file has no others.
        entities = [i for i in tags if not all(map(_CHUNK_TAG.fullmatch, columns[i])) or set(columns[i]) == {"O"}]
        return cls(tabs, width, token, tuple(entities or tags))

    def cells(self, line: str) -> list[str] | None:
        """The cells of a token's line, or None for a comment."""
        cells = _split(line, self.tabs)
        if line.startswith("#"):
            shaped = len(cells) == self.width and self.token == 0
            if not shaped or not (
                self.tabs or all(_TAG.fullmatch(cells[i]) or cells[i].isdecimal() for i in self.tags)
            ):
                return None
        return cells


def _split(line: str, tabs: bool) -> list[str]:
    return [cell.strip(" ") for cell in line.rstrip(" \t").split("\t")] if tabs else re.findall(r"[^ \t]+", line)


def _are_tags(column: Sequence[str]) -> bool:
    return (
        sum(bool(_TAG.fullmatch(cell)) for cell in column) >= 0.9 * len(column) > 0
        or column.count("O") > len(column) / 2
    )


def looks_like_conll(head: str) -> bool:
    """For files named .txt or .tsv, as most CoNLL files are."""
    layout = Layout.sniff(head)
    lines = [line for line in head.splitlines()[:200] if line.strip() and not line.startswith(("#", _DOCUMENT))]
    table = [cells for line in lines if len(cells := _split(line, layout.tabs)) == layout.width]
    words = sum(" " not in cells[layout.token] for cells in table if cells)
    tagged = any(cells[i] == "O" or "-" in cells[i] for cells in table for i in layout.tags)
    return tagged and words >= max(2, 0.8 * len(lines))


class ConllReader(Reader):
    def __init__(self, location: Location, settings: CorpusSettings) -> None:
        super().__init__(location, settings)
        self.file = TextFile(location.path, location.name, settings.encoding)
        self.notes += self.file.notes
        guess = Layout.sniff(self.file.head())
        token = self._numbered([settings.tokens_column], guess.width) or (guess.token,)
        self.layout = Layout(
            guess.tabs, guess.width, token[0], self._numbered(settings.tags_column, guess.width) or guess.tags
        )
        if not self.layout.tags and guess.width > 1:
            raise InputError(f"No column of {self.name} looks like tags. Give its number, from 1, with --tags-column.")
        self.columns = [f"column_{index + 1}" for index in range(max(guess.width, 1))]
        self.columns[self.layout.token] = "tokens"
        for count, index in enumerate(self.layout.tags, 1):
            self.columns[index] = "ner_tags" if count == 1 else f"ner_tags_{count}"

    def rows(self) -> Iterator[Row | BadRow]:
        held: _Block | None = None  # one sentence late, so that the last can take what follows it
        block = _Block()
        for number, line in self.file.lines():
            if isinstance(line, BadRow):
                block.fault = block.fault or line
            elif (line := line.rstrip("\r\n")).strip(" \t\x1a") and not line.startswith(_DOCUMENT):
                self._add(block, number, line)
            elif block.first_line or block.fault:
                yield from [self._row(held)] if held else []
                held, block = block, _Block([line] if line.startswith(_DOCUMENT) else [])
            elif len(block.before) < 1000:
                block.before += [*block.lines, line]
                block.lines = []
            if block.fault and block.fault.cause == ROW_TOO_LARGE and not self.settings.skip_bad:
                break
        if block.first_line or block.fault:
            yield from [self._row(held)] if held else []
            yield self._row(block)
        elif held:
            held.after = block.before + block.lines
            yield self._row(held)

    def comments(self, row: Row) -> list[str]:
        lines = [*row.style.before, *row.style.lines, *row.style.after]
        return [line for line in lines if line and self.layout.cells(line) is None and not _TEXT_COMMENT.match(line)]

    def _add(self, block: _Block, number: int, line: str) -> None:
        cells, width = self.layout.cells(line), self.layout.width
        block.size += len(line) + 1
        if block.size > MAX_ROW_BYTES:
            block.fault = BadRow(f"line {block.first_line or number}", ROW_TOO_LARGE)
            return
        if cells is not None and len(cells) != width and not block.fault:
            cause = f"{quote(line)} has {len(cells)} columns, but the other lines have {width}. Mend the line."
            block.fault = BadRow(f"line {number}", cause)
        block.first_line = block.first_line or (0 if cells is None else number)
        block.lines.append(line)

    def _row(self, block: _Block) -> Row | BadRow:
        if block.fault:
            return block.fault
        table = [cells for cells in map(self.layout.cells, block.lines) if cells is not None]
        values = {name: list(column) for name, column in zip(self.columns, zip(*table, strict=True), strict=True)}
        return Row(f"line {block.first_line}", values, block)

    def _numbered(self, names: Iterable[str | None], width: int) -> tuple[int, ...]:
        numbers = [name for name in names if name and name not in ("tokens", "ner_tags")]
        for name in numbers:
            if not name.isdecimal() or not 1 <= int(name) <= width:
                raise OptionError(f"The columns of {self.name} are numbered from 1 to {width}; got {quote(name)}.")
        return tuple(int(name) - 1 for name in numbers)


class ConllSink(Sink):
    """Lists with an entry for each token become columns, and a row's other values become comments."""

    def check(self, row: Row) -> None:
        tokens = row.values.get(self.rewritten[0])
        if not isinstance(tokens, list):
            raise OptionError("CoNLL is written from tokens and tags, and this input has text. Write JSON Lines.")
        if not isinstance(self.reader, ConllReader):
            cells = [as_text(cell) for column in self._columns(row).values() for cell in column]
            check_encodable(" ".join(cells), "CoNLL")
            if not tokens or not all(cell.strip() and not re.search(r"[\t\r\n]", cell) for cell in cells):
                raise InputError(
                    "CoNLL cannot hold an empty sentence or token, or a tab or line break. Write JSON Lines."
                )

    def write(self, rows: Iterable[Row], target: BinaryIO) -> None:
        reader = self.reader
        if not isinstance(reader, ConllReader):
            write_text(target, (line + "\n" for row in rows for line in [*self._comments(row), *self._table(row), ""]))
            return
        after: list[str] = []
        for row in rows:
            lines = [*(() if row.copy else row.style.before), *self._comments(row), *self._edited(row, reader), ""]
            write_text(target, (line + reader.file.newline for line in lines))
            after = row.style.after
        write_text(target, (line + reader.file.newline for line in after))

    def _columns(self, row: Row) -> dict[str, list[object]]:
        tokens, added = self.rewritten[0], self.settings.column_prefix + "edits"
        lists = {name: value for name, value in row.values.items() if isinstance(value, list) and name != added}
        return {tokens: lists[tokens]} | {
            name: value for name, value in lists.items() if len(value) == len(lists[tokens])
        }

    def _comments(self, row: Row) -> list[str]:
        columns = self._columns(row)
        return [
            f"# {' '.join(name.split())} = {dump(value)}" for name, value in row.values.items() if name not in columns
        ]

    def _table(self, row: Row) -> list[str]:
        return ["\t".join(map(as_text, cells)) for cells in zip(*self._columns(row).values(), strict=True)]

    def _edited(self, row: Row, reader: ConllReader) -> list[str]:
        layout, tokens = reader.layout, row.values["tokens"]
        if not set(reader.columns) <= set(row.values):
            return self._table(row)
        old = [line for line in row.style.lines if layout.cells(line) is not None]
        tags = [[layout.cells(line)[i] for line in old] for i in layout.tags]  # type: ignore[index]
        if tags != [row.values[reader.columns[i]] for i in layout.tags]:
            # `replace` does this only where the lines hold nothing but tokens and tags
            table = zip(*(row.values[column] for column in reader.columns), strict=True)
            comments = [line for line in row.style.lines if layout.cells(line) is None]
            return _retold([*comments, *map(("\t" if layout.tabs else " ").join, table)], tokens)
        cell, padding = (r"[^\t]*\t", " *") if layout.tabs else (r"[ \t]*[^ \t]+[ \t]+", r"[ \t]*")
        lead = re.compile(f"(?:{cell}){{{layout.token}}}{padding}")
        new, lines = iter(tokens), []
        for line in row.style.lines:
            if (cells := layout.cells(line)) is not None:
                start = lead.match(line).end()  # type: ignore[union-attr]
                line = line[:start] + next(new) + line[start + len(cells[layout.token]) :]
            lines.append(line)
        return lines if lines == row.style.lines else _retold(lines, tokens)


def _retold(lines: list[str], tokens: list[str]) -> list[str]:
    """A "# text = ..." comment would hold the original."""
    return [found[1] + " ".join(tokens) if (found := _TEXT_COMMENT.match(line)) else line for line in lines]
