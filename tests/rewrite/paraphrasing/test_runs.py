"""Breaking the runs of original words."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from maskwright.eval.metrics.words import ngrams, words
from maskwright.rewrite.paraphrasing import runs
from maskwright.text.rewording.rules import find_rewordings
from maskwright.text.rewording.sentences import Rewording
from tests.files import applied, jsonl

NOTE = (
    "The wound was irrigated and closed with sutures. The patient denies fever or chills. There is no swelling of the "
    "left knee and the left ankle, and she takes aspirin 81 mg and heparin. The lungs are clear to auscultation."
)


def offered(text, is_terse=True):
    return {text[: each.start] + each.text + text[each.end :] for each in find_rewordings(text, is_terse)}


@pytest.mark.parametrize(
    ("text", "good", "bad"),
    [
        ("It was prepped and draped.", "It was prepped and was draped.", "as well as"),
        ("We saw ribs and lungs.", "We saw ribs as well as lungs.", "; "),
        ("He has gout and takes aspirin.", "He has gout and also takes aspirin.", "as well as"),
        ("It healed. Long-term care ended.", "It healed. Moreover, long-term care ended.", ", Long"),
        ("It hurt, and she left.", "It hurt; she left.", "plus"),
        ("No fever, cough, or rash.", "No fever, no cough, or rash.", "and cough"),
        ("Soft. No edema, pulses intact.", "Soft. Moreover, no edema, pulses intact.", "no pulses"),
        ("It is set between skin and bone.", "It is also set between skin and bone.", "as well as"),
        ("It healed. Lasix was stopped.", "It healed. Moreover, Lasix was stopped.", "lasix"),
        (
            "It is tender, worse there, but no rash or pain.",
            "It is tender, worse there, but no rash or any pain.",
            "or worse",
        ),
    ],
)
def test_rewordings(text, good, bad):
    assert good in offered(text)
    assert not any(bad in new for new in offered(text))


def test_only_a_terse_text_loses_articles():
    assert ("Drain was removed." in offered("The drain was removed."), offered("The drain leaks.", False)) == (
        True,
        {"{} drain leaks."},
    )


@pytest.mark.parametrize("limit", [5, 7])
def test_no_long_run_survives_and_the_facts_stay(writer, limit):
    result = writer.rewrite(NOTE, goal="share", max_run=limit, variant=limit)
    assert not set(ngrams(words(NOTE), limit + 1)) & set(ngrams(words(result.text), limit + 1))
    assert applied(NOTE, result.edits) == result.text
    assert all(fact in result.text for fact in ("fever", "left knee", "left ankle", "aspirin 81 mg", "heparin"))


def test_a_run_that_nothing_can_break_is_counted_unless_it_is_protected(synth):
    text = "aspirin heparin insulin morphine codeine digoxin lithium warfarin zinc"
    assert synth("in.jsonl", jsonl([{"text": text}]), goal="share").read_text() == jsonl([{"text": text}])
    assert synth.summary.long_runs == 1
    synth("in.jsonl", None, goal="share", protect="insulin morphine")
    assert synth.summary.long_runs == 0


def test_spans_and_tags_stay_on_their_words(writer):
    tokens = NOTE.replace(".", " .").replace(",", " ,").split()
    tags = ["B-X" if token in ("wound", "fever", "knee", "aspirin", "lungs") else "O" for token in tokens]
    result = writer.rewrite(tokens=tokens, tags=tags, goal="share")
    assert len(result.tokens) != len(tokens)
    assert [token for token, tag in zip(result.tokens, result.tags, strict=True) if tag != "O"] == [
        "wound",
        "fever",
        "knee",
        "aspirin",
        "lungs",
    ]
    assert all(token.isalnum() or len(token) == 1 for token in result.tokens)


@given(st.dictionaries(st.integers(0, 24), st.floats(0.1, 4), max_size=7), st.integers(2, 8))
def test_the_shortest_path_is_the_cheapest_of_all_choices(costs, limit):
    breaks = [runs._Break(Rewording(2 * at, 2 * at + 1, "", 0), at, at + 1, costs[at]) for at in sorted(costs)]

    def cost(chosen):
        places = [-1, *(each.kept_until for each in chosen), 25]
        lengths = [after - before - 1 for before, after in itertools.pairwise(places)]
        if 0 in lengths[1:-1]:  # neighbours are never both changed
            return float("inf")
        excess = (runs._LONG_RUN_COST + runs._EXCESS_WORD_COST * (n - limit) for n in lengths if n > limit)
        return sum(each.cost for each in chosen) + sum(excess)

    choices = (chosen for size in range(len(breaks) + 1) for chosen in itertools.combinations(breaks, size))
    assert cost(runs._cheapest(range(25), breaks, limit)) == pytest.approx(min(map(cost, choices)))
