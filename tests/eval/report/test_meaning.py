"""The share of rows that keep their meaning, and the list of the worst."""

import pytest
import torch

from maskwright.model.entailment import EntailmentModel
from tests import tiny
from tests.files import jsonl

OLD = ["The mill is old. The river runs.", "The shop is open.", "She walked home.", "He came."]
NEW = ["The mill is aged. The river never runs.", "The store is open.", "She went home.", "He came."]


def rows(texts):
    return [{"text": text} for text in texts]


@pytest.fixture
def scripted_judge(monkeypatch):
    """The word "never" contradicts, and "went" does not entail the original."""

    def probabilities(self, pairs):
        return torch.tensor([[0.0, 1] if "never" in b else [0.2, 0] if "went" in a else [0.9, 0] for a, b in pairs])

    monkeypatch.setattr(EntailmentModel, "probabilities", probabilities)


@pytest.mark.usefixtures("scripted_judge")
def test_a_row_is_kept_only_if_each_sentence_is_entailed_both_ways(report, command, causal_folder, tmp_path):
    found = report(rows(OLD), rows(NEW))["meaning"]
    assert [found[name]["value"] for name in ("kept", "contradicted", "changed_sentences_kept")] == [0.5, 0.25, 0.5]
    worst = [(row["row"], row["synthetic"]) for row in found["worst_rows"]]
    assert worst == [(0, "The river never runs."), (2, "She went home.")]
    shown = command("report", "in.jsonl", "out.jsonl", "-o", "page.html", "--fluency-model", causal_folder)[1]
    for text in (shown, (tmp_path / "page.html").read_text()):
        assert "Rows that keep their meaning" in text
        assert "Rows whose meaning changed the most" in text


def test_the_checker_is_never_the_judge(command, report, refusal, tmp_path, entailment_folder):
    (tmp_path / "in.jsonl").write_text(jsonl(rows(OLD)))
    assert command("synth", "in.jsonl", "-o", "out.jsonl")[0] == 0
    assert f"model:{entailment_folder}/|" in report("in.jsonl", "out.jsonl")["signatures"]["meaning"]
    assert "cannot judge them" in refusal("report", "in.jsonl", "out.jsonl", "--judge", entailment_folder)
    of_sentences = tiny.save_entailment(tmp_path / "checker", labels=["faulty", "usable"])
    assert "checker of paraphrases" in refusal("report", "in.jsonl", "out.jsonl", "--judge", of_sentences)
