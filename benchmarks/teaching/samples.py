"""Six data sets, each as disjoint samples of 200 labelled rows, with unlabelled, validation and test rows."""

import random
import re
from itertools import pairwise
from typing import NamedTuple

from benchmarks.common.data import read_split, read_texts, sst2_sentences

CLASSIFICATION, TAGGING = ("glue_sst2", "trec", "clinc150"), ("wikigold", "snips", "bc5cdr")
ROWS, SAMPLES, VALIDATION_ROWS, TEST_ROWS, UNLABELLED_ROWS = 200, 5, 300, 900, 2000
INTENTS = 40
_SENTENCE_END = re.compile(r"(?<=[a-z)\d][.?!]) +(?=[A-Z])|\n")


class DataSet(NamedTuple):
    samples: list
    unlabelled: list
    validation: list
    test: list


def load(data, name):
    """No text of the validation or test rows is in a sample or among the unlabelled rows."""
    pool, validation, test, others = _READERS[name](data)
    validation, test = _shuffled(validation)[:VALIDATION_ROWS], _shuffled(test)[:TEST_ROWS]
    held_out = {row["text"] for row in validation + test}
    pool = _shuffled(row for row in pool if row["text"] not in held_out)
    if name == "clinc150":  # five rows of each intent
        intents = sorted({row["label"] for row in pool})
        pool = [row for rows in zip(*([r for r in pool if r["label"] == i] for i in intents)) for row in rows]  # noqa: B905
    samples = [_shuffled(pool[number * ROWS : (number + 1) * ROWS]) for number in range(SAMPLES)]
    texts = dict.fromkeys([row["text"] for row in pool[SAMPLES * ROWS :]] + _shuffled(others))
    unlabelled = [{"text": text} for text in texts if text not in held_out][:UNLABELLED_ROWS]
    return DataSet(samples, _shuffled(unlabelled), validation, test)


def _shuffled(rows):
    rows = list(rows)
    random.Random(0).shuffle(rows)
    return rows


def _sst2(data):
    """The samples are whole sentences. The unlabelled rows are phrases, since the subset has too few sentences."""
    rows = sst2_sentences(data, "train")
    pool, validation = rows[:1000], rows[1000:]
    held_out = "\n".join(row["text"] for row in validation)
    phrases = (row["sentence"] for row in read_split(data, "glue_sst2/train"))
    taken = {row["text"] for row in pool}
    others = [text for text in phrases if len(text.split()) >= 7 and text not in taken and text not in held_out]
    return pool, validation, sst2_sentences(data, "validation"), others


def _trec(data):
    rows = _shuffled(read_split(data, "trec/train"))
    return rows[VALIDATION_ROWS:], rows[:VALIDATION_ROWS], read_split(data, "trec/test"), []


def _clinc(data):
    splits = [read_split(data, f"clinc150/{split}") for split in ("train", "validation", "test")]
    intents = set(_shuffled(sorted({row["label"] for row in splits[0]}))[:INTENTS])
    return *([row for row in rows if row["label"] in intents] for rows in splits), []


def _wikigold(data):
    """It is split before shuffling, so that few articles are in two splits. The unlabelled rows are Wikipedia's."""
    rows = read_split(data, "wikigold/all")
    sentences = (part for text in read_texts(data, "wikipedia/validation") for part in _SENTENCE_END.split(text))
    tokenised = (re.findall(r"\w+(?:[-.,]\w+)*|'s\b|\S", sentence) for sentence in sentences)
    others = [" ".join(words) for words in tokenised if 6 <= len(words) <= 50]
    return rows[:1000], rows[1000:1300], rows[1300:], others


def _snips(data):
    splits = (read_split(data, f"snips/{split}") for split in ("train", "validation", "test"))
    return *([{"text": row["text"], "entities": row["entities"]} for row in rows] for rows in splits), []


def _bc5cdr(data):
    splits = (read_split(data, f"bc5cdr/{split}") for split in ("train", "validation", "test"))
    return *([sentence for row in rows for sentence in _sentences(row)] for rows in splits), []


def _sentences(row):
    text, spans = row["text"], row["entities"]
    cuts = [
        end.end()
        for end in _SENTENCE_END.finditer(text)
        if not any(s["start"] < end.end() <= s["end"] for s in spans if s["start"] <= end.start())
    ]
    for start, end in pairwise([0, *cuts, len(text)]):
        inside = [span for span in spans if start <= span["start"] < end]
        moved = [{"start": s["start"] - start, "end": s["end"] - start, "label": s["label"]} for s in inside]
        yield {"text": text[start:end].rstrip(), "entities": moved}


_READERS = dict(zip(CLASSIFICATION + TAGGING, (_sst2, _trec, _clinc, _wikigold, _snips, _bc5cdr), strict=True))
