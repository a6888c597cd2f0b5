"""The share of the time that each part of `synth --goal free` takes, and how often a token goes through the layers."""

import tempfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import maskwright
from benchmarks.common import report
from benchmarks.common.data import read_texts, sst2_sentences, write_rows
from maskwright.config.model import SPEEDS
from maskwright.decode.decoder import Decoder
from maskwright.decode.picker import Picker
from maskwright.model import packed


def count_computed_tokens(encoder, rows):
    return {"computed tokens": sum(len(row.computed) for row in rows)}


def count_input_tokens(decoder, tasks):
    """Count two special tokens for each task, and skip the tasks that only score given tokens."""
    return {"input tokens": sum(len(task.tokens) + 2 for task in tasks if task.slots and task.slots[0].forced is None)}


def profile(writer, texts):
    """Run `synthesize` with timers around its parts. Return the seconds of each part, and the counts of tokens."""
    totals = Counter()

    def with_timer(part, function, count_tokens=lambda *_: {}):
        def wrapper(*arguments):
            result, seconds = report.timed(function, *arguments)
            totals.update({part: seconds, **count_tokens(*arguments)})
            return result

        return wrapper

    def timed_head_logits(encoder, hidden, head_logits=packed.head_logits):
        """`head_logits` is lazy, so the time is spent in each `next`."""
        blocks, timed_next = head_logits(encoder, hidden), with_timer("head", next)
        while (logits := timed_next(blocks, None)) is not None:
            yield logits

    patches = (
        (packed, "encode_rows", with_timer("layers", packed.encode_rows, count_computed_tokens)),
        (packed, "_attend", with_timer("attention", packed._attend)),
        (packed, "head_logits", timed_head_logits),
        (Picker, "pick", with_timer("picking", Picker.pick)),
        (Decoder, "decode", with_timer("decoding", Decoder.decode, count_input_tokens)),
    )
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        for patch in patches:
            stack.enter_context(mock.patch.object(*patch))
        write_rows(source := Path(folder, "in.jsonl"), [{"text": text} for text in texts])
        _, totals["total"] = report.timed(
            maskwright.synthesize, source, Path(folder, "out.jsonl"), writer=writer, goal="free"
        )
    return totals


def print_profile(name, totals):
    total, in_model = totals["total"], totals["layers"] + totals["head"]
    parts = totals["layers"] - totals["attention"], totals["attention"], totals["head"], totals["picking"]
    shares = (f"{seconds / total:.1%}" for seconds in (*parts, total - sum(parts), in_model))
    report.print_row(name, f"{total:.0f}", *shares, f"{totals['computed tokens'] / totals['input tokens']:.1f}")


def main():
    parser = report.make_parser(__doc__)
    parser.add_argument("--sentences", type=int, default=2000, help="sentences of SST-2")
    parser.add_argument("--notes", type=int, default=20, help="clinical notes of MTSamples")
    parser.add_argument("--speed", choices=SPEEDS, default="balanced")
    arguments = parser.parse_args()
    report.print_environment()
    writer = maskwright.load(device="cpu", speed=arguments.speed)
    sentences = [row["text"] for split in ("validation", "train") for row in sst2_sentences(arguments.data, split)]
    notes = read_texts(arguments.data, "mtsamples/train")
    parts = "Layers without attention", "Attention", "Output head", "Picking tokens", "Everything else"
    report.print_header(f"Corpus ({writer.precision})", "Seconds", *parts, "Total in the model", "Full passes per text")
    for name, texts in {"sentences": sentences[: arguments.sentences], "notes": notes[: arguments.notes]}.items():
        if texts:
            print_profile(f"{len(texts):,} {name}", profile(writer, texts))


if __name__ == "__main__":
    main()
