"""How well a rewrite keeps the meaning of reviews, news, requests and clinical notes, by bart-large-mnli and GPT-2.

The rates of `free`, nlpaug and EDA are set on validation sentences, so that they change about `--share` of the words.
Rewrites and verdicts are kept in WORK. Delete a method's file there to run it again.
"""

import random
import re
import zlib
from functools import cache, partial

import numpy as np
import torch
from rapidfuzz.distance import Levenshtein
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from benchmarks.common import quality, report
from benchmarks.common.changes import percent, rewrite_to_share
from benchmarks.common.commands import synth_rows
from benchmarks.common.data import read_rows, read_split, write_rows
from benchmarks.peers import launch
from benchmarks.peers.eda import eda
from maskwright.eval.metrics.intervals import estimate, gap, ratio
from maskwright.text.words import words_of

JUDGE = "facebook/bart-large-mnli"
METHODS = ("sentences", "words", "smollm2", "free", "nlpaug-contextual", "nlpaug-wordnet", "eda")
FLAGS = {"sentences": ["--phrases"], "words": ["--no-phrases"]}
SETS = ("reviews", "news", "requests", "notes")
CALIBRATION_ROWS, VARIANTS = 25, 5
NOTES_TO_READ = 250  # so that 200 of them change


def sentences(data, split, count, skip=0):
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
        rows += found[skip : skip + count]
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
    if method in FLAGS:
        return rewrite_with_synth(FLAGS[method], rows)
    if method == "smollm2":
        return launch.instruct_model(arguments.ctranslate2, arguments.work, [row["text"] for row in rows])[0]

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


def is_changed(row):
    return words_of(row["text"]) != words_of(row["rewrite"])


def edit_distance(old, new):
    """The edit distance in words, and the length of the longer text. Case and punctuation are ignored."""
    words = words_of(old), words_of(new)
    return Levenshtein.distance(*words), max(map(len, words))


def print_method(method, rows, store):
    old, new = ([row[name] for row in rows] for name in ("text", "rewrite"))
    labels = judge([*zip(old, new, strict=True), *zip(new, old, strict=True)], store)
    labels, ones = np.reshape(labels, (2, -1)), np.ones(len(rows))
    shares = [
        np.array(list(map(edit_distance, old, new))),
        np.column_stack([[not is_changed(row) for row in rows], ones]),
        np.column_stack([(labels == "entailment").all(0), ones]),
        np.column_stack([(labels == "contradiction").any(0), ones]),
    ]
    before, after = (np.array(list(map(cached_surprisal, texts))) for texts in (old, new))
    sets = np.array([row["set"] for row in rows])
    for name in [*SETS, "all"]:
        chosen = (sets == name) | (name == "all")
        added = gap(ratio, [after[chosen]], [before[chosen]]).show(2, signed=True)
        report.print_row(method, name, *(estimate(percent, table[chosen]).show(1) for table in shares), added)


cached_surprisal = cache(quality.surprisal)


def print_variants(methods, requests):
    """A variant counts if its words are neither its source's nor an earlier variant's."""
    report.print_header("Method", f"New and distinct, of {VARIANTS} variants of each request, %")
    for method in methods:
        written = {row["text"]: set() for row in requests}
        for row in synth_rows(
            [{"text": text, "source": text} for text in written], [*FLAGS[method], "-n", str(VARIANTS)]
        ):
            written[row["source"]].add(tuple(words_of(row["text"])))
        counts = [[len(own - {tuple(words_of(text))}), VARIANTS] for text, own in written.items()]
        report.print_row(method, estimate(percent, np.array(counts)).show(1))


def main():
    parser = report.make_parser(__doc__, work=True)
    parser.add_argument("--split", default="test", choices=["validation", "test"])
    parser.add_argument("--count", type=int, default=100, help="sentences of each set")
    parser.add_argument("--skip", type=int, default=0, help="sentences of each set to pass over, as already seen")
    parser.add_argument("--methods", nargs="+", default=METHODS, choices=METHODS)
    parser.add_argument("--share", type=float, default=0.11, help="of the words, for the other methods to change")
    parser.add_argument("--nlpaug", metavar="PYTHON", help=launch.NLPAUG_HELP + ", and nltk's WordNet and tagger")
    parser.add_argument("--ctranslate2", metavar="PYTHON", help=launch.CTRANSLATE2_HELP)
    arguments = parser.parse_args()
    for flag, start in (("nlpaug", "nlpaug"), ("ctranslate2", "smollm2")):
        if not getattr(arguments, flag) and any(method.startswith(start) for method in arguments.methods):
            parser.error(f"Give --{flag}, or leave {start} out of --methods.")
    report.print_environment()
    first, work = partial(sentences, arguments.data, arguments.split, skip=arguments.skip), arguments.work
    rows, notes = first(arguments.count), [row for row in first(NOTES_TO_READ) if row["set"] == "notes"]
    work.mkdir(parents=True, exist_ok=True)
    shares = "Words changed", "Rows unchanged", "Entailed both ways", "Contradicted"
    report.print_header("Method", "Set", *(f"{name}, %" for name in shares), "Nats added per token")
    for method in arguments.methods:
        stored = work / f"{method}-{arguments.split}.jsonl"
        own = [*rows, *(notes[arguments.count :] if method == "sentences" else ())]
        if not stored.exists() or [row["text"] for row in read_rows(stored)] != [row["text"] for row in own]:
            new = rewrite(method, own, arguments)
            write_rows(stored, [row | {"rewrite": text} for row, text in zip(own, new, strict=True)])
        print_method(method, read_rows(stored)[: len(rows)], work / "verdicts.jsonl")
    print_variants(
        [own for own in arguments.methods if own in FLAGS], [own for own in rows if own["set"] == "requests"]
    )


if __name__ == "__main__":
    main()
