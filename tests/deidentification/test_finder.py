"""What the rules and word lists find. The quick tests' tagger finds nothing."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import maskwright
from tests import tiny

PIECES = "Mr. Ann de 3 May 2019 Road Apt $ @ # , \n é 中 😀 - / 's and of St.  "
CLINICAL = " The patient has acute chest pain, and the exam shows chronic renal lesions."


def found(text, **options):
    return {text[span.start : span.end]: span.label for span in maskwright.detect(text, **options)}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Patient: Marguerite Ellery. Seen with her son dmitri. Signed VASQUEZ. Apt 3B.",
            {"Marguerite Ellery": "PERSON", "dmitri": "PERSON", "VASQUEZ": "PERSON", "Apt 3B": "STREET_ADDRESS"},
        ),
        ("Ask Mr K.H. Zwolak or Dr. Baker.", {"K.H. Zwolak": "PERSON", "Baker": "PERSON"}),
        ("Ann: hi\nBroke: yes?\nAnn: lunch\nBroke: ok", {"Ann": "PERSON", "Broke": "PERSON"}),
        ("ping @jo_k99 about #TeamOkafor", {"@jo_k99": "USERNAME", "TeamOkafor": "ORGANIZATION"}),
        ("see /home/jsmith/logs and reports/okafor_scan.pdf", {"jsmith": "USERNAME", "okafor": "PERSON"}),
        (
            "mail a.b@c.org, www.c.org/x or call (020) 7946 0123",
            {"a.b@c.org": "EMAIL_ADDRESS", "www.c.org/x": "URL", "(020) 7946 0123": "PHONE_NUMBER"},
        ),
        ("She lives at 12 Alder Road\nLeeds LS1 4AB, alone.", {"12 Alder Road\nLeeds LS1 4AB": "STREET_ADDRESS"}),
        ("send it to hauptstrasse 5, please", {"hauptstrasse 5": "STREET_ADDRESS"}),
        (
            "He is 45 years old and paid £1,200 in May, with card ending 4821.",
            {"45 years old": "AGE", "£1,200": "MONEY", "May": "DATE_TIME", "4821": "ID"},
        ),
        ("application no. 29782/02, lodged on 1 and 2 July 1996", {"29782/02": "ID", "1 and 2 July 1996": "DATE_TIME"}),
        ("a Polish citizen, born in Norway", {"Polish": "NRP", "Norway": "LOCATION"}),
        (
            "NAME: JOHN A. SMITH, SEEN BY DR. WHITE WITH WIFE MARY.",
            dict.fromkeys(["JOHN A. SMITH", "WHITE", "MARY"], "PERSON"),
        ),
        (
            "mr smith and his brother rick live on maple ave",
            {"smith": "PERSON", "rick": "PERSON", "maple ave": "STREET_ADDRESS"},
        ),
        ("Write to 王伟 today.", {"王伟": "MISC"}),
    ],
)
def test_identifiers(text, expected):
    assert found(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "He has Parkinson's disease, a Baker cyst and Wolff-Parkinson-White syndrome.",
        "Give Lipitor 20 mg, Metoprolol and heparin 2000 units, then 10000 units.",
        "BP 120/80, pulse 72, 5/5 strength, pain for 3 days; return in 6 weeks on Monday at 8:30.",
        "A 16 French Foley catheter and a McIvor mouth gag were placed." + CLINICAL,
        "CT and MRI show COPD at L4-L5, with CYP2D6 and HbA1c 7.2%." + CLINICAL,
        "WHITE CELLS WERE LOW, AND THE DR WILL ORDER AN ECG AND A CT.",
        "You may march 5 miles, and I will polish the bill.",
        "Hahaha sooo good, gonna watch it tonite #goodmorning",
        "Dear [NAME], the Court has read Article 34.",
    ],
)
def test_facts_and_ordinary_words_stay(text):
    assert found(text) == {}


def test_an_eponym_stays_beside_a_person_of_that_name():
    assert maskwright.detect("Mr Parkinson has Parkinson's disease.") == (maskwright.Span(3, 12, "PERSON"),)


def test_a_name_from_one_text_is_found_in_the_others():
    texts = ["Mr. Zwolak came.", "the zwolaks left" + CLINICAL]
    assert [maskwright.detect(texts)[1], maskwright.detect(texts[1])] == [(maskwright.Span(4, 10, "PERSON"),), ()]


def test_hide_and_allow(tmp_path):
    text = "Mr. Zwolak of 12 Alder Road tried Qorvex on 3 May 2019."
    assert set(found(text, hide="per,location", allow="qorvex")) == {"Zwolak", "12 Alder Road"}
    (tmp_path / "terms.txt").write_bytes("Qorvex \r\n\r\nZwolak\r\n".encode("utf-16"))
    assert set(found(text, allow_file=tmp_path / "terms.txt")) == {"12 Alder Road", "3 May 2019"}
    with pytest.raises(maskwright.OptionError, match=r"'PERSN', which is not a kind.*PERSON"):
        maskwright.detect(text, hide="PERSN")


def test_any_tagger_may_be_the_detector_and_keeps_its_own_labels(tmp_path):
    detector = tiny.save_tagger(tmp_path, always="B-PET")
    assert found("old dog", detector=detector, hide="PET") == {"old dog": "PET"}
    with pytest.raises(maskwright.OptionError, match=r"'CAT'.* PET"):
        maskwright.detect("old dog", detector=detector, hide="CAT")


def test_a_detector_that_cannot_be_loaded_is_an_error(folder_of):
    with pytest.raises(maskwright.ModelError, match="--detector none"):
        maskwright.deidentify("Ann came.", detector=folder_of("bert"))


def test_other_languages():
    with pytest.warns(maskwright.MaskwrightWarning, match="trained on English"):
        german = found("Frau Zwolak kam am 14. März 2019 in das Haus.", language="de")
    assert german == {"Zwolak": "PERSON", "14. März 2019": "DATE_TIME"}
    with pytest.raises(maskwright.OptionError, match="no default detector for language 'zh'"):
        maskwright.detect("王伟来了。", language="zh")


@pytest.mark.filterwarnings("ignore:A text does not look like")
@given(st.lists(st.sampled_from(PIECES.split(" "))))
def test_spans_are_in_order_and_each_is_replaced(pieces):
    text = " ".join(pieces)
    spans, result = maskwright.detect(text), maskwright.deidentify(text)
    offsets = [offset for span in spans for offset in (span.start, span.end)]
    assert offsets == sorted(offsets)
    assert all(any(span.start <= edit.start < span.end for edit in result.edits) for span in spans)
    assert bool(result.text) == bool(text)


@pytest.mark.slow
def test_the_default_detector_finds_names_that_no_list_has():
    text = "Yesterday Hope Sparrow flew to Bath for a job with Shell."
    assert found(text) == {"Hope Sparrow": "PERSON", "Bath": "LOCATION", "Shell": "ORGANIZATION"}
    assert found(text, detector="none") == {}
    assert found("Hope Sparrow takes Lasix for Addison's disease.") == {"Hope Sparrow": "PERSON"}


def test_the_name_of_the_next_field_is_no_surname():
    text = "Name: Priyanka Raghunathan  Age: 62  Sex: F"
    new = maskwright.deidentify(text, detector="none", surrogates="label").text
    assert new == "Name: [PERSON_1]  Age: [AGE_1]  Sex: F"


def test_a_mention_that_the_text_labels_is_found_and_a_link_s_words_are_not():
    (found,) = maskwright.detect("ask [rose baker](person) or [the desk](tel:desk) of [soup](dish)", detector="none")
    assert (found.start, found.end, found.label) == (5, 15, "PERSON")
