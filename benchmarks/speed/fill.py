"""Speed and quality of `fill` at each `speed` setting, with half of the tokens masked.

Speed is relative to the plain loop, which fills one token in each pass. Quality is relative to the `serial` policy in
fp32. The `fill-mask` pipeline and nlpaug are measured in the same way.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
import transformers

import maskwright
from benchmarks.common import quality, report
from benchmarks.peers import launch
from benchmarks.speed import plot
from benchmarks.speed.gate import MODEL, gate_samples, serial_counts
from maskwright.config.model import PRECISIONS, SPEEDS


@dataclass(frozen=True)
class SampleSize:
    timed_passes: int  # passes of the plain loop that are timed in each round
    nlpaug_texts: int


SIZES = {128: SampleSize(32, 4), 512: SampleSize(12, 0)}  # by the number of tokens in a text
ROUNDS = 4


@torch.inference_mode()
def plain_loop(model, tokens, mask_id, passes):
    """The method as published: fp32, one text, the whole output head, and one token in each pass."""
    tokens = torch.tensor(tokens, device=model.device)
    for _ in range(passes):
        logits = model(tokens[None]).logits[0]
        masks = (tokens == mask_id).nonzero()[:, 0]
        confidence, best = logits[masks].softmax(-1).max(-1)
        tokens[masks[confidence.argmax()]] = best[confidence.argmax()]


def pipeline_input(tokenizer, sample):
    return sample.masked.replace(" [MASK]", tokenizer.mask_token).replace("[MASK]", tokenizer.mask_token)


def pipeline_fill(pipeline, sample):
    """Fill all masks in one pass, each with its most likely token."""
    guesses = iter(pipeline(pipeline_input(pipeline.tokenizer, sample), top_k=1))
    tokens = [next(guesses)[0]["token"] if t == pipeline.tokenizer.mask_token_id else t for t in sample.tokens[1:-1]]
    return pipeline.tokenizer.decode(tokens, clean_up_tokenization_spaces=False).strip()


def compare(samples, model, tokenizer, writers, nlpaug):
    """Print a table, and return its points for the plot."""
    length, originals = len(samples[0].tokens), [sample.original for sample in samples]
    size = SIZES[length]
    pipeline = transformers.pipeline("fill-mask", model=model, tokenizer=tokenizer, device="cpu")
    methods = {
        name: lambda batch, fill=fill: [result.text for result in fill([sample.masked for sample in batch])]
        for name, fill in writers.items()
    }
    # WordPiece tokenizes the rest of a word differently after a mask, which can make a text too long for the pipeline.
    if all(len(tokenizer.encode(pipeline_input(tokenizer, s))) <= tokenizer.model_max_length for s in samples):
        methods["`fill-mask` pipeline"] = lambda batch: [pipeline_fill(pipeline, sample) for sample in batch]
    plain_loop(model, samples[0].tokens, tokenizer.mask_token_id, 2)  # warm-up

    # Methods take turns, so that a drift in the machine's speed affects all of them equally.
    plain, seconds, texts = [], {name: [] for name in methods}, {name: [] for name in methods}
    batch_size = len(samples) // ROUNDS
    for start in range(0, len(samples), batch_size):
        batch = samples[start : start + batch_size]
        _, elapsed = report.timed(plain_loop, model, batch[0].tokens, tokenizer.mask_token_id, size.timed_passes)
        plain.append(elapsed / size.timed_passes * (length // 2))  # every pass costs the same
        for name, method in methods.items():
            new, elapsed = report.timed(method, batch)
            texts[name] += new
            seconds[name].append(elapsed / batch_size)

    reference = serial_counts(model.name_or_path, samples)
    print(f"\n{len(samples)} texts of {length} tokens. Quality is the gap to `serial`, with a paired 95% interval.")
    report.print_header(
        "Method",
        "Seconds per text",
        "Speed (range of rounds)",
        "BLEU",
        "Perplexity, %",
        "Doubled words per 1,000",
        "Gate",
    )
    absolute = (f"*{figure:.1f}*" for figure in quality.figures(reference))
    report.print_row("Plain loop (quality of `serial`)", f"{np.mean(plain):.1f}", "1×", *absolute, "")

    def print_method(name, elapsed, new, spread=""):
        counts, serial = quality.counts(originals[: len(new)], new), reference[: len(new)]
        gate = "met" if quality.meets_gate(counts, serial) else "missed"
        speed = f"{np.mean(plain) / elapsed:.1f}×{spread}"
        report.print_row(name, f"{elapsed:.2f}", speed, *quality.format_gaps(counts, serial), gate)
        gap = quality.gaps(counts, serial)[1], *quality.interval(quality.gaps, counts, serial)[:, 1]
        return plot.Point(name.split(" (")[0].replace("`", ""), np.mean(plain) / elapsed, gap, ours=name in writers)

    points = []
    for name in methods:
        ratios = np.divide(plain, seconds[name])
        spread = f" ({ratios.min():.1f} to {ratios.max():.1f})"
        points.append(print_method(name, np.mean(seconds[name]), texts[name], spread))
    if nlpaug and size.nlpaug_texts:
        new, elapsed = launch.nlpaug(nlpaug, originals[: size.nlpaug_texts], 0.5, batch_size=1)
        points.append(print_method(f"nlpaug ({size.nlpaug_texts} of the texts)", elapsed / size.nlpaug_texts, new))
    return [point for point in points if point.name != "spaced"]  # it is too near to `balanced` for a label


def main():
    parser = report.make_parser(__doc__)
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--speeds", nargs="+", choices=SPEEDS, default=list(SPEEDS))
    parser.add_argument("--precision", choices=PRECISIONS, default="auto")
    parser.add_argument("--split", default="mpst/test")
    parser.add_argument("--lengths", type=int, nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--nlpaug", metavar="PYTHON", help=launch.NLPAUG_HELP)
    parser.add_argument("--plot", metavar="PNG", help="also draw quality against speed")
    arguments = parser.parse_args()
    report.print_environment()
    tokenizer = transformers.AutoTokenizer.from_pretrained(arguments.model)
    model = transformers.AutoModelForMaskedLM.from_pretrained(arguments.model, dtype=torch.float32).eval()
    options = {"device": "cpu", "precision": arguments.precision}
    loaded = {speed: maskwright.load(arguments.model, speed=speed, **options) for speed in arguments.speeds}
    writers = {f"`{speed}` ({writer.precision})": writer.fill for speed, writer in loaded.items()}
    if balanced := loaded.get("balanced"):
        writers[f"`spaced` (`balanced`, {balanced.precision})"] = partial(balanced.fill, policy="spaced")
    for fill in writers.values():
        fill("A short [MASK] to warm up with.")
    panels = {}
    for length in arguments.lengths:
        samples = gate_samples(arguments.data, arguments.split, tokenizer, length)
        panels[length] = compare(samples, model, tokenizer, writers, arguments.nlpaug)
    if arguments.plot:
        plot.draw(panels, arguments.plot)


if __name__ == "__main__":
    main()
