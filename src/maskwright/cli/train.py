"""The command `maskwright train` and its subcommands."""

import json as jsonlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import typer

import maskwright
from maskwright.cli import display
from maskwright.cli.flags import Command, Flag, flag, flags, with_flags
from maskwright.config.commands import ADAPT, EVERY_RUN, GENERATOR, PLAIN_TEXT, TASK, Selection
from maskwright.config.corpus import CorpusSettings
from maskwright.config.evaluation import FewShotEvalSettings
from maskwright.config.model import ModelSettings
from maskwright.config.option import COLUMNS
from maskwright.config.pretraining import SIZES, PretrainSettings
from maskwright.config.training import (
    DEFAULT_FEWSHOT_MODEL,
    EncoderSettings,
    FewShotSettings,
    GeneratorSettings,
    PairColumns,
    PreferSettings,
)
from maskwright.text import amounts
from maskwright.train import processes

if TYPE_CHECKING:
    from maskwright.jobs.resumable import Progress
    from maskwright.train.runs import TrainingJob
    from maskwright.train.spec import TrainingResult

train = typer.Typer(help="Train a model on your own corpus.\n\nExample: maskwright train adapt notes.jsonl -o adapted")

Data = Annotated[str, typer.Argument(metavar="DATA", help="A corpus, in any format that synth reads.")]
Output = Annotated[str, flag("The folder for the model.", "-o", "--output", metavar="DIR")]
Json = Annotated[bool, flag("Print the figures and each row's result as JSON.", "--json")]


def _subcommand(*groups: Selection | list[Flag]) -> Callable[[Command], Command]:
    entries = (flags(own.kind, *own.names, **own.helps) if isinstance(own, Selection) else own for own in groups)
    return lambda command: train.command()(with_flags(*entries)(command))


def _defaults_by(name: str, entries: list[Flag]) -> list[Flag]:
    return [entry.with_option(shown_default=f"by {name}") for entry in entries]


@_subcommand(*ADAPT)
def adapt(data: Data, output: Output, **options: Any) -> None:
    """Continue masked training on your corpus, so that the model writes in its words.

    The same command resumes a stopped run.

    Example: maskwright train adapt notes.jsonl -o adapted --max-minutes 30
    """
    _run(output, lambda progress: maskwright.adapt(data, output, progress=progress, **options))


@_subcommand(_defaults_by("the rows and the time", flags(GeneratorSettings, "batch_size", "learning_rate")), *GENERATOR)
def generator(data: Data, output: Output, **options: Any) -> None:
    """Fine-tune a masked model to write a target from a source, for `maskwright generate`.

    The same command resumes a stopped run.

    Example: maskwright train generator pairs.jsonl -o question-writer --source-column answer --source-column passage
    """
    _run(output, lambda progress: maskwright.train_generator(data, output, progress=progress, **options))


@_subcommand(flags(PairColumns), flags(PreferSettings), PLAIN_TEXT, *EVERY_RUN)
def prefer(data: Data, output: Output, **options: Any) -> None:
    """Path selection*: teach a model to prefer the better of two decoding paths.

    A generator learns from pairs, and any other masked model from plain text.

    Example: maskwright train prefer pairs.jsonl -o better-writer --model question-writer
    """
    from maskwright.train.finetuning import prefer

    columns, settings = PairColumns.among(options), PreferSettings.among(options)
    _run_job(data, output, options, lambda job: prefer(job, columns, settings))


@_subcommand(
    _defaults_by("--objective", flags(EncoderSettings, "batch_size", "learning_rate")),
    flags(EncoderSettings, sequence_length="Tokens of a sentence to train on."),
    flags(EncoderSettings),
    flags(CorpusSettings, text_column="For discourse: the column with the documents."),
    *EVERY_RUN,
)
def encoder(
    data: Data,
    output: Output,
    title_column: Annotated[str | None, flag("For discourse: the documents' titles (title).", panel=COLUMNS)] = None,
    source_column: Annotated[str | None, flag("For vgvae: one sentence of a pair (source).", panel=COLUMNS)] = None,
    target_column: Annotated[str | None, flag("For vgvae: its paraphrase (target).", panel=COLUMNS)] = None,
    **options: Any,
) -> None:
    """Train a sentence encoder for `maskwright embed`: one that knows discourse, or that parts meaning from syntax.

    The same command resumes a stopped run.

    Example: maskwright train encoder manual/ -o encoder --objective discourse --max-minutes 30
    """
    from maskwright.train.encoders.run import encoder

    settings = EncoderSettings.with_defaults(options)
    _run_job(data, output, options, lambda job: encoder(job, settings, title_column, source_column, target_column))


