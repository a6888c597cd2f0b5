"""`report`, from its files to its figures and page. What can be wrong with the input shows before torch is imported."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from maskwright.checks import Settings, as_model_name, check_integer
from maskwright.corpus.paths import Output, explained, write_whole
from maskwright.corpus.running import Progress
from maskwright.errors import OptionError, quote, require
from maskwright.settings import DEFAULT_FLUENCY_MODEL, DEFAULT_LEARNER, ModelSettings
from maskwright.study.pairs import read_pairs

if TYPE_CHECKING:
    from maskwright.study.measuring import Report

EVAL_MODULES = ("jinja2", "matplotlib", "nltk", "sacrebleu", "sklearn")


@dataclass(frozen=True)
class ReportSettings(Settings):
    fluency_model: str = DEFAULT_FLUENCY_MODEL
    sample: int | None = None
    learner: str = DEFAULT_LEARNER
    max_steps: int | None = None
    seeds: int = 3

    def __post_init__(self) -> None:
        for name in ("fluency_model", "learner"):
            self._set(name, as_model_name(name, getattr(self, name)))
        for name in ("sample", "max_steps", "seeds"):
            if getattr(self, name) is not None:
                self._set(name, check_integer(name, getattr(self, name), 1))


def run_report(
    files: tuple[str, str, str | None],
    output: str | None,
    reading: dict[str, Any],
    model: ModelSettings,
    settings: ReportSettings,
    progress: Progress,
) -> "Report":
    """`files` are the original, the synthetic and the test file, and `reading` has the flags that say how."""
    progress("checking", 0, 0)
    if output:
        if not output.lower().endswith((".html", ".htm")):  # so that a slip of the hand overwrites no corpus
            raise OptionError(f"The page's name must end in .html; got {quote(output, 200)}. For JSON, pass --json.")
        for name in filter(None, files):
            Output(output).check(Path(name).expanduser())
    pairs = read_pairs(*files, reading)
    for module in EVAL_MODULES:
        require(module, "A report", "eval")
    from maskwright.study.measuring import measure
    from maskwright.study.page import page

    report = measure(pairs, model, settings, progress)
    if output:
        with explained(output):
            write_whole(Output(output).path, page(report, pairs))
    return report
