"""The students: a fine-tuned MiniLM, and a linear model on words."""

from functools import cache

from benchmarks.rewriting.augmentation import as_records
from maskwright.config.evaluation import DEFAULT_LEARNER
from maskwright.eval.learners import Learner
from maskwright.eval.linear import LinearLearner
from maskwright.eval.report.usefulness import train_and_test
from maskwright.model.encoder import Encoder

# The settings that each student chooses among: MiniLM's steps and learning rate, and the linear model's C.
GRIDS = {
    "minilm": [(steps, rate) for steps in (150, 400) for rate in (2e-4, 6e-4)],
    "linear": [(0.1,), (0.3,), (1.0,), (3.0,)],
}
_encoder = cache(Encoder)


def train_student(student, setting, rows, held_out, seed):
    """The counts for F1, of shape [held-out rows, 3]."""
    if student == "linear":
        learner = LinearLearner(*setting)
    else:
        learner = Learner(_encoder(DEFAULT_LEARNER), setting[0], seed, learning_rate=setting[1])
    return train_and_test(learner, "entities" in held_out[0], as_records(rows), as_records(held_out))
