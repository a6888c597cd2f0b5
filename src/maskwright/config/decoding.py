"""The options of decoding, and of `fill`, `generate` and `score`."""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

from maskwright.config.checks import check_integer, choice, integer, number, strings
from maskwright.config.limits import MAX_BEAMS, MAX_BLANK_TOKENS, MAX_STEPS, MAX_TOP
from maskwright.config.option import COLUMNS, DECODING, Settings, hashed, option
from maskwright.errors import OptionError, quote

DEFAULT_RADIUS, FAST_RADIUS, TARGET_RADIUS, DEFAULT_STEPS, DEFAULT_BEAMS = 8, 4, 2, 10, 3
TARGET_BEAMS = 4  # for a generator that writes left to right

# Each policy, and the options that it reads.
POLICIES = {
    "confident": (),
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
# Scoring reveals the true tokens. They have no runners-up to search, and are never masked again.
REVEAL_POLICIES = {name: reads for name, reads in POLICIES.items() if name != "token-beam"} | {
    "path-selection": ("steps", "per_step", "beams", "search")
}
METHODS = ("pll", "pll-word", "pll-ahead", "left-to-right", "reveal")
DEFAULT_METHOD = "pll-ahead"
EXTRA_MASKS = {"pll-ahead": 2, "left-to-right": 0}  # the methods that take extra masks, and their defaults
_POLICY_OPTIONS = ("radius", "steps", "per_step", "beams", "search")

PolicyLike = str | Callable[..., Any]
_decoding = partial(option, panel=DECODING)


def _policy_option(default: str, help: str, policies: Mapping[str, Any], shown_default: str | None = None) -> Any:
    named = choice(policies)
    return _decoding(
        default,
        f"{help}: {', '.join(policies)}.",
        lambda name, value: value if callable(value) else named(name, value),
        shown_default=shown_default,
        keyword_type="str | Callable[..., Any]",
        record=lambda value: getattr(value, "__qualname__", type(value).__qualname__) if callable(value) else value,
    )


def _parse_seed(text: str) -> int | None:
    if text.lower() == "none":
        return None
    if not text.isdecimal():
        raise OptionError(f"seed must be a whole number of at least 0, or 'none'; got {quote(text)}.")
    return int(text)


@dataclass(frozen=True)
class SeedSettings(Settings):
    seed: int | None = _decoding(0, "A number, or 'none' for a random one.", integer(0), metavar="N", parse=_parse_seed)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.seed is None:
            self._set("seed", secrets.randbits(32))


@dataclass(frozen=True)
class OrderSettings(SeedSettings):
    """The order in which masks are filled."""

    _POLICIES: ClassVar[Mapping[str, tuple[str, ...]]] = POLICIES

    policy: PolicyLike = _policy_option("spaced", "The order of filling", POLICIES)
    radius: int | None = _decoding(
        None,
        "For spaced: the fewest tokens between two masks that one pass fills.",
        integer(0),
        shown_default=f"{DEFAULT_RADIUS}; fast, {FAST_RADIUS}",
    )
    steps: int | None = _decoding(None, "For the other policies: finish in this many passes.", integer(1, MAX_STEPS))
    per_step: int | None = _decoding(None, "For the ordered policies: masks to fill in each pass.", integer(1))
    beams: int | None = _decoding(
        None,
        "For path-selection and token-beam: the beam size.",
        integer(1, MAX_BEAMS),
        shown_default=str(DEFAULT_BEAMS),
    )
    search: str | None = _decoding(None, "For path-selection: swap (the default) or exact.", choice(["swap", "exact"]))

    def __post_init__(self) -> None:
        super().__post_init__()
        read = () if callable(self.policy) else self._POLICIES[self.policy]
        steps = None if "per_step" in read else DEFAULT_STEPS
        defaults = {"radius": DEFAULT_RADIUS, "steps": steps, "beams": DEFAULT_BEAMS, "search": "swap"}
        for name in _POLICY_OPTIONS:
            if (value := getattr(self, name)) is None:
                self._set(name, defaults.get(name) if name in read else None)
            elif name not in read:
                readers = ", ".join(policy for policy, reads in self._POLICIES.items() if name in reads)
                raise OptionError(
                    f"{name}={value} has no meaning for policy {quote(self.policy)}; it is for {readers}."
                )
        if self.steps and self.per_step:
            raise OptionError(f"Give steps or per_step, not both; got {self.steps} and {self.per_step}.")


@dataclass(frozen=True)
class ScoreSettings(OrderSettings):
    _POLICIES = REVEAL_POLICIES

    policy: PolicyLike = _policy_option("", "For reveal, the order", REVEAL_POLICIES)
    method: str | None = option(None, f"{', '.join(METHODS)}, or a policy.", shown_default=DEFAULT_METHOD)
    extra_masks: int | None = _decoding(
        None, "For pll-ahead (2) and left-to-right (0): masks after the scored token.", integer(0, MAX_BLANK_TOKENS)
    )
    spacing: int | None = option(
        None,
        "For the pll methods: score tokens this far apart in one pass. Faster on long texts, and approximate. Try 48.",
        integer(2),
    )

    def __post_init__(self) -> None:
        method = self.method or ("reveal" if self.policy or self.beams or self.search else DEFAULT_METHOD)
        if _method_or_policy("method", method) not in METHODS:
            if self.policy and self.policy != method:
                raise OptionError(f"method {quote(method)} and policy {quote(self.policy)} differ. Give one.")
            self._set("policy", method)
            method = "reveal"
        self._set("method", method)
        takes = {
            "extra_masks": method in EXTRA_MASKS,
            "per_step": method in ("left-to-right", "reveal"),
            "spacing": method.startswith("pll"),
        }
        for name in ("policy", *_POLICY_OPTIONS, "extra_masks", "spacing"):
            if getattr(self, name) not in (None, "") and not takes.get(name, method == "reveal"):
                raise OptionError(f"{name}={quote(getattr(self, name))} has no meaning for method {method!r}.")
        if self.extra_masks is None:
            self._set("extra_masks", EXTRA_MASKS.get(method, 0))
        self._set("policy", self.policy or ("path-selection" if self.beams or self.search else "serial"))
        super().__post_init__()
        if self.spacing and self.spacing <= (masks := 1 + (self.extra_masks or 0)):
            raise OptionError(f"spacing={self.spacing} would mask the whole text. It must be more than {masks}.")


_method_or_policy = choice(dict.fromkeys([*METHODS, *REVEAL_POLICIES]))


@dataclass(frozen=True)
class SamplingSettings(Settings):
    temperature: float = _decoding(0.0, "0 takes the likeliest token; higher varies more.", number(0, 100))
    top_p: float = _decoding(1.0, "Sample among the likeliest tokens that have this much probability.", number(0, 1))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.top_p == 0:
            raise OptionError("top_p must be above 0; got 0. For the likeliest token alone, use temperature 0.")


@dataclass(frozen=True)
class DecodeSettings(SamplingSettings, OrderSettings):
    """The order, and how each token is sampled."""

    refine: int = _decoding(0, "Rounds of masking the least likely new tokens again.", integer(0, 100))


@dataclass(frozen=True)
class ResultSettings(Settings):
    top: int | None = option(None, "Show the K best results, with their scores.", integer(1, MAX_TOP), metavar="K")
    trace: bool = option(False, "Show the text after each pass.")


@dataclass(frozen=True)
class FillSettings(ResultSettings, DecodeSettings):
    policy: PolicyLike = _policy_option(
        "", "The order of filling", POLICIES, "confident; with --radius, or a speed other than balanced, spaced"
    )

    def __post_init__(self) -> None:
        self._set("policy", self.policy or ("confident" if self.radius is None else "spaced"))
        super().__post_init__()


@dataclass(frozen=True)
class LengthSettings(Settings):
    min_length: int = _decoding(1, "The fewest tokens to write.", integer(0))
    max_length: int | None = _decoding(None, "The most tokens to write.")

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set("min_length", max(1, self.min_length))
        if self.max_length is not None:
            self._set("max_length", check_integer("max_length", self.max_length, self.min_length))


@dataclass(frozen=True)
class GenerateSettings(LengthSettings, FillSettings):
    """The options of `generate`, for a model that writes in any order."""

    policy: PolicyLike = _policy_option(
        "",
        "With the order any, the order of filling",
        POLICIES,
        f"spaced, with radius {TARGET_RADIUS}; with --steps or --speed exact, mask-predict; "
        "with --beams, path-selection",
    )
    length_beam: int = _decoding(3, "With the order any: lengths to try side by side.", integer(1, MAX_BEAMS))

    def __post_init__(self) -> None:
        implied = "path-selection" if self.beams or self.search else "mask-predict" if self.radius is None else "spaced"
        self._set("policy", self.policy or implied)
        super().__post_init__()


@dataclass(frozen=True)
class LeftToRightSettings(LengthSettings, ResultSettings, SamplingSettings, SeedSettings):
    """The options of `generate`, for a model that writes left to right."""

    beams: int = _decoding(
        TARGET_BEAMS,
        "The beam size; 1 is greedy. With a temperature, the number of samples to choose from.",
        integer(1, MAX_BEAMS),
        shown_default=f"{TARGET_BEAMS}; 1 with --temperature or --speed fast",
        keyword_type="int | None",
    )
    length_penalty: float = _decoding(
        1.5, "A text's log-probability is divided by its length to this power, so more is longer.", number(0, 4)
    )
    no_repeat: int | None = _decoding(
        None,
        "Never repeat a run of this many words, unless the source does. 0 allows all.",
        integer(0, 100),
        shown_default="what the training targets seldom repeat",
    )
    require: tuple[str, ...] = _decoding(
        (), "A phrase that every text must have. May repeat.", strings, metavar="PHRASE", record=hashed
    )
    require_column: tuple[str, ...] = option(
        (), "A column with a phrase that its row's text must have. May repeat.", strings, panel=COLUMNS
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set("beams", max(self.beams, self.top or 1))
