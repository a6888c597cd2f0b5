"""Read the data sets, and make inputs for the benchmarks from them."""

import gzip
import json
import random
import re
from dataclasses import dataclass


def read_split(data, name):
    """The rows of a split of the data folder, such as `mpst/test`."""
    with gzip.open(data / f"{name}.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def read_texts(data, name):
    return [row["text"] for row in read_split(data, name)]


def sst2_sentences(data, split):
    """Rows of SST-2 with `text` and `label`. Most training rows are fragments, which are left out."""
    rows = [{"text": row["sentence"], "label": row["label"]} for row in read_split(data, f"glue_sst2/{split}")]
    if split != "train":
        return rows
    return [row for row in rows if len(row["text"].split()) >= 10 and row["text"][-1] in ".!?"]


def read_rows(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")


@dataclass(frozen=True)
class MaskedSample:
    original: str
    masked: str  # the text with [MASK] in place of each masked token
    tokens: list  # the token ids with the same masks, special tokens included


def masked_samples(texts, tokenizer, length, count, whole_words=False):
    """Cut the first `count` texts that are long enough to `length` tokens, special ones included, and mask half.

    With `whole_words`, only words of one token are masked: all of them, if they are fewer than half of the tokens.
    """
    samples = []
    for text in (" ".join(text.split()) for text in texts):
        encoding = tokenizer(text, truncation=True, max_length=length, return_offsets_mapping=True)
        tokens, offsets = encoding["input_ids"], encoding["offset_mapping"]
        if len(tokens) < length:
            continue
        text = text[: offsets[-2][1]]
        # Mask only ASCII tokens, since others can be part of a character, which a blank cannot stand for.
        # Leave the last token too, since `fill` adds a full stop after a final blank.
        maskable = [i for i, (a, b) in enumerate(offsets[:-2]) if text[a:b].strip() and text[a:b].isascii()]
        if whole_words:
            words = {match.span() for match in re.finditer(r"(?<![^\s\"(])[A-Za-z]+(?![\w'-])", text)}
            maskable = [i for i in maskable if offsets[i] in words]
        masked, size = text, min(length // 2, len(maskable))
        for i in sorted(random.Random(f"{length} {text}").sample(maskable, size), reverse=True):
            start, end = offsets[i]
            blank = " [MASK]" if text[start] == " " else "[MASK]"
            masked = masked[:start] + blank + masked[end:]
            tokens[i] = tokenizer.mask_token_id
        samples.append(MaskedSample(text, masked, tokens))
        if len(samples) == count:
            return samples
    raise SystemExit(f"{count} texts of {length} tokens are needed, but the split has only {len(samples)}.")
