"""Workbooks keep their values and number formats."""

import datetime
import zipfile

import openpyxl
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
