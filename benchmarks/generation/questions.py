"""Question generation by a masked model and by bart-base, each trained for the same time on the same rows."""

from benchmarks.common import commands, report
from benchmarks.common.data import read_rows, write_rows
from benchmarks.generation.corpus import LARGER_MODEL, SCORE_NAMES, PairCorpus, Scores, examples_seen
from benchmarks.peers import bart
from maskwright.config.training import TrainSettings

ROWS, EXAMPLES = 500, 5
BATCH_SIZE, LEARNING_RATE = 16, 1e-4  # for BART
FLAGS = "--short-run", "--learning-rate", 2e-4


def run_bart(corpus, minutes):
    """Fine-tune BART and generate the test questions. Return its folder and the questions."""
    folder, saved = corpus.work / f"{corpus.name}-bart", corpus.work / f"{corpus.name}-bart-test.jsonl"
    if not commands.is_trained(folder):
        rows = ([tuple(row.values()) for row in part] for part in corpus.training_and_validation_rows())
        settings = TrainSettings(max_minutes=minutes, batch_size=BATCH_SIZE, learning_rate=LEARNING_RATE)
        bart.fine_tune(*rows, folder, settings)
    if not saved.exists():
        sources = [[row[column] for column in corpus.columns] for row in corpus.rows("test", ROWS)]
        write_rows(saved, bart.Bart(str(folder)).generate(sources))
    return folder, read_rows(saved)


def main():
    parser = report.make_parser(__doc__, work=True)
    parser.add_argument("--minutes", type=float, default=10, help="training time of each model")
    parser.add_argument("--model", default=LARGER_MODEL, help="the masked model")
    arguments = parser.parse_args()
    report.print_environment()
    arguments.work.mkdir(exist_ok=True)
    corpus = PairCorpus(arguments.data, "squad_qg", ("answer", "source"), arguments.work)
    rows = corpus.rows("test", ROWS)
    ours = corpus.train("generator", arguments.model, arguments.minutes, *FLAGS)
    systems = {"bart-base, 4 beams": run_bart(corpus, arguments.minutes)}
    systems["maskwright"] = ours, corpus.generate(ours, "test", ROWS)
    systems["Copying the source"] = None, [row["source"] for row in rows]
    scores = [Scores(rows, texts) for _, texts in systems.values()]
    report.print_header("System", "Rows trained on", *SCORE_NAMES, "Gap to BART, ROUGE-L")
    for (name, (folder, _)), score in zip(systems.items(), scores, strict=True):
        report.print_row(name, f"{examples_seen(folder):,}" if folder else "", *score.cells(), score.gap(scores[0]))
    report.print_header("Answer", "Reference", "BART", "maskwright")
    for row, *texts in zip(rows[:EXAMPLES], systems["bart-base, 4 beams"][1], systems["maskwright"][1], strict=False):
        report.print_row(row["answer"], row["target"], *texts)


if __name__ == "__main__":
    main()
