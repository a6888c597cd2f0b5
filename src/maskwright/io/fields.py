"""The columns that are rewritten, each with the labels that follow it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from maskwright.errors import InputError, OptionError, located, quote
from maskwright.io.formats.conll import ConllReader
from maskwright.io.offsets import SpanList, SpanPair, unpack
from maskwright.io.rows import Reader, match_column
from maskwright.result import Edit, Span
from maskwright.text.splice import apply_edits, check_text, move_spans
from maskwright.text.tokens import TaggedSentence, retag

_TAG_COLUMNS = ("ner_tags", "tags", "ner", "labels")


class Passage(NamedTuple):
    """A field of one row, as `rewrite` takes it. Spans with a label are mentions; the others only stay."""

    text: str
    spans: tuple[Span, ...]


@dataclass(frozen=True)
class TextField:
    column: str
    labels: tuple[SpanList | SpanPair, ...]
    nulls_are_empty: bool

    @property
    def columns(self) -> tuple[str, ...]:
        return self.column, *(column for label in self.labels for column in label.columns)

    def read(self, values: Mapping[str, Any]) -> Passage:
        with located(f"column {quote(self.column)}"):
            text = "" if values[self.column] is None and self.nulls_are_empty else check_text(values[self.column])
        spans: tuple[Span, ...] = ()
        for label in self.labels:
            with located(f"column {quote(label.columns[0])}"):
                spans += label.read(values, text)
        return Passage(text, spans)

    def write(self, values: dict[str, Any], edits: Sequence[Edit]) -> None:
        text = values[self.column]
        values[self.column] = apply_edits(text, edits)
        for label in self.labels:
            label.write(values, move_spans(label.read(values, text), edits), values[self.column])

    def describe(self, values: Mapping[str, Any], edits: Sequence[Edit]) -> list[dict[str, Any]]:
        return [asdict(edit) for edit in edits]


@dataclass
class TokenField:
    column: str
    tags: tuple[str, ...]
    outside: str | int | None
    # For `replace`. The reading of the whole input settles these.
    same_length: bool = False  # other columns have an entry for each token, so their number must stay
    middle: str = "I"

    @property
    def columns(self) -> tuple[str, ...]:
        return self.column, *self.tags

    def read(self, values: Mapping[str, Any]) -> Passage:
        sentence = self._sentence(values)
        spans = sentence.joints
        for column in self.tags:
            with located(f"column {quote(column)}"):
                spans += sentence.mentions(unpack(values[column])[0], self.outside)
        return Passage(sentence.text, spans)

    def write(self, values: dict[str, Any], edits: Sequence[Edit]) -> None:
        sentence = self._sentence(values)
        tokens, resized = sentence.edited(edits, self.same_length)
        for column in self.tags if resized else ():
            tags, pack = unpack(values[column])
            values[column] = pack(retag(tags, resized, self.middle))
        values[self.column] = unpack(values[self.column])[1](tokens)
        for column, value in values.items():  # a column that is just the tokens, joined, stays so
            if isinstance(value, str) and value == sentence.text and column.lower() in ("text", "sentence"):
                values[column] = apply_edits(value, edits)

    def describe(self, values: Mapping[str, Any], edits: Sequence[Edit]) -> list[dict[str, Any]]:
        sentence = self._sentence(values)
        return [{**asdict(edit), "token": sentence.token_at(edit.start)} for edit in edits]

    def _sentence(self, values: Mapping[str, Any]) -> TaggedSentence:
        with located(f"column {quote(self.column)}"):
            return TaggedSentence.of(unpack(values[self.column])[0], None)


Field = TextField | TokenField


class Columns:
    """Finds the columns that flags name among those that a file has."""

    def __init__(self, reader: Reader, names: Sequence[str]) -> None:
        self._reader, self.names = reader, list(names)

    def get(self, name: str) -> str | None:
        with located(self._reader.name):
            return match_column(name, self.names)

    def listed(self, given: Sequence[str]) -> list[str]:
        """The columns of `--columns`."""
        lists = ([name] if self.get(name) else name.split(",") for name in given)
        return list(dict.fromkeys(self.need(name, "--columns") for names in lists for name in names))

    def need(self, name: str, flag: str) -> str:
        if (column := self.get(name)) is None:
            shown = ", ".join(quote(column, 30) for column in self.names[:30]) or "none"
            header = ", or the header's line with --header-row" if hasattr(self._reader, "header") else ""
            raise InputError(
                f"{self._reader.name} has no column {quote(name)}. Its columns are: {shown}. "
                f"Name one with {flag}{header}."
            )
        return column


def choose_fields(reader: Reader, columns: Columns, sample: Mapping[str, Any]) -> list[Field]:
    """The fields that the flags ask for. `sample` has a value of each column."""
    settings = reader.settings
    if isinstance(reader, ConllReader):
        if settings.spans_column or settings.text_column not in ((), ("tokens",)):
            raise OptionError("CoNLL has tokens and tags. Number their columns with --tokens-column and --tags-column.")
        return [TokenField("tokens", tuple(reader.columns[i] for i in reader.layout.tags), settings.outside_tag)]

    texts = [columns.need(name, "--text-column") for name in settings.text_column]
    tags = [columns.need(name, "--tags-column") for name in settings.tags_column]
    usual_tags = [column for name in _TAG_COLUMNS if (column := columns.get(name)) and _is_list(sample.get(column))][:1]
    tokens = settings.tokens_column
    if not tokens and len(texts) == 1 and isinstance(sample.get(texts[0]), list) and (tags or usual_tags):
        tokens = texts.pop()
    if not tokens and not texts and (tags or (columns.get("tokens") and usual_tags and not settings.spans_column)):
        tokens = "tokens"
    if tags and not tokens:
        raise OptionError(f"--tags-column {quote(tags[0])} goes with tokens. Name their column with --tokens-column.")

    fields: list[Field] = []
    if tokens:
        fields.append(
            TokenField(columns.need(tokens, "--tokens-column"), tuple(tags or usual_tags), settings.outside_tag)
        )
    elif not texts:
        texts = [columns.need("text", "--text-column")]
    labels = _assign_labels(settings.spans_column, texts, columns)
    fields += [TextField(text, tuple(labels[text]), reader.nulls_are_empty) for text in texts]
    used = [column for field in fields for column in field.columns]
    for column in used:
        if used.count(column) > 1:
            raise OptionError(f"Column {quote(column)} is named twice. Name it once.")
        if hasattr(reader, "header") and reader.header.cells.count(column) > 1:
            raise InputError(f"{reader.name} has two columns named {quote(column)}. Rename one.")
    return fields


def _assign_labels(
    specs: Sequence[str], texts: Sequence[str], columns: Columns
) -> dict[str, list[SpanList | SpanPair]]:
    """Read each `--spans-column`: COLUMN or START:END, with =TEXT where the text's column is in doubt."""
    labels: dict[str, list[SpanList | SpanPair]] = {text: [] for text in texts}
    for index, spec in enumerate(specs):
        names, _, target = (spec, "", "") if columns.get(spec) else spec.partition("=")
        parts = [names] if columns.get(names) else names.split(":", 1)
        found = [columns.need(part, "--spans-column") for part in parts]
        if target:
            text = columns.need(target, "--spans-column")
        elif len(texts) in (1, len(specs)):
            text = texts[index % len(texts)]
        else:
            text = next((text for text in texts if text.lower() == "context"), "")
        if text not in labels:
            raise OptionError(
                f"Say which rewritten text {quote(names)} points into: --spans-column {names}=TEXT_COLUMN."
            )
        labels[text].append(SpanList(*found) if len(found) == 1 else SpanPair(*found))
    return labels


def _is_list(value: Any) -> bool:
    return isinstance(value, list) or (isinstance(value, str) and value.startswith("["))
