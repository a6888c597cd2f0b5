"""Options and limits, checked once at the edge. Python and the command line share these names and defaults."""

import re
import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import regex

from maskwright.checks import (
    Settings,
    as_model_name,
    as_names,
    as_patterns,
    as_strings,
    check_choice,
    check_exemplar,
    check_integer,
    check_number,
)
from maskwright.errors import OptionError, quote

MAX_TEXT_CHARACTERS = 1_000_000
MAX_BLANK_TOKENS = 64
MAX_ROW_BYTES = 16 << 20
MAX_JSON_DEPTH = 100
MAX_VARIANTS = 1_000
MAX_TOP = 100
MAX_STEPS = 1_000
MAX_BEAMS = 100

DEFAULT_MODELS = {
    "en": "FacebookAI/roberta-base",
    "de": "google-bert/bert-base-german-cased",
    "es": "FacebookAI/xlm-roberta-base",
    "fr": "FacebookAI/xlm-roberta-base",
    "zh": "google-bert/bert-base-chinese",
    "other": "FacebookAI/xlm-roberta-base",
}
DEFAULT_ENTITY_MODEL = "dslim/bert-base-NER"
DEFAULT_LEARNER = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_FLUENCY_MODEL = "openai-community/gpt2"
DEFAULT_RADIUS, DEFAULT_STEPS, DEFAULT_BEAMS = 8, 10, 3
SEARCHES = ("swap", "exact")
PRECISIONS = ("auto", "fp32", "bf16", "int8")
SPEEDS = {"exact": DEFAULT_RADIUS, "balanced": DEFAULT_RADIUS, "fast": 4}  # and the radius that `spaced` has at each
KINDS = ("stopwords", "punctuation", "numbers", "negations", "entities")
FORMATS = ("csv", "tsv", "jsonl", "json", "parquet", "xlsx", "conll", "text", "folder")
PROTECT_LISTS = ("clinical",)
NOVELTY, GUIDED_NOVELTY = 0.9, 0.97
UNITS = ("word", "token")

# Each policy, and the options that it reads.
POLICIES = {
    "spaced": ("radius",),
    "serial": ("steps", "per_step"),
    "left-to-right": ("steps", "per_step"),
    "right-to-left": ("steps", "per_step"),
    "random": ("steps", "per_step"),
    "hard-first": ("steps", "per_step"),
    "mask-predict": ("steps",),
    "path-selection": ("steps", "beams", "search"),
    "token-beam": ("steps", "beams"),
}
# A true token has no runner-up, and is never masked again.
REVEAL_POLICIES = {name: reads for name, reads in POLICIES.items() if name != "token-beam"} | {
    "path-selection": ("steps", "per_step", "beams", "search")
}
METHODS = ("pll", "pll-word", "pll-ahead", "left-to-right", "reveal")
DEFAULT_METHOD = "pll-ahead"
EXTRA_MASKS = {"pll-ahead": 2, "left-to-right": 0}  # the methods that take them, and their defaults


