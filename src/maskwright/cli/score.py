"""`maskwright score`."""

import dataclasses
from typing import Annotated, Any

import typer

import maskwright
from maskwright.cli import display, groups
from maskwright.cli import options as shared
from maskwright.corpus import jsontext
from maskwright.corpus.lines import read_lines
from maskwright.settings import ScoreSettings


@groups.taking(groups.ordering, groups.loading)
def score(
    text: Annotated[str | None, typer.Argument(help="Without it, each line of standard input is a text.")] = None,
    context: Annotated[str, shared.flag(None, "What comes before the text. No space is put between them.")] = "",
    method: shared.Method = None,
    per_token: Annotated[bool, shared.flag(None, "Show each token's part.", "--per-token")] = False,
    json: Annotated[bool, shared.flag(None, "Print each result as a line of JSON.", "--json")] = False,
    extra_masks: shared.ExtraMasks = None,
    policy: shared.RevealPolicy = None,
    **flags: Any,
) -> None:
    """Print the total log-probability of a text, alone or after a context.

    Example: maskwright score " Paris" --context "The capital of France is"
    """
    flags = groups.given(locals())
    options = shared.options_of(ScoreSettings, flags)
    texts = read_lines() if text is None else [text]
    with display.progress() as progress:
        progress("loading", 0, 0)
        writer = maskwright.load(speed="exact", **{name: flags[name] for name in shared.MODEL_OPTIONS})
        progress("Scoring", 0, 0)
        scored: Any = writer.score(texts if text is None else text, context=context, per_token=per_token, **options)  # type: ignore[call-overload]
    for line, result in zip(texts, scored if text is None else [scored], strict=True):
        tokens = result if per_token else ()
        total = float(sum(token.log_prob for token in tokens)) if per_token else result
        if json:
            parts = {"tokens": list(map(dataclasses.asdict, tokens))} if per_token else {}
            print(jsontext.dump({"text": line, "score": total, **parts}))
            continue
        print(f"{total:.4f}")
        for token in tokens:
            print(f"\t{token.log_prob:.4f}\t{display.visible(jsontext.dump(token.text))}")
