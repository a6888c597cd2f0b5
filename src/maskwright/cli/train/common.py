"""The flags that the `train` commands share, and what they say at the end."""

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import typer

from maskwright.cli import display, groups
from maskwright.cli import options as shared
from maskwright.cli.options import COLUMNS, MODEL, Names, flag, settings_of
from maskwright.settings import CorpusSettings, ModelSettings
from maskwright.text import amounts
from maskwright.train import processes
from maskwright.train.settings import EPOCHS, TrainSettings

if TYPE_CHECKING:
    from maskwright.train.outcome import Outcome
    from maskwright.train.runs import Job

TRAINING = "Training"
Data = Annotated[str, typer.Argument(metavar="DATA", help="A corpus, in any format that synth reads.")]
Output = Annotated[str, flag(None, "The folder for the model.", "-o", "--output", metavar="DIR")]
BatchSize = Annotated[int | None, flag(TRAINING, "Sequences in a step, over all processes.")]
LearningRate = Annotated[float | None, flag(TRAINING, "The peak rate.")]
SequenceLength = Annotated[int | None, flag(TRAINING, "Tokens in a sequence. Longer texts are cut into several.")]
Json = Annotated[bool, flag(None, "Print the figures and each row's result as JSON.", "--json")]


def _training(
    validation: Annotated[
        str | None, flag(None, "Rows to validate on. Without it, some are held out.", metavar="FILE")
    ] = None,
    max_steps: Annotated[int | None, flag(TRAINING, "Stop after this many steps.")] = None,
    max_minutes: Annotated[
        float | None, flag(TRAINING, "Stop after this long, with the rate's schedule fitted to it.")
    ] = None,
    epochs: Annotated[float | None, flag(TRAINING, f"Passes over the data: {EPOCHS}, if nothing else ends it.")] = None,
    batch_size: BatchSize = TrainSettings.batch_size,
    learning_rate: LearningRate = TrainSettings.learning_rate,
    sequence_length: SequenceLength = TrainSettings.sequence_length,
    seed: Annotated[int, flag(TRAINING, "Fixes new weights, the order, the masks and dropout.")] = TrainSettings.seed,
    force: Annotated[
        bool, flag(None, "Replace a finished model, and discard a stopped run that differs.", "--force")
    ] = False,
    precision: Annotated[str, flag(MODEL, "auto, fp32 or bf16.")] = ModelSettings.precision,
) -> None: ...


def plain_text(
    text_column: Annotated[Names, flag(COLUMNS, "The column to train on (text). May repeat.")] = None,
    tokens_column: shared.TokensColumn = None,
) -> None: ...


def training(*more: groups.Command) -> Callable[[groups.Command], groups.Command]:
    return groups.taking(*more, _training, groups.reading, groups.loading)


def run(flags: dict[str, Any], work: Callable[["Job"], "Outcome | None"]) -> None:
    from maskwright.metrics.intervals import as_json
    from maskwright.train.runs import Job

    output, settings = flags["output"], (settings_of(CorpusSettings, flags), settings_of(ModelSettings, flags))
    with display.progress(quiet=not processes.is_first()) as progress:
        outcome = work(Job(flags["data"], flags["validation"], output, *settings, progress, flags["force"]))
    if not outcome:
        return
    if verdict := outcome.verdict:
        display.show_table("Results", verdict.header, verdict.table, verdict.note, stderr=flags["as_json"])
        if flags["as_json"]:
            print(json.dumps(as_json({"figures": verdict.figures, "items": verdict.items})))
    for note in outcome.notes:
        display.say(note)
    if outcome.resumed:
        display.say(f"Resumed after step {outcome.resumed:,}, which an earlier run had reached.")
    display.say(
        f"Wrote the model to {output}, after {outcome.steps:,} steps in {amounts.duration(outcome.minutes * 60)}. "
        f"The validation loss went from {outcome.loss_before:.3f} to {outcome.best_loss:.3f}, "
        f"at step {outcome.best_step:,}."
    )
    if outcome.best_loss >= outcome.loss_before and not verdict:
        display.say("Warning: that is no better than the model was. Try a lower --learning-rate, or more rows.")
