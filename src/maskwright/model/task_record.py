"""What `train task` adds to a model's config, so that `predict` needs no flags. Reading it needs no torch."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from maskwright.errors import ModelError
from maskwright.model.metadata import reading_entry

FORMAT_VERSION = 1
CONFIG_KEY = "maskwright_task"


@dataclass(frozen=True)
class TaskRecord:
    """What `train task` stores with a model. One that was trained elsewhere has the defaults."""

    text_columns: Sequence[str] = ()
    label_column: str | None = None
    spans_columns: Sequence[str] = ()
    values: Mapping[str, Any] = field(default_factory=dict)  # by name, the classes that were numbers or booleans
    sequence_length: int | None = None
    transitions: Sequence[tuple[str, str, int]] = ()  # for a tagger: a tag, a tag that followed it, and how often

    @classmethod
    def of(cls, name: str, config: Mapping[str, Any]) -> "TaskRecord":
        if (stored := config.get(CONFIG_KEY)) is None:
            return cls()
        with reading_entry(name, CONFIG_KEY, stored, FORMAT_VERSION):
            texts, spans = (list(map(str, stored[key])) for key in ("text_columns", "spans_columns"))
            pairs = [(str(tag), str(following), int(count)) for tag, following, count in stored.get("transitions", ())]
            if any(count <= 0 for *_, count in pairs):
                raise ValueError("A transition's count must be positive.")
            length = int(stored["sequence_length"])
            return cls(texts, stored["label_column"], spans, dict(stored["values"]), length, pairs)

    def as_config(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION, **asdict(self)}


def has_task_head(config: Mapping[str, Any]) -> bool:
    return any(str(name).endswith("Classification") for name in config.get("architectures") or ())


def kind_of(name: str, config: Mapping[str, Any]) -> str:
    """Returns classify, regress or tag, according to the model's head."""
    head = " ".join(map(str, config.get("architectures") or ()))
    if "ForTokenClassification" in head:
        return "tag"
    if "ForSequenceClassification" in head:
        return "regress" if len(config.get("id2label") or "01") == 1 else "classify"
    raise ModelError(
        f"{name!r} is not a classifier, a regressor or a tagger. "
        "Train one with `maskwright train task`, and give its folder as the model."
    )
