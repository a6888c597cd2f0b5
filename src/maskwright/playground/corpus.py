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
from maskwright.io.corpus import Item, Variant
from maskwright.io.offsets import find_offsets
from maskwright.io.records import reader_of
from maskwright.io.tables import first_rows
from maskwright.jobs import summary
from maskwright.jobs.synth import preview, synthesize
from maskwright.playground.session import MAX_UPLOAD_MB, Session, command_box, result_box
from maskwright.result import Result
from maskwright.text.splice import apply_edits, move_spans

_PREVIEWED = 3


def tab(desk: Session) -> None:
    gr.HTML(
        f"<p>CSV, JSON Lines, Parquet, xlsx, CoNLL or text, up to {MAX_UPLOAD_MB} MB. The command takes any size.</p>"
    )
    upload = gr.File(label="Your corpus", height=160, elem_classes="uploaded")
    with gr.Row():
        columns = {
            "text_column": gr.Dropdown([], multiselect=True, label="Columns to rewrite"),
            "spans_column": gr.Dropdown([], multiselect=True, label="Offsets to keep right"),
            "label_column": gr.Dropdown([], multiselect=True, max_choices=1, label="Class to keep"),
        }
    with gr.Row():
        rate = gr.Slider(0, 1, RewriteSettings.rate, step=0.05, label="Share of each text's words to mask")
        count = gr.Number(1, label="New rows for each row", precision=0)
    with gr.Row():
        previewing, running = gr.Button("Preview"), gr.Button("Run", variant="primary")
    shown, download = result_box(), gr.File(label="The synthetic corpus", visible=False, interactive=False)
    reporting, report, command = gr.Button("Make a report", visible=False), result_box(), command_box()
    finished, hidden = gr.State(None), gr.update(visible=False)
    nothing = {shown: "", download: hidden, reporting: hidden, report: "", command: "", finished: None}

    def choose(path: str | None) -> dict[Any, Any]:
        return dict(zip(columns.values(), _choices(path), strict=True)) if path else {}

    def job(path: str | None, texts: list[str], spans: list[str], label: list[str], rate: float, n: int) -> Any:
        if not path:
            raise InputError("Upload a file first.")
        options: dict[str, Any] = {
            "text_column": texts,
            "spans_column": spans,
            "label_column": next(iter(label or ()), None),
        }
        name = f"synthetic-{Path(path).name}"
        options = {name: value for name, value in options.items() if value} | {"rate": rate, "n": n}
        return options, name, desk.command(["synth", f"./{Path(path).name}", "-o", name], options)

    def look(bar: Any = gr.Progress(), *values: Any) -> dict[Any, Any]:  # noqa: B008
        options, _, line = job(*values)
        rows, seconds, found = preview(values[0], _PREVIEWED, desk.progress(bar), desk.writer, **options)
        cells = [
            (markup.plain(item.row.place), _show(item, variant)) for item, variants in rows for variant in variants
        ]
        return {
            shown: markup.table(["Row", "Text"], cells) + desk.notice(summary.describe_preview(found, seconds)),
            command: line,
        }

    def run(bar: Any = gr.Progress(), *values: Any) -> dict[Any, Any]:  # noqa: B008
        options, name, line = job(*values)
        output = desk.new_folder() / name
        found = synthesize(values[0], output, writer=desk.writer, progress=desk.progress(bar), **options)
        return {
            shown: desk.notice(summary.describe_summary(found, name)),
            download: gr.update(value=desk.offer(output), visible=True),
            reporting: gr.update(visible=True),
            finished: (values[0], str(output), None),
            command: line,
        }

    def measure(files: tuple[str, str, None], bar: Any = gr.Progress()) -> dict[Any, Any]:  # noqa: B008
        page = desk.new_folder() / "report.html"
        run_report(files, str(page), {}, desk.model, desk.reporting, desk.progress(bar))
        content = escape(desk.without_folders(page.read_text(encoding="utf-8")))
        return {report: f'<iframe title="Report" sandbox srcdoc="{content}"></iframe>'}

    unchosen = {box: gr.update(choices=[], value=[]) for box in columns.values()}
    desk.on([upload.upload, upload.clear], choose, [upload], nothing | unchosen, "always_last")
    controls = [upload, *columns.values(), rate, count]
    desk.on([previewing.click], look, controls, {shown: "", command: ""})  # a finished run stays on offer
    desk.on([running.click], run, controls, nothing)
    desk.on([reporting.click], measure, [finished], {report: ""})


def _choices(path: str) -> list[Any]:
    """For each of the three lists: the file's columns, and a guess among them."""
    with reader_of(path, CorpusSettings()) as reader:
        names, rows = first_rows(reader)

    def words(name: str) -> int:
        return sum(
            len(cell.split()) for row in rows if isinstance(cell := row.values.get(name), str) and cell[:1] not in "[{"
        )

    offsets = list(dict.fromkeys(":".join(found.columns) for row in rows for found in find_offsets(row.values, names)))
    tagged = "tokens" in names
    text = [] if tagged else ["text"] if "text" in names else sorted(filter(words, names), key=words)[-1:]
    return [gr.update(choices=among, value=guess) for among, guess in ((names, text), (offsets, offsets), (names, []))]


def _show(item: Item, variant: Variant) -> str:
    results = (
        Result(
            apply_edits(text, edits), tuple(edits), tuple(s for s in move_spans(spans, edits) if s.label is not None)
        )
        for (text, spans), edits in zip(item.passages, variant.edits, strict=True)
    )
    return "".join(result._repr_html_() for result in results)
