"""The tab that fills blanks."""

import shlex
from dataclasses import replace
from typing import Any

import gradio as gr

from maskwright import markup
from maskwright.config.decoding import POLICIES, FillSettings
from maskwright.playground.passes import Passes
from maskwright.playground.session import Session, command_box, result_box
from maskwright.result import Result
from maskwright.text.blanks import SYNTAX, no_blank

_EXAMPLE = "The ship sailed into [MASK:1-3] at dawn, and the [MASK:2] was [MASK:calm|rough]."


def tab(desk: Session) -> None:
    text = gr.Textbox(_EXAMPLE, label="Text with blanks", lines=3)
    gr.HTML(markup.block(markup.plain(SYNTAX)))
    with gr.Row():
        top = gr.Number(3, label="Alternatives", precision=0)
        policy = gr.Dropdown(list(POLICIES), value=FillSettings.policy, label="Order of filling")
    button = gr.Button("Fill the blanks", variant="primary")
    shown, passes, command = result_box(), Passes(), command_box()

    def fill(text: str, top: int | None, policy: str) -> dict[Any, Any]:
        result = desk.writer.fill(text, top=top, policy=policy, trace=True)
        if not result.passes:
            raise no_blank(text)
        line = desk.command(["fill"], {"top": top, "policy": policy})
        return {
            shown: _without_blanks(result)._repr_html_(),
            command: f"{line} -- {shlex.quote(text)}",
            **passes.of(result.trace),
        }

    desk.on([button.click], fill, [text, top, policy], {shown: "", command: "", **passes.of(())})


def _without_blanks(result: Result) -> Result:
    edits = tuple(replace(edit, old="") for edit in result.edits)
    return replace(result, edits=edits, alternatives=tuple(map(_without_blanks, result.alternatives)))
