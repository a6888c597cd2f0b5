"""`maskwright detect`."""

from typing import Annotated, Any

from maskwright.cli import display
from maskwright.cli.flags import OUTPUT_HELP, READING_FLAGS, Force, Input, flag, flags, with_flags
from maskwright.config.corpus import CorpusSettings
from maskwright.config.model import ModelSettings
from maskwright.config.rewrite import DETECT_OPTIONS, RewriteSettings
from maskwright.jobs.summary import describe_identifiers
from maskwright.text.amounts import rows


@with_flags(
    flags(
        CorpusSettings,
        "tokens_column",
        "tags_column",
        "outside_tag",
        "columns",
        "column_prefix",
        "output_format",
        text_column="The column to search. May repeat.",
        spans_column="Your own spans. Those of people, places and organisations are listed too.",
    ),
    flags(RewriteSettings, *DETECT_OPTIONS),
    READING_FLAGS,
    flags(ModelSettings, "language", "precision", "device", "trust_remote_code"),
    first=["output", "text_column", *DETECT_OPTIONS, "force"],
)
def detect(
    input: Input, output: Annotated[str, flag(OUTPUT_HELP, "-o", "--output")], force: Force = False, **options: Any
) -> None:
    """List what `synth --goal share` would hide, in an added column `identifiers`.

    Review the column, and hand it back with `synth --identifiers-column identifiers`.

    Example: maskwright detect notes.csv -o review.csv
    """
    from maskwright.jobs.detect import Detection

    with display.progress() as progress:
        run = Detection(options, progress)
        notes = run.execute(input, output, force)
    written = f"{rows(run.summary.rows)} to {'standard output' if output == '-' else output}"
    found = f"Wrote {written}, with {describe_identifiers(run.summary.identifiers)}."
    display.say("\n".join([found, "It holds the original text, so do not share it.", *notes]))
