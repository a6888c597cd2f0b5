"""Whether synthetic rows help: one learner trained on real rows, on synthetic ones and on both, for the same steps."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

import numpy as np

from maskwright.eval.baselines import constant_label, look_up
from maskwright.eval.learners import BATCH_SIZE, Learner
from maskwright.eval.metrics.intervals import DRAWS, Estimate, around, estimate
from maskwright.eval.metrics.predictions import f1, matches
from maskwright.io.records import Record
from maskwright.jobs.resumable import Progress
from maskwright.model.encoder import Encoder
from maskwright.text.classes import LabelScheme

_EPOCHS, _FEWEST_STEPS, _MOST_STEPS = 3, 300, 2000


def trial(learner: Learner, tagging: bool, rows: Sequence[Record], test: Sequence[Record]) -> np.ndarray:
    """Train on the rows. Gives counts for each test row."""
    texts = [row.text for row in test]
    if tagging:
        return matches(learner.tagger(rows)(texts), [row.spans for row in test])
    return matches(learner.classifier(rows)(texts), [row.label for row in test])


def over_seeds(ours: np.ndarray, theirs: np.ndarray | None = None) -> Estimate:
    """Mean F1 of counts [seeds, test rows, 3], or its gap to another's. Both seeds and rows are resampled."""

    def score(seeds: np.ndarray, rows: np.ndarray) -> float:
        gaps = [f1(ours[seed, rows]) - (0 if theirs is None else f1(theirs[seed, rows])) for seed in seeds]
        return float(np.mean(gaps))

    sizes, draw = ours.shape[:2], np.random.default_rng(0)
    resampled = [score(*(draw.choice(size, (size,)) for size in sizes)) for _ in range(DRAWS)]
    return around(score(*(np.arange(size) for size in sizes)), resampled)


def usefulness(
    encoder: Encoder,
    tagging: bool,
    rows: tuple[Sequence[Record], Sequence[Record], Sequence[Record]],
    steps: int | None,
    seeds: int,
    progress: Progress,
) -> dict[str, Any]:
    """`rows` are the real, the synthetic and the test ones."""
    real, synthetic, test = (part if tagging else [row for row in part if row.label] for part in rows)
    arms = {"real": real, "synthetic": synthetic, "both": [*real, *synthetic]}
    steps = steps or min(max(_EPOCHS * len(arms["both"]) // BATCH_SIZE, _FEWEST_STEPS), _MOST_STEPS)
    done, total = count(1), len(arms) * seeds * steps

    def ticker(name: str) -> Callable[[], None]:
        return lambda: progress(f"Training the learner: on {name}", next(done), total)

    counts = {
        name: np.array(
            [trial(Learner(encoder, steps, seed, ticker(name)), tagging, arm, test) for seed in range(seeds)]
        )
        for name, arm in arms.items()
    }
    if tagging:
        trivial = matches(look_up(real, [row.text for row in test]), [row.spans for row in test])
    else:
        trivial = matches([constant_label([row.label for row in real])] * len(test), [row.label for row in test])
    margin = over_seeds(counts["real"], np.array([trivial] * seeds))
    gain = over_seeds(counts["both"], counts["real"])
    verdict = "helps" if gain.low > 0 else "harms" if gain.high < 0 else "tie"
    several = not tagging and LabelScheme([row.label for row in real]).several
    return {
        "task": "tagging" if tagging else "classification",
        "metric": "F1" if tagging else "micro F1" if several else "accuracy",
        "trivial": estimate(f1, trivial),
        **{name: over_seeds(table) for name, table in counts.items()},
        "gain": gain,
        "verdict": verdict if margin.low > 0 else "none",
        "test_rows": len(test),
        "signature": f"learner:{encoder.name}|steps:{steps}|batch:{BATCH_SIZE}|seeds:{seeds}",
    }
