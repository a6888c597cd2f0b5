"""What `synth --goal share` leaves of clinical notes, whether it contradicts them, and what its rows teach.

Shared corpora, verdicts and scores are kept in WORK, and a stopped part resumes.
"""

import random
import re
import subprocess

import numpy as np
from more_itertools import sliding_window
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from benchmarks.common import report
from benchmarks.common.changes import percent
from benchmarks.common.commands import COMMAND
from benchmarks.common.data import read_rows, read_split, write_rows
from benchmarks.rewriting.augmentation import evaluate
from benchmarks.rewriting.paraphrase import judge
from maskwright.config.evaluation import DEFAULT_LEARNER
from maskwright.eval.metrics.intervals import DRAWS, estimate, with_interval
from maskwright.eval.metrics.predictions import f1
from maskwright.result import Edit
from maskwright.text.splice import apply_edits
from maskwright.text.words import words_of

SENTENCE = re.compile(r"(?s)[^\s,].*?(?:(?<=[a-z]{3})[.!?](?=[\s,])|(?<=[A-Z]{2}):|\Z)")
TAGGER_STEPS, TAGGER_SEEDS = 300, 2


def sample(data, name, count, *columns):
    rows = read_split(data, name)
    return [{column: row[column] for column in columns} for row in random.Random(0).sample(rows, min(count, len(rows)))]


def shared(work, name, rows, *flags):
    """Each row that `share` wrote, with its source."""
    source, output = work / f"{name}-{len(rows)}.jsonl", work / f"{name}-{len(rows)}-shared.jsonl"
    if not output.exists():
        write_rows(source, rows)
        flags = "--goal", "share", "--details", "--edits", *flags
        subprocess.run([*COMMAND, "synth", source, "-o", output, *flags], check=True)
    made = read_rows(output)
    report.print_row(f"`{name}`: rows withheld", len(rows), len(rows) - len(made))
    return [(rows[row["source_row"]], row) for row in made]


def sentence_pairs(old, edits):
    """Each sentence with only its surrogates in place, and as it was paraphrased. A surrogate's edit has no `old`."""
    for start, end in (match.span() for match in SENTENCE.finditer(old)):
        own = [
            Edit(e["start"] - start, e["end"] - start, e["old"], e["new"]) for e in edits if start <= e["start"] < end
        ]
        yield apply_edits(old[start:end], [edit for edit in own if not edit.old]), apply_edits(old[start:end], own)


def notes(arguments):
    rows = sample(arguments.data, "mtsamples/test", 10**6, "text")[-arguments.notes :]
    pairs = shared(arguments.work, "notes", rows)
    runs = [[set(sliding_window(words_of(row["text"]), 8)) for row in pair] for pair in pairs]
    surviving = np.array([(len(old & new), len(old)) for old, new in runs])
    report.print_row("Runs of 8 words that survive, %", surviving[:, 1].sum(), estimate(percent, surviving).show(1))
    sentences = (pair for old, new in pairs for pair in sentence_pairs(old["text"], new["edits"]))
    drawn = random.Random(0).sample(
        [pair for pair in sentences if 5 <= len(pair[0].split()) <= 60], arguments.sentences
    )
    write_rows(arguments.work / "to-read.jsonl", drawn)
    labels = np.reshape(
        judge([*drawn, *((new, old) for old, new in drawn)], arguments.work / "verdicts.jsonl"), (2, -1)
    )
    for name, holds in (
        ("contradicted", (labels == "contradiction").any(0)),
        ("entailed both ways", (labels == "entailment").all(0)),
    ):
        share = estimate(percent, np.column_stack([holds, np.ones(len(drawn))]))
        report.print_row(f"Sentences {name}, %", len(drawn), share.show(1))


def print_scores(name, score, real, synthetic):
    """`real` and `synthetic` have counts [seeds, test rows, ...]. The ratio's interval resamples both."""

    def means(seeds, rows):
        return [np.mean([score(counts[seed, rows]) for seed in seeds]) for counts in (real, synthetic)]

    sizes, rng = real.shape[:2], np.random.default_rng(0)
    resampled = np.array([means(*(rng.choice(size, size) for size in sizes)) for _ in range(DRAWS)])
    scores = means(*map(np.arange, sizes))
    ratio = with_interval(100 * scores[1] / scores[0], 100 * resampled[:, 1] / resampled[:, 0])
    report.print_row(
        f"{name}: real {scores[0]:.1f}, shared {scores[1]:.1f}; shared over real, %", sizes[1], ratio.show(1)
    )


def classifier(arguments):
    rows, test = (
        sample(arguments.data, "mtsamples/train", arguments.training_notes, "text", "label"),
        read_split(arguments.data, "mtsamples/test"),
    )
    hits = []
    for part in (rows, [new for _, new in shared(arguments.work, "classes", rows)]):
        model = make_pipeline(TfidfVectorizer(sublinear_tf=True), LinearSVC(random_state=0))
        model.fit([row["text"] for row in part], [row["label"] for row in part])
        hits.append(np.array([model.predict([row["text"] for row in test]) == [row["label"] for row in test]]))
    print_scores("Classifier's accuracy", lambda own: 100 * own.mean(), *hits)


def tagger(arguments):
    rows = sample(arguments.data, "bc5cdr/train", 500, "text", "entities")
    made = [new for _, new in shared(arguments.work, "abstracts", rows, "--spans-column", "entities")]
    test, counts = sample(arguments.data, "bc5cdr/test", 500, "text", "entities"), []
    for name, part in (("real", rows), ("shared", made)):
        path = arguments.work / f"tagger-{name}.npy"
        counts.append(evaluate("tagging", [part] * TAGGER_SEEDS, test, path, DEFAULT_LEARNER, TAGGER_STEPS))
    print_scores("Tagger's F1", f1, *counts)


def main():
    parts = {"notes": notes, "classifier": classifier, "tagger": tagger}
    parser = report.make_parser(__doc__, work=True)
    parser.add_argument("--parts", nargs="+", default=list(parts), choices=list(parts))
    parser.add_argument("--notes", type=int, default=100, help="of the test split")
    parser.add_argument("--sentences", type=int, default=400, help="of those notes, for the judge")
    parser.add_argument("--training-notes", type=int, default=400, help="for the classifier")
    arguments = parser.parse_args()
    report.print_environment()
    arguments.work.mkdir(parents=True, exist_ok=True)
    report.print_header("Measure", "Of", "Result")
    for part in arguments.parts:
        parts[part](arguments)


if __name__ == "__main__":
    main()
