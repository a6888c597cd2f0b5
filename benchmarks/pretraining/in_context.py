"""Few-shot scores of a causal model before and after `train fewshot`.

With --cross-task, both models are also trained on five tasks of Natural Instructions, and tested on six others that
come from different data sets.
"""

from benchmarks.common import commands, report
from maskwright.config.training import DEFAULT_FEWSHOT_MODEL
from maskwright.eval.fewshot import compare_means

TRAINING_TASKS = "subtask003,subtask005,subtask008,subtask033,subtask034"


def main():
    parser = report.make_parser(__doc__, work=True)
    parser.add_argument("--jobs", type=int, default=1, help=commands.JOBS_HELP)
    parser.add_argument("--model", default=DEFAULT_FEWSHOT_MODEL)
    parser.add_argument("--steps", type=int, default=100, help="steps on raw text; labelled tasks get a fifth as many")
    parser.add_argument("--limit", type=int, default=30, help="questions from each task")
    parser.add_argument("--cross-task", action="store_true", help="also train on some tasks and test on others")
    arguments = parser.parse_args()
    report.print_environment()
    data, work, limit = arguments.data, arguments.work, ("--evaluate-limit", arguments.limit)
    # The cross-task runs evaluate on this folder, which holds only Natural Instructions.
    (work / "sets").mkdir(exist_ok=True, parents=True)
    if not (instructions := work / "sets/natural_instructions").exists():
        instructions.symlink_to(data.resolve() / instructions.name)

    flags = "--model", arguments.model, "--max-steps", arguments.steps, "--evaluate", data, *limit
    result = commands.train_and_evaluate(work / "learner", "fewshot", data / "wikipedia/train.jsonl.gz", *flags)
    report.print_header("Task", "Before", "After", "Gap")
    for name, figures in result["figures"].items():
        report.print_row(name, *(report.format_estimate(figure, column == "gap") for column, figure in figures.items()))
    if not arguments.cross_task:
        return

    def cross_task_scores(name):
        flags = "--cross-task", TRAINING_TASKS, "--max-steps", max(1, arguments.steps // 5)
        flags += "--evaluate", work / "sets", *limit
        result = commands.train_and_evaluate(work / name, "fewshot", instructions, "--model", models[name], *flags)
        return result["items"]["after"]

    models = {"base-taught": arguments.model, "learner-taught": work / "learner"}
    scores = list(commands.in_parallel(cross_task_scores, list(models), arguments.jobs).values())
    figures = compare_means(*scores, list(scores[0]))
    report.print_row("Cross-task, mean", *(figure.show(1, column == "gap") for column, figure in figures.items()))


if __name__ == "__main__":
    main()
