"""What the blind readings share: numbering the rows for a reader, joining the verdicts, and the published table."""

import csv

from benchmarks.common.data import read_rows


def shuffled_and_numbered(rows, draw):
    return [{"number": number} | row for number, row in enumerate(draw.sample(rows, len(rows)))]


def with_verdicts(rows, path):
    by_number = {verdict["number"]: verdict for verdict in read_rows(path)}
    return [row | by_number[row["number"]] for row in rows]


def write_table(path, columns, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.DictWriter(file, columns, extrasaction="ignore", delimiter="\t", lineterminator="\n")
        table.writeheader()
        table.writerows(rows)
