"""The runs that the benchmarks of the goal `new` share. Each is kept in the work folder, so that a rerun skips it."""

import json
from dataclasses import asdict

import numpy as np

from benchmarks.common import commands
from benchmarks.common.data import read_rows, write_rows
from benchmarks.teaching.students import train_student
from maskwright.eval.metrics.nearest import Distances, membership_auc
from maskwright.synthesis.real_rows import wording_of

# The students' settings are fixed, and the same for real rows and new ones. A tagger needs a higher rate.
STUDENTS = {"linear": ((1.0,), (1.0,)), "minilm": ((400, 2e-4), (400, 6e-4))}


def new_rows(work, name, rows, *flags):
    """Runs the command. Returns its rows and its measurement, with its meta file under `meta`."""
    source, output, measured = (work / f"{name}{suffix}" for suffix in (".real.jsonl", ".jsonl", ".run.json"))
    if not measured.exists():
        write_rows(source, rows)
        run = commands.measure("synth", source, "-o", output, "--goal", "new", "--force", *flags)
        meta = json.loads(output.with_name(f"{output.name}.meta.json").read_text())
        measured.write_text(json.dumps(asdict(run) | {"meta": meta}))
    return read_rows(output), json.loads(measured.read_text())


def student_counts(work, name, student, rows, test):
    """The counts for F1, of shape [1, test rows, 3]. Rows with spans train a tagger."""
    if not (path := work / f"{name}-{student}.npy").exists():
        np.save(path, train_student(student, STUDENTS[student]["entities" in test[0]], rows, test, 0))
    return np.load(path)[None]


def leakage(corpus, rows):
    """The number of copies, and the membership test of `report`."""
    real, unseen, new = ([row["text"] for row in own] for own in (corpus.rows, corpus.unseen, rows))
    space, keys = Distances(real + unseen + new), set(map(wording_of, real))
    auc = membership_auc(space.to_nearest(real, new), space.to_nearest(unseen, new))
    return sum(wording_of(text) in keys for text in new), auc.show(2)
