"""Which identifiers of the originals are still in their synthetic rows, by the detector that `share` uses."""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from maskwright.config.evaluation import ReportSettings
from maskwright.config.identifiers import SHIFTED
from maskwright.config.model import ModelSettings
from maskwright.config.rewrite import DEFAULT_DETECTORS, RewriteSettings
from maskwright.errors import MaskwrightWarning, ModelError
from maskwright.eval.metrics.intervals import by_group, estimate, ratio
from maskwright.eval.report.leaks import strings_in
from maskwright.eval.report.pairs import Pairs
from maskwright.io.records import read_phrases
from maskwright.jobs.resumable import Progress
from maskwright.model.resources import Resources
from maskwright.result import Edit, Span
from maskwright.rewrite.hiding.forms import TOKEN
from maskwright.rewrite.hiding.hider import HiddenRow, Hider
from maskwright.rewrite.identifiers.finder import IdentifierFinder
from maskwright.rewrite.identifiers.loading import load_finder
from maskwright.text.batches import batched
from maskwright.text.lexicon import plain
from maskwright.text.splice import apply_edits
from maskwright.text.words import Phrases

_BATCH_CHARACTERS, _WORST_ROWS, _SHOWN = 32_000, 10, 40


class IdentifierCheck:
    def __init__(self, settings: RewriteSettings, finder: IdentifierFinder) -> None:
        self._settings, self._finder = settings, finder
        tagger = finder.describe()
        self.signature = f"rules and word lists|tagger:{tagger['name'] if isinstance(tagger, dict) else tagger}"

    def figures(self, pairs: Pairs, rows: Sequence[int], progress: Progress) -> dict[str, Any]:
        """For the synthetic rows with these indices. An identifier survives in any form, and in any column."""
        sources, hider = sorted({pairs.sources[row] for row in rows}), Hider(self._settings)
        found: dict[int, list[Span]] = {}
        texts = {source: pairs.original.rows[source].text for source in sources}
        for batch in batched(sources, lambda source: len(texts[source]), _BATCH_CHARACTERS):
            progress("detecting", len(found), len(sources))
            for source, spans in zip(batch, self._finder.find([texts[source] for source in batch]), strict=True):
                hider.add([(texts[source], ())], [spans])
                found[source] = spans
        counts, by_label, worst = [], defaultdict[str, list[int]](lambda: [0, 0]), list[dict[str, Any]]()
        for row in rows:
            source, new = pairs.sources[row], pairs.synthetic.rows[row]
            cells = (
                text for name, value in new.values.items() if name not in pairs.details for text in strings_in(value)
            )
            mentions = list(_survival(hider.row([(texts[source], ())], [found[source]]), "\n".join([new.text, *cells])))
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

    def without_identifiers(self, texts: Sequence[str]) -> list[str]:
        """So that a judge of meaning does not take a surrogate for a contradiction."""
        found = self._finder.find(texts)
        return [
            apply_edits(t, [Edit(s.start, s.end, "", "X") for s in own]) for t, own in zip(texts, found, strict=True)
        ]


def load_check(settings: ReportSettings, recorded: dict[str, Any], model: ModelSettings) -> IdentifierCheck | None:
    """`recorded` has the settings of the run that made the rows. A report needed no detector in the first release."""
    if not find_spec("faker"):
        warnings.warn('Identifiers are not counted. Install: pip install "maskwright[eval]"', MaskwrightWarning, 2)
        return None
    detector = settings.detector or str(recorded.get("detector", "auto"))
    detector = "none" if detector == "auto" and model.language not in DEFAULT_DETECTORS else detector
    allowed = tuple(phrase for name in settings.allow_file for phrase in read_phrases(Path(name)))
    own = {"goal": "share", "surrogates": "label", "language": model.language, "allow": allowed}
    detecting = RewriteSettings.from_options(own | {"detector": detector})
    try:
        return IdentifierCheck(detecting, load_finder(Resources(model), detecting))
    except ModelError as error:
        if settings.detector:
            raise
        warnings.warn(f"{error.__cause__} Identifiers are found by rules and word lists alone.", MaskwrightWarning, 2)
        return IdentifierCheck(RewriteSettings.from_options(own), IdentifierFinder(detecting, None))


def _survival(row: HiddenRow, new: str) -> Iterator[tuple[str, str, bool]]:
    """Each distinct identifier of a row, its label, and whether all or part of it is in the new text."""
    left = {_letters(new[span.start : span.end]) for span in row.find(new)}
    for text, label in dict.fromkeys((mention.text, mention.label) for mention in row.mentions()):
        if label in SHIFTED:
            yield text, label, any(Phrases([text]).find(new))
        else:
            yield text, label, not left.isdisjoint([_letters(text), *map(plain, TOKEN.findall(text))])


def _letters(text: str) -> str:
    return "".join(map(plain, TOKEN.findall(text)))
