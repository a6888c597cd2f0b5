"""Whether `train encoder --objective vgvae` parts meaning from syntax: STS-B, and the tags of nearest neighbours."""

from collections import defaultdict

import numpy as np

from benchmarks.common import report
from benchmarks.common.data import read_split
from benchmarks.common.tagger import TAGGER_HELP, tag_sequences
from benchmarks.representations.vectors import BASE_MODEL, embed, train_encoder
from maskwright.eval.metrics.intervals import estimate, gap
from maskwright.eval.metrics.tasks import pearson

TRAINING = {
    "Trained": (),
    "Without the three added losses": ("--losses", "reconstruction"),
    "Untrained heads": ("--max-steps", 1, "--learning-rate", 1e-20, "--limit", 2000),
}
FEWEST_OF_A_LENGTH = 20  # sentences, or a nearest neighbour would be no choice
EXAMPLES = 4


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def nearest_neighbours(vectors, tags):
    """A dict from each sentence's index to that of the nearest other one with as many words."""
    by_length, nearest = defaultdict(list), {}
    for index, own in enumerate(tags):
        by_length[len(own)].append(index)
    for group in (group for group in by_length.values() if len(group) >= FEWEST_OF_A_LENGTH):
        cosines = unit(vectors[group]) @ unit(vectors[group]).T
        np.fill_diagonal(cosines, -2)
        nearest |= {index: group[best] for index, best in zip(group, cosines.argmax(1), strict=True)}
    return dict(sorted(nearest.items()))


def tag_accuracies(vectors, tags):
    """For each sentence, the percentage of its tags that its nearest neighbour has in the same places."""
    return np.array([100 * np.equal(tags[a], tags[b]).mean() for a, b in nearest_neighbours(vectors, tags).items()])


class Tests:
    """STS-B's labelled pairs, and two sets of sentences that each have at most one side of a pair."""

    def __init__(self, data, tagger, tuning=False):
        self._pairs = read_split(data, "glue_stsb/train")[::4] if tuning else read_split(data, "glue_stsb/validation")
        questions = read_split(data, f"qqp_pos/{'validation' if tuning else 'test'}")
        self.sets = [
            list(dict.fromkeys(row[key] for row in rows))
            for rows, key in ((questions, "target"), (self._pairs, "sentence1"))
        ]
        self.tags = [tag_sequences(tagger, texts) for texts in self.sets]
        self.texts = [
            *self.sets[0],
            *self.sets[1],
            *(row[key] for key in ("sentence1", "sentence2") for row in self._pairs),
        ]

    def tables(self, vectors):
        """From the vectors of `texts`: for each test, its statistic and the table that it takes."""
        sizes = np.cumsum([*map(len, self.sets), len(self._pairs)])
        *sets, first, second = np.split(vectors, sizes)
        similarities = np.column_stack([(unit(first) * unit(second)).sum(1), [row["label"] for row in self._pairs]])
        return [
            (pearson, similarities),
            *((np.mean, tag_accuracies(*pair)) for pair in zip(sets, self.tags, strict=True)),
        ]

    def print_rows(self, name, vectors):
        meaning, syntax = self.tables(vectors["meaning"]), self.tables(vectors["syntax"])
        report.print_row(name, "`meaning`", *(estimate(*test).show(1) for test in meaning))
        report.print_row("", "`syntax`", *(estimate(*test).show(1) for test in syntax))
        gaps = (gap(statistic, [a], [b]) for (statistic, a), (_, b) in zip(meaning, syntax, strict=True))
        report.print_row("", "Gap", *(own.show(1, signed=True) for own in gaps))


def main():
    parser = report.make_parser(__doc__, work=True)
    parser.add_argument("tagger", help=TAGGER_HELP)
    parser.add_argument("--model", default=BASE_MODEL, help="the encoder under the heads")
    arguments = parser.parse_args()
    report.print_environment()
    arguments.work.mkdir(exist_ok=True)
    tests, vectors = Tests(arguments.data, arguments.tagger), {}
    for number, (name, flags) in enumerate(TRAINING.items()):
        flags = "--objective", "vgvae", "--model", arguments.model, *flags
        folder = train_encoder(arguments.work / f"vgvae-{number}", arguments.data / "qqp_pos/train.jsonl.gz", *flags)
        vectors[name] = embed(folder, tests.texts, arguments.work / f"vgvae-{number}-vectors")
    report.print_header("Model", "Vector", "STS-B, Pearson", "Tags, questions", "Tags, STS-B")
    for name, own in vectors.items():
        tests.print_rows(name, own)
    print("\nSentences with a neighbour:", *(len(table) for _, table in tests.tables(own["syntax"])[1:]))
    report.print_header("Sentence", "Nearest in meaning", "Nearest in syntax")
    nearest = [nearest_neighbours(vectors["Trained"][name], tests.tags[0]) for name in ("meaning", "syntax")]
    for index in list(nearest[0])[:EXAMPLES]:
        report.print_row(*(tests.sets[0][own] for own in (index, nearest[0][index], nearest[1][index])))


if __name__ == "__main__":
    main()
