"""Whatever is hidden in plain form is hidden under every encoding, and its surrogate is written in that encoding."""

import html
import json
import re
from functools import reduce
from urllib.parse import quote, quote_plus, unquote, unquote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import maskwright
from maskwright import Edit, Span
from maskwright.deidentification.normalise import MAX_NESTING, PlainText
from maskwright.errors import InputError


def hide(text, **options):
    return maskwright.deidentify(text, detector="none", **options).text


def labelled(text, **options):
    return hide(text, surrogates="label", **options)


NOTES = [
    "Thanks,\nTobias Renn\nSupport",
    'Renée Müller said "ring 415-555-2671" & left.',
    "Write to nora.velde@mailhost.org before 14 March 2019 🙂",
    "Her SSN is 219-09-9999, and\tJosé Zwolak has it.",
    r"It is in C:\Users\nvelde\new today.",
]
SECRETS = ["Tobias", "Renn", "Renée", "Müller", "555-2671", "nora", "velde", "mailhost", "2019", "219-09", "Zwolak"]
# Each encoding, and a decoder that is not ours.
ENCODINGS = {
    "json": (json.dumps, json.loads),
    "json field": (lambda text: json.dumps({"body": text}, ensure_ascii=False), lambda text: json.loads(text)["body"]),
    "json with slashes": (lambda text: json.dumps([text]).replace("/", r"\/"), lambda text: json.loads(text)[0]),
    "json in full": (
        lambda text: '"' + "".join(f"\\u{ord(c):04x}" if c.isascii() else json.dumps(c)[1:-1] for c in text) + '"',
        json.loads,
    ),
    "percent": (quote, unquote),
    "query": (quote_plus, unquote_plus),
    "percent in full": (lambda text: "".join(f"%{byte:02X}" for byte in text.encode()), unquote),
    "html": (html.escape, html.unescape),
    "html in ascii": (lambda text: html.escape(text).encode("ascii", "xmlcharrefreplace").decode(), html.unescape),
    "html in full": (lambda text: "".join(f"&#x{ord(c):x};" for c in text), html.unescape),
    "attribute": (lambda text: f'<img alt="{html.escape(text)}">', lambda text: html.unescape(text[10:-2])),
}
CHARACTERS = {
    "plain": str,
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "dashes": lambda text: text.replace("-", "—"),
    "invisible": lambda text: re.sub(r"(?<=[a-z])(?=[a-z])", "\u200d\ufe0f", text),
    "full width": lambda text: re.sub(r"\d", lambda digit: chr(ord(digit[0]) + 0xFEE0), text),
    "colours": lambda text: re.sub(r"\w{4,}", "\x1b[1;32m\\g<0>\x1b[0m", text),
}


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.sampled_from(NOTES),
    st.sampled_from(list(CHARACTERS)),
    st.lists(st.sampled_from(list(ENCODINGS)), max_size=3),
    st.sampled_from([hide, labelled]),
)
def test_what_is_hidden_in_plain_form_is_hidden_under_any_encodings(note, characters, encodings, run):
    spelt = reduce(lambda text, name: ENCODINGS[name][0](text), encodings, CHARACTERS[characters](note))
    decoded = reduce(lambda text, name: ENCODINGS[name][1](text), reversed(encodings), run(spelt))
    result = PlainText(decoded).text.replace("—", "-")
    assert not [secret for secret in SECRETS if secret in result]
    # All else stays.
    pattern = ".+".join(map(re.escape, re.split(r"\[\w+_\d\]", labelled(note))))
    assert re.fullmatch(pattern, result)


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        ("Ring me on 020\xa07946\xa00321 after six.", "Ring me on [PHONE_NUMBER_1] after six."),
        ("My number is ４１５－５５５－２６７１ at work.", "My number is [PHONE_NUMBER_1] at work."),
        ("Ring ٤١٥-٥٥٥-٢٦٧١.", "Ring [PHONE_NUMBER_1]."),
        ("Her SSN is 219–09–9999.", "Her SSN is [US_SSN_1]."),
        ("Seen on 14–Mar–2019 by people—150 of them.", "Seen on [DATE_TIME_1] by people—150 of them."),
        ("Write to nora\u200b.velde@mail\u200bhost.org about it.", "Write to [EMAIL_ADDRESS_1] about it."),
        ("Ask T\u043ebias R\u0435nn and Rene\u0301e.", "Ask [PERSON_1] and [PERSON_2]."),
        ("Ask To\u3164bi\u034fas Griﬃths.", "Ask [PERSON_1]."),
        ("next=%2Fusers%3Femail%3Dnora.velde%40mailhost.org", "next=%2Fusers%3Femail%3D%5BEMAIL_ADDRESS_1%5D"),
        ("Ask%20M%FCller", "Ask%20%5BPERSON_1%5D"),
        ("See https://x.org/?q=red%20lamp&id=55 now", "See %5BURL_1%5D now"),
        (
            "Call 415-555-\n26 71 or the desk on 415-\n555-2680.",
            "Call [PHONE_NUMBER_1]\n or the desk on [PHONE_NUMBER_2]\n.",
        ),
        ("ring four one five, double five five, twenty-six seventy-one thanks", "ring [PHONE_NUMBER_1] thanks"),
        ("She was born in nineteen eighty-four.", "She was born in [DATE_TIME_1]."),
        ("nora dot velde at mailhost dot org", "[EMAIL_ADDRESS_1]"),
        ("nora[at]mailhost(dot)org, jo AT acme DOT com", "[EMAIL_ADDRESS_1], [EMAIL_ADDRESS_2]"),
        ("email me at mark at acme dot com", "email me at [EMAIL_ADDRESS_1]"),
        ("look at example.com", "look at [URL_1]"),
        (r'{"body": "Thanks,\nTobias Renn\nSupport"}', r'{"body": "Thanks,\n[PERSON_1]\nSupport"}'),
        (r'{"name": "Jos\u00e9 M\u00fcller"}', '{"name": "[PERSON_1]"}'),
        (r"b'Ask Jos\xc3\xa9 M\xc3\xbcller\n'", r"b'Ask [PERSON_1]\n'"),
        ("<p>Seen by Ren&eacute;e M&#252;ller</p>", "<p>Seen by [PERSON_1]</p>"),
        ("\x1b[32mTomas Okafor\x1b[0m logged in", "\x1b[32m[PERSON_1]\x1b[0m logged in"),
        (r"\033[32mTomas\033[0m or \u001b[1mOkafor\x1b[0m", r"\033[32m[PERSON_1]\033[0m or \u001b[1m[PERSON_2]\x1b[0m"),
        (
            '<a href="/help" style="font-family: Arial">Ask Tobias Renn</a>',
            '<a href="/help" style="font-family: Arial">Ask [PERSON_1]</a>',
        ),
        ('<a href="mailto:jo@x.org" title="Tobias">', '<a href="mailto:[EMAIL_ADDRESS_1]" title="[PERSON_1]">'),
        ("<!-- by Zwolak --><user>nv77</user>", "<!-- by [PERSON_1] --><user>[USERNAME_1]</user>"),
        ('Ask Dr. <a href="/staff">Baker</a>', 'Ask Dr. <a href="/staff">[PERSON_1]</a>'),
        ("<td>Zwolak</td><td>Okafor</td>", "<td>[PERSON_1]</td><td>[PERSON_2]</td>"),
        ("<td>Age</td> <td>62</td>", "<td>Age</td> <td>[AGE_1]</td>"),
        ("<Tobias Renn> <nora@mailhost.org>", "<[PERSON_1]> <[EMAIL_ADDRESS_1]>"),
        ("<Tobias>Hello</Tobias> <Nm>hi</Nm>", "<[PERSON_1]>Hello</[PERSON_1]> <Nm>hi</Nm>"),
        ("[10:02] <nvelde> hello", "[10:02] <[USERNAME_1]> hello"),
        (r"C:\Users\nvelde\new and CORP\nvelde", r"C:\Users\[USERNAME_1]\new and CORP\[USERNAME_1]"),
        (r"ERROR\ntobias", r"ERROR\[PERSON_1]"),
        ('{"jo@x.org": 1, "Tobias Renn": 2}', '{"[EMAIL_ADDRESS_1]": 1, "[PERSON_1]": 2}'),
    ],
)
def test_an_identifier_is_found_in_its_spelling(text, hidden):
    assert labelled(text) == hidden


