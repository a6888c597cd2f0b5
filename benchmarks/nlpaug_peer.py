"""Run by `benchmarks.speed` in nlpaug's own environment: texts in and out as JSON on the standard streams."""

import json
import random
import sys
import time

import numpy as np
import torch
from nlpaug.augmenter.word import ContextualWordEmbsAug

for seed in (random.seed, np.random.seed, torch.manual_seed):
    seed(0)
augmenter = ContextualWordEmbsAug(sys.argv[1], model_type="roberta", aug_p=0.5, aug_max=None)
augmenter.augment("A short text to warm up with.")
texts, started = json.load(sys.stdin), time.perf_counter()
new = [augmenter.augment(text)[0] for text in texts]
json.dump({"texts": new, "seconds": time.perf_counter() - started}, sys.stdout)
