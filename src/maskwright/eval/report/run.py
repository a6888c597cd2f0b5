"""Run `report`. The input is validated before torch is imported, so that errors are fast."""

import os
from contextlib import ExitStack
from functools import partial
from typing import Any

from maskwright.config.commands import REPORT, refuse_unknown
from maskwright.config.corpus import CorpusSettings
from maskwright.config.evaluation import ReportFiles, ReportSettings
from maskwright.config.model import ModelSettings
from maskwright.errors import OptionError, quote, require
from maskwright.eval.metrics.intervals import as_json
from maskwright.eval.report.corpora import CorpusFiles
from maskwright.eval.report.pairs import Pairs, read_pairs
from maskwright.eval.report.unpaired import has_sources, read_unpaired
from maskwright.io.paths import Output, explain_os_errors, open_input, output_name, write_atomically
from maskwright.io.rows import Source, path_of
from maskwright.jobs.frames import as_source
from maskwright.jobs.resumable import Progress

EVAL_MODULES = ("accelerate", "faker", "jinja2", "matplotlib", "nltk", "rouge_score", "sacrebleu", "scipy", "sklearn")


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
        synthetic: The synthetic rows, likewise. Edited rows pair with the real ones by `source_row`, or else by order.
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
    with ExitStack() as stack:
        # The files may be read twice, which a stream cannot be.
        original, synthetic = (stack.enter_context(open_input(name)) for name in files[:2])
        paired = settings.paired
        paired = has_sources(CorpusFiles(original, synthetic, None, reading)) if paired is None else paired
        names = original, synthetic, files[2], reading
        corpora = read_pairs(*names) if paired else read_unpaired(CorpusFiles(*names))
    for module in EVAL_MODULES:
        require(module, "A report", "eval")
    from maskwright.eval.report import measuring, new_rows, page

    if isinstance(corpora, Pairs):
        of_pairs = measuring.measure(corpora, model, settings, progress)
        figures, make_page = of_pairs.figures, partial(page.of_pairs, of_pairs, corpora)
    else:
        of_new = new_rows.measure(corpora, model, settings, progress)
        figures, make_page = of_new.figures, partial(page.of_new_rows, of_new, corpora)
    if output:
        with explain_os_errors(output):
            target = Output(output)
            target.restrict_to([*corpora.original.files, *corpora.synthetic.files])
            write_atomically(target.path, make_page(settings.quotes), target.mode)
    return dict(as_json(figures))
