"""Read and validate the whole input before the model loads, so that a bad last row is found in seconds."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from maskwright.deidentification.labels import names_label
from maskwright.errors import InputError, OptionError, located, quote
from maskwright.io.cells import parse_cell
from maskwright.io.corpus import Corpus, ParsedRow, Variant, no_rows_error
from maskwright.io.fields import SeveralTextsField, TokenField
from maskwright.io.rows import SAMPLE_ROWS, BadRow
from maskwright.io.unnamed_offsets import find_offsets
from maskwright.result import Edit
from maskwright.text.patterns import is_missing_value
from maskwright.text.tokens import check_named, middle_prefix

_ID = re.compile(r"(?i:(?:^|[_ .-])(?:ids?|idx|[ug]uid|hash))$|[a-z]I[dD]$")


@dataclass
class Survey:
    rows: int = 0
    size: int = 0  # of all the rows, in characters
    empty: int = 0
    skipped: list[BadRow] = field(default_factory=list)
    free_text: list[str] = field(default_factory=list)  # copied columns that may hold original text
    ids: dict[str, set[str]] = field(default_factory=dict)  # copied columns of ids, each with its first values
    columns: list[str] = field(default_factory=list)  # of the output


class SeenLabels:
    """The labels of a corpus's spans, and its tags. Call `add` with every row, and then `check`."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus, self._labels, self._tags = corpus, set[str](), Counter[str]()

    def add(self, item: ParsedRow) -> None:
        self._labels.update(str(span.label) for spans in item.identifiers for span in spans)
        self._labels.update(
            str(s.label) for _, spans in item.passages for s in spans if s.label is not None and s.label is not True
        )
        if isinstance(first := self._corpus.fields[0], TokenField) and first.tags:
            self._tags.update(map(str, parse_cell(item.row.values[first.tags[0]])[0]))

    def check(self, needed: Mapping[str, Sequence[str]]) -> None:
        """Learns the scheme of the tags, and refuses a flag that names a label which the corpus lacks."""
        if isinstance(first := self._corpus.fields[0], TokenField):
            if first.outside is None:
                _check_outside_tag(self._tags)
            first.middle = middle_prefix(self._tags)
        for flag, wanted in needed.items():
            with located(self._corpus.reader.name):
                check_named(self._tags if wanted else (), flag)
            _refuse_missing_labels(self._corpus, flag, wanted, self._labels)


def survey(
    corpus: Corpus, add: Callable[[ParsedRow], None], changes_length: bool, needed_labels: Mapping[str, Sequence[str]]
) -> Survey:
    """Checks every row of a corpus that is to be edited, and calls `add` with each good one.

    `changes_length` says whether edits may change the number of words. `needed_labels` has the labels that each flag
    names, which must occur in the corpus.
    """
    found, labels = Survey(), SeenLabels(corpus)
    columns = dict.fromkeys(corpus.reader.columns)
    used = {column for field in corpus.fields for column in (*field.columns, *field.further_columns)}
    allowed = {corpus.columns.require(name, "--copy-column") for name in corpus.settings.copy_column}
    unedited = set(range(len(corpus.fields)))
    for item in corpus.parsed_rows():
        if isinstance(item, ParsedRow):
            values = item.row.values
            copied = [column for column in values if column not in used and corpus.writes_column(column)]
            _refuse_stale_offsets(corpus, item, [column for column in copied if column not in allowed])
            corpus.refuse_overwriting(item)
            item = _try_output(corpus, item, unedited)
        if isinstance(item, BadRow):
            found.skipped.append(item)
            continue
        add(item)
        found.rows += 1
        found.size += item.size
        found.empty += is_empty(item)
        labels.add(item)
        found.free_text += [c for c in copied if c not in found.free_text and _is_free_text(values[c], corpus, item)]
        columns.update(dict.fromkeys(values))
        _find_ids(found, values, copied)
        if changes_length and isinstance(first := corpus.fields[0], TokenField):
            first.same_length |= len(first.tags) > 1 or _has_entry_for_each_token(first, values, copied)
    if not found.rows:
        raise no_rows_error(corpus.reader, found.skipped)
    labels.check(needed_labels)
    found.columns = [*filter(corpus.writes_column, corpus.selected_columns or columns), *corpus.added_columns.values()]
    return found


