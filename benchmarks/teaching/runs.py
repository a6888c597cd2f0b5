"""Each measurement on one sample of one data set. Its result is kept in the work folder, so that a rerun skips it."""

import shutil
import time

import numpy as np
import torch

import maskwright
from benchmarks.common import commands
from benchmarks.common.data import read_rows, write_rows
from benchmarks.peers import launch
from benchmarks.rewriting.augmentation import as_records, nlpaug_rows
from benchmarks.teaching import samples
from benchmarks.teaching.students import train_student, tune, with_more_rows
from maskwright.eval.metrics.predictions import f1, matches
from maskwright.model.hardware import fastest_precision
from maskwright.rewrite.goals.train import Train
from maskwright.rewrite.teaching.teacher import Teacher
from maskwright.text.classes import likeliest_label
from maskwright.writer import resources_of

VARIANTS, SETFIT_STEPS = 10, 150
_BF16 = fastest_precision(torch.device("cpu")) == "bf16"  # for the peers, as for our own training


class NotMeasured(Exception):
    """The result is not in the work folder, and this run is not to compute it."""


class Runs:
    """A method's result is its counts for F1, of shape [test rows, 3]."""

    def __init__(self, name, arguments):
        self.name, self._arguments, self._data = name, arguments, samples.load(arguments.data, name)
        self._flags = ["--spans-column", "entities"] if name in samples.TAGGING else ["--label-column", "label"]
        self.computes = True

    def result(self, method, sample):
        """`method` is train-task, teacher or setfit, or a student and its rows, such as minilm-variants."""
        single = {"train-task": self._train_task, "teacher": self._teacher, "setfit": self._setfit}
        compute = single.get(method) or (lambda number: self._student(*method.split("-"), number))
        return self._kept(f"{method}-{sample}", lambda: compute(sample))

    def setting(self, student, rows):
        """The student's best setting on the validation rows, when it trains on the first sample."""
        if student == "minilm" and rows != "control" and self.name in samples.TAGGING:  # tuning it takes too long
            return with_more_rows(self.setting(student, "control"))

        def score(setting):
            return f1(self._trained(student, rows, setting, 0)[: len(self._data.validation)])

        return tune(student, rows == "control", score)

    def _student(self, student, rows, sample):
        # Those that train on more rows than the control share one tuning, which is that of the variants.
        setting = self.setting(student, "control" if rows == "control" else "variants")
        return self._trained(student, rows, setting, sample)[len(self._data.validation) :]

    def _trained(self, student, rows, setting, sample):
        """The counts of the validation rows, and then of the test rows."""
        held_out, name = self._data.validation + self._data.test, "-".join(map(str, (student, rows, *setting, sample)))
        return self._kept(name, lambda: train_student(student, setting, self._rows(rows, sample), held_out, sample))

    def _rows(self, kind, sample):
        real = self._data.samples[sample]
        if kind == "control":
            return real
        path = self._path(f"{'nlpaug' if kind == 'nlpaug' else 'synth'}-{sample}.jsonl")
        if kind == "nlpaug" and not path.exists():
            write_rows(path, nlpaug_rows(self._peer("nlpaug"), real, VARIANTS, _BF16))
        elif not path.exists():
            unlabelled = "--unlabelled", self._file("unlabelled", self._data.unlabelled)
            flags = "--goal", "train", "-n", VARIANTS, "--precision", "int8", "--details", *self._flags, *unlabelled
            commands.run("synth", self._file(f"sample-{sample}", real), "-o", path, *flags)
        return real + [row for row in read_rows(path) if kind != "variants" or row["source_row"] is not None]

    def _train_task(self, sample):
        folder, output = self._path(f"model-{sample}"), self._path(f"predicted-{sample}.jsonl")
        kind = "tag" if self.name in samples.TAGGING else "classify"
        real = self._file(f"sample-{sample}", self._data.samples[sample])
        commands.run("train", "task", real, "-o", folder, "--kind", kind, "--force")
        commands.run("predict", self._file("test", self._data.test), "-o", output, "--model", folder, "--force")
        shutil.rmtree(folder)
        found = [row["predicted"] for row in read_rows(output)]
        if kind == "tag":
            return self._matches(
                [[maskwright.Span(s["start"], s["end"], s["label"]) for s in spans] for spans in found]
            )
        return self._matches([(str(label),) for label in found])

    def _teacher(self, sample):
        goal = Train()
        index, texts = goal.corpus_index(), [row["text"] for row in self._data.test]
        for row in as_records(self._data.samples[sample]):
            index.add([(row.text, row.spans)], row.label)
        resources = resources_of(maskwright.load())
        teacher = Teacher(
            resources, goal.teacher, goal.language, index.labelled, index.tagged, resources.settings.model
        )
        if teacher.tag:
            return self._matches([[span for span, _ in found] for found in teacher.tag(texts)])
        return self._matches([likeliest_label(shares, False)[0] for shares in teacher.classify(texts)])

    def _setfit(self, sample):
        real, test = self._data.samples[sample], [row["text"] for row in self._data.test]
        texts, labels = [row["text"] for row in real], [str(row["label"]) for row in real]
        found = launch.setfit(self._peer("setfit"), texts, labels, test, SETFIT_STEPS, sample, _BF16)
        return self._matches([(label,) for label in found["predicted"]])

    def _matches(self, predicted):
        return matches(predicted, [row.label or row.spans for row in as_records(self._data.test)])

    def _peer(self, name):
        if not (python := getattr(self._arguments, name)):
            raise NotMeasured
        return python

    def _kept(self, name, compute):
        path = self._path(f"{name}.npy")
        if not path.exists():
            if not self.computes:
                raise NotMeasured
            started = time.perf_counter()
            np.save(path, compute())
            print(f"{path.stem}: {time.perf_counter() - started:.0f} s", flush=True)
        return np.load(path)

    def _file(self, name, rows):
        if not (path := self._path(f"{name}.jsonl")).exists():
            write_rows(path, rows)
        return path

    def _path(self, name):
        return self._arguments.work / f"{self.name}-{name}"
