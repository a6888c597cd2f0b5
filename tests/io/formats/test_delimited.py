"""CSV and TSV are read in any dialect, and written in the same one."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.files import jsonl, read_jsonl, read_table, table
from tests.io.samples import CLEAN, RECORDS, SAVED_FORMS, cells

pytestmark = pytest.mark.filterwarnings("ignore::maskwright.MaskwrightWarning")


@given(
    st.lists(st.tuples(cells, cells), min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)
def test_a_table_round_trips_byte_for_byte(synth, rows, delimiter, ending, quote_all):
    rows = [("id", "text", "note"), *((str(i), *row) for i, row in enumerate(rows))]

    def written(cell):
        return '"' + cell.replace('"', '""') + '"' if quote_all or set(cell) & {delimiter, *'"\r\n'} else cell

    content = "".join(delimiter.join(map(written, row)) + ending for row in rows)
    assert synth("in.csv", content, rate=0).read_bytes() == content.encode()
    assert [tuple(row.values()) for row in read_jsonl(synth("in.csv", None, "out.jsonl", rate=0))] == rows[1:]


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_every_saved_form_of_a_csv_gives_the_same_result(synth, form):
    clean = read_jsonl(synth("clean.csv", CLEAN, "clean.jsonl"))
    assert [(row["id"], row["note"]) for row in clean] == [("007", "NA"), ("1e5", "")]
    assert read_jsonl(synth("IN.CSV", SAVED_FORMS[form], "out.JSONL")) == clean != RECORDS


@pytest.mark.parametrize(
    "form", ["mark", "utf-16", "crlf", "cr", "semicolons", "tabs", "sep line", "spaces after commas"]
)
def test_a_csv_keeps_its_dialect(synth, form):
    content = SAVED_FORMS[form] if isinstance(SAVED_FORMS[form], bytes) else SAVED_FORMS[form].encode()
    assert synth("in.csv", content, rate=0).read_bytes() == content


def test_a_legacy_encoding_is_written_as_utf_8_with_a_bom(synth):
    assert synth("in.csv", SAVED_FORMS["windows-1252"], rate=0).read_bytes() == SAVED_FORMS["mark"]
    assert "Windows-1252" in synth.summary.notes[0]
    assert read_jsonl(synth("in.txt", "старая мельница".encode("cp1251"), "out.jsonl", rate=0, encoding="cp1251")) == [
        {"text": "старая мельница"}
    ]


@pytest.mark.parametrize(
    "content",
    [
        ",TEXT ,a,a,,\n0,old,1,2,,\n",
        '"id","text"\n1,"old"\n',
        'text\n"old, text"\n""\nmill\n',
        "text\nold, quiet mill\nthe, text\n",
    ],
)
def test_odd_headers_and_single_columns_round_trip(synth, content):
    assert synth("in.csv", content, rate=0).read_text() == content


@pytest.mark.parametrize("texts", [['"Old" he said', 'a 5" cup'], ['"The old mill', 'runs past"']])
def test_quotes_in_a_tsv_without_quoting_are_text(synth, texts):
    content = "text\tlabel\n" + "".join(f"{text}\t1\n" for text in texts)
    assert [row["text"] for row in read_jsonl(synth("in.tsv", content, "out.jsonl", rate=0))] == texts
    assert synth("in.tsv", None, rate=0).read_text() == content


def test_rows_with_different_keys_share_one_header(synth):
    rows = [{"text": "a", "x": {"y": [1, None]}}, {"z": True, "text": "b", "x": None}]
    assert read_table(synth("in.jsonl", jsonl(rows), "out.csv", rate=0)) == [
        ["text", "x", "z"],
        ["a", '{"y": [1, null]}', ""],
        ["b", "", "true"],
    ]


def test_a_rewrite_never_starts_a_formula(synth):
    rows = read_table(
        synth("in.csv", table([["text"], ["(old)"], [" *a"]]), n=40, rate=1, keep="none", temperature=50, top_p=1)
    )
    assert len({row[0].lstrip()[0] for row in rows[1:]}) > 10
    assert not any(row[0].lstrip().startswith(tuple("=+-@")) for row in rows)


def test_escape_formulas_prefixes_cells_and_moves_offsets(synth):
    rows = [["text", "spans", "a", "b"], ["=old mill", "[[5, 9, 1]]", "@x", "-1.5"]]
    assert read_table(synth("in.csv", table(rows), rate=0, spans_column="spans")) == rows
    assert read_table(synth("in.csv", None, rate=0, spans_column="spans", escape_formulas=True))[1] == [
        "'=old mill",
        "[[6, 10, 1]]",
        "'@x",
        "-1.5",
    ]
