"""Read a report's files, and pair each synthetic row with its original."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

from maskwright.config.corpus import CorpusSettings
from maskwright.errors import InputError, OptionError, quote
from maskwright.io.formats import extension
from maskwright.io.provenance import Meta, source_column
from maskwright.io.records import Record, Records, read_records
from maskwright.io.rows import Source, match_column, path_of
from maskwright.io.textfile import EncodingError
from maskwright.rewrite.goals import GOALS
from maskwright.text.classes import LabelScheme, check_learnable

_MIN_ROWS = 10  # in each file, for --test
_COLUMNS = ("text_column", "spans_column", "tokens_column", "tags_column", "outside_tag", "offset_unit")
_LAYOUT = ("input_format", "encoding", "delimiter", "header_row", "sheet")
_DETAILS = ("source_row", "variant", "changed", "score", "confidence", "label_changed")


@dataclass(frozen=True)
class Pairs:
    original: Records
    synthetic: Records  # without the originals that `--include-original` put there
    sources: list[int]  # for each synthetic row, the index of its original
    by: str  # the column that pairs the rows, or "order"
    details: set[str]  # columns that `synth` added, which contain nothing from the original
    test: list[Record]
    checker: str | None  # the model that checked the synthetic rows, if their meta file names one
    recorded: dict[str, Any]  # the settings in their meta file
    from_unlabelled: Sequence[Record] = ()  # real texts that a teacher labelled, which have no original

    @property
    def had_teacher(self) -> bool:
        """Whether the synthetic rows are bold variants that a teacher labelled, which need not keep their meaning."""
        return _had_teacher(self.recorded)

    @property
    def hides(self) -> bool:
        """Whether the run that made the synthetic rows set out to hide anything."""
        return _hides(self.recorded)

    @property
    def tagging(self) -> bool:
        return not any(row.label for row in self.test)


def read_pairs(real_file: Source, synthetic_file: Source, test: Source | None, flags: dict[str, Any]) -> Pairs:
    """Reads and pairs the files. A flag that is not given has its value in the synthetic file's meta file."""
    stored = Meta.beside(str(path_of(synthetic_file)))
    meta, entry = stored.settings, stored.model.get("checker")
    checker = str(entry["name"]) if isinstance(entry, dict) and "name" in entry else None
    known = {name: meta[name] for name in (*_COLUMNS, *_LAYOUT, "limit", "skip_bad") if meta.get(name)}
    settings = CorpusSettings(**known | {name: value for name, value in flags.items() if value})
    # A name that is misread cannot be found in the other file. Only a run that hid nothing may be read as it was then.
    settings = replace(settings, is_sensitive=not meta or _hides(meta))
    if not test:
        settings = replace(settings, spans_column=(), label_column=None)
    if _had_teacher(meta):  # it left out the rows that an annotator had not accepted
        settings = replace(settings, selection="accepted")
    real = read_records(real_file, settings)
    if test and not settings.label_column and not real.has_spans:
        label = match_column(meta.get("label_column") or "label", real.rows[0].values)
        if not label:
            raise OptionError(f"--test needs labels, and {real.name} has none. Pass --label-column or --spans-column.")
        settings = replace(settings, label_column=label)
        real = read_records(real_file, settings)
    # The limit and the layout describe the original file only.
    other_settings = replace(settings, limit=None, **dict.fromkeys(_LAYOUT))  # type: ignore[arg-type]
    synthetic = _read_synthetic(synthetic_file, other_settings, real, settings.encoding)
    synthetic = _in_written_order(synthetic, stored.counts.get("file_order"))
    column = source_column(name for name in synthetic.rows[0].values if name not in real.rows[0].values)
    recorded = stored.sources(len(synthetic.rows)) if len(stored.written() or ()) == len(real.rows) else None
    if column and meta.get("unlabelled"):
        has_source = [row.values.get(column) not in (None, "") for row in synthetic.rows]
    else:
        has_source = [source is not None for source in recorded or range(len(synthetic.rows))]
    extra = [row for row, has in zip(synthetic.rows, has_source, strict=True) if not has]
    synthetic = synthetic._replace(rows=list(compress(synthetic.rows, has_source)))
    if column:
        prefix = column.removesuffix("source_row")
        rewritten = [row for row in synthetic.rows if row.values.get(prefix + "variant", 0) not in (None, "")]
        synthetic = synthetic._replace(rows=rewritten)
        sources, details = _by_number(real, synthetic, column), {prefix + name for name in _DETAILS}
    else:
        sources = [source for source in recorded or _by_order(real, synthetic, stored.withheld()) if source is not None]
        details = set()
        if meta.get("include_original"):  # the first row of each source is the original
            later = [index for index in range(1, len(sources)) if sources[index] == sources[index - 1]]
            synthetic = synthetic._replace(rows=[synthetic.rows[index] for index in later])
            sources = [sources[index] for index in later]
    if not any(real.rows[source].text.strip() for source in sources):
        raise InputError(f"{real.name} and {synthetic.name} have no pair of rows with text to compare.")
    accepted = replace(other_settings, selection="accepted", is_sensitive=False)
    held_out = _test_rows(real, synthetic, read_records(test, accepted), settings) if test else []
    return Pairs(real, synthetic, sources, column or "order", details, held_out, checker, meta, extra)


