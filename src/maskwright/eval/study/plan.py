"""Read and validate a study file."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from maskwright.config.checks import check_integer, choice, number, strings, suggest
from maskwright.config.evaluation import DEFAULT_LEARNER
from maskwright.config.model import ModelSettings
from maskwright.config.training import AdaptSettings, TrainSettings
from maskwright.errors import InputError, OptionError, quote
from maskwright.io.textfile import TextFile
from maskwright.rewrite.goals import make_goal
from maskwright.rewrite.goals.free import Free

FORMAT_VERSION = 1
# Every study has these two baselines: the texts with their masked tokens deleted, and the real texts.
CORRUPTED, REAL = "corrupted", "real"
USES = ("tagging", "multi-label", "authorship")
_PAPER_OPTIONS = {"unit": "token", "novelty": 0, "temperature": 0, "auto_protect": False}  # as in Micheletti et al.

T = TypeVar("T")


class Mode(NamedTuple):
    name: str
    rate: float
    keep: str


@dataclass(frozen=True)
class CorpusEntry:
    name: str
    train: str
    test: str | None = None
    text_column: str = "text"
    use: str | None = None
    label_column: str = "label"
    teacher: str | None = None  # for use = "tagging": a corpus with spans, which trains the teacher
    spans_column: str | None = None  # in the teacher's corpus

    def __post_init__(self) -> None:
        if self.use is not None:
            choice(USES)("use", self.use)
            for key in ("test", "teacher") if self.use == "tagging" else ("test",):
                if not getattr(self, key):
                    raise OptionError(f"use {self.use!r} needs the key {key!r}.")


@dataclass(frozen=True)
class ModelEntry:
    name: str
    model: str
    kind: str = "masked"
    train: Mapping[str, Any] | None = None

    def __post_init__(self) -> None:
        choice(["masked", "causal"])("kind", self.kind)
        if self.name in (CORRUPTED, REAL):
            raise OptionError(f"The name {self.name!r} is reserved for a baseline that every study has.")
        if self.kind == "causal" and self.train is None:
            raise OptionError("A causal model must be trained first. Give it a key such as train = {epochs = 3}.")
        self.training(0)  # validates the table

    def training(self, seed: int) -> TrainSettings:
        kind = AdaptSettings if self.kind == "masked" else TrainSettings
        return _build(kind, {"seed": seed, **_table("train", self.train or {})}, "train")


@dataclass(frozen=True)
class Plan:
    corpora: Sequence[CorpusEntry]
    models: Sequence[ModelEntry]
    format_version: int = FORMAT_VERSION
    texts: int = 100
    tokens: int = 128
    seed: int = 0
    rates: Sequence[float] = ()
    keep: Sequence[str] = ()
    rewrite: Mapping[str, Any] = field(default_factory=dict)
    encoder: str = DEFAULT_LEARNER
    learner_steps: int = 300
    teacher_steps: int = 600

    def __post_init__(self) -> None:
        for key, low in (("texts", 2), ("tokens", 4), ("seed", 0), ("learner_steps", 1), ("teacher_steps", 1)):
            check_integer(key, getattr(self, key), low)
        if not isinstance(self.rates, list | tuple) or not (self.rates or self.keep):
            raise OptionError(f"Give a list of rates, or of keep modes, or both; got rates = {quote(self.rates)}.")
        if own := {"rate", "keep", "seed", "replace", "redact", "redact_regex"} & set(_table("rewrite", self.rewrite)):
            raise OptionError(f"[rewrite] cannot set {min(own)!r}. The study's own keys say what is masked.")
        for group in (self.corpora, self.models, self.modes):
            names = [entry.name for entry in group]
            for name in names:
                if not re.fullmatch(r"\w[\w.+\-]{0,59}", name):
                    raise OptionError(f"A name goes into file names: use letters, digits and -; got {quote(name)}.")
                if names.count(name) > 1:
                    raise OptionError(f"The name {quote(name)} is used twice.")
        if not self.corpora or not any(entry.kind == "masked" for entry in self.models):
            raise OptionError("A study needs at least one of [[corpora]], and one of [[models]] that is masked.")
        for mode in self.modes:
            self.settings(mode)  # validates the options

    @property
    def modes(self) -> list[Mode]:
        rates = [number(0.01, 1)("Each rate", rate) for rate in self.rates]
        kept = [Mode("keep-" + re.sub(r"\W+", "+", kinds), 1.0, kinds) for kinds in strings("keep", self.keep)]
        return [Mode(f"random-{rate:g}", rate, "none") for rate in rates] + kept

    @property
    def mask_model(self) -> str:
        """The first masked model. Its tokenizer measures length, and masks the corrupted and the causal texts."""
        return next(entry.model for entry in self.models if entry.kind == "masked")

    def options(self, mode: Mode) -> dict[str, Any]:
        return {**_PAPER_OPTIONS, **self.rewrite, "rate": mode.rate, "keep": mode.keep, "seed": self.seed}

    def call_options(self, mode: Mode) -> dict[str, Any]:
        """The options with their goal. A stored result is keyed by the options alone."""
        return {"goal": Free.name, **self.options(mode)}

    def settings(self, mode: Mode) -> Free:
        goal = make_goal(self.call_options(mode), ModelSettings())
        assert isinstance(goal, Free)  # no other goal takes the paper's options
        return goal


def read_plan(path: Path) -> Plan:
    try:
        with TextFile(path, str(path), advice="Save it as UTF-8").open() as file:
            table = tomllib.loads(file.read(1 << 20))
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"{path} cannot be read as TOML: {getattr(error, 'strerror', None) or error}.") from error
    try:
        if check_integer("format_version", table.get("format_version", 1), 1) > FORMAT_VERSION:
            raise OptionError("It is for a newer maskwright. Upgrade.")
        for key, kind in (("corpora", CorpusEntry), ("models", ModelEntry)):
            if not isinstance(table.get(key, []), list):
                raise OptionError(f"Write each of the {key} under [[{key}]], with two brackets.")
            if key in table:
                table[key] = [_build(kind, _table(key, entry), f"[[{key}]]") for entry in table[key]]
        return _build(Plan, table, "the study")
    except OptionError as error:
        raise OptionError(f"{path}: {error}") from error


def _table(key: str, value: Any) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise OptionError(f"{key} must be a table; got {quote(value)}.")
    return value


def _build(kind: type[T], table: Mapping[str, Any], where: str) -> T:
    known = {entry.name: entry for entry in fields(kind)}  # type: ignore[arg-type]
    for key, value in table.items():
        if key not in known:
            hint = suggest(key, known) or f"The keys are {', '.join(known)}."
            raise OptionError(f"Unknown key {quote(key)} in {where}. {hint}")
        if known[key].type in (str, str | None) and not isinstance(value, str):
            raise OptionError(f"{key} in {where} must be a string; got {quote(value)}.")
    for key, entry in known.items():
        if key not in table and entry.default is MISSING and entry.default_factory is MISSING:
            raise OptionError(f"The key {key!r} is missing in {where}.")
    return kind(**table)
