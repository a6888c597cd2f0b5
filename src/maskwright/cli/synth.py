"""`maskwright synth`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import maskwright
from maskwright.cli import display
from maskwright.cli.flags import LOADING, OUTPUT_HELP, SPEED, Force, Input, flag, flags, with_flags
from maskwright.config.corpus import CorpusSettings
from maskwright.config.rewrite import CHANGES, RewriteSettings
from maskwright.errors import OptionError, quote
from maskwright.io.records import read_phrases
from maskwright.jobs.summary import Summary, describe_place, describe_preview, describe_summary

_MOST_USED = "output n preview text_column label_column spans_column rate protect model force".split()  # noqa: SIM905
_RAY = "Several machines"
_RELABEL = [entry._replace(default=True) for entry in flags(RewriteSettings, "relabel")]


@with_flags(flags(CorpusSettings), LOADING, SPEED, _RELABEL, flags(RewriteSettings), first=_MOST_USED)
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

    With --goal share it also hides the identifiers that it finds. With --goal train it writes rows to train a model on.
    The same command resumes a stopped run.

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
