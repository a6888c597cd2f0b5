"""A blind reading of the rows that `short_rows` left in its work folder, with real rows mixed in as a control.

The first run writes `to-read.jsonl`. A reader writes `verdicts.jsonl`, with each row's `number` and whether it is
`well_formed` and `true_to_label`. The next run scores those, and writes our rows with their verdicts to `reading.tsv`.
"""

import csv
import random

from benchmarks.common import report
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
    return [{"number": number} | row for number, row in enumerate(draw.sample(rows, len(rows)))]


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
    by_number = {verdict["number"]: verdict for verdict in read_rows(verdicts)}
    rows = [row | by_number[row["number"]] for row in rows]
    print_scores(rows, arguments.writers)
    with (arguments.work / "reading.tsv").open("w", newline="", encoding="utf-8") as file:
        columns = ["corpus", "label", "text", *QUESTIONS]
        table = csv.DictWriter(file, columns, extrasaction="ignore", delimiter="\t", lineterminator="\n")
        table.writeheader()
        table.writerows(sorted((r for r in rows if r["writer"] == "maskwright"), key=lambda r: r["corpus"]))


if __name__ == "__main__":
    main()
