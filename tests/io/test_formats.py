"""Every format comes back with its values, however it was saved."""

import codecs
import datetime
import decimal
import gzip
import itertools
import json
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.files import TEXTS, jsonl, read_jsonl, read_table, table

pytestmark = pytest.mark.filterwarnings("ignore::maskwright.MaskwrightWarning")

cells = st.text(
    st.one_of(st.characters(codec="utf-8", min_codepoint=32), st.sampled_from('",;\t\r\n |=_\u2028\x0c')), max_size=12
)
scalars = st.one_of(st.none(), st.booleans(), st.integers(), st.floats(allow_nan=False), st.text(st.characters()))
json_values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=6,
)

ROWS = [
    ["id", "text", "note"],
    ["007", "The café runs past, the “old” mill.", "NA"],
    ["1e5", 'She said "late"\nagain; today.', ""],
]
CLEAN = table(ROWS, lineterminator="\n")
RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]


def workbook(path, *sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(path)


@given(
    st.lists(st.fixed_dictionaries({"extra": json_values, "text": st.text(st.characters())}), min_size=1, max_size=4),
    st.data(),
)
def test_json_comes_back_with_its_values(synth, rows, data):
    content = data.draw(st.sampled_from([jsonl(rows), json.dumps(rows), json.dumps(rows, indent=2)]))
    assert ascii(read_jsonl(synth("in.json", content, "out.jsonl", rate=0))) == ascii(json.loads(json.dumps(rows)))
    assert json.loads(synth("in.json", content, "out.json", rate=0).read_bytes()) == json.loads(json.dumps(rows))


def test_json_numbers_keep_their_spelling(synth):
    line = (
        '{"a": 1e5, "b": [1.10, -0, 1E400, 0.1234567890123456789012], "c": ' + "9" * 5000 + ', "text": "é", "d": NaN}\n'
    )
    assert synth("in.jsonl", line, rate=0).read_text(encoding="utf-8") == line


def test_an_array_larger_than_the_buffer_streams(synth):
    rows = [{"text": "old " * (i * 997 % 9000), "n": i * 1.5} for i in range(40)]
    assert read_jsonl(synth("in.json", json.dumps(rows), "out.jsonl", rate=0)) == rows


@given(
    st.lists(st.tuples(cells, cells), min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.booleans(),
)
def test_a_table_comes_back_byte_for_byte(synth, rows, delimiter, ending, quote_all):
    rows = [("id", "text", "note"), *((str(i), *row) for i, row in enumerate(rows))]

    def written(cell):
        return '"' + cell.replace('"', '""') + '"' if quote_all or set(cell) & {delimiter, *'"\r\n'} else cell

    content = "".join(delimiter.join(map(written, row)) + ending for row in rows)
    assert synth("in.csv", content, rate=0).read_bytes() == content.encode()
    assert [tuple(row.values()) for row in read_jsonl(synth("in.csv", None, "out.jsonl", rate=0))] == rows[1:]


@given(
    st.lists(
        st.fixed_dictionaries({"text": cells.map("a".__add__), "note": cells.map("{}b".format)}), min_size=1, max_size=3
    ),
    st.sampled_from(["csv", "tsv.gz", "xlsx", "parquet", "json.gz"]),
)
def test_strings_survive_the_way_through_any_format(synth, rows, extension):
    synth("in.jsonl", jsonl(rows), f"middle.{extension}", rate=0)
    assert read_jsonl(synth(f"middle.{extension}", None, "out.jsonl", rate=0)) == rows


@given(
    st.lists(cells.map(lambda text: "a" + text.replace("\r", "").replace("\n", "")) | st.just(""), min_size=1),
    st.sampled_from(["\n", "\r\n"]),
)
def test_lines_come_back_byte_for_byte(synth, lines, ending):
    content = "".join(line + ending for line in lines).encode()
    assert synth("in.txt", content, rate=0).read_bytes() == content


SAVED = {
    "mark": codecs.BOM_UTF8 + CLEAN.encode(),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "crlf": table(ROWS),
    "cr": table(ROWS, lineterminator="\r"),
    "semicolons": table(ROWS, delimiter=";"),
    "tabs": table(ROWS, delimiter="\t"),
    "sep line": "sep=;\r\n" + table(ROWS, delimiter=";"),
    "title": 'Export of "notes", March\n,,\n' + CLEAN,
    "title that is the column's name": "Text\n" + CLEAN,
    "empty rows": "\n" + CLEAN.replace("NA\n", "NA\n\n,,\n") + "\n\n",
    "no last line ending": CLEAN.rstrip("\n"),
    "spaces after commas": 'id, text, note\n007, "The café runs past, the “old” mill.", NA\n'
    '1e5, "She said ""late""\nagain; today.", \n',
    "gzipped, without saying so": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_csv_as_it_is_really_saved_gives_the_same_result(synth, form):
    clean = read_jsonl(synth("clean.csv", CLEAN, "clean.jsonl"))
    assert [(row["id"], row["note"]) for row in clean] == [("007", "NA"), ("1e5", "")]
    assert read_jsonl(synth("IN.CSV", SAVED[form], "out.JSONL")) == clean != RECORDS


@pytest.mark.parametrize(
    "form", ["mark", "utf-16", "crlf", "cr", "semicolons", "tabs", "sep line", "spaces after commas"]
)
def test_a_csv_comes_back_in_its_own_dialect(synth, form):
    content = SAVED[form] if isinstance(SAVED[form], bytes) else SAVED[form].encode()
    assert synth("in.csv", content, rate=0).read_bytes() == content


@pytest.mark.parametrize("name", ["export", "export.txt"])
@pytest.mark.parametrize("form", ["utf-16", "tabs", "sep line", "title"])
def test_a_table_is_not_taken_for_plain_lines(synth, name, form):
    assert read_jsonl(synth(name, SAVED[form], "out.jsonl", rate=0)) == RECORDS


def test_a_legacy_encoding_comes_back_as_marked_utf_8(synth):
    assert synth("in.csv", SAVED["windows-1252"], rate=0).read_bytes() == SAVED["mark"]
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
def test_odd_headers_and_single_columns_come_back(synth, content):
    assert synth("in.csv", content, rate=0).read_text() == content


@pytest.mark.parametrize("texts", [['"Old" he said', 'a 5" cup'], ['"The old mill', 'runs past"']])
def test_quotes_in_a_tsv_without_quoting_are_text(synth, texts):
    content = "text\tlabel\n" + "".join(f"{text}\t1\n" for text in texts)
    assert [row["text"] for row in read_jsonl(synth("in.tsv", content, "out.jsonl", rate=0))] == texts
    assert synth("in.tsv", None, rate=0).read_text() == content


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_json_lines_as_windows_saves_them(synth, encoding):
    content = "\r\n\r\n".join(json.dumps({"Text": row["text"]}, ensure_ascii=False) for row in RECORDS)
    assert read_jsonl(synth("in.jsonl", content.encode(encoding), rate=0)) == [{"Text": row["text"]} for row in RECORDS]


def test_rows_with_unlike_keys_share_one_header(synth):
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


def test_escape_formulas_guards_cells_and_moves_offsets(synth):
    rows = [["text", "spans", "a", "b"], ["=old mill", "[[5, 9, 1]]", "@x", "-1.5"]]
    assert read_table(synth("in.csv", table(rows), rate=0, spans_column="spans")) == rows
    assert read_table(synth("in.csv", None, rate=0, spans_column="spans", escape_formulas=True))[1] == [
        "'=old mill",
        "[[6, 10, 1]]",
        "'@x",
        "-1.5",
    ]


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


def test_a_workbook_keeps_values_formats_and_text(synth, tmp_path):
    row = ["007", TEXTS[0], 7, 0.25, datetime.datetime(2021, 3, 4, 5, 6), True, None, "=1+1", "#N/A", " a\nb "]
    header = ["id", "Text", *"abcdefgh"]
    workbook(tmp_path / "in.xlsx", [["Read me"]], [["Notes"], [], header, [], row, ["8"]])
    book = openpyxl.load_workbook(tmp_path / "in.xlsx")
    book.worksheets[1]["C5"].number_format, book.worksheets[1]["H5"].data_type = "000", "s"
    book.save(tmp_path / "in.xlsx")
    [sheet] = openpyxl.load_workbook(synth("in.xlsx", None, rate=0)).worksheets
    assert list(map(list, sheet.values)) == [header, row, ["8", *[None] * 9]]
    assert (sheet["C2"].number_format, sheet["H2"].data_type, synth.summary.empty) == ("000", "s", 1)


def test_a_workbook_gets_a_formula_s_result_and_exact_numbers(synth, tmp_path):
    workbook(tmp_path / "draft.xlsx", [["text", "sum"], ["old", "=1+2"], ["mill", "=3+4"]])
    with zipfile.ZipFile(tmp_path / "draft.xlsx") as old, zipfile.ZipFile(tmp_path / "in.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(
                name, old.read(name).replace(b"1+2</f><v>", b"1+2</f><v>3").replace(b"1+2</f><v />", b"1+2</f><v>3</v>")
            )
    assert [row["sum"] for row in read_jsonl(synth("in.xlsx", None, "out.jsonl", rate=0))] == [3, "=3+4"]
    output = synth("in.jsonl", jsonl([{"text": "=old", "a": 0.1 + 0.2, "b": 2**70}]), "out.xlsx", rate=0)
    returned = synth("in.jsonl", jsonl([{"text": "a\r\nb"}]), "return.xlsx", rate=0)
    assert openpyxl.load_workbook(returned).active["A2"].value == "a\r\nb"
    assert [(cell.value, cell.data_type) for cell in openpyxl.load_workbook(output).active[2]] == [
        ("=old", "s"),
        (0.1 + 0.2, "n"),
        (str(2**70), "s"),
    ]


def test_a_folder_of_text_files(synth, tmp_path):
    (tmp_path / "notes" / "deep").mkdir(parents=True)
    files = {"a.txt": "The old\r\nmill.\r\n", "deep/b.MD": ""}
    for name, text in {**files, "a.ann": "T1", ".hidden.txt": "x"}.items():
        (tmp_path / "notes" / name).write_bytes(text.encode())
    output = synth("notes", None, "copy", rate=0)
    assert {p.relative_to(output).as_posix(): p.read_bytes().decode() for p in output.rglob("*.*")} == files
    assert "a.ann" in synth.summary.notes[0]
    assert sorted(p.name for p in synth("notes", None, "copy", n=2).rglob("*.*")) == [
        "a.0.txt",
        "a.1.txt",
        "b.0.MD",
        "b.1.MD",
    ]
    assert read_jsonl(synth("notes", None, "out.jsonl", rate=0)) == [
        {"file": name, "text": text} for name, text in files.items()
    ]


@pytest.mark.parametrize(
    ("source", "target"), list(itertools.product(["csv", "tsv", "json", "jsonl.gz", "parquet", "xlsx"], repeat=2))
)
def test_the_result_is_the_same_in_every_pair_of_formats(synth, source, target):
    rows = [{"text": text, "label": "a"} for text in TEXTS]
    expected = read_jsonl(synth("in.jsonl", jsonl(rows)))
    synth("in.jsonl", None, f"a.{source}", rate=0)
    synth(f"a.{source}", None, f"b.{target}")
    assert read_jsonl(synth(f"b.{target}", None, "c.jsonl", rate=0)) == expected != rows
