"""The command `maskwright score`."""

import dataclasses
from typing import Annotated, Any

import maskwright
from maskwright.cli import display
from maskwright.cli.flags import LOADING, JsonLines, Text, flag, flags, with_flags
from maskwright.config.decoding import ScoreSettings
from maskwright.config.model import ModelSettings
from maskwright.io import jsontext
from maskwright.io.records import read_stdin_lines


@with_flags(flags(ScoreSettings), LOADING)
def score(
    text: Text = None,
    context: Annotated[str, flag("What comes before the text. No space is put between them.")] = "",
    per_token: Annotated[bool, flag("Show each token's log-probability.", "--per-token")] = False,
    json: JsonLines = False,
    **given: Any,
) -> None:
    """Print the total log-probability of a text, alone or after a context.

    Example: maskwright score " Paris" --context "The capital of France is"
    """
    loading, options = ModelSettings.split(given)
    ScoreSettings(**options)  # validate before the model loads
    texts = read_stdin_lines() if text is None else [text]
    with display.progress() as progress:
        progress("loading", 0, 0)
        writer = maskwright.load(speed="exact", **loading)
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
