import re

import pytest

from maskwright import InputError
from maskwright.text.blanks import find_blanks


@pytest.mark.parametrize(
    ("text", "candidates"),
    [
        ("a [MASK] <mask> b", [(1,), (1,)]),
        ("[MASK:3][MASK: 2 - 4 ]", [(3,), (2, 3, 4)]),
        ("[MASK:red| dark blue |red]", [("red", "dark blue")]),
        (r"[MASK:a\|b|c\]|3]", [("a|b", "c]", "3")]),
        (r"\[MASK] \<mask> \[MASK:oops [MASKED] [mask]", []),
    ],
)
def test_a_blank_has_lengths_or_options(text, candidates):
    assert [blank.candidates for blank in find_blanks(text, "<mask>")[0]] == candidates


@pytest.mark.parametrize(
    "blank",
    ["[MASK:0]", "[MASK:5-2]", "[MASK:65]", "[MASK:]", "[MASK:red]", "[MASK:a|]", "[MASK:3", "[MASK", "[MASK:-1]"],
)
def test_a_malformed_blank_is_quoted(writer, blank):
    with pytest.raises(InputError, match=f"Text 1: The blank '{re.escape(blank)}.* is malformed"):
        writer.fill(["Fine.", f"A {blank}"])
