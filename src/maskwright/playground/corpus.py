"""The tab that rewrites a file, and reports on it."""

from html import escape
from pathlib import Path
from typing import Any

import gradio as gr

from maskwright import markup
from maskwright.errors import InputError
from maskwright.eval.report.run import run_report
from maskwright.io.corpus import ParsedRow, Variant
from maskwright.jobs import summary
from maskwright.jobs.synth import SynthJob, preview
from maskwright.playground.guessing import guess_columns
from maskwright.playground.rewrite import goal_controls
from maskwright.playground.session import MAX_UPLOAD_MB, Session, command_box, finds_identifiers, result_box
from maskwright.result import Result
from maskwright.rewrite.goals import DEFAULT_GOAL
from maskwright.text.splice import apply_edits, move_spans

_PREVIEWED = 3


_CONTROLS = {
    "text_column": "Columns to rewrite",
    "spans_column": "Offsets to keep right",
    "label_column": "Class to keep",
    "columns": "Columns to write, if not all",
    "subject_column": "For share: whom a row is about",
}
_SKIP_BAD = "Leave out bad rows"


def tab(session: Session) -> None:
    session.controls |= _CONTROLS | {"skip_bad": _SKIP_BAD, "goal": "Goal"}
    formats = "CSV, JSON, Parquet, xlsx, CoNLL, text or a labelling tool's export"
    gr.HTML(f"<p>{formats}, up to {MAX_UPLOAD_MB} MB. The command takes any size.</p>")
    upload = gr.File(label="Your corpus", height=160, elem_classes="uploaded")
    with gr.Row():
        columns = {
            name: gr.Dropdown(
                [],
                multiselect=True,
                max_choices=1 if name in ("label_column", "subject_column") else None,
                allow_custom_value=name == "text_column",
                label=label,
            )
            for name, label in _CONTROLS.items()
        }
    with gr.Row():
        goal, rate, phrases, surrogates = goal_controls(has_labels=True)
        count = gr.Number(1, label="New rows for each row", precision=0)
        per_class = gr.Number(0, label="Or balance: rows in each class", precision=0, minimum=0)
        skip_bad = gr.Checkbox(label=_SKIP_BAD)
    with gr.Row():
        preview_button, run_button = gr.Button("Preview"), gr.Button("Run", variant="primary")
        stop_button = gr.Button("Stop")
    shown, download = result_box(), gr.File(label="The synthetic corpus", visible=False, interactive=False)
    command, report_button = command_box(), gr.Button("Make a report", visible=False)
    saved_report, report = gr.File(label="The report", visible=False, interactive=False), result_box()
    finished, hidden = gr.State(None), gr.update(visible=False)
    no_report = {report: "", saved_report: hidden}
    cleared = {shown: "", download: hidden, report_button: hidden, command: "", finished: None, **no_report}

    def show_columns(path: str | None) -> dict[Any, Any]:
        if not path:
            return {}
        found = guess_columns(path)
        guesses = [(found.texts, found.text), (found.offsets, found.offsets), *[(found.columns, [])] * 3]
        updates = [gr.update(choices=among, value=guess) for among, guess in guesses]
        return {shown: session.notice(found.notes), **dict(zip(columns.values(), updates, strict=True))}

    def follow_text(path: str | None, text: list[str], *others: list[str]) -> dict[Any, Any]:
        """Offers the columns again, since another text column may mean another header line."""
        if not (path and text):
            return {}
        found = guess_columns(path, text)
        choices = zip(list(columns.values())[1:], [found.offsets, *[found.columns] * 3], others, strict=True)
        return {box: gr.update(choices=among, value=[n for n in own if n in among]) for box, among, own in choices}

    def read_controls(
        path: str | None,
        texts: list[str],
        spans: list[str],
        label: list[str],
        written: list[str],
        subject: list[str],
        rate: float,
        n: int,
        per_class: int | None,
        goal: str,
        phrases: bool,
        surrogates: str,
        skip_bad: bool,
    ) -> Any:
        if not path:
            raise InputError("Upload a file first.")
        chosen: dict[str, Any] = {
            "text_column": texts,
            "spans_column": spans,
            "label_column": label[0] if label else None,
            "columns": written,
            "subject_column": subject[0] if subject and finds_identifiers(goal) else None,
        }
        chosen |= {"goal": goal != DEFAULT_GOAL and goal, "phrases": phrases, "skip_bad": skip_bad}
        chosen |= session.sharing_options(goal, surrogates)
        name = f"synthetic-{Path(path).name}"
        options = {option: value for option, value in chosen.items() if value} | {"rate": rate}
        options |= {"per_class": per_class} if per_class else {"n": n}
        return options, name, session.command(["synth", f"./{Path(path).name}", "-o", name], options)

    def show_preview(bar: Any = gr.Progress(), *values: Any) -> dict[Any, Any]:  # noqa: B008
        options, _, line = read_controls(*values)
        rows, seconds, found = preview(values[0], _PREVIEWED, session.progress(bar), session.writer, **options)
        written = [(item, each) for item, variants in rows for each in variants if not each.refused]
        cells = [(markup.escaped(summary.describe_place(item, each)), _show(item, each)) for item, each in written]
        notice = session.notice([*summary.describe_preview(found, seconds), f"To run it in a shell: {line}"])
        return {shown: markup.table(["Row", "Text"], cells) + notice}

    def run(bar: Any = gr.Progress(), *values: Any) -> dict[Any, Any]:  # noqa: B008
        options, name, line = read_controls(*values)
        output = session.new_folder() / name
        progress = session.progress(bar)
        synthesis = SynthJob(session.writer, options, progress)
        synthesis.on_batch = progress.tick
        found = synthesis.write(values[0], output, False)
        return {
            shown: session.notice(summary.describe_summary(found, name)),
            download: gr.update(value=session.allow_download(output), visible=True),
            report_button: gr.update(visible=True),
            finished: (values[0], str(output), None),
            command: line,
            **no_report,
        }

    def make_report(files: tuple[str, str, None], bar: Any = gr.Progress()) -> dict[Any, Any]:  # noqa: B008
        page = session.new_folder() / "report.html"
        run_report(files, str(page), {}, session.model, session.report_settings, session.progress(bar))
        page.write_text(content := session.without_folders(page.read_text(encoding="utf-8")), encoding="utf-8")
        return {
            report: f'<iframe title="Report" sandbox srcdoc="{escape(content)}"></iframe>',
            saved_report: gr.update(value=session.allow_download(page), visible=True),
        }

    no_columns = {box: gr.update(choices=[], value=[]) for box in columns.values()}
    session.on([upload.upload, upload.clear], show_columns, [upload], cleared | no_columns, "always_last")
    others = {shown: "", **dict.fromkeys(list(columns.values())[1:], gr.skip())}
    session.on([columns["text_column"].input], follow_text, [upload, *columns.values()], others, "always_last")
    controls = [upload, *columns.values(), rate, count, per_class, goal, phrases, surrogates, skip_bad]
    session.on([preview_button.click], show_preview, controls, {shown: ""})
    kept = dict.fromkeys(cleared, gr.skip()) | {shown: ""}  # after a refusal, the last download stays
    session.on([run_button.click], run, controls, kept)
    session.on([report_button.click], make_report, [finished], no_report)
    stop_button.click(session.stop, api_visibility="private")


def _show(item: ParsedRow, variant: Variant) -> str:
    html = ""
    for (text, spans), edits in zip(item.passages, variant.edits, strict=True):
        labelled = tuple(span for span in move_spans(spans, edits) if span.label is not None)
        html += Result(apply_edits(text, edits), tuple(edits), labelled)._repr_html_()
    return html
