"""`maskwright generate`."""

import secrets
from typing import Annotated, Any

import typer

from maskwright.cli import display, groups
from maskwright.cli import options as shared
from maskwright.cli.options import COLUMNS, DECODING, OUTPUT, Names, flag, settings_of
from maskwright.errors import require
from maskwright.settings import POLICIES, GenerateSettings, ModelSettings, SourceSettings
from maskwright.text import amounts


@groups.taking(groups.ordering, groups.drawing, groups.writing, groups.reading, groups.loading)
def generate(
    input: Annotated[str, typer.Argument(metavar="IN", help="A corpus file, a folder of text files, or -.")],
    output: Annotated[str, flag(None, "The extension names the format; - is standard output.", "-o", "--output")],
    model: Annotated[str | None, flag(None, "A folder from `maskwright train generator`.")] = None,
    source_column: Annotated[Names, flag(COLUMNS, "By default, those that the model was trained on.")] = None,
    reference_column: Annotated[str | None, flag(COLUMNS, "Print ROUGE, BLEU and METEOR against this.")] = None,
    length_beam: Annotated[int, flag(DECODING, "Lengths to try side by side.")] = GenerateSettings.length_beam,
    min_length: Annotated[int, flag(DECODING, "The fewest tokens to write.")] = GenerateSettings.min_length,
    max_length: Annotated[int | None, flag(DECODING, "The most tokens to write.")] = None,
    policy: Annotated[
        str | None,
        flag(DECODING, f"{', '.join(POLICIES)}.", show_default="mask-predict; with --beams, path-selection"),
    ] = None,
    top: Annotated[int | None, flag(OUTPUT, "Add alternatives: the K best texts.", metavar="K")] = None,
    trace: Annotated[bool, flag(OUTPUT, "Add the text after each pass, and show the first row's.", "--trace")] = False,
    details: Annotated[bool, flag(OUTPUT, "Add score and passes.", "--details")] = False,
    **flags: Any,
) -> None:
    """Write a target for each row's source, in the new column `generated`.

    A stopped run goes on when you give the same command again.

    Example: maskwright generate passages.jsonl -o questions.jsonl --model question-writer
    """
    flags = groups.given(locals())
    from maskwright.corpus.generate import Generation

    chosen = shared.parse_seed(flags["seed"])
    decoding = settings_of(GenerateSettings, flags | {"seed": secrets.randbits(32) if chosen is None else chosen})
    files = settings_of(SourceSettings, flags | {"text_column": source_column})
    for module in ("nltk", "sacrebleu") if reference_column else ():
        require(module, "--reference-column", "eval")
    with display.progress() as progress:
        run = Generation(settings_of(ModelSettings, flags), decoding, files, chosen is None, progress)
        notes, tally = run.execute(input, output, flags["force"]), run.tally
    display.show_trace(tally.trace)
    display.say(f"Wrote {amounts.rows(tally.rows)} to {'standard output' if output == '-' else output}.")
    counts = {"Done by an earlier run": tally.resumed, "With an empty source": tally.empty, "Skipped": len(run.skipped)}
    for note in [*(f"{what}: {amounts.rows(count)}." for what, count in counts.items() if count), *tally.notes, *notes]:
        display.say(note)
    if reference_column:
        from maskwright.metrics.references import against_references

        figures, note = against_references(tally.references)
        display.show_table(
            f"Against {reference_column}", ["Metric", "Score (95% interval)"], figures, note, output == "-"
        )
