"""The speed of the order `any` against bart-base with 4 beams, on long sources, and the gain from the source cache.

Every method writes a fixed number of tokens, so the weights matter only to the number of passes of `spaced`. Both
models are summarisers: the smaller is that of `generation.policies`, and the larger is trained for three minutes.
"""

import copy
import dataclasses
from functools import partial
from pathlib import Path

import numpy as np
import torch

import maskwright
from benchmarks.common import report
from benchmarks.common.data import read_split
from benchmarks.generation import policies
from benchmarks.generation.corpus import ANY_ORDER, BASE_MODEL, LARGER_MODEL, PairCorpus
from benchmarks.peers import bart
from maskwright.config.decoding import GenerateSettings
from maskwright.model.conditional import PackedConditional

SOURCE_TOKENS, TARGET_TOKENS, SOURCES, UNCACHED_SOURCES = 400, 25, 8, 3
MINUTES = {BASE_MODEL: policies.MINUTES, LARGER_MODEL: 3}
MASK_PREDICT = {"policy": "mask-predict"}
METHODS = [  # a name, a precision, and the options of `generate`
    ("The default", "auto", {}),
    ("The default", "int8", {}),
    ("The default", "fp32", {}),
    ("The default with one length", "auto", {"length_beam": 1}),
    ("Mask-Predict", "auto", MASK_PREDICT),
    ("Mask-Predict", "fp32", MASK_PREDICT),
    ("Path selection", "fp32", {"policy": "path-selection"}),
]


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
    spread = options.get("length_beam", GenerateSettings.length_beam) // 2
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
    corpus = PairCorpus(arguments.data, "samsum", ("source",), arguments.work)
    writers = {}
    for model, minutes in MINUTES.items():
        folder = corpus.train("generator", model, minutes, *ANY_ORDER, name="larger" if model == LARGER_MODEL else None)
        for precision in ("auto", "int8", "fp32"):
            writers[model, precision] = maskwright.load(folder, device="cpu", precision=precision, speed="balanced")
    peer, texts = bart.Bart(), []
    for row in read_split(arguments.data, "xsum/test"):
        if len(texts) < SOURCES and len(tokens := peer.tokenizer(row["source"]).input_ids[1:-1]) >= SOURCE_TOKENS:
            texts.append(peer.tokenizer.decode(tokens[:SOURCE_TOKENS]))

    def generate_with_bart(peer, texts):
        length = TARGET_TOKENS + 2  # BART also generates a start token and an end token
        return peer.generate([[text] for text in texts], min_new_tokens=length, max_new_tokens=length)

    methods = {(bart.MODEL, "4 beams", "fp32"): partial(generate_with_bart, peer)}
    if writers[BASE_MODEL, "auto"].precision == "bf16":
        halved = bart.Bart()
        halved.model.to(torch.bfloat16)
        methods[bart.MODEL, "4 beams", "bf16"] = partial(generate_with_bart, halved)
    for model in MINUTES:
        for decoding, precision, options in METHODS:
            writer = writers[model, precision]
            methods[model, decoding, writer.precision] = fixed_length_generator(writer, options)
    alone = time_each_text(methods.values(), texts)
    batched = [report.timed(function, texts)[1] for function in methods.values()]
    report.print_header(
        "Model", "Decoding", "Precision", "Seconds per source", "Speed against BART", f"Speed in a batch of {SOURCES}"
    )
    for (model, *how), seconds, batch_seconds in zip(methods, alone, batched, strict=True):
        cells = f"{seconds.mean():.2f}", report.format_speedup(alone[0], seconds), f"{batched[0] / batch_seconds:.2f}"
        report.print_row(Path(model).name, *how, *cells)
    small = writers[BASE_MODEL, "fp32"]
    functions = [fixed_length_generator(writer, MASK_PREDICT) for writer in (without_cache(small), small)]
    gain = report.format_speedup(*time_each_text(functions, texts[:UNCACHED_SOURCES]))
    print(f"\nSpeed-up from the source cache ({BASE_MODEL}; Mask-Predict; {UNCACHED_SOURCES} sources): {gain}.")


if __name__ == "__main__":
    main()
