"""Run by `benchmarks.scoring` in minicons' environment: a job on standard input, and its scores and times out."""

import json
import sys
import time

from minicons import scorer

job = json.load(sys.stdin)
model, texts, done = scorer.MaskedLMScorer(job["model"], "cpu"), job["texts"], {}


def total(batch, metric):
    return model.sequence_score(batch, reduction=lambda values: values.sum(0).item(), PLL_metric=metric)


total(texts[:1], "original")
for name, (metric, batch) in job["runs"].items():
    started = time.perf_counter()
    scores = [score for start in range(0, len(texts), batch) for score in total(texts[start : start + batch], metric)]
    done[name] = {"scores": scores, "seconds": time.perf_counter() - started}
json.dump(done, sys.stdout)
