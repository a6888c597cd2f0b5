"""The options that every goal of `rewrite` and `synth` takes. A goal's own are in its file in `rewrite/goals/`."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import regex

from maskwright.config.checks import model_name, names, number, strings
from maskwright.config.decoding import SeedSettings
from maskwright.config.model import DEFAULT_ENTITY_MODEL, LanguageSettings
from maskwright.config.option import hashed, option, pattern_option
from maskwright.errors import OptionError, quote

KINDS = ("stopwords", "punctuation", "numbers", "negations", "entities")
PROTECT_LISTS = ("clinical",)

CHANGES = "What stays and what changes"
_change = partial(option, panel=CHANGES)
_kinds_or_none = names([*KINDS, "none"])


def _check_keep(name: str, value: object) -> tuple[str, ...]:
    given = _kinds_or_none(name, value)
    if "none" in given and len(given) > 1:
        raise OptionError(f"{name} cannot have 'none' beside other kinds; got {quote(value)}.")
    return tuple(kind for kind in KINDS if kind in given)


def _check_mentions(name: str, value: Any) -> dict[str, tuple[str, ...]]:
    if not isinstance(value or {}, Mapping):
        raise OptionError(f"{name} must map each label to a list of strings; got {quote(value)}.")
    checked = {}
    for label, given in (value or {}).items():
        checked[str(label)] = tuple(sorted({" ".join(mention.split()) for mention in strings(name, given)} - {""}))
        if not checked[str(label)]:
            raise OptionError(f"The list of mentions for {quote(label)} is empty.")
    return checked


@dataclass(frozen=True)
class RewriteSettings(SeedSettings, LanguageSettings):
    rate: float = _change(0.6, "The largest share of the eligible words to change.", number(0, 1))
    keep: tuple[str, ...] = _change(
        ("punctuation", "numbers", "negations"), f"Kinds of word that stay: {', '.join(KINDS)}, or none.", _check_keep
    )
    protect: tuple[str, ...] = _change((), "A phrase that stays. May repeat.", strings, record=hashed)
    protect_regex: tuple["regex.Pattern[str]", ...] = pattern_option(
        "A pattern whose matches stay. May repeat.", CHANGES
    )
    protect_list: tuple[str, ...] = _change(
        (), f"A built-in list of phrases that stay: {', '.join(PROTECT_LISTS)}.", names(PROTECT_LISTS)
    )
    auto_protect: bool = _change(True, "Keep URLs, addresses, markup, placeholders and acronyms.")
    entity_model: str | None = _change(
        None,
        "For --keep entities: a token-classification model.",
        shown_default=DEFAULT_ENTITY_MODEL,
        keyword_type="str | os.PathLike[str] | None",
    )
    avoid: tuple[str, ...] = _change((), "A phrase that is never written. May repeat.", strings, record=hashed)
    replace: tuple[str, ...] = _change((), "Labels whose mentions are swapped for others of the same label.", names())
    mentions: Mapping[str, tuple[str, ...]] = _change(
        {},
        "For --replace: take a label's mentions from a file, one on each line, and not from the corpus.",
        _check_mentions,
        metavar="LABEL=FILE",
        keyword_type="Mapping[str, Iterable[str]]",
        record=hashed,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if unused := sorted(self.mentions.keys() - set(self.replace)):
            raise OptionError(f"There are mentions for {quote(unused[0])}, which is not in replace. Add it there.")
        self._set("entity_model", self._entity_model())

    def _entity_model(self) -> str | None:
        if "entities" not in self.keep:
            if self.entity_model:
                raise OptionError(f"entity_model {quote(self.entity_model)} is used only when keep has 'entities'.")
            return None
        if not self.entity_model and self.language != "en":
            raise OptionError(
                f"There is no default entity model for language {self.language!r}. "
                "Name a token-classification model with entity_model (--entity-model)."
            )
        return model_name("entity_model", self.entity_model or DEFAULT_ENTITY_MODEL)
