"""Reading and writing test files with nothing of the package's."""

import csv
import gzip
import io
import json
import random

TEXTS = ["The old mill runs past the river.", "She gave the letter to her friend.", "A quiet morning in the village."]


def jsonl(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def read_jsonl(path):
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [json.loads(line) for line in data.splitlines()]


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def read_table(path, encoding="utf-8-sig", **dialect):
    with path.open(encoding=encoding, newline="") as file:
        return list(csv.reader(file, **dialect))


def applied(text, edits):
    for edit in reversed(edits):
        assert text[edit.start : edit.end] == edit.old
        text = text[: edit.start] + edit.new + text[edit.end :]
    return text


def documents(count, sentences=12):
    """Texts whose sentences each name their document's place, and count up."""
    draw, places = random.Random(0), ["forest", "island", "harbour", "village", "market", "station", "garden"]
    things, steps = ["letter", "table", "stone", "paper", "story"], ["One", "Two", "Three", "Hundred"]
    return [
        " ".join(
            f"{steps[step % 4]} {draw.choice(things)} was {draw.choice(['found', 'kept'])} in the {place} today."
            for step in range(sentences)
        )
        for place in (places[number % len(places)] for number in range(count))
    ]


def labelled_rows(count, seed=0):
    """Rows that a tiny model can learn: one word tells the class, and the last is a place."""
    draw, rows = random.Random(seed), []
    filler = [
        "the",
        "old",
        "young",
        "teacher",
        "friend",
        "walked",
        "opened",
        "letter",
        "table",
        "often",
        "late",
        "with",
    ]
    for number in range(count):
        words = [*draw.sample(filler, 6), ("winter", "summer")[number % 2]]
        draw.shuffle(words)
        text, place = " ".join(words) + " in ", draw.choice(["Forest", "Island", "Harbour", "Village", "Market"])
        spans = [{"start": len(text), "end": len(text + place), "label": "LOC"}]
        rows.append({"text": f"{text}{place}.", "label": ("cold", "warm")[number % 2], "entities": spans})
    return rows
