"""The tab that makes a synthetic corpus from a file, and reports on it."""

from collections.abc import Sequence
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
from maskwright.playground.hiding import finds_identifiers, hiding_controls, hiding_options
from maskwright.playground.results import NO_DOWNLOAD, Results, Run, Updates
from maskwright.playground.rewrite import goal_controls
from maskwright.playground.session import MAX_UPLOAD_MB, Session, command_box, in_page_terms, result_box
from maskwright.playground.uploads import Upload, output_suffix
from maskwright.result import Result
from maskwright.rewrite.goals import DEFAULT_GOAL
from maskwright.synthesis.corpus import TextRow
from maskwright.synthesis.settings import NO_PREVIEW, New
from maskwright.synthesis.synthesize import make_job
from maskwright.text.splice import apply_edits, move_spans

_PREVIEWED = 3
_COLUMNS = {
    "text_column": "Columns to rewrite",
    "spans_column": "Offsets to keep right",
    "label_column": "Class to keep",
    "columns": "Columns to write, if not all",
    "subject_column": "For share: whom a row is about",
}
_FOR_NEW = {"rows": "rows, if not as many", "max_minutes": "most minutes to train", "epsilon": "ε, for privacy"}


def tab(session: Session) -> None:
    formats = "CSV, JSON, Parquet, xlsx, CoNLL, text or a labelling tool's export"
    gr.HTML(f"<p>{formats}, up to {MAX_UPLOAD_MB} MB. The command takes any size.</p>")
    upload = Upload(session, "Your corpus", _COLUMNS, is_sensitive=False)
    with gr.Row():
        controls = upload.controls | goal_controls(for_corpus=True)
        controls["n"] = gr.Number(1, label="New rows for each row", precision=0)
        controls["per_class"] = gr.Number(0, label="Or balance: rows in each class", precision=0, minimum=0)
    with gr.Row():
        for name, label in _FOR_NEW.items():
            controls[name] = gr.Number(0, label=f"For new: {label}", minimum=0, precision=0 if name == "rows" else None)
    with gr.Row():
        controls |= hiding_controls(for_share=True)
    with gr.Row():
        preview_button, run_button = gr.Button("Preview"), gr.Button("Run", variant="primary")
        stop_button = gr.Button("Stop")
    shown, download = result_box(), gr.File(label="The synthetic corpus", visible=False, interactive=False)
    command, report_button = command_box(), gr.Button("Make a report", visible=False)
    saved_report, report = gr.File(label="The report", visible=False, interactive=False), result_box()
    finished, no_report = gr.State(None), {report: "", saved_report: NO_DOWNLOAD}
    cleared = {shown: "", download: NO_DOWNLOAD, report_button: gr.update(visible=False), command: "", finished: None}
    cleared |= no_report

    def read_controls(values: dict[str, Any]) -> tuple[dict[str, Any], str, str]:
        """Returns the options, the output's name and the shell command."""
        if not (path := values["file"]):
            raise InputError("Upload a file first.")
        options, goal, stem = upload.options(values), values["goal"], "synthetic"
        options |= {} if goal == DEFAULT_GOAL else {"goal": goal}
        if finds_identifiers(goal):
            options |= hiding_options(session, values)
        else:  # a file's name may be a person's, so it is repeated only where nothing is hidden
            options.pop("subject_column", None)
            stem += "-" + Path(Path(path).name.removesuffix(".gz")).stem
        options |= _new_row_options(values) if goal == New.name else _editing_options(values)
        name = stem + output_suffix(path, options)
        return options, name, session.command(["synth", f"./{Path(path).name}", "-o", name], options)

    def show_preview(run: Run, values: dict[str, Any]) -> Updates:
        options, _, line = read_controls(values)
        if values["goal"] == New.name:
            raise InputError(NO_PREVIEW)
        rows, seconds, found = preview(values["file"], _PREVIEWED, run, session.writer, **options)
        written = [(item, each) for item, variants in rows for each in variants if not each.refused]
        cells = [(markup.escaped(summary.describe_place(item, each)), _show(item, each)) for item, each in written]
        notes = [in_page_terms(note, controls) for note in summary.describe_preview(found, seconds)]
        return {shown: markup.table(["Row", "Text"], cells) + session.notice([*notes, f"To run it in a shell: {line}"])}

    def write(run: Run, values: dict[str, Any]) -> Updates:
        options, name, line = read_controls(values)
        output = run.new_folder() / name
        synthesis = make_job(session.writer, options, run)
        if isinstance(synthesis, SynthJob):
            synthesis.on_batch = run.tick
        found = synthesis.write(values["file"], output, False)
        notes = session.notice(in_page_terms(note, controls) for note in summary.describe_summary(found, name))
        return {
            shown: notes + ("" if isinstance(synthesis, SynthJob) else _show_new_rows(synthesis.first_rows)),
            report_button: gr.update(visible=True),
            finished: (values["file"], str(output), None),
            command: line,
            **run.offer(download, output),
        }

    def make_report(run: Run, files: tuple[str, str, None] | None) -> Updates:
        if not files:
            return {}
        page = run.new_folder() / "report.html"
        run_report(files, str(page), {}, session.model, session.report_settings, run)
        page.write_text(content := session.without_folders(page.read_text(encoding="utf-8")), encoding="utf-8")
        frame = f'<iframe title="Report" sandbox srcdoc="{escape(content)}"></iframe>'
        return {report: frame, **run.offer(saved_report, page)}

    results = Results(session, controls, cleared)
    results.on(preview_button.click, show_preview, {shown: ""})
    results.on(run_button.click, write, cleared)
    results.follow_up(report_button.click, make_report, no_report, [finished])
    stop_button.click(session.stop, api_visibility="private")


def _editing_options(values: dict[str, Any]) -> dict[str, Any]:
    count = {"per_class": values["per_class"]} if values["per_class"] else {"n": values["n"]}
    return ({"phrases": True} if values["phrases"] else {}) | {"rate": values["rate"]} | count


def _new_row_options(values: dict[str, Any]) -> dict[str, Any]:
    return {name: values[name] for name in [*_FOR_NEW, "per_class"] if values[name]}


def _show_new_rows(rows: Sequence[TextRow]) -> str:
    cells = [
        (markup.escaped(", ".join(label)), Result(text, (), tuple(spans))._repr_html_()) for text, spans, label in rows
    ]
    return markup.table(["Class", "Text"], cells)


def _show(item: ParsedRow, variant: Variant) -> str:
    html = ""
    for (text, spans), edits in zip(item.passages, variant.edits, strict=True):
        labelled = tuple(span for span in move_spans(spans, edits) if span.label is not None)
        html += Result(apply_edits(text, edits), tuple(edits), labelled)._repr_html_()
    return html
