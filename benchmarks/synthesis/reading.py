"""A blind reading of the rows that `short_rows` left in its work folder, with real rows mixed in as a control.

The first run writes `to-read.jsonl`. A reader writes `verdicts.jsonl`, with each row's `number` and whether it is
`well_formed` and `true_to_label`. The next run scores those, and writes our rows with their verdicts to `reading.tsv`.
"""

import random

from benchmarks.common import report
from benchmarks.common.blind import shuffled_and_numbered, with_verdicts, write_table
from benchmarks.common.data import read_rows, write_rows
from benchmarks.synthesis.corpora import NAMES
from maskwright.result import Span
from maskwright.synthesis.notation import InlineSpans

ROWS_OF_A_CORPUS = 25
FILES = {"maskwright": ".jsonl", "real": ".real.jsonl", "gpt2": "-gpt2.jsonl", "smollm2": "-smollm2.jsonl"}
QUESTIONS = ("well_formed", "true_to_label")


def with_spans(row):
    spans = [Span(**span) for span in row.get("entities", ())]
    return InlineSpans(span.label for span in spans).write(row["text"], spans)


def mixed_rows(work, writers, seed):
    draw = random.Random(seed)
    rows = [
        {"writer": writer, "corpus": name, "label": row["label"], "text": with_spans(row)}
        for writer in writers
        for name in NAMES
        for row in draw.sample(read_rows(work / f"{name}{FILES[writer]}"), ROWS_OF_A_CORPUS)
    ]
    return shuffled_and_numbered(rows, draw)


def print_scores(rows, writers):
    report.print_header("Writer", "Well formed", "True to the label", "Both", *NAMES)
    for writer in writers:
        own = [row for row in rows if row["writer"] == writer]
        good = [row["corpus"] for row in own if all(row[question] for question in QUESTIONS)]
        each = (sum(row[question] for row in own) for question in QUESTIONS)
        report.print_row(writer, *each, report.format_count(len(good), len(own)), *map(good.count, NAMES))


def main():
    parser = report.make_parser(__doc__, data=False, work=True)
    parser.add_argument("--writers", nargs="+", choices=list(FILES), default=list(FILES))
    parser.add_argument("--seed", type=int, default=0, help="another one draws other rows")
    arguments = parser.parse_args()
    rows, verdicts = mixed_rows(arguments.work, arguments.writers, arguments.seed), arguments.work / "verdicts.jsonl"
    if not verdicts.exists():
        blind = [{name: value for name, value in row.items() if name != "writer"} for row in rows]
        write_rows(arguments.work / "to-read.jsonl", blind)
        return
    rows = with_verdicts(rows, verdicts)
    print_scores(rows, arguments.writers)
    ours = sorted((row for row in rows if row["writer"] == "maskwright"), key=lambda row: row["corpus"])
    write_table(arguments.work / "reading.tsv", ["corpus", "label", "text", *QUESTIONS], ours)


if __name__ == "__main__":
    main()