@dataclass(frozen=True)
class ModelSettings(Settings):
    """Which model to load and how. A pickled writer is just this."""

    model: str = ""
    device: str = "auto"
    precision: str = "auto"
    language: str = "en"
    trust_remote_code: bool = False
    speed: str = ""  # balanced; with precision fp32, exact
    pinned: str | None = None  # what precision "auto" came to in the run that this one resumes

    def __post_init__(self) -> None:
        check_choice("language", self.language, DEFAULT_MODELS)
        check_choice("precision", self.precision, PRECISIONS)
        self._set("speed", self.speed or ("exact" if self.precision == "fp32" else "balanced"))
        check_choice("speed", self.speed, SPEEDS)
        self._set("model", as_model_name("model", self.model or DEFAULT_MODELS[self.language]))
        self._set("device", str(self.device))
        if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", self.device):
            raise OptionError(f"device must be auto, cpu, cuda, cuda:N or mps; got {quote(self.device)}.")

    def paced(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """The options of `fill` or `rewrite`, with the radius of this speed if they leave that open."""
        open_ = options.get("policy", "spaced") == "spaced" and options.get("radius") is None
        return {**options, **({"radius": SPEEDS[self.speed]} if open_ else {})}


@dataclass(frozen=True)
class OrderSettings(Settings):
    """In which order masks are filled."""

    _POLICIES: ClassVar[Mapping[str, tuple[str, ...]]] = POLICIES

    policy: str | Callable[..., Any] = "spaced"
    radius: int | None = None
    steps: int | None = None
    per_step: int | None = None
    beams: int | None = None
    search: str | None = None
    seed: int | None = 0

    def __post_init__(self) -> None:
        if not callable(self.policy):
            check_choice("policy", self.policy, self._POLICIES)
        bounds = {"radius": (0, None), "steps": (1, MAX_STEPS), "per_step": (1, None), "beams": (1, MAX_BEAMS)}
        read = () if callable(self.policy) else self._POLICIES[self.policy]
        for name in (*bounds, "search"):
            if (value := getattr(self, name)) is None:
                continue
            if name in bounds:
                self._set(name, check_integer(name, value, *bounds[name]))
            else:
                check_choice(name, value, SEARCHES)
            if name not in read:
                readers = ", ".join(policy for policy, reads in self._POLICIES.items() if name in reads)
                raise OptionError(
                    f"{name}={value} has no meaning for policy {quote(self.policy)}; it is for {readers}."
                )
        steps = None if "per_step" in read else DEFAULT_STEPS
        for name, default in {
            "radius": DEFAULT_RADIUS,
            "steps": steps,
            "beams": DEFAULT_BEAMS,
            "search": "swap",
        }.items():
            if name in read and getattr(self, name) is None:
                self._set(name, default)
        if self.steps and self.per_step:
            raise OptionError(f"Give steps or per_step, not both; got {self.steps} and {self.per_step}.")
        self._set("seed", secrets.randbits(32) if self.seed is None else check_integer("seed", self.seed, 0))


@dataclass(frozen=True)
class ScoreSettings(OrderSettings):
    _POLICIES = REVEAL_POLICIES

    policy: str | Callable[..., Any] = ""
    method: str | None = None
    extra_masks: int | None = None

    def __post_init__(self) -> None:
        method = self.method or ("reveal" if self.policy or self.beams or self.search else DEFAULT_METHOD)
        check_choice("method", method, dict.fromkeys([*METHODS, *REVEAL_POLICIES]))
        if method not in METHODS:
            if self.policy and self.policy != method:
                raise OptionError(f"method {quote(method)} and policy {quote(self.policy)} differ. Give one.")
            self._set("policy", method)
            method = "reveal"
        self._set("method", method)
        takes = {"extra_masks": method in EXTRA_MASKS, "per_step": method in ("left-to-right", "reveal")}
        for name in ("policy", "radius", "steps", "per_step", "beams", "search", "extra_masks"):
            if getattr(self, name) not in (None, "") and not takes.get(name, method == "reveal"):
                raise OptionError(f"{name}={quote(getattr(self, name))} has no meaning for method {method!r}.")
        extra = EXTRA_MASKS.get(method, 0) if self.extra_masks is None else self.extra_masks
        self._set("extra_masks", check_integer("extra_masks", extra, 0, MAX_BLANK_TOKENS))
        self._set("policy", self.policy or ("path-selection" if self.beams or self.search else "serial"))
        super().__post_init__()


@dataclass(frozen=True)
class DecodeSettings(OrderSettings):
    """And how each token is drawn."""

    temperature: float = 0.0
    top_p: float = 1.0
    refine: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set("temperature", check_number("temperature", self.temperature, 0, 100))
        self._set("top_p", check_number("top_p", self.top_p, 0, 1))
        if self.top_p == 0:
            raise OptionError("top_p must be above 0; got 0. For the likeliest token alone, use temperature 0.")
        self._set("refine", check_integer("refine", self.refine, 0, 100))


@dataclass(frozen=True)
class FillSettings(DecodeSettings):
    top: int | None = None
    trace: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.top is not None:
            self._set("top", check_integer("top", self.top, 1, MAX_TOP))


@dataclass(frozen=True)
class GenerateSettings(FillSettings):
    policy: str | Callable[..., Any] = ""  # Mask-Predict, or path selection if its options are given
    length_beam: int = 3
    min_length: int = 1
    max_length: int | None = None

    def __post_init__(self) -> None:
        self._set("policy", self.policy or ("path-selection" if self.beams or self.search else "mask-predict"))
        super().__post_init__()
        self._set("length_beam", check_integer("length_beam", self.length_beam, 1, MAX_BEAMS))
        self._set("min_length", max(1, check_integer("min_length", self.min_length, 0)))
        if self.max_length is not None:
            self._set("max_length", check_integer("max_length", self.max_length, self.min_length))


@dataclass(frozen=True)
class RewriteSettings(DecodeSettings):
    temperature: float = 0.5
    top_p: float = 0.9
    rate: float = 0.3
    novelty: float | None = None
    guide: bool = False
    unit: str = "word"
    keep: tuple[str, ...] = ("punctuation", "numbers", "negations")
    language: str = "en"
    protect: tuple[str, ...] = ()
    protect_regex: tuple["regex.Pattern[str]", ...] = ()
    protect_list: tuple[str, ...] = ()
    auto_protect: bool = True
    avoid: tuple[str, ...] = ()
    replace: tuple[str, ...] = ()
    mentions: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    redact: tuple[str, ...] = ()
    redact_regex: tuple["regex.Pattern[str]", ...] = ()
    entity_model: str | None = None
    exemplar: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set("rate", check_number("rate", self.rate, 0, 1))
        novelty = (GUIDED_NOVELTY if self.guide else NOVELTY) if self.novelty is None else self.novelty
        self._set("novelty", check_number("novelty", novelty, 0, 1))
        check_choice("unit", self.unit, UNITS)
        check_choice("language", self.language, DEFAULT_MODELS)
        self._set("keep", _kinds(self.keep))
        self._set("protect", as_strings("protect", self.protect))
        self._set("avoid", as_strings("avoid", self.avoid))
        for name in ("protect_regex", "redact_regex"):
            self._set(name, as_patterns(name, getattr(self, name)))
        for name in ("protect_list", "replace", "redact"):
            self._set(name, as_names(name, getattr(self, name)))
        for name in self.protect_list:
            check_choice("protect_list", name, PROTECT_LISTS)
        for label in set(self.replace) & set(self.redact):
            raise OptionError(f"The label {quote(label)} is in both replace and redact. Give it to one.")
        self._set("mentions", self._mentions())
        self._set("entity_model", self._entity_model())
        if self.exemplar is not None:
            self._check_exemplar()

    def _check_exemplar(self) -> None:
        check_exemplar(self.exemplar)
        names = "guide", "protect", "protect_regex", "protect_list", "replace", "redact", "redact_regex", "entity_model"
        for name in (name for name in names if getattr(self, name)):
            raise OptionError(f"An exemplar replaces the whole text, so {name} cannot go with it.")

    def _mentions(self) -> dict[str, tuple[str, ...]]:
        if not isinstance(self.mentions or {}, Mapping):
            raise OptionError(f"mentions must map each label to a list of strings; got {quote(self.mentions)}.")
        given = {}
        for label, names in (self.mentions or {}).items():
            if str(label) not in self.replace:
                raise OptionError(f"There are mentions for {quote(label)}, which is not in replace. Add it there.")
            given[str(label)] = tuple(sorted({" ".join(name.split()) for name in as_strings("mentions", names)} - {""}))
            if not given[str(label)]:
                raise OptionError(f"The list of mentions for {quote(label)} is empty.")
        return given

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
        return as_model_name("entity_model", self.entity_model or DEFAULT_ENTITY_MODEL)


@dataclass(frozen=True)
class CorpusSettings(Settings):
    """What `synth` reads, and what it writes beside the new text."""

    n: int = 1
    text_column: tuple[str, ...] = ()
    spans_column: tuple[str, ...] = ()
    tokens_column: str | None = None
    tags_column: tuple[str, ...] = ()
    outside_tag: str | int | None = None
    label_column: str | None = None
    copy_column: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    column_prefix: str = ""
    details: bool = False
    edits: bool = False
    include_original: bool = False
    limit: int | None = None
    skip_bad: bool = False
    escape_formulas: bool = False
    input_format: str | None = None
    output_format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    header_row: int | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        self._set("n", check_integer("n", self.n, 1, MAX_VARIANTS))
        for name in ("text_column", "spans_column", "tags_column", "copy_column", "columns"):
            self._set(name, as_strings(name, getattr(self, name)))
        for name, low in (("limit", 1), ("header_row", 1)):
            if getattr(self, name) is not None:
                self._set(name, check_integer(name, getattr(self, name), low))
        for name in ("input_format", "output_format"):
            if getattr(self, name) is not None:
                check_choice(name, getattr(self, name), FORMATS)
        if self.encoding is not None:
            try:
                "a".encode(self.encoding)
            except (LookupError, TypeError, ValueError):
                raise OptionError(f"Unknown encoding {quote(self.encoding)}. Try utf-8, utf-16 or cp1252.") from None
        if self.delimiter is not None:
            self._set("delimiter", "\t" if self.delimiter in ("tab", "\\t") else self.delimiter)
            if not isinstance(self.delimiter, str) or len(self.delimiter) != 1 or self.delimiter in '"\r\n':
                raise OptionError(f"delimiter must be one character, or 'tab'; got {quote(self.delimiter)}.")


@dataclass(frozen=True)
class SourceSettings(CorpusSettings):
    """What `generate` reads. Its sources are the `text_column`."""

    reference_column: str | None = None


def _kinds(value: object) -> tuple[str, ...]:
    named = as_names("keep", value)
    for kind in named:
        check_choice("keep", kind, (*KINDS, "none"))
    if "none" in named and len(named) > 1:
        raise OptionError(f"keep cannot have 'none' beside other kinds; got {quote(value)}.")
    return tuple(kind for kind in KINDS if kind in named)
