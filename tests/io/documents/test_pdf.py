"""The text of PDFs."""

import zlib
from contextlib import suppress
from io import BytesIO

import pypdf
import pytest
from hypothesis import given
from hypothesis import strategies as st

from maskwright import InputError
from maskwright.io.documents import pdf
from tests.io.documents.made import FULL_PICTURE, lines, pdf_file

PAGE = lines("Ida Brandt", "was seen.")


def encrypted(password):
    writer = pypdf.PdfWriter(BytesIO(pdf_file(PAGE)))
    writer.encrypt(password, "owner", algorithm="RC4-128")
    writer.write(content := BytesIO())
    return content.getvalue()


def test_pages_are_read_in_order_and_pictures_are_counted(read):
    found = read("pdf", pdf_file(PAGE, b"", b"q 50 0 0 50 0 0 cm /Picture Do Q " + lines("End.")))
    assert (found.text, +found.left_out) == ("Ida Brandt\nwas seen.\n\nEnd.", {"pictures and embedded objects": 1})


def test_filled_fields_and_comments_are_read(read):
    annotations = b"""<< /Subtype /Widget /Parent << /T (mrn) /V (00482913) >> >> << /Subtype /Widget /T (empty) >>
        << /Subtype /Widget /T (c1) /TU (Smoker) /V /Yes >> << /Subtype /Widget /T (c2) /V /Off >>
        << /Subtype /Text /T (jsmith) /Contents (Ask Tom.) >> << /Subtype /FileAttachment >>"""
    found = read("pdf", pdf_file(lines("Form"), annotations=annotations))
    assert (found.text, +found.left_out) == ("Form\nmrn: 00482913\nSmoker: Yes\nAsk Tom.", {"attachments": 1})


@pytest.mark.parametrize(
    "page",
    [
        FULL_PICTURE,
        FULL_PICTURE + lines("Fax, page 1"),
        b"0 0 m " + b"1 1 2 2 3 3 c " * 400,
        lines("-RKQ\x036PLWK\x03"),
    ],
    ids=["picture", "stamped picture", "outlines", "unmapped font"],
)
def test_a_page_without_a_text_layer_is_never_lost_in_silence(read, page):
    with pytest.raises(InputError, match="may be a scan"):
        read("pdf", pdf_file(page), skip_bad=True)
    with pytest.raises(InputError, match="1 of 2, from page 2"):
        read("pdf", pdf_file(PAGE, page))
    found = read("pdf", pdf_file(PAGE, page), skip_bad=True)
    assert (found.left_out["pages without a text layer"], "RKQ" in found.text) == (1, False)


def test_a_scan_is_read_after_ocr(read):
    assert read("pdf", pdf_file(FULL_PICTURE + b"3 Tr " + lines("Signed"))).text == "Signed"


def test_only_a_file_that_needs_a_password_is_refused(read):
    assert read("pdf", encrypted("")).text == "Ida Brandt\nwas seen."
    with pytest.raises(InputError, match="encrypted"):
        read("pdf", encrypted("open"))


@pytest.mark.parametrize(("limit", "value"), [("MAX_PAGES", 1), ("MAX_DRAWING_BYTES", 99), ("MAX_TEXT_CHARACTERS", 30)])
def test_limits(read, monkeypatch, limit, value):
    monkeypatch.setattr(pdf, limit, value)
    with pytest.raises(InputError, match="past the limit"):
        read("pdf", pdf_file(PAGE, PAGE))


@given(st.data())
def test_a_damaged_page_is_refused_or_read_whole_and_nothing_is_logged(read, caplog, data):
    content, packed = bytearray(pdf_file(lines("First"), PAGE)), zlib.compress(PAGE)
    start = content.index(packed) + data.draw(st.integers(-70, len(packed) // 2))
    content[start : start + 4] = b"\xff" * 4
    with suppress(InputError):
        assert read("pdf", bytes(content)).text == "First\n\nIda Brandt\nwas seen."
    assert not caplog.records


def test_a_cut_off_file_is_refused(read):
    with pytest.raises(InputError, match="damaged or cut off"):
        read("pdf", pdf_file(PAGE, PAGE)[:-400])
