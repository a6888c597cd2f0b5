"""A report's files, read and paired row by row."""

import json
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from maskwright.config.corpus import CorpusSettings
from maskwright.errors import InputError, OptionError, quote
from maskwright.io.records import Record, Records, read_records
from maskwright.io.rows import match_column
from maskwright.text.classes import LabelScheme, check_learnable

MIN_ROWS = 10  # to train on
_COLUMNS = ("text_column", "spans_column", "tokens_column", "tags_column", "outside_tag")
_LAYOUT = ("input_format", "encoding", "delimiter", "header_row", "sheet")
_DETAILS = ("source_row", "variant", "changed", "score")


@dataclass(frozen=True)
class Pairs:
    original: Records
    synthetic: Records  # without the originals that `--include-original` put there
    sources: list[int]  # for each synthetic row, the index of its original
    by: str
    details: set[str]  # columns that `synth` added, and that hold nothing of the original
    test: list[Record]

    @property
    def tagging(self) -> bool:
        return not any(row.label for row in self.test)


def read_pairs(original: str, synthetic: str, test: str | None, flags: dict[str, Any]) -> Pairs:
    """Where a flag is not given, the synthetic file's meta file may say how the original was read."""
    made_with = _meta(synthetic)
    known = {name: made_with[name] for name in (*_COLUMNS, *_LAYOUT, "limit", "skip_bad") if made_with.get(name)}
    settings = CorpusSettings(**known | {name: value for name, value in flags.items() if value})
    plain = replace(settings, limit=None, **dict.fromkeys(_LAYOUT))  # type: ignore[arg-type]
    if not test:
        settings, plain = (replace(each, spans_column=(), label_column=None) for each in (settings, plain))
    real = read_records(original, settings)
    if test and not settings.label_column and not real.has_spans:
        label = match_column(made_with.get("label_column") or "label", real.rows[0].values)
        if not label:
            raise OptionError(
                f"--test needs labels, and {real.name} shows none. Pass --label-column or --spans-column."
            )
        settings, plain = (replace(each, label_column=label) for each in (settings, plain))
        real = read_records(original, settings)
    made = read_records(synthetic, plain)
    names = (name for name in made.rows[0].values if name.endswith("source_row"))
    column = next((name for name in reversed(list(names)) if name not in real.rows[0].values), None)
    if column:
        prefix = column.removesuffix("source_row")
        made = made._replace(rows=[row for row in made.rows if row.values.get(prefix + "variant", 0) not in (None, "")])
        sources, details = _by_number(real, made, column), {prefix + name for name in _DETAILS}
    else:
        sources, details = _by_order(real, made), set()
        if made_with.get("include_original"):
            later = [index for index in range(1, len(sources)) if sources[index] == sources[index - 1]]
            made, sources = made._replace(rows=[made.rows[i] for i in later]), [sources[i] for i in later]
    if not any(real.rows[source].text.strip() for source in sources):
        raise InputError(f"{real.name} and {made.name} have no pair of rows with text to compare.")
    held_out = _test_rows(real, made, read_records(test, plain), settings) if test else []
    return Pairs(real, made, sources, column or "order", details, held_out)


def _meta(synthetic: str) -> dict[str, Any]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return dict(json.loads(Path(f"{Path(synthetic).expanduser()}.meta.json").read_bytes())["settings"])
    return {}


def _by_number(real: Records, made: Records, column: str) -> list[int]:
    places = {str(row.number): index for index, row in enumerate(real.rows)}
    sources = []
    for row in made.rows:
        if (place := places.get(str(row.values.get(column)).strip().removesuffix(".0"))) is None:
            raise InputError(
                f"The files do not pair: row {row.number + 1} of {made.name} has the {column} "
                f"{quote(row.values.get(column))}, and {real.name} has no such row among its {len(real.rows):,}."
            )
        sources.append(place)
    return sources


def _by_order(real: Records, made: Records) -> list[int]:
    each, rest = divmod(len(made.rows), len(real.rows))
    if rest:
        raise InputError(
            f"The files do not pair: {real.name} has {len(real.rows):,} rows, and {made.name} has {len(made.rows):,} "
            "and no column source_row. Give the original first, or run synth with --details."
        )
    return [index // each for index in range(len(made.rows))]


def _test_rows(real: Records, made: Records, test: Records, settings: CorpusSettings) -> list[Record]:
    for part in (real, made, test):
        if settings.label_column:
            check_learnable([row.label for row in part.rows], f"column {quote(settings.label_column)} of {part.name}")
        elif not any(row.spans for row in part.rows):
            raise InputError(f"{part.name} has no labelled spans to learn from or to test on.")
        if len(part.rows) < MIN_ROWS:
            raise InputError(f"{part.name} has {len(part.rows)} rows: too few for --test, which needs {MIN_ROWS}.")
    if settings.label_column and LabelScheme([row.label for row in real.rows]).quantity:
        raise InputError(f"Column {quote(settings.label_column)} is a quantity, and --test needs classes or spans.")
    if not _labels(real) & _labels(test):
        raise InputError(
            f"{test.name} has labels such as {quote(min(_labels(test)))}, and {real.name} has none of them."
        )
    return test.rows


def _labels(part: Records) -> set[str]:
    return {name for row in part.rows for name in row.label or [span.label for span in row.spans]}
