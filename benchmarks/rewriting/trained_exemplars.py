"""`free` with an exemplar and a model from `train generator --exemplar`, against the default model untrained."""

import numpy as np
from rapidfuzz.distance import Levenshtein

import maskwright
from benchmarks.common import report
from benchmarks.common.data import read_rows, read_split, write_rows
from benchmarks.common.tagger import TAGGER_HELP, tag_sequences
from benchmarks.generation.corpus import BASE_MODEL, LARGER_MODEL, PairCorpus, examples_seen
from benchmarks.rewriting.exemplars import Scorers
from maskwright.eval.metrics.fluency import perplexity
from maskwright.eval.metrics.intervals import estimate, gap
from maskwright.eval.metrics.overlap import Bleu, bleu

NAMES, EXAMPLES = ("BLEU", "Meaning", "Perplexity", "Tag distance"), 6


def rewrite(model, rows, path):
    if not path.exists():
        sources, exemplars = ([row[column] for row in rows] for column in ("source", "exemplar"))
        results = maskwright.load(model).rewrite(sources, goal="free", exemplar=exemplars)
        write_rows(path, [result.text for result in results])
    return read_rows(path)


def tables(texts, rows, scorers, tagger):
    """For each of `NAMES`, a statistic and the table that it takes."""
    sources, references = ([row[column] for row in rows] for column in ("source", "target"))
    tags = zip(tag_sequences(tagger, texts), tag_sequences(tagger, references), strict=True)
    return [
        (bleu, Bleu(references, tokenised=True).counts(references, texts)),
        (np.mean, 100 * scorers.meaning(texts, sources)),
        (perplexity, scorers.fluency(texts)),
        (np.mean, np.array([Levenshtein.distance(*pair) for pair in tags])),
    ]


def main():
    parser = report.make_parser(__doc__, work=True)
    parser.add_argument("tagger", help=TAGGER_HELP)
    parser.add_argument("--steps", type=int, default=400, help="training steps, of 16 pairs each")
    parser.add_argument("--count", type=int, default=1000, help="rows to rewrite")
    parser.add_argument("--split", default="test", help="the split to score; use validation for tuning")
    arguments = parser.parse_args()
    report.print_environment()
    work, rows = arguments.work, read_split(arguments.data, f"qqp_pos/{arguments.split}")[: arguments.count]
    sample = f"{arguments.split}-{len(rows)}.jsonl"
    corpus = PairCorpus(arguments.data, "qqp_pos", ("source",), work)
    flags = "--exemplar", "--no-short-run", "--batch-size", 16, "--max-steps", arguments.steps
    trained = corpus.train("generator", BASE_MODEL, None, *flags)
    systems = {
        "Trained": rewrite(trained, rows, work / f"trained-{sample}"),
        "Untrained": rewrite(LARGER_MODEL, rows, work / f"untrained-{sample}"),
        **{f"Copying the {column}": [row[column] for row in rows] for column in ("source", "exemplar")},
    }
    scorers = Scorers()
    scores = {name: tables(texts, rows, scorers, arguments.tagger) for name, texts in systems.items()}
    report.print_header("Output", *NAMES)
    for name, own in scores.items():
        report.print_row(name, *(estimate(*pair).show(1) for pair in own))
    for name in ("Untrained", "Copying the source"):
        pairs = zip(scores["Trained"], scores[name], strict=True)
        report.print_row(
            f"Gap to: {name}", *(gap(statistic, [a], [b]).show(1, True) for (statistic, a), (_, b) in pairs)
        )
    print(f"\nThe model saw {examples_seen(trained):,} rows.")
    report.print_header("Source", "Exemplar", "Trained", "Untrained")
    for row, *texts in zip(rows[:EXAMPLES], systems["Trained"], systems["Untrained"], strict=False):
        report.print_row(row["source"], row["exemplar"], *texts)


if __name__ == "__main__":
    main()
