"""How well `rewrite(exemplar=)` keeps a sentence's meaning and takes another's shape, against copying either.

Sources are the first sentences of STS-B pairs that were rated 4 or more, and references the second. An exemplar is an
unrelated sentence of the training split: the one nearest in shape to the reference, or a random one.
"""

import random
from difflib import SequenceMatcher

import numpy as np

import maskwright
from benchmarks.common import report
from benchmarks.common.data import read_split
from maskwright.config.evaluation import DEFAULT_FLUENCY_MODEL, DEFAULT_LEARNER
from maskwright.eval.metrics.fluency import Surprise, perplexity
from maskwright.eval.metrics.intervals import estimate
from maskwright.eval.metrics.overlap import rouge
from maskwright.eval.metrics.words import tokens
from maskwright.model.encoder import Encoder
from maskwright.rewrite import shaping
from maskwright.text.languages import get_language

STOPWORDS = get_language("en").stopwords


def shape(text):
    return [word if word in STOPWORDS or not word[0].isalnum() else "_" for word in tokens(text)]


def content(text):
    return {word for word, kept in zip(tokens(text), shape(text), strict=True) if kept == "_"}


def cases(data, split, count):
    """Sources, references, and each kind of exemplar."""
    rows = [row for row in read_split(data, f"glue_stsb/{split}") if row["label"] >= 4]
    rows = [row for row in rows if shape(row["sentence1"]) != shape(row["sentence2"]) and content(row["sentence1"])]
    draw = random.Random(0)
    pool = draw.sample(sorted({row["sentence1"] for row in read_split(data, "glue_stsb/train")}), 2000)
    pool = [(text, shape(text), content(text)) for text in pool]
    sources, references, exemplars = [], [], {"Nearest the reference": [], "Random": []}
    for row in draw.sample(rows, count):
        taken, matcher = content(f"{row['sentence1']} {row['sentence2']}"), SequenceMatcher(b=shape(row["sentence2"]))
        unrelated = [(text, form) for text, form, words in pool if words and not words & taken]
        sources.append(row["sentence1"])
        references.append(row["sentence2"])
        nearest = max(unrelated, key=lambda pair, matcher=matcher: matcher.set_seq1(pair[1]) or matcher.ratio())
        exemplars["Nearest the reference"].append(nearest[0])
        exemplars["Random"].append(draw.choice(unrelated)[0])
    return sources, references, exemplars


class Judges:
    NAMES = "Meaning", "Shape", "ROUGE-L", "Perplexity"

    def __init__(self):
        self._encoder, self._surprise = Encoder(DEFAULT_LEARNER), Surprise(DEFAULT_FLUENCY_MODEL)

    def _vectors(self, texts):
        states = self._encoder.states([self._encoder.encode(text)["input_ids"] for text in texts], -1)
        means = np.stack([state.mean(0).numpy() for state in states])
        return means / np.linalg.norm(means, axis=1, keepdims=True)

    def cells(self, texts, sources, references, exemplars):
        columns = [
            (self._vectors(texts) * self._vectors(sources)).sum(1),
            [SequenceMatcher(None, shape(a), shape(b)).ratio() for a, b in zip(texts, exemplars, strict=True)],
            [rouge(reference, text)[2] for reference, text in zip(references, texts, strict=True)],
        ]
        fluency = estimate(perplexity, np.array(list(map(self._surprise.counts, texts))))
        return [*(estimate(np.mean, 100 * np.array(column)).show(0) for column in columns), fluency.show(0)]


def main():
    parser = report.parser(__doc__)
    parser.add_argument("--split", default="validation", help="tune on train")
    parser.add_argument("--count", type=int, default=150)
    parser.add_argument("--pull", type=float, default=shaping.PULL, help="nats in favour of the source's words")
    parser.add_argument("--joint", default=shaping.JOINT, help="the words between the source and the exemplar")
    arguments = parser.parse_args()
    shaping.PULL, shaping.JOINT = arguments.pull, arguments.joint
    report.print_setting()
    sources, references, kinds = cases(arguments.data, arguments.split, arguments.count)
    writer, judges = maskwright.load(), Judges()
    report.print_header("Exemplar", "Output", *Judges.NAMES)
    shown = []
    for kind, exemplars in kinds.items():
        ours = [result.text for result in writer.rewrite(sources, exemplar=exemplars)]
        for name, texts in {"`rewrite`": ours, "The source": sources, "The exemplar": exemplars}.items():
            report.print_row(kind, name, *judges.cells(texts, sources, references, exemplars))
        shown += list(zip(sources, exemplars, ours, strict=True))[:3]
    report.print_header("Source", "Exemplar", "Output")
    for row in shown:
        report.print_row(*row)


if __name__ == "__main__":
    main()
