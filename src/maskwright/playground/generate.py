"""The tab that writes from a source, if the model is a generator."""

from typing import Any

import gradio as gr

from maskwright.config.decoding import POLICIES, GenerateSettings
from maskwright.playground.passes import Passes
from maskwright.playground.session import Session, result_box


def tab(desk: Session) -> None:
    sources = [gr.Textbox(label=column, lines=3) for column in desk.source_columns]
    with gr.Row():
        top = gr.Number(1, label="Texts to write", precision=0)
        policy = gr.Dropdown(list(POLICIES), value=GenerateSettings().policy, label="Order of writing")
    button = gr.Button("Write", variant="primary")
    shown, passes = result_box(), Passes()

    def generate(top: int | None, policy: str, *texts: str | None) -> dict[Any, Any]:
        source = {column: text or "" for column, text in zip(desk.source_columns, texts, strict=True)}
        result = desk.writer.generate(source, top=None if top == 1 else top, policy=policy, trace=True)
        empty = desk.notice(["An empty source gives an empty text."] * (not result.passes))
        return {shown: empty or result._repr_html_(), **passes.of(result.trace)}

    desk.on([button.click], generate, [top, policy, *sources], {shown: "", **passes.of(())})
