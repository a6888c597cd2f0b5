"""The text of a PDF: each page's text layer, its filled form fields and its annotations."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from logging.handlers import BufferingHandler
from sys import maxsize
from threading import Lock
from typing import Any

from maskwright.config.corpus import CorpusSettings
from maskwright.config.limits import MAX_TEXT_CHARACTERS
from maskwright.errors import InputError, require
from maskwright.io.documents.extracted import ATTACHMENTS, PICTURES, UNREADABLE_PAGES, Extracted, explain_damage

pypdf = require("pypdf", "pdf", "data")

MAX_PAGES, MAX_DRAWING_BYTES = 2_000, 32 << 20
_DAMAGED = "It is damaged or cut off, or is not a PDF. Get a new copy."
_ENCRYPTED = "It is encrypted. Save a copy without a password or restrictions."
_STAMP_CHARACTERS = 100  # a fax's header or a scanner's stamp has fewer
_OUTLINE_CURVES = 300  # about a line of letters that are drawn as shapes
_PICTURE_AREA = 100  # in square points
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
# What a font gives if it does not say which letters its shapes are: control codes, or the numbers of the shapes.
_UNMAPPED = re.compile(r"[\x01-\x08\x0e-\x1f\ufffd]|(?:/(?:[cgiG]|cid)\d+){3,}")
# pypdf's warnings for a part that it could not parse. Its others are about faults that it repairs, which are common.
_SKIPPED = re.compile(r"%\(exception\)|is skipped|(?:contents|resources) are not")
_LOG_LOCK = Lock()


def extract(content: bytes, settings: CorpusSettings) -> Extracted:
    left_out, texts, unreadable, size = Counter[str](), [], [], 0
    with explain_damage(_DAMAGED), _refusing_lost_content():
        reader = _open(content)
        for number, page in enumerate(reader.pages, 1):
            layer = _TextLayer(page)
            if layer.is_unreadable:
                unreadable.append(number)
            else:
                left_out[PICTURES] += len(layer.picture_areas)
            annotations = [own for link in page.annotations or () if isinstance(own := link.get_object(), dict)]
            left_out[ATTACHMENTS] += sum(own.get("/Subtype") == "/FileAttachment" for own in annotations)
            lines = ["" if layer.is_garbled else layer.text, *dict.fromkeys(map(_annotation_text, annotations))]
            texts.append("\n".join(filter(None, lines)))
            if (size := size + len(texts[-1])) > MAX_TEXT_CHARACTERS:
                raise InputError(f"Its text is past the limit of {MAX_TEXT_CHARACTERS:,} characters. Split it.")
        left_out[ATTACHMENTS] += len(reader.attachments)
    if not any(texts) or len(unreadable) == len(texts):
        raise InputError("It has no text layer that can be read, and may be a scan. Run OCR on it first.")
    if unreadable and not settings.skip_bad:
        raise InputError(
            f"It has pages with no text layer that can be read, which may be scans: {len(unreadable):,} of "
            f"{len(texts):,}, from page {unreadable[0]}. Run OCR on it first, or pass --skip-bad to read the rest."
        )
    left_out[UNREADABLE_PAGES] += len(unreadable)
    return Extracted("\n\n".join(filter(None, texts)), left_out)


def _open(content: bytes) -> Any:
    """Opens the file, and checks its size before any page is parsed."""
    try:
        reader = pypdf.PdfReader(BytesIO(content))
        if len(reader.pages) > MAX_PAGES:
            raise InputError(f"It is past the limit of {MAX_PAGES:,} pages. Split it.")
        if len(reader.pages) < reader.root_object["/Pages"]["/Count"]:
            raise InputError(_DAMAGED)
        size = 0
        for page in reader.pages:
            size += len(_drawing(page))
            if size > MAX_DRAWING_BYTES:
                raise InputError(f"Its pages unpack past the limit of {MAX_DRAWING_BYTES >> 20} MB. Split it.")
    except (pypdf.errors.FileNotDecryptedError, pypdf.errors.DependencyError):
        raise InputError(_ENCRYPTED) from None
    except pypdf.errors.LimitReachedError:
        raise InputError("A part of it unpacks or nests past the limit of the PDF library. Split it.") from None
    if reader.root_object.get("/NeedsRendering") == pypdf.generic.BooleanObject(True):
        raise InputError("It is an XFA form, whose pages only Adobe's programs can draw. Print it to a new PDF there.")
    return reader


def _drawing(page: Any) -> bytes:
    """Returns a page's instructions. pypdf takes a page that has lost them, or their fonts, for a blank one."""
    if not (link := page.get("/Contents")) or isinstance(link, pypdf.generic.NullObject):
        return b""
    if (stream := page.get_contents()) is None or (b"Tf" in stream.get_data() and not page.get("/Resources")):
        raise InputError(_DAMAGED)
    return bytes(stream.get_data())


