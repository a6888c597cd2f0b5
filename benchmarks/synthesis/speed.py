"""Words written a second by the writer of `synth --goal new`, and by gpt2, from the same prompts.

gpt2 runs through transformers' `generate`, and through a loop that drops finished samples from their batch.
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

ROUNDS, DRAWS, WARM_UP_DRAWS = 3, 192, 32
PEER_SECONDS = 60  # gpt2 trains only so that it ends its rows as the corpus does


def starts_of(request, number):
    """The prompts of one round, which take the classes in turn."""
    labels = list(request.record.counts)
    for index in range(number * DRAWS, (number + 1) * DRAWS):
        draw = Draw(labels[index % len(labels)], index)
        hint = request.real.keywords.for_draw(draw)
        yield Start(with_keywords(request.record.name_of(draw.label), hint.keywords), hint.opening, index)


def seconds_a_word(write, starts):
    written, seconds = report.timed(write, starts)
    return seconds / sum(len(text.split()) for samples in written for text in set(samples))


def compare(name, model, request):
    """Times the writers in turn, after they have warmed up. Returns ours, for the job to go on with."""
    ours, peer = RowWriter(model, request), CausalModel("gpt2", request, PEER_SECONDS)
    writers = ours.sampler.writer.write, peer.write_with_generate, peer.write
    warm_up, *rounds = (list(starts_of(request, number)) for number in range(ROUNDS + 1))
    for write in writers:
        write(warm_up[:WARM_UP_DRAWS])
    own, *others = np.array([[seconds_a_word(write, starts) for write in writers] for starts in rounds]).T
    cells = (cell for other in others for cell in (f"{1 / other.mean():.0f}", report.format_speedup(other, own)))
    report.print_row(name, f"{1 / own.mean():.0f}", *cells)
    return ours


def main():
    parser = report.make_parser(__doc__, work=True)
    parser.add_argument("--sets", nargs="+", choices=corpora.NAMES, default=corpora.NAMES)
    arguments = parser.parse_args()
    report.print_environment()
    report.print_header("Corpus", "maskwright", "gpt2, `generate`", "Times as fast", "gpt2, own loop", "Times as fast")
    for name in arguments.sets:
        options = {"goal": "new", "model": str(arguments.work / f"{name}-writer"), "rows": 30}
        job = NewRowsJob(options | corpora.load(arguments.data, name).options, None, partial(compare, name))
        job.write(arguments.work / f"{name}.real.jsonl", arguments.work / "speed.jsonl", True)


if __name__ == "__main__":
    main()
