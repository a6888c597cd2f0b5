"""Fields: a column that is rewritten, together with the span or tag columns that must be updated with it."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from maskwright.errors import InputError, OptionError, located, quote
from maskwright.io.formats.conll import ConllReader
from maskwright.io.offsets import SpanList, SpanPair, parse_cell
from maskwright.io.rows import Reader, match_column
from maskwright.result import Edit, Span
from maskwright.text.splice import apply_edits, check_text, move_spans
from maskwright.text.tokens import TaggedSentence, retag

_TAG_COLUMNS = ("ner_tags", "tags", "ner", "labels")


class Passage(NamedTuple):
    """One row's value of a field. Every span is protected; those with a label are also entity mentions."""

    text: str
    spans: tuple[Span, ...]


@dataclass(frozen=True)
class TextField:
    column: str
    span_columns: tuple[SpanList | SpanPair, ...]
    nulls_are_empty: bool

    @property
    def columns(self) -> tuple[str, ...]:
        return self.column, *(column for offsets in self.span_columns for column in offsets.columns)

    def read(self, values: Mapping[str, Any]) -> Passage:
        with located(f"column {quote(self.column)}"):
            text = "" if values[self.column] is None and self.nulls_are_empty else check_text(values[self.column])
        spans: tuple[Span, ...] = ()
        for offsets in self.span_columns:
            with located(f"column {quote(offsets.columns[0])}"):
                spans += offsets.read(values, text)
        return Passage(text, spans)

    def write(self, values: dict[str, Any], edits: Sequence[Edit]) -> None:
        text = values[self.column]
        values[self.column] = apply_edits(text, edits)
        for offsets in self.span_columns:
            offsets.write(values, move_spans(offsets.read(values, text), edits), values[self.column])

    def describe_edits(self, values: Mapping[str, Any], edits: Sequence[Edit]) -> list[dict[str, Any]]:
        return [asdict(edit) for edit in edits]


@dataclass
class TokenField:
    column: str
    tags: tuple[str, ...]
    outside: str | int | None  # the tag of unlabelled tokens
    # These two are for `replace` and `phrases`, and are set once the whole input has been checked.
    same_length: bool = False  # other columns have an entry for each token, so the token count must not change
    middle: str = "I"  # the tag prefix of the tokens inside a mention

    @property
    def columns(self) -> tuple[str, ...]:
        return self.column, *self.tags

    def read(self, values: Mapping[str, Any]) -> Passage:
        sentence = self.sentence(values)
        spans = sentence.unspaced_boundaries
        for column in self.tags:
            with located(f"column {quote(column)}"):
                spans += sentence.mentions(parse_cell(values[column])[0], self.outside)
        return Passage(sentence.text, spans)

    def write(self, values: dict[str, Any], edits: Sequence[Edit]) -> None:
        sentence = self.sentence(values)
        tokens, resized = sentence.edited(edits, self.same_length)
        for column in self.tags if resized else ():
            tags, pack = parse_cell(values[column])
            values[column] = pack(retag(tags, resized, self.middle))
        values[self.column] = parse_cell(values[self.column])[1](tokens)
        for column, value in values.items():  # keep a column of the joined tokens in step with them
            if isinstance(value, str) and value == sentence.text and column.lower() in ("text", "sentence"):
                values[column] = apply_edits(value, edits)

    def describe_edits(self, values: Mapping[str, Any], edits: Sequence[Edit]) -> list[dict[str, Any]]:
        sentence = self.sentence(values)
        return [{**asdict(edit), "token": sentence.token_at(edit.start)} for edit in edits]

    def sentence(self, values: Mapping[str, Any]) -> TaggedSentence:
        with located(f"column {quote(self.column)}"):
            return TaggedSentence.of(parse_cell(values[self.column])[0], None)


Field = TextField | TokenField


class Columns:
    """Looks up the column names that the user gave among the columns of a file."""

    def __init__(self, reader: Reader, names: Sequence[str]) -> None:
        self._reader, self.names = reader, list(names)

    def get(self, name: str) -> str | None:
        with located(self._reader.name):
            return match_column(name, self.names)

    def require_all(self, given: Sequence[str]) -> list[str]:
        """The columns that `--columns` names. Each value is one name, or several with commas between."""
        lists = ([name] if self.get(name) else name.split(",") for name in given)
        return list(dict.fromkeys(self.require(name, "--columns") for names in lists for name in names))

    def require(self, name: str, flag: str) -> str:
        """Like `get`, but a missing column is an error that suggests `flag`."""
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
        return [TokenField("tokens", tuple(reader.columns[i] for i in reader.layout.tag_columns), settings.outside_tag)]

    texts = [columns.require(name, "--text-column") for name in settings.text_column]
    tags = [columns.require(name, "--tags-column") for name in settings.tags_column]
    known_tags = [column for name in _TAG_COLUMNS if (column := columns.get(name))]
    default_tags = [column for column in known_tags if _is_list(sample.get(column))][:1]
    tokens = settings.tokens_column
    if not tokens and len(texts) == 1 and isinstance(sample.get(texts[0]), list) and (tags or default_tags):
        tokens = texts.pop()
    if not tokens and not texts and (tags or (columns.get("tokens") and default_tags and not settings.spans_column)):
        tokens = "tokens"
    if tags and not tokens:
        raise OptionError(f"--tags-column {quote(tags[0])} goes with tokens. Name their column with --tokens-column.")

    fields: list[Field] = []
    if tokens:
        tokens = columns.require(tokens, "--tokens-column")
        fields.append(TokenField(tokens, tuple(tags or default_tags), settings.outside_tag))
    elif not texts:
        texts = [columns.require("text", "--text-column")]
    spans = _assign_span_columns(settings.spans_column, texts, columns)
    fields += [TextField(text, tuple(spans[text]), reader.nulls_are_empty) for text in texts]
    used = [column for field in fields for column in field.columns]
    for column in used:
        if used.count(column) > 1:
            raise OptionError(f"Column {quote(column)} is named twice. Name it once.")
        if hasattr(reader, "header") and reader.header.cells.count(column) > 1:
            raise InputError(f"{reader.name} has two columns named {quote(column)}. Rename one.")
    return fields


def _assign_span_columns(
    specs: Sequence[str], texts: Sequence[str], columns: Columns
) -> dict[str, list[SpanList | SpanPair]]:
    """The span columns of each text. A spec is COLUMN or START:END, with =TEXT where the text is ambiguous."""
    spans: dict[str, list[SpanList | SpanPair]] = {text: [] for text in texts}
    for index, spec in enumerate(specs):
        names, _, target = (spec, "", "") if columns.get(spec) else spec.partition("=")
        parts = [names] if columns.get(names) else names.split(":", 1)
        found = [columns.require(part, "--spans-column") for part in parts]
        if target:
            text = columns.require(target, "--spans-column")
        elif len(texts) in (1, len(specs)):
            text = texts[index % len(texts)]
        else:
            text = next((text for text in texts if text.lower() == "context"), "")
        if text not in spans:
            raise OptionError(f"Say which rewritten text {quote(names)} refers to: --spans-column {names}=TEXT_COLUMN.")
        spans[text].append(SpanList(*found) if len(found) == 1 else SpanPair(*found))
    return spans


def _is_list(value: Any) -> bool:
    return isinstance(value, list) or (isinstance(value, str) and value.startswith("["))
