"""The quality of `serial` in fp32. It is slow, so its counts are kept with a signature of what made them."""

import hashlib
import json
from pathlib import Path

import maskwright
from benchmarks import quality

STORE = Path(__file__).with_name("reference.json")


def serial_counts(model, samples):
    digest = hashlib.sha256("\n".join(sample.masked for sample in samples).encode()).hexdigest()[:16]
    shape = f"{len(samples)}x{len(samples[0].tokens)}"
    signature = f"model:{model}|policy:serial|precision:fp32|texts:{shape}|masks:{digest}|judge:{quality.JUDGE}"
    stored = json.loads(STORE.read_text()) if STORE.exists() else {}
    if signature not in stored:
        results = maskwright.load(model, precision="fp32").fill([sample.masked for sample in samples], policy="serial")
        stored[signature] = quality.counts([sample.original for sample in samples], [result.text for result in results])
        entries = (f"{json.dumps(key)}: {json.dumps(rows)}" for key, rows in stored.items())
        STORE.write_text("{\n" + ",\n".join(entries) + "\n}\n")
    return stored[signature]
