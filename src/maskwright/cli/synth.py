"""`maskwright synth`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import maskwright
from maskwright.cli import display
from maskwright.cli.flags import LOADING, OUTPUT_HELP, SPEED, Flag, Force, Input, flag, flags, with_flags
from maskwright.config.corpus import CorpusSettings
from maskwright.config.option import Option
from maskwright.config.rewrite import CHANGES, RewriteSettings
from maskwright.errors import OptionError, quote
from maskwright.io.records import read_phrases
from maskwright.jobs.summary import Summary, describe_place, describe_preview, describe_summary
from maskwright.rewrite.goals import DEFAULT_GOAL, GOALS, goals_taking
from maskwright.synthesis.settings import NO_PREVIEW, New, own_options, writes_new_rows

_COMMON = "output goal n preview text_column label_column spans_column rate protect model seed force".split()  # noqa: SIM905
_NEW = "Goal new, which also takes --temperature, --teacher and the flags that hide"
_RAY = "Several machines"
_PHRASES = "Write more than word for word: whole sentences in paraphrase and share, and whole texts in train."


def _goal_flags() -> list[Flag]:
    """The flag that chooses the goal, and each goal's own in a panel under its name."""
    goals = {**GOALS, New.name: New}
    helps = " ".join(f"{name}: {(goal.__doc__ or '').splitlines()[0]}" for name, goal in goals.items())
    rates = "; ".join(f"{name} {goal.rate}" for name, goal in GOALS.items())
    (rate,) = flags(RewriteSettings, "rate")
    found = [
        Flag("goal", str, DEFAULT_GOAL, Option(helps, metavar="|".join(goals))),
        rate.with_option(shown_default=rates),
        *(entry.with_option(panel=_NEW) for entry in flags(New, *own_options())),
    ]
    for name, goal in GOALS.items():
        for entry in [*flags(goal), *(flags(CorpusSettings, *goal.file_options) if goal.file_options else ())]:
            if all(issubclass(other, goal) for other in goals_taking(entry.name)):
                extended = "".join(f" and {other.name}" for other in goals_taking(entry.name) if other is not goal)
                found.append(entry.with_option(panel=f"Goal {name}{extended}"))
    return [*found, Flag("phrases", bool, None, Option(_PHRASES, shown_default="only in train", panel=CHANGES))]


@with_flags(_goal_flags(), flags(CorpusSettings), LOADING, SPEED, *map(flags, GOALS.values()), first=_COMMON)
def synth(
    input: Input,
    output: Annotated[str | None, flag(OUTPUT_HELP, "-o", "--output")] = None,
    preview: Annotated[int | None, flag("Show N rows and the time to expect, and write nothing.", metavar="N")] = None,
    force: Force = False,
    protect_file: Annotated[list[Path] | None, flag("Phrases that stay, one on each line.", panel=CHANGES)] = None,
    ray: Annotated[bool, flag("Spread the work over a Ray cluster.", "--ray", panel=_RAY)] = False,
    ray_address: Annotated[
        str | None, flag("The cluster's address, or auto. Without it, a local cluster starts.", panel=_RAY)
    ] = None,
    workers: Annotated[
        int | None, flag("Copies of the model. By default, one for each GPU or for every two cores.", panel=_RAY)
    ] = None,
    **options: Any,
) -> None:
    """Turn a corpus into a synthetic one, with its labels intact.

    Only the goals new and share hide identifiers. The same command resumes a stopped run.

    Example: maskwright synth notes.jsonl -o synthetic.jsonl -n 3 --spans-column entities
    """
    for path in protect_file or ():
        options["protect"] = [*options.get("protect", ()), *read_phrases(path)]
    if "mentions" in options:
        options["mentions"] = _mentions(options["mentions"])
    if not ray and (ray_address or workers is not None):
        raise OptionError(f"{'--ray-address' if ray_address else '--workers'} has no meaning without --ray.")
    if preview is not None:
        _preview(input, preview, options)
        return
    if output is None:
        raise OptionError("Name the output with -o, or look first with --preview 5.")
    with display.progress() as progress:
        synthesize: Callable[..., Summary] = maskwright.synthesize
        if ray:
            from maskwright.integrations import ray as on_ray

            synthesize = partial(on_ray.synthesize, ray_address=ray_address, workers=workers)
        summary = synthesize(input, output, force=force, progress=progress, **options)
    display.say("\n".join(describe_summary(summary, output)))


def _preview(input: str, count: int, options: dict[str, Any]) -> None:
    from maskwright.jobs.synth import preview

    if writes_new_rows(options):
        raise OptionError(NO_PREVIEW)
    with display.progress() as progress:
        shown, seconds, summary = preview(input, count, progress, **options)
    for item, variants in shown:
        for variant in (variant for variant in variants if not variant.refused):
            for passage, edits in zip(item.passages, variant.edits, strict=True):
                display.show_diff(f"{describe_place(item, variant)}: ", passage.text, edits)
        print()
    display.say("\n".join(describe_preview(summary, seconds)))


def _mentions(given: list[str]) -> dict[str, list[str]]:
    mentions: dict[str, list[str]] = {}
    for item in given:
        label, _, path = item.partition("=")
        if not path:
            raise OptionError(f"--mentions takes LABEL=FILE; got {quote(item)}.")
        mentions.setdefault(label, []).extend(read_phrases(Path(path).expanduser()))
    return mentions
