"""The `maskwright` command. Nothing here imports torch until a model is needed."""

import atexit
import gc
import io
import os
import sys
from itertools import pairwise
from typing import Annotated

import typer

from maskwright._version import __version__
from maskwright.cli import display
from maskwright.cli.deidentify import deidentify, detect
from maskwright.cli.embed import embed
from maskwright.cli.evaluate import harness, report, study
from maskwright.cli.fill import fill
from maskwright.cli.generate import generate
from maskwright.cli.play import play
from maskwright.cli.predict import predict
from maskwright.cli.score import score
from maskwright.cli.synth import synth
from maskwright.cli.train import train
from maskwright.errors import MaskwrightError, quote

__all__ = ["main"]

_app = typer.Typer(pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]})
_app.command()(synth)
_app.command()(deidentify)
_app.command()(detect)
_app.command()(predict)
_app.command()(embed)
_app.command()(fill)
_app.command()(play)
_app.command()(report)
_app.command()(generate)
_app.command()(score)
_app.command()(harness)
_app.command()(study)
_app.add_typer(train, name="train")


@_app.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
    debug: Annotated[bool, typer.Option("--debug", hidden=True)] = False,
) -> None:
    """Make any BERT-family model write, on your own machine."""
    if context.invoked_subcommand is None:
        print(f"maskwright {__version__}" if version else context.get_help())


def _bad_value(error: Exception, arguments: list[str]) -> str:
    """The value that the parser could not convert. Its own message names only the flag."""
    flags = getattr(getattr(error, "param", None), "opts", ())
    words = [part for word in arguments for part in (word.split("=", 1) if word.startswith("--") else [word])]
    values = [value for name, value in pairwise(words) if name in flags]
    return f"; got {quote(values[-1])}" if values else ""


def _collect_garbage_less() -> None:
    """Imports and word lists make many lasting objects. Searching them again and again is much of a short run."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def main(arguments: list[str] | None = None) -> int:
    """Run a command and return its exit status: 2 for bad input or usage, 130 after Ctrl-C, 1 for a bug."""
    if arguments is None:  # this is the process's own command
        arguments = sys.argv[1:]
        _collect_garbage_less()
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe gets UTF-8 whatever the locale, as files do
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    try:
        with display.show_warnings_once():
            status = _app(arguments, prog_name="maskwright", standalone_mode=False)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        if "--debug" in arguments:
            raise
        if isinstance(error, MaskwrightError):
            display.say(f"Error: {error}")
        elif hasattr(error, "format_message"):  # the parser's own errors
            display.say(f"Error: {error.format_message().rstrip('.')}{_bad_value(error, arguments)}. See --help.")
        else:
            display.say(f"Unexpected error: {type(error).__name__}: {error}. Pass --debug for the traceback.")
            return 1
        return 2
    if status == 130:
        display.say("Interrupted. Give the same command again to resume.")
    return status or 0
