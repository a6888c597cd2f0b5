"""Data sets of sources and targets, and generators that are trained on them and run, once, by the commands."""

import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.common.commands import record, run
from benchmarks.common.data import read_rows, read_split, write_rows
from maskwright.eval.metrics.intervals import estimate, gap
from maskwright.eval.metrics.meteor import Meteor
from maskwright.eval.metrics.overlap import Bleu, bleu, rouge

NAMES = ("ROUGE-1", "ROUGE-2", "ROUGE-L", "METEOR", "BLEU", "Words")
BASE = "distilbert/distilroberta-base"
BATCH, RATE = 16, 1e-4
_WATCHED = 64  # validation rows that training looks at


@dataclass(frozen=True)
class Pairs:
    data: Path
    name: str
    columns: tuple
    work: Path

    def rows(self, split, count=None):
        """A seeded sample. A smaller one is the start of a larger one."""
        rows = read_split(self.data, f"{self.name}/{split}")
        random.Random(0).shuffle(rows)
        return [{column: row[column] for column in (*self.columns, "target")} for row in rows[:count]]

    def for_training(self):
        return self.rows("train"), self.rows("validation", _WATCHED)

    def trained(self, kind, model, minutes, *flags, name=None):
        folder = self.work / f"{self.name}-{name or kind}"
        if not (folder / "training.json").exists():
            data, validation = map(self._file, ("train", "watched"), self.for_training())
            columns = [word for column in self.columns for word in ("--source-column", column)]
            flags = [*columns, "--validation", validation, "--max-minutes", minutes, *flags]
            run("train", kind, data, "-o", folder, "--model", model, *flags)
        return folder

    def generated(self, model, split, count, flags=""):
        output = self.work / f"{'_'.join([model.name, split, str(count), *flags.replace('--', '').split()])}.jsonl"
        if not output.exists():
            source = self._file(f"{split}-{count}", self.rows(split, count))
            run("generate", source, "-o", output, "--model", model, "--reference-column", "target", *flags.split())
        return [row["generated"] for row in read_rows(output)]

    def _file(self, name, rows):
        path = self.work / f"{self.name}-{name}.jsonl"
        if not path.exists():
            write_rows(path, rows)
        return path


def examples_seen(folder):
    found = record(folder)
    return found["outcome"]["steps"] * found["settings"]["batch_size"]


class Scores:
    def __init__(self, rows, texts):
        references, meteor = [row["target"] for row in rows], Meteor()
        pairs = zip(references, texts, strict=True)
        self._means = 100 * np.array([[*rouge(*pair), meteor.score(*pair)] for pair in pairs])
        self._bleu = bleu(Bleu(references).counts(references, texts))
        self._words = np.mean([len(text.split()) for text in texts])
        self.rouge_l = self._means[:, 2]

    def cells(self):
        one, two, _, meteor = (f"{mean:.1f}" for mean in self._means.mean(0))
        return one, two, estimate(np.mean, self.rouge_l).show(1), meteor, f"{self._bleu:.1f}", f"{self._words:.1f}"

    def gap(self, other):
        """In ROUGE-L, paired."""
        return "" if other is self else gap(np.mean, [self.rouge_l], [other.rouge_l]).show(1, signed=True)
