"""The entailment check, and what happens without a checker."""

import json

import pytest
import torch

import maskwright
from maskwright import MaskwrightWarning, ModelError
from maskwright.config.model import DEFAULT_CHECKERS
from maskwright.model.entailment import EntailmentModel
from tests import tiny
from tests.scripted import scripted_writer


@pytest.fixture
def checked(monkeypatch):
    """Makes the checker refuse a premise that has "sofa" or "rubbish", and gives the pairs that it was asked about."""
    asked = []

    def probabilities(self, pairs):
        asked.extend(pairs)
        return torch.tensor([[0.5 if "sofa" in premise or "rubbish" in premise else 0.99, 0] for premise, _ in pairs])

    return asked, lambda: monkeypatch.setattr(EntailmentModel, "probabilities", probabilities)


def test_a_swap_must_be_entailed_both_ways_and_each_pair_is_asked_once(lenient, variants, checked):
    asked, start = checked
    assert lenient.rewrite("the couch").text == "the sofa"
    start()
    assert variants("the couch") == {"the couch"}
    assert asked == [("the couch", "the sofa"), ("the sofa", "the couch")]
    assert variants("the sofa") == {"the sofa"}
    assert asked[2:] == [("the sofa", "the couch")]
    assert variants("the couch", checker="none") == {"the sofa"}


def test_a_refused_synonym_gives_way_to_the_next(lenient, variants, checked):
    assert "the rubbish" in variants("the trash")
    checked[1]()
    assert variants("the trash") == {"the garbage"}


def test_a_named_checker_is_used(lenient, tmp_path):
    refusing = tiny.save_entailment(tmp_path / "refusing", "electra", bias=-20)
    assert lenient.rewrite("the couch", checker=refusing).text == "the couch"


def test_a_call_stops_if_its_checker_cannot_be_loaded(lenient_folder, tmp_path, monkeypatch):
    monkeypatch.setitem(DEFAULT_CHECKERS, "en", str(tmp_path / "absent"))
    writer = maskwright.load(lenient_folder, device="cpu")
    with pytest.raises(ModelError, match=r"not a folder.*--checker none"):
        writer.rewrite("the couch")
    assert writer.rewrite("the couch", checker="none").text == "the sofa"


def test_a_missing_masked_model_is_one_error(refusal, tmp_path):
    (tmp_path / "in.txt").write_text("the couch\n")
    assert "not a folder" in refusal("synth", "in.txt", "-o", "out.txt", "--model", "./nowhere")


def test_the_meta_file_names_the_checker_and_no_option_of_free(paraphrase_file, tmp_path, entailment_folder):
    paraphrase_file("in.txt", "the couch\n")
    meta = json.loads((tmp_path / "out-in.txt.meta.json").read_text())
    assert (meta["settings"]["goal"], meta["model"]["checker"]["name"]) == ("paraphrase", entailment_folder)
    assert not {"temperature", "novelty", "unit"} & set(meta["settings"])


def test_another_language_takes_listed_runners_up_and_says_that_it_has_no_checker(tmp_path):
    words = ["empezaron", "comenzaron", "comenzar", "terminaron"]
    folder = tiny.save(tmp_path, "bert", tokenizer=tiny.wordpiece(words=words))
    writer = maskwright.load(folder, device="cpu", precision="fp32", language="es")
    writer = scripted_writer(writer, lambda tokens, at: dict(zip(words, [0.3, 0.1, 0.2, 0.3], strict=True)))
    with pytest.warns(MaskwrightWarning, match="no default checker for language 'es'"):
        texts = [writer.rewrite("nunca empezaron", variant=variant).text for variant in range(8)]
    assert set(texts) == {"nunca comenzaron"}


def test_a_language_without_lists_takes_runners_up_with_a_close_embedding(folder_of):
    writer = maskwright.load(folder_of("xlm-roberta"), device="cpu", precision="fp32", language="other")
    old, close = (writer._loaded().vocabulary.encode(f" {word}")[0] for word in ("casa", "agua"))
    writer._loaded().embeddings[close] = writer._loaded().embeddings[old]
    writer = scripted_writer(writer, lambda words, at: {"casa": 0.5, "nunca": 0.3, "agua": 0.1})
    assert writer.rewrite("1 casa", checker="none").text == "1 agua"
