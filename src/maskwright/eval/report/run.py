"""Run `report`. The input is validated before torch is imported, so that errors are fast."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from maskwright.config.evaluation import ReportSettings
from maskwright.config.model import ModelSettings
from maskwright.errors import OptionError, quote, require
from maskwright.eval.report.pairs import read_pairs
from maskwright.io.paths import Output, explain_os_errors, write_atomically
from maskwright.jobs.resumable import Progress

if TYPE_CHECKING:
    from maskwright.eval.report.measuring import Report

EVAL_MODULES = (
    "accelerate",
    "jinja2",
    "matplotlib",
    "nltk",
    "rapidfuzz",
    "rouge_score",
    "sacrebleu",
    "scipy",
    "sklearn",
)


def run_report(
    files: tuple[str, str, str | None],
    output: str | None,
    reading: dict[str, Any],
    model: ModelSettings,
    settings: ReportSettings,
    progress: Progress,
) -> "Report":
    """`files` are the original, the synthetic and the test file. `reading` has the flags for reading them."""
    progress("checking", 0, 0)
    if output:
        if not output.lower().endswith((".html", ".htm")):  # so that a typo cannot overwrite a corpus
            raise OptionError(f"The page's name must end in .html; got {quote(output, 200)}. For JSON, pass --json.")
        for name in filter(None, files):
            Output(output).check(Path(name).expanduser())
    pairs = read_pairs(*files, reading)
    for module in EVAL_MODULES:
        require(module, "A report", "eval")
    from maskwright.eval.report.meaning import load_judge
    from maskwright.eval.report.measuring import measure
    from maskwright.eval.report.page import page

    keeps_meaning = pairs.recorded.get("goal") != "train"  # that goal does not try to
    judge = load_judge(settings.judge, pairs.checker, model) if keeps_meaning or settings.judge != "auto" else None
    report = measure(pairs, model, settings, progress, judge)
    if output:
        with explain_os_errors(output):
            write_atomically(Output(output).path, page(report, pairs, settings.quotes))
    return report
