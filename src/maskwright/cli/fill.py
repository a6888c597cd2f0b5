"""The command `maskwright fill`."""

import dataclasses
import sys
from typing import Annotated, Any

import maskwright
from maskwright.cli import display
from maskwright.cli.flags import LOADING, SPEED, JsonLines, Text, flag, flags, with_flags
from maskwright.config.decoding import FillSettings
from maskwright.config.model import ModelSettings
from maskwright.config.option import DECODING
from maskwright.errors import located
from maskwright.io import jsontext
from maskwright.io.records import read_stdin_lines
from maskwright.result import Pass, Result
from maskwright.text.batches import batched
from maskwright.text.blanks import SYNTAX, find_blanks, no_blank
from maskwright.text.splice import check_text


@with_flags(flags(FillSettings), LOADING, SPEED)
def fill(
    text: Text = None,
    json: JsonLines = False,
    variant: Annotated[int, flag("Another draw for the same seed and text.", panel=DECODING)] = 0,
    **given: Any,
) -> None:
    """Fill the blanks of a text.

    [MASK] is one token, [MASK:3] three, [MASK:1-5] a length that the model chooses, and [MASK:red|dark blue] a choice.

    Example: maskwright fill "Paris is the [MASK] of France." --top 3
    """
    loading, options = ModelSettings.split(given)
    options["seed"] = FillSettings(**options).seed  # validates the options, and draws a random seed only once
    texts = read_stdin_lines(SYNTAX) if text is None else [text]
    for number, line in enumerate(texts, 1):
        with located(f"standard input, line {number}" if text is None else None):
            find_blanks(check_text(line))
    if text is not None and "mask" not in text.lower():  # this also covers a model's own token, such as <mask>
        raise no_blank(text)
    with display.progress() as progress:
        progress("loading", 0, 0)
        writer = maskwright.load(**loading)
        results: list[Result] = [] if text is None else [writer.fill(text, variant=variant, **options)]
        for batch in batched(texts if text is None else (), len, 16_000):
            progress("writing", len(results), len(texts))
            results += writer.fill(batch, variant=variant, **options)
    if text is not None and not results[0].passes:
        raise no_blank(text)
    for index, result in enumerate(results):
        display.show_trace(() if json else result.trace)
        if json:
            print(jsontext.dump(_as_object(result)))
        elif options.get("top"):
            if index:
                print()
            for best in result.alternatives:
                print(f"{best.score:.2f}\t{_printable(best.text)}")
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
