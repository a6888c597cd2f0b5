"""F1 and AUC, against scikit-learn."""

import numpy as np
import pytest
from sklearn.metrics import f1_score, roc_auc_score

from maskwright.eval.metrics.predictions import f1, matches, mean_auc


def test_f1_and_auc_match_scikit_learn():
    draw = np.random.default_rng(0)
    truth, scores = draw.integers(2, size=(40, 3)), draw.integers(5, size=(40, 3))
    counts = matches(*([np.flatnonzero(row) for row in table] for table in (scores > 2, truth)))
    assert f1(counts) == pytest.approx(100 * f1_score(truth, scores > 2, average="micro"))
    assert mean_auc(scores, truth) == pytest.approx(100 * roc_auc_score(truth, scores))
