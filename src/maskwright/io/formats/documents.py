"""A Word file, a PDF or an e-mail as one row. It is written as plain text, since a copy could hold hidden content."""

from collections.abc import Iterable, Iterator, Sequence
from typing import BinaryIO, ClassVar

from maskwright.config.corpus import CorpusSettings
from maskwright.errors import OptionError, located
from maskwright.io.documents.cache import DocumentCache
from maskwright.io.formats.plain import TextSink
from maskwright.io.rows import InputPath, Reader, Row
from maskwright.io.textfile import write_text


class DocumentReader(Reader):
    format: ClassVar[str]

    def __init__(self, location: InputPath, settings: CorpusSettings) -> None:
        super().__init__(location, settings)
        self.columns, documents = ["text"], DocumentCache(settings)
        with located(self.name):
            self._text = documents.text(self.path, self.format)
        self.notes += documents.notes()

    def stored_rows(self) -> Iterator[Row]:
        yield Row("its text", {"text": self._text})


class WordReader(DocumentReader):
    format = "docx"


class PdfReader(DocumentReader):
    format = "pdf"


class MailReader(DocumentReader):
    format = "eml"


class WholeTextSink(TextSink):
    """Writes one text as a whole file, with its line breaks."""

    def prepare(self, columns: Sequence[str], count: int) -> None:
        super().prepare(columns, count)
        if count > 1:
            raise OptionError("A document's text fills a file. For several variants, write JSON Lines or a folder.")

    def write(self, rows: Iterable[Row], target: BinaryIO) -> None:
        write_text(target, (self._text(row) + "\n" for row in rows))
