"""What a trained writer knows of its corpus. It is stored in the model's config, and reading it needs no torch."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from maskwright.config.model import ModelSettings
from maskwright.model.adapters import Adapter
from maskwright.model.layout import read_config
from maskwright.model.metadata import reading_entry
from maskwright.synthesis.notation import InlineSpans, plain_names
from maskwright.synthesis.passages import NO_CLASS
from maskwright.text.classes import Label

FORMAT_VERSION = 1
CONFIG_KEY = "maskwright_rows"


@dataclass(frozen=True)
class WriterRecord:
    counts: Mapping[Label, int]  # of the rows with each label; with `privacy`, they have noise
    span_labels: tuple[str, ...]
    most_passages: int  # of one row
    corpus: str | None = None  # a hash of its texts, since only they can filter what it writes
    privacy: Mapping[str, Any] | None = None  # the guarantee, if it was trained with one

    @classmethod
    def of(cls, name: str, config: Mapping[str, Any]) -> "WriterRecord | None":
        """Returns the record in a model's config, or None if `--save-model` did not save that model."""
        if (stored := config.get(CONFIG_KEY)) is None:
            return None
        with reading_entry(name, CONFIG_KEY, stored, FORMAT_VERSION):
            counts = {tuple(map(str, label)): int(count) for label, count in stored["counts"]}
            if not counts or min(counts.values()) < 1:
                raise ValueError("A writer has rows.")
            privacy = dict(stored["privacy"]) if stored["privacy"] else None
            labels = tuple(map(str, stored["span_labels"]))
            return cls(counts, labels, int(stored["most_passages"]), stored["corpus"], privacy)

    @classmethod
    def in_folder(cls, name: str) -> "WriterRecord | None":
        return cls.of(name, read_config(ModelSettings(name))) if Adapter.at(name) else None

    def as_config(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "counts": [[list(label), count] for label, count in self.counts.items()],
            "span_labels": list(self.span_labels),
            "most_passages": self.most_passages,
            "corpus": self.corpus,
            "privacy": self.privacy,
        }

    @cached_property
    def inline(self) -> InlineSpans:
        return InlineSpans(self.span_labels)

    @cached_property
    def _names(self) -> dict[str, str]:
        return plain_names(classes_of(self.counts))

    def name_of(self, label: Label) -> str:
        """Returns the source from which the model writes a row with this label."""
        return ", ".join(self._names[name] for name in label) or NO_CLASS


def classes_of(labels: Iterable[Label]) -> list[str]:
    return sorted({name for label in labels for name in label})
