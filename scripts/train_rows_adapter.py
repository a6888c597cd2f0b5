"""Train `maskwright:rows`, the adapter that `synth --goal new` starts from.

It learns to write a row from the name of its class, from public texts and the rows in training_text/rows.
Run it again to resume.
"""

import argparse
import gzip
import json
import random
import re
from pathlib import Path

from faker import Faker

import maskwright
from maskwright.result import Span
from maskwright.synthesis.notation import InlineSpans
from maskwright.synthesis.passages import NO_CLASS, pairs_of
from maskwright.text.sentences import sentences_of

ROWS = Path(__file__).parents[1] / "training_text" / "rows"
MEASURED_ON = ["clinc150", "trec", "glue_sst2", "snips", "mtsamples"]  # no row of these may be trained on
FAKES = {"NAME": "name", "DOCTOR": "name", "PERSON": "name", "EMAIL": "email", "USERNAME": "user_name"}
FAKES |= {"PHONE": "phone_number", "ADDRESS": "street_address"}


def read(path):
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def words_of(text):
    return tuple(re.findall(r"[a-z0-9]+", text.lower()))


def with_fake_people(row, fake):
    text, drawn, end = row["text"], {}, len(row["text"])
    for span in sorted(row["entities"], key=lambda span: -span["start"]):
        if span["label"] in FAKES and span["end"] <= end:
            new = drawn.setdefault(text[span["start"] : span["end"]], getattr(fake, FAKES[span["label"]])())
            text, end = text[: span["start"]] + new + text[span["end"] :], span["start"]
    return text


def with_inline_spans(row):
    spans = [Span(**span) for span in row["entities"]]
    return InlineSpans(span.label for span in spans).write(row["text"], spans)


def public_pairs(data, rng):
    """Returns pairs from the public sets. Short texts are most of them, as in users' corpora."""
    fake = Faker("en_US")
    fake.seed_instance(0)

    def train(name):
        return read(data / name / "train.jsonl.gz")

    def some(count, name, texts):
        pairs = list(dict.fromkeys(pair for text in texts for pair in pairs_of(name, text)))
        return rng.sample(pairs, min(count, len(pairs)))

    chats = [with_fake_people(row, fake) for row in train("service_chats")]
    turns = [line.partition(": ") for chat in chats for line in chat.splitlines()]
    articles = [row["text"][:2000] for row in train("wikipedia")]
    sentences = [own for text in articles for line in text.splitlines() for own in sentences_of(line)]
    abstracts = [own for row in train("bc5cdr") for own in sentences_of(with_inline_spans(row))]
    return [
        *some(10_000, NO_CLASS, (row["source"] for row in train("tatoeba"))),
        *some(6000, "customer", (text for who, _, text in turns if who == "Customer" and len(text) > 30)),
        *some(1500, "agent", (text for who, _, text in turns if who == "Agent")),
        *some(5000, "encyclopedia", (own for own in sentences if 40 < len(own) < 200 and "()" not in own)),
        *some(1000, "paper summary", (row["target"] for row in train("scitldr"))),
        *some(400, "medical finding", (own for own in abstracts if own.count("[") == own.count("]"))),
        *some(900, "article", (text for text in articles if "()" not in text)),
        *some(700, "business document", (with_fake_people(row, fake) for row in train("business_documents"))),
        *some(300, "chat", chats),
        *some(300, "medical abstract", (row["text"] for row in train("bc5cdr"))),
    ]


def written_classes():
    """Returns the name and the rows of each class in training_text/rows."""
    texts = (path.read_text(encoding="utf-8") for path in sorted(ROWS.glob("*.txt")))
    return [block.splitlines() for text in texts for block in re.split(r"(?m)^# ", text)[1:]]


def written_pairs(classes, rng):
    """A class in five is set in lower case, as many corpora are."""
    pairs = []
    for name, *rows in classes:
        rows = [row.lower().rstrip(".?!") for row in rows] if rng.random() < 0.2 else rows
        pairs += [pair for row in rows for pair in pairs_of(name, row)]
    return pairs


def write_pairs(path, pairs, excluded):
    kept = (pair for pair in pairs if words_of(re.sub(r"\[[^:]*:", "", pair[1])) not in excluded)
    lines = (json.dumps({"source": source, "target": target}) + "\n" for source, target in kept)
    path.write_text("".join(lines), encoding="utf-8")
    return path


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets; see benchmarks/README.md")
    parser.add_argument("output", type=Path, help="the folder for the adapter; its pairs are written beside it")
    arguments = parser.parse_args()
    measured = (row for name in MEASURED_ON for path in (arguments.data / name).iterdir() for row in read(path))
    excluded = {words_of(row.get("text") or row["sentence"]) for row in measured}
    rng, classes = random.Random(0), written_classes()
    rng.shuffle(classes)
    held_out, classes = classes[:20], classes[20:]
    pairs = public_pairs(arguments.data, rng) + written_pairs(classes * 2, rng)  # the written rows are read twice
    maskwright.train_generator(
        write_pairs(arguments.output.with_suffix(".train.jsonl"), pairs, excluded),
        arguments.output,
        validation=write_pairs(arguments.output.with_suffix(".held-out.jsonl"), written_pairs(held_out, rng), excluded),
        adapter=True,
        short_run=True,
        epochs=1,
        batch_size=16,
        learning_rate=1.2e-3,
        max_length=128,
    )
