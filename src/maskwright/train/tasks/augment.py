"""`train task --augment`: variants of the training rows, from the goal `train`."""

from collections.abc import Sequence

from maskwright.config.model import ModelSettings
from maskwright.config.training import TaskSettings
from maskwright.deidentification.record import Record
from maskwright.jobs.resumable import Progress
from maskwright.model.resources import Resources
from maskwright.result import Span
from maskwright.rewrite.driver import Source
from maskwright.rewrite.goals.train import Train
from maskwright.rewrite.texts import index_of, rewrite_texts
from maskwright.train.tasks.rows import TaskRow, class_shares

_VARIANTS, _MAX_VARIANTS = 4, 4000  # of each row, and in all


def variants(rows: Sequence[TaskRow], task: TaskSettings, model: ModelSettings, progress: Progress) -> list[TaskRow]:
    """New rows. Each has the teacher's probability for each class, or its source's spans at their new offsets."""
    progress("Writing variants", 0, 0)
    wanted, tagging = min(_VARIANTS * len(rows), _MAX_VARIANTS), task.kind == "tag"
    step = -(-len(rows) // wanted)
    sources = [
        Source(
            Record([(row.texts[0], tuple(Span(*span) for span in row.label) if tagging else ())]),
            [variant],
            () if tagging else tuple(class_shares(row.label)),
        )
        for variant in range(max(1, wanted // len(rows)))
        for row in rows[::step]
    ]
    # This runs inside a training run, so it cannot train a writer of whole texts.
    goal, added = Train(seed=task.seed, language=model.language, phrases=False), []
    outcomes = rewrite_texts(Resources(model), goal, index_of(goal, sources), sources)
    for document in (document for outcome in outcomes for document in outcome.documents):
        if document.verdict:
            spans = tuple((span.start, span.end, span.label) for span in document.spans)
            added.append(
                TaskRow((document.text,), spans if tagging else _soft_label(document.verdict.shares or {}, rows[0]))
            )
    return added


def _soft_label(shares: dict[str, float], like: TaskRow) -> dict[str, float]:
    """The probabilities as a label. They sum to 1, unless a row may have several classes."""
    total = 1 if isinstance(like.label, tuple) else sum(shares.values())
    return {name: share / total for name, share in shares.items()}
