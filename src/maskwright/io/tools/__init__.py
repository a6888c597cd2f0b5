"""The layouts of labelling tools and chats, recognised by their rows in any format that holds nested values."""

from collections.abc import Iterator
from itertools import islice, takewhile
from typing import Any

from maskwright.io.rows import SAMPLE_ROWS, Reader, Row, is_within_limit
from maskwright.io.tools import chats, label_studio, prodigy, spacy_json


def recognise(reader: Reader) -> None:
    """Give the reader the layout of the tool that wrote its rows, if there is one."""

    def records() -> Iterator[dict[str, Any]]:
        rows = takewhile(is_within_limit, islice(reader.stored_rows(), reader.settings.limit))
        return (row.values for row in rows if isinstance(row, Row))

    if reader.holds_objects and not reader.layout_of_tool and (sample := list(islice(records(), SAMPLE_ROWS))):
        named = reader.settings.text_column
        reader.use(
            label_studio.layout(sample, records, named)
            or spacy_json.layout(sample, records, reader.holds_pairs)
            or prodigy.layout(sample, records)
            or chats.layout(sample)
        )
