"""The quality gate: how far the default of `fill` falls behind the policy `serial` in fp32, on three corpora.

`serial` takes an hour or two of one core for each corpus. So its figures are kept, and a stopped run loses one text.
"""

import hashlib
import json
import random
from itertools import product
from pathlib import Path

import transformers

import maskwright
from benchmarks.common import quality, report
from benchmarks.common.data import masked_samples, read_texts
from maskwright.config.decoding import POLICIES
from maskwright.config.model import PRECISIONS

MODEL = "FacebookAI/roberta-base"
CORPORA = ("mpst", "mtsamples", "reuters_c50")
TEXTS = {128: 48, 512: 8}  # by the number of tokens in a text
STORED = Path(__file__).with_name("serial_reference.json")


def gate_samples(data, split, tokenizer, length, count=None):
    """The texts of a split such as `mpst/test`. News has whole words blanked, and is shuffled to mix its authors."""
    texts, news = read_texts(data, split), split.startswith("reuters_c50/")
    if news:
        random.Random(0).shuffle(texts)
    return masked_samples(texts, tokenizer, length, count or TEXTS[length], whole_words=news)


def serial_counts(model, samples):
    """The quality counts of `serial` in fp32, which are stored under a signature of their inputs."""
    digest = hashlib.sha256("\n".join(sample.masked for sample in samples).encode()).hexdigest()[:16]
    shape = f"{len(samples)}x{len(samples[0].tokens)}"
    signature = f"model:{model}|policy:serial|precision:fp32|texts:{shape}|masks:{digest}|judge:{quality.FLUENCY_MODEL}"
    counts = json.loads(STORED.read_text()).get(signature, [])
    writer = maskwright.load(model, precision="fp32", speed="exact")
    for sample in samples[len(counts) :]:
        counts += quality.counts([sample.original], [writer.fill(sample.masked, policy="serial").text])
        stored = json.loads(STORED.read_text()) | {signature: counts}  # read again, since another run may have added
        entries = (f"{json.dumps(key)}: {json.dumps(rows)}" for key, rows in stored.items())
        STORED.write_text("{\n" + ",\n".join(entries) + "\n}\n")
    return counts


def main():
    parser = report.make_parser(__doc__)
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--splits", nargs="+", default=[f"{corpus}/test" for corpus in CORPORA])
    parser.add_argument("--lengths", type=int, nargs="+", choices=TEXTS, default=list(TEXTS))
    parser.add_argument("--precisions", nargs="*", choices=PRECISIONS, default=["auto"], help="none runs only serial")
    parser.add_argument("--policies", nargs="+", choices=POLICIES, default=["confident"])
    arguments = parser.parse_args()
    report.print_environment()
    tokenizer = transformers.AutoTokenizer.from_pretrained(arguments.model)
    writers = [maskwright.load(arguments.model, precision=name, speed="balanced") for name in arguments.precisions]
    figures = "BLEU", "Perplexity, %", "Doubled words per 1,000"
    report.print_header("Split", "Tokens", "Policy", "Precision", *figures, "Gate")
    for length, split in product(arguments.lengths, arguments.splits):
        samples = gate_samples(arguments.data, split, tokenizer, length)
        serial = serial_counts(arguments.model, samples)
        report.print_row(split, length, "serial", "fp32", *(f"*{x:.1f}*" for x in quality.figures(serial)), "")
        for policy, writer in product(arguments.policies, writers):
            results = writer.fill([sample.masked for sample in samples], policy=policy)
            counts = quality.counts([sample.original for sample in samples], [result.text for result in results])
            gate = "met" if quality.meets_gate(counts, serial) else "missed"
            report.print_row(split, length, policy, writer.precision, *quality.format_gaps(counts, serial), gate)


if __name__ == "__main__":
    main()
