"""CoNLL: a token on each line, and an empty line after each sentence. Only changed tokens differ on output."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from statistics import multimode
from typing import Any, BinaryIO

from maskwright.config.corpus import CorpusSettings
from maskwright.config.limits import MAX_ROW_BYTES
from maskwright.errors import InputError, OptionError, quote
from maskwright.io.jsontext import as_text, dump
from maskwright.io.rows import ROW_TOO_LARGE, BadRow, InputPath, Row, Sink
from maskwright.io.textfile import TextReader, check_encodable, write_text

_TAG = re.compile(r"O|[BIESLUM](?:-.+)?")
_CHUNK_TAG = re.compile(r"O|[BIES]-(?:NP|VP|PP|ADJP|ADVP|SBAR|PRT|CONJP|INTJ|LST|UCP|NC|VC|PC)")
_TEXT_COMMENT = re.compile(r"(#\s*text\s*=\s*).*")
_DOCUMENT_MARKER = "-DOCSTART-"
_COMMENT = re.compile(rf"(?:{_DOCUMENT_MARKER}|#?)\s*+(?:(?P<name>[a-z_ ]{{1,30}})=\s*+)?(?P<text>.+)", re.DOTALL)


@dataclass
class _Sentence:
    """A sentence's lines, without their endings."""

    before: list[str] = field(default_factory=list)  # document markers and empty lines, written once
    lines: list[str] = field(default_factory=list)  # comments and tokens
    after: list[str] = field(default_factory=list)  # what follows the last sentence
    first_line: int = 0  # of the first token; 0 until there is one
    size: int = 0  # in characters
    error: BadRow | None = None


@dataclass(frozen=True)
class ConllLayout:
    tabs: bool  # whether tabs separate the columns, and not spaces
    width: int  # the number of columns
    token_column: int  # from 0
    tag_columns: tuple[int, ...]

    @classmethod
    def sniff(cls, head: str) -> "ConllLayout":
        lines = [line.strip(" \t") for line in re.split(r"\r\n|\n|\r", head)]
        lines = lines[:-1] if len(head) >= 1 << 16 else lines  # the last line may be cut off
        lines = [line for line in lines if line and not line.startswith(_DOCUMENT_MARKER)]
        lines = [line for line in lines if not line.startswith("#")] or lines or [""]
        tabs = sum("\t" in line for line in lines) > len(lines) / 2
        table = [_split(line, tabs) for line in lines]
        width = max(multimode(len(cells) for cells in table))
        columns = list(zip(*(cells for cells in table if len(cells) == width), strict=True))
        starts_with_ids = width > 2 and all(re.fullmatch(r"\d+(?:[-.]\d+)?", cell) for cell in columns[0])
        token = 1 if starts_with_ids else 0
        tags = [i for i in range(token + 1, width) if _are_tags(columns[i])]
        # Chunk tags (B-NP) cover nearly every word, so they are protected only if the file has no other tags.
        entities = [i for i in tags if not all(map(_CHUNK_TAG.fullmatch, columns[i])) or set(columns[i]) == {"O"}]
        return cls(tabs, width, token, tuple(entities or tags))

    def cells(self, line: str) -> list[str] | None:
        """Returns the cells of a token's line, or None for a comment."""
        cells = _split(line, self.tabs)
        if not line.startswith("#"):
            return cells
        # A token may start with # too. Its line then has the same shape as the others.
        if len(cells) != self.width or self.token_column != 0:
            return None
        has_tags = all(_TAG.fullmatch(cells[i]) or cells[i].isdecimal() for i in self.tag_columns)
        return cells if self.tabs or has_tags else None


def _split(line: str, tabs: bool) -> list[str]:
    return [cell.strip(" ") for cell in line.rstrip(" \t").split("\t")] if tabs else re.findall(r"[^ \t]+", line)


def _are_tags(column: Sequence[str]) -> bool:
    matches = sum(1 for cell in column if _TAG.fullmatch(cell))
    return matches >= 0.9 * len(column) > 0 or column.count("O") > len(column) / 2


