"""`train pretrain`: pack the corpus and start the run."""

from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING

from maskwright.config.pretraining import PretrainSettings
from maskwright.errors import MaskwrightError, OutputError
from maskwright.io.paths import Output
from maskwright.io.rows import path_of
from maskwright.train import processes
from maskwright.train.folder import RunFolder
from maskwright.train.pretraining.packing import Documents, PackedCorpus
from maskwright.train.runs import TrainingJob
from maskwright.train.spec import TrainingResult, TrainingSpec

if TYPE_CHECKING:
    from maskwright.train.objective import Objective


def pretrain(job: TrainingJob, settings: PretrainSettings, packed: str | None = None) -> TrainingResult | None:
    """Pretrains an encoder. The corpus's tokens are kept in the folder `packed`, or else deleted at the end."""
    job.progress("checking", 0, 0)
    from_scratch, folder = settings.layers is not None, RunFolder(job.output)
    cache = Output(packed or f"{folder.path}.packed")
    if cache.path.is_relative_to(folder.path) or folder.path.is_relative_to(cache.path):
        raise OutputError(f"--packed {packed} and the output {job.output} must not contain each other.")
    for name in job.inputs:
        for output in (Output(job.output), cache):
            output.check(path_of(name))
    with ExitStack() as stack:
        documents = Documents(job, stack)
        corpus = PackedCorpus(cache.path, bool(packed), documents, settings, job.model.trust_remote_code, job.progress)

        def build() -> "Objective":
            from maskwright.train.pretraining.models import existing_encoder, new_encoder
            from maskwright.train.pretraining.objectives import OBJECTIVE_CLASSES
            from maskwright.train.seeding import seeded

            with seeded(settings.seed):
                model = new_encoder(settings, corpus.tokenizer) if from_scratch else existing_encoder(job.model)
                return OBJECTIVE_CLASSES[settings.objective](model, corpus.tokenizer, settings)

        pipeline = "fill-mask" if settings.objective in ("gemlm", "mlm", "sop") else None
        summary = f"pretrained with the objective `{settings.objective}`"
        spec = TrainingSpec(settings.objective, summary, pipeline, build, from_scratch=from_scratch)
        try:
            outcome = job.train(spec, corpus, settings)
        except MaskwrightError:
            if processes.is_main() and not folder.is_stopped():
                corpus.discard()
            raise
    if not outcome:
        return None
    corpus.discard()
    tokens = outcome.rows_a_second * (settings.sequence_length or 0)
    speed = f"{tokens:,.0f} tokens a second, with {outcome.waiting:.1%} of the time spent waiting for data."
    return replace(outcome, notes=[*outcome.notes, speed])
