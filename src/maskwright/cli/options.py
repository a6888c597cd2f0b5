"""The flags that commands share. Each has the name and the default of its Python option."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Annotated, Any, TypeVar

import typer

from maskwright.errors import OptionError, quote
from maskwright.settings import (
    DEFAULT_BEAMS,
    DEFAULT_METHOD,
    DEFAULT_RADIUS,
    FORMATS,
    METHODS,
    POLICIES,
    REVEAL_POLICIES,
    SPEEDS,
    ScoreSettings,
)

T = TypeVar("T")


def flag(panel: str | None, help: str, *names: str, **extra: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel=panel, **extra)


Model = Annotated[str | None, flag(None, "A model's hub name or folder. The default depends on --language.")]
Language = Annotated[str, flag("Model", "en, de, es, fr, zh or other. Chooses the default model and word lists.")]
Device = Annotated[str, flag("Model", "auto, cpu, cuda, cuda:N or mps.")]
Precision = Annotated[str, flag("Model", "auto, fp32, bf16 or int8.")]
Speed = Annotated[str | None, flag("Model", "exact, balanced or fast.", show_default="balanced; with fp32, exact")]
TrustRemoteCode = Annotated[bool, flag("Model", "Let the model run code from its repository.", "--trust-remote-code")]

Policy = Annotated[str, flag("Decoding", f"The order of filling: {', '.join(POLICIES)}.")]
Radius = Annotated[
    int | None,
    flag("Decoding", f"For spaced: tokens between two commits of a pass ({DEFAULT_RADIUS}; fast, {SPEEDS['fast']})."),
]
Steps = Annotated[int | None, flag("Decoding", "For the other policies: finish in this many passes.")]
PerStep = Annotated[int | None, flag("Decoding", "For the ordered policies: tokens committed in each pass.")]
Beams = Annotated[int | None, flag("Decoding", f"For path-selection and token-beam: states kept ({DEFAULT_BEAMS}).")]
Search = Annotated[str | None, flag("Decoding", "For path-selection: swap (the default) or exact.")]
Temperature = Annotated[float, flag("Decoding", "0 takes the likeliest token; higher is bolder.")]
TopP = Annotated[float, flag("Decoding", "Draw among the likeliest tokens that make up this share.")]
Refine = Annotated[int, flag("Decoding", "Rounds of masking the weakest new tokens again.")]
Seed = Annotated[str, flag("Decoding", "A whole number, or 'none' for a fresh one.", metavar="N")]
Method = Annotated[str | None, flag(None, f"{', '.join(METHODS)}, or a policy.", show_default=DEFAULT_METHOD)]
ExtraMasks = Annotated[int | None, flag("Decoding", "For pll-ahead (2) and left-to-right (0): masks after the token.")]
RevealPolicy = Annotated[str | None, flag("Decoding", f"For reveal, the order: {', '.join(REVEAL_POLICIES)}.")]
Debug = Annotated[bool, flag(None, "Show a traceback with an error.", "--debug")]

Names = list[str] | None
_IN = "Reading the input"
TokensColumn = Annotated[str | None, flag("Columns and labels", "A list of tokens; in CoNLL, a number.")]
TagsColumn = Annotated[Names, flag("Columns and labels", "The tokens' tags (ner_tags); in CoNLL, a number.")]
OutsideTag = Annotated[str | None, flag("Columns and labels", "The tag of unlabelled tokens (O, or 0).")]
Limit = Annotated[int | None, flag(_IN, "Read only the first N rows.", metavar="N")]
InputFormat = Annotated[str | None, flag(_IN, f"{', '.join(FORMATS)}.")]
Encoding = Annotated[str | None, flag(_IN, "Such as cp1251. UTF-8, UTF-16 and Windows-1252 are found.")]
Delimiter = Annotated[str | None, flag(_IN, "The character between cells, or 'tab'.")]
HeaderRow = Annotated[int | None, flag(_IN, "The header's line, from 1.")]
Sheet = Annotated[str | None, flag(_IN, "The sheet of a workbook.")]
SkipBad = Annotated[bool, flag(_IN, "Leave out bad rows.", "--skip-bad")]
_OUT = "Output"
Columns = Annotated[Names, flag(_OUT, "The input's columns that go out, with commas between.")]
ColumnPrefix = Annotated[str, flag(_OUT, "Put this before the names of added columns.")]
EscapeFormulas = Annotated[bool, flag(_OUT, "In CSV, put ' before cells that are formulas.", "--escape-formulas")]
OutputFormat = Annotated[str | None, flag(_OUT, f"{', '.join(FORMATS)}.")]
Force = Annotated[bool, flag(_OUT, "Replace the output, and discard a stopped run that differs.", "--force")]

MODEL_OPTIONS = ("model", "language", "device", "precision", "trust_remote_code")


def settings_of(kind: type[T], flags: Mapping[str, Any]) -> T:
    """The settings of one kind among a command's flags. A flag that is not given leaves the default."""
    names = {field.name for field in fields(kind)}  # type: ignore[arg-type]
    return kind(**{name: value for name, value in flags.items() if name in names and value is not None})


def score_options(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The options of `score` among a command's flags, checked, with a fresh seed drawn once."""
    options = {field.name: flags[field.name] for field in fields(ScoreSettings)} | {"seed": parse_seed(flags["seed"])}
    return options | {"seed": ScoreSettings.from_options(options).seed}


def parse_seed(seed: str) -> int | None:
    if seed.lower() == "none":
        return None
    if not seed.isdecimal():
        raise OptionError(f"seed must be a whole number of at least 0, or 'none'; got {quote(seed)}.")
    return int(seed)
