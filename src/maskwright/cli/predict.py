"""The command `maskwright predict`."""

import json as jsonlib
from typing import Annotated, Any

from maskwright.cli import display
from maskwright.cli.flags import OUTPUT_HELP, READING_FLAGS, Force, Input, flag, flags, with_flags
from maskwright.config.corpus import CorpusSettings
from maskwright.config.model import ModelSettings
from maskwright.errors import OptionError
from maskwright.text import amounts


@with_flags(
    flags(
        CorpusSettings,
        "tokens_column",
        "tags_column",
        "outside_tag",
        "columns",
        "column_prefix",
        "escape_formulas",
        "output_format",
        text_column="The column to read, if it is not the one that the model was trained on.",
        label_column="The true classes, to score the model on.",
        spans_column="The true spans, to score a tagger on.",
    ),
    READING_FLAGS,
    flags(ModelSettings, "device", "trust_remote_code"),
)
def predict(
    input: Input,
    output: Annotated[str, flag(OUTPUT_HELP, "-o", "--output")],
    model: Annotated[str, flag("A folder from `maskwright train task`, or a hub name.", metavar="DIR")],
    json: Annotated[bool, flag("Print the scores as JSON.", "--json")] = False,
    force: Force = False,
    **options: Any,
) -> None:
    """Run a classifier or a tagger over a file, and add the columns `predicted` and `confidence`.

    If the file has labels, it also scores the model. The same command resumes a stopped run.

    Example: maskwright predict new.csv -o predicted.csv --model intents
    """
    from maskwright.eval.metrics.intervals import as_json
    from maskwright.jobs.predict import Predicting

    if json and output == "-":
        raise OptionError("--json and -o - would both write to standard output. Name a file with -o.")
    with display.progress() as progress:
        run = Predicting(ModelSettings.among(options | {"model": model}), CorpusSettings.among(options), progress)
        notes, summary = run.execute(input, output, force), run.summary
    display.say(f"Wrote {amounts.rows(summary.rows)} to {'standard output' if output == '-' else output}.")
    counts = {"Done by an earlier run": summary.resumed, "With no text": summary.empty, "Skipped": len(run.skipped)}
    counted = [f"{what}: {amounts.rows(count)}." for what, count in counts.items() if count]
    for note in [*counted, *summary.notes, *notes]:
        display.say(note)
    figures = {}
    if summary.answers:
        from maskwright.eval.task_scores import score_predictions

        scores = score_predictions("multi-label" if run.several else run.kind, run.classes, summary.answers)
        display.show_table("Results", scores.header, scores.table, scores.note, stderr=json or output == "-")
        figures = scores.figures
        for warning in scores.warnings:
            display.say(f"Warning: {warning}")
    if json:
        print(jsonlib.dumps(as_json({"figures": figures})))
