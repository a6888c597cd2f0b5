"""What all benchmarks have in common: their arguments, the description of the run, timing and Markdown tables."""

import argparse
import platform
import re
import sys
import time
from importlib.metadata import version
from pathlib import Path

import numpy as np
import torch
from scipy.stats import binomtest

from maskwright import __version__
from maskwright.eval.metrics.intervals import estimate, ratio
from maskwright.model.hardware import has_native_bf16

DATA_HELP = "a folder with each data set as NAME/SPLIT.jsonl.gz"


def make_parser(description, data=True, work=False):
    parser = argparse.ArgumentParser(description=description)
    if data:
        parser.add_argument("data", type=Path, help=DATA_HELP)
    if work:
        parser.add_argument("work", type=Path, help="a folder for models and results; pass it again to resume")
    return parser


def print_environment():
    """Print the command, the CPU and the library versions."""
    cpuinfo = Path("/proc/cpuinfo")
    cpu = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    bf16 = "with" if has_native_bf16(torch.device("cpu")) else "without"
    print(f"python -m {sys.modules['__main__'].__spec__.name}", *sys.argv[1:])
    print(f"{cpu[1] if cpu else platform.processor()}, {torch.get_num_threads()} threads, {bf16} native bf16")
    print(f"maskwright {__version__}", *(f"{name} {version(name)}" for name in ("torch", "transformers")), sep=", ")


def print_header(*names):
    print()
    print_row(*names)
    print("|" + "---|" * len(names))


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def timed(function, *arguments, **options):
    """Call a function, and return its result and the seconds that it took."""
    started = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - started


def format_speedup(baseline_seconds, seconds):
    """How many times as fast as the baseline a method is, with a bootstrap interval over the inputs of both."""
    return estimate(ratio, np.stack([baseline_seconds, seconds], 1)).show(2)


def format_count(count, total):
    """A count out of a total, with Wilson's interval."""
    found = binomtest(count, total).proportion_ci(method="wilson")
    return f"{count} of {total} ({found.low:.0%} to {found.high:.0%})"


def format_estimate(figure, signed=False):
    """Format a value and its interval, as a command prints them with --json."""
    value, low, high = (f"{figure[name]:{'+' if signed else ''}.1f}" for name in ("value", "low", "high"))
    return f"{value} ({low} to {high})"
