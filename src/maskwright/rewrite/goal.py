"""What a goal is. It imports no torch, so that options and input are checked before any model loads."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from maskwright.config.model import ModelSettings
from maskwright.config.option import declared
from maskwright.config.rewrite import RewriteSettings
from maskwright.deidentification.settings import RedactSettings
from maskwright.errors import OptionError, quote
from maskwright.rewrite.corpus_index import CorpusIndex

if TYPE_CHECKING:
    from maskwright.rewrite.pipeline import Context, Stages


@dataclass(frozen=True)
class Goal(RewriteSettings, ABC):
    """A way to rewrite. Its fields are its options, and the first line of its docstring is its help.

    Code outside a goal's file asks it what it needs and does, and never for its name.
    """

    name: ClassVar[str]
    has_teacher: ClassVar[bool] = False  # a teacher sets the labels of its rows, which need not keep their meaning
    file_options: ClassVar[tuple[str, ...]] = ()  # the options of `CorpusSettings` that only this goal takes

    @classmethod
    def takes(cls, option: str) -> bool:
        return option in declared(cls) or option in cls.file_options

    @classmethod
    def complete(
        cls, options: Mapping[str, Any], model: ModelSettings, labelled: bool, balanced: bool
    ) -> dict[str, Any]:
        """A caller's options, with the defaults that depend on the model or the corpus.

        `labelled` says whether the rows have classes, and `balanced` whether each class must reach a number of rows.
        """
        return dict(options)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.hiding and (both := list(filter(self.hiding.redacts, self.replace))):
            raise OptionError(f"The label {quote(both[0])} is in both replace and redact. Give it to one.")

    @property
    def hiding(self) -> RedactSettings | None:
        """The settings for de-identification, if the goal takes them and they hide anything."""
        return self if isinstance(self, RedactSettings) and self.hides else None

    @property
    def changes_length(self) -> bool:
        """Whether a text may come out with another number of words."""
        return bool(self.replace or self.hiding)

    def corpus_index(self, has_tokens: bool = False) -> CorpusIndex:
        """An empty collection of what the goal must know of the corpus. `has_tokens` says if the texts are tokens."""
        return CorpusIndex(self, has_tokens)

    @abstractmethod
    def stages(self, context: "Context") -> "Stages":
        """The parts of the pipeline. They import torch, so a goal imports them here."""

    def recorded(self) -> dict[str, Any]:
        return {"goal": self.name, **super().recorded()}
