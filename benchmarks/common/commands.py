"""The command, run so that a stopped benchmark goes on where it was."""

import io
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import redirect_stdout
from pathlib import Path

from benchmarks.common import report
from benchmarks.common.data import read_rows, write_rows
from maskwright.cli import main

# Otherwise glibc hands each large tensor back to the system, and every step pays for fresh pages.
KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": "2000000000", "MALLOC_TRIM_THRESHOLD_": "4000000000"}


def parser(description):
    made = report.parser(description)
    made.add_argument("work", help="a folder that keeps the models and their results")
    made.add_argument("--jobs", type=int, default=1, help="runs side by side, which share the cores")
    return made


def run(*arguments):
    """Its output. Each run has a process of its own, forked from one that has done the imports."""
    os.environ.update(KEEP_MEMORY)
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, "maskwright.train.fitting"])
    with ProcessPoolExecutor(1, context) as process:
        return process.submit(_printed, list(map(str, arguments))).result()


def _printed(arguments):
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)) as output:
        if main(arguments):
            raise RuntimeError(f"{arguments} failed.")
    return output.buffer.getvalue().decode()


def judged(folder, *arguments):
    """What a `train` command that writes this folder prints with --json."""
    kept = folder.with_name(f"{folder.name}.json")
    if not kept.exists():
        kept.write_text(run("train", *arguments, "-o", folder, "--json", "--force"))
    return json.loads(kept.read_text())


def record(folder):
    return json.loads((folder / "training.json").read_text())


def side_by_side(work, cases, jobs):
    """The result of each case, by case."""
    if jobs > 1:
        threads = str(max(1, os.cpu_count() // jobs))
        os.environ.update(OMP_NUM_THREADS=threads, MKL_NUM_THREADS=threads)
    with ThreadPoolExecutor(jobs) as pool:
        return dict(zip(cases, pool.map(work, cases), strict=True))


def show(figure, signed=False):
    value, low, high = (f"{figure[name]:{'+' if signed else ''}.1f}" for name in ("value", "low", "high"))
    return f"{value} ({low} to {high})"


def synth_rows(rows, flags):
    """Through the command."""
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "real.jsonl"), Path(folder, "made.jsonl")
        write_rows(source, rows)
        subprocess.run([sys.executable, "-m", "maskwright", "synth", source, "-o", target, *flags], check=True)
        return read_rows(target)


def time_synth(source, output, model, *flags):
    """Seconds and peak megabytes of the whole command."""
    command = [sys.executable, "-m", "maskwright", "synth", source, "-o", output, "--model", model, "--force", *flags]
    process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
    (_, status, usage), seconds = report.timed(os.wait4, process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed.")
    return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
