"""Question generation: a masked model against bart-base, each trained for as long on the same rows."""

from pathlib import Path

from benchmarks.common import report
from benchmarks.common.data import read_rows, write_rows
from benchmarks.generation.corpus import BASE, BATCH, NAMES, RATE, Pairs, Scores, examples_seen
from benchmarks.peers import bart
from maskwright.config.training import TrainSettings

ROWS, SHOWN = 500, 5
ARMS = {"maskwright": "", "with `--length-beam 1`": "--length-beam 1"}


def bart_texts(corpus, minutes):
    folder, kept = corpus.work / f"{corpus.name}-bart", corpus.work / f"{corpus.name}-bart-test.jsonl"
    if not (folder / "training.json").exists():
        rows = ([tuple(row.values()) for row in part] for part in corpus.for_training())
        settings = TrainSettings(max_minutes=minutes, batch_size=BATCH, learning_rate=RATE)
        bart.fine_tune(*rows, folder, settings)
    if not kept.exists():
        sources = [[row[column] for column in corpus.columns] for row in corpus.rows("test", ROWS)]
        write_rows(kept, bart.Bart(str(folder)).write(sources))
    return folder, read_rows(kept)


def main():
    parser = report.parser(__doc__)
    parser.add_argument("work", type=Path, help="a folder that keeps the models and their texts")
    parser.add_argument("--minutes", type=float, default=60)
    arguments = parser.parse_args()
    report.print_setting()
    arguments.work.mkdir(exist_ok=True)
    corpus = Pairs(arguments.data, "squad_qg", ("answer", "source"), arguments.work)
    rows = corpus.rows("test", ROWS)
    ours = corpus.trained("generator", BASE, arguments.minutes, "--batch-size", BATCH)
    arms = {"bart-base, 4 beams": bart_texts(corpus, arguments.minutes)}
    arms |= {name: (ours, corpus.generated(ours, "test", ROWS, flags)) for name, flags in ARMS.items()}
    arms["Copying the source"] = None, [row["source"] for row in rows]
    scores = [Scores(rows, texts) for _, texts in arms.values()]
    report.print_header("Writer", "Rows trained on", *NAMES, "ROUGE-L against BART")
    for (name, (folder, _)), own in zip(arms.items(), scores, strict=True):
        report.print_row(name, f"{examples_seen(folder):,}" if folder else "", *own.cells(), own.gap(scores[0]))
    report.print_header("Answer", "Reference", "BART", "maskwright")
    for row, *texts in zip(rows[:SHOWN], arms["bart-base, 4 beams"][1], arms["maskwright"][1], strict=False):
        report.print_row(row["answer"], row["target"], *texts)


if __name__ == "__main__":
    main()
