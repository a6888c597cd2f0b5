"""`train adapt`, `train generator` and `train prefer`: read their files and start the run."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from maskwright.config.model import ModelSettings
from maskwright.config.training import LEFT_TO_RIGHT, AdaptSettings, GeneratorSettings, PairColumns, PreferSettings
from maskwright.errors import InputError, OptionError, quote
from maskwright.io.records import read_pairs
from maskwright.model.layout import not_a_generator, read_layout
from maskwright.train import generator_recipe
from maskwright.train.examples import Pair, Split, hold_out
from maskwright.train.folder import RunFolder
from maskwright.train.runs import TrainingJob
from maskwright.train.spec import TrainingResult, TrainingSpec

if TYPE_CHECKING:
    from maskwright.train.objective import Objective

_EXEMPLAR = "exemplar"  # the second column of a generator that follows one


def adapt_spec(model: ModelSettings, settings: AdaptSettings) -> TrainingSpec:
    def build() -> "Objective":
        from maskwright.train.masked import MaskedLanguageModelling

        objective = MaskedLanguageModelling(model, settings)
        if settings.adapter:
            objective.use_low_rank(model.model, settings.seed, saves_adapter=True)
        return objective

    return TrainingSpec(
        "adapt", f"adapted to a corpus by masked training at a rate of {settings.rate:.0%}", "fill-mask", build
    )


def generator(job: TrainingJob, options: Mapping[str, Any]) -> TrainingResult | None:
    """Trains a generator. `options` are those that the user gave."""
    named = PairColumns.among(options)
    columns = list(named.source_column or ["source"])
    if GeneratorSettings.among(options).exemplar and (len(columns) > 1 or columns == [_EXEMPLAR]):
        raise OptionError(
            "--exemplar makes its exemplars from the targets. Give one --source-column, with the sources."
        )
    pairs, notes = read_pair_split(job, columns, named.target_column)
    stopped = {} if job.force else RunFolder(job.output).stopped_settings()
    settings = generator_recipe.with_defaults(options, stopped, job.model, pairs.train)
    columns += [_EXEMPLAR] * settings.exemplar

    def build() -> "Objective":
        from maskwright.train.conditional import Conditional
        from maskwright.train.exemplar import ExemplarConditional
        from maskwright.train.left_to_right import LeftToRight

        if settings.word_noise is None:
            objective = LeftToRight(job.model) if settings.order == LEFT_TO_RIGHT else Conditional(job.model)
        else:
            objective = ExemplarConditional(job.model, pairs.train, settings.word_noise)
        objective.set_layout(pairs.train, columns, settings)
        if settings.short_run:  # dropout and the word embeddings cost time, and teach little in so few steps
            objective.turn_off_dropout()
            objective.frozen = [objective.model.get_input_embeddings()]
            objective.validation_gap = len(pairs.train) // settings.batch_size  # no row is overfitted in one epoch
        if settings.is_low_rank:
            objective.use_low_rank(job.model.model, settings.seed, settings.adapter)
        return objective

    use = "`rewrite(exemplar=)` or `maskwright generate`" if settings.exemplar else "`maskwright generate`"
    summary = f"fine-tuned to write a target from {', '.join(map(quote, columns))}. Run it with {use}"
    return job.train(TrainingSpec("generator", summary, "fill-mask", build, notes), pairs, settings)


def prefer(job: TrainingJob, named: PairColumns, settings: PreferSettings) -> TrainingResult | None:
    def build() -> "Objective":
        from maskwright.train.preference import Preference

        return Preference(job.model, settings)

    sources, target = named.source_column, named.target_column
    spec = TrainingSpec("prefer", "trained to prefer the better of two decoding paths", "fill-mask", build)
    if not (layout := read_layout(job.model)):
        if sources or target:
            raise not_a_generator(job.model.model)
        try:
            texts = job.plain_texts()
        except InputError as error:
            raise InputError(f"{error} For pairs, give a --model from `maskwright train generator`.") from error
        return job.train(spec, texts, settings)
    if layout.order == LEFT_TO_RIGHT:
        raise OptionError(
            "`train prefer` compares orders of filling, and this model writes left to right. "
            "Train one with `train generator --order any`."
        )
    if job.reading.text_column or (sources and len(sources) != len(layout.columns)):
        trained = ", ".join(map(quote, layout.columns))
        raise OptionError(f"This model is a generator, and needs pairs: a --source-column for each of {trained}.")
    pairs, notes = read_pair_split(job, layout.columns if set(sources) <= set(layout.columns) else sources, target)
    return job.train(replace(spec, notes=notes), pairs, settings)


def read_pair_split(job: TrainingJob, sources: Sequence[str], target: str | None) -> tuple[Split[Pair], list[str]]:
    job.progress("checking", 0, 0)
    read = [read_pairs(name, job.reading, sources, target or "target") for name in job.inputs]
    complete = [[pair for pair in pairs if pair[-1].strip() and "".join(pair[:-1]).strip()] for pairs in read]
    empty = sum(map(len, read)) - sum(map(len, complete))
    if read[0] and not complete[0]:
        raise InputError(f"No row of {job.data} has a pair: each has an empty source or an empty target.")
    split = hold_out(complete[0], complete[1] if job.validation else None, job.data, lambda pair: "\0".join(pair[:-1]))
    return split, [f"Left out, as their source or target is empty: {empty:,}."] if empty else []
