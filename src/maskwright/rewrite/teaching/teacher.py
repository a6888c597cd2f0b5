"""The teacher of a corpus: of its classes, of its spans, or of both."""

import warnings
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from functools import cache
from itertools import accumulate
from typing import Any, TypeVar

from maskwright.config.model import SENTENCE_ENCODERS
from maskwright.errors import MaskwrightWarning, ModelError
from maskwright.model.features import Features
from maskwright.model.loading import load_config, revision
from maskwright.model.predictor import Predictor
from maskwright.model.resources import Resources
from maskwright.model.task_record import has_task_head
from maskwright.rewrite.teaching.classes import ClassProbe
from maskwright.rewrite.teaching.tags import Tagged, TagProbe
from maskwright.text.characters import is_uncased
from maskwright.text.classes import Label, LabelledSample, LabelScheme, likeliest_label
from maskwright.text.seeds import text_key
from maskwright.text.tagging import labels_of, mentions_of, span_labels

T = TypeVar("T")

_CLASS_CHARACTERS, _TAG_CHARACTERS, _ROW_CHARACTERS = 1_000_000, 120_000, 20  # the most to fit on, and what a row adds
_MIN_GAIN = 1 / 3  # the share of the way from the baseline's score to 100 that a useful teacher goes


class Teacher:
    classify: Callable[[Sequence[str]], list[dict[str, float]]] | None = None
    tag: Callable[[Sequence[str]], list[Tagged]] | None = None

    def __init__(
        self,
        resources: Resources,
        name: str,
        language: str,
        classed: LabelledSample,
        with_spans: LabelledSample,
        masked_model: str,
    ) -> None:
        """Fits a teacher on the rows of the two samples, or loads one.

        `name` is the option `teacher`. Where that is auto and no sentence encoder suits, `masked_model` is the encoder.
        """
        self._masked_model = masked_model
        self._named, self._sentence_encoder = name, SENTENCE_ENCODERS.get(language)
        self._device, self._precision = resources.model.device, resources.model.precision
        self._trusts = resources.settings.trust_remote_code
        self.models: dict[str, Any] = {}  # for the meta file, by "classes" or "spans"
        self.scores: dict[str, Any] = {}
        self.weaknesses: dict[str, str] = {}  # likewise, where a score is too low to rely on
        self._features = cache(self._load_features)
        # A repeated text would be its own neighbour in cross-validation.
        classes = {passages[0][0]: label for passages, label in classed.rows}
        tagged = {passages[0][0]: mentions_of(passages[0][1]) for passages, _ in with_spans.rows}
        self.labels, self.several = set(classes.values()), LabelScheme(list(classes.values())).several
        self.classed_rows, self.tagged_rows = (
            list(classes.items()),
            list(tagged.items()) if any(tagged.values()) else [],
        )
        if self._named != "auto" and has_task_head(load_config(self._named, self._trusts).to_dict()):
            self._use_trained()
        if self.classed_rows and not self.classify:
            self._fit_classes()
        if self.tagged_rows and not self.tag:
            self._fit_spans()

    def _fit_classes(self) -> None:
        rows = self.classed_rows
        texts, labels = zip(*rows_within(rows, [label for _, label in rows], _CLASS_CHARACTERS), strict=True)
        self.classify = probe = ClassProbe(self._features_for("classes", self._sentence_encoder), texts, labels)
        predicted = [likeliest_label(shares, self.several)[0] for shares in probe.left_out]
        commonest = Counter(labels).most_common(1)[0][0]
        metric = "F1" if self.several else "accuracy"
        self._score("classes", metric, _f1(predicted, labels), _f1([commonest] * len(labels), labels), len(labels))

    def _fit_spans(self) -> None:
        rows = rows_within(self.tagged_rows, [span_labels(spans) for _, spans in self.tagged_rows], _TAG_CHARACTERS)
        uncased = is_uncased(text for text, _ in self.tagged_rows)  # otherwise capitals are needed, which it lacks
        features = self._features_for("spans", self._sentence_encoder if uncased else None)
        self.tag = probe = TagProbe(features, rows)
        predicted = [[span for span, _ in found] for found in probe.left_out]
        self._score("spans", "F1", _f1(predicted, [spans for _, spans in rows]), 0.0, len(rows))

    def _features_for(self, what: str, preferred: str | None) -> Features:
        name = (preferred or self._masked_model) if self._named == "auto" else self._named
        features = self._features(name)
        self.models[what] = {"name": name, "revision": revision(name), "precision": features.precision}
        return features

    def _load_features(self, name: str) -> Features:
        try:
            return Features(name, self._device, self._trusts, self._precision)
        except ModelError as error:
            raise ModelError(f"{error} Name another encoder with --teacher.") from error

    def _use_trained(self) -> None:
        """Takes a model from `train task` as the teacher, with no fitting."""
        predictor = Predictor.load(self._named, self._device, self._trusts)
        what = "spans" if predictor.kind == "tag" else "classes"
        wanted = {"classes": {name for label in self.labels for name in label}}
        wanted["spans"] = set(labels_of(spans for _, spans in self.tagged_rows))
        if not wanted[what] & set(predictor.labels):
            raise ModelError(f"The teacher {self._named!r} was trained for other {what} than these rows have.")

        def run(texts: Sequence[str]) -> list[Any]:
            found = predictor([[text] for text in texts])
            if what == "spans":
                return [list(zip(each.value, each.shares, strict=True)) for each in found]
            return [dict(zip(predictor.labels, each.shares, strict=True)) for each in found]

        setattr(self, "tag" if what == "spans" else "classify", run)
        self.models[what] = {"name": self._named, "revision": revision(self._named), "precision": "fp32"}

    def _score(self, what: str, metric: str, value: float, baseline: float, rows: int) -> None:
        self.scores[what] = {"metric": metric, "value": round(value, 1), "baseline": round(baseline, 1), "rows": rows}
        if value < baseline + _MIN_GAIN * (100 - baseline):
            against = f", against {baseline:.0f}% for the commonest label" if baseline else ""
            self.weaknesses[what] = f"The teacher's cross-validated {metric} on the {what} is {value:.0f}%{against}"

    def warn_if_weak(self) -> None:
        for weakness in self.weaknesses.values():
            warnings.warn(
                f"{weakness}: too low to teach. "
                "The new rows may do harm. Label more rows, and check that one text is enough to tell its label.",
                MaskwrightWarning,
                stacklevel=2,
            )


def rows_within(rows: Sequence[tuple[str, T]], labels: Sequence[Label], characters: int) -> list[tuple[str, T]]:
    """The rows or, if they have too much text to fit on, a seeded sample that takes from each label in turn."""
    if sum(len(text) + _ROW_CHARACTERS for text, _ in rows) <= characters:
        return list(rows)
    seen, ranked = Counter[Label](), []
    for index in sorted(range(len(rows)), key=lambda index: text_key(0, rows[index][0], 0)):
        ranked.append((seen[labels[index]], rows[index]))
        seen[labels[index]] += 1
    ordered = [row for _, row in sorted(ranked, key=lambda pair: pair[0])]
    return ordered[: sum(size <= characters for size in accumulate(len(text) + _ROW_CHARACTERS for text, _ in ordered))]


def _f1(predicted: Iterable[Collection[Hashable]], true: Iterable[Collection[Hashable]]) -> float:
    """Micro F1 in percent. With one class for each row, it equals accuracy."""
    pairs = [(set(a), set(b)) for a, b in zip(predicted, true, strict=True)]
    return 200 * sum(len(a & b) for a, b in pairs) / max(sum(len(a) + len(b) for a, b in pairs), 1)
