"""Inputs that several of these test files share."""

import codecs
import gzip

import openpyxl
from hypothesis import strategies as st

from tests.files import table

TEXT = "Yesterday the young doctor gave Maria Silva warfarin in the village."
CHANGE_ALL = {"rate": 1, "novelty": 1}
cells = st.text(
    st.one_of(st.characters(codec="utf-8", min_codepoint=32), st.sampled_from('",;\t\r\n |=_\u2028\x0c')), max_size=12
)
ROWS = [
    ["id", "text", "note"],
    ["007", "The café runs past, the “old” mill.", "NA"],
    ["1e5", 'She said "late"\nagain; today.', ""],
]
CLEAN = table(ROWS, lineterminator="\n")
RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
SAVED_FORMS = {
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


def workbook(path, *sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(path)
