"""`maskwright fill`."""

import dataclasses
import sys
from typing import Annotated, Any

import typer

import maskwright
from maskwright.cli import display, groups
from maskwright.cli import options as shared
from maskwright.corpus import jsontext
from maskwright.corpus.lines import read_lines
from maskwright.errors import located
from maskwright.result import Pass, Result
from maskwright.settings import FillSettings
from maskwright.text.batches import batched
from maskwright.text.blanks import SYNTAX, find_blanks, no_blank
from maskwright.text.splice import check_text


@groups.taking(groups.ordering, groups.drawing, groups.loading)
def fill(
    text: Annotated[str | None, typer.Argument(help="Without it, each line of standard input is a text.")] = None,
    top: Annotated[int | None, shared.flag(None, "Show the K best results, with their scores.", metavar="K")] = None,
    json: Annotated[bool, shared.flag(None, "Print each result as a line of JSON.", "--json")] = False,
    trace: Annotated[bool, shared.flag(None, "Show the text after each pass.", "--trace")] = False,
    policy: shared.Policy = str(FillSettings.policy),
    variant: Annotated[int, shared.flag(shared.DECODING, "Another draw for the same seed and text.")] = 0,
    speed: shared.Speed = None,
    **flags: Any,
) -> None:
    """Fill the blanks of a text.

    [MASK] is one token, [MASK:3] three, [MASK:1-5] a length that the model chooses, and [MASK:red|dark blue] a choice.

    Example: maskwright fill "Paris is the [MASK] of France." --top 3
    """
    flags = groups.given(locals())
    options = shared.options_of(FillSettings, flags)
    texts = read_lines(SYNTAX) if text is None else [text]
    for number, line in enumerate(texts, 1):
        with located(f"standard input, line {number}" if text is None else None):
            find_blanks(check_text(line))
    if text is not None and "mask" not in text.lower():  # then no model's own mask token is in it either
        raise no_blank(text)
    with display.progress() as progress:
        progress("loading", 0, 0)
        writer = maskwright.load(speed=speed, **{name: flags[name] for name in shared.MODEL_OPTIONS})
        results: list[Result] = [] if text is None else [writer.fill(text, variant=variant, **options)]
        for batch in batched(texts if text is None else (), len, 8_000):
            progress("writing", len(results), len(texts))
            results += writer.fill(batch, variant=variant, **options)
    if text is not None and not results[0].passes:
        raise no_blank(text)
    for index, result in enumerate(results):
        display.show_trace(() if json else result.trace)
        if json:
            print(jsontext.dump(_as_object(result)))
        elif top:
            print(
                "\n" * bool(index)
                + "\n".join(f"{best.score:.2f}\t{_printable(best.text)}" for best in result.alternatives)
            )
        else:
            print(_printable(result.text))


def _as_object(result: Result) -> dict[str, Any]:
    edits = [dataclasses.asdict(edit) for edit in result.edits]
    alternatives = [_as_object(other) for other in result.alternatives]
    return {
        "text": result.text,
        "edits": edits,
        "score": result.score,
        "passes": result.passes,
        "alternatives": alternatives,
    } | ({"trace": list(map(_pass_as_object, result.trace))} if result.trace else {})


def _pass_as_object(step: Pass) -> dict[str, Any]:
    committed, remasked = ([[span.start, span.end] for span in spans] for spans in (step.committed, step.remasked))
    return {"text": step.text, "committed": committed, "remasked": remasked}


def _printable(text: str) -> str:
    return display.visible(text) if sys.stdout.isatty() else text
