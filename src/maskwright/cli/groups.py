"""Groups of flags that several commands take."""

import inspect
from collections.abc import Callable
from typing import Any

from maskwright.cli import options as shared
from maskwright.settings import DecodeSettings, ModelSettings

Command = Callable[..., None]


def taking(*groups: Command) -> Callable[[Command], Command]:
    """Give a command's `**flags` the parameters of each group. One that the command has itself stays as it is there."""

    def extend(command: Command) -> Command:
        parameters: dict[str, inspect.Parameter] = {}
        for function in (command, *groups):
            for name, parameter in inspect.signature(function).parameters.items():
                if parameter.kind is not parameter.VAR_KEYWORD:
                    parameters.setdefault(name, parameter.replace(kind=parameter.KEYWORD_ONLY))

        def run(**flags: Any) -> None:
            command(**flags)

        run.__name__, run.__doc__ = command.__name__, command.__doc__
        run.__annotations__ = {name: parameter.annotation for name, parameter in parameters.items()}
        vars(run)["__signature__"] = inspect.Signature(list(parameters.values()))
        return run

    return extend


def given(arguments: dict[str, Any]) -> dict[str, Any]:
    """All of a command's flags, from its `locals()`."""
    return {**arguments["flags"], **{name: value for name, value in arguments.items() if name != "flags"}}


def ordering(
    radius: shared.Radius = None,
    steps: shared.Steps = None,
    per_step: shared.PerStep = None,
    beams: shared.Beams = None,
    search: shared.Search = None,
    seed: shared.Seed = str(DecodeSettings.seed),
) -> None: ...


def drawing(
    temperature: shared.Temperature = DecodeSettings.temperature,
    top_p: shared.TopP = DecodeSettings.top_p,
    refine: shared.Refine = DecodeSettings.refine,
) -> None: ...


def writing(
    columns: shared.Columns = None,
    column_prefix: shared.ColumnPrefix = "",
    escape_formulas: shared.EscapeFormulas = False,
    output_format: shared.OutputFormat = None,
    force: shared.Force = False,
) -> None: ...


def reading(
    limit: shared.Limit = None,
    skip_bad: shared.SkipBad = False,
    input_format: shared.InputFormat = None,
    encoding: shared.Encoding = None,
    delimiter: shared.Delimiter = None,
    header_row: shared.HeaderRow = None,
    sheet: shared.Sheet = None,
) -> None: ...


def loading(
    model: shared.Model = None,
    precision: shared.Precision = ModelSettings.precision,
    device: shared.Device = ModelSettings.device,
    language: shared.Language = ModelSettings.language,
    trust_remote_code: shared.TrustRemoteCode = False,
    debug: shared.Debug = False,
) -> None: ...
