"""Rasa's NLU training data: each example of an intent is a row. The rest of the file is kept, with its comments."""

import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from itertools import groupby
from typing import Any, BinaryIO, NamedTuple

from maskwright.config.corpus import CorpusSettings
from maskwright.config.limits import MAX_ROW_BYTES
from maskwright.errors import InputError, OptionError, quote, require
from maskwright.io.layout import Layout
from maskwright.io.rows import BadRow, InputPath, Row, Sink
from maskwright.io.textfile import TextReader

yaml = require("ruamel.yaml", "Rasa's format", "data")

_COLUMNS = ["label", "text", "entities"]
_ENTITY = re.compile(r"\[([^\]\[]+)\](\([^:()]+(?::[^()]+)?\)|\{[^{}]+\}|\[\s*\{[^\]\[]*\}\s*\])")


_VERSION = "3.1"  # which Rasa takes a file to have if it names none


class _Example(NamedTuple):
    block: int  # its intent's place in the list `nlu`
    place: int | None  # in a list of examples with metadata; None in a block of lines
    mentions: list[str]


class RasaReader(TextReader):
    shares_comments = True

    def __init__(self, location: InputPath, settings: CorpusSettings) -> None:
        super().__init__(location, settings)
        self._content = self.file.head(MAX_ROW_BYTES + 1)
        if cause := self.file.find_problem(self._content):
            raise InputError(f"{self.name}: {cause}")
        self._content = re.sub(r"\r\n?", "\n", self._content).rstrip("\x1a")
        self.columns, self._blocks = list(_COLUMNS), self.load()["nlu"]
        self._rows = list(self._read())
        has_spans = any(isinstance(row, Row) and row.values["entities"] for row in self._rows)
        self.use(Layout(spans=["entities"] * has_spans, has_classes=True, aliases={"intent": "label"}))

    def load(self) -> Any:
        try:
            document = _yaml().load(self._content)
        except (yaml.YAMLError, RecursionError, ValueError) as error:
            line = f", line {mark.line + 1}" if (mark := getattr(error, "problem_mark", None)) else ""
            raise InputError(f"{self.name}{line}: This is not valid YAML. Check its indents and quotes.") from error
        if not (isinstance(document, dict) and isinstance(document.get("nlu"), list)):
            raise InputError(f"{self.name} has no list 'nlu'. The only YAML that is read is Rasa's NLU training data.")
        return document

    def dump(self, document: Any) -> str:
        """Returns the document as YAML, with lists indented as in the file."""
        stream, dash = io.StringIO(), re.search(r"(?m)^( *)- ", self._content)
        _yaml(len(dash[1]) if dash else 0).dump(document, stream)
        return stream.getvalue()

    def stored_rows(self) -> Iterator[Row | BadRow]:
        return iter(self._rows)

    def with_comments(self, row: Row, change: Callable[[str, str], str]) -> Row:
        """The first good row's comments are all text but the examples', such as synonyms and lookup tables."""
        if row.place != next(own.place for own in self._rows if isinstance(own, Row)):
            return row
        document = self.load()
        for block in filter(_is_intent, document["nlu"]):
            for example in block["examples"] if isinstance(block["examples"], list) else ():
                example.pop("text", None) if isinstance(example, dict) else None
            block["examples"] = block["examples"] if isinstance(block["examples"], list) else ""
        for line in self.dump(document).splitlines():
            change("", line)
        return row

    def _read(self) -> Iterator[Row | BadRow]:
        for number, block in enumerate(self._blocks):
            if not _is_intent(block):
                continue
            examples, first = block["examples"], block.lc.data.get("examples", [block.lc.line])[0] + 2
            for index, example in enumerate(examples.split("\n") if isinstance(examples, str) else examples):
                is_line = isinstance(examples, str)
                place = f"line {first + index if is_line else examples.lc.item(index)[0] + 1}"
                if is_line and not example.strip():
                    continue
                text = example.get("text") if isinstance(example, dict) else None
                text = example.strip()[1:] if is_line and example.strip().startswith("-") else text
                try:
                    if not isinstance(text, str):
                        raise InputError("An example must start with '- ', in a block after 'examples: |'.")
                    plain, entities = _without_markup(text.strip())
                    style = _Example(number, None if is_line else index, [entry["text"] for entry in entities])
                    yield Row(place, {"label": str(block["intent"]), "text": plain, "entities": entities}, style)
                except InputError as error:
                    yield BadRow(place, str(error))


