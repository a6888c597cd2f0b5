"""The filter: which drawn rows are kept. Under differential privacy, it reads no real row and checks only the form."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from maskwright.deidentification.link.entities import Entities
from maskwright.deidentification.record import Record
from maskwright.deidentification.verify.leaks import leak_in
from maskwright.synthesis.corpus import TextRow
from maskwright.synthesis.faults import Alphabet, Fault, is_ill_formed
from maskwright.synthesis.keywords import Keywords
from maskwright.synthesis.overlap import RealTexts
from maskwright.synthesis.settings import New

if TYPE_CHECKING:
    from maskwright.model.resources import Resources


@dataclass(frozen=True)
class RealCorpus:
    """What the filter knows of the real rows."""

    texts: RealTexts
    entities: Entities
    hidden_rows: Sequence[TextRow]  # with surrogates, as the writer saw them. The teacher is fitted on these.
    keywords: Keywords


class RowFilter:
    def __init__(self, real: RealCorpus | None, settings: New, resources: "Resources", base: str) -> None:
        self._real, self._judge = real, None
        self._alphabet = Alphabet([row.text for row in real.hidden_rows] if real else [])
        if real:
            self._empty_row = real.entities.link(Record([("", ())]))  # it has the corpus's secrets, and none of its own
        if real and settings.teacher != "none":
            from maskwright.synthesis.judging import LabelJudge

            self._judge = LabelJudge(real.hidden_rows, settings, resources, base)

    def describe(self) -> dict[str, Any]:
        return self._judge.describe() if self._judge else {}

    def fault_of(self, text: str) -> Fault | None:
        """Returns the first fault of a row's text, or of a passage of it."""
        if self._real and (fault := self._overlap(self._real, text)):
            return fault
        return Fault.ILL_FORMED if is_ill_formed(text) or not self._alphabet.covers(text) else None

    def check(self, draws: Sequence[Sequence[TextRow] | Fault]) -> list[TextRow | Fault]:
        """Returns each draw's first candidate that has no fault, or else the fault of its last."""
        outcomes: dict[int, TextRow | Fault] = {n: own for n, own in enumerate(draws) if isinstance(own, Fault)}
        waiting = {number: own for number, own in enumerate(draws) if not isinstance(own, Fault)}
        while waiting:
            outcomes.update(zip(waiting, self._checked([own[0] for own in waiting.values()]), strict=True))
            waiting = {n: own[1:] for n, own in waiting.items() if own[1:] and isinstance(outcomes[n], Fault)}
        return [outcomes[number] for number in range(len(draws))]

    def _checked(self, rows: Sequence[TextRow]) -> list[TextRow | Fault]:
        checked = [self.fault_of(row.text) or row for row in rows]
        sound = [row for row in checked if isinstance(row, TextRow)]
        disputes = iter(self._judge.disputes(sound) if self._judge and sound else [False] * len(sound))
        return [Fault.DISPUTED if isinstance(row, TextRow) and next(disputes) else row for row in checked]

    def _overlap(self, real: RealCorpus, text: str) -> Fault | None:
        if real.texts.has_copy(text):
            return Fault.COPY
        if leak_in(self._empty_row, [text]):
            return Fault.IDENTIFIER
        if real.texts.has_rare_run(text):
            return Fault.RARE_RUN
        return Fault.NEAR_COPY if real.texts.has_near_copy(text) else None
