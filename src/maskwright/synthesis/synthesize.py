"""`maskwright.synthesize`, for every goal."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeVar, overload

from maskwright.config.model import ModelSettings
from maskwright.config.option import declared
from maskwright.errors import OptionError, quote
from maskwright.io.rows import InputPath
from maskwright.jobs.frames import synthesize_frame
from maskwright.jobs.resumable import Progress
from maskwright.jobs.summary import Summary
from maskwright.jobs.synth import SynthJob
from maskwright.synthesis.job import NewRowsJob
from maskwright.synthesis.settings import writes_new_rows

if TYPE_CHECKING:
    from maskwright.writer import Writer

Frame = TypeVar("Frame")


@overload
def synthesize(
    input: Any,
    output: str | os.PathLike[str],
    *,
    writer: "Writer | None" = None,
    force: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Summary: ...


@overload
def synthesize(
    input: Frame, *, writer: "Writer | None" = None, progress: Progress | None = None, **options: Any
) -> Frame: ...


def synthesize(
    input: Any,
    output: str | os.PathLike[str] | None = None,
    *,
    writer: "Writer | None" = None,
    force: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Any:
    """Write a synthetic corpus, with labels kept right. This is `maskwright synth`.

    With `goal="new"`, no row comes from a real one. The other goals write `n` variants of each row.

    Args:
        input: A file, a folder of text files, "-" for standard input, a pandas DataFrame or a `datasets.Dataset`.
        output: A file whose extension names its format, a folder, or "-". It appears only when complete.
            After an interruption, the same call resumes where it stopped.
            Without it, a DataFrame or a Dataset gives a new one, in place of the summary.
        writer: A loaded model, in place of the options of `maskwright.load`.
        force: Replace an existing output, and discard a stopped run that had other input or settings.
        progress: Called with the stage ("checking", "loading", "detecting" or "writing"), the work done, and the total.
        options: Any flag of the command, with underscores: `n=3, spans_column="entities", rate=0.2`.
    """

    def run(source: str | os.PathLike[str] | InputPath, target: str | os.PathLike[str]) -> Summary:
        return make_job(writer, options, progress).write(source, target, force)

    if not isinstance(input, str | os.PathLike):
        job, name = make_job(writer, options, progress), None if output is None else os.fspath(output)
        edits = isinstance(job, SynthJob)
        return synthesize_frame(input, name, options, run, job.files.is_sensitive, has_sources=edits)
    if output is None:
        raise OptionError("Name the output. Only a DataFrame or a Dataset is returned.")
    return run(input, output)


def make_job(writer: "Writer | None", options: Mapping[str, Any], progress: Progress | None) -> SynthJob | NewRowsJob:
    if not writes_new_rows(options):
        return SynthJob(writer, options, progress)
    if writer:
        from maskwright.writer import resources_of

        if given := [name for name in ModelSettings.split(options)[0] if name != "language"]:
            raise OptionError(f"Give a writer or {quote(given[0])}, not both.")
        model = resources_of(writer).settings
        options = {**{name: getattr(model, name) for name in declared(ModelSettings)}, **options}
    return NewRowsJob(options, progress)
