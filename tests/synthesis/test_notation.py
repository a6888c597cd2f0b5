"""Spans written into a text, and a text cut into passages, come back as they were."""

import random

import pytest

from maskwright.result import Span
from maskwright.synthesis.notation import InlineSpans, plain_names
from maskwright.synthesis.passages import PASSAGE_BYTES, pairs_of, read_passage, source_of

PIECES = ["call", "Ana", "[", "]", "\\", ":", "[city: x]", "é", "東京", "👩‍🔬", ".", ",", "\n", "a.b", "42"]
LABELS = ["person", "PERSON", "fromCity", "to_city", "a: [b]"]


def random_text(draw, most):
    return (
        "".join(draw.choice(PIECES) + draw.choice(["", " ", " "]) for _ in range(draw.randint(1, most))).strip() or "a"
    )


def test_labels_are_spelt_as_words_and_never_alike():
    assert plain_names(["BookFlight", "play_music", "LOC"]) == {
        "BookFlight": "book flight",
        "play_music": "play music",
        "LOC": "loc",
    }
    names = plain_names(["a_b", "A b", "ab", "aB", "_", "|"])
    assert len({name.replace(" ", "") for name in names.values()}) == 6


@pytest.mark.parametrize("seed", range(5))
def test_spans_come_back_with_their_offsets(seed):
    draw, inline = random.Random(seed), InlineSpans(LABELS)
    for _ in range(100):
        text = random_text(draw, 12)
        places = [place for place, character in enumerate(text) if not character.isspace()]
        ends = sorted(draw.sample(places, min(len(places), draw.randint(0, 6))))
        spans = tuple(Span(a, b + 1, draw.choice(LABELS)) for a, b in zip(ends[::2], ends[1::2], strict=False))
        assert inline.read(inline.write(text, spans)) == (text, spans)
        assert inline.without_markup(inline.write(text, spans)) == text


def test_spans_may_nest_but_not_cross():
    inline, text = InlineSpans(["org", "city"]), "the Bank of Lyon branch"
    assert inline.write(text, [Span(4, 16, "org"), Span(12, 16, "city")]) == "the [org: Bank of [city: Lyon]] branch"
    assert inline.write(text, [Span(4, 16, "org"), Span(12, 23, "city")]) == "the [org: Bank of Lyon] branch"


@pytest.mark.parametrize(
    "written", ["to [city: Lyon", "to Lyon]", "to [town: Lyon]", "to [city: ]", "to [Lyon]", "a \\ b"]
)
def test_broken_notation_gives_no_row(written):
    assert InlineSpans(["city"]).read(written) is None


def test_without_spans_brackets_are_text():
    assert InlineSpans([]).read(InlineSpans([]).write("a [b: c] \\", [])) == ("a [b: c] \\", ())


@pytest.mark.parametrize("seed", range(5))
def test_passages_join_to_their_text_and_each_source_is_the_one_that_writing_makes(seed):
    draw = random.Random(seed)
    for _ in range(20):
        text, so_far = random_text(draw, 400), ""
        pairs = pairs_of("note", text)
        for number, (source, target) in enumerate(pairs):
            passage, goes_on = read_passage(target)
            assert (source, goes_on) == (source_of("note", number, so_far), number < len(pairs) - 1)
            assert 0 < len(passage.encode()) <= PASSAGE_BYTES
            so_far += passage
        assert so_far == text


def test_a_passage_ends_with_a_sentence():
    assert {target[-10:] for _, target in pairs_of("note", "It rained, so we stayed. " * 40)[:-1]} == {"stayed. >>"}
