"""Source words a second of `synth --phrases`, against its own `--no-phrases`, another checkout's default and SmolLM2.

Each figure leaves out the time to load the models. Every round runs each method once, on the same sentences.
"""

import sys
from functools import partial
from pathlib import Path

from scipy.stats import gmean

from benchmarks.common import report
from benchmarks.peers import launch
from benchmarks.rewriting.paraphrase import sentences
from benchmarks.speed.synth_against_checkout import THIS_CHECKOUT, format_ratio, run_synth


def speed_of_synth(checkout, flags, texts):
    return run_synth(sys.executable, checkout, texts, flags).words_per_second


def speed_of_peer(python, work, texts):
    return sum(len(text.split()) for text in texts) / launch.instruct_model(python, work, texts)[1]


def main():
    parser = report.make_parser(__doc__, work=True)
    parser.add_argument("python", help=launch.CTRANSLATE2_HELP)
    parser.add_argument("checkout", type=Path, help="the root folder of the other checkout")
    parser.add_argument("--count", type=int, default=25, help="sentences of each set")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    if not (arguments.checkout / "src/maskwright/__main__.py").exists():
        parser.error(f"{arguments.checkout} has no src/maskwright. Give the root folder of a checkout.")
    report.print_environment()
    texts = [row["text"] for row in sentences(arguments.data, "test", arguments.count)]
    methods = {
        "--phrases": partial(speed_of_synth, THIS_CHECKOUT, ["--phrases"]),
        "--no-phrases": partial(speed_of_synth, THIS_CHECKOUT, ["--no-phrases"]),
        "The other checkout": partial(speed_of_synth, arguments.checkout.resolve(), []),
        "SmolLM2 in int8": partial(speed_of_peer, arguments.python, arguments.work),
    }
    rounds = [{name: measure(texts) for name, measure in methods.items()} for _ in range(arguments.rounds)]
    speeds = {name: [own[name] for own in rounds] for name in methods}
    report.print_header("Method", "Words a second", "--phrases, as a multiple of it (95% interval)")
    for name, own in speeds.items():
        report.print_row(name, f"{gmean(own):,.0f}", format_ratio(speeds["--phrases"], own) * (name != "--phrases"))


if __name__ == "__main__":
    main()
