"""The linear models, against scikit-learn, and the frozen features that they read."""

import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from maskwright.model.encoder import Encoder
from maskwright.model.features import Features
from maskwright.model.linear import free_stock_linears, int8_runs, use_fast_linears
from maskwright.model.probes import fit_logistic, fit_ridge
from tests import tiny
from tests.files import TEXTS

FEATURES = torch.randn(30, 8, generator=torch.Generator().manual_seed(0), dtype=torch.float64)


def test_the_ridge_s_residuals_are_those_of_leaving_each_row_out():
    features, targets = FEATURES - FEATURES.mean(0), (FEATURES[:, :2] > 0).double()
    targets = targets - targets.mean(0)
    expected = targets.numpy() - cross_val_predict(Ridge(3.0), features, targets, cv=LeaveOneOut())
    assert np.allclose(fit_ridge(features, targets, torch.tensor([3.0, 1e6])).residuals, expected)


def test_the_logistic_regression_matches_scikit_learn_on_any_scale():
    classes, centred = FEATURES[:, :3].argmax(1), FEATURES - FEATURES.mean(0)
    unit = centred / centred.square().sum(1).mean().sqrt()
    expected = LogisticRegression(C=1 / 0.3, tol=1e-8).fit(unit, classes).predict_proba(unit)
    moved = 50 * FEATURES + 7
    with torch.inference_mode():
        assert np.allclose(fit_logistic(moved, classes, 3, 0.3).log_probs(moved).exp(), expected, atol=0.005)


def test_features_do_not_depend_on_the_batch_and_cover_a_long_text(folder_of):
    features, texts = Features(folder_of("roberta"), "cpu", False), [*TEXTS, "", " ".join(TEXTS * 20)]
    alone = torch.cat([features.of_texts([text]) for text in texts])
    assert torch.allclose(features.of_texts(texts), alone, atol=1e-4)
    for text, (words, states) in zip(texts, features.of_words(texts), strict=True):
        assert "".join(text[start:end] for start, end in words) == text.replace(" ", "")
        assert torch.allclose(states, features.of_words([text])[0][1], atol=1e-4)


def test_fast_linears_give_the_stock_states(folder_of):
    encoder = Encoder(folder_of("roberta"), "cpu")
    rows = [encoder.encode(text)["input_ids"] for text in TEXTS]
    expected = torch.cat(encoder.states(rows))
    use_fast_linears(encoder.model, "fp32")
    assert torch.allclose(torch.cat(encoder.states(rows)), expected, atol=1e-4)


@pytest.mark.parametrize("family", tiny.FAMILIES)
@pytest.mark.parametrize("precision", ["fp32", "bf16", "int8"][: 2 + int8_runs()])
def test_an_encoder_gives_the_same_states_without_its_stock_linears(family, precision, folder_of):
    encoder = Encoder(folder_of(family), "cpu")
    rows, size = [encoder.encode(text)["input_ids"] for text in TEXTS], encoder.model.num_parameters()
    use_fast_linears(encoder.model, precision)
    _, expected = (torch.cat(encoder.states(rows)) for _ in range(2))  # int8 calibrates on its first input
    free_stock_linears(encoder.model)
    assert encoder.model.num_parameters() < size
    assert torch.equal(torch.cat(encoder.states(rows)), expected)


@pytest.mark.parametrize("precision", ["bf16", "int8"][: 1 + int8_runs()])
def test_rounded_features_are_used_only_while_they_agree_with_fp32(precision, tmp_path, monkeypatch):
    folder = tiny.save(tmp_path, "bert", spread=0.05)
    exact, quick = (Features(folder, "cpu", False, own) for own in ("fp32", precision))
    assert quick.precision == precision
    assert 0 < (quick.of_texts(TEXTS) - exact.of_texts(TEXTS)).abs().max() < 0.05
    monkeypatch.setattr("maskwright.model.features._MIN_COSINE", 1.1)
    refused = Features(folder, "cpu", False, precision)
    assert (refused.precision, refused.of_texts(TEXTS).tolist()) == ("fp32", exact.of_texts(TEXTS).tolist())
