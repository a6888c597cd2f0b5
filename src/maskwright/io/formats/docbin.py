"""spaCy's .spacy files. A row is a document as `Doc.to_json` gives it."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, BinaryIO

from maskwright.config.corpus import CorpusSettings
from maskwright.errors import InputError, OptionError, quote, require
from maskwright.io.rows import BadRow, InputPath, Reader, Row, Sink

spacy = require("spacy", "A .spacy file", "spacy")

_KEYS = ("text", "tokens", "ents", "sents", "spans", "cats")


class DocBinReader(Reader):
    holds_objects = True

    def __init__(self, location: InputPath, settings: CorpusSettings) -> None:
        super().__init__(location, settings)
        packed, unpacker = self.path.read_bytes(), zlib.decompressobj()
        try:
            unpacker.decompress(packed, max(64 << 20, 200 * len(packed)))
            if not unpacker.unconsumed_tail:
                self._documents = spacy.tokens.DocBin().from_bytes(packed)
        except Exception as error:  # zlib, msgpack and spaCy each have their own error classes
            raise InputError(f"{self.name} cannot be read as spaCy's DocBin. Check that it is complete.") from error
        if unpacker.unconsumed_tail:
            raise InputError(f"{self.name} unpacks past the limit of 200 times its size. Split it.")
        if any(own not in (None, b"\x80") for own in self._documents.user_data):
            self.notes.append("The documents' user data is not copied.")

    def stored_rows(self) -> Iterator[Row | BadRow]:
        self._documents.user_data = []
        for number, doc in enumerate(self._documents.get_docs(spacy.vocab.Vocab()), 1):
            values = doc.to_json()
            for entry, entity in zip(values.get("ents", ()), doc.ents, strict=True):
                entry.update({"kb_id": entity.kb_id_} if entity.kb_id_ else {})
            if "ents" in values and not doc.has_annotation("ENT_IOB", require_complete=True):
                for entry, token in zip(values["tokens"], doc, strict=True):
                    entry["is_annotated"] = bool(token.ent_iob)  # or a model would learn that it is no entity
            yield Row(f"document {number}", values)


class DocBinSink(Sink):
    def check(self, row: Row) -> None:
        if not isinstance(row.values.get("tokens"), list):
            raise OptionError("A .spacy file is written from spaCy's documents, with their tokens. Write JSON Lines.")
        try:
            _document(row.values, spacy.vocab.Vocab())
        except Exception as error:  # spaCy asserts, or raises whatever the missing part gives
            raise InputError("spaCy cannot make a document of this row. Write JSON Lines.") from error

    def prepare(self, columns: Sequence[str], count: int) -> None:
        if others := [column for column in columns if column not in _KEYS]:
            raise OptionError(f"A .spacy file has no place for {', '.join(map(quote, others))}. Write JSON Lines.")

    def write(self, rows: Iterable[Row], target: BinaryIO) -> None:
        vocabulary = spacy.vocab.Vocab()
        target.write(spacy.tokens.DocBin(docs=(_document(row.values, vocabulary) for row in rows)).to_bytes())


def _document(values: dict[str, Any], vocabulary: Any) -> Any:
    known = {key: values[key] for key in _KEYS if values.get(key) is not None and key != "ents"}
    known["sents"] = [own for own in known.get("sents", ()) if own["start"] < own["end"]]
    doc = spacy.tokens.Doc(vocabulary).from_json(known)
    if values.get("ents") is not None:
        entities = [doc.char_span(e["start"], e["end"], e["label"], e.get("kb_id", "")) for e in values["ents"]]
        unknown = [doc[i : i + 1] for i, token in enumerate(values["tokens"]) if token.get("is_annotated") is False]
        doc.set_ents(entities, missing=unknown)
    return doc
