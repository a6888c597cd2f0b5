"""The goals. Each file here has one, as a class with the file's name."""

import pkgutil
from collections.abc import Iterable, Mapping
from importlib import import_module
from typing import Any

from maskwright.config.corpus import CorpusSettings
from maskwright.config.model import ModelSettings
from maskwright.config.option import declared
from maskwright.errors import OptionError, quote
from maskwright.rewrite.goal import Goal

DEFAULT_GOAL = "paraphrase"
_NAMES = sorted((module.name for module in pkgutil.iter_modules(__path__)), key=lambda name: name != DEFAULT_GOAL)
GOALS: dict[str, type[Goal]] = {name: getattr(import_module(f"{__name__}.{name}"), name.title()) for name in _NAMES}


def make_goal(
    options: Mapping[str, Any],
    model: ModelSettings,
    labelled: bool = False,
    files: CorpusSettings | None = None,
    also: Iterable[str] = (),
) -> Goal:
    """The goal that a caller's options name, with the rest of them. `also` has other names to suggest for a slip."""
    chosen = options.get("goal") or DEFAULT_GOAL
    if not (kind := GOALS.get(str(chosen))):
        raise OptionError(f"goal must be one of {', '.join(GOALS)}; got {quote(chosen)}.")
    for name, value in {**options, **(vars(files) if files else {})}.items():
        if goals_taking(name) and not kind.takes(name) and value is not None and value is not False:
            raise _other_goal_error(name, kind)
    own = {
        name: value
        for name, value in options.items()
        if name != "goal" and (not goals_taking(name) or (kind.takes(name) and (value is not None or name == "seed")))
    }
    own = kind.complete({"language": model.language, **own}, model, labelled, bool(files and files.per_class))
    return kind.from_options(own, ["goal", *also, *(name for goal in GOALS.values() for name in declared(goal))])


def goals_taking(option: str) -> list[type[Goal]]:
    return [goal for goal in GOALS.values() if goal.takes(option)]


def _other_goal_error(option: str, chosen: type[Goal]) -> OptionError:
    names = [goal.name for goal in goals_taking(option)]
    return OptionError(
        f"{option} is only for goal {' or '.join(map(repr, names))}, not {chosen.name!r}. "
        f'Pass --goal {names[0]} (in Python, goal="{names[0]}"), or leave it out.'
    )
