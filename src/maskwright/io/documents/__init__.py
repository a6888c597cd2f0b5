"""The text of Word files, PDFs and e-mails. Messages call the file "It", and never quote its content."""

import re
import zipfile
from contextlib import suppress
from importlib import import_module
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from maskwright.config.corpus import CorpusSettings
from maskwright.errors import InputError
from maskwright.io.documents.extracted import Extracted
from maskwright.io.textfile import open_bytes

# Each format's module. They are imported on demand, since they need an extra.
_MODULES = {"docx": "word", "pdf": "pdf", "eml": "mail"}
DOCUMENT_FORMATS = tuple(_MODULES)
MAX_DOCUMENT_BYTES = 128 << 20
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_SAVE_AS = {".doc": ".docx", ".rtf": ".docx", ".odt": ".docx", ".msg": ".eml", ".mbox": "an .eml file for each message"}
_HEADER_BLOCK = re.compile(rb"(?:From .*\n)?(?:[\w-]+:.*\n(?:[ \t].*\n)*+)++")


def document_format(path: Path) -> str | None:
    """Returns pdf or docx if that is what the file holds, whatever its name."""
    with path.open("rb") as file:
        return _format_of(file)


def looks_like_mail(head: str) -> bool:
    """Returns whether a text starts with the headers of an e-mail whose body may be encoded."""
    headers = _HEADER_BLOCK.match(head.encode(errors="replace"))
    names = set(re.findall(rb"(?m)^[\w-]+", headers[0].lower())) if headers else set()
    return b"from" in names and not names.isdisjoint([b"mime-version", b"content-type", b"content-transfer-encoding"])


def is_lock_file(name: str) -> bool:
    """Returns whether this is the file that Word keeps beside an open document."""
    return Path(name).name.startswith("~$") and ".doc" in name.lower()


def conversion_advice(name: str) -> str | None:
    """Returns what to do with a kind of document that is not read, if the name has the extension of one."""
    suffix = Path(name).suffix.lower()
    return f"{suffix} files are not read. Save as {_SAVE_AS[suffix]} first." if suffix in _SAVE_AS else None


def read_document(path: Path, named_format: str, settings: CorpusSettings) -> Extracted:
    """Reads a document as the format that its content shows, or else as `named_format`."""
    with open_bytes(path, "It") as stream:
        content = stream.read(MAX_DOCUMENT_BYTES + 1)
    if len(content) > MAX_DOCUMENT_BYTES:
        raise InputError(f"It is past the limit of {MAX_DOCUMENT_BYTES >> 20} MB for a document. Split it.")
    if not content:
        raise InputError("It is empty. Get a new copy.")
    if content.startswith(_OLD_OFFICE):
        raise InputError(
            "It is encrypted, or in an older format of Word or Outlook (.doc, .msg). Save it as .docx or .eml, "
            "without a password."
        )
    module = import_module(f"{__name__}.{_MODULES[_format_of(BytesIO(content)) or named_format]}")
    found: Extracted = module.extract(content, settings)
    text = re.sub(r"\r\n?", "\n", found.text).strip()
    # A PDF may hold the two halves of a character apart, or only one of them.
    return found._replace(text=text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))


def _format_of(file: BinaryIO) -> str | None:
    start = file.read(5)
    if start == b"%PDF-":
        return "pdf"
    with suppress(zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
        if start.startswith(b"PK\3\4") and any(name.startswith("word/") for name in zipfile.ZipFile(file).namelist()):
            return "docx"
    return None
