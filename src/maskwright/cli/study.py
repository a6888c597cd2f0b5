"""`maskwright study`."""

from pathlib import Path
from typing import Annotated

import typer

from maskwright.cli import display
from maskwright.cli import options as shared
from maskwright.cli.options import Names, flag
from maskwright.errors import MaskwrightError
from maskwright.settings import ModelSettings


def study(
    file: Annotated[Path, typer.Argument(metavar="STUDY.toml", help="The corpora, models and masking modes.")],
    output: Annotated[str, flag(None, "The folder for cells, tables and plots.", "-o", "--output", metavar="DIR")],
    data: Annotated[Path | None, flag(None, "Where the file's corpora are, if not beside it.", metavar="DIR")] = None,
    only: Annotated[Names, flag(None, "Run the cells whose CORPUS/MODEL/MODE holds this. May repeat.")] = None,
    measure: Annotated[bool, flag(None, "Measure the texts, or only write them.")] = True,
    model: Annotated[str | None, flag(None, "Use this in place of each masked model of the file.")] = None,
    device: shared.Device = ModelSettings.device,
    precision: shared.Precision = ModelSettings.precision,
    trust_remote_code: shared.TrustRemoteCode = False,
    debug: shared.Debug = False,
) -> None:
    """Compare models and masking modes on your corpora, by likeness and by use.

    Finished cells are kept, so the same command goes on after a stop, or after a change to the file.

    Example: maskwright study studies/micheletti.toml --data data -o results
    """
    from maskwright.study.studies import run_study

    machine = ModelSettings(device=device, precision=precision, trust_remote_code=trust_remote_code)
    with display.progress() as progress:
        outcome = run_study(file, output, data, only or [], measure, model, machine, debug, progress)
    where = f"The tables are in {Path(output) / 'results.md'}." if outcome.results else f"The cells are in {output}."
    display.say(f"{outcome.measured:,} of {outcome.cells:,} cells are measured. {where}")
    if outcome.failures:
        name, cause = next(iter(outcome.failures.items()))
        raise MaskwrightError(
            f"{len(outcome.failures):,} cells failed, and the same command tries them again. The first, {name}: {cause}"
        )
