"""Choosing the fields of a corpus, by the flags, the tool that wrote it, and the names of its columns."""

from collections.abc import Mapping, Sequence
from typing import Any

from maskwright.errors import InputError, OptionError, quote
from maskwright.io.cells import is_list_cell
from maskwright.io.columns import Columns
from maskwright.io.fields import Field, SeveralTextsField, TextField, TokenField, ToolField
from maskwright.io.formats.conll import ConllReader
from maskwright.io.lifting import Several
from maskwright.io.offsets import SpanColumns, SpanList, SpanPair
from maskwright.io.rows import Reader

_TAG_COLUMNS = ("ner_tags", "tags", "ner", "labels")


def choose_fields(reader: Reader, columns: Columns, sample: Mapping[str, Any]) -> list[Field]:
    """Returns the fields that the flags ask for. `sample` has a value of each column."""
    settings = reader.settings
    if isinstance(reader, ConllReader):
        if settings.spans_column or settings.text_column not in ((), ("tokens",)):
            raise OptionError("CoNLL has tokens and tags. Number their columns with --tokens-column and --tags-column.")
        return [TokenField("tokens", tuple(reader.columns[i] for i in reader.layout.tag_columns), settings.outside_tag)]

    texts = [columns.require(name, "--text-column") for name in settings.text_column]
    tags = [columns.require(name, "--tags-column") for name in settings.tags_column]
    known_tags = [column for name in _TAG_COLUMNS if (column := columns.get(name))]
    default_tags = [column for column in known_tags if is_list_cell(sample.get(column))][:1]
    tokens = settings.tokens_column
    if reader.layout_of_tool and not (texts or tokens or tags):
        texts = [columns.require(reader.layout_of_tool.text, "--text-column")]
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
    spans = _assign_span_columns(settings.spans_column, texts, columns, settings.offset_unit)
    fields += [_text_field(reader, text, spans[text], sample.get(text)) for text in texts]
    used = [column for field in fields for column in field.columns]
    for column in used:
        if used.count(column) > 1:
            raise OptionError(f"Column {quote(column)} is named twice. Name it once.")
        if hasattr(reader, "header") and reader.header.cells.count(column) > 1:
            raise InputError(f"{reader.name} has two columns named {quote(column)}. Rename one.")
    return fields


def _text_field(reader: Reader, column: str, spans: Sequence[SpanColumns], example: Any) -> TextField:
    if isinstance(example, Several):
        return SeveralTextsField(column, tuple(spans), True)
    if not ((tool := reader.layout_of_tool) and tool.text == column):
        return TextField(column, tuple(spans), reader.nulls_are_empty)
    unit, lifted = reader.settings.offset_unit, [root for name in tool.spans for root in _roots(reader, name)]
    named = [own for own in spans if own.columns[0] not in (*tool.own_columns, *lifted)]
    labelled = tuple(dict.fromkeys([*(SpanList(name, unit=unit) for name in tool.spans), *named]))
    further = (own for name in tool.further_spans if (own := SpanList(name, False, unit=unit)) not in labelled)
    return ToolField(column, labelled, reader.nulls_are_empty, tool, tuple(further))


def _roots(reader: Reader, name: str) -> Sequence[str]:
    return list(reader.lifts[name].roots) if name in reader.lifts else []


def _assign_span_columns(
    specs: Sequence[str], texts: Sequence[str], columns: Columns, unit: str | None
) -> dict[str, list[SpanColumns]]:
    """Returns the span columns of each text. A spec is COLUMN or START:END, with =TEXT where the text is ambiguous."""
    spans: dict[str, list[SpanColumns]] = {text: [] for text in texts}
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
        spans[text].append(SpanList(found[0], unit=unit) if len(found) == 1 else SpanPair(*found, unit=unit))
    return spans
