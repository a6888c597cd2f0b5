"""nlpaug, which needs an environment of its own."""

import json
import subprocess
from pathlib import Path

MODEL = "FacebookAI/roberta-base"
HELP = "a Python that has nlpaug 1.1.11 and transformers 4.57"


def nlpaug(python, texts, share, batch=8, spared=None):
    """Its rewrites, and the seconds that they took. `spared` has, by text, the ranges to leave alone."""
    job = json.dumps({"model": MODEL, "texts": texts, "batch": batch, "share": share, "spared": spared or {}})
    command = [python, Path(__file__).with_name("nlpaug_script.py")]
    done = json.loads(subprocess.run(command, input=job, stdout=subprocess.PIPE, text=True, check=True).stdout)
    return done["texts"], done["seconds"]


def minicons(python, model, texts, metrics):
    job = json.dumps({"model": model, "texts": texts, "runs": {name: [metric, 1] for name, metric in metrics.items()}})
    command = [python, Path(__file__).with_name("minicons_script.py")]
    return json.loads(subprocess.run(command, input=job, stdout=subprocess.PIPE, text=True, check=True).stdout)
