"""Runs a tab's work, and keeps its results true to its controls: any change of a control clears them.

Events may reach the server late and out of order, so the browser stamps each with its own clock. A result is stale if
a control changed after the click that asked for it.
"""

import shutil
import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import gradio as gr

from maskwright.errors import MaskwrightError, MaskwrightWarning
from maskwright.playground.session import Session, in_page_terms

Updates = dict[Any, Any]  # a value for each component
NO_DOWNLOAD = gr.update(value=None, visible=False)


class _Stopped(MaskwrightError):
    pass


@dataclass
class _Visit:
    """The state of one tab in one browser window."""

    values: dict[str, Any] | None = None  # of the controls, for the results that are shown
    asked_at: float = 0.0
    changed_at: float = 0.0
    downloads: dict[Any, Path] = field(default_factory=dict)  # by component


class Run:
    """One call of a tab's work. It is the job's `progress`, and ends the job once that is stopped or stale."""

    def __init__(self, session: Session, visit: _Visit, asked_at: float, bar: Any, event: Any) -> None:
        self._session, self._visit, self.asked_at, self._bar = session, visit, asked_at, bar
        self.event = event  # what a script of the page has sent
        self.is_overtaken: Callable[[], bool] = lambda: False  # the work may have its own reason to be out of date
        self.folders: list[Path] = []
        self.downloads: dict[Any, Path] = {}
        self._state, self._batches = ("", 0, 0), 0

    @property
    def is_stale(self) -> bool:
        return self.asked_at < self._visit.changed_at or self.is_overtaken()

    def new_folder(self) -> Path:
        """Returns a folder that lasts until the run ends or, if it has a download, until that is cleared."""
        self.folders.append(self._session.new_folder())
        return self.folders[-1]

    def offer(self, box: Any, path: Path) -> Updates:
        """Returns the update that shows a file for download."""
        self.downloads[box] = path
        return {box: gr.update(value=str(path), visible=True)}

    def __call__(self, stage: str, done: int, total: int) -> None:
        if self._session.closed or self._session.is_stopping or self.is_stale:
            raise _Stopped
        self._state = stage, done, total
        if done and total:
            self._bar(done / total, stage.capitalize())
        else:  # a share is known only after the first chunk, and a small file is one chunk
            self._bar((self._batches, None), stage.capitalize(), unit="batches")

    def tick(self) -> None:
        self._batches += 1
        self(*self._state)


Work = Callable[..., Updates]


