"""`maskwright train`."""

from typing import Annotated

import typer

from maskwright.cli import display
from maskwright.cli import options as shared
from maskwright.cli.options import Names, flag, settings_of
from maskwright.settings import CorpusSettings, ModelSettings
from maskwright.train.settings import EPOCHS, AdaptSettings, TrainSettings

train = typer.Typer(help="Train a model on your own corpus.")

_TRAINING = "Training"
Data = Annotated[str, typer.Argument(metavar="DATA", help="A corpus, in any format that synth reads.")]
Output = Annotated[str, flag(None, "The folder for the model.", "-o", "--output", metavar="DIR")]
Validation = Annotated[str | None, flag(None, "Rows to validate on. Without it, some are held out.", metavar="FILE")]
MaxSteps = Annotated[int | None, flag(_TRAINING, "Stop after this many steps.")]
MaxMinutes = Annotated[float | None, flag(_TRAINING, "Stop after this long, with the rate's schedule fitted to it.")]
Epochs = Annotated[float | None, flag(_TRAINING, f"Passes over the data: {EPOCHS}, if no other limit is given.")]
BatchSize = Annotated[int, flag(_TRAINING, "Sequences in a step.")]
LearningRate = Annotated[float, flag(_TRAINING, "The peak rate.")]
SequenceLength = Annotated[int, flag(_TRAINING, "Tokens in a sequence. Longer texts are cut into several.")]
Seed = Annotated[int, flag(_TRAINING, "Fixes the order, the masks and dropout.")]
Precision = Annotated[str, flag("Model", "auto, fp32 or bf16.")]
Force = Annotated[bool, flag(None, "Replace a finished model, and discard a stopped run that differs.", "--force")]


@train.command()
def adapt(
    data: Data,
    output: Output,
    model: shared.Model = None,
    validation: Validation = None,
    rate: Annotated[float, flag(_TRAINING, "Share of the tokens to mask.")] = AdaptSettings.rate,
    max_steps: MaxSteps = None,
    max_minutes: MaxMinutes = None,
    epochs: Epochs = None,
    batch_size: BatchSize = TrainSettings.batch_size,
    learning_rate: LearningRate = TrainSettings.learning_rate,
    sequence_length: SequenceLength = TrainSettings.sequence_length,
    seed: Seed = TrainSettings.seed,
    text_column: Annotated[Names, flag("Columns and labels", "The column to train on (text). May repeat.")] = None,
    tokens_column: shared.TokensColumn = None,
    limit: shared.Limit = None,
    skip_bad: shared.SkipBad = False,
    input_format: shared.InputFormat = None,
    encoding: shared.Encoding = None,
    delimiter: shared.Delimiter = None,
    header_row: shared.HeaderRow = None,
    sheet: shared.Sheet = None,
    force: Force = False,
    precision: Precision = ModelSettings.precision,
    device: shared.Device = ModelSettings.device,
    language: shared.Language = ModelSettings.language,
    trust_remote_code: shared.TrustRemoteCode = False,
    debug: shared.Debug = False,
) -> None:
    """Continue masked training on your corpus, so that the model writes in its words.

    A stopped run goes on when you give the same command again.

    Example: maskwright train adapt notes.jsonl -o adapted --max-minutes 30
    """
    flags = locals().copy()
    from maskwright.train.adapt import adapt

    settings = settings_of(CorpusSettings, flags), settings_of(ModelSettings, flags), settings_of(AdaptSettings, flags)
    with display.progress() as progress:
        outcome = adapt(data, validation, output, *settings, progress, force)
    if outcome.resumed:
        display.say(f"Resumed after step {outcome.resumed:,}, which an earlier run had reached.")
    display.say(
        f"Wrote the model to {output}, after {outcome.steps:,} steps in {display.duration(outcome.minutes * 60)}. "
        f"The validation loss went from {outcome.loss_before:.3f} to {outcome.best_loss:.3f}, "
        f"at step {outcome.best_step:,}."
    )
    if outcome.best_loss >= outcome.loss_before:
        display.say("Warning: that is no better than the model was. Try a lower --learning-rate, or more rows.")
