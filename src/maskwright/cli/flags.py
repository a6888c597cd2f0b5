"""Flags made from the declared options. Each has the name, default and help of its Python option."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import MISSING, fields, replace
from types import UnionType
from typing import Annotated, Any, NamedTuple, Union, get_args, get_origin

import typer

from maskwright.config.corpus import READING, CorpusSettings
from maskwright.config.model import ModelSettings
from maskwright.config.option import Option, Settings, declared

Command = Callable[..., None]


class Flag(NamedTuple):
    name: str
    type: Any  # of the settings' field
    default: Any
    option: Option

    def with_option(self, **details: Any) -> "Flag":
        return self._replace(option=replace(self.option, **details))


def flags(kind: type[Settings], *names: str, **helps: str) -> list[Flag]:
    """The flags of the named options, or of all. A keyword names an option too, and gives it another help text."""
    options, entries = declared(kind), {entry.name: entry for entry in fields(kind)}
    chosen = [*names, *helps] or list(options)
    options |= {name: replace(options[name], help=help) for name, help in helps.items()}
    return [Flag(name, entries[name].type, entries[name].default, options[name]) for name in chosen]


def flag(help: str, *names: str, panel: str | None = None, **details: Any) -> Any:
    """The flag for a command's own parameter, which is no option in Python."""
    return typer.Option(*names, help=help, rich_help_panel=panel, **details)


def with_flags(*groups: Sequence[Flag], first: Sequence[str] = ()) -> Callable[[Command], Command]:
    """Add flags to a command. Its `**options` get those that the user gave, so the defaults stay with the settings.

    Of two flags with one name, the earlier counts. The help opens with those named in `first`.
    """

    def decorate(command: Command) -> Command:
        own = {name: p for name, p in inspect.signature(command).parameters.items() if p.kind is not p.VAR_KEYWORD}
        added: dict[str, Flag] = {}
        for entry in (entry for group in groups for entry in group if entry.name not in own):
            added.setdefault(entry.name, entry)

        def run(_context: typer.Context, **values: Any) -> None:
            given = {name: values[name] for name in own}
            for name, entry in added.items():
                if (source := _context.get_parameter_source(name)) and source.name == "COMMANDLINE":
                    given[name] = entry.option.parse(values[name]) if entry.option.parse else values[name]
            command(**given)

        parameters = {name: parameter.replace(kind=parameter.KEYWORD_ONLY) for name, parameter in own.items()}
        parameters |= {name: _parameter(entry, name in first) for name, entry in added.items()}
        parameters |= {"debug": _keyword("debug", Debug, False), "_context": _keyword("_context", typer.Context, None)}
        ordered = [parameters[name] for name in dict.fromkeys([*first, *(added if first else ()), *parameters])]
        run.__name__, run.__doc__ = command.__name__, command.__doc__
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in ordered}
        vars(run)["__signature__"] = inspect.Signature(ordered)
        return run

    return decorate


def _parameter(entry: Flag, is_first: bool) -> inspect.Parameter:
    name, kind, default, option = entry
    if get_origin(kind) in (UnionType, Union):
        kind = get_args(kind)[0]
    names = ["-n", "--n"] if name == "n" else [f"--{name.replace('_', '-')}"]
    shown: str | bool = option.shown_default or (default not in (None, "") and kind is not bool)
    if default is True or (kind is bool and default is None):
        names, shown = [f"{names[0]}/--no-{names[0][2:]}"], option.shown_default or True
    elif get_origin(kind) in (tuple, Mapping):
        shown = option.shown_default or (default is not MISSING and ",".join(default)) or False
        kind, default = list[str], None
    elif option.parse:
        kind, default = str, str(default)
    panel = None if is_first else option.panel
    details = flag(option.help, *names, panel=panel, metavar=option.metavar, show_default=shown)
    return _keyword(name, Annotated[kind | None, details], default)


def _keyword(name: str, annotation: Any, default: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


# What several commands take.
LOADING = flags(ModelSettings, "model", "revision", "language", "precision", "device", "trust_remote_code")
SPEED = flags(ModelSettings, "speed")
READING_FLAGS = flags(CorpusSettings, *READING)
Input = Annotated[str, typer.Argument(metavar="IN", help="A corpus file, a folder of text files, or - for stdin.")]
Text = Annotated[str | None, typer.Argument(help="Without it, each line of standard input is a text.")]
JsonLines = Annotated[bool, flag("Print each result as a line of JSON.", "--json")]
Force = Annotated[bool, flag("Replace the output, and discard a stopped run that had other settings.", "--force")]
Debug = Annotated[bool, flag("Show a traceback with an error.", "--debug", panel="Errors")]
OUTPUT_HELP = "The output file, whose extension names its format, or - for standard output."
