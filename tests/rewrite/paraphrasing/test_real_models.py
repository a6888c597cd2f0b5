"""Texts that blind filling gets wrong, with real masked models and the default checker."""

import pytest
import regex

import maskwright
from maskwright.config.model import SENTENCE_CHECKERS
from maskwright.rewrite.paraphrasing.check import MIN_USABLE
from maskwright.rewrite.paraphrasing.facts import changed_fact
from maskwright.writer import resources_of

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module", params=["FacebookAI/roberta-base", "distilbert/distilroberta-base"])
def real(request):
    return maskwright.load(request.param)


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        ("I want to close my account", r"I \w+ to close my account"),
        ("I lost my card", r"I (lost|misplaced) my card"),
        ("South Korea's team won on Thursday.", r"South Korea's (team|squad) won on Thursday\."),
        ("Police are investigating the abduction.", r"Police are \w+ing the (abduction|kidnapping)\."),
        ("The non-smoking, sugar-free, pain-free check-in was a so-so follow-up.", None),
        ("NASA sent McAllister's iPhone back to Houston on Friday.", None),
        (
            "The patient does not smoke and wasn't given 2.5 mg.",
            r"Th\w+ patient does not smoke and wasn't \w+ 2\.5 mg\.",
        ),
    ],
)
def test_person_names_numbers_and_the_claim_stay(real, text, pattern):
    for result in real.rewrite([text] * 8, variant=range(8), rate=1):
        assert regex.fullmatch(pattern or regex.escape(text), result.text)


def test_an_ordinary_sentence_changes(real):
    result = real.rewrite("I bought this because it is very easy to clean, and I have had no problems with it.")
    assert len(result.edits) >= 3


def test_edits_reach_the_end_of_a_text_that_repeats_itself(real):
    text = "The river runs past the old mill. " * 500
    assert real.rewrite(text).edits[-1].start > 0.9 * len(text)


def test_some_chinese_characters_change():
    writer = maskwright.load("google-bert/bert-base-multilingual-cased", language="zh")
    with pytest.warns(maskwright.MaskwrightWarning, match="no default checker"):
        result = writer.rewrite("今天天气很好，我们去公园散步。")
    assert 0 < len(result.edits) <= 4
    assert regex.fullmatch(r"\p{Han}{6}，\p{Han}{7}。", result.text)


@pytest.fixture(scope="module")
def default():
    return maskwright.load()


def test_the_adapters_that_ship_write_whole_sentences(default):
    texts = [
        "what time is my meeting with Fred scheduled for",
        "The parcel was left outside in the rain because nobody answered the door.",
        "Could you tell me how much money is left in my savings account?",
        "She was given 5 mg of warfarin after the scan showed a clot.",
        "Police said the road would stay closed until Tuesday.",
    ]
    pairs = [(text, result.text) for text, result in zip(texts, default.rewrite(texts, phrases=True), strict=True)]
    assert pairs[0][1].startswith("when is my meeting with Fred")
    assert all(old != new and not changed_fact(old, new) for old, new in pairs)


@pytest.mark.parametrize(
    ("source", "sound", "faulty"),
    [
        ("what time is it in france", "what is the time in france", "what time is france"),
        ("how do i say goodbye in chinese", "how can i say goodbye in chinese", "how do i say goodbye to chinese"),
        ("The shop shut early and we went home.", "The shop closed early and we went home.", "The shop closed early."),
        ("Ann paid Bob on Monday.", "On Monday, Ann paid Bob.", "On Monday, Bob paid Ann."),
        ("The cultures grew E. coli.", "E. coli grew in the cultures.", "The cultures increased E. coli."),
    ],
)
def test_the_checker_that_ships_refuses_what_entailment_models_pass(default, source, sound, faulty):
    checker = resources_of(default).entailment_model(SENTENCE_CHECKERS["en"])
    good, bad = checker.probabilities([(source, sound), (source, faulty)])[:, 0].tolist()
    assert bad < min(good, MIN_USABLE)
