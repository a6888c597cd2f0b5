"""The text of Word files."""

from io import BytesIO

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from maskwright import InputError
from maskwright.io.documents import word
from tests.io.documents.made import paragraph, run, word_file

BOX = f"<w:txbxContent>{paragraph('Boxed')}</w:txbxContent>"
TWICE = f"<mc:AlternateContent><mc:Choice>{BOX}</mc:Choice><mc:Fallback>{BOX}</mc:Fallback></mc:AlternateContent>"
LIST = '<w:ddList><w:result w:val="1"/><w:listEntry w:val="York"/><w:listEntry w:val="Leeds"/></w:ddList>'
WRAPPERS = ["{}", "<w:ins>{}</w:ins>", "<w:moveTo>{}</w:moveTo>", "<w:hyperlink>{}</w:hyperlink>"]
WRAPPERS += ["<w:sdt><w:sdtPr/><w:sdtContent>{}</w:sdtContent></w:sdt>", "<w:fldSimple>{}</w:fldSimple>"]
UNSEEN = ["", "<w:del><w:r><w:delText>x</w:delText><w:tab/></w:r></w:del>", f"<w:moveFrom>{run('x')}</w:moveFrom>"]
UNSEEN += ["<w:r><w:instrText>PAGE</w:instrText><w:softHyphen/></w:r>", "<w:proofErr/>"]


def test_a_file_from_python_docx_gives_every_part_once(read):
    made = docx.Document()
    first = made.add_paragraph("Seen\ttoday.\nWell.")
    first.paragraph_format.tab_stops.add_tab_stop(914400)
    made.add_comment(first.runs, "Ask Tom.", author="jsmith")
    table = made.add_table(3, 3)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "Wide"
    table.cell(0, 2).merge(table.cell(1, 2)).text = "Tall"
    table.cell(1, 0).text, table.cell(1, 1).text = "MRN", "00482913"
    table.cell(2, 0).add_table(1, 1).cell(0, 0).text = "Nested"
    made.add_paragraph("End.")
    section = made.sections[0]
    section.header.paragraphs[0].text = section.even_page_header.paragraphs[0].text = "Head"
    section.first_page_header.paragraphs[0].text, section.footer.paragraphs[0].text = "First", "Foot"
    made.save(content := BytesIO())
    body = "Seen\ttoday.\nWell.\nWide\tTall\nMRN\t00482913\nNested\nEnd."
    assert read("docx", content.getvalue()).text == f"Head\n\nFirst\n\n{body}\n\nAsk Tom.\n\nFoot"


@given(st.lists(st.tuples(st.text("aŁ &<é", min_size=1), st.sampled_from(WRAPPERS), st.sampled_from(UNSEEN))))
def test_a_paragraph_reads_the_same_however_it_is_split_into_runs(read, pieces):
    xml = "".join(wrapper.format(run(text)) + unseen for text, wrapper, unseen in pieces)
    assert read("docx", word_file(f"<w:p>{xml}</w:p>")).text == "".join(text for text, _, _ in pieces).strip()


@pytest.mark.parametrize(
    ("xml", "text"),
    [
        (f"{run('Ida Bra')}<w:r>{TWICE}</w:r>{run('ndt')}", "Ida Brandt\nBoxed"),
        (f"{run('555')}<w:r><w:noBreakHyphen/></w:r>{run('2671')}", "555-2671"),
        (f"<w:r><w:fldChar><w:ffData>{LIST}</w:ffData></w:fldChar></w:r>", "Leeds"),
        ("<w:r><w:fldChar><w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData></w:fldChar></w:r>", "☒"),
        (f"<w:pPr><w:rPr><w:del/></w:rPr></w:pPr>{run('Bra')}</w:p><w:p>{run('ndt')}", "Brandt"),
        ('<w:r><w:rPr><w:vanish w:val="0"/></w:rPr><w:t>Shown</w:t></w:r>', "Shown"),
    ],
)
def test_what_a_paragraph_shows(read, xml, text):
    assert read("docx", word_file(f"<w:p>{xml}</w:p>")).text == text


def test_notes_are_read_and_what_is_left_out_is_counted(read):
    body = f"<w:p>{run('Body')}<w:r><w:rPr><w:vanish/></w:rPr><w:t>Hidden</w:t></w:r><w:r><w:pic/></w:r></w:p>"
    found = read("docx", word_file(body, ("endnotes", paragraph("End")), ("footnotes", paragraph("Foot"))))
    assert found.text == "Body\n\nFoot\n\nEnd"
    assert found.left_out == {"passages formatted as hidden": 1, "pictures and embedded objects": 1}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (word_file("<w:p><w:r><w:pic/></w:r></w:p>", ("header", paragraph("Head"))), "Run OCR"),
        (word_file("<w:altChunk/>"), "Open it in Word"),
        (word_file("<Brandt>"), "damaged"),
        (word_file(paragraph("Brandt"))[:-40], "damaged"),
        (word_file("<w:p/>" * 1000), "past the limit"),
        (b"Brandt", "not a Word file"),
        (b"\xd0\xcf\x11\xe0Brandt", "encrypted, or in an older format"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_has_its_cause_and_no_text(read, monkeypatch, content, cause):
    monkeypatch.setattr(word, "MAX_XML_BYTES", 5000)
    with pytest.raises(InputError, match=cause) as caught:
        read("docx", content)
    assert "Brandt" not in str(caught.value)
