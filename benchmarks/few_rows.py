"""The samples of `benchmarks.augment`: five disjoint sets of 200 real rows for each task, and their rewrites."""

import json
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import peers, samples

ROWS, SEEDS = 200, 5
TASKS = ("tagging", "classification")


def splits(data, task):
    """The samples, and the validation and test rows."""
    if task == "tagging":  # in order, so that few articles are in two splits
        rows = samples.read_rows(data, "wikigold/all")
        pool, validation, test = rows[:1000], rows[1000:1300], rows[1300:]
    else:
        rows = samples.sst2_sentences(data, "train")
        pool, validation, test = rows[:1000], rows[1000:], samples.sst2_sentences(data, "validation")
    random.Random(0).shuffle(pool)
    return [pool[seed * ROWS : (seed + 1) * ROWS] for seed in range(SEEDS)], validation, test


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")


def read_rows(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def synth_rows(rows, flags):
    """Through the command."""
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "real.jsonl"), Path(folder, "made.jsonl")
        write_rows(source, rows)
        subprocess.run([sys.executable, "-m", "maskwright", "synth", source, "-o", target, *flags], check=True)
        return read_rows(target)


def nlpaug_rows(python, rows, count):
    """It is told to leave the mentions. It respaces its output, so they are found again, in order."""
    mentions = [[row["text"][span["start"] : span["end"]] for span in row.get("entities", ())] for row in rows]
    spared = {row["text"]: [(span["start"], span["end"]) for span in row.get("entities", ())] for row in rows}
    texts, _ = peers.nlpaug(python, [row["text"] for row in rows] * count, 0.2, spared=spared)
    made = []
    for row, found, text in zip(rows * count, mentions * count, texts, strict=True):
        spans = []
        for span, mention in zip(row.get("entities", ()), found, strict=True):
            pattern = re.compile(r"(?<!\w)" + r"\s*".join(map(re.escape, mention.replace(" ", ""))) + r"(?!\w)")
            if match := pattern.search(text, spans[-1]["end"] if spans else 0):
                spans.append(span | {"start": match.start(), "end": match.end()})
        labels = {"entities": spans} if "entities" in row else {}
        made.append(row | {"text": text} | labels if len(spans) == len(found) else row)
    return made
