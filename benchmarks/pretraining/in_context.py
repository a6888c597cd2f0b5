"""A causal model before and after `train fewshot`: as it is, and in the cross-task setting.

For the latter, both models are trained on five tasks of Natural Instructions, and tested on the other six, whose
source data sets are not those of the five.
"""

from pathlib import Path

from benchmarks.common import commands, report
from maskwright.config.training import DEFAULT_FEWSHOT_MODEL
from maskwright.eval.fewshot import compare_means

TAUGHT = "subtask003,subtask005,subtask008,subtask033,subtask034"


def main():
    parser = commands.parser(__doc__)
    parser.add_argument("--model", default=DEFAULT_FEWSHOT_MODEL)
    parser.add_argument("--steps", type=int, default=100, help="on raw text; a fifth as many on labelled tasks")
    parser.add_argument("--limit", type=int, default=30, help="questions of each task")
    parser.add_argument("--cross-task", action="store_true", help="also run that setting")
    arguments = parser.parse_args()
    report.print_setting()
    data, work, limit = arguments.data, Path(arguments.work), ("--evaluate-limit", arguments.limit)
    (work / "sets").mkdir(exist_ok=True, parents=True)
    if not (instructions := work / "sets/natural_instructions").exists():
        instructions.symlink_to(data.resolve() / instructions.name)

    flags = "--model", arguments.model, "--max-steps", arguments.steps, "--evaluate", data, *limit
    result = commands.judged(work / "learner", "fewshot", data / "wikipedia/train.jsonl.gz", *flags)
    report.print_header("Task", "Before", "After", "Gap")
    for name, figures in result["figures"].items():
        report.print_row(name, *(commands.show(figure, column == "gap") for column, figure in figures.items()))
    if not arguments.cross_task:
        return

    def taught(name):
        flags = "--cross-task", TAUGHT, "--max-steps", max(1, arguments.steps // 5), "--evaluate", work / "sets", *limit
        return commands.judged(work / name, "fewshot", instructions, "--model", models[name], *flags)["items"]["after"]

    models = {"base-taught": arguments.model, "learner-taught": work / "learner"}
    marks = list(commands.side_by_side(taught, list(models), arguments.jobs).values())
    figures = compare_means(*marks, list(marks[0]))
    report.print_row("Cross-task, mean", *(figure.show(1, column == "gap") for column, figure in figures.items()))


if __name__ == "__main__":
    main()
