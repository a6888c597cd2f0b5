"""The options of the goal `new`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from maskwright.config.checks import integer, model_name, number, path, positive
from maskwright.config.corpus import CorpusSettings
from maskwright.config.decoding import SeedSettings
from maskwright.config.model import ModelSettings
from maskwright.config.option import declared, option
from maskwright.config.training import WRITER_MODULES
from maskwright.deidentification.settings import DeidentifySettings
from maskwright.errors import OptionError, quote, require
from maskwright.rewrite.goals import GOALS, goals_taking

# These are about the variants of a real row, or about surrogates that last.
_NOT_TAKEN = ["n", "copy_column", "columns", "column_prefix", "details", "edits", "include_original", "unlabelled"]
_NOT_TAKEN += ["audit", "key_file", "date_order"]
NO_PREVIEW = "The goal 'new' has nothing to show before it has trained. For a trial, pass --max-minutes 1."


@dataclass(frozen=True)
class New(DeidentifySettings, SeedSettings):
    """Wholly new rows, from a writer that is trained on the corpus with its identifiers replaced."""

    name: ClassVar[str] = "new"

    rows: int | None = option(None, "How many rows to write.", integer(1, 10**8), shown_default="as many as the input")
    max_minutes: float | None = option(None, "Train for at most this long.", positive, metavar="M")
    save_model: str | None = option(
        None, "Keep the trained writer in this folder. --model writes more rows from it.", path, metavar="DIR"
    )
    epsilon: float | None = option(
        None, "Train with differential privacy, and this ε. Lower is more private.", number(0.5, 50), metavar="E"
    )
    temperature: float = option(0.9, "Lower is more fluent, and less varied.", number(0.1, 2))
    teacher: str = option(
        "auto",
        "The encoder that the teacher is fitted on, or a model from `train task`: a name, a folder, auto or none.",
        model_name,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for module in WRITER_MODULES:
            require(module, "The goal 'new'", "train")
        if self.epsilon:
            require("opacus", "Differential privacy", "private")
        if self.epsilon and self.teacher not in ("auto", "none"):
            raise OptionError("With epsilon no teacher may read the real rows. Leave out teacher.")

    @classmethod
    def read(cls, options: Mapping[str, Any]) -> tuple[Self, CorpusSettings]:
        """Returns the goal's settings and the corpus's, from a caller's options without those of the model."""
        given = {name: value for name, value in options.items() if name != "goal"}
        defaults = vars(CorpusSettings())
        for name, value in given.items():
            is_foreign = name in _NOT_TAKEN or (goals_taking(name) and name not in declared(cls))
            if is_foreign and value is not None and value != defaults.get(name, False):
                hint = " To set the number of rows, pass --rows." * (name == "n")
                raise OptionError(f"The goal 'new' edits no real row, so it takes no {quote(name)}.{hint}")
        reading, own = CorpusSettings.split(given)
        own = {name: value for name, value in own.items() if value is not None or name == "seed"}
        settings = cls.from_options(own, ["goal", *declared(ModelSettings), *declared(CorpusSettings)])
        files = replace(CorpusSettings(**reading), is_sensitive=True, only_new_rows=True)
        if files.per_class and settings.rows:
            raise OptionError("per_class sets the number of rows in each class, so rows cannot go with it.")
        return settings, files

    def recorded(self) -> dict[str, Any]:
        return {"goal": self.name, **super().recorded(), "save_model": bool(self.save_model)}

    @classmethod
    def recorded_defaults(cls) -> dict[str, Any]:
        return super().recorded_defaults() | {"save_model": False}


def writes_new_rows(options: Mapping[str, Any]) -> bool:
    """Returns whether the options name the goal `new`. With another goal, the options of `new` are refused."""
    if (goal := options.get("goal")) == New.name:
        return True
    if goal and goal not in list(GOALS):
        raise OptionError(f"goal must be one of {', '.join([*GOALS, New.name])}; got {quote(goal)}.")
    if given := [name for name in own_options() if options.get(name) is not None]:
        raise OptionError(
            f"{given[0]} is only for goal 'new'. Pass --goal new (in Python, goal=\"new\"), or leave it out."
        )
    return False


def own_options() -> list[str]:
    """Returns the options that no other goal takes."""
    return [name for name in declared(New) if not goals_taking(name)]
