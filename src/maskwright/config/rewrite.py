"""The options of `rewrite`, which `synth` takes too."""

import pkgutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import regex

from maskwright.config.checks import choice, integer, model_name, names, number, path, paths, patterns, strings
from maskwright.config.decoding import DecodeSettings
from maskwright.config.identifiers import IDENTIFIER_KINDS, kind_named
from maskwright.config.limits import MAX_SENTENCE_CHARACTERS
from maskwright.config.model import DEFAULT_MODELS, ModelSettings
from maskwright.config.option import MODEL, SHARING, TEACHING, declared, hashed, option
from maskwright.errors import OptionError, quote

# Each file in rewrite/goals/ is a goal. They are listed and not imported, since they need torch.
GOALS = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parents[1] / "rewrite" / "goals")])]
KINDS = ("stopwords", "punctuation", "numbers", "negations", "entities")
PROTECT_LISTS = ("clinical",)
NOVELTY, GUIDED_NOVELTY = 0.9, 0.97
DEFAULT_RATES = {"paraphrase": 0.6, "share": 0.6, "train": 0.6, "free": 0.3}
DEFAULT_ENTITY_MODEL = "dslim/bert-base-NER"
DEFAULT_DETECTORS = dict.fromkeys(["en", "de", "es", "fr"], DEFAULT_ENTITY_MODEL)
DEFAULT_CHECKERS = {"en": "cross-encoder/nli-MiniLM2-L6-H768"}
# The options that only `free` reads, each with the value that leaves it unset.
FREE_OPTIONS = {"unit": "word", "novelty": None, "guide": False, "exemplar": None}
FREE_OPTIONS |= {name: None for name in declared(DecodeSettings) if name != "seed"}

DETECT_OPTIONS = ("hide", "allow", "allow_file", "detector")
_SHARE_OPTIONS = (*DETECT_OPTIONS, "max_run")
_SURROGATE_OPTIONS = ("surrogates", "key_file")  # for `share`, and for `redact` in any goal

CHANGES = "What changes"
_MENTIONS = "Replacing and redacting what you have labelled"
_change = partial(option, panel=CHANGES)
_mention = partial(option, panel=_MENTIONS)
_sharing = partial(option, panel=SHARING)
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


def check_hidden_labels(hide: Iterable[str], of_detector: Iterable[str] = ()) -> None:
    """A misspelt kind would hide nothing."""
    known = [*IDENTIFIER_KINDS, *(label for label in of_detector if not kind_named(label))]
    for label in hide:
        if label not in known:
            raise OptionError(f"hide names {quote(label)}, which is not a kind. The kinds are {', '.join(known)}.")


