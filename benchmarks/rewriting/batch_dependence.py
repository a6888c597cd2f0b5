"""How often `rewrite` gives a text another result alone than in a batch, in each precision."""

from unittest import mock

import maskwright
from benchmarks.common import report
from benchmarks.rewriting.defaults import openings


def differing(first, second):
    return report.format_count(sum(a.text != b.text for a, b in zip(first, second, strict=True)), len(first))


def main():
    parser = report.make_parser(__doc__)
    parser.add_argument("--count", type=int, default=25, help="texts from each of four splits")
    parser.add_argument("--precision", nargs="+", default=["fp32", "int8", "bf16"])
    arguments = parser.parse_args()
    report.print_environment()
    texts = openings(arguments.data, arguments.count)
    report.print_header(
        "Precision", "Texts that differ in a second call", "Texts that differ alone", "Edits that differ"
    )
    for precision in arguments.precision:
        speed = "exact" if precision == "fp32" else "balanced"
        with mock.patch("maskwright.model.hardware.has_native_bf16", return_value=precision == "bf16"):  # or emulated
            writer = maskwright.load(device="cpu", precision=precision, speed=speed)
        together, again, alone = (
            writer.rewrite(texts, goal="free"),
            writer.rewrite(texts, goal="free"),
            [writer.rewrite(text, goal="free") for text in texts],
        )
        lost = sum(len(set(a.edits) - set(b.edits)) for a, b in zip(together, alone, strict=True))
        edits = f"{lost} of {sum(len(result.edits) for result in together):,}"
        report.print_row(precision, differing(together, again), differing(together, alone), edits)


if __name__ == "__main__":
    main()
