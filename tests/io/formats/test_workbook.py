"""Workbooks keep their values and number formats."""

import datetime
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.files import TEXTS, jsonl, read_jsonl
from tests.io.samples import workbook

pytestmark = pytest.mark.filterwarnings("ignore::maskwright.MaskwrightWarning")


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


def test_a_workbook_reads_formula_results_and_writes_exact_numbers(synth, tmp_path):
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


def test_a_formula_whose_result_is_empty_is_empty(synth, tmp_path):
    workbook(tmp_path / "draft.xlsx", [["note", "text"], ['=IF(1,"","a")', "old"]])
    with zipfile.ZipFile(tmp_path / "draft.xlsx") as old, zipfile.ZipFile(tmp_path / "in.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'<c r="A2">', b'<c r="A2" t="str">'))
    assert synth("in.xlsx", None, "out.csv", rate=0).read_text() == "note,text\n,old\n"


def test_a_merged_label_is_that_of_each_of_its_rows(synth, tmp_path):
    workbook(tmp_path / "in.xlsx", [["text", "label"], ["old", "a"], ["mill"], ["river"], ["stone", "b"]])
    book = openpyxl.load_workbook(tmp_path / "in.xlsx")
    book.active.merge_cells("B2:B3")
    book.save(tmp_path / "in.xlsx")
    assert [row["label"] for row in read_jsonl(synth("in.xlsx", None, "out.jsonl", rate=0))] == ["a", "a", None, "b"]


def test_a_date_before_1900_is_written_as_text(synth, tmp_path):
    days = [datetime.date(1899, 12, 31), datetime.date(1900, 3, 1)]
    pq.write_table(pa.table({"text": TEXTS[:2], "day": days}), tmp_path / "in.parquet")
    sheet = openpyxl.load_workbook(synth("in.parquet", None, "out.xlsx")).active
    assert (sheet["B2"].value, sheet["B3"].value) == ("1899-12-31", datetime.datetime(1900, 3, 1))
