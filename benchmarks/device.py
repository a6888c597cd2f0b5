"""Default `fill` on a GPU against the plain loop there, and how far its words agree with the CPU's."""

import numpy as np
import torch
import transformers

import maskwright
from benchmarks import report
from benchmarks.samples import masked_samples
from benchmarks.speed import MODEL, ROUNDS, SIZES, plain_loop


def same_words(results, reference):
    pairs = [pair for a, b in zip(results, reference, strict=True) for pair in zip(a.edits, b.edits, strict=True)]
    return np.mean([a.new == b.new for a, b in pairs])


def main():
    parser = report.parser(__doc__)
    parser.add_argument("--model", default=MODEL)
    arguments = parser.parse_args()
    report.print_setting()
    print(torch.cuda.get_device_name())
    tokenizer = transformers.AutoTokenizer.from_pretrained(arguments.model)
    model = transformers.AutoModelForMaskedLM.from_pretrained(arguments.model, dtype=torch.float32).eval().cuda()
    on_cpu = maskwright.load(arguments.model, device="cpu", precision="fp32")
    writers = {name: maskwright.load(arguments.model, device="cuda", precision=name) for name in ("auto", "fp32")}
    report.print_header(
        "Tokens", "Precision", "Plain loop, ms", "`fill`, ms", "Speed (range of rounds)", "As on the CPU"
    )
    for length, (count, _, _) in SIZES.items():
        samples = masked_samples(arguments.data, "mpst/test", tokenizer, length, count)
        texts = [sample.masked for sample in samples]
        reference = on_cpu.fill(texts)
        plain_loop(model, samples[0].tokens, tokenizer.mask_token_id, 2)
        for name, writer in writers.items():
            results, plain, ours = writer.fill(texts), [], []
            for sample in samples[:ROUNDS]:
                plain.append(report.timed(plain_loop, model, sample.tokens, tokenizer.mask_token_id, length // 2)[1])
                ours.append(report.timed(writer.fill, texts)[1] / count)
            ratios = np.divide(plain, ours)
            report.print_row(
                length,
                f"`{name}` ({writer.precision})",
                f"{1000 * np.mean(plain):.0f}",
                f"{1000 * np.mean(ours):.1f}",
                f"{np.mean(plain) / np.mean(ours):.1f}× ({ratios.min():.1f} to {ratios.max():.1f})",
                f"{same_words(results, reference):.1%}",
            )


if __name__ == "__main__":
    main()