@_subcommand(
    _defaults_by("--size", flags(PretrainSettings, *dict.fromkeys(name for own in SIZES.values() for name in own))),
    flags(PretrainSettings),
    flags(ModelSettings, model="Continue from this encoder, in place of a new one."),
    PLAIN_TEXT,
    *EVERY_RUN,
)
def pretrain(
    data: Data,
    output: Output,
    packed: Annotated[str | None, flag("Keep the corpus's tokens here, for other runs.", metavar="DIR")] = None,
    **options: Any,
) -> None:
    """Pretrain an encoder on raw text, with GeBERT's objective or one of six others.

    With a size's defaults it runs for days, so on a laptop give --max-minutes. It also runs under torchrun.

    Example: maskwright train pretrain wiki.jsonl -o tiny --max-minutes 20 --batch-size 8 --learning-rate 1e-3
    """
    from maskwright.train.pretraining.run import pretrain

    settings = PretrainSettings.sized(options, options.get("model"))
    _run_job(data, output, options, lambda job: pretrain(job, settings, packed))


@_subcommand(*TASK)
def task(data: Data, output: Output, json: Json = False, **options: Any) -> None:
    """Train a classifier or a tagger for `maskwright predict`, from as few as 50 rows, and score it.

    It also fine-tunes on tasks such as GLUE's, SQuAD and RACE. The same command resumes a stopped run.

    Example: maskwright train task messages.csv -o intents --kind classify
    """
    _run(output, lambda progress: maskwright.train_task(data, output, progress=progress, **options), json)


@_subcommand(flags(FewShotSettings), flags(FewShotEvalSettings), PLAIN_TEXT, *EVERY_RUN)
def fewshot(
    data: Data,
    output: Output,
    model: Annotated[str, flag("A causal model's hub name or folder.")] = DEFAULT_FEWSHOT_MODEL,
    json: Json = False,
    **options: Any,
) -> None:
    """Teach a causal model to learn from examples in its prompt, with four tasks made from raw text.

    Example: maskwright train fewshot wiki.jsonl -o learner --max-minutes 30 --evaluate benchmarks --evaluate-limit 100
    """
    from maskwright.train.fewshot.run import fewshot

    def evaluate(*arguments: Any) -> Any:
        from maskwright.eval.fewshot import evaluate  # imports torch, so it waits until the input is validated

        return evaluate(*arguments)

    settings, evaluation = FewShotSettings.among(options), FewShotEvalSettings.among(options)
    _run_job(data, output, options | {"model": model}, lambda job: fewshot(job, settings, evaluation, evaluate), json)


def _run_job(
    data: str,
    output: str,
    options: dict[str, Any],
    work: Callable[["TrainingJob"], "TrainingResult | None"],
    json: bool = False,
) -> None:
    from maskwright.train.runs import open_job

    def run(progress: "Progress") -> "TrainingResult | None":
        with open_job(data, output, options, progress) as job:
            return work(job)

    _run(output, run, json)


def _run(output: str, work: Callable[["Progress"], "TrainingResult | None"], json: bool = False) -> None:
    from maskwright.eval.metrics.intervals import as_json

    with display.progress(quiet=not processes.is_main()) as progress:
        outcome = work(progress)
    if not outcome:
        return
    if scores := outcome.scores:
        display.show_table("Results", scores.header, scores.table, scores.note, stderr=json)
        if json:
            print(jsonlib.dumps(as_json({"figures": scores.figures, "items": scores.items})))
    for note in outcome.notes:
        display.say(note)
    if outcome.resumed:
        display.say(f"Resumed after step {outcome.resumed:,}, which an earlier run had reached.")
    display.say(
        f"Wrote the model to {output}, after {outcome.steps:,} steps in {amounts.duration(outcome.minutes * 60)}. "
        f"The validation loss went from {outcome.loss_before:.3f} to {outcome.best_loss:.3f}, "
        f"at step {outcome.best_step:,}."
    )
    for warning in outcome.warnings:
        display.say(f"Warning: {warning}")
