"""Detecting a format, and converting between formats."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.files import TEXTS, jsonl, read_jsonl
from tests.io.samples import RECORDS, SAVED_FORMS, cells

pytestmark = pytest.mark.filterwarnings("ignore::maskwright.MaskwrightWarning")
TABLES = ["csv", "json", "parquet", "tsv", "xlsx", "jsonl.gz"]


@pytest.mark.parametrize("name", ["export", "export.txt"])
@pytest.mark.parametrize("form", ["utf-16", "tabs", "sep line", "title"])
def test_a_table_is_not_detected_as_plain_text(synth, name, form):
    assert read_jsonl(synth(name, SAVED_FORMS[form], "out.jsonl", rate=0)) == RECORDS


@given(
    st.lists(
        st.fixed_dictionaries({"text": cells.map("a".__add__), "note": cells.map("{}b".format)}), min_size=1, max_size=3
    ),
    st.sampled_from(["csv", "tsv.gz", "xlsx", "parquet", "json.gz"]),
)
def test_strings_round_trip_through_every_format(synth, rows, extension):
    synth("in.jsonl", jsonl(rows), f"middle.{extension}", rate=0)
    assert read_jsonl(synth(f"middle.{extension}", None, "out.jsonl", rate=0)) == rows


# Each format is written from itself, which may keep its layout, and from another.
@pytest.mark.parametrize(("source", "target"), [*zip(TABLES, TABLES, strict=True), *pairwise([*TABLES, TABLES[0]])])
def test_the_result_is_the_same_in_every_format(synth, source, target):
    rows = [{"text": text, "label": "a"} for text in TEXTS]
    expected = read_jsonl(synth("in.jsonl", jsonl(rows)))
    synth("in.jsonl", None, f"a.{source}", rate=0)
    synth(f"a.{source}", None, f"b.{target}")
    assert read_jsonl(synth(f"b.{target}", None, "c.jsonl", rate=0)) == expected != rows
