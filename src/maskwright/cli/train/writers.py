"""`maskwright train adapt`, `generator` and `prefer`."""

from typing import Annotated, Any

from maskwright.cli.groups import given
from maskwright.cli.options import COLUMNS, Names, flag, settings_of
from maskwright.cli.train.common import TRAINING, Data, LearningRate, Output, plain_text, run, training
from maskwright.train.settings import LONGEST_TARGET, AdaptSettings, GeneratorSettings, PreferSettings


def _pairs(
    source_column: Annotated[Names, flag(COLUMNS, "The column to write from (source). May repeat.")] = None,
    target_column: Annotated[str | None, flag(COLUMNS, "The column to learn to write (target).")] = None,
) -> None: ...


@training(plain_text)
def adapt(
    data: Data,
    output: Output,
    rate: Annotated[float, flag(TRAINING, "Share of the tokens to mask.")] = AdaptSettings.rate,
    **flags: Any,
) -> None:
    """Continue masked training on your corpus, so that the model writes in its words.

    A stopped run goes on when you give the same command again.

    Example: maskwright train adapt notes.jsonl -o adapted --max-minutes 30
    """
    flags = given(locals())
    from maskwright.train.adapt import adapt

    run(flags, lambda job: adapt(job, settings_of(AdaptSettings, flags)))


@training(_pairs)
def generator(
    data: Data,
    output: Output,
    max_length: Annotated[
        int | None, flag(TRAINING, f"Leave out targets past this many tokens (the longest, up to {LONGEST_TARGET}).")
    ] = None,
    learning_rate: LearningRate = GeneratorSettings.learning_rate,
    sequence_length: Annotated[
        int | None, flag(TRAINING, "Tokens of source and target together (all that fit).")
    ] = None,
    **flags: Any,
) -> None:
    """Fine-tune a masked model to write a target from a source, for `maskwright generate`.

    A stopped run goes on when you give the same command again.

    Example: maskwright train generator pairs.jsonl -o question-writer --source-column answer --source-column passage
    """
    flags = given(locals())
    from maskwright.train.generators import generator

    columns = flags["source_column"] or [], flags["target_column"]
    run(flags, lambda job: generator(job, *columns, settings_of(GeneratorSettings, flags)))


@training(_pairs, plain_text)
def prefer(
    data: Data,
    output: Output,
    dpo_weight: Annotated[float, flag(TRAINING, "Of the preference loss.")] = PreferSettings.dpo_weight,
    penalty_weight: Annotated[
        float, flag(TRAINING, "Of the penalty on outputs made less likely.")
    ] = PreferSettings.penalty_weight,
    beta: Annotated[float, flag(TRAINING, "Scales the log-ratios in the preference loss.")] = PreferSettings.beta,
    learning_rate: LearningRate = PreferSettings.learning_rate,
    **flags: Any,
) -> None:
    """Path selection*: teach a model to prefer the better of two decoding paths.

    A generator learns from pairs, and any other masked model from plain text.

    Example: maskwright train prefer pairs.jsonl -o better-writer --model question-writer
    """
    flags = given(locals())
    from maskwright.train.generators import prefer

    columns = flags["source_column"] or [], flags["target_column"]
    run(flags, lambda job: prefer(job, *columns, settings_of(PreferSettings, flags)))
