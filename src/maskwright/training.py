"""The functions behind `maskwright train task`, `train generator` and `train adapt`."""

import os
from dataclasses import replace
from typing import Any

from maskwright.config.commands import ADAPT, GENERATOR, TASK, refuse_unknown
from maskwright.config.training import AdaptSettings
from maskwright.eval.metrics.intervals import as_json
from maskwright.eval.task_scores import score_task
from maskwright.jobs.resumable import Progress
from maskwright.train import finetuning
from maskwright.train.runs import open_job
from maskwright.train.spec import TrainingResult
from maskwright.train.tasks.run import task


def train_task(
    data: Any, output: str | os.PathLike[str], *, progress: Progress | None = None, **options: Any
) -> TrainingResult | None:
    """Trains a classifier or a tagger for `maskwright.predict`, and scores it. This is `maskwright train task`.

    Args:
        data: The path of a corpus, a pandas DataFrame or a `datasets.Dataset`. So is the option `validation`.
        output: The folder for the model. After an interruption, the same call resumes where it stopped.
        progress: Called with the stage, the work done, and the total.
        options: Any flag of the command, with underscores: `label_column="intent", max_minutes=5`.

    Returns:
        The folder, the losses and, in `scores.figures`, the scores that `--json` prints.
        Under torchrun, every process but the first gets None.
    """
    refuse_unknown(options, TASK)
    with open_job(data, output, options, progress) as job:
        result = task(job, options, score_task)
    if result and result.scores:
        return replace(result, scores=replace(result.scores, figures=as_json(result.scores.figures)))
    return result


def train_generator(
    data: Any, output: str | os.PathLike[str], *, progress: Progress | None = None, **options: Any
) -> TrainingResult | None:
    """Fine-tunes a masked model to write a target from a source. This is `maskwright train generator`.

    The arguments and the result are those of `train_task`, but the result has no scores.
    """
    refuse_unknown(options, GENERATOR)
    with open_job(data, output, options, progress) as job:
        return finetuning.generator(job, options)


def adapt(
    data: Any, output: str | os.PathLike[str], *, progress: Progress | None = None, **options: Any
) -> TrainingResult | None:
    """Continues masked training on a corpus, so that the model writes in its words. This is `maskwright train adapt`.

    The arguments and the result are those of `train_task`, but the result has no scores.
    """
    refuse_unknown(options, ADAPT)
    settings = AdaptSettings.with_defaults(options)
    with open_job(data, output, options, progress) as job:
        return job.train(finetuning.adapt_spec(job.model, settings), job.plain_texts(), settings)
