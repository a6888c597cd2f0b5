"""Score texts one at a time with minicons. `launch.minicons` runs this, with JSON on standard input and output."""

import json
import sys
import time

from minicons import scorer

request = json.load(sys.stdin)
model = scorer.MaskedLMScorer(request["model"], "cpu")


def score(text, metric):
    return model.sequence_score([text], reduction=lambda values: values.sum(0).item(), PLL_metric=metric)[0]


score(request["texts"][0], "original")  # warm-up
response = {}
for name, metric in request["metrics"].items():
    started = time.perf_counter()
    scores = [score(text, metric) for text in request["texts"]]
    response[name] = {"scores": scores, "seconds": time.perf_counter() - started}
json.dump(response, sys.stdout)
