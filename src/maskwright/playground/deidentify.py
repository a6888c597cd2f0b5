"""The tab that finds the identifiers of a text or a file, lets the user correct them, and writes the hidden copy.

A correction is shown at once. The file is then written again, which takes longer, and which the next correction ends.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import gradio as gr

from maskwright.config.model import MACHINE_OPTIONS
from maskwright.deidentification.labels import IDENTIFIER_KINDS, PERSON
from maskwright.playground.draft import Draft, Source
from maskwright.playground.findings import corrections_html, counts_html, paginate, rows_html
from maskwright.playground.hiding import hiding_controls, hiding_options
from maskwright.playground.results import NO_DOWNLOAD, Results, Run, Updates
from maskwright.playground.session import MAX_UPLOAD_MB, Session, in_page_terms, message_box, result_box
from maskwright.playground.uploads import Upload

_COLUMNS = {
    "text_column": "Text columns",
    "subject_column": "Whom a row is about",
    "spans_column": "Offsets to keep right",
    "columns": "Columns to write, if not all",
    "copy_column": "Columns to copy as they are",
}
_INTRODUCTION = (
    "<p>Replace names, dates, numbers and other identifiers, and change nothing else. Paste a text, or upload a table, "
    f"JSON, text, a log, a Word file, a PDF or an e-mail of up to {MAX_UPLOAD_MB} MB.</p>"
)
_GUIDE = (
    "<p>Some identifiers may be missed, so read the text. To hide more, select it or type it below. "
    "To leave a finding as it is, press its label.</p>"
)
_LISTED_ROWS = 10


def tab(session: Session) -> None:
    _Tab(session)


class _Tab:
    def __init__(self, session: Session) -> None:
        self._session = session
        gr.HTML(_INTRODUCTION)
        text = gr.Textbox(label="Text to de-identify", lines=4, max_lines=10)
        self._upload = upload = Upload(session, "Or a file", _COLUMNS, is_sensitive=True)
        upload.file.change(lambda path: gr.update(visible=not path), upload.file, text, show_progress="hidden")
        with gr.Row():
            self._controls = {"text": text, **upload.controls, **hiding_controls(for_share=False)}
        with gr.Row():
            find, stop = gr.Button("Find identifiers", variant="primary"), gr.Button("Stop")
        self._status = result_box()
        with gr.Column(visible=False) as self._panel:
            gr.HTML(_GUIDE)
            with gr.Row(equal_height=True):
                self._term = gr.Textbox(label="Text to hide", max_lines=1, elem_id="term-to-hide", scale=2)
                label = gr.Dropdown(list(IDENTIFIER_KINDS), value=PERSON, label="Its label")
                hide = gr.Button("Hide it")
            self._problem = message_box()
            script = Path(__file__).with_name("review.js").read_text(encoding="utf-8")
            self._rows = gr.HTML(js_on_load=script, elem_classes="review")
            with gr.Row(equal_height=True) as self._pager:
                previous = gr.Button("Previous rows", min_width=80)
                self._page = gr.Number(1, label="Page", precision=0, min_width=80)
                following = gr.Button("Next rows", min_width=80)
            self._download = gr.File(label="The de-identified copy", visible=False, interactive=False)
        # The second is the last draft, whose corrections outlive a change of option.
        self._draft, self._earlier = gr.State(None), gr.State([])
        cleared = {self._status: "", self._panel: gr.update(visible=False), self._term: "", self._problem: ""}
        cleared |= {self._rows: "", self._pager: gr.skip(), self._page: 1, self._download: NO_DOWNLOAD}
        self._results = results = Results(session, self._controls, cleared | {self._draft: None})

        found = results.on(find.click, self._find, cleared | {self._draft: None}, [self._earlier])
        added = [self._on(event, self._add, self._term, label) for event in (hide.click, self._term.submit)]
        for event in (found, *added, self._on(self._rows.click, self._press)):
            results.follow_up(event.then, self._write, {self._status: ""}, [self._draft])
        self._on(previous.click, lambda _, draft: self._turn(draft, draft.page - 1))
        self._on(following.click, lambda _, draft: self._turn(draft, draft.page + 1))
        for event in (self._page.submit, self._page.blur):
            self._on(event, lambda _, draft, number: self._turn(draft, (number or 1) - 1), self._page)
        stop.click(session.stop, api_visibility="private")

    def _on(self, event: Any, work: Callable[..., Updates], *inputs: Any) -> Any:
        """Makes an event call `work(run, draft, *inputs)` without waiting for a job, if there is a draft."""

        def with_draft(run: Run, draft: Draft | None, *values: Any) -> Updates:
            return work(run, draft, *values) if draft else {}

        return self._results.follow_up(event, with_draft, {self._problem: ""}, [self._draft, *inputs], is_job=False)

    def _find(self, run: Run, values: dict[str, Any], earlier: list[Draft]) -> Updates:
        model, file = self._session.model, values["file"]
        options = {name: getattr(model, name) for name in ("language", *MACHINE_OPTIONS)}
        options |= hiding_options(self._session, values) | (self._upload.options(values) if file else {})
        source = Source(file, "" if file else values["text"] or "", options.get("encoding"))
        corrections = earlier[0].review.corrections if earlier and earlier[0].source == source else ()
        draft = Draft(source, options, corrections, run.new_folder(), run)
        earlier[:] = [draft]
        return {self._draft: draft, self._panel: gr.update(visible=True), **self._turn(draft, 0)}

    def _add(self, _: Run, draft: Draft, term: str | None, label: str) -> Updates:
        draft.review.add(term or "", label)
        return self._corrected(draft) | {self._term: ""}

    def _press(self, run: Run, draft: Draft) -> Updates:
        """Does what a button among the findings or the corrections stands for, unless that is gone already."""
        sent, review = run.event, draft.review
        if sent.action == "everywhere":
            review.remove_everywhere(sent.term)
        elif sent.action == "undo":
            undone = (int(sent.index), sent.term)
            review.start_over([own for index, own in enumerate(review.corrections) if (index, own.term) != undone])
        else:
            for finding in draft.texts()[int(sent.index)].findings:
                if finding.start == int(sent.start):
                    review.remove(int(sent.index), finding)
        return {} if draft.written else self._corrected(draft)

    def _corrected(self, draft: Draft) -> Updates:
        return {self._status: "", self._download: NO_DOWNLOAD, self._rows: _review_html(draft)}

    def _turn(self, draft: Draft, page: int) -> Updates:
        count = len(paginate(draft.review.texts))
        draft.page = min(max(page, 0), count - 1)
        number = gr.update(value=draft.page + 1, label=f"Page, of {count:,}")
        return {self._rows: _review_html(draft), self._page: number, self._pager: gr.update(visible=count > 1)}

    def _write(self, run: Run, draft: Draft | None) -> Updates:
        if not draft or draft.written:
            return {}
        texts = draft.review.texts
        run.is_overtaken = lambda: draft.review.texts is not texts
        output = draft.write(run.new_folder(), run.new_folder(), run)
        if not (written := draft.written):
            return {}
        status = self._session.notice(in_page_terms(note, self._controls) for note in written.notes)
        withheld = [own.row for own, result in zip(texts, written.hidden, strict=True) if result.edits is None]
        status += self._session.notice(_describe_withheld(draft, withheld), alert=True)
        download = run.offer(self._download, output) if output else {}
        return {self._status: status, self._rows: _review_html(draft), **download}


def _review_html(draft: Draft) -> str:
    texts, written = draft.texts(), draft.written
    rows = rows_html(texts, written.hidden if written else None, paginate(texts)[draft.page])
    return f"{counts_html(texts)}{rows}{corrections_html(draft.review.corrections, texts)}"


def _describe_withheld(draft: Draft, withheld: list[int]) -> list[str]:
    if not (rows := sorted(set(withheld))):
        return []
    texts = draft.review.texts
    pages = {texts[index].row: number for number, page in enumerate(paginate(texts), 1) for index in page}
    places = ", ".join(f"row {row + 1:,} on page {pages[row]:,}" for row in rows[:_LISTED_ROWS])
    places += f" and {len(rows) - _LISTED_ROWS:,} more" * (len(rows) > _LISTED_ROWS)
    return [
        f"Not in the download: {places if draft.source.file else 'your text'}. Something marked could still be read "
        "after it was replaced. Give it another label, or set “Surrogates” to label."
    ]
