"""`train encoder`: read its files and start the run."""

from operator import attrgetter
from typing import TYPE_CHECKING

from maskwright.config.training import EncoderSettings
from maskwright.errors import InputError, OptionError
from maskwright.train.encoders.documents import read_documents
from maskwright.train.examples import hold_out
from maskwright.train.finetuning import read_pair_split
from maskwright.train.runs import TrainingJob
from maskwright.train.spec import TrainingResult, TrainingSpec

if TYPE_CHECKING:
    from maskwright.train.objective import Objective

_PIPELINE = "feature-extraction"


def encoder(
    job: TrainingJob, settings: EncoderSettings, title: str | None, source: str | None, target: str | None
) -> TrainingResult | None:
    """Trains a sentence encoder. `title`, `source` and `target` name columns."""
    if settings.objective == "discourse":
        if source or target:
            raise OptionError("--source-column and --target-column are for --objective vgvae, which learns from pairs.")
        return _discourse(job, settings, title)
    if title or job.reading.text_column:
        raise OptionError("--objective vgvae learns from pairs. Name them with --source-column and --target-column.")
    return _vgvae(job, settings, source or "source", target)


def _discourse(job: TrainingJob, settings: EncoderSettings, title: str | None) -> TrainingResult | None:
    job.progress("checking", 0, 0)
    read = [read_documents(name, job.reading, title) for name in job.inputs]
    split = hold_out(read[0].sentences, read[1].sentences if job.validation else None, job.data, attrgetter("text"))
    bare = sum(documents.without_headings for documents in read)

    def build() -> "Objective":
        from maskwright.train.encoders.discourse import Discourse

        return Discourse(job.model, settings, split.train)

    summary = "trained to encode a sentence's place in a document. Run it with `maskwright embed`"
    notes = [f"Documents with no heading, each read as one section: {bare:,}."] if bare else []
    return job.train(TrainingSpec("discourse", summary, _PIPELINE, build, notes), split, settings)


def _vgvae(job: TrainingJob, settings: EncoderSettings, source: str, target: str | None) -> TrainingResult | None:
    pairs, notes = read_pair_split(job, [source], target)
    if all(first == second for first, second in pairs.train):
        raise InputError(f"No row of {job.data} has a pair of paraphrases: each has the same text twice.")

    def build() -> "Objective":
        from maskwright.train.encoders.vgvae import Vgvae

        return Vgvae(job.model, settings, pairs, job.progress)

    summary = "unchanged, with two heads for a sentence's meaning and its syntax. Run it with `maskwright embed`"
    return job.train(TrainingSpec("vgvae", summary, _PIPELINE, build, notes), pairs, settings)