def looks_like_conll(head: str) -> bool:
    """Recognise CoNLL by its content, since most such files are named .txt or .tsv."""
    layout = ConllLayout.sniff(head)
    lines = [line for line in head.splitlines()[:200] if line.strip() and not line.startswith(("#", _DOCUMENT_MARKER))]
    table = [cells for line in lines if len(cells := _split(line, layout.tabs)) == layout.width]
    words = sum(" " not in cells[layout.token_column] for cells in table if cells)
    tagged = any(cells[i] == "O" or "-" in cells[i] for cells in table for i in layout.tag_columns)
    return tagged and words >= max(2, 0.8 * len(lines))


class ConllReader(TextReader):
    def __init__(self, location: InputPath, settings: CorpusSettings) -> None:
        super().__init__(location, settings)
        guess = ConllLayout.sniff(self.file.head())
        tokens = self._column_indices([settings.tokens_column], guess.width) or (guess.token_column,)
        tags = self._column_indices(settings.tags_column, guess.width) or guess.tag_columns
        self.layout = ConllLayout(guess.tabs, guess.width, tokens[0], tags)
        if not self.layout.tag_columns and guess.width > 1:
            raise InputError(f"No column of {self.name} looks like tags. Give its number, from 1, with --tags-column.")
        self.columns = [f"column_{index + 1}" for index in range(max(guess.width, 1))]
        self.columns[self.layout.token_column] = "tokens"
        for count, index in enumerate(self.layout.tag_columns, 1):
            self.columns[index] = "ner_tags" if count == 1 else f"ner_tags_{count}"

    def stored_rows(self) -> Iterator[Row | BadRow]:
        previous: _Sentence | None = None  # yielded one sentence late, so that the last one gets the trailing lines
        sentence = _Sentence()
        for number, line in self.file.lines():
            if isinstance(line, BadRow):
                sentence.error = sentence.error or line
            elif (line := line.rstrip("\r\n")).strip(" \t\x1a") and not line.startswith(_DOCUMENT_MARKER):
                self._add_line(sentence, number, line)
            elif sentence.first_line or sentence.error:
                if previous:
                    yield self._row(previous)
                previous, sentence = sentence, _Sentence([line] if line.startswith(_DOCUMENT_MARKER) else [])
            elif len(sentence.before) < 1000:  # bounds the memory that a run of empty lines takes
                sentence.before += [*sentence.lines, line]
                sentence.lines = []
            if sentence.error and sentence.error.cause == ROW_TOO_LARGE and not self.settings.skip_bad:
                break
        if sentence.first_line or sentence.error:
            if previous:
                yield self._row(previous)
            yield self._row(sentence)
        elif previous:
            previous.after = sentence.before + sentence.lines
            yield self._row(previous)

    def new_row(self, values: dict[str, Any]) -> Row:
        return Row("", {name: cells or ["_"] * len(values["tokens"]) for name, cells in values.items()}, _Sentence())

    def with_comments(self, row: Row, change: Callable[[str, str], str]) -> Row:
        def changed(line: str) -> str:
            is_comment = line.startswith(_DOCUMENT_MARKER) or (line and self.layout.cells(line) is None)
            found = _COMMENT.fullmatch(line) if is_comment and not _TEXT_COMMENT.match(line) else None
            return line[: found.start("text")] + change(found["name"] or "", found["text"]) if found else line

        parts = {name: list(map(changed, getattr(row.style, name))) for name in ("before", "lines", "after")}
        return replace(row, style=replace(row.style, **parts))

    def _add_line(self, sentence: _Sentence, number: int, line: str) -> None:
        cells, width = self.layout.cells(line), self.layout.width
        sentence.size += len(line) + 1
        if sentence.size > MAX_ROW_BYTES:
            sentence.error = BadRow(f"line {sentence.first_line or number}", ROW_TOO_LARGE)
            return
        if cells is not None and len(cells) != width and not sentence.error:
            cause = f"{quote(line)} has {len(cells)} columns, but the other lines have {width}. Fix the line."
            sentence.error = BadRow(f"line {number}", cause)
        sentence.first_line = sentence.first_line or (0 if cells is None else number)
        sentence.lines.append(line)

    def _row(self, sentence: _Sentence) -> Row | BadRow:
        if sentence.error:
            return sentence.error
        table = [cells for cells in map(self.layout.cells, sentence.lines) if cells is not None]
        values = {name: list(column) for name, column in zip(self.columns, zip(*table, strict=True), strict=True)}
        return Row(f"line {sentence.first_line}", values, sentence)

    def _column_indices(self, names: Iterable[str | None], width: int) -> tuple[int, ...]:
        numbers = [name for name in names if name and name not in ("tokens", "ner_tags")]
        for name in numbers:
            if not name.isdecimal() or not 1 <= int(name) <= width:
                raise OptionError(f"The columns of {self.name} are numbered from 1 to {width}; got {quote(name)}.")
        return tuple(int(name) - 1 for name in numbers)