def is_empty(item: ParsedRow) -> bool:
    return all(not text.strip() or is_missing_value(text) for text, _ in item.passages)


def _try_output(corpus: Corpus, item: ParsedRow, unedited: set[int]) -> ParsedRow | BadRow:
    """Check that the output's format can hold a row. Each field is edited once, so that added columns get types."""
    edited = {index for index in unedited if item.passages[index].text}
    edits = [[Edit(0, 0, "", "")] if index in edited else [] for index in range(len(item.passages))]
    tried = corpus.check_writable(item, corpus.output_rows(item, [Variant(edits, 0.0, confidence=0.0)])[-1])
    if tried is item:
        unedited -= edited
    return tried


def _find_ids(found: Survey, values: dict[str, Any], copied: list[str]) -> None:
    """Finds the columns that are named like ids, and whose values do not repeat in the first rows."""
    if found.rows == 1:
        found.ids = {column: set() for column in copied if _ID.search(column)}
    for column, seen in list(found.ids.items()) if found.rows <= SAMPLE_ROWS else ():
        if (value := str(values.get(column))) in seen:
            del found.ids[column]
        seen.add(value)


def _refuse_stale_offsets(corpus: Corpus, item: ParsedRow, copied: list[str]) -> None:
    texts = []
    for own, passage in zip(corpus.fields, item.passages, strict=True):
        texts += own.texts(item.row.values) if isinstance(own, SeveralTextsField) else [passage.text]
    if found := next(iter(find_offsets(item.row.values, copied, texts)), None):
        name = ":".join(found.columns)
        if name.endswith("identifiers"):
            raise OptionError(
                f"Column {quote(name)} of {corpus.reader.name} looks like the output of detect. To hide what it "
                f"lists, pass --identifiers-column {name} to deidentify or to synth --goal share. To keep that text, "
                f"pass --spans-column {name}."
            )
        raise OptionError(
            f"Column {quote(found.columns[0])} of {corpus.reader.name} looks like offsets into the text, which "
            f"would go stale. Pass --spans-column {name} to move them, "
            f"or --copy-column {found.columns[0]} if they are something else."
        )


def _refuse_missing_labels(corpus: Corpus, flag: str, wanted: Iterable[str], labels: set[str]) -> None:
    for label in wanted:
        is_kind = flag == "--redact" and any(names_label(label, own) for own in labels)
        if not (is_kind or label.casefold() in map(str.casefold, labels)):
            there = ", ".join(quote(name, 30) for name in sorted(labels)[:30])
            hint = f"Its labels are: {there}." if there else "Name the column of its spans with --spans-column."
            raise OptionError(f"{flag} names {quote(label)}, but {corpus.reader.name} has no such label. {hint}")


def _has_entry_for_each_token(tokens: TokenField, values: dict[str, Any], copied: list[str]) -> bool:
    for column in copied:
        if isinstance(value := values[column], str) and value.startswith("["):
            with suppress(InputError):
                value = parse_cell(value)[0]
        if isinstance(value, list) and len(value) == len(parse_cell(values[tokens.column])[0]) > 1:
            return True
    return False


def _check_outside_tag(tags: Counter[str]) -> None:
    """Refuses numbered tags whose commonest is not 0, since a wrong "outside" would rewrite mentions."""
    for tag, count in tags.most_common(1):
        if tag not in ("O", "0") and tag[1:2] != "-" and count > max(tags.total() / 2, 20):
            raise OptionError(
                f"The commonest tag is {quote(tag)}, not 'O' or 0. Name the tag of plain words with --outside-tag."
            )


def _is_free_text(value: Any, corpus: Corpus, item: ParsedRow) -> bool:
    """Whether a cell has several words, or is a list that repeats the text's words, as lemmas do."""
    if isinstance(value, str):
        synced = isinstance(corpus.fields[0], TokenField) and value == item.passages[0].text
        return not synced and len(value.split(maxsplit=3)) > 3 and any(map(str.isalpha, value))
    if isinstance(value, dict):
        return any(_is_free_text(inner, corpus, item) for inner in value.values())
    if isinstance(value, list):
        text = item.passages[0].text.lower()
        words = [word for word in value[:50] if isinstance(word, str) and len(word) > 2 and word.lower() in text]
        return len(words) >= max(2, len(value[:50]) / 3) or any(_is_free_text(v, corpus, item) for v in value[:50])
    return False
