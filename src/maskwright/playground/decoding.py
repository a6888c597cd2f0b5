"""The tabs that show decoding pass by pass: Fill and, if the model is a generator, Generate."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import gradio as gr

from maskwright import markup
from maskwright.config.decoding import POLICIES, FillSettings, GenerateSettings
from maskwright.playground.results import Results, Run, Updates
from maskwright.playground.session import Session, command_box, result_box
from maskwright.result import Pass, Result
from maskwright.text.blanks import SYNTAX, no_blank

_EXAMPLE = "The ship sailed into [MASK:1-3] at dawn, and the [MASK:2] was [MASK:calm|rough]."


def fill_tab(session: Session) -> None:
    text = gr.Textbox(_EXAMPLE, label="Text with blanks", lines=3)
    gr.HTML(markup.block(markup.escaped(SYNTAX)))
    with gr.Row():
        top = gr.Number(3, label="Alternatives", precision=0)
        policy = gr.Dropdown(list(POLICIES), value=FillSettings().policy, label="Order of filling")
    button = gr.Button("Fill the blanks", variant="primary")
    shown, passes, command = result_box(), _PassSlider(), command_box()

    def fill(_: Run, values: dict[str, Any]) -> Updates:
        text, top, policy = values["text"], values["top"], values["policy"]
        result = session.writer.fill(text, top=top, policy=policy, trace=True)
        if not result.passes:
            raise no_blank(text)
        line = session.command(["fill"], {"top": top, "policy": policy}) + f" -- {shlex.quote(text)}"
        return {shown: _without_blanks(result)._repr_html_(), command: line, **passes.updates(result.trace)}

    cleared = {shown: "", command: "", **passes.updates(())}
    Results(session, {"text": text, "top": top, "policy": policy}, cleared).on(button.click, fill, cleared)


def _without_blanks(result: Result) -> Result:
    edits = tuple(replace(edit, old="") for edit in result.edits)
    return replace(result, edits=edits, alternatives=tuple(map(_without_blanks, result.alternatives)))


def generate_tab(session: Session) -> None:
    sources = {f"source {column}": gr.Textbox(label=column, lines=3) for column in session.source_columns}
    with gr.Row():
        top = gr.Number(1, label="Texts to write", precision=0)
        default = None if session.writes_left_to_right else GenerateSettings().policy
        policy = gr.Dropdown(list(POLICIES), value=default, label="Order of writing", visible=bool(default))
    button = gr.Button("Write", variant="primary")
    shown, passes = result_box(), _PassSlider()

    def generate(_: Run, values: dict[str, Any]) -> Updates:
        source = {column: values[name] or "" for column, name in zip(session.source_columns, sources, strict=True)}
        top, policy = values["top"], values["policy"]
        result = session.writer.generate(source, top=None if top == 1 else top, policy=policy, trace=True)
        empty = session.notice([] if result.passes else ["An empty source gives an empty text."])
        return {shown: empty or result._repr_html_(), **passes.updates(result.trace)}

    cleared = {shown: "", **passes.updates(())}
    Results(session, {"top": top, "policy": policy, **sources}, cleared).on(button.click, generate, cleared)


class _PassSlider:
    """A slider that steps through the passes of a result."""

    def __init__(self) -> None:
        self._trace = gr.State(())
        self._slider = gr.Slider(0, 1, step=1, label="Pass", visible=False)
        self._shown = gr.HTML(elem_classes="shown pass")
        self._slider.change(_pass_html, [self._trace, self._slider], self._shown, show_progress="hidden")

    def updates(self, trace: Sequence[Pass]) -> Updates:
        slider = gr.update(minimum=1, maximum=max(len(trace), 2), value=1, visible=len(trace) > 1)
        return {self._trace: trace, self._slider: slider, self._shown: _pass_html(trace, 1)}


def _pass_html(trace: Sequence[Pass], number: float) -> str:
    if len(trace) < 2:
        return ""
    step = trace[min(max(int(number), 1), len(trace)) - 1]
    new, again = [(s.start, s.end, "") for s in step.committed], [(s.start, s.end, "again") for s in step.remasked]
    return markup.highlighted(step.text, new, again)
