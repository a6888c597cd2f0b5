"""The first phase: train an adapter to write the corpus's rows, with or without differential privacy."""

import math
import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from statistics import fmean
from typing import TYPE_CHECKING, Any

import numpy as np

from maskwright.config.model import DEFAULT_MODELS, ModelSettings
from maskwright.config.revisions import SHIPPED_PREFIX
from maskwright.config.training import OptimiserSettings, TrainSettings
from maskwright.deidentification.replace.key import derive
from maskwright.errors import InputError
from maskwright.jobs.resumable import Progress
from maskwright.synthesis import privacy
from maskwright.synthesis.keywords import Keywords
from maskwright.synthesis.limits import check_enough_rows
from maskwright.synthesis.passages import MOST_PASSAGES
from maskwright.synthesis.real_rows import RealRow, corpus_hash, wording_of
from maskwright.synthesis.record import WriterRecord
from maskwright.text.tagging import labels_of
from maskwright.train.examples import Split, hold_out
from maskwright.train.runs import train
from maskwright.train.spec import TrainingSpec

if TYPE_CHECKING:
    from maskwright.train.objective import Objective

ENGLISH_WRITER = SHIPPED_PREFIX + "rows"
FEWEST_PRIVATE_RECORDS = 200
_EPOCHS, _LEARNING_RATE = 2, 1e-3
_MOST_CHARACTERS = 2_000_000  # that a run reads, unless max_minutes sets its length
_BATCH_CHARACTERS, _BATCH_SIZES = 700, (4, 16)
_HELD_OUT_SHARE, _HELD_OUT_CHARACTERS = 0.05, 15_000
_PRIVATE_BATCH_SIZE, _PRIVATE_EPOCHS, _PRIVATE_LEARNING_RATE = 192, 5, 2e-3
_PRIVATE_MINUTES, _RECORDS_A_MINUTE = 5, 1600  # a CPU's rate on short rows, since a clock would depend on the rows
_SUMMARY = "trained to write new rows of one corpus. Run it with `maskwright synth --goal new --model`"
_SENSITIVE = (
    "**This model is as sensitive as the data that it learnt from.** It can write that text back, and only the filter "
    "of `synth` keeps it out of the new rows. Share it only where you would share the data."
)


def starting_model(model: ModelSettings) -> ModelSettings:
    """Returns the model to start from. The default English one has an adapter that can already write."""
    return replace(model, model=ENGLISH_WRITER) if model.model == DEFAULT_MODELS["en"] else model


@dataclass(frozen=True)
class _Settings(TrainSettings):
    sequence_length: int | None = None
    adapter: bool = True

    @property
    def optimiser(self) -> OptimiserSettings:
        return OptimiserSettings(warmup=0.04)


@dataclass
class _Items:
    fingerprint: dict[str, Any]
    split: Split[Any]

    def items(self, objective: "Objective") -> Split[Any]:
        return self.split


@dataclass(frozen=True)
class Learning:
    """One run's training. `key` is the run's secret, and `run_id` tells its folder from that of any other run."""

    model: ModelSettings
    seed: int | None
    max_minutes: float | None
    folder: str
    key: bytes
    run_id: str
    force: bool
    progress: Progress

    def from_rows(self, rows: Sequence[RealRow], keywords: Keywords, name: str) -> None:
        """Trains until the loss of held-out rows stops falling, or the time is up."""
        from maskwright.synthesis.objective import WritingRows, passages_of

        counts = Counter(real.row.label for real in rows)
        span_labels = tuple(labels_of(real.row.spans for real in rows))
        record = WriterRecord(dict(sorted(counts.items())), span_labels, 1, corpus_hash(real.row.text for real in rows))
        split_rows = [own for real in rows if (own := passages_of(real, record, self.key)[:MOST_PASSAGES])]
        check_enough_rows(len(split_rows), name, "different texts that can be de-identified")
        record = replace(record, most_passages=max(map(len, split_rows)))
        pairs = [passage.pair for own in split_rows for passage in own]
        length = fmean(len(target) for _, target in pairs)
        held_characters = int(min(_HELD_OUT_SHARE * length * len(pairs), _HELD_OUT_CHARACTERS))
        parts = hold_out(split_rows, None, name, lambda own: wording_of(own[0].real.row.text), held_characters)
        split = Split(*([passage for own in part for passage in own] for part in parts))
        batch_size = min(max(round(_BATCH_CHARACTERS / length), _BATCH_SIZES[0]), _BATCH_SIZES[1])
        epochs = _EPOCHS if self.max_minutes else min(_EPOCHS, _MOST_CHARACTERS / length / len(pairs))
        settings = _Settings(None, self.max_minutes, epochs, batch_size, _LEARNING_RATE, seed=self._seed)
        build = partial(WritingRows, self.model, record, self.key, pairs, self._seed, keywords)
        self._train(build, split, settings, _SENSITIVE)

    def privately(self, records: Sequence[Sequence[RealRow]], epsilon: float, by_subject: bool, name: str) -> None:
        """Trains with differential privacy. Only the noisy counts and the noisy gradients depend on the records."""
        from maskwright.synthesis.objective import WritingRows
        from maskwright.train.private import ClippedGradients, PrivatePlan

        # The noise follows from the secret key, so that a resumed run does not spend the budget again.
        rng = np.random.default_rng(int.from_bytes(derive(self.key, "counts", self.run_id)))
        counts = privacy.noisy_counts(records, epsilon, rng)
        if (total := sum(counts.values())) < FEWEST_PRIVATE_RECORDS:
            raise InputError(
                f"{name} has too few {'subjects' if by_subject else 'rows'} for epsilon {epsilon:g}, which needs "
                f"{FEWEST_PRIVATE_RECORDS} in classes of at least {privacy.least_count(epsilon):,}."
            )
        batch_size = min(_PRIVATE_BATCH_SIZE, total // 4)
        read = min(_PRIVATE_EPOCHS * total, (self.max_minutes or _PRIVATE_MINUTES) * _RECORDS_A_MINUTE)
        plan = PrivatePlan.within(*privacy.training_budget(epsilon), math.ceil(read / batch_size), batch_size, total)
        span_labels = tuple(labels_of(real.row.spans for own in records for real in own))
        guarantee = privacy.guarantee(epsilon, by_subject, asdict(plan))
        record = WriterRecord(counts, span_labels, MOST_PASSAGES, privacy=guarantee)
        kept = [rows for own in records if (rows := [real for real in own if real.row.label in counts])]

        def build() -> "Objective":
            objective = WritingRows(self.model, record, self.key, None, self._seed)
            objective.privacy = ClippedGradients(plan, kept, objective.example_of_record, objective.row_losses)
            return objective

        settings = _Settings(plan.steps, batch_size=1, learning_rate=_PRIVATE_LEARNING_RATE, seed=self._seed)
        caution = f"It was trained with differential privacy: {privacy.describe_guarantee(guarantee)}."
        self._train(build, Split([None] * plan.steps, []), settings, caution)

    @property
    def _seed(self) -> int:
        return (self.seed or 0) % 2**32

    def _train(
        self, build: Callable[[], "Objective"], split: Split[Any], settings: TrainSettings, caution: str
    ) -> None:
        os.makedirs(self.folder, 0o700, exist_ok=True)
        # int8 is for writing only.
        model = replace(self.model, precision="auto") if self.model.precision == "int8" else self.model
        spec = TrainingSpec("rows", _SUMMARY, None, build, caution=caution)
        train(spec, _Items({"run": self.run_id}, split), self.folder, model, settings, self.progress, force=self.force)
