"""A slider that steps through the passes of a result."""

from collections.abc import Sequence
from typing import Any

import gradio as gr

from maskwright import markup
from maskwright.result import Pass


class Passes:
    def __init__(self) -> None:
        self._trace = gr.State(())
        self._slider = gr.Slider(0, 1, step=1, label="Pass", visible=False)
        self._shown = gr.HTML(elem_classes="shown pass")
        self._slider.change(_show, [self._trace, self._slider], self._shown, show_progress="hidden")

    def of(self, trace: Sequence[Pass]) -> dict[Any, Any]:
        slider = gr.update(minimum=1, maximum=max(len(trace), 2), value=1, visible=len(trace) > 1)
        return {self._trace: trace, self._slider: slider, self._shown: _show(trace, 1)}


def _show(trace: Sequence[Pass], number: float) -> str:
    if len(trace) < 2:
        return ""
    step = trace[min(max(int(number), 1), len(trace)) - 1]
    new, again = [(s.start, s.end, "") for s in step.committed], [(s.start, s.end, "again") for s in step.remasked]
    return markup.highlighted(step.text, new, again)