def _yaml(indent: int = 0) -> Any:
    """Returns the round-trip loader, which keeps comments and builds no Python objects."""
    parser = yaml.YAML(typ="rt")
    parser.preserve_quotes, parser.width = True, MAX_ROW_BYTES
    parser.indent(mapping=2, sequence=indent + 2, offset=indent)
    return parser


def _is_intent(block: Any) -> bool:
    return isinstance(block, dict) and "intent" in block and isinstance(block.get("examples"), str | list)


def _without_markup(example: str) -> tuple[str, list[dict[str, Any]]]:
    text, entities, end = "", [], 0
    for match in _ENTITY.finditer(example):
        text, end, (mention, markup) = text + example[end : match.start()], match.end(), match.groups()
        label = markup[1:-1].partition(":")[0] if markup[0] == "(" else _attributes(markup)[0]["entity"]
        offsets = {"start": len(text), "end": len(text := text + mention)}
        entities.append(offsets | {"label": label, "text": mention, "markup": markup})
    return text + example[end:], entities


def _attributes(markup: str) -> list[dict[str, Any]]:
    try:
        found = json.loads(markup if markup[0] == "[" else f"[{markup}]")
    except (ValueError, RecursionError):
        found = [None]
    if not all(isinstance(own, dict) and isinstance(own.get("entity"), str) for own in found):
        raise InputError(f'{quote(markup)} is not an entity such as {{"entity": "city"}}. Fix the example.')
    return list(found)


def _with_markup(row: Row) -> str:
    text, parts, end = str(row.values["text"]), [], 0
    for index, entry in enumerate(row.values.get("entities") or ()):
        markup, mention = entry.get("markup") or f"({entry['label']})", text[entry["start"] : entry["end"]]
        if row.style and mention != row.style.mentions[index]:  # a synonym's value was that of the old mention
            markup = _without_value(markup)
        parts += [text[end : entry["start"]], f"[{re.sub(r'[][]', '', mention)}]{markup}"]
        end = entry["end"]
    return "".join(parts) + text[end:]


def _without_value(markup: str) -> str:
    if markup[0] == "(":
        return f"({markup[1:-1].partition(':')[0]})"
    kept = [{key: value for key, value in own.items() if key != "value"} for own in _attributes(markup)]
    return json.dumps(kept if markup[0] == "[" else kept[0], ensure_ascii=False)


class RasaSink(Sink):
    """Writes Rasa's YAML in the rows' order, so a row whose intent has changed opens another block."""

    def check(self, row: Row) -> None:
        if not isinstance(self.reader, RasaReader):
            raise OptionError("Rasa's format is written only from Rasa's. Write CSV or JSON Lines.")

    def prepare(self, columns: Sequence[str], count: int) -> None:
        if others := [column for column in columns if column not in _COLUMNS] + ["label"] * ("label" not in columns):
            raise OptionError(f"Rasa's format cannot add or leave out {quote(others[0])}. Write CSV or JSON Lines.")

    def write(self, rows: Iterable[Row], target: BinaryIO) -> None:
        assert isinstance(self.reader, RasaReader)
        document, written = self.reader.load(), dict[int, list[Any]]()
        if self.settings.only_new_rows:  # the input's synonyms, lookup tables and comments are real text too
            document = {"version": document.get("version", _VERSION), "nlu": []}
            rows = sorted(rows, key=lambda row: row.values["label"])
        blocks, used = list(document["nlu"]), set[int]()
        sources = {number: deepcopy(block["examples"]) for number, block in enumerate(blocks) if _is_intent(block)}
        for (number, intent), own in groupby(
            rows, lambda row: (row.style.block if row.style else -1, row.values["label"])
        ):
            if number in sources and number not in used and intent == str(blocks[number]["intent"]):
                block = blocks[number]
                used.add(number)
            else:
                block = {"intent": intent}
            block["examples"] = _examples(list(own), sources.get(number))
            written.setdefault(number, []).append(block)
        for number in sorted(sources, reverse=True):
            first, *others = written.get(number) or [None]
            if first is None:
                del document["nlu"][number]
                continue
            document["nlu"][number] = first
            for block in reversed(others):
                document["nlu"].insert(number + 1, block)
        document["nlu"].extend(written.get(-1, ()))
        target.write(self.reader.dump(document).replace("\n", self.reader.file.newline).encode())


def _examples(rows: Sequence[Row], source: Any) -> Any:
    literal = yaml.scalarstring.LiteralScalarString
    if not isinstance(source, list):
        return literal("".join(f"- {' '.join(_with_markup(row).splitlines())}\n" for row in rows))
    examples = [deepcopy(source[row.style.place]) for row in rows]
    for example, row in zip(examples, rows, strict=True):
        example["text"] = literal(_with_markup(row) + "\n")
    return examples
