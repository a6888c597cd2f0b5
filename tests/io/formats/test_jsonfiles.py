"""JSON and JSON Lines keep their values."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.files import jsonl, read_jsonl
from tests.io.samples import RECORDS

pytestmark = pytest.mark.filterwarnings("ignore::maskwright.MaskwrightWarning")
scalars = st.one_of(st.none(), st.booleans(), st.integers(), st.floats(allow_nan=False), st.text(st.characters()))
json_values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=6,
)


@given(
    st.lists(st.fixed_dictionaries({"extra": json_values, "text": st.text(st.characters())}), min_size=1, max_size=4),
    st.data(),
)
def test_json_keeps_its_values(synth, rows, data):
    content = data.draw(st.sampled_from([jsonl(rows), json.dumps(rows), json.dumps(rows, indent=2)]))
    assert ascii(read_jsonl(synth("in.json", content, "out.jsonl", rate=0))) == ascii(json.loads(json.dumps(rows)))
    assert json.loads(synth("in.json", content, "out.json", rate=0).read_bytes()) == json.loads(json.dumps(rows))


def test_json_numbers_keep_their_spelling(synth):
    line = (
        '{"a": 1e5, "b": [1.10, -0, 1E400, 0.1234567890123456789012], "c": ' + "9" * 5000 + ', "text": "é", "d": NaN}\n'
    )
    assert synth("in.jsonl", line, rate=0).read_text(encoding="utf-8") == line


def test_an_array_larger_than_the_buffer_streams(synth):
    rows = [{"text": "old", "note": "old " * (i * 997 % 9000), "n": i * 1.5} for i in range(40)]
    assert read_jsonl(synth("in.json", json.dumps(rows), "out.jsonl", rate=0)) == rows


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_json_lines_with_windows_encodings_and_line_endings(synth, encoding):
    content = "\r\n\r\n".join(json.dumps({"Text": row["text"]}, ensure_ascii=False) for row in RECORDS)
    assert read_jsonl(synth("in.jsonl", content.encode(encoding), rate=0)) == [{"Text": row["text"]} for row in RECORDS]
