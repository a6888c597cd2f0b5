"""The tab that rewrites a file, and reports on it."""

from html import escape
from pathlib import Path
from typing import Any

import gradio as gr

from maskwright import markup
from maskwright.config.corpus import CorpusSettings
from maskwright.config.rewrite import RewriteSettings
from maskwright.errors import InputError
from maskwright.eval.report.run import run_report
from maskwright.io.corpus import ParsedRow, Variant
from maskwright.io.offsets import find_offsets
from maskwright.io.records import open_reader
from maskwright.io.tables import first_rows
from maskwright.jobs import summary
from maskwright.jobs.synth import preview, synthesize
from maskwright.playground.rewrite import goal_controls
from maskwright.playground.session import MAX_UPLOAD_MB, Session, command_box, result_box
from maskwright.result import Result
from maskwright.text.splice import apply_edits, move_spans

_PREVIEWED = 3


def tab(session: Session) -> None:
    formats = "CSV, JSON Lines, Parquet, xlsx, CoNLL or text"
    gr.HTML(f"<p>{formats}, up to {MAX_UPLOAD_MB} MB. The command takes any size.</p>")
    upload = gr.File(label="Your corpus", height=160, elem_classes="uploaded")
    with gr.Row():
        columns = {
            "text_column": gr.Dropdown([], multiselect=True, label="Columns to rewrite"),
            "spans_column": gr.Dropdown([], multiselect=True, label="Offsets to keep right"),
            "label_column": gr.Dropdown([], multiselect=True, max_choices=1, label="Class to keep"),
            "columns": gr.Dropdown([], multiselect=True, label="Columns to write, if not all"),
            "subject_column": gr.Dropdown([], multiselect=True, max_choices=1, label="For share: whom a row is about"),
        }
    with gr.Row():
        goal, rate, phrases, surrogates = goal_controls(has_labels=True)
        count = gr.Number(1, label="New rows for each row", precision=0)
        per_class = gr.Number(0, label="Or balance: rows in each class", precision=0, minimum=0)
    with gr.Row():
        preview_button, run_button = gr.Button("Preview"), gr.Button("Run", variant="primary")
    shown, download = result_box(), gr.File(label="The synthetic corpus", visible=False, interactive=False)
    report_button, report, command = gr.Button("Make a report", visible=False), result_box(), command_box()
    finished, hidden = gr.State(None), gr.update(visible=False)
    cleared = {shown: "", download: hidden, report_button: hidden, report: "", command: "", finished: None}

    def guess_columns(path: str | None) -> dict[Any, Any]:
        return dict(zip(columns.values(), _choices(path), strict=True)) if path else {}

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
    ) -> Any:
        if not path:
            raise InputError("Upload a file first.")
        chosen: dict[str, Any] = {
            "text_column": texts,
            "spans_column": spans,
            "label_column": label[0] if label else None,
            "columns": written,
            "subject_column": subject[0] if subject and goal == "share" else None,
        }
        chosen |= {"goal": goal != RewriteSettings.goal and goal, "phrases": phrases}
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
        notice = session.notice(summary.describe_preview(found, seconds))
        return {shown: markup.table(["Row", "Text"], cells) + notice, command: line}

    def run(bar: Any = gr.Progress(), *values: Any) -> dict[Any, Any]:  # noqa: B008
        options, name, line = read_controls(*values)
        output = session.new_folder() / name
        found = synthesize(values[0], output, writer=session.writer, progress=session.progress(bar), **options)
        return {
            shown: session.notice(summary.describe_summary(found, name)),
            download: gr.update(value=session.allow_download(output), visible=True),
            report_button: gr.update(visible=True),
            finished: (values[0], str(output), None),
            command: line,
        }

    def make_report(files: tuple[str, str, None], bar: Any = gr.Progress()) -> dict[Any, Any]:  # noqa: B008
        page = session.new_folder() / "report.html"
        run_report(files, str(page), {}, session.model, session.report_settings, session.progress(bar))
        content = escape(session.without_folders(page.read_text(encoding="utf-8")))
        return {report: f'<iframe title="Report" sandbox srcdoc="{content}"></iframe>'}

    no_columns = {box: gr.update(choices=[], value=[]) for box in columns.values()}
    session.on([upload.upload, upload.clear], guess_columns, [upload], cleared | no_columns, "always_last")
    controls = [upload, *columns.values(), rate, count, per_class, goal, phrases, surrogates]
    session.on([preview_button.click], show_preview, controls, {shown: "", command: ""})  # keeps any download
    session.on([run_button.click], run, controls, cleared)
    session.on([report_button.click], make_report, [finished], {report: ""})


def _choices(path: str) -> list[Any]:
    """For each dropdown: the columns to choose from, and a first guess."""
    with open_reader(path, CorpusSettings()) as reader:
        names, rows = first_rows(reader)

    def words(name: str) -> int:
        cells = (row.values.get(name) for row in rows)
        return sum(len(cell.split()) for cell in cells if isinstance(cell, str) and cell[:1] not in "[{")

    offsets = list(dict.fromkeys(":".join(found.columns) for row in rows for found in find_offsets(row.values, names)))
    tagged = "tokens" in names
    text = [] if tagged else ["text"] if "text" in names else sorted(filter(words, names), key=words)[-1:]
    guesses = [(names, text), (offsets, offsets), *[(names, [])] * 3]
    return [gr.update(choices=among, value=guess) for among, guess in guesses]


def _show(item: ParsedRow, variant: Variant) -> str:
    html = ""
    for (text, spans), edits in zip(item.passages, variant.edits, strict=True):
        labelled = tuple(span for span in move_spans(spans, edits) if span.label is not None)
        html += Result(apply_edits(text, edits), tuple(edits), labelled)._repr_html_()
    return html
