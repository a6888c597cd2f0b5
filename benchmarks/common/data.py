"""Texts of a fixed number of tokens, with half of them masked."""

import gzip
import json
import random
from dataclasses import dataclass


@dataclass(frozen=True)
class Sample:
    original: str
    masked: str  # with [MASK] for each masked token
    tokens: list  # the model's input for the same masks, special tokens included


def read_split(data, name):
    with gzip.open(data / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def sst2_sentences(data, split):
    """All of the validation split. Most training rows are fragments, so of those the whole sentences."""
    rows = [{"text": row["sentence"], "label": row["label"]} for row in read_split(data, f"glue_sst2/{split}")]
    return [row for row in rows if split != "train" or (len(row["text"].split()) >= 10 and row["text"][-1] in ".!?")]


def texts_of(data, name):
    return [row["text"] for row in read_split(data, name)]


def masked_samples(texts, tokenizer, length, count):
    """The first `count` texts that are long enough, cut to `length` tokens with the special tokens."""
    samples = []
    for text in (" ".join(text.split()) for text in texts):
        encoding = tokenizer(text, truncation=True, max_length=length, return_offsets_mapping=True)
        tokens, ranges = encoding["input_ids"], encoding["offset_mapping"]
        if len(tokens) < length:
            continue
        text = text[: ranges[-2][1]]
        # Part of a character has no blank of its own, and after a last blank `fill` would add a full stop.
        whole = [i for i, (a, b) in enumerate(ranges[:-2]) if text[a:b].strip() and text[a:b].isascii()]
        masked = text
        for i in sorted(random.Random(f"{length} {text}").sample(whole, length // 2), reverse=True):
            start, end = ranges[i]
            masked = masked[:start] + " " * text[start:end].startswith(" ") + "[MASK]" + masked[end:]
            tokens[i] = tokenizer.mask_token_id
        samples.append(Sample(text, masked, tokens))
        if len(samples) == count:
            return samples
    raise SystemExit(f"There are only {len(samples)} texts of {length} tokens.")


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")


def read_rows(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]
