from functools import partial

import pytest

from maskwright.tasks.exemplar import ExemplarHints, wording_tokens


@pytest.fixture
def hints(any_writer):
    vocabulary = any_writer._loaded().vocabulary
    return lambda *texts: ExemplarHints(vocabulary, *map(vocabulary.encode_whole, texts))


def test_the_length_counts_the_exemplars_words_and_not_their_tokens(hints):
    short, long, rare = (hints("it was", text).length for text in ("in the", "in the, to the", "xqzvk wqxzj"))
    assert (long - short, rare - short) == (pytest.approx(3), 0)


def test_the_length_leaves_room_for_the_sources_rare_words_that_fit(hints):
    common, rare = (hints(source, "in the").length for source in ("it was", "it xqzvk"))
    assert rare >= common + 2
    assert hints("it xqzvk " * 10, "in the").length == pytest.approx(rare)


def test_without_an_exemplar_the_length_is_the_sources(hints):
    assert hints("it was in the", "").length == hints("it was in the", "to the to the").length


def test_only_a_repeat_of_a_content_word_that_the_source_lacks_is_penalised(hints):
    penalty = partial(hints("the river met a river by the garden", "in the").penalty, length=2)
    assert penalty("the river by the river in the new garden") == penalty("") < penalty("the Garden garden")
    assert penalty("the Garden garden") == penalty("river river river") < penalty("new garden new garden")


def test_the_penalty_grows_on_both_sides_of_the_expected_length(hints):
    own = hints("it was", "in the " * 4)
    shorter, nearest, longer = (own.penalty("", round(own.length) + step) for step in (-2, 0, 2))
    assert shorter > nearest < longer


def test_wording_is_what_targets_often_add():
    added, kept, rare = [([1], [1, 2])] * 10, [([3], [3])] * 40 + [([1], [3])] * 10, [([1], [4])] * 9
    assert wording_tokens(added + kept + rare) == [2]


def test_the_exemplars_own_content_words_are_barred_unless_they_are_wording(writer_of):
    vocabulary = writer_of("bert")._loaded().vocabulary
    hints = ExemplarHints(vocabulary, *map(vocabulary.encode_whole, ("a river", "the garden by the river bridge")))
    assert vocabulary.decode(hints.barred(())) == "garden bridge"
    assert vocabulary.decode(hints.barred(vocabulary.encode_whole("bridge"))) == "garden"
