"""`maskwright harness`."""

from typing import Annotated, Any

from maskwright.checks import check_integer
from maskwright.cli import display, groups
from maskwright.cli import options as shared
from maskwright.cli.options import Names, flag, settings_of
from maskwright.errors import OptionError, require
from maskwright.settings import ModelSettings, ScoreSettings


@groups.taking(groups.ordering, groups.loading)
def harness(
    tasks: Annotated[list[str], flag(None, "lm-eval's tasks, with commas between. gebert is the paper's eleven.")],
    model: Annotated[Names, flag(None, "A masked or a causal model. Repeat it to compare.")] = None,
    method: shared.Method = None,
    data: Annotated[str | None, flag(None, "Local copies, as TASK/SPLIT.jsonl.gz.", metavar="DIR")] = None,
    limit: Annotated[int | None, flag(None, "A fixed random sample of each task.", metavar="N")] = None,
    offset: Annotated[int, flag(None, "Leave out the sample of --limit N.", metavar="N")] = 0,
    json: Annotated[bool, flag(None, "Print lm-eval's results, a line for each model.", "--json")] = False,
    cache: Annotated[str | None, flag(None, "Where answers are kept (~/.cache/maskwright).", metavar="DIR")] = None,
    extra_masks: shared.ExtraMasks = None,
    policy: shared.RevealPolicy = None,
    **flags: Any,
) -> None:
    """Run lm-eval's zero-shot tasks on masked models, and on causal ones beside them.

    A stopped run goes on when you give the same command again.

    Example: maskwright harness --tasks sciq,piqa --limit 100 --model roberta-base --model gpt2
    """
    flags = groups.given(locals())
    options = shared.options_of(ScoreSettings, flags)
    models = [settings_of(ModelSettings, flags | {"model": name}) for name in model or [""]]
    if not (names := [name.strip() for given in tasks for name in given.split(",") if name.strip()]):
        raise OptionError("--tasks is empty. Name some, such as sciq,piqa or gebert.")
    sample = None if limit is None else check_integer("limit", limit, 1), check_integer("offset", offset, 0)
    for module in ("lm_eval", "accelerate"):
        require(module, "harness", "harness")
    from maskwright.integrations.comparison import NOTE, compare
    from maskwright.integrations.harness import Harness

    with display.progress() as progress:
        evaluations = Harness(names, data, *sample, cache).run(models, options, progress)
    display.show_table("Tasks", *compare(evaluations, names), NOTE, stderr=json)
    for evaluation in evaluations:
        for note in evaluation.notes:
            display.say(f"{evaluation.model}: {note}")
        if json:
            print(evaluation.as_json())
