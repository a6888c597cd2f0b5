"""What every benchmark prints: its command and machine, and Markdown tables."""

import argparse
import platform
import re
import sys
import time
from importlib.metadata import version
from pathlib import Path

import numpy as np
import torch

from maskwright import __version__
from maskwright.eval.metrics.intervals import estimate, ratio
from maskwright.model.hardware import has_native_bf16


def parser(description, data=True):
    made = argparse.ArgumentParser(description=description)
    if data:
        made.add_argument(
            "data", type=Path, help="a folder of data sets, each as NAME/SPLIT.jsonl.gz with a `text` field"
        )
    return made


def print_setting():
    info = Path("/proc/cpuinfo")
    name = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    bf16 = "with" if has_native_bf16(torch.device("cpu")) else "without"
    print(f"python -m {sys.modules['__main__'].__spec__.name}", *sys.argv[1:])
    print(f"{name[1] if name else platform.processor()}, {torch.get_num_threads()} threads, {bf16} native bf16")
    print(f"maskwright {__version__}", *(f"{name} {version(name)}" for name in ("torch", "transformers")), sep=", ")


def print_header(*names):
    print()
    print_row(*names)
    print("|" + "---|" * len(names))


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def timed(work, *arguments, **options):
    started = time.perf_counter()
    return work(*arguments, **options), time.perf_counter() - started


def speed(theirs, ours):
    """From the seconds that each took on the same inputs."""
    return estimate(ratio, np.stack([theirs, ours], 1)).show(2)
