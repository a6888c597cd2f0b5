"""Whether synthetic rows help: train a learner on real rows, on synthetic ones and on both."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

import numpy as np

from maskwright.config.evaluation import SEEDS, ReportSettings
from maskwright.eval.learners import BATCH_SIZE, Learner
from maskwright.eval.linear import LinearLearner
from maskwright.eval.metrics.intervals import DRAWS, Estimate, estimate, with_interval
from maskwright.eval.metrics.predictions import constant_label, dictionary_tags, f1, matches
from maskwright.eval.report.corpora import Corpora
from maskwright.io.records import Record
from maskwright.jobs.resumable import Progress
from maskwright.model.encoder import Encoder
from maskwright.text.classes import LabelScheme

_EPOCHS, _MIN_STEPS, _MAX_STEPS = 3, 300, 2000
_LINEAR = "learner:linear|support vector machines on words|C:1"


def train_and_test(
    learner: Learner | LinearLearner, tagging: bool, rows: Sequence[Record], test: Sequence[Record]
) -> np.ndarray:
    """Train on `rows`, and return the `matches` of the test rows."""
    texts = [row.text for row in test]
    if tagging:
        return matches(learner.tagger(rows)(texts), [row.spans for row in test])
    return matches(learner.classifier(rows)(texts), [row.label for row in test])


def f1_over_seeds(counts: np.ndarray, baseline: np.ndarray | None = None) -> Estimate:
    """Returns the mean F1 of `matches` [seeds, test rows, 3] minus the baseline's, resampling seeds and rows."""

    def score(seeds: np.ndarray, rows: np.ndarray) -> float:
        gaps = [f1(counts[seed, rows]) - (0 if baseline is None else f1(baseline[seed, rows])) for seed in seeds]
        return float(np.mean(gaps))

    sizes, rng = counts.shape[:2], np.random.default_rng(0)
    resampled = [score(*(rng.choice(size, (size,)) for size in sizes)) for _ in range(DRAWS)]
    return with_interval(score(*(np.arange(size) for size in sizes)), resampled)


def share_of(counts: np.ndarray, baseline: np.ndarray) -> Estimate:
    """Returns the mean F1 of `matches` [seeds, test rows, 3] as a percentage of the baseline's, resampling rows."""

    def share(rows: np.ndarray) -> float:
        part, whole = (np.mean([f1(table[rows]) for table in tables]) for tables in (counts, baseline))
        return float(100 * part / whole) if whole else 0.0

    return estimate(share, np.arange(counts.shape[1]))


def usefulness(
    encoder: Encoder | None, corpora: Corpora, settings: ReportSettings, progress: Progress
) -> dict[str, Any]:
    """Returns the report's `test` figures. Without an encoder, the learner is linear, and has no seed."""
    tagging, seeds = corpora.tagging, (settings.seeds or SEEDS) if encoder else 1
    parts = corpora.original.rows, corpora.added_rows, corpora.test
    real, synthetic, test = (part if tagging else [row for row in part if row.label] for part in parts)
    training_sets = {"real": real, "synthetic": synthetic, "both": [*real, *synthetic]}
    steps = settings.max_steps or min(max(_EPOCHS * len(training_sets["both"]) // BATCH_SIZE, _MIN_STEPS), _MAX_STEPS)
    done, total = count(1), len(training_sets) * seeds * steps

    def on_step(name: str) -> Callable[[], None]:
        return lambda: progress(f"Training the learner: on {name}", next(done), total)

    counts = {}
    for name, rows in training_sets.items():
        progress(f"Training the learner: on {name}", 0, 0)
        learners = (Learner(encoder, steps, s, on_step(name)) if encoder else LinearLearner() for s in range(seeds))
        counts[name] = np.array([train_and_test(learner, tagging, rows, test) for learner in learners])
    if tagging:
        trivial = matches(dictionary_tags(real, [row.text for row in test]), [row.spans for row in test])
    else:
        trivial = matches([constant_label([row.label for row in real])] * len(test), [row.label for row in test])
    margin = f1_over_seeds(counts["real"], np.array([trivial] * seeds))
    gain = f1_over_seeds(counts["both"], counts["real"])
    conclusion = "helps" if gain.low > 0 else "harms" if gain.high < 0 else "tie"
    multi_label = not tagging and LabelScheme([row.label for row in real]).several
    original_texts = {row.text for row in corpora.original.rows}
    return {
        "task": "tagging" if tagging else "classification",
        "metric": "F1" if tagging else "micro F1" if multi_label else "accuracy",
        "trivial": estimate(f1, trivial),
        **{name: f1_over_seeds(table) for name, table in counts.items()},
        "gain": gain,
        "share_of_real": share_of(counts["synthetic"], counts["real"]),
        "verdict": conclusion if margin.low > 0 else "none",
        "test_rows": len(test),
        "also_in_original": sum(row.text in original_texts for row in corpora.test),
        "signature": f"learner:{encoder.name}|steps:{steps}|batch:{BATCH_SIZE}|seeds:{seeds}" if encoder else _LINEAR,
    }
