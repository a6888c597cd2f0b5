"""Speed of `fill` on a GPU against the plain loop on that GPU, and how many of its tokens match those from a CPU."""

import random
import tempfile
from pathlib import Path

import numpy as np
import torch
import transformers

import maskwright
from benchmarks.common import report
from benchmarks.common.data import masked_samples, read_texts
from benchmarks.speed.fill import MODEL, SIZES, plain_loop
from maskwright.config.model import SPEEDS
from tests import tiny

ROUNDS = 6
TIMED_PASSES = 64  # of the plain loop in each round: all that a text of 128 tokens needs
COMPARED_TOKENS = 2048  # the CPU fills only the first texts, up to this many tokens
SETTINGS = [("balanced", "auto"), ("exact", "bf16"), ("exact", "fp32")]  # speed and precision


def agreement(results, reference):
    pairs = [pair for a, b in zip(results, reference, strict=True) for pair in zip(a.edits, b.edits, strict=True)]
    return np.mean([a.new == b.new for a, b in pairs])


def random_model(folder, layers):
    """Save a model with roberta-base's shape. A pass costs the same, but `fill` may need another number of passes."""
    shape = {"hidden_size": 768, "num_attention_heads": 12, "intermediate_size": 3072, "vocab_size": 50_265}
    return tiny.save(folder, "roberta", positions=514, spread=0.02, num_hidden_layers=layers, **shape)


def random_texts(count):
    rng = random.Random(0)
    return [" ".join(rng.choices(tiny.WORDS, k=max(SIZES))) for _ in range(count)]


def compare(name, corpus, device, lengths, count):
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForMaskedLM.from_pretrained(name, dtype=torch.float32).eval().to(device)
    on_cpu = maskwright.load(name, device="cpu", precision="fp32", speed="exact")
    writers = {pair: maskwright.load(name, device=device, speed=pair[0], precision=pair[1]) for pair in SETTINGS}
    report.print_header(
        "Tokens",
        "`speed`",
        "Passes",
        "Plain loop, ms",
        "`fill`, ms",
        "Speed (range of rounds)",
        "Same tokens as on a CPU",
    )
    for length in lengths:
        samples = masked_samples(corpus, tokenizer, length, count)
        texts = [sample.masked for sample in samples]
        plain_loop(model, samples[0].tokens, tokenizer.mask_token_id, 2)
        for (speed, _), writer in writers.items():
            policy = {"policy": "confident"} if speed == "balanced" else {"radius": SPEEDS[speed]}
            reference = on_cpu.fill(texts[: COMPARED_TOKENS // length], **policy)
            results, plain, ours = writer.fill(texts), [], []
            for sample in samples[:ROUNDS]:
                seconds = report.timed(plain_loop, model, sample.tokens, tokenizer.mask_token_id, TIMED_PASSES)[1]
                plain.append(seconds / TIMED_PASSES * (length // 2))  # every pass costs the same
                ours.append(report.timed(writer.fill, texts)[1] / count)
            ratios = np.divide(plain, ours)
            report.print_row(
                length,
                f"`{speed}` ({writer.precision})",
                f"{np.mean([result.passes for result in results]):.0f}",
                f"{1000 * np.mean(plain):.0f}",
                f"{1000 * np.mean(ours):.1f}",
                f"{np.mean(plain) / np.mean(ours):.0f}× ({ratios.min():.0f} to {ratios.max():.0f})",
                f"{agreement(results[: len(reference)], reference):.1%}",
            )


def main():
    parser = report.make_parser(__doc__, data=False)
    parser.add_argument(
        "data", type=Path, nargs="?", help=f"{report.DATA_HELP}; without it, weights and texts are random"
    )
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--layers", type=int, default=12, help="layers of the random model")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--lengths", type=int, nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--texts", type=int, default=256, help="the number of texts of each length")
    arguments = parser.parse_args()
    report.print_environment()
    print(torch.cuda.get_device_name() if arguments.device == "cuda" else arguments.device)
    with tempfile.TemporaryDirectory() as folder:
        name = arguments.model if arguments.data else random_model(folder, arguments.layers)
        corpus = read_texts(arguments.data, "mpst/test") if arguments.data else random_texts(arguments.texts)
        compare(name, corpus, arguments.device, arguments.lengths, arguments.texts)


if __name__ == "__main__":
    main()
