"""`train task --augment`: variants of the training rows, from the goal `train`."""

from collections.abc import Sequence

from maskwright.config.model import ModelSettings
from maskwright.config.rewrite import RewriteSettings
from maskwright.config.training import TaskSettings
from maskwright.jobs.resumable import Progress
from maskwright.model.resources import Resources
from maskwright.result import Span
from maskwright.rewrite.texts import Text, Texts
from maskwright.train.tasks.rows import TaskRow, class_shares

_VARIANTS, _MAX_VARIANTS = 4, 4000  # of each row, and in all


def variants(rows: Sequence[TaskRow], task: TaskSettings, model: ModelSettings, progress: Progress) -> list[TaskRow]:
    """A variant's class is the teacher's probability of each. Its spans are those of its source, moved."""
    progress("Writing variants", 0, 0)
    wanted, tagging = min(_VARIANTS * len(rows), _MAX_VARIANTS), task.kind == "tag"
    step = -(-len(rows) // wanted)
    texts = [
        Text(
            row.texts[0],
            tuple(Span(*span) for span in row.label) if tagging else (),
            label=() if tagging else tuple(class_shares(row.label)),
            variant=variant,
        )
        for variant in range(max(1, wanted // len(rows)))
        for row in rows[::step]
    ]
    settings = RewriteSettings(goal="train", relabel=True, seed=task.seed, language=model.language)
    added = []
    for document in Texts(Resources(model), settings, texts, False).documents():
        if document.verdict:
            spans = tuple((span.start, span.end, span.label) for span in document.spans)
            added.append(
                TaskRow((document.text,), spans if tagging else _soft_label(document.verdict.shares or {}, rows[0]))
            )
    return added


def _soft_label(shares: dict[str, float], like: TaskRow) -> dict[str, float]:
    """Unless a row may have several classes, the probabilities must sum to 1."""
    total = 1 if isinstance(like.label, tuple) else sum(shares.values())
    return {name: share / total for name, share in shares.items()}
