"""JSON is written as valid UTF-8, whatever its strings hold."""

import json

from hypothesis import given
from hypothesis import strategies as st

from maskwright.io import jsontext


@given(st.text(st.characters() | st.sampled_from(["\ud800", "\udbff", "\\", '"', "é", "😀"])))
def test_any_string_is_dumped_as_utf_8_with_its_value(text):
    assert json.loads(jsontext.dump(text).encode()) == json.loads(json.dumps(text))


def test_only_lone_surrogates_are_escaped():
    assert jsontext.dump("é😀\udfff") == '"é😀\\udfff"'
