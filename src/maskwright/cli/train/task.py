"""`maskwright train task`."""

from typing import Annotated, Any

from maskwright.cli.groups import given
from maskwright.cli.options import COLUMNS, Names, flag, settings_of
from maskwright.cli.train.common import TRAINING, BatchSize, Data, Json, LearningRate, Output, run, training
from maskwright.train.tasks.settings import KINDS, TaskColumns, TaskSettings


@training()
def task(
    data: Data,
    output: Output,
    kind: Annotated[str, flag(None, f"{', '.join(KINDS)}.")] = TaskSettings.kind,
    text_column: Annotated[Names, flag(COLUMNS, "One or two. For span, the question and then the passage.")] = None,
    label_column: Annotated[str | None, flag(COLUMNS, "The class, number, answers or right option (label).")] = None,
    options_column: Annotated[str | None, flag(COLUMNS, "For choice: the list of options (options).")] = None,
    attention: Annotated[
        str, flag(TRAINING, "For a model of unidir or bidir: as pretrained, or full.")
    ] = TaskSettings.attention,
    reset_weights: Annotated[
        bool, flag(TRAINING, "Start from random weights, to see what pretraining gave.", "--reset-weights")
    ] = False,
    batch_size: BatchSize = TaskSettings.batch_size,
    learning_rate: LearningRate = TaskSettings.learning_rate,
    sequence_length: Annotated[int | None, flag(TRAINING, "Tokens in a sequence (128; span 384; choice 512).")] = None,
    as_json: Json = False,
    **flags: Any,
) -> None:
    """Fine-tune an encoder on a task such as GLUE's, SQuAD or RACE, and report its usual metric.

    Example: maskwright train task train.jsonl --validation dev.jsonl -o tuned --kind classify --model tiny
    """
    flags = given(locals())
    from maskwright.train.tasks.run import task

    run(flags, lambda job: task(job, settings_of(TaskColumns, flags), settings_of(TaskSettings, flags)))
