import pytest
from hypothesis import given
from hypothesis import strategies as st

from maskwright.text.habits import as_plain, tokenised, with_habits_of


@pytest.mark.parametrize(
    ("source", "new", "expected"),
    [
        ("what time is it in oslo", "What's the time in Oslo?", "what's the time in oslo"),
        ("WHERE IS MY ORDER??", "where has my order got to?", "WHERE HAS MY ORDER GOT TO??"),
        ("That was great!!!", "That was superb.", "That was superb!!!"),
        ("Tell me the time.", "What time is it?", "What time is it?"),
        ("Hi all,", "Hello all.", "Hello all,"),
        ("The shop shut.", "The shop closed", "The shop closed."),
        ('He said "no."', 'He answered "no."', 'He answered "no."'),
        ("It isn’t here.", "It's not here.", "It’s not here."),
        ("Where does Ann keep the MRI?", "where is the mri kept by ann?", "Where is the MRI kept by Ann?"),
        ("can I see Ann", "May I see Ann", "may I see Ann"),
        ("please call Ann", "Ann needs a call", "Ann needs a call"),
        ("My iPhone broke.", "iPhone of mine broke.", "iPhone of mine broke."),
        ("The long line was\r\n  wrapped just here.", "This one is wrapped here.", "This one is\r\n  wrapped here."),
    ],
)
def test_a_new_sentence_follows_its_source(source, new, expected):
    assert with_habits_of(source, new) == expected


def test_the_model_reads_one_plain_line():
    assert as_plain("IT ISN’T\n HERE") == "it isn't here"


def test_tokenised_text_has_its_marks_apart():
    assert tokenised("well, it's 3.5 km... isn't it?") == "well , it 's 3.5 km ... is n't it ?"
    assert tokenised("it's here.", clitics=False) == "it's here ."


@given(st.text("aB '’.?\n", max_size=20), st.text("aB '.?\n", max_size=20))
def test_no_letter_is_lost_or_added(source, new):
    def letters(text):
        return list(filter(str.isalpha, text.lower()))

    assert letters(with_habits_of(f"a{source}", new)) == letters(new)
