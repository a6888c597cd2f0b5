"""The flags that commands share. Each has the name and the default of its Python option."""

from typing import Annotated, Any

import typer

from maskwright.errors import OptionError, quote
from maskwright.settings import DEFAULT_RADIUS, POLICIES


def flag(panel: str | None, help: str, *names: str, **extra: Any) -> Any:
    return typer.Option(*names, help=help, rich_help_panel=panel, **extra)


Model = Annotated[str | None, flag(None, "A model's hub name or folder. The default depends on --language.")]
Language = Annotated[str, flag("Model", "en, de, es, fr, zh or other. Chooses the default model and word lists.")]
Device = Annotated[str, flag("Model", "auto, cpu, cuda, cuda:N or mps.")]
Precision = Annotated[str, flag("Model", "auto, fp32, bf16 or int8. fp32 also turns the approximate cache off.")]
TrustRemoteCode = Annotated[bool, flag("Model", "Let the model run code from its repository.", "--trust-remote-code")]

Policy = Annotated[str, flag("Decoding", f"The order of filling: {', '.join(POLICIES)}.")]
Radius = Annotated[
    int | None, flag("Decoding", f"For spaced: tokens between two commits of a pass ({DEFAULT_RADIUS}).")
]
Steps = Annotated[int | None, flag("Decoding", "For the other policies: finish in this many passes.")]
PerStep = Annotated[int | None, flag("Decoding", "For the ordered policies: tokens committed in each pass.")]
Temperature = Annotated[float, flag("Decoding", "0 takes the likeliest token; higher is bolder.")]
TopP = Annotated[float, flag("Decoding", "Draw among the likeliest tokens that make up this share.")]
Refine = Annotated[int, flag("Decoding", "Rounds of masking the weakest new tokens again.")]
Seed = Annotated[str, flag("Decoding", "A whole number, or 'none' for a fresh one.", metavar="N")]
Debug = Annotated[bool, flag(None, "Show a traceback with an error.", "--debug")]

MODEL_OPTIONS = ("model", "language", "device", "precision", "trust_remote_code")


def parse_seed(seed: str) -> int | None:
    if seed.lower() == "none":
        return None
    if not seed.isdecimal():
        raise OptionError(f"seed must be a whole number of at least 0, or 'none'; got {quote(seed)}.")
    return int(seed)
