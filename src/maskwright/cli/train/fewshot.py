"""`maskwright train fewshot`."""

from typing import Annotated, Any

from maskwright.cli.groups import given
from maskwright.cli.options import Names, flag, settings_of
from maskwright.cli.train.common import TRAINING, BatchSize, Data, Json, Output, plain_text, run, training
from maskwright.train.fewshot.settings import DEFAULT_MODEL, TASKS, ExamSettings, FewShotSettings

_EXAM = "Evaluation"


@training(plain_text)
def fewshot(
    data: Data,
    output: Output,
    model: Annotated[str, flag(None, "A causal model's hub name or folder.")] = DEFAULT_MODEL,
    tasks: Annotated[Names, flag(TRAINING, f"Any of {', '.join(TASKS)} (all).")] = None,
    cross_task: Annotated[
        Names, flag(TRAINING, "Train on these tasks of Natural Instructions, whose folder is then DATA.")
    ] = None,
    batch_size: BatchSize = FewShotSettings.batch_size,
    sequence_length: Annotated[int | None, flag(TRAINING, "Tokens in a sequence.")] = FewShotSettings.sequence_length,
    evaluate: Annotated[
        str | None, flag(_EXAM, "A folder of SuperGLUE and Natural Instructions sets.", metavar="DIR")
    ] = None,
    evaluate_limit: Annotated[int | None, flag(_EXAM, "A seeded sample of each task.", metavar="N")] = None,
    shots: Annotated[int, flag(_EXAM, "The most examples before a question.")] = ExamSettings.shots,
    as_json: Json = False,
    **flags: Any,
) -> None:
    """Teach a causal model to learn from examples in its prompt, with four tasks made from raw text.

    Example: maskwright train fewshot wiki.jsonl -o learner --max-minutes 30 --evaluate benchmarks --evaluate-limit 100
    """
    flags = given(locals())
    from maskwright.train.fewshot.run import fewshot

    run(flags, lambda job: fewshot(job, settings_of(FewShotSettings, flags), settings_of(ExamSettings, flags)))
