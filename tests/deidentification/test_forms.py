"""No form of a hidden string comes out, and ordinary words that look like one stay."""

import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

import maskwright
from maskwright.deidentification.link.forms import Secrets
from maskwright.deidentification.words.lexicon import plain
from maskwright.text.languages import get_language
from tests.files import jsonl, read_jsonl

pytestmark = pytest.mark.filterwarnings("ignore:A text does not look like")

FIRST, LAST = ["Ida", "José", "Zoë", "Łukasz", "Tomas", "Иван"], ["Brandt", "Müller", "Okafor", "Nguyễn", "O'Keeffe"]
FORMS = [
    "{first} {last}",
    "{last}, {first}",
    "{last}'s",
    "{last}’s",
    "the {last}s",
    "{first}.{last}@mail.org",
    "{first}{last}",
    "{last}{first}",
    "@{first}_{last}",
    "#Team{last}",
    "{last}77",
    "/home/x{last}/notes",
    "{first}\n{last}",
    "{first}-{last}",
]
SPELLINGS = [
    str,
    str.lower,
    str.upper,
    plain,
    lambda text: unicodedata.normalize("NFD", text),
    lambda text: text.replace("ü", "ue"),
    lambda text: text.replace("a", "a\u200b", 1),
]


def redact(writer, text, *names, **options):
    spans = [(text.index(name), text.index(name) + len(name), "PER") for name in names]
    return writer.rewrite(text, spans=spans, redact="PER", rate=0, **options).text


@given(st.sampled_from(FIRST), st.sampled_from(LAST), st.lists(st.tuples(*map(st.sampled_from, (FORMS, SPELLINGS)))))
@pytest.mark.parametrize("surrogates", ["realistic", "label"])
def test_no_form_of_a_name_is_left_in_its_row_or_in_another(writer, surrogates, first, last, forms):
    name, others = f"{first} {last}", " and ".join(spell(form.format(first=first, last=last)) for form, spell in forms)
    texts, spans = [f"{name} wrote to {others}.", f"We wrote to {others}."], [[(0, len(name), "PER")], []]
    surname = plain(last).removeprefix("o'")
    for result in writer.rewrite(texts, spans=spans, redact="PER", rate=0, surrogates=surrogates):
        assert " wrote to " in result.text
        assert surname not in plain(result.text).replace("ue", "u")
        assert not re.search(rf"\b{plain(first)}\b", plain(result.text))
        assert not any(edit.old for edit in result.edits)


@given(st.text("0123456789", min_size=10, max_size=10), st.sampled_from(["", " ", "-", ".", " - "]))
def test_a_number_is_hidden_however_it_is_grouped(writer, digits, mark):
    texts = [f"Call {digits[:3]}-{digits[3:]} now.", f"Ring {mark.join([digits[:3], digits[3:6], digits[6:]])} now."]
    results = writer.rewrite(texts, spans=[[(5, 16, "phone")], []], redact="PHONE", rate=0)
    assert [len(re.sub(r"\D", "", result.text)) for result in results] == [10, 10]
    assert all(digits not in re.sub(r"\D", "", result.text) for result in results)


@pytest.mark.parametrize(
    ("text", "name", "pattern"),
    [
        (
            "spoke to tomas okafor today, okafor says tomas will pay",
            "tomas okafor",
            r"spoke to (\w+) (\w+) today, \2 says \1 will pay",
        ),
        (
            "Patient Will Turner came. Later Will left. He will come.",
            "Will Turner",
            r"Patient (\w+) \w+ came. Later \1 left. He will come.",
        ),
        ("May Le called in May 2019. May I ask Le?", "May Le", r"\w+ (\w+) called in May 2019. May I ask \1\?"),
        (
            "We saw will baker. will says he will pay the baker.",
            "will baker",
            r"We saw (\w+) \w+. \1 says he will pay the baker.",
        ),
        ("Tom White has white cells and a kidney stone.", "Tom White", r"\w+ \w+ has white cells and a kidney stone."),
        ("We found Okafor's keys, and Okafor thanked us.", "Okafor's", r"We found (\w+)'s keys, and \1 thanked us."),
        (
            "Ida Brandt wrote as brandt77. The Brandts agreed.",
            "Ida Brandt",
            r"\w+ (\w+) wrote as (?i:\1)77. The \1s agreed.",
        ),
        ("Ida Brandt, or I. Brandt.", "Ida Brandt", r"\w+ (\w+), or I. \1."),
    ],
)
def test_one_surrogate_in_all_forms_and_ordinary_words_stay(writer, text, name, pattern):
    new = redact(writer, text, name)
    assert re.fullmatch(pattern, new)
    assert not set(re.findall(r"\w+", name)) - {"s"} & set(re.fullmatch(pattern, new).groups())
    assert name not in new


def test_in_another_row_a_common_word_is_hidden_only_where_it_is_a_name(writer):
    texts = ["Mark Baker came.", "Mark the page for the baker, and tell Baker."]
    second = writer.rewrite(texts, spans=[[(0, 10, "PER")], []], redact="per", rate=0)[1].text
    assert re.fullmatch(r"Mark the page for the baker, and tell (?!Baker)\w+\.", second)


def test_a_label_to_replace_that_the_call_lacks_is_a_warning(writer):
    with pytest.warns(maskwright.MaskwrightWarning, match="replace names 'PERSON'.* labels are: 'PER'"):
        writer.rewrite("Maria Silva came.", spans=[(0, 11, "PER")], rate=0, replace="PERSON")


def test_any_label_of_a_span_hides_it(synth, writer):
    row = {"text": "We phoned Ida Brandt.", "s": [{"start": 10, "end": 20, "labels": ["Customer", "PER"]}]}
    (made,) = read_jsonl(synth("in.jsonl", jsonl([row]), spans_column="s", redact="PER", rate=0))
    assert made["s"] == [{"start": 10, "end": len(made["text"]) - 1, "labels": ["Customer", "PER"]}]
    assert not re.search("Ida|Brandt", made["text"] + writer.rewrite(row["text"], spans=row["s"], redact="PER").text)


@pytest.mark.parametrize("options", [{"skip_bad": True}, {"limit": 1}])
def test_the_mentions_of_a_row_that_is_not_written_are_hidden(synth, options):
    rows = [
        {"text": "Tom Hale met Maria Silva.", "s": [[0, 8, "PER"]]},
        {"text": "Maria Silva came.", "s": [[0, 11, "PER"], [40, 50, "LOC"]]},
    ]
    (made,) = read_jsonl(synth("in.jsonl", jsonl(rows), spans_column="s", redact="PER", rate=0, **options))
    assert re.fullmatch(r"\w+ \w+ met (?!Maria)\w+ (?!Silva)\w+\.", made["text"])


@pytest.mark.parametrize(
    "extra", [{"visits": {"Maria Silva": 1}}, {"path": "/mail/mariasilva.eml"}, {"Maria Silva": 1}]
)
def test_a_form_in_a_key_or_another_column_is_replaced(synth, extra):
    content = jsonl([{"text": "Maria Silva came.", "s": [[0, 11, "PER"]]} | extra])
    assert not re.search("(?i)maria|silva", synth("in.jsonl", content, spans_column="s", redact="PERSON").read_text())


def test_two_names_joined_are_found_although_they_end_like_a_medical_term():
    secrets = Secrets(get_language("en"), of_one_row=False)
    secrets.add("Tomas Brandt", "PERSON")
    assert [(span.start, span.end) for span in secrets.find("brandttomas has hematomas")] == [(0, 6), (6, 11)]
