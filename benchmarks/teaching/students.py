"""The students: a fine-tuned MiniLM, and a linear model on words."""

from functools import cache

from benchmarks.rewriting.augmentation import as_records
from maskwright.config.evaluation import DEFAULT_LEARNER
from maskwright.eval.learners import Learner
from maskwright.eval.linear import LinearLearner
from maskwright.eval.report.usefulness import train_and_test
from maskwright.model.encoder import Encoder

_RATES, _MOST_STEPS, _INVERSE_PENALTIES = (1e-4, 2e-4, 6e-4), 800, (0.1, 0.3, 1.0, 3.0)
_CONTROL_STEPS, _MORE_ROWS_STEPS = 200, 400
_encoder = cache(Encoder)


def tune(student, is_control, score):
    """The setting with the best score: the linear model's C, or MiniLM's steps and learning rate.

    MiniLM chooses its rate, and then doubles its steps while the score rises. More rows start with more steps.
    """
    if student == "linear":
        return max(((c,) for c in _INVERSE_PENALTIES), key=score)
    steps, rate = max(((_CONTROL_STEPS if is_control else _MORE_ROWS_STEPS, rate) for rate in _RATES), key=score)
    while steps < _MOST_STEPS and score((2 * steps, rate)) > score((steps, rate)):
        steps *= 2
    return steps, rate


def with_more_rows(control):
    """The setting of a MiniLM that has more rows than its control, and is not tuned for them."""
    steps, rate = control
    return max(steps, _MORE_ROWS_STEPS), rate


def train_student(student, setting, rows, held_out, seed):
    """The counts for F1, of shape [held-out rows, 3]."""
    if student == "linear":
        learner = LinearLearner(*setting)
    else:
        learner = Learner(_encoder(DEFAULT_LEARNER), setting[0], seed, learning_rate=setting[1])
    return train_and_test(learner, "entities" in held_out[0], as_records(rows), as_records(held_out))
