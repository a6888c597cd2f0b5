"""Run the `maskwright` command in a separate process, for its results or to measure its time and memory."""

import io
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path

from benchmarks.common.data import read_rows, write_rows
from maskwright.cli import main

COMMAND = [sys.executable, "-m", "maskwright"]
JOBS_HELP = "runs at a time, which share the cores"
# Without these, glibc returns each large tensor's memory to the system, and every training step allocates new pages.
# They are only for pretraining: with batches of many shapes, the heap fragments and grows without limit.
KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": "2000000000", "MALLOC_TRIM_THRESHOLD_": "4000000000"}


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_kilobytes: float  # resident memory, in units of 1,024 bytes
    messages: str  # the command's standard error

    @property
    def peak_megabytes(self):
        return self.peak_kilobytes / 1024


def measure(*arguments, environment=None, python=sys.executable):
    """Run the command in a new interpreter, and measure all of it, start-up included.

    On Linux, a child inherits the peak memory of its parent, so the result is never below the peak of this process.
    """
    command, started = [python, *COMMAND[1:], *map(str, arguments)], time.perf_counter()
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        messages = process.stderr.read().decode(errors="replace")
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    if status:
        raise SystemExit(f"{' '.join(command)} failed:\n{messages}")
    kilobytes = usage.ru_maxrss / 1024 if sys.platform == "darwin" else usage.ru_maxrss  # macOS counts bytes
    return Measurement(seconds, kilobytes, messages)


def synth_rows(rows, flags):
    """The rows that `maskwright synth` writes for these."""
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "real.jsonl"), Path(folder, "synthetic.jsonl")
        write_rows(source, rows)
        subprocess.run([*COMMAND, "synth", source, "-o", output, *flags], check=True)
        return read_rows(output)


def run(*arguments):
    """Run the command and return its standard output. Its process is forked from one that has done the slow imports."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, "maskwright.train.loop"])
    with ProcessPoolExecutor(1, context) as process:
        return process.submit(_capture_output, list(map(str, arguments))).result()


def _capture_output(arguments):
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)) as output:
        if main(arguments):
            raise RuntimeError(f"maskwright {' '.join(arguments)} failed.")
    return output.buffer.getvalue().decode()


def train_and_evaluate(folder, *arguments):
    """Run `maskwright train` into a folder, and return its --json output. This is saved, so that a rerun skips it."""
    saved = folder.with_name(f"{folder.name}.json")
    if not saved.exists():
        saved.write_text(run("train", *arguments, "-o", folder, "--json", "--force"))
    return json.loads(saved.read_text())


def is_trained(folder):
    return (folder / "training.json").exists()


def training_record(folder):
    return json.loads((folder / "training.json").read_text())


def in_parallel(function, cases, jobs):
    """Call a function on each case, `jobs` at a time, and return a dict from case to result."""
    if jobs > 1:
        threads = str(max(1, os.cpu_count() // jobs))
        os.environ.update(OMP_NUM_THREADS=threads, MKL_NUM_THREADS=threads)
    with ThreadPoolExecutor(jobs) as pool:
        return dict(zip(cases, pool.map(function, cases), strict=True))
