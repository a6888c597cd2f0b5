"""Make any BERT-family model write: fill blanks, and rewrite labelled text with its labels intact."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from maskwright._version import __version__
from maskwright.errors import InputError, MaskwrightError, MaskwrightWarning, ModelError, OptionError, OutputError
from maskwright.result import Edit, Finding, Pass, Result, Span, TokenScore

if TYPE_CHECKING:
    from maskwright.deidentification.texts import deidentify, detect
    from maskwright.eval.report.run import report
    from maskwright.jobs.summary import Summary
    from maskwright.synthesis.synthesize import synthesize
    from maskwright.tasks.predict import predict
    from maskwright.train.spec import TrainingResult
    from maskwright.training import adapt, train_generator, train_task
    from maskwright.writer import Writer, load

__all__ = [
    "Edit",
    "Finding",
    "InputError",
    "MaskwrightError",
    "MaskwrightWarning",
    "ModelError",
    "OptionError",
    "OutputError",
    "Pass",
    "Result",
    "Span",
    "Summary",
    "TokenScore",
    "TrainingResult",
    "Writer",
    "__version__",
    "adapt",
    "deidentify",
    "detect",
    "load",
    "predict",
    "report",
    "synthesize",
    "train_generator",
    "train_task",
]

# torch takes seconds to import, so these are imported on first use.
_LAZY = {
    "Writer": "writer",
    "load": "writer",
    "deidentify": "deidentification.texts",
    "detect": "deidentification.texts",
    "Summary": "jobs.summary",
    "synthesize": "synthesis.synthesize",
    "predict": "tasks.predict",
    "report": "eval.report.run",
    "TrainingResult": "train.spec",
    "adapt": "training",
    "train_generator": "training",
    "train_task": "training",
}


def __getattr__(name: str) -> Any:
    if name in _LAZY:
        return getattr(import_module(f"maskwright.{_LAZY[name]}"), name)
    raise AttributeError(f"module 'maskwright' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
