"""Run `report`. The input is validated before torch is imported, so that errors are fast."""

import os
from contextlib import ExitStack
from typing import Any

from maskwright.config.commands import REPORT, refuse_unknown
from maskwright.config.corpus import CorpusSettings
from maskwright.config.evaluation import ReportFiles, ReportSettings
from maskwright.config.model import ModelSettings
from maskwright.errors import OptionError, quote, require
from maskwright.eval.metrics.intervals import as_json
from maskwright.eval.report.pairs import read_pairs
from maskwright.io.paths import Output, explain_os_errors, output_name, write_atomically
from maskwright.io.rows import Source, path_of
from maskwright.jobs.frames import as_source
from maskwright.jobs.resumable import Progress

EVAL_MODULES = (
    "accelerate",
    "faker",
    "jinja2",
    "matplotlib",
    "nltk",
    "rapidfuzz",
    "rouge_score",
    "sacrebleu",
    "scipy",
    "sklearn",
)


def report(
    original: Any,
    synthetic: Any,
    output: str | os.PathLike[str] | None = None,
    *,
    progress: Progress | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Measures a synthetic corpus, and returns the figures that `maskwright report --json` prints.

    Args:
        original: The path of the real corpus, a pandas DataFrame or a `datasets.Dataset`. So is the option `test`.
        synthetic: The new rows, likewise. They pair with the real ones by the column `source_row`, or else by order.
        output: An HTML page to write too.
        progress: Called with the stage, the work done, and the total.
        options: Any flag of the command, with underscores: `test="held-out.csv", judge="none"`.
    """
    refuse_unknown(options, REPORT)
    reading, test = CorpusSettings.split(options)[0], ReportFiles.among(options).test
    model, settings = ModelSettings.among(options), ReportSettings.among(options)
    page = None if output is None else output_name(output)
    with ExitStack() as stack:
        files = (
            stack.enter_context(as_source(original, "original")),
            stack.enter_context(as_source(synthetic, "synthetic")),
            None if test is None else stack.enter_context(as_source(test, "test")),
        )
        return run_report(files, page, reading, model, settings, progress or (lambda *_: None))


def run_report(
    files: tuple[Source, Source, Source | None],
    output: str | None,
    reading: dict[str, Any],
    model: ModelSettings,
    settings: ReportSettings,
    progress: Progress,
) -> dict[str, Any]:
    """Returns the figures for the original, synthetic and test `files`. `reading` has the flags for reading them."""
    progress("checking", 0, 0)
    if output:
        if not output.lower().endswith((".html", ".htm")):  # so that a typo cannot overwrite a corpus
            raise OptionError(f"The page's name must end in .html; got {quote(output, 200)}. For JSON, pass --json.")
        for name in filter(None, files):
            Output(output).check(path_of(name))
    pairs = read_pairs(*files, reading)
    for module in EVAL_MODULES:
        require(module, "A report", "eval")
    from maskwright.eval.report.measuring import measure
    from maskwright.eval.report.page import page

    measured = measure(pairs, model, settings, progress)
    if output:
        with explain_os_errors(output):
            target = Output(output)
            target.restrict_to([*pairs.original.files, *pairs.synthetic.files])
            write_atomically(target.path, page(measured, pairs, settings.quotes), target.mode)
    figures: dict[str, Any] = as_json(measured.figures)
    return figures
