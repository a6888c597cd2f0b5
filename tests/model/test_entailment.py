"""The entailment model's packed path, against transformers' own forward pass."""

import pytest
import torch
import transformers

from maskwright import ModelError
from maskwright.model import entailment
from maskwright.model.entailment import EntailmentModel
from tests import tiny
from tests.files import TEXTS

PAIRS = [(TEXTS[0], TEXTS[1]), ("a", TEXTS[2]), (TEXTS[2], "the old mill")]


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_every_family_agrees_with_transformers(family, tmp_path):
    folder = tiny.save_entailment(tmp_path, family, bias=0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    if family == "bert":  # the only one of these that marks the second text
        tokenizer.model_input_names = ["input_ids", "token_type_ids", "attention_mask"]
        tokenizer.init_kwargs["model_input_names"] = tokenizer.model_input_names
        tokenizer.save_pretrained(folder)
        assert 1 in transformers.AutoTokenizer.from_pretrained(folder)(*PAIRS[0])["token_type_ids"]
    plain, model = (
        transformers.AutoModelForSequenceClassification.from_pretrained(folder),
        EntailmentModel(folder, "cpu"),
    )
    expected = torch.cat([plain(**tokenizer(*pair, return_tensors="pt")).logits.softmax(1) for pair in PAIRS])
    torch.testing.assert_close(model.probabilities(PAIRS), expected[:, [1, 0]], atol=1e-4, rtol=0)
    assert isinstance(model._classifier, entailment.PackedEntailment) == (family != "electra")


def test_a_long_pair_and_odd_characters_are_read(entailment_folder):
    pairs = [(TEXTS[0] * 99, TEXTS[1] * 99), ("\ud800 </s>", "")]
    assert EntailmentModel(entailment_folder, "cpu").probabilities(pairs).shape == (2, 2)


def test_a_precision_that_changes_the_answers_is_not_used(entailment_folder, monkeypatch):
    monkeypatch.setattr(entailment, "_MAX_ROUNDING", -1)
    assert EntailmentModel(entailment_folder, "cpu", "bf16").precision == "fp32"


def test_other_models_are_refused(folder_of, tmp_path):
    with pytest.raises(ModelError, match="no trained classifier"):
        EntailmentModel(folder_of("roberta"))
    with pytest.raises(ModelError, match="none of its labels is 'entailment'"):
        EntailmentModel(tiny.save(tmp_path, "bert", transformers.AutoModelForSequenceClassification))
