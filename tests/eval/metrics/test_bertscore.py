"""BERTScore."""

import pytest
import torch
import transformers

from maskwright.eval.metrics.bertscore import BertScore
from maskwright.model.encoder import Encoder


def test_bertscore_is_the_plain_greedy_matching(folder_of):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder_of("bert"))
    model = transformers.AutoModel.from_pretrained(folder_of("bert"))
    old, new = "The old mill runs past the river.", "A quiet mill runs."
    with torch.no_grad():
        first, second = (model(torch.tensor([tokenizer.encode(text)])).last_hidden_state[0] for text in (old, new))
    cosines = torch.cosine_similarity(first[:, None], second[None], dim=2)
    recall, precision = cosines.amax(1)[1:-1].mean().item(), cosines.amax(0)[1:-1].mean().item()
    long = " ".join([old] * 40)
    scores = BertScore(Encoder(folder_of("bert"), "cpu")).scores([old, long, old], [new, long, ""])
    assert scores == pytest.approx([2 * recall * precision / (recall + precision), 1, 0], abs=1e-5)


@pytest.mark.slow
def test_bertscore_matches_the_bert_score_package():
    """The figures are from bert-score 0.3.13, with `model_type="roberta-base"` and transformers 4.57."""
    old = ["The old mill runs past the river.", "She gave him 5 mg of warfarin, twice."]
    new = ["A quiet mill stands by the water.", "He took 5 mg of aspirin."]
    assert BertScore(Encoder("FacebookAI/roberta-base")).scores(old, new) == pytest.approx([0.93266, 0.92312], abs=1e-4)