class _TextLayer:
    """A page's text, and whether the page shows writing that the text lacks."""

    def __init__(self, page: Any) -> None:
        self.picture_areas: list[float] = []
        self._curves, self._draws_objects, self._has_ocr = 0, False, False
        text = page.extract_text(visitor_operand_before=self._visit)
        self.text: str = text.translate(_LIGATURES).replace("\0", "").strip()
        self.is_garbled = sum(map(len, _UNMAPPED.findall(self.text))) > max(len(self.text) / 20, 1)
        self._area = abs(page.mediabox.width * page.mediabox.height)

    @property
    def is_unreadable(self) -> bool:
        if not self.text:
            return self._draws_objects or self._curves > _OUTLINE_CURVES
        is_stamp = len(self.text) < _STAMP_CHARACTERS and not self._has_ocr
        return self.is_garbled or (is_stamp and sum(self.picture_areas) > self._area / 2)

    def _visit(self, operator: bytes, operands: Any, matrix: Sequence[float], _: object) -> None:
        self._curves += operator == b"c"
        self._has_ocr |= operator == b"Tr" and operands == [3]  # OCR lays invisible text over the picture
        if operator in (b"Do", b"INLINE IMAGE"):
            self._draws_objects = True
            area = abs(matrix[0] * matrix[3] - matrix[1] * matrix[2])  # a picture fills the unit square
            self.picture_areas += [area] * (area > _PICTURE_AREA)


def _annotation_text(annotation: Any) -> str:
    """Returns a comment's text, or a filled field as its name and its value."""
    if annotation.get("/Subtype") != "/Widget":
        return "" if annotation.get("/Subtype") in ("/Link", "/Popup") else _string(annotation.get("/Contents"))
    name = _string(annotation.get_inherited("/TU")) or _string(annotation.get_inherited("/T"))
    value = _string(annotation.get_inherited("/V"))
    return ": ".join(filter(None, [name, value])) if value else ""


def _string(value: Any) -> str:
    value = None if value is None else value.get_object()
    if isinstance(value, list):
        return ", ".join(map(_string, value))
    if isinstance(value, pypdf.generic.NameObject):  # the state of a check box or a radio button
        return "" if value == "/Off" else str(value[1:])
    if isinstance(value, pypdf.generic.StreamObject):
        value = pypdf.generic.create_string_object(value.get_data())
    return value.strip() if isinstance(value, str) else ""


@contextmanager
def _refusing_lost_content() -> Iterator[None]:
    """Keeps pypdf's log, which may quote the document, from being shown. Only there does it tell of skipped content."""
    logger, log = logging.getLogger("pypdf"), BufferingHandler(maxsize)
    with _LOG_LOCK:
        before = logger.handlers, logger.propagate, logger.level
        logger.handlers, logger.propagate = [log], False
        logger.setLevel(logging.WARNING)
        try:
            yield
        finally:
            logger.handlers, logger.propagate = before[:2]
            logger.setLevel(before[2])
    if any(map(_tells_of_loss, log.buffer)):
        raise InputError(_DAMAGED)


def _tells_of_loss(record: logging.LogRecord) -> bool:
    return record.name == "pypdf.filters" or bool(_SKIPPED.search(str(record.msg)))
