"""Parquet keeps its schema, and infers one for rows from other formats."""

import datetime
import decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.files import TEXTS, jsonl, read_jsonl

pytestmark = pytest.mark.filterwarnings("ignore::maskwright.MaskwrightWarning")


def test_parquet_keeps_its_schema_and_values(synth, tmp_path):
    columns = {
        "text": pa.array([TEXTS[0], None], pa.large_string()),
        "when": pa.array([1_700_000_000_123_456_789, None], pa.timestamp("ns", "UTC")),
        "day": pa.array([datetime.date(2020, 2, 29), None]),
        "big": pa.array([decimal.Decimal(2**70), None], pa.decimal128(30)),
        "small": pa.array([0.1, None], pa.float32()),
        "unsigned": pa.array([2**64 - 1, 0], pa.uint64()),
        "kind": pa.array(["a", "b"]).dictionary_encode(),
        "nested": pa.array([{"a": [1, None], "t": datetime.time(1, 2)}, None]),
        "map": pa.array([[("k", 1)], []], pa.map_(pa.string(), pa.int8())),
        "bytes": pa.array([b"\xff", b""]),
        "uuid": pa.array([b"0123456789abcdef", None], pa.uuid()),
    }
    pq.write_table(pa.table(columns, metadata={"origin": "test"}), tmp_path / "in.parquet")
    original = pq.read_table(tmp_path / "in.parquet")
    assert pq.read_table(synth("in.parquet", None, rate=0)).equals(original, check_metadata=True)
    rewritten = pq.read_table(synth("in.parquet", None, details=True, edits=True))
    assert rewritten.select(list(columns)[1:]).equals(original.drop_columns("text"))
    assert rewritten["edits"][0][0]["old"].as_py() in TEXTS[0]
    [first, _] = read_jsonl(synth("in.parquet", None, "out.jsonl", rate=0))
    assert (first["big"], first["day"], first["when"][:29]) == (2**70, "2020-02-29", "2023-11-14T22:13:20.123456789")


def test_parquet_holds_the_edits_although_the_first_row_has_none(synth):
    empty, changed = pq.read_table(synth("in.txt", "\nmill\n", "out.parquet", edits=True)).to_pylist()
    assert (empty["edits"], changed["edits"]) == ([], [{"start": 0, "end": 4, "old": "mill", "new": changed["text"]}])


def test_parquet_types_widen_to_the_last_row(synth):
    rows = [{"text": "", "x": None, "y": 1}] * 3000 + [{"text": "", "x": [{"a": "b"}], "y": 1.5}]
    assert pq.read_table(synth("in.jsonl", jsonl(rows), "out.parquet")).to_pylist() == rows


def test_categories_keep_their_order_and_codes(synth, tmp_path):
    level = pa.DictionaryArray.from_arrays(pa.array([2, 0, None], pa.int8()), ["low", "medium", "high"], ordered=True)
    pq.write_table(pa.table({"text": TEXTS, "level": level}), tmp_path / "in.parquet")
    assert pq.read_table(synth("in.parquet", None))["level"].chunk(0).equals(level)
    hidden = pq.read_table(synth("in.parquet", None, redact_regex="medium"))["level"].chunk(0)
    assert (hidden.dictionary.to_pylist(), hidden.to_pylist()) == (["low", "high"], level.to_pylist())


def test_a_null_map_or_list_of_dates_is_copied(synth, tmp_path):
    days, pairs = [[datetime.date(2020, 2, 29), None], None], [None, [("k", None)]]
    original = pa.table({"text": TEXTS[:2], "days": days, "map": pa.array(pairs, pa.map_(pa.string(), pa.int8()))})
    pq.write_table(original, tmp_path / "in.parquet")
    assert pq.read_table(synth("in.parquet", None, rate=0)).equals(original)


def test_spark_s_copy_of_the_schema_is_dropped_once_it_is_stale(synth, tmp_path):
    key = b"org.apache.spark.sql.parquet.row.metadata"
    pq.write_table(pa.table({"text": TEXTS}, metadata={key: "{}", "origin": "test"}), tmp_path / "in.parquet")
    assert key in pq.read_metadata(synth("in.parquet", None)).metadata
    assert pq.read_schema(synth("in.parquet", None, details=True)).metadata == {b"origin": b"test"}


def test_span_triples_are_written_as_structs(synth):
    output = synth(
        "in.jsonl", jsonl([{"text": TEXTS[0], "s": [[8, 12, "X"]]}]), "out.parquet", spans_column="s", rate=0
    )
    assert pq.read_table(output)["s"].to_pylist() == [[{"start": 8, "end": 12, "label": "X"}]]
