"""The command `maskwright generate`."""

from typing import Annotated, Any

from maskwright.cli import display
from maskwright.cli.flags import LOADING, OUTPUT_HELP, READING_FLAGS, SPEED, Force, Input, flag, flags, with_flags
from maskwright.config.corpus import SourceSettings
from maskwright.config.decoding import GenerateSettings, LeftToRightSettings
from maskwright.config.model import ModelSettings
from maskwright.config.option import COLUMNS
from maskwright.errors import require
from maskwright.text import amounts


@with_flags(
    flags(ModelSettings, model="A folder from `maskwright train generator`."),
    flags(SourceSettings, "reference_column", "columns", "column_prefix", "escape_formulas", "output_format"),
    flags(SourceSettings, details="Add score and passes."),
    flags(GenerateSettings, top="Add the K best texts as `alternatives`.", trace="Add the text after each pass."),
    flags(LeftToRightSettings),
    flags(GenerateSettings),
    READING_FLAGS,
    LOADING,
    SPEED,
)
def generate(
    input: Input,
    output: Annotated[str, flag(OUTPUT_HELP, "-o", "--output")],
    source_column: Annotated[
        list[str] | None, flag("By default, the columns that the model was trained on.", panel=COLUMNS)
    ] = None,
    force: Force = False,
    **options: Any,
) -> None:
    """Write a target for each row's source, in the new column `generated`.

    The same command resumes a stopped run.

    Example: maskwright generate passages.jsonl -o questions.jsonl --model question-writer
    """
    from maskwright.jobs.generate import Generation

    decoding = GenerateSettings.split(options)[0] | LeftToRightSettings.split(options)[0]
    files = SourceSettings.among(options | {"text_column": source_column})
    reference_column, random_seed = files.reference_column, options.get("seed", 0) is None
    for module in ("nltk", "rouge_score", "sacrebleu") if reference_column else ():
        require(module, "--reference-column", "eval")
    with display.progress() as progress:
        run = Generation(ModelSettings.among(options), decoding, files, random_seed, progress)
        notes, summary = run.execute(input, output, force), run.summary
    display.show_trace(summary.trace)
    display.say(f"Wrote {amounts.rows(summary.rows)} to {'standard output' if output == '-' else output}.")
    counts = {
        "Done by an earlier run": summary.resumed,
        "With an empty source": summary.empty,
        "Skipped": len(run.skipped),
    }
    counted = [f"{what}: {amounts.rows(count)}." for what, count in counts.items() if count]
    for note in [*counted, *summary.notes, *notes]:
        display.say(note)
    if reference_column:
        from maskwright.eval.metrics.references import against_references

        figures, note = against_references(summary.references)
        display.show_table(
            f"Against {reference_column}", ["Metric", "Score (95% interval)"], figures, note, output == "-"
        )
