"""What students learn from the rows of `synth --goal new`, what those leak, and what the command costs.

The peers are gpt2 and SmolLM2-360M. Each trains for as long as our writer did, and has its sampler and filter.
"""

import json
from functools import partial

import numpy as np

from benchmarks.common import report
from benchmarks.common.data import read_rows
from benchmarks.peers.causal_writer import PEERS, peer_writer
from benchmarks.synthesis import corpora
from benchmarks.synthesis.runs import STUDENTS, leakage, new_rows, student_counts
from maskwright.eval.metrics.predictions import f1
from maskwright.eval.report.usefulness import share_of
from maskwright.synthesis.job import NewRowsJob


def peer_rows(work, name, corpus, peer):
    if not (output := work / f"{name}-{peer}.jsonl").exists():
        saved = work / f"{name}-writer"
        seconds = 60 * json.loads((saved / "training.json").read_text())["outcome"]["minutes"]
        options = {"goal": "new", "model": str(saved), **corpus.options}
        NewRowsJob(options, None, partial(peer_writer, peer, seconds)).write(work / f"{name}.real.jsonl", output, True)
    return read_rows(output)


def main():
    parser = report.make_parser(__doc__, work=True)
    parser.add_argument("--sets", nargs="+", choices=corpora.NAMES, default=corpora.NAMES)
    parser.add_argument("--peers", nargs="*", choices=list(PEERS), default=list(PEERS))
    arguments = parser.parse_args()
    report.print_environment()
    (work := arguments.work).mkdir(exist_ok=True)
    sets = {name: corpora.load(arguments.data, name) for name in arguments.sets}
    written = {writer: {} for writer in ["maskwright", *arguments.peers]}
    report.print_header("Corpus", "Rows", "Minutes", "Peak GB", "Refused draws")
    for name, corpus in sets.items():  # these come first, while this process is still small
        rows, run = new_rows(work, name, corpus.rows, *corpus.flags, "--save-model", work / f"{name}-writer")
        cost = f"{run['seconds'] / 60:.1f}", f"{run['peak_kilobytes'] / 2**20:.1f}"
        report.print_row(name, len(rows), *cost, sum(run["meta"]["counts"]["filtered"].values()))
        written["maskwright"][name] = rows
    for peer in arguments.peers:
        written[peer] = {name: peer_rows(work, name, corpus, peer) for name, corpus in sets.items()}
    for student in STUDENTS:
        real = {name: student_counts(work, f"{name}-real", student, own.rows, own.test) for name, own in sets.items()}
        report.print_header(student, *sets, "Mean")
        report.print_row("Score of the real rows", *(f"{f1(counts[0]):.1f}" for counts in real.values()), "")
        for writer, own in written.items():
            counts = {
                name: student_counts(work, f"{name}-{writer}", student, own[name], sets[name].test) for name in own
            }
            shares = [share_of(counts[name], real[name]) for name in sets]
            mean = np.mean([share.value for share in shares])
            report.print_row(f"{writer}, % of it", *(share.show(1) for share in shares), f"{mean:.1f}")
    report.print_header("Writer", "Corpus", "Copies", "Membership AUC")
    for writer, own in written.items():
        for name, rows in own.items():
            report.print_row(writer, name, *leakage(sets[name], rows))


if __name__ == "__main__":
    main()
