"""New rows come out in the input's format, and nothing else of the input comes with them."""

import json
import zipfile
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from maskwright.config.corpus import CorpusSettings
from maskwright.io.records import read_records
from tests.files import jsonl
from tests.io import exports
from tests.synthesis.conftest import ROWS

SECRET = "Zwolak"


def marked(row):
    start, end = row["entities"][0]["start"], row["entities"][0]["end"]
    return f"{row['text'][:start]}[{row['text'][start:end]}](LOC){row['text'][end:]}"


def rasa(path):
    blocks = [
        f"- intent: {name}\n  examples: |\n" + "".join(f"    - {marked(r)}\n" for r in ROWS if r["label"] == name)
        for name in ("cold", "warm")
    ]
    lookup = f"- lookup: people\n  examples: |\n    - {SECRET}\n"
    path.write_text(f'# by {SECRET}\nversion: "3.1"\nnlu:\n{"".join(blocks)}{lookup}')


def conll(path):
    def lines(row):
        words = [*row["text"][:-1].split(), "."]
        return "".join(f"{word}\t{'B-LOC' if at == len(words) - 2 else 'O'}\n" for at, word in enumerate(words))

    path.write_text("".join(f"# text = {SECRET}\n{lines(row)}\n" for row in ROWS))


def parquet(path):
    rows = pa.Table.from_pylist([row | {"who": SECRET} for row in ROWS])
    pq.write_table(rows.replace_schema_metadata({"author": SECRET}), path)


def workbook(path):
    book = openpyxl.Workbook()
    book.active.title = book.properties.creator = SECRET
    for cells in [("text", "label", "who"), *((row["text"], row["label"], SECRET) for row in ROWS)]:
        book.active.append(cells)
    book.save(path)


def fasttext(path):
    path.write_text("".join(f"__label__{row['label']} {row['text']}\n" for row in ROWS))


def spacy_pairs(path):
    pairs = [[row["text"], {"entities": [list(span.values()) for span in row["entities"]]}] for row in ROWS]
    path.write_text(json.dumps(pairs))


def nested(path):
    path.write_text(jsonl({"data": {"body": row["text"], "who": SECRET}, "label": row["label"]} for row in ROWS))


def label_studio(path):
    def task(number, row):
        span = row["entities"][0]
        value = {"start": span["start"], "end": span["end"], "text": row["text"][span["start"] : -1], "labels": ["LOC"]}
        result = [{"id": SECRET, "from_name": "label", "to_name": "body", "type": "labels", "value": value}]
        result.append({"from_name": "kind", "to_name": "body", "type": "choices", "value": {"choices": [row["label"]]}})
        task = exports.label_studio(number=number) | {
            "data": {"source": SECRET, "body": row["text"]},
            "predictions": [],
        }
        return task | {"annotations": [{"id": number, "result": result, "completed_by": SECRET}]}

    path.write_text(json.dumps([task(*pair) for pair in enumerate(ROWS)]))


def prodigy(path):
    rows = ({"text": row["text"], "spans": row["entities"], "answer": "accept", "_input_hash": 1} for row in ROWS)
    path.write_text(
        jsonl(row | {"accept": [own["label"]], "meta": {"who": SECRET}} for row, own in zip(rows, ROWS, strict=True))
    )


def spacy_docs(path):
    def doc(row):
        tokens = [{"id": 0, "start": 0, "end": len(row["text"])}]
        cats = {name: float(name == row["label"]) for name in ("cold", "warm")}
        return {"text": row["text"], "ents": row["entities"], "tokens": tokens, "cats": cats, "_": {"who": SECRET}}

    path.write_text(jsonl(map(doc, ROWS)))


def folder(path):
    path.mkdir()
    for number, row in enumerate(ROWS):
        (path / f"{SECRET}-{number}.txt").write_text(row["text"])


def all_bytes(path):
    if path.is_dir():
        return b"".join(own.name.encode() + own.read_bytes() for own in path.iterdir())
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return b"".join(map(archive.read, archive.namelist()))
    return path.read_bytes() + (str(pq.read_schema(path).metadata).encode() if path.suffix == ".parquet" else b"")


@pytest.mark.parametrize(
    ("write", "suffix", "options", "has_classes", "has_spans"),
    [
        (rasa, ".yml", {}, True, True),
        (conll, ".conll", {}, False, True),
        (parquet, ".parquet", {"spans_column": "entities"}, True, True),
        (workbook, ".xlsx", {}, True, False),
        (fasttext, ".txt", {}, True, False),
        (spacy_pairs, ".json", {}, False, True),
        (nested, ".jsonl", {"text_column": "data.body"}, True, False),
        (label_studio, ".json", {}, True, True),
        (prodigy, ".jsonl", {}, True, True),
        (spacy_docs, ".jsonl", {}, True, True),
        (folder, "", {}, False, False),
    ],
)
def test_new_rows_are_read_as_the_input_is(new, write, suffix, options, has_classes, has_spans):
    write(Path(f"in{suffix}"))
    new(f"in{suffix}", f"out{suffix}", rows=10, max_minutes=0.002, **options)
    reading = CorpusSettings(**options, label_column="label" if has_classes else None)
    rows = read_records(f"out{suffix}", reading).rows
    assert len({row.text for row in rows} - {row["text"] for row in ROWS}) == 10
    assert {row.label for row in rows} == ({("cold",), ("warm",)} if has_classes else {()})
    assert {span.label for row in rows for span in row.spans} == ({"LOC"} if has_spans else set())
    assert SECRET.encode() not in all_bytes(Path(f"out{suffix}")) + Path(f"out{suffix}.meta.json").read_bytes()
