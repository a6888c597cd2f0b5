"""Data sets of sources and targets, and generators that are trained on them and run, once, by the commands."""

import random
from dataclasses import dataclass
from pathlib import Path

from benchmarks.commands import record, run
from benchmarks.few_rows import read_rows, write_rows
from benchmarks.samples import read_rows as read_split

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
