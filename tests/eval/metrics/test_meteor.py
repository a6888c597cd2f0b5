"""METEOR."""

import pytest

from maskwright.eval.metrics import meteor


def test_meteor_on_a_worked_example():
    # "the", "bark" by its stem, "at" and "night" match: 4 of 6 and of 5 words, in 2 chunks.
    precision, recall = 4 / 6, 4 / 5
    expected = precision * recall / (0.9 * precision + 0.1 * recall) * (1 - 0.5 * (2 / 4) ** 3)
    assert meteor.Meteor().score("The xyz barked at night", "the qqq www barks at night") == pytest.approx(expected)


def test_meteor_says_whether_it_has_synonyms(monkeypatch):
    found = meteor.Meteor()
    assert (found.score("the car stops", "the auto stops") > 0.9) == (found.name == "METEOR")
    monkeypatch.setattr(meteor, "_wordnet", lambda folder: None)
    assert meteor.Meteor().name == "METEOR (no synonyms)"
    assert meteor.Meteor().score("the car stops", "the auto stops") == pytest.approx(1 / 3)
