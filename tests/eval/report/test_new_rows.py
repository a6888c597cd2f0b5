"""`report` on a corpus whose rows have no source."""

from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from maskwright.eval.metrics.nearest import Distances, membership_auc
from tests.files import jsonl, labelled_rows

REAL, NEW, TEST = (labelled_rows(60, seed) for seed in range(3))


@pytest.fixture
def measure(report, folder_of):
    def run(new, *flags, real=REAL):
        Path("test.jsonl").write_text(jsonl(TEST))
        return report(real, new, "--detector", "none", "--model", folder_of("roberta"), *flags)

    return run


def test_new_rows_are_told_from_edits_and_measured_beside_held_out_ones(measure):
    figures = measure(NEW[:50], "--test", "test.jsonl", "--learner", "linear", "-o", "page.html")
    assert (figures["paired_by"], figures["rows"]) == (None, {"original": 60, "synthetic": 50})
    assert figures["copies"]["synthetic"]["exact"] == {"count": 0, "of": 50}
    assert figures["nearest"]["synthetic"]["50"] == pytest.approx(figures["nearest"]["held_out"]["50"], abs=0.05)
    assert figures["membership"]["auc"]["low"] < 0.5 < figures["membership"]["auc"]["high"]
    assert figures["classes"] == {name: {"original": 0.5, "synthetic": 0.5} for name in ("cold", "warm")}
    assert figures["test"]["share_of_real"]["value"] == pytest.approx(100, abs=5)
    assert all(
        title in Path("page.html").read_text() for title in ("Copies", "Membership test", "Variety", "Mix of classes")
    )


def test_copies_give_the_members_away(measure):
    figures = measure([*NEW[:20], *REAL[:40]], "--no-paired", "--test", "test.jsonl", "--learner", "linear")
    assert figures["copies"]["synthetic"]["exact"] == {"count": 40, "of": 60}
    assert figures["membership"]["auc"]["low"] > 0.7
    assert {row["distance"] for row in figures["nearest"]["worst_rows"]} == {0}


def test_wrong_labels_and_repeated_rows_show(measure):
    swapped = [row | {"label": "cold" if row["label"] == "warm" else "warm"} for row in NEW[:10]]
    figures = measure(swapped * 4, "--test", "test.jsonl", "--learner", "linear")
    assert figures["variety"]["repeated_rows"] == {"original": 0, "synthetic": 30}
    assert figures["test"]["share_of_real"]["value"] < 40


def test_an_identifier_of_any_real_row_is_found_and_no_quotes_hides_it(measure):
    real, new = (
        [*REAL, REAL[0] | {"text": "mail k.zwolak@harbour-mail.org"}],
        NEW[1] | {"text": "K.Zwolak@harbour-mail.org wrote"},
    )
    assert measure([new, *NEW], real=real)["identifiers"]["rows_with_any"] == 1
    figures = measure([new, *NEW], "--no-quotes", "-o", "page.html", real=real)
    assert (figures["membership"], figures["nearest"]["held_out_from"]) == (None, "original")
    assert "wolak" not in str(figures) + Path("page.html").read_text()


def test_the_auc_is_scikit_learn_s():
    members, others = np.random.default_rng(0).integers(0, 9, (2, 50)) + np.array([[0], [2]])
    assert membership_auc(members, others).value == pytest.approx(
        roc_auc_score([0] * 50 + [1] * 50, [*members, *others])
    )


def test_a_row_is_not_its_own_neighbour():
    texts = ["red fox", "red fox", "blue sky"]
    assert list(Distances(texts).to_nearest(texts, texts, range(3))) == [0, 0, 1]
