"""Linking and the user's own patterns and spans go by the plain reading, and by the second where it is in doubt."""

import json

import pytest

import maskwright


def test_a_form_is_found_in_the_second_reading():
    texts = ["/home/nvelde", r"by corp\nvelde", "Ask Dr. Ann", "the <b>Ann</b>ual report"]
    results = maskwright.deidentify(texts, detector="none", surrogates="label")
    assert [results[1].text, results[3].text] == [r"by corp\n[USERNAME_1]", texts[3]]


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        ("see TKT&#45;4821", "see [ID_1]"),
        (r'{"a": "see\nTKT\u002d4821 isn\u2019t"}', r'{"a": "see\n[ID_1] isn\u2019t"}'),
        ("see TKT-<b>4821</b>", "see [ID_1]<b></b>"),
        ('<p class="TKT-4821">see</p>', '<p class="[ID_1]">see</p>'),
    ],
)
def test_a_pattern_matches_the_text_as_it_reads_and_as_it_is_written(writer, text, hidden):
    patterns = [r"\bTKT-\d+", r"20\d\d"]
    assert writer.rewrite(text, goal="free", rate=0, redact_regex=patterns, surrogates="label").text == hidden


def test_a_redacted_span_may_lie_on_escapes(writer):
    text = json.dumps({"to": "Renée Müller", "cc": "Hi\nRenée"})
    result = writer.rewrite(text, goal="free", rate=0, spans=[(8, 30, "PER")], redact="PER")
    fields = json.loads(result.text)
    assert fields["cc"] == "Hi\n" + fields["to"].split()[0]
    assert not {"Renée", "Müller"} & set(fields["to"].split())
