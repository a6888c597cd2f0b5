"""A task whose answer is known: write a list of words backwards. A tiny model learns it in part, from scratch."""

import random

import numpy as np

import maskwright
from benchmarks.common import commands
from benchmarks.common.data import write_rows
from benchmarks.generation.corpus import ANY_ORDER

WORDS = [consonant + vowel for consonant in "bdfgklmnprst" for vowel in "aeiou"]
ROWS, HELD_OUT_ROWS, LENGTHS = 4000, 300, range(6, 11)
SHAPE = "--layers", 2, "--hidden-size", 64, "--feed-forward-size", 128, "--vocabulary-size", 512
TRAINING = "--batch-size", 16, "--precision", "fp32"
GENERATOR_STEPS, GENERATOR_RATE, PREFER_STEPS = 900, 3e-3, 200


def make_rows(count, seed):
    draw = random.Random(seed)
    lists = (draw.sample(WORDS, draw.choice(LENGTHS)) for _ in range(count))
    return [{"source": " ".join(words), "target": " ".join(reversed(words))} for words in lists]


class Task:
    def __init__(self, work):
        self._work, self._data = work, work / "backwards.jsonl"
        write_rows(self._data, make_rows(ROWS, "train"))

    def generator(self, seed):
        untrained = "--text-column", "source", *SHAPE, "--max-steps", 1, "--learning-rate", 1e-20
        base = self._train("pretrain", f"backwards-base-{seed}", seed, *untrained)
        flags = "--model", base, "--max-steps", GENERATOR_STEPS, "--learning-rate", GENERATOR_RATE
        return self._train("generator", f"backwards-generator-{seed}", seed, *flags, *ANY_ORDER)

    def prefer(self, seed, name, *flags):
        """At a fifth of the generator's learning rate, as with the defaults of the two commands."""
        schedule = "--max-steps", PREFER_STEPS, "--learning-rate", GENERATOR_RATE / 5
        return self._train("prefer", name, seed, "--model", self.generator(seed), *schedule, *flags)

    def accuracies(self, model, split="validation"):
        """For each held-out row, the percentage of its words that path selection puts in their right places."""
        rows = make_rows(HELD_OUT_ROWS, split)
        writer = maskwright.load(model, precision="fp32", speed="exact")
        results = writer.generate([row["source"] for row in rows], policy="path-selection", length_beam=1)
        pairs = ((row["target"].split(), result.text.split()) for row, result in zip(rows, results, strict=True))
        return np.array([100 * sum(map(str.__eq__, true, new)) / len(true) for true, new in pairs])

    def _train(self, kind, name, seed, *flags):
        if not commands.is_trained(self._work / name):
            commands.run("train", kind, self._data, "-o", self._work / name, "--seed", seed, *TRAINING, *flags)
        return self._work / name
