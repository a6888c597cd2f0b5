"""A label under another name is hidden all the same, and one that matches nothing is an error."""

import json
from pathlib import Path

import pytest

import maskwright
from maskwright.deidentification.labels import kind_of_tag, names_label
from tests import tiny

TAGS = {
    "PERSON": "private_person B-NAME_STUDENT PATIENT GIVENNAME1 FIRSTNAME patient_name",
    "STREET_ADDRESS": "private_address STREET_ADDRESS ZIP_CODE BUILDINGNUM SECONDARYADDRESS",
    "ORGANIZATION": "HOSPITAL COMPANYNAME hospital_name",
    "DATE_TIME": "private_date DATEOFBIRTH admission_date",
    "PHONE_NUMBER": "private_phone PHONE_NUM TELEPHONENUM",
    "URL": "private_url URL_PERSONAL",
    "ID": "account_number ID_NUM MEDICALRECORD US_DRIVER_LICENSE UK_NHS LICENSEPLATENUM PATIENT_ID patient_number",
    "USERNAME": "USERNAME user_name",
    "SECRET": "secret SECURITYTOKEN",
    None: "PET product_name code_name wallet_address PROFESSION CARDINAL LABEL_1 private",
}


@pytest.mark.parametrize(("kind", "tags"), TAGS.items())
def test_the_labels_of_taggers(kind, tags):
    assert {tag: kind_of_tag(tag) for tag in tags.split()} == dict.fromkeys(tags.split(), kind)


@pytest.mark.parametrize(
    ("tag", "labels"), [("private_person", ["PERSON"]), ("NAME_STUDENT", ["PERSON"]), ("PET", ["PET"]), ("ID_NUM", [])]
)
def test_hide_takes_a_taggers_own_name_for_a_kind_and_every_label_of_no_kind(tmp_path, tag, labels):
    config = Path(tiny.save_tagger(tmp_path, always="B-PET"), "config.json")
    config.write_text(json.dumps(json.loads(config.read_text().replace("PET", tag))))
    assert [span.label for span in maskwright.detect("old dog", detector=tmp_path, hide="PERSON")] == labels


def test_only_the_name_of_a_whole_kind_stands_for_other_labels():
    labels = ["PERSON", "B-PER", "Patient", "doctor", "I-Doctor", "LOC", "PET"]
    assert [label for label in labels if names_label("PER", label)] == labels[:5]
    assert [label for label in labels if names_label("Doctor", label)] == ["doctor", "I-Doctor"]


def test_redact_takes_another_name_for_a_label_and_refuses_one_that_matches_nothing(writer):
    text, options = "Ida Brandt called from Leeds.", {"spans": [[0, 10, "PERSON"]], "surrogates": "label"}
    assert writer.rewrite(text, redact=["PER"], rate=0, **options).text == "[PERSON_1] called from Leeds."
    for call in (writer.rewrite, maskwright.deidentify):
        with pytest.raises(maskwright.OptionError, match=r"redact names 'Doctor'.* labels are: 'PERSON'"):
            call(text, redact=["PER", "Doctor"], **options)
