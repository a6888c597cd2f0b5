"""The thesaurus's files, the synonyms that it finds, and the choice of "a" or "an"."""

import pytest

from maskwright.text.articles import article_edit, article_for
from maskwright.text.inflection import readings
from maskwright.text.languages import get_language
from maskwright.text.neighbours import compile_condition
from maskwright.text.thesaurus import MAX_ENTRY_WORDS, english_thesaurus
from maskwright.text.words import kinds_of

PERSONS = [{"i", "me", "my", "i'm", "i'd", "i've", "i'll"}, {"he", "him", "his", "he's"}, {"she", "her", "she's"}]


def pairs():
    for (part, headword), entries in english_thesaurus().entries.items():
        for entry in entries:
            yield from ((part, headword, alternative.rstrip("?")) for alternative in entry.alternatives)


def test_every_condition_compiles():
    conditions = {
        (condition.removeprefix("!"), is_before)
        for entries in english_thesaurus().entries.values()
        for entry in entries
        for condition, is_before in ((entry.before, True), (entry.after, False))
        if condition
    }
    assert len([compile_condition(*condition) for condition in conditions]) > 500


def test_entries_are_short_phrases_and_verbs_and_nouns_are_lemmas():
    def is_lemma(word, part):
        return not part or any(reading[:2] == (word, part) for reading in readings(word)) or not readings(word)

    assert [pair for pair in pairs() if max(len(side.split()) for side in pair[1:]) > MAX_ENTRY_WORDS] == []
    assert {side for part, *sides in pairs() for side in sides if not is_lemma(side.split()[0], part)} == set()


def test_the_sides_of_an_entry_differ_in_one_word():
    sides = [(old.split(), new.split()) for _, old, new in pairs()]
    assert [(old, new) for old, new in sides if len(old) != len(new) or sum(map(str.__ne__, old, new)) > 1] == []


def test_no_word_is_swapped_for_a_negation_a_number_or_another_person():
    def fixed(word):
        return kinds_of(word, get_language("en")) & {"negations", "numbers"}, [word in person for person in PERSONS]

    assert [(old, new) for _, old, new in pairs() if " " not in old + new and fixed(old)[1] != fixed(new)[1]] == []
    assert [(old, new) for _, old, new in pairs() if fixed(new)[0] - fixed(old)[0]] == []


@pytest.mark.parametrize(
    ("text", "word", "offered", "not_offered"),
    [
        ("she bought it", "bought", "purchased", "purchase"),
        ("they began", "began", "started", "starts"),
        ("two mistakes", "mistakes", "errors", "error"),
        ("i found the key", "found", "located", "establish"),
        ("we need to go", "need", "have", "require"),
        ("we need a car", "need", "require", "have"),
        ("the spokeswoman left", "spokeswoman", "spokesperson", "spokesman"),
        ("my favourite song", "favourite", "preferred", "favorite"),
        ("compared to ours", "to", "with", "compared with"),
    ],
)
def test_synonyms_take_the_form_and_the_context_into_account(text, word, offered, not_offered):
    found = {
        synonym.text for synonym in english_thesaurus().synonyms(text) if text[synonym.start : synonym.end] == word
    }
    assert offered in found
    assert not_offered not in found


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("pick it up", "pick"),
        ("a good buy", "buy"),
        ("a road trip", "trip"),
        ("the supine position", "position"),
        ("this month", "this"),
        ("on may 4", "may"),
        ("a flight with selected airlines", "selected"),
        ("a flight with united airlines", "airlines"),
        ("for leftovers these work well", "these"),
        ("it comes in handy", "handy"),
    ],
)
def test_a_word_in_another_role_or_in_a_fixed_expression_has_none(text, word):
    assert [s.text for s in english_thesaurus().synonyms(text) if text[s.start : s.end] == word] == []


ARTICLES = """an apple, a pear, an hour, an honest, a house, a unit, a useful, an unusual, an umbrella, an unimportant,
a European, a one-off, an MRI, a NASA probe, a UK bank, an FBI agent, an X-ray, an 8-hour, an 11th, a 110, an 18th,
a 5, an Émile, an iPhone, an mRNA, a U-turn, a year"""


@pytest.mark.parametrize("phrase", [phrase.strip() for phrase in ARTICLES.split(",")])
def test_the_article_follows_the_sound(phrase):
    article, words = phrase.split(" ", 1)
    assert article_for(words) == article


@pytest.mark.parametrize(("before", "new"), [("A ", "An"), ('a "', "an"), ("vitamin A ", None), ("sofa ", None)])
def test_only_an_article_is_changed(before, new):
    edit = article_edit(before + "pear", len(before), "apple")
    assert (edit and edit.new) == new
