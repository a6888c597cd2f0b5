"""Run by `benchmarks.peers` in nlpaug's own environment: a job in and texts out, as JSON on the standard streams."""

import json
import random
import sys
import time

import numpy as np
import torch
from nlpaug.augmenter.word import ContextualWordEmbsAug


class Sparing(ContextualWordEmbsAug):
    """Leaves given ranges alone. Its own `stopwords` option loses the words with RoBERTa."""

    def skip_aug(self, token_idxes, tokens):
        tokenizer = self.model.get_tokenizer()
        text = tokenizer.convert_tokens_to_string(tokens)
        ranges = tokenizer(text, add_special_tokens=False, return_offsets_mapping=True)["offset_mapping"]
        spared = {i for i, (a, b) in enumerate(ranges) for start, end in SPARED.get(text, ()) if a < end and start < b}
        return [index for index in super().skip_aug(token_idxes, tokens) if index not in spared]


for seed in (random.seed, np.random.seed, torch.manual_seed):
    seed(0)
job = json.load(sys.stdin)
SPARED = job["spared"]
augmenter = Sparing(job["model"], model_type="roberta", aug_max=None, aug_p=job["share"])
augmenter.augment("A short text to warm up with.")
texts, size, started = job["texts"], job["batch"], time.perf_counter()
order = sorted(range(len(texts)), key=lambda index: len(texts[index]))  # so that it wastes little on padding
new = {}
for start in range(0, len(order), size):
    batch = order[start : start + size]
    new.update(zip(batch, augmenter.augment([texts[index] for index in batch]), strict=True))
json.dump({"texts": [new[index] for index in range(len(texts))], "seconds": time.perf_counter() - started}, sys.stdout)
