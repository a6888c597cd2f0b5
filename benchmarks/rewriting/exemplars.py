"""How well `rewrite(goal="free", exemplar=)` keeps the meaning of a source and follows the shape of an exemplar.

A sentence's shape is its function words and punctuation, in order. The baselines copy the source or the exemplar.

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
from maskwright.eval.metrics.fluency import CausalScorer, perplexity
from maskwright.eval.metrics.intervals import estimate
from maskwright.eval.metrics.overlap import rouge
from maskwright.eval.metrics.words import tokens
from maskwright.model.encoder import Encoder
from maskwright.rewrite import exemplars as exemplar_rewriting
from maskwright.text.languages import get_language

STOPWORDS = get_language("en").stopwords


def shape(text):
    """The tokens, with "_" in place of each content word."""
    return [word if word in STOPWORDS or not word[0].isalnum() else "_" for word in tokens(text)]


def content_words(text):
    return {word for word, kept in zip(tokens(text), shape(text), strict=True) if kept == "_"}


def similarity(first_shape, second_shape):
    return SequenceMatcher(None, first_shape, second_shape).ratio()


def make_cases(data, split, count):
    """The sources, the references, and a dict with the exemplars of each kind."""
    rows = [row for row in read_split(data, f"glue_stsb/{split}") if row["label"] >= 4]
    rows = [
        row for row in rows if shape(row["sentence1"]) != shape(row["sentence2"]) and content_words(row["sentence1"])
    ]
    rng = random.Random(0)
    pool = rng.sample(sorted({row["sentence1"] for row in read_split(data, "glue_stsb/train")}), 2000)
    shape_of, words_of = {text: shape(text) for text in pool}, {text: content_words(text) for text in pool}
    sources, references, exemplars = [], [], {"Nearest the reference": [], "Random": []}
    for row in rng.sample(rows, count):
        used_words = content_words(f"{row['sentence1']} {row['sentence2']}")
        unrelated = [text for text in pool if words_of[text] and not words_of[text] & used_words]
        sources.append(row["sentence1"])
        references.append(row["sentence2"])
        reference_shape = shape(row["sentence2"])
        similarities = [similarity(shape_of[text], reference_shape) for text in unrelated]
        exemplars["Nearest the reference"].append(unrelated[np.argmax(similarities)])
        exemplars["Random"].append(rng.choice(unrelated))
    return sources, references, exemplars


class Scorers:
    """Meaning is compared with the source, syntax (the shape) with the exemplar, and ROUGE-L with the reference."""

    NAMES = "Meaning", "Syntax", "ROUGE-L", "Perplexity"

    def __init__(self):
        self._encoder, self._fluency = Encoder(DEFAULT_LEARNER), CausalScorer(DEFAULT_FLUENCY_MODEL)

    def _embed(self, texts):
        states = self._encoder.states([self._encoder.encode(text)["input_ids"] for text in texts], -1)
        means = np.stack([state.mean(0).numpy() for state in states])
        return means / np.linalg.norm(means, axis=1, keepdims=True)

    def meaning(self, texts, sources):
        return (self._embed(texts) * self._embed(sources)).sum(1)

    def fluency(self, texts):
        return np.array(list(map(self._fluency.counts, texts)))

    def cells(self, texts, sources, references, exemplars):
        columns = [
            self.meaning(texts, sources),
            [similarity(shape(a), shape(b)) for a, b in zip(texts, exemplars, strict=True)],
            [rouge(reference, text)[2] for reference, text in zip(references, texts, strict=True)],
        ]
        fluency = estimate(perplexity, self.fluency(texts))
        return [*(estimate(np.mean, 100 * np.array(column)).show(0) for column in columns), fluency.show(0)]


def main():
    parser = report.make_parser(__doc__)
    parser.add_argument("--split", default="validation", help="the split of STS-B; use train for tuning")
    parser.add_argument("--count", type=int, default=150, help="sentence pairs")
    bonus, connective = exemplar_rewriting.SOURCE_BONUS, exemplar_rewriting.CONNECTIVE
    parser.add_argument("--source-bonus", type=float, default=bonus, help="nats in favour of the source's words")
    parser.add_argument("--connective", default=connective, help="the words between the source and the exemplar")
    arguments = parser.parse_args()
    exemplar_rewriting.SOURCE_BONUS, exemplar_rewriting.CONNECTIVE = arguments.source_bonus, arguments.connective
    report.print_environment()
    sources, references, kinds = make_cases(arguments.data, arguments.split, arguments.count)
    writer, scorers = maskwright.load(), Scorers()
    report.print_header("Exemplar", "Output", *Scorers.NAMES)
    examples = []
    for kind, exemplars in kinds.items():
        rewrites = [result.text for result in writer.rewrite(sources, goal="free", exemplar=exemplars)]
        for name, texts in {"`rewrite`": rewrites, "The source": sources, "The exemplar": exemplars}.items():
            report.print_row(kind, name, *scorers.cells(texts, sources, references, exemplars))
        examples += list(zip(sources, exemplars, rewrites, strict=True))[:3]
    report.print_header("Source", "Exemplar", "Output")
    for row in examples:
        report.print_row(*row)


if __name__ == "__main__":
    main()
