"""Which identifiers of the originals are still in their synthetic rows, by the detector that `deidentify` uses."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter
from typing import Any

import numpy as np

from maskwright.config.evaluation import ReportSettings
from maskwright.config.model import DEFAULT_DETECTORS, ModelSettings
from maskwright.deidentification.find.cells import CellDetector, may_identify
from maskwright.deidentification.find.loading import load_detector
from maskwright.deidentification.labels import SHIFTED
from maskwright.deidentification.link.entities import Entities, LinkedRow
from maskwright.deidentification.link.forms import TOKEN
from maskwright.deidentification.normalise import PlainText
from maskwright.deidentification.record import Record
from maskwright.deidentification.settings import DetectSettings
from maskwright.deidentification.verify.leaks import leaks_in
from maskwright.deidentification.words.lexicon import plain
from maskwright.eval.metrics.intervals import by_group, estimate, ratio
from maskwright.eval.report.corpora import Corpora
from maskwright.eval.report.leaks import strings_in
from maskwright.eval.report.pairs import Pairs
from maskwright.io.other_cells import Cell, Place, Use, cells_of
from maskwright.io.records import Records
from maskwright.jobs.resumable import Progress
from maskwright.result import Edit
from maskwright.text.batches import batched
from maskwright.text.splice import apply_edits
from maskwright.text.words import Phrases

_BATCH_CHARACTERS, _WORST_ROWS, _SHOWN = 32_000, 10, 40


class IdentifierCheck:
    def __init__(self, settings: DetectSettings, model: ModelSettings) -> None:
        self._settings, self._detector = settings, load_detector(settings, model)
        self._in_cells, tagger = CellDetector(self._detector), self._detector.describe()
        self.signature = f"rules and word lists|tagger:{tagger['name'] if isinstance(tagger, dict) else tagger}"

    def figures(self, pairs: Pairs, rows: Sequence[int], progress: Progress) -> dict[str, Any]:
        """The figures for the synthetic rows with these indices. An identifier survives in any form or column."""
        records = self._records(pairs.original, sorted({pairs.sources[row] for row in rows}), progress)
        entities = Entities(self._settings, records.values())
        counts, by_label, worst = [], defaultdict[str, list[int]](lambda: [0, 0]), list[dict[str, Any]]()
        for row in rows:
            source, new = pairs.sources[row], pairs.synthetic.rows[row]
            copied = (value for name, value in new.values.items() if name not in pairs.details)
            strings = [new.text, *(text for value in copied for text in strings_in(value))]
            strings += (cell.text for cell in _cells(pairs.synthetic, row) if cell.column not in pairs.details)
            mentions = list(_survival(entities.link(records[source]), dict.fromkeys(strings)))
            for _, label, survives in mentions:
                by_label[label][0] += survives
                by_label[label][1] += 1
            surviving = [text for text, _, survives in mentions if survives]
            counts.append((len(surviving), len(mentions)))
            if surviving:
                numbers = {"row": new.number, "source_row": pairs.original.rows[source].number}
                worst.append(numbers | {"count": len(surviving), "surviving": surviving[:_SHOWN]})
        grouped = by_group(np.array(counts), [pairs.sources[row] for row in rows])
        count, total = map(int, grouped.sum(0))
        return {
            "share": estimate(ratio, grouped[grouped[:, 1] > 0]) if total else None,
            "count": count,
            "of": total,
            "rows_checked": len(rows),
            "rows_with_any": len(worst),
            "labels": {label: {"count": part, "of": whole} for label, (part, whole) in sorted(by_label.items())},
            "worst_rows": sorted(worst, key=lambda entry: -entry["count"])[:_WORST_ROWS],
        }

    def in_new_rows(self, corpora: Corpora, progress: Progress) -> dict[str, Any]:
        """The figures for rows without a source: those that hold an identifier of any original row."""
        records = self._records(corpora.original, range(len(corpora.original.rows)), progress)
        no_row = Entities(self._settings, records.values()).link(Record([("", ())]))
        found = [(row.number, leaked) for row in corpora.synthetic.rows if (leaked := leaks_in(no_row, row.text))]
        worst = [{"row": row, "count": len(own), "surviving": [text for text, _ in own[:_SHOWN]]} for row, own in found]
        return {
            "rows_checked": len(corpora.synthetic.rows),
            "rows_with_any": len(found),
            "worst_rows": sorted(worst, key=itemgetter("count"), reverse=True)[:_WORST_ROWS],
        }

    def _records(self, original: Records, rows: Iterable[int], progress: Progress) -> dict[int, Record]:
        """Returns the rows with these indices, each with the identifiers in its text and its other cells."""
        texts, records = {row: original.rows[row].text for row in rows}, dict[int, Record]()
        for batch in batched(texts, lambda row: len(texts[row]), _BATCH_CHARACTERS):
            progress("detecting", len(records), len(texts))
            cells = [list(_cells(original, row)) for row in batch]
            in_cells = iter(self._in_cells.find(list(chain.from_iterable(cells))))
            for row, own, found in zip(batch, cells, self._detector.find([texts[row] for row in batch]), strict=True):
                passages = [(text, ()) for text in (texts[row], *(cell.text for cell in own))]
                records[row] = Record(passages, [found, *islice(in_cells, len(own))], cells=len(own))
        return records

    def without_identifiers(self, texts: Sequence[str]) -> list[str]:
        """The texts with an X for each identifier, so that a judge does not take a surrogate for a contradiction."""
        found = self._detector.find(texts)
        return [
            apply_edits(t, [Edit(s.start, s.end, "", "X") for s in own]) for t, own in zip(texts, found, strict=True)
        ]


def load_check(settings: ReportSettings, recorded: dict[str, Any], model: ModelSettings) -> IdentifierCheck:
    """The check, with the detector of the run that made the rows unless another is named."""
    detector = settings.detector or str(recorded.get("detector", "auto"))
    detector = "none" if detector == "auto" and model.language not in DEFAULT_DETECTORS else detector
    return IdentifierCheck(DetectSettings(model.language, allow_file=settings.allow_file, detector=detector), model)


def _cells(records: Records, index: int) -> Iterator[Cell]:
    """The cells of a row that `deidentify` searches beside its text."""
    for column, value in records.rows[index].values.items():
        cells = () if column in records.field_columns else cells_of(value, Place.of_column(column))
        yield from (cell for cell in cells if cell.use is not Use.FIXED and may_identify(cell))


def _survival(row: LinkedRow, strings: Collection[str]) -> Iterator[tuple[str, str, bool]]:
    """Each distinct identifier of a row, its label, and whether all or part of it is in one of the new strings."""
    left = {_letters(PlainText(text[span.start : span.end]).text) for text in strings for span in row.find(text)}
    new = "\n".join(PlainText(text).text for text in strings)
    for text, label in dict.fromkeys((mention.text, mention.label) for mention in row.mentions()):
        if label in SHIFTED:
            yield text, label, any(Phrases([text]).find(new))
        else:
            yield text, label, not left.isdisjoint([_letters(text), *map(plain, TOKEN.findall(text))])


def _letters(text: str) -> str:
    return "".join(map(plain, TOKEN.findall(text)))