def _check_hide(name: str, value: object) -> tuple[str, ...]:
    return tuple(sorted({kind_named(label) or label for label in names()(name, value)}))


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
    goal: str = _change(
        "paraphrase",
        "paraphrase keeps the meaning; share also hides identifiers; train writes bold variants that a teacher labels; "
        "free fills masks without seeing the old words.",
        choice(GOALS),
        shown_default="paraphrase; with an option that only free reads, free",
        old_default="free",
    )
    rate: float = _change(
        None,
        "The largest share of the eligible words to change.",
        shown_default=f"{DEFAULT_RATES['paraphrase']}; for free, {DEFAULT_RATES['free']}",
    )
    phrases: bool = _change(False, "Also replace phrases, which may change the number of words.", old_default=False)
    checker: str = _change(
        "auto",
        "The entailment model that checks a paraphrase: a name, a folder, auto or none.",
        model_name,
        keyword_type="str | os.PathLike[str]",
        old_default="auto",
    )
    novelty: float | None = _change(
        None,
        "For free: 0 lets the model write the old word again; 1 forbids it.",
        number(0, 1),
        shown_default=f"{NOVELTY}; with --guide, {GUIDED_NOVELTY}",
    )
    guide: bool = _change(False, "For free: prefer new words that mean what the old ones did.")
    unit: str = _change("word", "For free: what one mask covers, a word or a token.", choice(["word", "token"]))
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
        "For free: rewrite each sentence with the syntax of this one.",
        check_exemplar,
        keyword_type="str | Iterable[str] | None",
        record=hashed,
    )
    hide: tuple[str, ...] = _sharing(
        (),
        f"The kinds to hide: {', '.join(IDENTIFIER_KINDS)}.",
        _check_hide,
        metavar="LABELS",
        shown_default="all",
        old_default=(),
    )
    allow: tuple[str, ...] = _sharing(
        (), "A term that is no identifier. May repeat.", strings, record=hashed, old_default=()
    )
    allow_file: tuple[str, ...] = _sharing(
        (),
        "A file of such terms, one on each line.",
        paths,
        metavar="FILE",
        keyword_type="str | os.PathLike[str] | Iterable[str | os.PathLike[str]]",
        record=None,
    )
    detector: str = _sharing(
        "auto",
        "The token-classification model that finds names: a name, a folder, auto or none.",
        model_name,
        keyword_type="str | os.PathLike[str]",
        old_default="auto",
    )
    surrogates: str = _sharing(
        "realistic",
        "realistic writes a name for a name; label writes [PERSON_1]. Also for --redact.",
        choice(["realistic", "label"]),
        old_default="realistic",
    )
    key_file: str | None = _sharing(
        None,
        "A secret that makes surrogates and date shifts repeatable. Also for --redact.",
        path,
        metavar="FILE",
        shown_default="a random key",
        keyword_type="str | os.PathLike[str] | None",
        record=None,
    )
    max_run: int = _sharing(7, "The most words in a row that may stay as they were.", integer(2), old_default=7)
    teacher: str = option(
        "auto",
        "The encoder that the teacher is fitted on, or a model from `train task`: a name, a folder or auto.",
        model_name,
        panel=TEACHING,
        keyword_type="str | os.PathLike[str]",
        old_default="auto",
    )
    relabel: bool = option(False, "Let the teacher give a variant another class.", panel=TEACHING, old_default=False)

    # Not an option. A call that names no goal ran without a network before there was a checker, and still must.
    checker_optional: bool = field(default=False, kw_only=True)

    @classmethod
    def for_call(
        cls, options: Mapping[str, Any], model: ModelSettings, labelled: bool = False, also: Iterable[str] = ()
    ) -> Self:
        """The settings for the options that a caller gave. Those decide the goal, if the caller names none."""
        for_free = [name for name, unset in FREE_OPTIONS.items() if options.get(name, unset) not in (unset, None)]
        given = {**options, "goal": options.get("goal") or ("free" if for_free else "paraphrase")}
        if given["goal"] == "free":
            given = model.with_radius(given) | ({"guide": True} if labelled else {})
        settings = cls.from_options(given, also)
        if settings.goal != "free" and for_free:
            raise OptionError(
                f"{for_free[0]} is only for goal 'free', not {settings.goal!r}. Leave one of the two out."
            )
        if settings.goal in ("free", "train") and (settings.phrases or settings.checker != "auto"):
            name, other = (
                "phrases" if settings.phrases else "checker",
                for_free[0] if for_free else f"goal {settings.goal!r}",
            )
            raise OptionError(
                f"{name} is only for goal 'paraphrase', and cannot go with {other}. Leave one of the two out."
            )
        for name in (*_SHARE_OPTIONS, *(() if settings.hides else _SURROGATE_OPTIONS)):
            if settings.goal != "share" and getattr(settings, name) != getattr(cls, name):
                also = " or redact" if name in _SURROGATE_OPTIONS else ""
                raise OptionError(f"{name} is only for goal 'share'{also}. Pass --goal share, or leave it out.")
        for name in ("teacher", "relabel"):
            if settings.goal != "train" and getattr(settings, name) != getattr(cls, name):
                raise OptionError(f"{name} is only for goal 'train'. Pass --goal train, or leave it out.")
        if settings.goal == "train" and settings.hides:
            raise OptionError(
                "The goal 'train' draws on the real mentions, so it cannot redact. Run --goal share first."
            )
        return replace(settings, checker_optional=not options.get("goal") and settings.goal != "free")

    @classmethod
    def for_detection(cls, options: Mapping[str, Any]) -> Self:
        for name in options.keys() - {"language", *DETECT_OPTIONS}:
            raise OptionError(
                f"Unknown option {quote(name)}. The options are {', '.join(DETECT_OPTIONS)} and language."
            )
        return cls(goal="share", **options)

    @property
    def hides(self) -> bool:
        """Whether some of the text must be kept out of every output."""
        return bool(self.goal == "share" or self.redact or self.redact_regex)

    def recorded(self) -> dict[str, Any]:
        entries = super().recorded()
        if self.goal == "free":
            return entries
        return {name: entries[name] for name in entries if name not in FREE_OPTIONS} | {"checker": self.checker}

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set("rate", DEFAULT_RATES.get(self.goal, 0.3) if self.rate is None else number(0, 1)("rate", self.rate))
        if self.novelty is None:
            self._set("novelty", GUIDED_NOVELTY if self.guide else NOVELTY)
        for label in self.replace:
            if label.casefold() in map(str.casefold, self.redact):
                raise OptionError(f"The label {quote(label)} is in both replace and redact. Give it to one.")
        if self.detector in ("auto", "none"):
            check_hidden_labels(self.hide)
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