def _read_synthetic(file: Source, settings: CorpusSettings, real: Records, encoding: str | None) -> Records:
    """Reads the synthetic file. `encoding` is the original's, which another program may have kept."""
    is_one_text = real.is_document and extension(str(file)) in (".txt", ".text", ".log") and path_of(file).is_file()
    settings = replace(settings, input_format="text") if is_one_text else settings
    try:
        found = read_records(file, settings)
    except EncodingError:
        if not encoding:
            raise
        found = read_records(file, replace(settings, encoding=encoding))
    if not is_one_text:
        return found
    text = "\n".join(row.text for row in found.rows)
    return found._replace(rows=[Record(text, values={"text": text})])


def _in_written_order(synthetic: Records, file_order: Any) -> Records:
    """Puts a folder's files back in the order of their originals, which their new names may not have."""
    with suppress(AttributeError, ValueError):
        if sorted(places := list(map(int, file_order.split()))) == list(range(len(synthetic.rows))):
            return synthetic._replace(rows=[synthetic.rows[place] for place in places])
    return synthetic


def _by_number(real: Records, synthetic: Records, column: str) -> list[int]:
    places = {str(row.number): index for index, row in enumerate(real.rows)}
    sources = []
    for row in synthetic.rows:
        if (place := places.get(str(row.values.get(column)).strip().removesuffix(".0"))) is None:
            raise InputError(
                f"The files do not pair: row {row.number + 1} of {synthetic.name} has the {column} "
                f"{quote(row.values.get(column))}, and {real.name} has no such row among its {len(real.rows):,}."
            )
        sources.append(place)
    return sources


def _by_order(real: Records, synthetic: Records, withheld: Counter[int]) -> list[int]:
    each, rest = divmod(len(synthetic.rows) + withheld.total(), len(real.rows))
    if rest:
        raise InputError(
            f"The files do not pair: {real.name} has {len(real.rows):,} rows, and {synthetic.name} has "
            f"{len(synthetic.rows):,} and no column source_row. Give the original first, or run synth with --details."
        )
    return [index for index, row in enumerate(real.rows) for _ in range(each - withheld[row.number])]


def _test_rows(real: Records, synthetic: Records, test: Records, settings: CorpusSettings) -> list[Record]:
    for part in (real, synthetic, test):
        if settings.label_column:
            check_learnable([row.label for row in part.rows], f"column {quote(settings.label_column)} of {part.name}")
        elif not any(row.spans for row in part.rows):
            raise InputError(f"{part.name} has no labelled spans to learn from or to test on.")
        if len(part.rows) < _MIN_ROWS:
            raise InputError(f"{part.name} has {len(part.rows)} rows: too few for --test, which needs {_MIN_ROWS}.")
    if settings.label_column and LabelScheme([row.label for row in real.rows]).quantity:
        raise InputError(f"Column {quote(settings.label_column)} is a quantity, and --test needs classes or spans.")
    if not _labels(real) & _labels(test):
        raise InputError(
            f"{test.name} has labels such as {quote(min(_labels(test)))}, and {real.name} has none of them."
        )
    return test.rows


def _labels(part: Records) -> set[str]:
    return {name for row in part.rows for name in row.label or [span.label for span in row.spans]}


def _hides(recorded: dict[str, Any]) -> bool:
    goal = GOALS.get(recorded.get("goal", ""))
    return any(map(recorded.get, ("detector", "redact", "redact_regex"))) or bool(goal and goal.takes("detector"))


def _had_teacher(recorded: dict[str, Any]) -> bool:
    return recorded.get("goal") in GOALS and GOALS[recorded["goal"]].has_teacher
