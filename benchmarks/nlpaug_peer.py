"""Run by `benchmarks.peers` in nlpaug's own environment: a job in and texts out, as JSON on the standard streams."""

import json
import random
import sys
import time

import numpy as np
import torch
from nlpaug.augmenter.word import ContextualWordEmbsAug

for seed in (random.seed, np.random.seed, torch.manual_seed):
    seed(0)
job = json.load(sys.stdin)
augmenter = ContextualWordEmbsAug(job["model"], model_type="roberta", aug_max=None, **job["options"])
augmenter.augment("A short text to warm up with.")
texts, size, started = job["texts"], job["batch"], time.perf_counter()
order = sorted(range(len(texts)), key=lambda index: len(texts[index]))  # so that it wastes little on padding
new = {}
for start in range(0, len(order), size):
    batch = order[start : start + size]
    new.update(zip(batch, augmenter.augment([texts[index] for index in batch]), strict=True))
json.dump({"texts": [new[index] for index in range(len(texts))], "seconds": time.perf_counter() - started}, sys.stdout)
