"""The teacher's part in the filter. It refuses a wrong label, and keeps a row that is merely hard."""

from collections.abc import Mapping, Sequence
from typing import Any

from maskwright.model.resources import Resources
from maskwright.rewrite.teaching.teacher import Teacher
from maskwright.synthesis.corpus import TextRow
from maskwright.synthesis.settings import New
from maskwright.text.classes import Label, LabelledSample


class LabelJudge:
    def __init__(self, rows: Sequence[TextRow], settings: New, resources: Resources, base: str) -> None:
        classed = LabelledSample()
        for row in rows if len({row.label for row in rows if row.label}) > 1 else ():
            classed.add([(row.text, ())], row.label)
        self._teacher = Teacher(resources, settings.teacher, settings.language, classed, LabelledSample(), base)

    def describe(self) -> dict[str, Any]:
        return {"teacher": self._teacher.models, "teacher_scores": self._teacher.scores}

    def disputes(self, rows: Sequence[TextRow]) -> list[bool]:
        if not self._teacher.classify or self._teacher.weaknesses:  # a weak teacher would refuse rows at random
            return [False] * len(rows)
        shares = self._teacher.classify([row.text for row in rows])
        return [self._prefers_another(row.label, own) for row, own in zip(rows, shares, strict=True)]

    def _prefers_another(self, label: Label, shares: Mapping[str, float]) -> bool:
        """Whether the teacher finds another label likelier. It does not judge a label that it has not learnt."""
        if not label or not shares.keys() >= set(label):
            return False
        if self._teacher.several:
            return any(share < 0.5 if name in label else share > 0.5 for name, share in shares.items())
        return max(shares.values()) > shares[label[0]]
