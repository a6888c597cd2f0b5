"""What a labelling tool's rows hold, so that no flag has to say it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from maskwright.io.lifting import Lift
from maskwright.result import Edit


@dataclass(frozen=True)
class Layout:
    text: str = "text"
    spans: Sequence[str] = ()  # the columns of labelled spans
    further_spans: Sequence[str] = ()  # these stay and move too, but are no labels: predictions, for example
    own_columns: Sequence[str] = ()  # other columns that are about the text, and that `update` keeps right
    has_classes: bool = False  # they are in the column `label`
    lifts: Mapping[str, Lift] = field(default_factory=dict)
    aliases: Mapping[str, str] = field(default_factory=dict)  # other names of columns
    # Whether an annotator finished the row, and did not reject or skip it.
    is_accepted: Callable[[dict[str, Any]], bool] = lambda values: True
    check: Callable[[Mapping[str, Any], str], None] = lambda values, text: None
    # Takes a row whose text and spans are new already, its old text and the edits.
    update: Callable[[dict[str, Any], str, Sequence[Edit]], None] = lambda values, old_text, edits: None
    # Takes the text, spans and label of a row that the input does not have, and returns the tool's record of them.
    new_record: Callable[[dict[str, Any]], dict[str, Any]] = dict
