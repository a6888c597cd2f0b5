"""The speed of `generate` against bart-base with 4 beams, on long sources, and the gain from the source cache.

Every method writes a fixed number of tokens, so only the time of `spaced` depends on the weights. The smaller model,
which runs `spaced`, is therefore the summariser from `generation.policies`. The larger is trained for just one step.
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
from benchmarks.generation.corpus import BASE_MODEL, PairCorpus
from benchmarks.peers import bart
from maskwright.model.conditional import PackedConditional

LARGER_MODEL = "FacebookAI/roberta-base"
SOURCE_TOKENS, TARGET_TOKENS, SOURCES, UNCACHED_SOURCES = 400, 25, 6, 3
PAPER_SETTINGS = {
    "Mask-Predict, 10 steps, 3 lengths": {"policy": "mask-predict", "length_beam": 3},
    "Path selection, 3 beams, 3 lengths": {"policy": "path-selection", "length_beam": 3},
}
CHEAPER_SETTINGS = {
    "Mask-Predict, 10 steps, 1 length": {"policy": "mask-predict", "length_beam": 1},
    "Path selection, 3 beams, 1 length": {"policy": "path-selection", "length_beam": 1},
    "Mask-Predict, 4 steps, 1 length": {"policy": "mask-predict", "steps": 4, "length_beam": 1},
    "Spaced, radius 2, 3 lengths": {"policy": "spaced", "radius": 2, "length_beam": 3},
    "Spaced, radius 2, 1 length": {"policy": "spaced", "radius": 2, "length_beam": 1},
    "The source and one pass": {"policy": "mask-predict", "steps": 1, "length_beam": 1},
}


class UncachedConditional(PackedConditional):
    """Gives the same logits, but encodes the source again for every row of every pass."""

    def logits(self, rows, read, memories):
        for row, positions, memory in zip(rows, read, memories, strict=True):
            yield from super().logits([row], [positions], [{"source": self.sources([memory["source"].tokens])[0]}])


def without_cache(writer):
    """A copy of a writer that does not cache its sources."""
    clone, loaded = copy.copy(writer), writer._loaded()
    backbone = UncachedConditional(loaded.backbone.encoder, loaded.generator.frame, loaded.vocabulary.mask_id)
    generator = dataclasses.replace(loaded.generator, backbone=backbone)
    clone._resources._model = dataclasses.replace(loaded, generator=generator)
    return clone


def fixed_length_generator(writer, options):
    """A function that generates with these options, and with candidate lengths centred on TARGET_TOKENS."""
    spread = options["length_beam"] // 2
    return partial(writer.generate, min_length=TARGET_TOKENS - spread, max_length=TARGET_TOKENS + spread, **options)


def time_each_text(functions, texts):
    """Seconds for one text at a time, of shape [functions, texts]. The functions take turns, after a warm-up."""
    for function in functions:
        function([texts[0][:200]])
    return np.array([[report.timed(function, [text])[1] for function in functions] for text in texts]).T


def main():
    parser = report.make_parser(__doc__, work=True)
    arguments = parser.parse_args()
    report.print_environment()
    arguments.work.mkdir(exist_ok=True)
    corpus = PairCorpus(arguments.data, "samsum", ("source",), arguments.work)
    folders = (
        policies.train_models(corpus)["generator"],
        corpus.train("generator", LARGER_MODEL, 1, "--max-steps", 1, name="larger"),
    )
    small, larger = (maskwright.load(folder, device="cpu", precision="fp32") for folder in folders)
    peer, texts = bart.Bart(), []
    for row in read_split(arguments.data, "xsum/test"):
        if len(texts) < SOURCES and len(tokens := peer.tokenizer(row["source"]).input_ids[1:-1]) >= SOURCE_TOKENS:
            texts.append(peer.tokenizer.decode(tokens[:SOURCE_TOKENS]))

    def generate_with_bart(texts):
        length = TARGET_TOKENS + 2  # BART also generates a start token and an end token
        return peer.generate([[text] for text in texts], min_new_tokens=length, max_new_tokens=length)

    methods = {(bart.MODEL, "4 beams"): generate_with_bart}
    for decoding, options in (PAPER_SETTINGS | CHEAPER_SETTINGS).items():
        methods[BASE_MODEL, decoding] = fixed_length_generator(small, options)
    for decoding, options in PAPER_SETTINGS.items():
        methods[LARGER_MODEL, decoding] = fixed_length_generator(larger, options)
    alone = time_each_text(methods.values(), texts)
    batched = [report.timed(function, texts)[1] for function in methods.values()]
    report.print_header(
        "Model", "Decoding", "Seconds per source", "Speed against BART", f"Speed in a batch of {SOURCES}"
    )
    for (model, decoding), seconds, batch_seconds in zip(methods, alone, batched, strict=True):
        cells = f"{seconds.mean():.2f}", report.format_speedup(alone[0], seconds), f"{batched[0] / batch_seconds:.2f}"
        report.print_row(Path(model).name, decoding, *cells)
    decoding, options = next(iter(PAPER_SETTINGS.items()))
    functions = [fixed_length_generator(writer, options) for writer in (without_cache(small), small)]
    gain = report.format_speedup(*time_each_text(functions, texts[:UNCACHED_SOURCES]))
    print(f"\nSpeed-up from the source cache ({BASE_MODEL}; {decoding}; {UNCACHED_SOURCES} sources): {gain}.")


if __name__ == "__main__":
    main()
