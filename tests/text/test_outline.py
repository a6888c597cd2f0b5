from textwrap import fill

import pytest
from hypothesis import given
from hypothesis import strategies as st

from maskwright.text.outline import blocks_of

FIRST = "The mill stands on the north bank of the river. It was built of stone."
SECOND = "It closed in the winter of 1921, after a flood. Nobody has used it since then."
FORMS = {
    "markdown": f"{FIRST}\n\n## Later years\n\n{SECOND}\n",
    "markup, code and tables": (
        f"{FIRST.replace('mill', '**mill**')}\n\n```sh\n# a comment\n```\n\n## [Later](a.md) `years`\n\n"
        f"| a | b |\n|---|---|\n| 1 | 2 |\n\n![A photo.](a.png)\n\n{SECOND}\n"
    ),
    "no-break spaces": f"{FIRST}\n\n##\xa0Later\xa0years\n\n{SECOND}",
    "underlined": f"{FIRST}\n\nLater years\n-----------\n{SECOND}",
    "wiki": f"{FIRST}\n== Later years ==\n{SECOND}",
    "tokenised wiki": f" \n {FIRST} \n \n = = Later years = = \n \n {SECOND} \n",
    "a line of its own": f"{FIRST}\nLater years.\n{SECOND}",
    "wrapped": f"{fill(FIRST, 40)}\n\nLater years:\n{fill(SECOND, 40)}\n",
    "front matter": f"---\ndate: 2020\n---\n{FIRST}\n\n## Later years\n\n{SECOND}",
}


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("form", FORMS)
def test_every_way_to_write_a_heading_gives_the_same_blocks(form, newline):
    assert blocks_of("\ufeff" + FORMS[form].replace("\n", newline)) == [(FIRST, 0), ("Later years", 2), (SECOND, 0)]


def test_the_title_in_front_matter_is_above_every_heading():
    blocks = blocks_of(f'---\ntitle: "The mill"\ntags: a\n---\n{FIRST}\n\n# Later\n\n{SECOND}')
    assert blocks == [("The mill", 1), (FIRST, 0), ("Later", 2), (SECOND, 0)]


@pytest.mark.parametrize(
    "lines",
    [
        ["It rained.", "The river rose by two metres in the course of one night."],
        ["Flour", "Water", "Salt", FIRST],
        ["- Flour", FIRST],
        ["Dear Ann,", FIRST],
        ['"Go home."', FIRST],
        [FIRST, "The end"],
    ],
)
def test_short_lines_that_are_no_headings(lines):
    assert blocks_of("\n".join(lines)) == [(line, 0) for line in lines]


@given(st.lists(st.sampled_from(["#", "=", "-", "\n", "\n\n", " ", "\t", "mill", "It ran.", "---\n", "\x0c", "é"])))
def test_any_text_gives_blocks_of_one_line_each(pieces):
    for text, level in blocks_of("".join(pieces)):
        assert text == " ".join(text.split()) != ""
        assert level >= 0