class Results:
    """The results of one tab.

    `controls` has every input, by the name of its option. `cleared` has every output, with its empty value.
    """

    def __init__(self, session: Session, controls: Mapping[str, Any], cleared: Updates) -> None:
        self._session, self._controls, self._cleared = session, controls, cleared
        self._visit, self._clock, self._lock = gr.State(_Visit()), gr.Number(0, visible=False), threading.Lock()
        self._clearing = {
            "fn": self._clear_if_stale,
            "inputs": [self._clock, self._visit],
            "outputs": list(cleared),
            # It must not wait for the run that it ends. Also, an answer from Gradio's queue can be held back if its
            # event came just as the previous one ended.
            "queue": False,
            "trigger_mode": "multiple",
            "show_progress": "hidden",
        }
        gr.on([control.change for control in controls.values()], js=_stamping(2), **self._clearing)

    def on(self, event: Any, work: Work, defaults: Updates, states: Sequence[Any] = ()) -> Any:
        """Makes an event call `work(run, values, *states)`, one job at a time, and show the updates that it returns.

        `values` are the controls' by name. `defaults` has the outputs that the work sets, each with its value after an
        error. The first is HTML, and shows the messages. Returns the event that follows.
        """
        count = len(self._controls)

        def with_values(run: Run, *given: Any) -> Updates:
            return work(run, dict(zip(self._controls, given[:count], strict=True)), *given[count:])

        return self._listen(event, with_values, defaults, [*self._controls.values(), *states], True, True)

    def follow_up(self, event: Any, work: Work, defaults: Updates, inputs: Sequence[Any], is_job: bool = True) -> Any:
        """Like `on`, for `work(run, *inputs)` that goes on from a result. Unless it is a job, it waits for none."""
        return self._listen(event, work, defaults, inputs, False, is_job)

    def _listen(
        self, event: Any, work: Work, defaults: Updates, inputs: Sequence[Any], is_new: bool, is_job: bool
    ) -> Any:
        def call(now: float, visit: _Visit, sent: gr.EventData, bar: Any = gr.Progress(), *given: Any) -> Updates:  # noqa: B008
            run = Run(self._session, visit, now if is_new else visit.asked_at, bar, sent)
            values = dict(zip(self._controls, given, strict=False)) if is_new else visit.values
            updates = {} if run.is_stale else self._attempt(lambda: work(run, *given), defaults, is_job)
            return self._publish(run, visit, values, updates)

        return event(
            call,
            [self._clock, self._visit, *inputs],
            list(self._cleared),
            js=_stamping(2 + len(inputs)),
            concurrency_id="model" if is_job else "corrections",
            trigger_mode="once" if is_new else "multiple",
            show_progress="full" if is_job else "hidden",
            show_progress_on=next(iter(defaults)),
        ).then(**self._clearing)  # a control may have changed while the result was on its way

    def _attempt(self, work: Callable[[], Updates], defaults: Updates, is_job: bool) -> Updates:
        """Returns the work's updates with its warnings, or else the defaults with its error."""
        session, shown = self._session, next(iter(defaults))
        session.is_stopping &= not is_job
        # Catching warnings is not safe in two threads at once, and only jobs run one at a time.
        catching = warnings.catch_warnings(record=True, action="always", category=MaskwrightWarning)
        with catching if is_job else nullcontext([]) as caught:
            try:
                updates = work()
            except _Stopped:
                return defaults | {shown: session.notice(["Stopped. Nothing was written."])}
            except Exception as error:
                return defaults | {shown: session.alert(error, self._controls)}
        warned = {f"Warning: {warning.message}" for warning in caught if warning.category is MaskwrightWarning}
        notice = session.notice(in_page_terms(line, self._controls) for line in sorted(warned))
        return updates and defaults | updates | {shown: updates.get(shown, "") + notice}

    def _publish(self, run: Run, visit: _Visit, values: dict[str, Any] | None, updates: Updates) -> Updates:
        """Returns what to show after a run, and deletes the files that will not be shown."""
        with self._lock:
            if run.is_stale:
                updates, run.downloads = self._stale_results(visit), {}
            else:
                updates = ({} if values == visit.values else self._cleared) | updates
                self._delete_downloads(visit, updates)
                visit.values, visit.asked_at = values, run.asked_at
                visit.downloads |= run.downloads
                self._session.downloads.update(map(str, run.downloads.values()))
        for folder in set(run.folders) - {path.parent for path in run.downloads.values()}:
            shutil.rmtree(folder)
        return self._for_gradio(updates)

    def _clear_if_stale(self, changed_at: float, visit: _Visit) -> Updates:
        with self._lock:
            visit.changed_at = max(visit.changed_at, changed_at)
            return self._for_gradio(self._stale_results(visit))

    def _stale_results(self, visit: _Visit) -> Updates:
        """Returns the updates that clear the results if they are stale, and deletes their downloads."""
        updates = self._cleared if visit.values is not None and visit.asked_at < visit.changed_at else {}
        self._delete_downloads(visit, updates)
        return updates

    def _delete_downloads(self, visit: _Visit, replaced: Updates) -> None:
        for box in visit.downloads.keys() & replaced.keys():
            self._session.delete_download(visit.downloads.pop(box))

    def _for_gradio(self, updates: Updates) -> Updates:
        """Returns a copy with every output. Gradio takes the value out of an update that it is given."""
        every = dict.fromkeys(self._cleared, gr.skip()) | updates
        return {box: dict(value) if isinstance(value, dict) else value for box, value in every.items()}


def _stamping(inputs: int) -> str:
    """Returns the script that puts the browser's time in the place of an event's first input."""
    return f"(...values) => [performance.now(), ...values.slice(1, {inputs})]"
