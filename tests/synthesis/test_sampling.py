"""The hints of a draw, and the choice among its samples."""

from collections import Counter
from types import SimpleNamespace

import pytest
import torch
from transformers import AutoModelForMaskedLM, AutoTokenizer

import maskwright
from maskwright.result import Span
from maskwright.synthesis.corpus import TextRow
from maskwright.synthesis.faults import Fault
from maskwright.synthesis.filtering import RowFilter
from maskwright.synthesis.fluency import Fluency
from maskwright.synthesis.judging import LabelJudge
from maskwright.synthesis.keywords import Hint, Keywords
from maskwright.synthesis.quotas import Draw
from maskwright.synthesis.record import WriterRecord
from maskwright.synthesis.sampling import RowSampler, Start
from maskwright.synthesis.settings import New
from maskwright.text.languages import get_language
from maskwright.writer import resources_of

A = ("a",)


def model_of(folder):
    return resources_of(maskwright.load(folder, device="cpu", precision="fp32")).model


def hints(rows, count=200):
    keywords = Keywords(rows, get_language("en"))
    return Counter(keywords.for_draw(Draw(A, number)) for number in range(count))


def test_hints_have_the_class_s_proportions_and_no_word_of_few_rows_or_of_no_dictionary():
    texts = ["Who is the poet"] * 29 + ["What is the river"] * 5 + ["Is it the zwolak", "Was it the zwolak"] * 3
    rows = [TextRow(text, (), A) for text in texts] + [TextRow("Who is the baker", (), ("b",))] * 9
    rows[:4] = [TextRow("Who is the famous poet", (), A)] * 4
    assert hints(rows) == pytest.approx({Hint("Who", "poet"): 145, Hint("What", "river"): 25, Hint(): 30}, abs=2)


def test_a_hint_names_the_rarest_spans_and_never_opens_with_one():
    spans = [Span(0, 2, "fromCity"), Span(3, 5, "day"), Span(6, 8, "hour")]
    rows = [TextRow("in on at", spans, A)] * 5 + [TextRow("in on at", spans[1:2], ("b",))]
    assert hints(rows, 1) == {Hint("", "from city, hour"): 1}


def test_fluency_is_the_stock_model_s_probability_of_the_unmasked_tokens(folder_of):
    folder, texts = folder_of("roberta"), ["the old teacher", "a letter in winter " * 30, "late"]
    model, tokenizer = AutoModelForMaskedLM.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    fluency, expected = Fluency(loaded := model_of(folder)), []
    for text in texts:
        tokens = loaded.vocabulary.encode(text)[: loaded.backbone.window]
        row = torch.tensor([[tokenizer.cls_token_id, *tokens, tokenizer.sep_token_id]])
        expected.append(model(row).logits[0, 1:-1].log_softmax(-1)[range(len(tokens)), tokens].mean().item())
    assert fluency(texts) == pytest.approx(expected, abs=1e-3)


@pytest.fixture
def sampler(fluent_folder):
    """It takes a longer text for a more fluent one."""
    record = WriterRecord({A: 1}, ("LOC",), most_passages=3)
    return RowSampler(model_of(fluent_folder), record, None, lambda texts: list(map(len, texts)), New())


def test_samples_begin_with_the_opening(sampler):
    (samples,) = sampler.writer.write([Start("cold", "table", 0)])
    assert len(set(samples)) > 1
    assert all(text.startswith("table") for text in samples)


def test_a_row_has_the_most_fluent_sound_sample_of_each_passage(sampler):
    script = [
        ["One. >>", "The first. >>", "A copy of a real row. >>"],
        ["A copy"],
        ["in [loc: Oslo]", "in [loc: Bergen", "No"],
    ]
    sources = []
    sampler.writer.write = lambda starts: sources.append(starts[0].source) or [script.pop(0)]
    (candidates,) = sampler.sample([Draw(A, 0)], lambda text: Fault.COPY if "copy" in text else None)
    assert candidates == [TextRow("The first. in Oslo", (Span(14, 18, "LOC"),), A), TextRow("The first. No", (), A)]
    assert sources[0] == "a"
    assert sources[1] == sources[2] == "a | 2 | first. "


def test_a_sample_that_repeats_a_content_word_comes_last_however_fluent(sampler):
    ranked = ["The end of the day and of the year.", "Its honesty.", "Raw, plain and raw.", "The honesty and Honesty."]
    sampler.writer.write = lambda starts: [ranked[::-1]]
    (candidates,) = sampler.sample([Draw(A, 0)], lambda text: None)
    assert [row.text for row in candidates] == ranked


def test_the_filter_takes_the_first_candidate_whose_label_stands_and_keeps_a_hard_one():
    shares = {"wrong": {"a": 0.1, "b": 0.9}, "hard": {"a": 0.26, "b": 0.25}, "easy": {"a": 1.0, "b": 0.0}}
    row_filter, judge = RowFilter(None, New(), None, ""), LabelJudge.__new__(LabelJudge)
    judge._teacher = SimpleNamespace(classify=lambda texts: list(map(shares.get, texts)), weaknesses={}, several=False)
    row_filter._judge = judge
    wrong, hard, easy = (TextRow(text, (), A) for text in shares)
    assert row_filter.check([[wrong, hard, easy], Fault.COPY, [wrong], [easy]]) == [
        hard,
        Fault.COPY,
        Fault.DISPUTED,
        easy,
    ]