class ConllSink(Sink):
    """Writes CoNLL. Lists with an entry for each token become columns, and a row's other values become comments."""

    def check(self, row: Row) -> None:
        tokens = row.values.get(self.rewritten_columns[0])
        if not isinstance(tokens, list):
            raise OptionError("CoNLL is written from tokens and tags, and this input has text. Write JSON Lines.")
        if not isinstance(self.reader, ConllReader):
            cells = [as_text(cell) for column in self._columns(row).values() for cell in column]
            check_encodable(" ".join(cells), "CoNLL")
            if not tokens or not all(cell.strip() and not re.search(r"[\t\r\n]", cell) for cell in cells):
                raise InputError("CoNLL cannot hold an empty sentence or token, a tab or a newline. Write JSON Lines.")

    def write(self, rows: Iterable[Row], target: BinaryIO) -> None:
        reader = self.reader
        if not isinstance(reader, ConllReader):
            write_text(target, (line + "\n" for row in rows for line in [*self._comments(row), *self._table(row), ""]))
            return
        after: list[str] = []
        for row in rows:
            before = row.style.before if row.copy_index == 0 else []
            lines = [*before, *self._comments(row), *self._edited_lines(row, reader), ""]
            write_text(target, (line + reader.file.newline for line in lines))
            after = row.style.after
        write_text(target, (line + reader.file.newline for line in after))

    def _columns(self, row: Row) -> dict[str, list[object]]:
        tokens, added = self.rewritten_columns[0], self.settings.column_prefix + "edits"
        lists = {name: value for name, value in row.values.items() if isinstance(value, list) and name != added}
        per_token = {name: value for name, value in lists.items() if len(value) == len(lists[tokens])}
        return {tokens: lists[tokens]} | per_token

    def _comments(self, row: Row) -> list[str]:
        columns = self._columns(row)
        others = {name: value for name, value in row.values.items() if name not in columns}
        return [f"# {' '.join(name.split())} = {dump(value)}" for name, value in others.items()]

    def _table(self, row: Row) -> list[str]:
        return ["\t".join(map(as_text, cells)) for cells in zip(*self._columns(row).values(), strict=True)]

    def _edited_lines(self, row: Row, reader: ConllReader) -> list[str]:
        layout, tokens = reader.layout, row.values["tokens"]
        if set(reader.columns) != set(self._columns(row)):
            return self._table(row)
        old = [line for line in row.style.lines if layout.cells(line) is not None]
        tags = [[layout.cells(line)[i] for line in old] for i in layout.tag_columns]  # type: ignore[index]
        if len(old) != len(tokens) or tags != [row.values[reader.columns[i]] for i in layout.tag_columns]:
            # The token count changed, which it does only if the lines hold nothing but tokens and tags.
            table = zip(*(row.values[column] for column in reader.columns), strict=True)
            comments = [line for line in row.style.lines if layout.cells(line) is None]
            return _update_text_comment([*comments, *map(("\t" if layout.tabs else " ").join, table)], tokens)
        cell, padding = (r"[^\t]*\t", " *") if layout.tabs else (r"[ \t]*[^ \t]+[ \t]+", r"[ \t]*")
        new, lines = zip(*(row.values[column] for column in reader.columns), strict=True), []
        for line in row.style.lines:
            cells = layout.cells(line)
            for index, (was, now) in enumerate(zip(cells, next(new), strict=True) if cells else ()):
                if was != now:
                    start = re.match(f"(?:{cell}){{{index}}}{padding}", line).end()  # type: ignore[union-attr]
                    line = line[:start] + now + line[start + len(was) :]
            lines.append(line)
        return lines if lines == row.style.lines else _update_text_comment(lines, tokens)


def _update_text_comment(lines: list[str], tokens: list[str]) -> list[str]:
    """Put the new tokens in any "# text = ..." comment, which would otherwise keep the original sentence."""
    return [found[1] + " ".join(tokens) if (found := _TEXT_COMMENT.match(line)) else line for line in lines]
