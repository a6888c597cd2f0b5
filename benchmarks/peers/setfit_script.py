"""Train SetFit and predict with it. `launch.setfit` runs this, with JSON on standard input and output."""

import json
import sys
import tempfile
import time
from contextlib import redirect_stdout

import torch
from datasets import Dataset
from setfit import SetFitModel, Trainer, TrainingArguments

request = json.load(sys.stdin)
with redirect_stdout(sys.stderr), tempfile.TemporaryDirectory() as folder:
    started, classes = time.perf_counter(), sorted(set(request["labels"]))
    model = SetFitModel.from_pretrained(request["model"])
    encoder = model.model_body[0].auto_model
    encoder.forward = torch.autocast("cpu", torch.bfloat16, enabled=request["bf16"])(encoder.forward)
    rows = Dataset.from_dict({"text": request["texts"], "label": [classes.index(own) for own in request["labels"]]})
    arguments = TrainingArguments(
        folder,
        max_steps=request["steps"],
        seed=request["seed"],
        save_strategy="no",
        show_progress_bar=False,
        report_to="none",
    )
    Trainer(model, arguments, rows).train()
    seconds, predicted = time.perf_counter() - started, model.predict(request["test"]).tolist()
json.dump({"predicted": [classes[index] for index in predicted], "seconds": seconds}, sys.stdout)
