"""GLUE's metrics, against scikit-learn and SciPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import pearsonr, spearmanr
from sklearn.metrics import accuracy_score, f1_score, matthews_corrcoef

from maskwright.eval.metrics import tasks


@pytest.mark.filterwarnings("ignore:A single label was found")
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=30))
def test_classification_metrics_match_scikit_learn(pairs):
    rows = np.array(pairs)
    assert tasks.accuracy(rows) == pytest.approx(100 * accuracy_score(*rows.T))
    assert tasks.class_f1(rows, 1) == pytest.approx(100 * f1_score(*(rows == 1).T, zero_division=0))
    assert tasks.matthews(rows) == pytest.approx(100 * matthews_corrcoef(*rows.T))


def test_correlations_match_scipy_and_are_zero_for_a_constant():
    rows = np.random.default_rng(0).integers(9, size=(50, 2)) ** 2
    assert tasks.pearson(rows) == pytest.approx(100 * pearsonr(*rows.T).statistic)
    assert tasks.spearman(rows) == pytest.approx(100 * spearmanr(rows).statistic)
    rows[:, 0] = 3
    assert (tasks.pearson(rows), tasks.spearman(rows)) == (0, 0)
