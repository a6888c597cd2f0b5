"""The commands `maskwright report`, `study` and `harness`."""

import json as jsonlib
from pathlib import Path
from typing import Annotated, Any

import typer

import maskwright
from maskwright.cli import display
from maskwright.cli.flags import LOADING, Debug, flag, flags, with_flags
from maskwright.config.commands import REPORT
from maskwright.config.decoding import ScoreSettings
from maskwright.config.evaluation import SampleSettings
from maskwright.config.model import ModelSettings
from maskwright.errors import MaskwrightError, OptionError, require

_WORST_SHOWN = 3


@with_flags(*(flags(kind, *names, **helps) for kind, names, helps in REPORT))
def report(
    original: Annotated[str, typer.Argument(metavar="ORIGINAL", help="The real corpus.")],
    synthetic: Annotated[str, typer.Argument(metavar="SYNTHETIC", help="New rows, or edits of the real ones.")],
    output: Annotated[str | None, flag("Also write a page.", "-o", "--output", metavar="PAGE.html")] = None,
    json: Annotated[bool, flag("Print the figures as JSON, in place of the tables.", "--json")] = False,
    **options: Any,
) -> None:
    """Measure a synthetic corpus: the identifiers left in it, its meaning and fluency, and whether it helps.

    Example: maskwright report notes.jsonl synthetic.jsonl -o report.html --test held-out.jsonl
    """
    with display.progress() as progress:
        figures = maskwright.report(original, synthetic, output, progress=progress, **options)
    if json:
        print(jsonlib.dumps(figures, indent=2))
    else:
        from maskwright.eval.metrics.intervals import from_json
        from maskwright.eval.report.new_row_sections import new_row_sections
        from maskwright.eval.report.sections import sections  # needs the extra, which `report` has checked

        tables = (sections if figures["paired_by"] else new_row_sections)(from_json(figures))
        for key, (title, header, rows, note) in tables.items():
            display.show_table(title, header, rows[:_WORST_SHOWN] if key.startswith("worst") else rows, note)
        for name, signature in figures["signatures"].items():
            print(display.visible(f"{name}: {signature}"))
    counts, how = figures["rows"], f"paired by {figures['paired_by']}" if figures["paired_by"] else "as wholly new rows"
    quoted = "the original" if options.get("quotes", True) else "no row"
    page = f" Wrote {output}, which quotes {quoted}." if output else ""
    display.say(f"Compared {counts['synthetic']:,} rows with {counts['original']:,}, {how}.{page}")


@with_flags(flags(ModelSettings, "device", "precision", "trust_remote_code"))
def study(
    file: Annotated[Path, typer.Argument(metavar="STUDY.toml", help="The corpora, models and masking modes.")],
    output: Annotated[str, flag("The folder for cells, tables and plots.", "-o", "--output", metavar="DIR")],
    data: Annotated[Path | None, flag("Where the file's corpora are, if not beside it.", metavar="DIR")] = None,
    only: Annotated[list[str] | None, flag("Run the cells whose CORPUS/MODEL/MODE holds this. May repeat.")] = None,
    measure: Annotated[bool, flag("Measure the texts, or only write them.")] = True,
    model: Annotated[str | None, flag("Use this in place of each masked model of the file.")] = None,
    debug: Debug = False,
    **options: Any,
) -> None:
    """Compare models and masking modes on your corpora, by similarity and on a downstream task.

    Finished cells are kept, so the same command resumes after a stop, or after a change to the file.

    Example: maskwright study studies/micheletti.toml --data data -o results
    """
    from maskwright.eval.study.run import run_study

    with display.progress() as progress:
        outcome = run_study(file, output, data, only or [], measure, model, ModelSettings(**options), debug, progress)
    where = f"The tables are in {Path(output) / 'results.md'}." if outcome.results else f"The cells are in {output}."
    display.say(f"{outcome.measured:,} of {outcome.cells:,} cells are measured. {where}")
    if outcome.failures:
        name, cause = next(iter(outcome.failures.items()))
        raise MaskwrightError(
            f"{len(outcome.failures):,} cells failed, and the same command tries them again. The first, {name}: {cause}"
        )


@with_flags(flags(SampleSettings), flags(ScoreSettings), LOADING)
def harness(
    tasks: Annotated[list[str], flag("lm-eval's tasks, with commas between. gebert is the paper's eleven.")],
    model: Annotated[list[str] | None, flag("A masked or a causal model. Repeat it to compare.")] = None,
    data: Annotated[str | None, flag("Local copies of the tasks, as TASK/SPLIT.jsonl.gz.", metavar="DIR")] = None,
    json: Annotated[bool, flag("Print lm-eval's results, a line for each model.", "--json")] = False,
    cache: Annotated[str | None, flag("Where answers are kept (~/.cache/maskwright).", metavar="DIR")] = None,
    **options: Any,
) -> None:
    """Run lm-eval's zero-shot tasks on masked models, and on causal ones beside them.

    The same command resumes a stopped run.

    Example: maskwright harness --tasks sciq,piqa --limit 100 --model roberta-base --model gpt2
    """
    scoring, sample = ScoreSettings.split(options)[0], SampleSettings.among(options)
    scoring["seed"] = ScoreSettings(**scoring).seed  # validates the options, and draws a random seed only once
    models = [ModelSettings.among(options | {"model": name}) for name in model or [""]]
    if not (names := [name.strip() for given in tasks for name in given.split(",") if name.strip()]):
        raise OptionError("--tasks is empty. Name some, such as sciq,piqa or gebert.")
    for module in ("lm_eval", "accelerate"):
        require(module, "harness", "harness")
    from maskwright.eval.harness.comparison import NOTE, compare
    from maskwright.eval.harness.run import Harness

    with display.progress() as progress:
        evaluations = Harness(names, data, sample.limit, sample.offset, cache).run(models, scoring, progress)
    display.show_table("Tasks", *compare(evaluations, names), NOTE, stderr=json)
    for evaluation in evaluations:
        for note in evaluation.notes:
            display.say(f"{evaluation.model}: {note}")
        if json:
            print(evaluation.as_json())
