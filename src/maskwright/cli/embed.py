"""The command `maskwright embed`."""

from typing import Annotated, Any

from maskwright.cli import display
from maskwright.cli.flags import READING_FLAGS, Force, Input, flag, flags, with_flags
from maskwright.config.corpus import CorpusSettings
from maskwright.config.model import ModelSettings
from maskwright.text import amounts

_OUTPUT_HELP = "The output: a table such as .parquet or .jsonl, .npy for the vectors alone, or - for standard output."


@with_flags(
    flags(
        CorpusSettings, "tokens_column", "columns", "column_prefix", "output_format", text_column="The column to read."
    ),
    READING_FLAGS,
    flags(ModelSettings, "device", "trust_remote_code", precision="auto is fp32. bf16 is faster, and less exact."),
)
def embed(
    input: Input,
    output: Annotated[str, flag(_OUTPUT_HELP, "-o", "--output")],
    model: Annotated[str, flag("A folder from `maskwright train encoder`, or any encoder.", metavar="DIR")],
    force: Force = False,
    **options: Any,
) -> None:
    """Add a vector to each row: the column `embedding` or, with a vgvae model, `meaning` and `syntax`.

    The same command resumes a stopped run.

    Example: maskwright embed sentences.csv -o vectors.parquet --model encoder
    """
    from maskwright.jobs.embed import Embedding

    with display.progress() as progress:
        run = Embedding(ModelSettings.among(options | {"model": model}), CorpusSettings.among(options), progress)
        notes = run.execute(input, output, force)
    display.say(f"Wrote {amounts.rows(run.row_count)} to {'standard output' if output == '-' else output}.")
    counts = {
        "Done by an earlier run": run.resumed,
        "With no text, so all zeros": run.empty,
        "Skipped": len(run.skipped),
    }
    for note in [*(f"{what}: {amounts.rows(count)}." for what, count in counts.items() if count), *notes]:
        display.say(note)
