"""The verify stage: the teacher reads each finished variant, and confirms its labels, sets its class, or refuses it."""

from collections.abc import Sequence

from maskwright.result import Span
from maskwright.rewrite.document import Document, Verdict
from maskwright.rewrite.teaching.tags import Tagged
from maskwright.rewrite.teaching.teacher import Teacher
from maskwright.text.classes import Label, likeliest_label
from maskwright.text.splice import RangeSet, new_ranges

# The teacher's least probability to confirm a row's own class, to set another, and to label a text that had none.
CONFIRM, RELABEL, LABEL = 0.7, 0.9, 0.3
_MIN_AGREEMENT = 0.4  # it is low, since most mentions are the user's own, which the teacher may not know
_ENTITY = 0.5  # from this probability, a new word that the teacher tags is taken for a mention


def judge(teacher: Teacher, relabel: bool, documents: Sequence[Document]) -> None:
    changed = [document for document in documents if document.edits]
    for document, shares, found in zip(changed, *_read(teacher, [document.text for document in changed]), strict=True):
        label, confidence, accepted = document.label, 1.0, True
        if shares is not None:
            label, confidence = likeliest_label(shares, teacher.several)
            can_set = relabel and label in teacher.labels and confidence >= RELABEL
            accepted = confidence >= CONFIRM if label == document.label else can_set
        if found is not None:
            confidence = min(confidence, agreement := _agreement(document.spans, found))
            accepted &= agreement >= _MIN_AGREEMENT and not _has_unlabelled_mention(document, found)
        document.verdict = Verdict(accepted, label, confidence, shares)


def label_texts(teacher: Teacher, texts: Sequence[str]) -> list[Verdict]:
    """The teacher's verdicts on real texts that have no label."""
    verdicts = []
    for shares, found in zip(*_read(teacher, texts), strict=True):
        label: Label = ()
        confidence, accepted = 1.0, True
        if shares is not None:
            label, confidence = likeliest_label(shares, teacher.several)
            accepted = label in teacher.labels and confidence >= LABEL
        confidence = min([confidence, *(certainty for _, certainty in found or ())])
        verdicts.append(Verdict(accepted, label, confidence, shares, tuple(span for span, _ in found or ())))
    return verdicts


def _read(teacher: Teacher, texts: Sequence[str]) -> tuple[Sequence[dict[str, float] | None], Sequence[Tagged | None]]:
    nothing = [None] * len(texts)
    return (
        teacher.classify(texts) if teacher.classify and texts else nothing,
        teacher.tag(texts) if teacher.tag and texts else nothing,
    )


def _has_unlabelled_mention(document: Document, found: Tagged) -> bool:
    """Whether the teacher finds a mention with a new word outside every span. The user has judged the old words."""
    labelled = RangeSet(len(document.text), ((span.start, span.end) for span in document.spans))
    new = RangeSet(len(document.text), (own for own in new_ranges(document.edits) if not labelled.touches(*own)))
    return any(certainty >= _ENTITY and new.touches(span.start, span.end) for span, certainty in found)


def _agreement(spans: Sequence[Span], found: Tagged) -> float:
    """The mean of the teacher's probability for each of the row's mentions, which is 0 for one that it misses."""
    certainties = dict(found)
    own = [certainties.get(Span(s.start, s.end, str(s.label)), 0.0) for s in spans if s.label is not None]
    return sum(own) / len(own) if own else 1.0
