"""Pair each synthetic row with its original."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

from maskwright.errors import InputError, OptionError, quote
from maskwright.eval.report.corpora import Corpora, CorpusFiles, had_teacher, hides
from maskwright.io.provenance import source_column
from maskwright.io.records import Record, Records
from maskwright.io.rows import Source

_DETAILS = ("source_row", "variant", "changed", "score", "confidence", "label_changed")
UNPAIRED_HINT = "To measure them as wholly new rows, pass --no-paired."


@dataclass(frozen=True)
class Pairs(Corpora):
    """Its synthetic rows are without the originals that `--include-original` put there."""

    sources: list[int]  # for each synthetic row, the index of its original
    by: str  # the column that pairs the rows, or "order"
    details: set[str]  # columns that `synth` added, which contain nothing from the original
    checker: str | None  # the model that checked the synthetic rows, if their meta file names one
    from_unlabelled: Sequence[Record] = ()  # real texts that a teacher labelled, which have no original

    @property
    def had_teacher(self) -> bool:
        """Whether the synthetic rows are new texts that a teacher labelled, which need not keep their meaning."""
        return had_teacher(self.recorded)

    @property
    def hides(self) -> bool:
        return hides(self.recorded)

    @property
    def added_rows(self) -> list[Record]:
        return [*self.synthetic.rows, *self.from_unlabelled]


def read_pairs(real_file: Source, synthetic_file: Source, test: Source | None, flags: dict[str, Any]) -> Pairs:
    files = CorpusFiles(real_file, synthetic_file, test, flags)
    stored, meta, entry = files.meta, files.meta.settings, files.meta.model.get("checker")
    checker = str(entry["name"]) if isinstance(entry, dict) and "name" in entry else None
    if not test:
        files.settings = replace(files.settings, spans_column=(), label_column=None)
    real = files.read_original()
    if test and not files.settings.label_column and not real.has_spans:
        if not files.take_label_column(real):
            raise OptionError(f"--test needs labels, and {real.name} has none. Pass --label-column or --spans-column.")
        real = files.read_original()
    synthetic = _in_written_order(files.read_synthetic(real), stored.counts.get("file_order"))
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
    held_out = files.read_test(real, synthetic)
    return Pairs(real, synthetic, held_out, meta, sources, column or "order", details, checker, extra)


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
            f"{len(synthetic.rows):,} and no column source_row. Give the original first, or run synth with --details. "
            + UNPAIRED_HINT
        )
    return [index for index, row in enumerate(real.rows) for _ in range(each - withheld[row.number])]
