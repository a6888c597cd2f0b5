import pytest
from hypothesis import given
from hypothesis import strategies as st

from maskwright.rewrite.paraphrasing.facts import changed_fact, share_changed, share_new


@pytest.mark.parametrize(
    ("source", "new", "kind"),
    [
        ("Send 340 dollars to the landlord.", "Send the landlord 430 dollars.", "number"),
        ("Take 5 mg at night.", "At night, take 5 ml.", "number"),
        ("It rang two times.", "It rang.", "number"),
        ("It costs $20.", "The price is £20.", "number"),
        ("book a table for friday", "reserve a table for sunday", "date"),
        ("Is it open tomorrow?", "Is it open?", "date"),
        ("She denies any pain.", "She reports some pain.", "negation"),
        ("it does n't work", "it works", "negation"),
        ("I lost my card.", "We lost our card.", "person"),
        ("can you swim", "can i swim", "person"),
        ("I need a doctor.", "You need a doctor.", "person"),
        ("tell me my balance", "tell me your balance", "person"),
        ("They say you need it.", "They say it is needed.", "person"),
        ("He called back.", "She returned the call.", "person"),
        ("The sale to Regent fell through.", "The sale to the government fell through.", "term"),
        ("The shop has closed.", "The shop in Leeds has closed.", "term"),
        ("call oyelaran at the office", "phone oyelara at the office", "term"),
        ("Stage pT2 was confirmed.", "Phase pT2 was confirmed.", "term"),
        ('What does "fair" mean?', 'What is the meaning of "just"?', "term"),
        ("The patient has a lesion on the left arm.", "The patient has a lesion on the right arm.", "term"),
    ],
)
def test_a_changed_fact_is_found_in_both_directions(source, new, kind):
    assert changed_fact(source, new) == changed_fact(new, source) == kind


@pytest.mark.parametrize(
    ("source", "new"),
    [
        ("what time is my meeting with Fred scheduled for", "when is my meeting with Fred?"),
        ("i'd like to know the time", "can you tell me the time"),
        ("set an alarm", "could you please set an alarm"),
        ("We moved to Leeds in 2019.", "Leeds became our home in 2019."),
        ("Does Ann know?", "Has anyone told Ann?"),
        ("I can't sign in.", "I am not able to sign in."),
        ("This is Ann’s coat.", "This coat belongs to Ann."),
        ("The left door is stuck.", "The door on the left is jammed."),
    ],
)
def test_a_true_paraphrase_passes(source, new):
    assert changed_fact(source, new) is None


def test_moving_a_clause_changes_much_and_adds_nothing():
    source, new = "We left when it rained.", "When it rained, we left."
    assert (share_changed(source, new), share_new(source, new)) == (0.8, 0)
    assert (share_changed(source, "we went when it rained"), share_new(source, "we went when it rained")) == (0.2, 0.2)


@given(st.text(max_size=60))
def test_any_text_has_its_own_facts(text):
    assert (changed_fact(text, text), share_changed(text, text), share_new(text, text)) == (None, 0, 0)
