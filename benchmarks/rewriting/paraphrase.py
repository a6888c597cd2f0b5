"""How well a rewrite keeps the meaning of reviews, news, requests and clinical notes, by bart-large-mnli and GPT-2.

The other methods' rates are set on validation sentences, so that they change about `--share` of the words.
Rewrites and verdicts are kept in WORK. Delete a method's file there to run it again.
"""

import json
import random
import re
import zlib
from functools import cache, partial

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from benchmarks.common import quality, report
from benchmarks.common.changes import count_changed, percent, rewrite_to_share
from benchmarks.common.commands import synth_rows
from benchmarks.common.data import read_rows, read_split, write_rows
from benchmarks.peers import launch
from benchmarks.peers.eda import eda
from maskwright.eval.metrics.intervals import estimate, gap, ratio

JUDGE = "facebook/bart-large-mnli"
METHODS = ("paraphrase", "phrases", "free", "nlpaug-contextual", "nlpaug-wordnet", "eda")
CALIBRATION_ROWS, READING_ROWS = 25, 100


def sentences(data, split, count):
    """Rows with `set` and `text`: for each set, sentences of 5 to 40 words, each from another document."""
    is_test = split == "test"
    reviews = {row["context"] for row in read_split(data, "squad_qg/train") if row["domain"] == "amazon"}
    documents = {
        "reviews": sorted(text for text in reviews if zlib.crc32(text.encode()) % 2 == is_test),  # no split has them
        "news": [row["source"] for row in read_split(data, f"xsum/{split}")],
        "requests": [row["text"] for row in read_split(data, f"clinc150/{split}")],
        "notes": [row["text"] for row in read_split(data, f"mtsamples/{'test' if is_test else 'train'}")],
    }
    rows = []
    for name, texts in documents.items():
        draw, found = random.Random(0), []
        for text in draw.sample(texts, len(texts)):
            parts = re.split(r"\n|(?<=[a-z]{3}[.!?])[\s,]+(?=[A-Z])|[A-Z]{2}[A-Z /]*:[\s,]*", text)
            if fitting := [part.strip() for part in parts if 5 <= len(part.split()) <= 40]:
                found.append({"set": name, "text": draw.choice(fitting)})
        rows += found[:count]
    return rows


@cache
def load_judge():
    return AutoModelForSequenceClassification.from_pretrained(JUDGE).eval(), AutoTokenizer.from_pretrained(JUDGE)


@torch.inference_mode()
def judge(pairs, store):
    """The judge's likeliest label for each (premise, hypothesis)."""
    known = {(row["premise"], row["hypothesis"]): row["label"] for row in (read_rows(store) if store.exists() else ())}
    missing = sorted({pair for pair in pairs if pair not in known}, key=lambda pair: (len("".join(pair)), pair))
    for start in range(0, len(missing), 8):
        (model, tokenizer), batch = load_judge(), missing[start : start + 8]
        inputs = tokenizer(*map(list, zip(*batch, strict=True)), padding=True, return_tensors="pt")
        labels = [model.config.id2label[index] for index in model(**inputs).logits.argmax(1).tolist()]
        known.update(zip(batch, labels, strict=True))
        write_rows(store, [{"premise": a, "hypothesis": b, "label": label} for (a, b), label in known.items()])
    return [known[pair] for pair in pairs]


def rewrite_with_synth(flags, rows, rate=None):
    return [row["text"] for row in synth_rows(rows, [*flags, *(["--rate", str(rate)] if rate else [])])]


def rewrite(method, rows, arguments):
    if method in ("paraphrase", "phrases"):
        return rewrite_with_synth(["--goal", "paraphrase", *(["--phrases"] if method == "phrases" else [])], rows)

    def on_texts(function):
        return lambda rows, rate: function([row["text"] for row in rows], rate)

    rewriters = {
        "free": partial(rewrite_with_synth, ["--goal", "free"]),
        "nlpaug-contextual": on_texts(lambda texts, rate: launch.nlpaug(arguments.nlpaug, texts, rate)[0]),
        "nlpaug-wordnet": on_texts(partial(launch.nlpaug_wordnet, arguments.nlpaug)),
        "eda": on_texts(eda),
    }
    calibration = sentences(arguments.data, "validation", CALIBRATION_ROWS)
    return rewrite_to_share(rewriters[method], rows, calibration, arguments.share)[0]


def print_method(method, rows, new, store):
    old = [row["text"] for row in rows]
    labels = judge([*zip(old, new, strict=True), *zip(new, old, strict=True)], store)
    labels, ones = np.reshape(labels, (2, -1)), np.ones(len(rows))
    shares = [
        count_changed(old, new),
        np.column_stack([(labels == "entailment").all(0), ones]),
        np.column_stack([(labels == "contradiction").any(0), ones]),
    ]
    before, after = (np.array(list(map(cached_surprisal, texts))) for texts in (old, new))
    sets = np.array([row["set"] for row in rows])
    for name in [*dict.fromkeys(sets), "all"]:
        chosen = (sets == name) | (name == "all")
        added = gap(ratio, [after[chosen]], [before[chosen]]).show(2, signed=True)
        report.print_row(method, name, *(estimate(percent, table[chosen]).show(1) for table in shares), added)


cached_surprisal = cache(quality.surprisal)


def main():
    parser = report.make_parser(__doc__, work=True)
    parser.add_argument("--split", default="test", choices=["validation", "test"])
    parser.add_argument("--count", type=int, default=100, help="sentences of each set")
    parser.add_argument("--methods", nargs="+", default=METHODS, choices=METHODS)
    parser.add_argument("--share", type=float, default=0.11, help="of the words, for the other methods to change")
    parser.add_argument(
        "--reading", type=int, default=0, help="which hundred of the shuffled rows to write for reading"
    )
    parser.add_argument("--nlpaug", metavar="PYTHON", help=launch.NLPAUG_HELP + ", and nltk's WordNet and tagger")
    arguments = parser.parse_args()
    if not arguments.nlpaug and any(method.startswith("nlpaug") for method in arguments.methods):
        parser.error("Give --nlpaug, or leave its methods out of --methods.")
    report.print_environment()
    rows, work = sentences(arguments.data, arguments.split, arguments.count), arguments.work
    work.mkdir(parents=True, exist_ok=True)
    report.print_header(
        "Method", "Set", "Words changed, %", "Entailed both ways, %", "Contradicted, %", "Nats added per token"
    )
    for method in arguments.methods:
        stored = work / f"{method}-{arguments.split}-{arguments.count}.json"
        if not stored.exists():
            stored.write_text(json.dumps(rewrite(method, rows, arguments)))
        new = json.loads(stored.read_text())
        print_method(method, rows, new, work / "verdicts.jsonl")
        shuffled = random.Random(0).sample(range(len(rows)), len(rows))
        drawn = sorted(shuffled[arguments.reading * READING_ROWS :][:READING_ROWS])
        write_rows(stored.with_suffix(".to-read.jsonl"), [rows[index] | {"rewrite": new[index]} for index in drawn])


if __name__ == "__main__":
    main()
