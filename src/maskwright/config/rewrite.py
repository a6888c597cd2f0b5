"""The options of `rewrite`, which `synth` takes too."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import regex

from maskwright.config.checks import choice, model_name, names, number, patterns, strings
from maskwright.config.decoding import DecodeSettings
from maskwright.config.limits import MAX_SENTENCE_CHARACTERS
from maskwright.config.model import DEFAULT_MODELS
from maskwright.config.option import MODEL, hashed, option
from maskwright.errors import OptionError, quote

# Each file in rewrite/goals/ is a goal. They are listed and not imported, since they need torch.
GOALS = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parents[1] / "rewrite" / "goals")])]
KINDS = ("stopwords", "punctuation", "numbers", "negations", "entities")
PROTECT_LISTS = ("clinical",)
NOVELTY, GUIDED_NOVELTY = 0.9, 0.97
DEFAULT_ENTITY_MODEL = "dslim/bert-base-NER"

CHANGES = "What changes"
_MENTIONS = "Replacing and redacting (this is not de-identification)"
_change = partial(option, panel=CHANGES)
_mention = partial(option, panel=_MENTIONS)
_kinds_or_none = names([*KINDS, "none"])


def check_exemplar(name: str, value: object) -> str:
    if not isinstance(value, str) or not any(map(str.isalnum, value)) or len(value) > MAX_SENTENCE_CHARACTERS:
        raise OptionError(
            f"{name} must be a sentence of up to {MAX_SENTENCE_CHARACTERS:,} characters; got {quote(value)}."
        )
    return value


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


def _pattern_option(help: str, panel: str) -> Any:
    return option(
        (),
        help,
        patterns,
        panel=panel,
        keyword_type="str | re.Pattern[str] | Iterable[str | re.Pattern[str]]",
        record=lambda value: hashed([[pattern.pattern, int(pattern.flags)] for pattern in value]),
    )


@dataclass(frozen=True)
class RewriteSettings(DecodeSettings):
    temperature: float = 0.5
    top_p: float = 0.9
    goal: str = _change("free", f"What the new text is for: {', '.join(GOALS)}.", choice(GOALS), old_default="free")
    rate: float = _change(0.3, "Share of the eligible words to mask.", number(0, 1))
    novelty: float | None = _change(
        None,
        "0 lets the model write the old word again; 1 forbids it.",
        number(0, 1),
        shown_default=f"{NOVELTY}; with --guide, {GUIDED_NOVELTY}",
    )
    guide: bool = _change(False, "Prefer new words that mean what the old ones did.")
    unit: str = _change("word", "What one mask covers: a word or a token.", choice(["word", "token"]))
    keep: tuple[str, ...] = _change(
        ("punctuation", "numbers", "negations"), f"Kinds of word that stay: {', '.join(KINDS)}, or none.", _check_keep
    )
    language: str = option("en", "The language of the word lists.", choice(DEFAULT_MODELS), panel=MODEL)
    protect: tuple[str, ...] = _change((), "A phrase that stays. May repeat.", strings, record=hashed)
    protect_regex: tuple["regex.Pattern[str]", ...] = _pattern_option(
        "A pattern whose matches stay. May repeat.", CHANGES
    )
    protect_list: tuple[str, ...] = _change(
        (), f"A built-in list of phrases that stay: {', '.join(PROTECT_LISTS)}.", names(PROTECT_LISTS)
    )
    auto_protect: bool = _change(True, "Keep URLs, addresses, markup, placeholders and acronyms.")
    avoid: tuple[str, ...] = _change((), "A phrase that is never written. May repeat.", strings, record=hashed)
    replace: tuple[str, ...] = _mention((), "Labels whose mentions are swapped for others of the same label.", names())
    mentions: Mapping[str, tuple[str, ...]] = _mention(
        {},
        "For --replace: take a label's mentions from a file, one on each line, and not from the corpus.",
        _check_mentions,
        metavar="LABEL=FILE",
        keyword_type="Mapping[str, Iterable[str]]",
        record=hashed,
    )
    redact: tuple[str, ...] = _mention((), "Labels whose text is hidden from the model and the output.", names())
    redact_regex: tuple["regex.Pattern[str]", ...] = _pattern_option(
        "A pattern whose matches are hidden in the same way. May repeat.", _MENTIONS
    )
    entity_model: str | None = _change(
        None,
        "For --keep entities: a token-classification model.",
        shown_default=DEFAULT_ENTITY_MODEL,
        keyword_type="str | os.PathLike[str] | None",
    )
    exemplar: str | None = _change(
        None,
        "Paraphrase each sentence with the syntax of this one.",
        check_exemplar,
        keyword_type="str | Iterable[str] | None",
        record=hashed,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.novelty is None:
            self._set("novelty", GUIDED_NOVELTY if self.guide else NOVELTY)
        for label in set(self.replace) & set(self.redact):
            raise OptionError(f"The label {quote(label)} is in both replace and redact. Give it to one.")
        for label in self.mentions.keys() - set(self.replace):
            raise OptionError(f"There are mentions for {quote(label)}, which is not in replace. Add it there.")
        self._set("entity_model", self._entity_model())
        partial_edits = "guide protect protect_regex protect_list replace redact redact_regex entity_model"
        for name in partial_edits.split():
            if self.exemplar and getattr(self, name):
                raise OptionError(f"An exemplar replaces the whole text, so {name} cannot go with it.")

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
