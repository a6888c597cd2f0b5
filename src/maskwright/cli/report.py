"""`maskwright report`."""

import json as jsonlib
from dataclasses import fields
from typing import Annotated, Any

import typer

from maskwright.cli import display, groups
from maskwright.cli import options as shared
from maskwright.cli.options import COLUMNS, MODEL, Names, flag, settings_of
from maskwright.settings import DEFAULT_FLUENCY_MODEL, DEFAULT_LEARNER, CorpusSettings, ModelSettings

_TEST = "Whether the rows help"
_WORST_SHOWN = 3


@groups.taking(groups.reading)
def report(
    original: Annotated[str, typer.Argument(metavar="ORIGINAL", help="The real corpus.")],
    synthetic: Annotated[str, typer.Argument(metavar="SYNTHETIC", help="Rows pair by source_row, or else by order.")],
    output: Annotated[str | None, flag(None, "Also write a page.", "-o", "--output", metavar="PAGE.html")] = None,
    json: Annotated[bool, flag(None, "Print the figures as JSON, in place of the tables.", "--json")] = False,
    sample: Annotated[int | None, flag(None, "Rows for BERTScore and perplexity (15,000 words' worth).")] = None,
    test: Annotated[
        str | None, flag(_TEST, "Train on real, synthetic and both, and test on this.", metavar="FILE")
    ] = None,
    learner: Annotated[str, flag(_TEST, "The encoder to fine-tune.")] = DEFAULT_LEARNER,
    max_steps: Annotated[int | None, flag(_TEST, "Steps of each training (300 to 2,000, by the rows).")] = None,
    seeds: Annotated[int, flag(_TEST, "Trainings on each of the three.")] = 3,
    text_column: Annotated[Names, flag(COLUMNS, "The rewritten column (text, or as synth had it).")] = None,
    label_column: Annotated[str | None, flag(COLUMNS, "With --test: the classes to learn (label).")] = None,
    spans_column: Annotated[Names, flag(COLUMNS, "With --test: the spans to learn.")] = None,
    tokens_column: shared.TokensColumn = None,
    tags_column: shared.TagsColumn = None,
    outside_tag: shared.OutsideTag = None,
    model: Annotated[str | None, flag(MODEL, "The encoder of BERTScore. The default depends on --language.")] = None,
    fluency_model: Annotated[str, flag(MODEL, "The causal model of perplexity.")] = DEFAULT_FLUENCY_MODEL,
    language: shared.Language = ModelSettings.language,
    device: shared.Device = ModelSettings.device,
    trust_remote_code: shared.TrustRemoteCode = False,
    debug: shared.Debug = False,
    **flags: Any,
) -> None:
    """Measure a synthetic corpus: its likeness, fluency and diversity, what it leaks, and whether it helps.

    Example: maskwright report notes.jsonl synthetic.jsonl -o report.html --test held-out.jsonl
    """
    flags = groups.given(locals())
    from maskwright.metrics.intervals import as_json
    from maskwright.study.reports import ReportSettings, run_report

    reading = {field.name: flags[field.name] for field in fields(CorpusSettings) if field.name in flags}
    settings = settings_of(ModelSettings, flags), settings_of(ReportSettings, flags)
    with display.progress() as progress:
        made = run_report((original, synthetic, test), output, reading, *settings, progress)
    if json:
        print(jsonlib.dumps(as_json(made.figures), indent=2))
    else:
        from maskwright.study.sections import sections

        for key, (title, header, rows, note) in sections(made.figures, made.names).items():
            display.show_table(title, header, rows[:_WORST_SHOWN] if key == "worst" else rows, note)
        for name, signature in made.figures["signatures"].items():
            print(display.visible(f"{name}: {signature}"))
    counts, by = made.figures["rows"], made.figures["paired_by"]
    page = f" Wrote {output}, which quotes the original." if output else ""
    display.say(f"Compared {counts['synthetic']:,} rows with {counts['original']:,}, paired by {by}.{page}")
