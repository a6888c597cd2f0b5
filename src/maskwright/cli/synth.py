"""`maskwright synth`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import maskwright
from maskwright.cli import display, groups
from maskwright.cli import options as shared
from maskwright.cli.options import COLUMNS, INPUT, OUTPUT, Names, flag
from maskwright.corpus.lines import lines_of
from maskwright.corpus.summary import Summary, of_preview, of_run
from maskwright.errors import OptionError, quote
from maskwright.settings import (
    DEFAULT_ENTITY_MODEL,
    GUIDED_NOVELTY,
    KINDS,
    NOVELTY,
    RewriteSettings,
)

_CHANGE, _RAY = "What changes", "Past one machine"
_MENTIONS = "Replacing and redacting (this is not de-identification)"


@groups.taking(groups.ordering, groups.drawing, groups.writing, groups.reading, groups.loading)
def synth(
    input: Annotated[str, typer.Argument(metavar="IN", help="A corpus file, a folder of text files, or -.")],
    output: Annotated[
        str | None, flag(None, "The extension names the format; - is standard output.", "-o", "--output")
    ] = None,
    n: Annotated[int, flag(None, "New rows for each row.", "-n", "--n")] = 1,
    rate: Annotated[float, flag(None, "Share of the eligible words to mask.")] = RewriteSettings.rate,
    preview: Annotated[
        int | None, flag(None, "Show N rows and the time to expect, and write nothing.", metavar="N")
    ] = None,
    text_column: Annotated[Names, flag(COLUMNS, "The column to rewrite (text). Repeat it for pairs.")] = None,
    spans_column: Annotated[Names, flag(COLUMNS, "Offsets to keep right: COLUMN, or START:END. May repeat.")] = None,
    tokens_column: shared.TokensColumn = None,
    tags_column: shared.TagsColumn = None,
    outside_tag: shared.OutsideTag = None,
    copy_column: Annotated[Names, flag(COLUMNS, "Copy this column although it looks like offsets.")] = None,
    label_column: Annotated[str | None, flag(COLUMNS, "The class of each row. Turns --guide on, to keep it.")] = None,
    replace: Annotated[Names, flag(_MENTIONS, "Labels whose mentions become others of the same label.")] = None,
    mentions: Annotated[
        Names, flag(_MENTIONS, "Take them from this file, a line each, and not the corpus.", metavar="LABEL=FILE")
    ] = None,
    redact: Annotated[Names, flag(_MENTIONS, "Labels whose text is hidden from the model and the output.")] = None,
    redact_regex: Annotated[Names, flag(_MENTIONS, "A pattern whose matches are hidden so. May repeat.")] = None,
    guide: Annotated[bool, flag(_CHANGE, "Prefer new words that mean what the old ones did.", "--guide")] = False,
    novelty: Annotated[
        float | None,
        flag(
            _CHANGE,
            "0 lets a masked word come back freely; 1 never.",
            show_default=f"{NOVELTY}; guided, {GUIDED_NOVELTY}",
        ),
    ] = None,
    keep: Annotated[
        Names, flag(_CHANGE, f"{', '.join(KINDS)} or none.", show_default=",".join(RewriteSettings.keep))
    ] = None,
    unit: Annotated[str, flag(_CHANGE, "word or token.")] = RewriteSettings.unit,
    protect: Annotated[Names, flag(_CHANGE, "A phrase that stays. May repeat.")] = None,
    protect_file: Annotated[list[Path] | None, flag(_CHANGE, "A file with such a phrase on each line.")] = None,
    protect_regex: Annotated[Names, flag(_CHANGE, "A pattern whose matches stay. May repeat.")] = None,
    protect_list: Annotated[Names, flag(_CHANGE, "A built-in list of such phrases: clinical.")] = None,
    auto_protect: Annotated[bool, flag(_CHANGE, "Keep URLs, addresses, markup, placeholders and acronyms.")] = True,
    avoid: Annotated[Names, flag(_CHANGE, "A phrase that is never written. May repeat.")] = None,
    entity_model: Annotated[str | None, flag(_CHANGE, f"For --keep entities ({DEFAULT_ENTITY_MODEL}).")] = None,
    exemplar: Annotated[str | None, flag(_CHANGE, "Paraphrase each sentence in the shape of this one.")] = None,
    details: Annotated[bool, flag(OUTPUT, "Add source_row, variant, changed and score.", "--details")] = False,
    edits: Annotated[bool, flag(OUTPUT, "Add the edits, which hold original words.", "--edits")] = False,
    include_original: Annotated[
        bool, flag(OUTPUT, "Write each row before its variants.", "--include-original")
    ] = False,
    skip_bad: Annotated[bool, flag(INPUT, "Leave out bad rows, and list them in a side file.", "--skip-bad")] = False,
    policy: shared.Policy = str(RewriteSettings.policy),
    temperature: shared.Temperature = RewriteSettings.temperature,
    top_p: shared.TopP = RewriteSettings.top_p,
    speed: shared.Speed = None,
    ray: Annotated[bool, flag(_RAY, "Spread the work over a Ray cluster.", "--ray")] = False,
    ray_address: Annotated[str | None, flag(_RAY, "The cluster's, or auto. Without it, a local one starts.")] = None,
    workers: Annotated[int | None, flag(_RAY, "Copies of the model (one for each GPU, or every two cores).")] = None,
    **flags: Any,
) -> None:
    """Turn a corpus into a synthetic one, with its labels intact. This is not de-identification.

    A stopped run goes on when you give the same command again.

    Example: maskwright synth notes.jsonl -o synthetic.jsonl -n 3 --spans-column entities
    """
    options = groups.given(locals()) | {"seed": shared.parse_seed(flags["seed"]), "keep": keep or RewriteSettings.keep}
    for name in ("input", "output", "preview", "protect_file", "force", "debug", "ray", "ray_address", "workers"):
        del options[name]
    options["protect"] = [*(protect or ()), *(phrase for path in protect_file or () for phrase in _phrases(path))]
    options["mentions"] = _mentions(mentions or [])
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
        summary = synthesize(input, output, force=flags["force"], progress=progress, **options)
    display.say("\n".join(of_run(summary, output)))


def _preview(input: str, count: int, options: dict[str, Any]) -> None:
    from maskwright.corpus.synth import preview

    with display.progress() as progress:
        shown, seconds, summary = preview(input, count, progress, **options)
    for item, variants in shown:
        for variant in variants:
            for passage, edits in zip(item.passages, variant.edits, strict=True):
                display.show_diff(f"{item.row.place}: ", passage.text, edits)
        print()
    display.say("\n".join(of_preview(summary, seconds)))


def _mentions(given: list[str]) -> dict[str, list[str]]:
    mentions: dict[str, list[str]] = {}
    for item in given:
        label, _, path = item.partition("=")
        if not path:
            raise OptionError(f"--mentions takes LABEL=FILE; got {quote(item)}.")
        mentions.setdefault(label, []).extend(_phrases(Path(path).expanduser()))
    return mentions


def _phrases(path: Path) -> list[str]:
    return [line.strip() for line in lines_of(path, str(path)) if line.strip()]
