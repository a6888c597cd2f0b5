"""Leakage."""

from maskwright.eval.metrics.leakage import Originals


def test_leakage_on_a_worked_example():
    first = "We saw Okonkwo and Ann at 12 Elm Street on 3/4/2020, so write to ann@example.org about the zebra today."
    originals = Originals([[first], ["We saw the mill and so write to them about it at noon on Monday today."]])
    new = "We saw Okonkwo and Ann at 12 Elm Street on 5/6/2021, so talk to bo@example.org about the horse today."
    leak = originals.leak(0, [new])
    assert " ".join(leak.run) == "we saw okonkwo and ann at 12 elm street on"
    assert leak.counts == {
        "ngrams": (3, 16),
        "rare_words": (6, 7),  # all but "zebra"
        "numbers": (1, 2),
        "addresses": (1, 2),
        "names": (4, 4),
    }
    assert leak.survivors == ["12 Elm Street", "Ann", "Elm", "Okonkwo", "Street", "12"]
    other, own = originals.nearest([0, 0], [[new], ["the mill at noon"]])
    assert (own > other).tolist() == [True, False]
