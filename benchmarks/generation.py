"""The speed of `generate` against bart-base with 4 beams, on long sources, and what the source cache gives.

Both write a fixed number of tokens, so the time does not depend on the weights, and ours are trained for one step.
"""

import dataclasses
import tempfile
from pathlib import Path

import numpy as np

import maskwright
from benchmarks import bart, pairs, report, samples
from benchmarks.few_rows import write_rows
from maskwright.model.conditional import PackedConditional

MODELS = ("FacebookAI/roberta-base", pairs.BASE)
SOURCE_TOKENS, TARGET_TOKENS, SOURCES, UNCACHED = 400, 25, 8, 3
ARMS = {
    "The defaults": {},
    "Mask-Predict, 10 steps, 3 lengths": {"policy": "mask-predict", "length_beam": 3},
    "Path selection, 3 beams, 3 lengths": {"policy": "path-selection", "length_beam": 3},
}
PAPER = list(ARMS)[1]


class Forgetful(PackedConditional):
    """The same arithmetic, but every row of every pass reads its source again."""

    def logits(self, rows, read, memories):
        for row, positions, memory in zip(rows, read, memories, strict=True):
            yield from super().logits([row], [positions], [{"source": self.sources([memory["source"].tokens])[0]}])


def generator(name, texts, work):
    folder = work / Path(name).name
    if not (folder / "training.json").exists():
        write_rows(work / "pairs.jsonl", [{"source": text[:99], "target": text[:40]} for text in texts])
        flags = "--model", name, "--max-steps", 1, "--max-length", 32
        pairs.run("train", "generator", work / "pairs.jsonl", "-o", folder, *flags)
    return maskwright.load(folder, device="cpu", precision="fp32")


def ours(writer, options):
    def write(texts):
        spread = options.get("length_beam", maskwright.settings.GenerateSettings.length_beam) // 2
        return writer.generate(texts, min_length=TARGET_TOKENS - spread, max_length=TARGET_TOKENS + spread, **options)

    return write


def times(write, texts):
    """Seconds for each text alone, after a warm-up."""
    write([texts[0][:200]])
    return np.array([report.timed(write, [text])[1] for text in texts])


def main():
    parser = report.parser(__doc__)
    parser.add_argument("--work", type=Path, help="a folder that keeps the models")
    arguments = parser.parse_args()
    report.print_setting()
    peer, texts = bart.Bart(), []
    for row in samples.read_rows(arguments.data, "xsum/test"):
        if len(texts) < SOURCES and len(tokens := peer.tokenizer(row["source"]).input_ids[1:-1]) >= SOURCE_TOKENS:
            texts.append(peer.tokenizer.decode(tokens[:SOURCE_TOKENS]))

    def theirs(texts):  # it also writes a token at each end
        return peer.write([[t] for t in texts], min_new_tokens=TARGET_TOKENS + 2, max_new_tokens=TARGET_TOKENS + 2)

    alone, together = times(theirs, texts), report.timed(theirs, texts)[1]
    report.print_header("Model", "Decoding", "Seconds a source", "Speed against BART", f"In batches of {SOURCES}")
    report.print_row("bart-base", "4 beams", f"{alone.mean():.2f}", "1", f"1 ({together / SOURCES:.2f} s)")
    with tempfile.TemporaryDirectory() as scratch:
        for name in MODELS:
            writer, own = generator(name, texts, arguments.work or Path(scratch)), {}
            for arm, options in ARMS.items():
                own[arm], batch = times(ours(writer, options), texts), report.timed(ours(writer, options), texts)[1]
                cells = f"{own[arm].mean():.2f}", report.speed(alone, own[arm]), f"{together / batch:.2f}"
                report.print_row(Path(name).name, arm, *cells)
        loaded = writer._loaded()
        backbone = Forgetful(loaded.backbone.encoder, loaded.generator.frame, loaded.vocabulary.mask_id)
        writer._model = dataclasses.replace(loaded, generator=dataclasses.replace(loaded.generator, backbone=backbone))
        uncached = times(ours(writer, ARMS[PAPER]), texts[:UNCACHED])
    gain = report.speed(uncached, own[PAPER][:UNCACHED])
    print(f"\nThe cache, with {name} and {PAPER}, on {UNCACHED} sources: {gain} times as fast.")


if __name__ == "__main__":
    main()
