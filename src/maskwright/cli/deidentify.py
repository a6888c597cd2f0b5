"""`maskwright deidentify` and `maskwright detect`."""

from typing import Annotated, Any

from maskwright.cli import display
from maskwright.cli.flags import OUTPUT_HELP, READING_FLAGS, Force, Input, flag, flags, with_flags
from maskwright.config.corpus import CorpusSettings
from maskwright.config.model import MACHINE_OPTIONS, ModelSettings
from maskwright.deidentification.settings import DeidentifySettings, DetectSettings
from maskwright.jobs.summary import describe_deidentified, describe_identifiers
from maskwright.text.amounts import rows

_Output = Annotated[str, flag(OUTPUT_HELP, "-o", "--output")]
_COLUMNS = flags(
    CorpusSettings,
    *("tokens_column", "tags_column", "outside_tag", "columns", "column_prefix", "output_format"),
    text_column="The column to search, or a path such as data.text. May repeat.",
    spans_column="Your own spans. Those of people, places and organisations count as identifiers too.",
)
_WRITING = flags(
    CorpusSettings,
    *("subject_column", "identifiers_column", "audit", "copy_column", "escape_formulas"),
    edits="Add the edits, which show where the surrogates are.",
    details="Add source_row and changed, as synth does. Its variant is always 0, and its score empty.",
    label_column="The class of each row, which may look like a name unless the texts hide that name.",
)
_MACHINE = flags(ModelSettings, *MACHINE_OPTIONS)


@with_flags(
    flags(DeidentifySettings),
    _COLUMNS,
    _WRITING,
    READING_FLAGS,
    _MACHINE,
    first=["output", "text_column", "subject_column", "surrogates", "key_file", "force"],
)
def deidentify(input: Input, output: _Output, force: Force = False, **options: Any) -> None:
    """Replace the identifiers of a corpus, and change nothing else. It will miss some.

    The same command resumes a stopped run.

    Example: maskwright deidentify notes.csv -o hidden.csv
    """
    from maskwright.jobs.deidentify import DeidentifyJob

    with display.progress() as progress:
        job = DeidentifyJob(options, progress)
        notes = job.execute(input, output, force)
    display.say("\n".join([*describe_deidentified(job.summary, output), *notes]))


@with_flags(flags(DetectSettings), _COLUMNS, READING_FLAGS, _MACHINE, first=["output", "text_column", "force"])
def detect(input: Input, output: _Output, force: Force = False, **options: Any) -> None:
    """List what `deidentify` would hide, in an added column `identifiers`.

    Review the column, and hand it back with `deidentify --identifiers-column identifiers`.

    Example: maskwright detect notes.csv -o review.csv
    """
    from maskwright.jobs.detect import DetectJob

    with display.progress() as progress:
        job = DetectJob(options, progress)
        notes = job.execute(input, output, force)
    written = f"{rows(job.row_count)} to {'standard output' if output == '-' else output}"
    found = f"Wrote {written}, with {describe_identifiers(job.identifiers)}."
    display.say("\n".join([found, "It holds the original text, so do not share it.", *notes]))
