"""`fill` at each speed against the plain loop and two peers, with half the tokens masked, and the quality gate."""

import hashlib
import json
from pathlib import Path

import numpy as np
import torch
import transformers

import maskwright
from benchmarks.common import quality, report
from benchmarks.common.data import masked_samples, texts_of
from benchmarks.peers import launch
from benchmarks.speed import plot
from maskwright.config.model import PRECISIONS, SPEEDS

MODEL = "FacebookAI/roberta-base"
# For each length: the texts, the passes of the plain loop that are timed in each round, and the texts for nlpaug.
SIZES = {128: (48, 32, 4), 512: (8, 12, 0)}
ROUNDS = 4
STORE = Path(__file__).with_name("serial_reference.json")


@torch.inference_mode()
def plain_loop(model, tokens, mask_id, passes):
    """The method as published: fp32, one text, the whole output head, and one token in each pass."""
    tokens = torch.tensor(tokens, device=model.device)
    for _ in range(passes):
        logits = model(tokens[None]).logits[0]
        masks = (tokens == mask_id).nonzero()[:, 0]
        confidence, best = logits[masks].softmax(-1).max(-1)
        tokens[masks[confidence.argmax()]] = best[confidence.argmax()]


def serial_counts(model, samples):
    digest = hashlib.sha256("\n".join(sample.masked for sample in samples).encode()).hexdigest()[:16]
    shape = f"{len(samples)}x{len(samples[0].tokens)}"
    signature = f"model:{model}|policy:serial|precision:fp32|texts:{shape}|masks:{digest}|judge:{quality.JUDGE}"
    stored = json.loads(STORE.read_text()) if STORE.exists() else {}
    if signature not in stored:
        results = maskwright.load(model, precision="fp32").fill([sample.masked for sample in samples], policy="serial")
        stored[signature] = quality.counts([sample.original for sample in samples], [result.text for result in results])
        entries = (f"{json.dumps(key)}: {json.dumps(rows)}" for key, rows in stored.items())
        STORE.write_text("{\n" + ",\n".join(entries) + "\n}\n")
    return stored[signature]


def pipeline_input(tokenizer, sample):
    return sample.masked.replace(" [MASK]", tokenizer.mask_token).replace("[MASK]", tokenizer.mask_token)


def pipeline_fill(pipeline, sample):
    """Every mask at once, each with its likeliest token."""
    guesses = iter(pipeline(pipeline_input(pipeline.tokenizer, sample), top_k=1))
    tokens = [next(guesses)[0]["token"] if t == pipeline.tokenizer.mask_token_id else t for t in sample.tokens[1:-1]]
    return pipeline.tokenizer.decode(tokens, clean_up_tokenization_spaces=False).strip()


def compare(samples, model, tokenizer, writers, nlpaug):
    """Print a table, and return its points for the plot."""
    length, originals = len(samples[0].tokens), [sample.original for sample in samples]
    _, timed_passes, nlpaug_count = SIZES[length]
    pipeline = transformers.pipeline("fill-mask", model=model, tokenizer=tokenizer, device="cpu")
    methods = {
        name: lambda part, writer=writer: [result.text for result in writer.fill([sample.masked for sample in part])]
        for name, writer in writers.items()
    }
    # WordPiece splits the rest of a word anew after a mask, and the pipeline cannot take a text past the window.
    if all(len(tokenizer.encode(pipeline_input(tokenizer, s))) <= tokenizer.model_max_length for s in samples):
        methods["`fill-mask` pipeline"] = lambda part: [pipeline_fill(pipeline, sample) for sample in part]
    plain_loop(model, samples[0].tokens, tokenizer.mask_token_id, 2)

    # Methods take turns, so that a machine whose speed drifts is fair to all.
    plain, seconds, texts = [], {name: [] for name in methods}, {name: [] for name in methods}
    size = len(samples) // ROUNDS
    for start in range(0, len(samples), size):
        part = samples[start : start + size]
        _, taken = report.timed(plain_loop, model, part[0].tokens, tokenizer.mask_token_id, timed_passes)
        plain.append(taken / timed_passes * (length // 2))  # its passes all cost the same
        for name, method in methods.items():
            new, taken = report.timed(method, part)
            texts[name] += new
            seconds[name].append(taken / size)

    reference = serial_counts(model.name_or_path, samples)
    print(f"\n{len(samples)} texts of {length} tokens. Quality: the gap to `serial`, with its paired 95% interval.")
    report.print_header(
        "Method", "Seconds a text", "Speed (range of rounds)", "BLEU", "Perplexity, %", "Doubled per 1,000", "Gate"
    )
    absolute = (f"*{figure:.1f}*" for figure in quality.figures(reference))
    report.print_row("Plain loop (quality of `serial`)", f"{np.mean(plain):.1f}", "1×", *absolute, "")

    def shown(name, taken, new, spread=""):
        counts, theirs = quality.counts(originals[: len(new)], new), reference[: len(new)]
        gate = "met" if quality.within_gate(counts, theirs) else "missed"
        report.print_row(
            name, f"{taken:.2f}", f"{np.mean(plain) / taken:.1f}×{spread}", *quality.describe_gaps(counts, theirs), gate
        )
        gap = quality.gaps(counts, theirs)[1], *quality.interval(quality.gaps, counts, theirs)[:, 1]
        return plot.Point(name.split(" (")[0].replace("`", ""), np.mean(plain) / taken, gap, name in writers)

    points = []
    for name in methods:
        ratios = np.divide(plain, seconds[name])
        points.append(shown(name, np.mean(seconds[name]), texts[name], f" ({ratios.min():.1f} to {ratios.max():.1f})"))
    if nlpaug and nlpaug_count:
        new, taken = launch.nlpaug(nlpaug, originals[:nlpaug_count], 0.5, batch=1)
        points.append(shown(f"nlpaug ({nlpaug_count} of the texts)", taken / nlpaug_count, new))
    return points


def main():
    parser = report.parser(__doc__)
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--speeds", nargs="+", choices=SPEEDS, default=list(SPEEDS))
    parser.add_argument("--precision", choices=PRECISIONS, default="auto")
    parser.add_argument("--split", default="mpst/test")
    parser.add_argument("--lengths", type=int, nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--nlpaug", metavar="PYTHON", help=launch.HELP)
    parser.add_argument("--plot", metavar="PNG", help="also draw quality against speed")
    arguments = parser.parse_args()
    report.print_setting()
    tokenizer = transformers.AutoTokenizer.from_pretrained(arguments.model)
    model = transformers.AutoModelForMaskedLM.from_pretrained(arguments.model, dtype=torch.float32).eval()
    options = {"device": "cpu", "precision": arguments.precision}
    loaded = {speed: maskwright.load(arguments.model, speed=speed, **options) for speed in arguments.speeds}
    writers = {f"`{speed}` ({writer.precision})": writer for speed, writer in loaded.items()}
    for writer in writers.values():
        writer.fill("A short [MASK] to warm up with.")
    panels = {}
    for length in arguments.lengths:
        samples = masked_samples(texts_of(arguments.data, arguments.split), tokenizer, length, SIZES[length][0])
        panels[length] = compare(samples, model, tokenizer, writers, arguments.nlpaug)
    if arguments.plot:
        plot.draw(panels, arguments.plot)


if __name__ == "__main__":
    main()
