"""Words written a second by the writer of `synth --goal new`, and by gpt2 in transformers, from the same prompts.

It needs the work folder of `short_rows`, which has the trained writer.
"""

from functools import partial

import numpy as np

from benchmarks.common import report
from benchmarks.peers.causal_writer import CausalModel
from benchmarks.synthesis import corpora
from maskwright.synthesis.job import NewRowsJob
from maskwright.synthesis.passages import with_keywords
from maskwright.synthesis.quotas import Draw
from maskwright.synthesis.sampling import Start
from maskwright.synthesis.writing import RowWriter

ROUNDS, DRAWS, PEER_SECONDS = 4, 192, 60  # gpt2 trains only so that it ends its rows as the corpus does


def starts_of(request, number):
    """The prompts of one round, which take the classes in turn."""
    labels = list(request.record.counts)
    for index in range(number * DRAWS, (number + 1) * DRAWS):
        draw = Draw(labels[index % len(labels)], index)
        hint = request.real.keywords.for_draw(draw)
        yield Start(with_keywords(request.record.name_of(draw.label), hint.keywords), hint.opening, index)


def seconds_a_word(writer, starts):
    written, seconds = report.timed(writer.write, starts)
    return seconds / sum(len(text.split()) for samples in written for text in set(samples))


def compare(name, model, request):
    """Times the two in turn, after a round that warms them up. Returns our writer, for the job to go on with."""
    ours = RowWriter(model, request)
    writers = CausalModel("gpt2", request, PEER_SECONDS), ours.sampler.writer
    rounds = [
        [seconds_a_word(own, list(starts_of(request, number))) for own in writers] for number in range(ROUNDS + 1)
    ]
    peer, own = np.array(rounds[1:]).T
    report.print_row(name, f"{1 / own.mean():.0f}", f"{1 / peer.mean():.0f}", report.format_speedup(peer, own))
    return ours


def main():
    parser = report.make_parser(__doc__, work=True)
    parser.add_argument("--sets", nargs="+", choices=corpora.NAMES, default=corpora.NAMES)
    arguments = parser.parse_args()
    report.print_environment()
    report.print_header("Corpus", "maskwright", "gpt2", "Times as fast")
    for name in arguments.sets:
        options = {"goal": "new", "model": str(arguments.work / f"{name}-writer"), "rows": 30}
        job = NewRowsJob(options | corpora.load(arguments.data, name).options, None, partial(compare, name))
        job.write(arguments.work / f"{name}.real.jsonl", arguments.work / "speed.jsonl", True)


if __name__ == "__main__":
    main()