@pytest.mark.parametrize(
    "text",
    [
        "one or two of them took two three-day trips",
        "count one, two, three, four, five, or ten twenty thirty forty",
        "the dot com bubble",
        "see &#４",
        r"caf\u00e9 isn\u2019t open, see\nyou\nsoon",
        "it isn&#8217;t page%20100",
        "<b>Imp</b>ortant: 10⁹ cells",
        "<tr><td>415</td><td>555</td><td>120</td></tr>",
        '<style>p {font-family: Arial; color: #123456}</style><p class="Helvetica">hello</p>',
        '{"Content-Type": "a", "sha256": 3, "src_ipaddr": "b", "Hostname": "c"}',
    ],
)
def test_harmless_text_stays(text):
    assert hide(text) == text


@pytest.mark.parametrize(
    "text", [r"C:\new\tom", r"\\nas\tom", r"CORP\nvelde", r"\textbf{a}", "50%de", "AT&T;", "&#;", "C++ a+b"]
)
def test_what_only_looks_like_an_escape_reads_as_it_is_written(text):
    assert PlainText(text).text == text


def test_a_path_in_json_is_decoded_only_once():
    assert PlainText(json.dumps({"in": r"C:\new\tom"})).text == r'{"in": "C:\new\tom"}'


def test_words_are_written_back_as_words():
    digit = "(zero|one|two|three|four|five|six|seven|eight|nine)"
    hidden = hide("yes it's four one five five five five two six seven one thanks")
    assert re.fullmatch(f"yes it's ({digit} ){{10}}thanks", hidden)
    assert "five two six seven one" not in hidden
    assert re.fullmatch(r"\w+ dot \w+ at example dot \w+", hide("nora dot velde at mailhost dot org"))


