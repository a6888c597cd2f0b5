"""`maskwright train`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import typer

from maskwright.cli import display
from maskwright.cli import options as shared
from maskwright.cli.options import Names, flag, settings_of
from maskwright.settings import CorpusSettings, ModelSettings
from maskwright.train.settings import (
    EPOCHS,
    LONGEST_TARGET,
    AdaptSettings,
    GeneratorSettings,
    PreferSettings,
    TrainSettings,
)

if TYPE_CHECKING:
    from maskwright.train.runs import Job, Outcome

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
SequenceLength = Annotated[int | None, flag(_TRAINING, "Tokens in a sequence. Longer texts are cut into several.")]
Seed = Annotated[int, flag(_TRAINING, "Fixes the order, the masks and dropout.")]
SourceColumn = Annotated[Names, flag("Columns and labels", "The column to write from (source). May repeat.")]
TargetColumn = Annotated[str | None, flag("Columns and labels", "The column to learn to write (target).")]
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

    _run(flags, lambda job: adapt(job, settings_of(AdaptSettings, flags)))


@train.command()
def generator(
    data: Data,
    output: Output,
    model: shared.Model = None,
    validation: Validation = None,
    source_column: SourceColumn = None,
    target_column: TargetColumn = None,
    max_length: Annotated[
        int | None, flag(_TRAINING, f"Leave out targets past this many tokens (the longest, up to {LONGEST_TARGET}).")
    ] = None,
    max_steps: MaxSteps = None,
    max_minutes: MaxMinutes = None,
    epochs: Epochs = None,
    batch_size: BatchSize = TrainSettings.batch_size,
    learning_rate: LearningRate = GeneratorSettings.learning_rate,
    sequence_length: Annotated[
        int | None, flag(_TRAINING, "Tokens of source and target together (all that fit).")
    ] = None,
    seed: Seed = TrainSettings.seed,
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
    """Fine-tune a masked model to write a target from a source, for `maskwright generate`.

    A stopped run goes on when you give the same command again.

    Example: maskwright train generator pairs.jsonl -o question-writer --source-column answer --source-column passage
    """
    flags = locals().copy()
    from maskwright.train.generators import generator

    _run(flags, lambda job: generator(job, source_column or [], target_column, settings_of(GeneratorSettings, flags)))


@train.command()
def prefer(
    data: Data,
    output: Output,
    model: shared.Model = None,
    validation: Validation = None,
    source_column: SourceColumn = None,
    target_column: TargetColumn = None,
    dpo_weight: Annotated[float, flag(_TRAINING, "Of the preference loss.")] = PreferSettings.dpo_weight,
    penalty_weight: Annotated[
        float, flag(_TRAINING, "Of the penalty on outputs made less likely.")
    ] = PreferSettings.penalty_weight,
    beta: Annotated[float, flag(_TRAINING, "Scales the log-ratios in the preference loss.")] = PreferSettings.beta,
    max_steps: MaxSteps = None,
    max_minutes: MaxMinutes = None,
    epochs: Epochs = None,
    batch_size: BatchSize = TrainSettings.batch_size,
    learning_rate: LearningRate = PreferSettings.learning_rate,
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
    """Path selection*: teach a model to prefer the better of two decoding paths.

    A generator learns from pairs, and any other masked model from plain text.

    Example: maskwright train prefer pairs.jsonl -o better-writer --model question-writer
    """
    flags = locals().copy()
    from maskwright.train.generators import prefer

    _run(flags, lambda job: prefer(job, source_column or [], target_column, settings_of(PreferSettings, flags)))


def _run(flags: dict[str, Any], work: Callable[["Job"], "Outcome"]) -> None:
    from maskwright.train.runs import Job

    output, settings = flags["output"], (settings_of(CorpusSettings, flags), settings_of(ModelSettings, flags))
    with display.progress() as progress:
        outcome = work(Job(flags["data"], flags["validation"], output, *settings, progress, flags["force"]))
    for note in outcome.notes:
        display.say(note)
    if outcome.resumed:
        display.say(f"Resumed after step {outcome.resumed:,}, which an earlier run had reached.")
    display.say(
        f"Wrote the model to {output}, after {outcome.steps:,} steps in {display.duration(outcome.minutes * 60)}. "
        f"The validation loss went from {outcome.loss_before:.3f} to {outcome.best_loss:.3f}, "
        f"at step {outcome.best_step:,}."
    )
    if outcome.best_loss >= outcome.loss_before:
        display.say("Warning: that is no better than the model was. Try a lower --learning-rate, or more rows.")
