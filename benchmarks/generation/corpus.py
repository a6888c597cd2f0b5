"""Train a generator on pairs of source and target, generate with it, and score the texts against their references."""

import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.common import commands
from benchmarks.common.data import read_rows, read_split, write_rows
from maskwright.eval.metrics.intervals import estimate, gap
from maskwright.eval.metrics.meteor import Meteor
from maskwright.eval.metrics.overlap import Bleu, bleu, rouge

SCORE_NAMES = ("ROUGE-1", "ROUGE-2", "ROUGE-L", "METEOR", "BLEU", "Words")
BASE_MODEL, LARGER_MODEL = "distilbert/distilroberta-base", "FacebookAI/roberta-base"
ANY_ORDER = "--order", "any", "--no-short-run"  # the flags that train as the paper does
VALIDATION_ROWS = 64  # evaluated during training


@dataclass(frozen=True)
class PairCorpus:
    """A data set of pairs. Models and generated texts are saved in `work`, so that a rerun skips them."""

    data: Path
    name: str
    columns: tuple  # the source columns
    work: Path

    def __post_init__(self):
        self.work.mkdir(exist_ok=True)

    def rows(self, split, count=None):
        """A seeded sample of a split. A smaller sample is a prefix of a larger one."""
        rows = read_split(self.data, f"{self.name}/{split}")
        random.Random(0).shuffle(rows)
        return [{column: row[column] for column in (*self.columns, "target")} for row in rows[:count]]

    def training_and_validation_rows(self):
        return self.rows("train"), self.rows("validation", VALIDATION_ROWS)

    def train(self, kind, model, minutes, *flags, name=None):
        """Run `maskwright train KIND`, and return the folder of the model."""
        folder = self.work / f"{self.name}-{name or kind}"
        if not commands.is_trained(folder):
            data, validation = map(self._file, ("train", "validation"), self.training_and_validation_rows())
            columns = [word for column in self.columns for word in ("--source-column", column)]
            flags = [*columns, "--validation", validation, *(["--max-minutes", minutes] if minutes else []), *flags]
            commands.run("train", kind, data, "-o", folder, "--model", model, *flags)
        return folder

    def generate(self, model, split, count, flags=""):
        """Run `maskwright generate` on a sample, and return the texts."""
        output = self.work / f"{'_'.join([model.name, split, str(count), *flags.replace('--', '').split()])}.jsonl"
        if not output.exists():
            source = self._file(f"{split}-{count}", self.rows(split, count))
            options = "--model", model, "--reference-column", "target", *flags.split()
            commands.run("generate", source, "-o", output, *options)
        return [row["generated"] for row in read_rows(output)]

    def _file(self, name, rows):
        path = self.work / f"{self.name}-{name}.jsonl"
        if not path.exists():
            write_rows(path, rows)
        return path


def examples_seen(folder):
    saved = commands.training_record(folder)
    return saved["outcome"]["steps"] * saved["settings"]["batch_size"]


class Scores:
    """The scores of generated texts against the targets of their rows, as table cells under `SCORE_NAMES`."""

    def __init__(self, rows, texts):
        references, meteor = [row["target"] for row in rows], Meteor()
        pairs = zip(references, texts, strict=True)
        self._per_row = 100 * np.array([[*rouge(*pair), meteor.score(*pair)] for pair in pairs])
        self._bleu = bleu(Bleu(references).counts(references, texts))
        self._words = np.mean([len(text.split()) for text in texts])
        self.rouge_l = self._per_row[:, 2]

    def cells(self):
        rouge_1, rouge_2, _, meteor = (f"{mean:.1f}" for mean in self._per_row.mean(0))
        rouge_l = estimate(np.mean, self.rouge_l).show(1)
        return rouge_1, rouge_2, rouge_l, meteor, f"{self._bleu:.1f}", f"{self._words:.1f}"

    def gap(self, other):
        """The difference in ROUGE-L, with a paired interval."""
        return "" if other is self else gap(np.mean, [self.rouge_l], [other.rouge_l]).show(1, signed=True)
