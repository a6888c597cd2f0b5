"""SQuAD's nested JSON: each paragraph is a row, with its article's title and its questions."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, BinaryIO

from maskwright.config.corpus import CorpusSettings
from maskwright.errors import OptionError
from maskwright.io import jsontext
from maskwright.io.formats.jsonfiles import JsonStream
from maskwright.io.layout import Layout
from maskwright.io.rows import BadRow, InputPath, Row, Sink
from maskwright.io.textfile import TextReader, write_text

_MEMBER = r'\s*"[^"]*+"\s*:\s*(?:"(?:[^"\\]|\\.)*+"|[\w.-]++)\s*,'
_START = re.compile(rf'\s*\{{(?:{_MEMBER})*\s*"data"\s*:\s*\[\s*\{{(?:{_MEMBER})*\s*"paragraphs"')


def looks_like_squad(head: str) -> bool:
    return bool(_START.match(head))


class SquadReader(TextReader):
    """Reads SQuAD's JSON. The style of a row is its article's number and other keys."""

    def __init__(self, location: InputPath, settings: CorpusSettings) -> None:
        super().__init__(location, settings)
        self.others: dict[str, Any] = {}  # what stands beside `data`, such as the version
        if settings.selection != "questions":
            self.use(Layout("context", spans=["qas"], aliases={"text": "context"}))

    def stored_rows(self) -> Iterator[Row | BadRow]:
        with self.file.open() as text:
            for number, article in enumerate(JsonStream(self.file, text).rows_under("data", self.others), 1):
                if isinstance(article, BadRow):
                    yield article
                elif not isinstance(paragraphs := article.values.get("paragraphs"), list):
                    yield BadRow(f"article {number}", "An article needs a list 'paragraphs'.")
                else:
                    about = {key: value for key, value in article.values.items() if key != "paragraphs"}
                    for index, paragraph in enumerate(paragraphs, 1):
                        yield from self._rows(f"article {number}, paragraph {index}", number, about, paragraph)

    def metadata(self) -> dict[str, Any]:
        return self.others

    def _rows(self, place: str, article: int, about: dict[str, Any], paragraph: Any) -> Iterator[Row | BadRow]:
        questions = paragraph.get("qas") if isinstance(paragraph, dict) else None
        if not (isinstance(questions, list) and all(isinstance(question, dict) for question in questions)):
            yield BadRow(place, "A paragraph needs a 'context' and a list 'qas' of objects.")
        elif self.settings.selection == "questions":
            yield from (Row(place, {"context": paragraph.get("context"), **question}) for question in questions)
        else:
            shared = {key: value for key, value in about.items() if key not in paragraph}
            yield Row(place, shared | paragraph, (article, tuple(shared)))


class SquadSink(Sink):
    def check(self, row: Row) -> None:
        if not (isinstance(self.reader, SquadReader) and row.style):
            raise OptionError("SQuAD's nested JSON is written only from its own paragraphs. Write JSON Lines.")

    def write(self, rows: Iterable[Row], target: BinaryIO) -> None:
        assert isinstance(self.reader, SquadReader)
        target.write(b'{"data": [')
        for index, ((_, keys), own) in enumerate(groupby(rows, lambda row: row.style)):
            for place, row in enumerate(own):
                about = "".join(f"{_member(key, row.values[key])}, " for key in keys if key in row.values)
                start = ",\n" if place else f'{"," * bool(index)}\n{{{about}"paragraphs": [\n'
                write_text(target, [start, jsontext.dump(_paragraph(row, keys))])
            target.write(b"]}")
        write_text(target, ["\n]", *(f", {_member(*pair)}" for pair in self.metadata.items()), "}\n"])


def _member(key: str, value: Any) -> str:
    return f"{jsontext.dump(key)}: {jsontext.dump(value)}"


def _paragraph(row: Row, article_keys: Iterable[str]) -> dict[str, Any]:
    """Builds a paragraph. Each further copy gets new question ids, since answers are scored by them."""
    values = {key: value for key, value in row.values.items() if key not in article_keys}
    if row.copy_index and "qas" in values:
        values["qas"] = [own | {"id": f"{own['id']}-{row.copy_index}"} if "id" in own else own for own in values["qas"]]
    return values
