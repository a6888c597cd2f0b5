"""`max_run` prefers the swaps that break a long run of original words, and counts the runs that stay."""

from tests.files import jsonl

TERMS = "aspirin heparin insulin morphine codeine digoxin lithium warfarin zinc"


def test_of_two_swaps_the_one_that_breaks_a_long_run_is_taken(lenient):
    """The surrogate leaves the gift in a run of two words, and the couch in a run of thirteen."""
    text, options = (
        f"a gift, zwolak {TERMS.replace(' codeine ', ' and the couch with codeine ')}",
        {"goal": "share", "rate": 0.01},
    )

    def swapped(max_run):
        marked = [[(8, 14, "PERSON")]] * 12
        results = lenient.rewrite([text] * 12, identifiers=marked, variant=range(12), max_run=max_run, **options)
        return {edit.old for result in results for edit in result.edits if edit.old}

    assert (swapped(7), swapped(20)) == ({"couch"}, {"couch", "gift"})


def test_a_run_that_nothing_can_break_is_counted_unless_it_is_protected(synth):
    assert synth("in.jsonl", jsonl([{"text": TERMS}]), goal="share").read_text() == jsonl([{"text": TERMS}])
    assert synth.summary.long_runs == 1
    synth("in.jsonl", None, goal="share", protect="insulin morphine")
    assert synth.summary.long_runs == 0
