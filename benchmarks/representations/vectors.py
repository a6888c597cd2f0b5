"""Run `maskwright train encoder` and `maskwright embed`. Their results are saved, so that a rerun skips them."""

import numpy as np
import torch

from benchmarks.common import commands
from benchmarks.common.data import write_rows
from maskwright.model.hardware import fastest_precision

BASE_MODEL = "distilbert/distilroberta-base"


def train_encoder(folder, data, *flags):
    if not commands.is_trained(folder):
        commands.run("train", "encoder", data, "-o", folder, *flags)
    return folder


def embed(model, texts, path):
    """The array of `embed -o PATH.npy`, with a row for each text. A text that repeats is embedded once."""
    numbers = {text: number for number, text in enumerate(dict.fromkeys(texts))}
    source, output = path.with_name(f"{path.name}.jsonl"), path.with_name(f"{path.name}.npy")
    if not output.exists():
        write_rows(source, [{"text": text} for text in numbers])
        commands.run(
            "embed", source, "-o", output, "--model", model, "--precision", fastest_precision(torch.device("cpu"))
        )
    return np.load(output)[[numbers[text] for text in texts]]
