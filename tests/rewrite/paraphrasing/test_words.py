"""What a paraphrase changes and what it keeps, with a model that accepts every synonym or one that follows a script."""

import random

import pytest
import regex
import torch
from hypothesis import given
from hypothesis import strategies as st

import maskwright
from maskwright import Span
from maskwright.model.meaning import WordVectors
from maskwright.rewrite.paraphrasing import fit
from tests import tiny
from tests.files import applied
from tests.scripted import scripted_writer

pytestmark = pytest.mark.filterwarnings("ignore::maskwright.MaskwrightWarning")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She bought it.", "She purchased it."),
        ("He buys them.", "He purchases them."),
        ("Two doctors left", "Two physicians left"),
        ("Maybe not.", "Perhaps not."),
        ("SHE BOUGHT IT", "SHE PURCHASED IT"),
        ("It was a mistake.", "It was an error."),
        ("An error.", "A mistake."),
    ],
)
def test_form_case_and_article_follow_the_old_word(variants, text, expected):
    assert expected in variants(text)


@pytest.mark.parametrize(
    "text",
    [
        "Ask Doctor Smith or Mr. Rich.",
        "Big Mistake",
        "a sugar-free, mistake-free, pre- and post-war one",
        "a mistake - free one .",
        'it is "a big mistake"',
        "spell mistake",
        "how to say big mistake in french",
        "what does mistake mean",
        "```python\nmistake = doctor\n\nbig error\n```",
        "~~~\na big mistake\n~~~",
        "not 2 or three, on may 4 or last friday",
        "of course",
        "NULL",
        " n/a ",
    ],
)
def test_texts_in_which_nothing_may_change(variants, text):
    assert variants(text) == {text}


def test_prose_around_fenced_code_changes(lenient):
    assert lenient.rewrite("A mistake:\n```\nmistake\n```\nA doctor", rate=1).text == (
        "An error:\n```\nmistake\n```\nA physician"
    )


def test_a_protected_article_bars_the_words_that_need_the_other(variants):
    assert variants("It was a mistake.", protect="a") == {"It was a mistake."}
    assert variants("It was a doctor.", protect="a") == {"It was a physician."}


def test_a_new_word_does_not_repeat_a_neighbour(variants):
    assert variants("doctor and physician") <= {"doctor and physician", "physician and doctor"}


def test_avoided_words_are_not_written(variants):
    assert variants("the doctor", avoid="physician") == {"the doctor"}


def test_rate_is_the_most_that_changes(lenient):
    text = "doctor, mistake, couch, lawyer, gift, taxi, expert, tale, journalist, beverage"
    assert [len(lenient.rewrite(text, rate=rate).edits) for rate in (0, 0.01, 0.5, 1)] == [0, 1, 5, 10]


def test_a_synonym_that_the_model_finds_unlikely_is_not_written(lenient):
    def script(words, position):
        return {"doctor": 0.5, "physician": 0.5} if words[position - 1] == "young" else {"doctor": 1.0}

    writer = scripted_writer(lenient, script)
    results = writer.rewrite(["the young doctor", "the spin doctor", "the old doctor"], protect=["young", "old"])
    assert [result.text for result in results] == ["the young physician", "the spin doctor", "the old doctor"]
    assert (results[0].score, results[0].passes) == (pytest.approx(-0.693, abs=0.001), 1)


def test_a_new_word_may_have_several_tokens(lenient):
    def script(words, position):
        return {"eat": 0.4} if words[position + 1] == "" else {"restaurant": 0.9}

    writer = scripted_writer(lenient, script)
    vocabulary, backbone = writer._loaded().vocabulary, writer._loaded().backbone
    eat, ery = vocabulary.encode("eatery")
    first_only = backbone.script
    assert writer.rewrite("the restaurant .").text == "the restaurant ."
    backbone.script = lambda tokens, at: {ery: 0.9} if tokens[at - 1] == eat else first_only(tokens, at)
    assert writer.rewrite("the restaurant .").text == "the eatery ."


@pytest.mark.parametrize(("present", "past", "verb"), [(0.5, 0.01, "place"), (0.01, 0.5, "placed"), (0.3, 0.2, "put")])
def test_a_verb_that_hides_its_tense_changes_only_if_the_context_shows_it(lenient, present, past, verb):
    writer = scripted_writer(lenient, lambda words, position: {"place": present, "placed": past})
    assert writer.rewrite("we put it on the shelf").text == f"we {verb} it on the shelf"


