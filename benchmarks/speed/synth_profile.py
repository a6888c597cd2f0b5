"""Where the time of `synth` goes after loading, and how much of the model's work it does for each token."""

import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from unittest import mock

import maskwright
from benchmarks.common import report
from benchmarks.common.data import sst2_sentences, texts_of, write_rows
from maskwright.decode.decoder import Decoder
from maskwright.decode.picker import Picker
from maskwright.model import packed


def measured(writer, texts):
    """Seconds by part, and counts of tokens."""
    found = Counter()

    def clocked(name, work, counts=lambda *_: {}):
        def run(*arguments):
            result, seconds = report.timed(work, *arguments)
            found.update({name: seconds, **counts(*arguments)})
            return result

        return run

    def head(encoder, hidden, real=packed.head_logits):
        pieces, step = real(encoder, hidden), clocked("head", next)
        while (logits := step(pieces, None)) is not None:
            yield logits

    def computed(encoder, rows):
        return {"computed": sum(len(row.computed) for row in rows)}

    def tokens(decoder, tasks):
        return {"tokens": sum(len(task.tokens) + 2 for task in tasks if task.slots and task.slots[0].forced is None)}

    patches = (
        (packed, "encode_rows", clocked("layers", packed.encode_rows, computed)),
        (packed, "_attend", clocked("attention", packed._attend)),
        (packed, "head_logits", head),
        (Picker, "pick", clocked("picking", Picker.pick)),
        (Decoder, "decode", clocked("decoding", Decoder.decode, tokens)),
    )
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        for patch in patches:
            stack.enter_context(mock.patch.object(*patch))
        write_rows(source := Path(folder, "in.jsonl"), [{"text": text} for text in texts])
        started = time.perf_counter()
        maskwright.synthesize(source, Path(folder, "out.jsonl"), writer=writer)
        return found + Counter(total=time.perf_counter() - started)


def main():
    parser = report.parser(__doc__)
    parser.add_argument("--sentences", type=int, default=2000)
    parser.add_argument("--notes", type=int, default=20)
    parser.add_argument("--speed")
    arguments = parser.parse_args()
    report.print_setting()
    writer = maskwright.load(device="cpu", speed=arguments.speed)
    corpora = {
        "sentences": [
            row["text"] for split in ("validation", "train") for row in sst2_sentences(arguments.data, split)
        ],
        "notes": texts_of(arguments.data, "mtsamples/train"),
    }
    parts = "Layers but attention", "Attention", "Head", "Picking tokens", "All else"
    report.print_header(f"Corpus ({writer.precision})", "Seconds", *parts, "In the model", "Passes' worth")
    for name, texts in corpora.items():
        if texts := list(islice(texts, getattr(arguments, name))):
            found = measured(writer, texts)
            model, total = found["layers"] + found["head"], found["total"]
            seconds = found["layers"] - found["attention"], found["attention"], found["head"], found["picking"]
            shares = (f"{part / total:.1%}" for part in (*seconds, total - sum(seconds), model))
            report.print_row(
                f"{len(texts):,} {name}", f"{total:.0f}", *shares, f"{found['computed'] / found['tokens']:.1f}"
            )


if __name__ == "__main__":
    main()
