"""The tab that rewrites one text. It runs `synth` on one row, so the command that it shows gives the same result."""

import json
import shlex
from typing import Any

import gradio as gr

from maskwright import markup
from maskwright.config.rewrite import KINDS, RewriteSettings
from maskwright.deidentification.find.inline_labels import inline_identifiers
from maskwright.errors import quote
from maskwright.jobs.summary import describe_identifiers
from maskwright.playground.hiding import finds_identifiers, hiding_controls, hiding_options
from maskwright.playground.results import Results, Run, Updates
from maskwright.playground.session import Session, command_box, result_box
from maskwright.result import Edit, Result, Span
from maskwright.rewrite.goals import DEFAULT_GOAL, GOALS
from maskwright.rewrite.goals.free import Free
from maskwright.synthesis.settings import New
from maskwright.synthesis.synthesize import synthesize
from maskwright.text.patterns import find_inline_labels, find_patterns
from maskwright.text.words import Phrases

_EXAMPLE = (
    "I ordered the [Trailhead backpack](product) on [Monday](date), but the tracking page still shows it waiting in "
    "[Leeds](place). Could you please check whether it will arrive before my trip?"
)
_COPY = (
    "navigator.clipboard.writeText(this.parentNode.querySelector('.plain').textContent)"
    ".then(() => this.textContent = 'Copied')"
)


def goal_controls(for_corpus: bool = False) -> dict[str, Any]:
    """Returns the controls for `goal`, `rate` and `phrases`, by name. Choosing a goal resets the rate."""
    rates = {name: goal.rate for name, goal in GOALS.items() if for_corpus or not goal.has_teacher}
    rates |= {New.name: 1.0} if for_corpus else {}
    goal = gr.Radio(list(rates), value=DEFAULT_GOAL, label="Goal")
    rate = gr.Slider(0, 1, rates[DEFAULT_GOAL], step=0.05, label="Most words to change, as a share")
    goal.change(None, goal, rate, js=f"goal => ({json.dumps(rates)})[goal]", api_visibility="private")
    return {"goal": goal, "rate": rate, "phrases": gr.Checkbox(label="Write whole sentences")}


def tab(session: Session) -> None:
    text = gr.Textbox(_EXAMPLE, label="Text", lines=4)
    gr.HTML(
        "<p>Mark what must stay as <code>[Oslo](city)</code>. Only the goal <code>share</code> hides identifiers, "
        "and then also those that you mark, as in <code>[rose baker](person)</code>. "
        "It may miss some, and its surrogates are new in each run.</p>"
    )
    with gr.Row():
        goal, count = goal_controls(), gr.Number(3, label="Variants", precision=0)
    with gr.Accordion("More options", open=False):
        keep = gr.CheckboxGroup(list(KINDS), value=list(RewriteSettings.keep), label="Keep")
        guide = gr.Checkbox(label="For free: prefer words of like meaning")
        with gr.Row():
            hiding = hiding_controls(for_share=True)
        with gr.Row():
            protect = gr.Textbox(label="Phrases that stay, one on each line", lines=2)
            pattern = gr.Textbox(label="A pattern whose matches stay")
        with gr.Row():
            temperature = gr.Number(Free.temperature, label="For free: temperature", step=0.1)
            seed = gr.Number(RewriteSettings.seed, label="Seed", precision=0)
    button = gr.Button("Rewrite the text", variant="primary")
    shown, command = result_box(), command_box()
    settings = {"n": count, "keep": keep, "guide": guide, "protect": protect, "protect_regex": pattern}
    settings |= {"temperature": temperature, "seed": seed, **goal}

    def rewrite(run: Run, values: dict[str, Any]) -> Updates:
        text, given = values["text"], {name: values[name] for name in settings}
        given["keep"] = ",".join(kind for kind in KINDS if kind in given["keep"]) or "none"
        given["protect"] = [line.strip() for line in (given["protect"] or "").splitlines() if line.strip()]
        defaults = vars(Free()) | {"keep": ",".join(RewriteSettings.keep), "n": 1, "phrases": False}
        defaults |= {"goal": DEFAULT_GOAL, "rate": GOALS[given["goal"]].rate}
        options = {name: value for name, value in given.items() if value not in (None, "", [], defaults[name])}
        if not text.strip():
            return {shown: session.notice(["The text is empty. Type or paste one."])}
        cells = {"text": text}
        if finds_identifiers(given["goal"]):
            options |= hiding_options(session, values)
            if marked := list(inline_identifiers(text)):
                cells["spans"] = [{"start": own.start, "end": own.end, "label": own.label} for own in marked]
                options |= {"spans_column": "spans", "redact": ",".join(sorted({own.label for own in marked}))}
        row, folder = json.dumps(cells, ensure_ascii=False), run.new_folder()
        (folder / "text.jsonl").write_text(row, encoding="utf-8", errors="backslashreplace")
        output = folder / "out.jsonl"
        found = synthesize(folder / "text.jsonl", output, writer=session.writer, progress=run, edits=True, **options)
        results = [_result(json.loads(line)) for line in output.read_bytes().splitlines()]
        line = session.command(["synth", "-", "-o", "-"], {"input_format": "jsonl", **options})
        html = "<hr>".join(map(_variant, results))
        missing = [quote(phrase) for phrase in given["protect"] if not any(Phrases([phrase]).find(text))]
        if given["protect_regex"] and not any(
            find_patterns(text, RewriteSettings(protect_regex=given["protect_regex"]).protect_regex)
        ):
            missing.append(f"the pattern {quote(given['protect_regex'])}")
        html += session.notice([f"Not found in the text, so nothing stays for it: {own}." for own in missing])
        if found.short:
            others = "repeat another, or are withheld" if found.identifiers else "are the text itself"
            html += f"<p>This text has fewer different rewrites than were asked for. The others {others}.</p>"
        if finds_identifiers(given["goal"]):
            html += session.notice([f"Hid {describe_identifiers(found.identifiers)}."])
        return {shown: html, command: f"printf '%s\\n' {shlex.quote(row)} | {line}"}

    cleared = {shown: "", command: ""}
    Results(session, {"text": text, **settings, **hiding}, cleared).on(button.click, rewrite, cleared)


def _variant(result: Result) -> str:
    note = "" if result.edits else "<small>Unchanged: no word could be replaced.</small>"
    plain = f'<details><summary>Plain text</summary><p class="plain">{markup.escaped(result.text)}</p></details>'
    return f'{result._repr_html_()}<div class="variant"><button onclick="{_COPY}">Copy</button>{plain}{note}</div>'


def _result(row: dict[str, Any]) -> Result:
    spans = tuple(Span(start, end) for start, end, _ in find_inline_labels(row["text"]))
    return Result(row["text"], tuple(Edit(**edit) for edit in row["edits"]), spans)
