"""Four corpora of 2,000 short rows, each with rows that the writer never sees."""

import random
from typing import NamedTuple

from benchmarks.common.data import read_split

NAMES, ROWS, UNSEEN_ROWS, INTENTS = ("clinc150", "trec", "glue_sst2", "snips"), 2000, 1000, 30


class Corpus(NamedTuple):
    rows: list
    unseen: list  # drawn as `rows` are: the membership test's other rows, and those on which the design was chosen
    test: list

    @property
    def options(self):
        return {"label_column": "label"} | ({"spans_column": "entities"} if "entities" in self.rows[0] else {})

    @property
    def flags(self):
        return [word for name, value in self.options.items() for word in (f"--{name.replace('_', '-')}", value)]


def load(data, name):
    """SST-2's test split has no labels, so its validation split stands in for it."""
    pool, test = (_read(data, name, split) for split in ("train", "validation" if name == "glue_sst2" else "test"))
    if name == "clinc150":
        intents = random.Random(1).sample(sorted({row["label"] for row in pool}), INTENTS)
        pool, test = ([row for row in rows if row["label"] in intents] for rows in (pool, test))
    tested = {row["text"] for row in test}
    pool = list({row["text"]: row for row in pool if row["text"] not in tested}.values())
    random.Random(0).shuffle(pool)
    return Corpus(pool[:ROWS], pool[ROWS : ROWS + UNSEEN_ROWS], test)


def _read(data, name, split):
    rows = read_split(data, f"{name}/{split}")
    return [{"text": row["sentence"], "label": row["label"]} for row in rows] if name == "glue_sst2" else rows
