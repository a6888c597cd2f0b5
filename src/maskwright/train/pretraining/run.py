"""`train pretrain`, from its files to a run."""

import os
from contextlib import ExitStack
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from maskwright.config.pretraining import PretrainSettings
from maskwright.errors import MaskwrightError, OutputError
from maskwright.io.paths import Output
from maskwright.train import processes
from maskwright.train.folder import RunFolder
from maskwright.train.outcome import Outcome, Recipe
from maskwright.train.pretraining.documents import Documents
from maskwright.train.pretraining.packing import Pack
from maskwright.train.runs import TrainingJob

if TYPE_CHECKING:
    from maskwright.train.objective import Objective


def pretrain(job: TrainingJob, settings: PretrainSettings, packed: str | None = None) -> Outcome | None:
    """`packed` is a folder that keeps the corpus's tokens. Without it, they stay only while the run does."""
    job.progress("checking", 0, 0)
    from_scratch, folder = settings.layers is not None, RunFolder(job.output)
    place = Output(packed or f"{folder.path}.packed")
    if place.path.is_relative_to(folder.path) or folder.path.is_relative_to(place.path):
        raise OutputError(f"--packed {packed} and the output {job.output} must not lie one in the other.")
    for name in filter(None, (job.data, job.validation)):
        for output in (Output(job.output), place):
            output.check(Path(os.path.expanduser(name)))
    with ExitStack() as stack:
        documents = Documents(job, stack)
        pack = Pack(place.path, bool(packed), documents, settings, job.model.trust_remote_code, job.progress)

        def build() -> "Objective":
            from maskwright.model.heads import seeded
            from maskwright.train.pretraining.encoders import existing_encoder, new_encoder

            with seeded(settings.seed):
                model = new_encoder(settings, pack.tokenizer) if from_scratch else existing_encoder(job.model)
                module = import_module(f"{__package__}.objectives.{settings.objective}")
                objective: Objective = module.OBJECTIVE(model, pack.tokenizer, settings)
                return objective

        pipeline = "fill-mask" if settings.objective in ("gemlm", "mlm", "sop") else None
        summary = f"pretrained with the objective `{settings.objective}`"
        recipe = Recipe(settings.objective, summary, pipeline, build, from_scratch=from_scratch)
        try:
            outcome = job.train(recipe, pack, settings)
        except MaskwrightError:
            if processes.is_first() and not folder.is_stopped():
                pack.discard()
            raise
    if not outcome:
        return None
    pack.discard()
    tokens = outcome.rows_a_second * (settings.sequence_length or 0)
    pace = f"{tokens:,.0f} tokens a second, with {outcome.waiting:.1%} of the time spent waiting for data."
    return replace(outcome, notes=[*outcome.notes, pace])
