"""The text of a Word file, as it reads with all tracked changes accepted.

python-docx opens the package. Its own `text` leaves out insertions, content controls, text boxes and notes, and
repeats merged cells, so the XML is walked here.
"""

import zipfile
from collections import Counter
from io import BytesIO
from typing import Any

from maskwright.config.corpus import CorpusSettings
from maskwright.errors import InputError, require
from maskwright.io.documents.extracted import HIDDEN_TEXT, PICTURES, Extracted, explain_damage

docx = require("docx", "docx", "data")

MAX_XML_BYTES, MAX_UNPACKED_BYTES = 32 << 20, 256 << 20
# The parts that are read before and after the body, by the last word of their relationship's type.
_BEFORE, _AFTER = ("header",), ("diagramData", "footnotes", "endnotes", "comments", "footer")
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-", "sym": " "}
_NOT_SHOWN = ("del", "moveFrom", "pPr", "rPr", "sdtPr")
_FLOATING = ("txbxContent", "rt")  # text boxes, and phonetic guides
_PICTURES = ("pic", "imagedata", "chart")


def extract(content: bytes, settings: CorpusSettings) -> Extracted:
    walker = _Walker()
    with explain_damage("It is damaged, or is not a Word file. Save it again as .docx."):
        _check_size(zipfile.ZipFile(BytesIO(content)))
        (body,) = _related(docx.opc.package.OpcPackage.open(BytesIO(content)), "officeDocument")
        before, after = ([part for kind in kinds for part in _related(body, kind)] for kinds in (_BEFORE, _AFTER))
        roots = [docx.oxml.parse_xml(part.blob) for part in dict.fromkeys([*before, body, *after])]
        if "document" not in map(_name, roots):
            raise InputError("It is not a Word file, but another kind of Office file. Give it its own extension.")
        texts = [walker.text(root).strip() for root in roots]
    if walker.left_out[PICTURES] and not texts[len(set(before))]:
        raise InputError("It has pictures and no text, as a scan does. Run OCR on it first.")
    # Each section may have its own copy of the same header.
    return Extracted("\n\n".join(dict.fromkeys(filter(None, texts))), walker.left_out)


def _check_size(package: zipfile.ZipFile) -> None:
    parts = package.infolist()
    xml = sum(part.file_size for part in parts if part.filename.endswith((".xml", ".rels")))
    if xml > MAX_XML_BYTES or sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
        raise InputError(
            f"It unpacks past the limit of {MAX_XML_BYTES >> 20} MB of XML, or {MAX_UNPACKED_BYTES >> 20} MB in all. "
            "Split it."
        )


def _related(source: Any, kind: str) -> list[Any]:
    links = (link for link in source.rels.values() if link.reltype.endswith(f"/{kind}") and not link.is_external)
    return sorted((link.target_part for link in links), key=lambda part: part.partname)


class _Walker:
    """Writes a paragraph as a line, and a table's row as its cells with tabs between."""

    def __init__(self) -> None:
        self.left_out = Counter[str]()
        self._floating: list[str] = []  # written after the paragraph, since its anchor may be inside a name

    def text(self, element: Any) -> str:
        name = _name(element)
        if name == "t":
            return element.text or ""
        if name in _CHARACTERS or name in _NOT_SHOWN:
            return _CHARACTERS.get(name, "")
        if name == "altChunk":
            raise InputError("Part of it is in a format that only Word unpacks. Open it in Word, and save it again.")
        if name == "AlternateContent":
            return self._one_version(element)
        if name == "ffData":
            return _chosen_value(element)
        if name == "p":
            return self._paragraph(element)
        if name == "r" and _is_on(element.find("{*}rPr/{*}vanish")):
            self.left_out[HIDDEN_TEXT] += element.find("{*}t") is not None
            return ""
        self.left_out[PICTURES] += name in _PICTURES
        inner = "".join(map(self.text, element))
        if name in _FLOATING:
            self._floating.append(inner.rstrip("\n") + "\n")
            return ""
        if name == "tc":
            return inner.strip("\n") + "\t"
        if name == "tr":
            return inner.rstrip("\t") + "\n" if inner.strip() else ""
        return inner

    def _paragraph(self, element: Any) -> str:
        outer, self._floating = self._floating, []
        line = "".join(map(self.text, element))
        floating, self._floating = self._floating, outer
        joins_next = element.find("{*}pPr/{*}rPr/{*}del") is not None and not floating
        return "".join([line, "" if joins_next else "\n", *floating])

    def _one_version(self, element: Any) -> str:
        """Returns the first version that gives anything. Word saves a text box twice, once for older programs."""
        before = len(self._floating), self.left_out.total()
        for version in element:
            if (text := self.text(version)) or before != (len(self._floating), self.left_out.total()):
                return text
        return ""


def _chosen_value(field: Any) -> str:
    """Returns what a form's check box or drop-down list shows, which is in no run of text."""
    if (box := field.find("{*}checkBox")) is not None:
        checked = box.find("{*}checked")
        return "☒" if _is_on(box.find("{*}default") if checked is None else checked) else "☐"
    entries, chosen = field.findall("{*}ddList/{*}listEntry"), field.find("{*}ddList/{*}result")
    return _value(entries[0 if chosen is None else int(_value(chosen))]) if entries else ""


def _name(element: Any) -> str:
    """Returns the tag without its namespace, which differs between the strict and the usual form of the format."""
    return str(element.tag).rpartition("}")[2]


def _value(element: Any) -> str:
    return next((value for key, value in element.items() if key.endswith("}val")), "")


def _is_on(switch: Any) -> bool:
    return switch is not None and _value(switch) not in ("0", "false", "off")
