"""The speed of `generate` against bart-base with 4 beams, on long sources, and what the source cache gives.

All write a fixed number of tokens. Then only `spaced` takes a time that depends on the weights, so it runs on the
trained summariser of `benchmarks.policies`, and the larger model is trained for one step.
"""

import copy
import dataclasses
from functools import partial
from pathlib import Path

import numpy as np

import maskwright
from benchmarks.common import report
from benchmarks.common.data import read_split
from benchmarks.generation import policies
from benchmarks.generation.corpus import BASE, Pairs
from benchmarks.peers import bart
from maskwright.model.conditional import PackedConditional

LARGER = "FacebookAI/roberta-base"
SOURCE_TOKENS, TARGET_TOKENS, SOURCES, UNCACHED = 400, 25, 6, 3
PAPER = {
    "Mask-Predict, 10 steps, 3 lengths": {"policy": "mask-predict", "length_beam": 3},
    "Path selection, 3 beams, 3 lengths": {"policy": "path-selection", "length_beam": 3},
}
LIGHTER = {
    "Mask-Predict, 10 steps, 1 length": {"policy": "mask-predict", "length_beam": 1},
    "Path selection, 3 beams, 1 length": {"policy": "path-selection", "length_beam": 1},
    "Mask-Predict, 4 steps, 1 length": {"policy": "mask-predict", "steps": 4, "length_beam": 1},
    "Spaced, radius 2, 3 lengths": {"policy": "spaced", "radius": 2, "length_beam": 3},
    "Spaced, radius 2, 1 length": {"policy": "spaced", "radius": 2, "length_beam": 1},
    "The source and one pass": {"policy": "mask-predict", "steps": 1, "length_beam": 1},
}


class Forgetful(PackedConditional):
    """The same arithmetic, but every row of every pass reads its source again."""

    def logits(self, rows, read, memories):
        for row, positions, memory in zip(rows, read, memories, strict=True):
            yield from super().logits([row], [positions], [{"source": self.sources([memory["source"].tokens])[0]}])


def without_cache(writer):
    clone, loaded = copy.copy(writer), writer._loaded()
    backbone = Forgetful(loaded.backbone.encoder, loaded.generator.frame, loaded.vocabulary.mask_id)
    clone._model = dataclasses.replace(loaded, generator=dataclasses.replace(loaded.generator, backbone=backbone))
    return clone


def ours(writer, options):
    spread = options["length_beam"] // 2
    return partial(writer.generate, min_length=TARGET_TOKENS - spread, max_length=TARGET_TOKENS + spread, **options)


def times(writes, texts):
    """[writers, texts], in seconds for each text alone, after a warm-up. The writers take turns."""
    for write in writes:
        write([texts[0][:200]])
    return np.array([[report.timed(write, [text])[1] for write in writes] for text in texts]).T


def main():
    parser = report.parser(__doc__)
    parser.add_argument("work", type=Path, help="a folder that keeps the models")
    arguments = parser.parse_args()
    report.print_setting()
    arguments.work.mkdir(exist_ok=True)
    corpus = Pairs(arguments.data, "samsum", ("source",), arguments.work)
    folders = (
        policies.trained(corpus)["generator"],
        corpus.trained("generator", LARGER, 1, "--max-steps", 1, name="larger"),
    )
    small, larger = (maskwright.load(folder, device="cpu", precision="fp32") for folder in folders)
    peer, texts = bart.Bart(), []
    for row in read_split(arguments.data, "xsum/test"):
        if len(texts) < SOURCES and len(tokens := peer.tokenizer(row["source"]).input_ids[1:-1]) >= SOURCE_TOKENS:
            texts.append(peer.tokenizer.decode(tokens[:SOURCE_TOKENS]))

    def theirs(texts):  # it also writes a token at each end
        return peer.write([[t] for t in texts], min_new_tokens=TARGET_TOKENS + 2, max_new_tokens=TARGET_TOKENS + 2)

    arms = {(bart.MODEL, "4 beams"): theirs}
    arms |= {(BASE, arm): ours(small, options) for arm, options in (PAPER | LIGHTER).items()}
    arms |= {(LARGER, arm): ours(larger, options) for arm, options in PAPER.items()}
    alone, together = times(arms.values(), texts), [report.timed(write, texts)[1] for write in arms.values()]
    report.print_header("Model", "Decoding", "Seconds a source", "Speed against BART", f"In a batch of {SOURCES}")
    for (model, arm), own, batch in zip(arms, alone, together, strict=True):
        cells = f"{own.mean():.2f}", report.speed(alone[0], own), f"{together[0] / batch:.2f}"
        report.print_row(Path(model).name, arm, *cells)
    arm, options = next(iter(PAPER.items()))
    gain = report.speed(*times([ours(writer, options) for writer in (without_cache(small), small)], texts[:UNCACHED]))
    print(f"\nThe cache, with {BASE} and {arm}, on {UNCACHED} sources: {gain} times as fast.")


if __name__ == "__main__":
    main()