def test_tags_and_line_breaks_inside_an_identifier_stay():
    assert re.fullmatch(r"<b>\w+</b> \w+ or \w\w<wbr>\w+", hide("<b>Tobias</b> Renn or To<wbr>bias"))
    assert re.fullmatch(r"Call \d{3}-\n555-01\d\d", hide("Call 415-\n555-2680"))


@pytest.mark.parametrize(
    ("text", "new", "written"),
    [
        ('<img alt="Ida">', 'O"Neil & Co', '<img alt="O&quot;Neil &amp; Co">'),
        ("q=Ask+Ida", "Zoë Lee", "q=Ask+Zo%C3%AB+Lee"),
        ("Ask%2520Ida", "Zoë", "Ask%2520Zo%25C3%25AB"),
        (r"\x49\x64\x61", "Bo", r"\x42\x6f"),
        ("Ｉｄａ", "Bo", "Ｂｏ"),
    ],
)
def test_a_surrogate_is_escaped_as_its_place_needs(text, new, written):
    reading = PlainText(text)
    start = reading.text.index("Ida")
    (edit,) = reading.original_edits(Edit(start, start + 3, "", new))
    assert text[: edit.start] + edit.new + text[edit.end :] == written


@pytest.mark.parametrize("depth", range(4))
def test_a_label_for_a_number_of_json_is_a_string_at_any_depth(depth):
    text = json.dumps({"phone": 4155552671, "ids": [7, 48213977], "note": "see, 48213978, too"})
    hidden = labelled(reduce(lambda inner, _: json.dumps({"log": inner}), range(depth), text))
    fields = json.loads(reduce(lambda outer, _: json.loads(outer)["log"], range(depth), hidden))
    assert fields == {"phone": "[PHONE_NUMBER_1]", "ids": [7, "[ID_1]"], "note": "see, [ID_2], too"}


def test_a_number_of_json_gains_no_leading_zero():
    assert PlainText('{"ssn": 219099999}').original_edits(Edit(8, 17, "", "012345678"))[0].new == "12345678"


def test_findings_and_spans_have_the_offsets_of_the_original():
    text = r'{"to": "Hi\nRen\u00e9e M\u00fcller", "re": "caf\u00e9"}'
    (found,) = maskwright.detect(text, detector="none")
    assert text[found.start : found.end] == r"Ren\u00e9e M\u00fcller"
    result = maskwright.deidentify(text, detector="none", spans=[found, Span(text.index("caf"), len(text) - 2, "x")])
    name, place = (result.text[span.start : span.end] for span in result.spans)
    assert json.loads(result.text)["to"] == f"Hi\n{name}"
    assert place == r"caf\u00e9"


def test_nesting_past_the_limit_is_refused():
    def nested(depth):
        return "Ask%" + "25" * (depth - 1) + "20Tobias"

    assert "Tobias" not in hide(nested(MAX_NESTING))
    with pytest.raises(InputError, match=f"percent-encoding nested more than {MAX_NESTING} deep"):
        hide(nested(MAX_NESTING + 1))
