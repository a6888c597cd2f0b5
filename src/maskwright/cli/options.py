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
    OrderSettings,
)

T = TypeVar("T")

# The panels of a command's help.
COLUMNS, DECODING, INPUT, MODEL, OUTPUT = "Columns and labels", "Decoding", "Reading the input", "Model", "Output"


def flag(panel: str | None, help: str, *names: str, **extra: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel=panel, **extra)


Model = Annotated[str | None, flag(None, "A model's hub name or folder. The default depends on --language.")]
Language = Annotated[str, flag(MODEL, "en, de, es, fr, zh or other. Chooses the default model and word lists.")]
Device = Annotated[str, flag(MODEL, "auto, cpu, cuda, cuda:N or mps.")]
Precision = Annotated[str, flag(MODEL, "auto, fp32, bf16 or int8.")]
Speed = Annotated[str | None, flag(MODEL, "exact, balanced or fast.", show_default="balanced; with fp32, exact")]
TrustRemoteCode = Annotated[bool, flag(MODEL, "Let the model run code from its repository.", "--trust-remote-code")]

Policy = Annotated[str, flag(DECODING, f"The order of filling: {', '.join(POLICIES)}.")]
Radius = Annotated[
    int | None,
    flag(DECODING, f"For spaced: tokens between two commits of a pass ({DEFAULT_RADIUS}; fast, {SPEEDS['fast']})."),
]
Steps = Annotated[int | None, flag(DECODING, "For the other policies: finish in this many passes.")]
PerStep = Annotated[int | None, flag(DECODING, "For the ordered policies: tokens committed in each pass.")]
Beams = Annotated[int | None, flag(DECODING, f"For path-selection and token-beam: states kept ({DEFAULT_BEAMS}).")]
Search = Annotated[str | None, flag(DECODING, "For path-selection: swap (the default) or exact.")]
Temperature = Annotated[float, flag(DECODING, "0 takes the likeliest token; higher is bolder.")]
TopP = Annotated[float, flag(DECODING, "Draw among the likeliest tokens that make up this share.")]
Refine = Annotated[int, flag(DECODING, "Rounds of masking the weakest new tokens again.")]
Seed = Annotated[str, flag(DECODING, "A whole number, or 'none' for a fresh one.", metavar="N")]
Method = Annotated[str | None, flag(None, f"{', '.join(METHODS)}, or a policy.", show_default=DEFAULT_METHOD)]
ExtraMasks = Annotated[int | None, flag(DECODING, "For pll-ahead (2) and left-to-right (0): masks after the token.")]
RevealPolicy = Annotated[str | None, flag(DECODING, f"For reveal, the order: {', '.join(REVEAL_POLICIES)}.")]
Debug = Annotated[bool, flag(None, "Show a traceback with an error.", "--debug")]

Names = list[str] | None
TokensColumn = Annotated[str | None, flag(COLUMNS, "A list of tokens; in CoNLL, a number.")]
TagsColumn = Annotated[Names, flag(COLUMNS, "The tokens' tags (ner_tags); in CoNLL, a number.")]
OutsideTag = Annotated[str | None, flag(COLUMNS, "The tag of unlabelled tokens (O, or 0).")]
Limit = Annotated[int | None, flag(INPUT, "Read only the first N rows.", metavar="N")]
InputFormat = Annotated[str | None, flag(INPUT, f"{', '.join(FORMATS)}.")]
Encoding = Annotated[str | None, flag(INPUT, "Such as cp1251. UTF-8, UTF-16 and Windows-1252 are found.")]
Delimiter = Annotated[str | None, flag(INPUT, "The character between cells, or 'tab'.")]
HeaderRow = Annotated[int | None, flag(INPUT, "The header's line, from 1.")]
Sheet = Annotated[str | None, flag(INPUT, "The sheet of a workbook.")]
SkipBad = Annotated[bool, flag(INPUT, "Leave out bad rows.", "--skip-bad")]
Columns = Annotated[Names, flag(OUTPUT, "The input's columns that go out, with commas between.")]
ColumnPrefix = Annotated[str, flag(OUTPUT, "Put this before the names of added columns.")]
EscapeFormulas = Annotated[bool, flag(OUTPUT, "In CSV, put ' before cells that are formulas.", "--escape-formulas")]
OutputFormat = Annotated[str | None, flag(OUTPUT, f"{', '.join(FORMATS)}.")]
Force = Annotated[bool, flag(OUTPUT, "Replace the output, and discard a stopped run that differs.", "--force")]

MODEL_OPTIONS = ("model", "language", "device", "precision", "trust_remote_code")


def settings_of(kind: type[T], flags: Mapping[str, Any]) -> T:
    """The settings of one kind among a command's flags. A flag that is not given leaves the default."""
    names = {field.name for field in fields(kind)}  # type: ignore[arg-type]
    return kind(**{name: value for name, value in flags.items() if name in names and value is not None})


def options_of(kind: type[OrderSettings], flags: Mapping[str, Any]) -> dict[str, Any]:
    """The options of `fill` or `score` among a command's flags, checked, with a fresh seed drawn once."""
    options = {field.name: flags[field.name] for field in fields(kind)} | {"seed": parse_seed(flags["seed"])}
    return options | {"seed": kind.from_options(options).seed}


def parse_seed(seed: str) -> int | None:
    if seed.lower() == "none":
        return None
    if not seed.isdecimal():
        raise OptionError(f"seed must be a whole number of at least 0, or 'none'; got {quote(seed)}.")
    return int(seed)
