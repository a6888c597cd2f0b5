"""The keywords of the functions and methods, for editors and type checkers. `make format` writes this file."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypedDict


class OrderOptions(TypedDict, total=False):
    seed: int | None
    policy: str | Callable[..., Any]
    radius: int | None
    steps: int | None
    per_step: int | None
    beams: int | None
    search: str | None


class ScoreOptions(OrderOptions, total=False):
    method: str | None
    extra_masks: int | None
    spacing: int | None


class DecodeOptions(OrderOptions, total=False):
    temperature: float
    top_p: float
    refine: int


class FillOptions(DecodeOptions, total=False):
    top: int | None
    trace: bool


class GenerateOptions(FillOptions, total=False):
    min_length: int
    max_length: int | None
    length_beam: int
    length_penalty: float
    no_repeat: int | None
    require: str | Iterable[str]
    require_column: str | Iterable[str]


class RewriteOptions(DecodeOptions, total=False):
    goal: str
    language: str
    redact: str | Iterable[str]
    redact_regex: str | re.Pattern[str] | Iterable[str | re.Pattern[str]]
    surrogates: str
    key_file: str | os.PathLike[str] | None
    date_order: str | None
    rate: float
    keep: str | Iterable[str]
    protect: str | Iterable[str]
    protect_regex: str | re.Pattern[str] | Iterable[str | re.Pattern[str]]
    protect_list: str | Iterable[str]
    auto_protect: bool
    entity_model: str | os.PathLike[str] | None
    avoid: str | Iterable[str]
    replace: str | Iterable[str]
    mentions: Mapping[str, Iterable[str]]
    phrases: bool
    checker: str | os.PathLike[str]
    max_run: int | None
    novelty: float | None
    guide: bool
    unit: str
    exemplar: str | Iterable[str] | None
    hide: str | Iterable[str]
    allow: str | Iterable[str]
    allow_file: str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
    detector: str | os.PathLike[str]
    profile: str | None
    teacher: str | os.PathLike[str]
    relabel: bool


class DetectOptions(TypedDict, total=False):
    language: str
    hide: str | Iterable[str]
    allow: str | Iterable[str]
    allow_file: str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
    detector: str | os.PathLike[str]
    profile: str | None
    device: str
    precision: str
    trust_remote_code: bool


class DeidentifyOptions(DetectOptions, total=False):
    redact: str | Iterable[str]
    redact_regex: str | re.Pattern[str] | Iterable[str | re.Pattern[str]]
    surrogates: str
    key_file: str | os.PathLike[str] | None
    date_order: str | None