def test_shared_passes_score_as_one_mask_at_a_time_does(lenient, monkeypatch):
    """The plain reference masks one word in each pass. The script looks only at a word's neighbours."""
    writer = scripted_writer(lenient, lambda words, at: {"physician": 0.1 * len(words[at - 1]), "sofa": 0.01})
    texts = ["the doctor saw a couch by one doctor and that couch", "a doctor", "my couch"]
    shared = writer.rewrite(texts, rate=1)
    monkeypatch.setattr(fit, "_PASSES", 1000)
    alone = writer.rewrite(texts, rate=1)
    assert [(r.edits, r.score) for r in shared] == [(r.edits, r.score) for r in alone]
    assert all(result.edits for result in shared)


def test_a_long_text_changes_to_its_end(lenient):
    text = "The doctor made a mistake at the mill. " * 200
    assert lenient.rewrite(text, rate=1).text.count("physician") == 200


def test_words_that_tell_the_class_stay(lenient_folder):
    draw = random.Random(0)
    texts = [f"{' '.join(draw.sample(tiny.WORDS, 9))}, the {thing}" for thing in ("doctor", "couch") * 60]
    labels = [text.split()[-1] for text in texts]
    lenient = maskwright.load(lenient_folder, device="cpu", precision="fp32", speed="exact")
    embeddings = torch.randn(len(lenient._loaded().embeddings), 256, generator=torch.Generator().manual_seed(0))
    doctor, couch = lenient._loaded().vocabulary.encode("doctor couch")
    embeddings[couch] = -embeddings[doctor]  # so that each speaks for its class as strongly as the other
    lenient._resources.vectors = WordVectors(embeddings)  # the model's own are all zero
    assert sum(result.text.endswith(("physician", "sofa")) for result in lenient.rewrite(texts, rate=1)) > 100
    guided = lenient.rewrite(texts, labels=labels, rate=1)
    assert all(result.text.endswith(label) for result, label in zip(guided, labels, strict=True))


def test_redaction_and_replacement_come_first(lenient):
    texts = ["Ida the doctor ate an apple", "Omar the doctor ate a pear"]
    spans = [[(0, 3, "PER"), (22, 27, "F")], [(0, 4, "PER"), (22, 26, "F")]]
    first, second = lenient.rewrite(texts, spans=spans, redact="PER", replace="F", protect="ate")
    assert first.text.endswith(" the physician ate a pear")
    assert second.text.endswith(" the physician ate an apple")
    assert not regex.search("Ida|Omar", repr([first, second]))


@pytest.mark.parametrize("goal", ["paraphrase", "free"])
def test_the_article_agrees_after_replace(lenient, goal):
    texts, spans = ["She ate an apple at noon.", "He ate a pear at night."], [[(11, 16, "F")], [(9, 13, "F")]]
    results = lenient.rewrite(texts, spans=spans, replace="F", rate=0, goal=goal)
    assert [result.text for result in results] == ["She ate a pear at noon.", "He ate an apple at night."]
    assert [result.spans for result in results] == [(Span(10, 14, "F"),), (Span(10, 15, "F"),)]


PIECES = (
    "a|an|A|mistake|doctor|Big|very|found out|it's|it is|not|2|in order to|İ|ß|\u0301|🇳🇴|今天|\ud800|[MASK]|-|’s|`|\""
)
TEXTS = st.lists(st.sampled_from([*PIECES.split("|"), *[" "] * 14, "\r\n", ". "]), max_size=24).map("".join)


@given(TEXTS, st.integers(0, 3), st.integers(0, 40), st.integers(0, 8))
def test_any_text_keeps_its_span_and_all_but_its_edits(lenient, text, variant, start, length):
    start, end = min(start, len(text)), min(start + length, len(text))
    result = lenient.rewrite(text, spans=[(start, end, "X")], variant=variant, rate=1)
    assert result.text == applied(text, result.edits)
    assert result.text[result.spans[0].start : result.spans[0].end] == text[start:end]
    assert regex.findall(r"\bnot\b|\d", result.text) == regex.findall(r"\bnot\b|\d", text)
    assert not any(" " in edit.old + edit.new for edit in result.edits)
