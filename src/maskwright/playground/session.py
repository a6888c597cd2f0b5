"""What the tabs share: the model, a folder to work in, and one way to show a result or an error."""

import inspect
import re
import shlex
import tempfile
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from pathlib import Path
from typing import Any

import gradio as gr

from maskwright import markup
from maskwright.config.evaluation import ReportSettings
from maskwright.config.model import DEFAULT_MODELS, ModelSettings
from maskwright.errors import MaskwrightError, MaskwrightWarning
from maskwright.rewrite.goals import GOALS
from maskwright.writer import Writer, resources_of

MAX_UPLOAD_MB = 50
_VERBS = {"Pass ": "Set ", "pass ": "set "}


class _Stopped(MaskwrightError):
    pass


class ProgressBar:
    """Shows a job's progress, and ends the job once the user has asked for that."""

    def __init__(self, session: "Session", bar: Any) -> None:
        self._session, self._bar, self._state, self._batches = session, bar, ("", 0, 0), 0

    def __call__(self, stage: str, done: int, total: int) -> None:
        if self._session.closed or self._session.is_stopping:
            raise _Stopped
        self._state = stage, done, total
        if done and total:
            self._bar(done / total, stage.capitalize())
        else:  # a share is known only after the first chunk, and a small file is one chunk
            self._bar((self._batches, None), stage.capitalize(), unit="batches")

    def tick(self) -> None:
        self._batches += 1
        self(*self._state)


class Session:
    def __init__(self, model: ModelSettings, report_settings: ReportSettings, folder: Path) -> None:
        self.model, self.report_settings, self.writer, self._folder = model, report_settings, Writer(model), folder
        generator = resources_of(self.writer).model.generator
        self.source_columns = list(generator.layout.columns) if generator else []
        self.downloads: set[str] = set()  # the only files that the server may send
        self.closed = self.is_stopping = False
        self.controls: dict[str, str] = {}  # the label of each option that the page has

    def sharing_options(self, goal: str, surrogates: str) -> dict[str, Any]:
        """Returns the options for hiding identifiers that differ from the defaults, or none if the goal hides none."""
        given = {"surrogates": surrogates == "label" and surrogates, "detector": self.report_settings.detector}
        return {name: value for name, value in given.items() if value and finds_identifiers(goal)}

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._folder))

    def allow_download(self, path: Path) -> str:
        self.downloads.add(str(path))
        return str(path)

    def progress(self, bar: Any) -> "ProgressBar":
        self.is_stopping = False
        return ProgressBar(self, bar)

    def stop(self) -> None:
        self.is_stopping = True

    def on(
        self,
        events: Sequence[Any],
        work: Callable[..., dict[Any, Any]],
        inputs: Sequence[Any],
        outputs: Mapping[Any, Any],
        trigger_mode: str = "once",
    ) -> None:
        """Makes the events call `work` with the inputs' values, one call at a time, and show the values it returns.

        `outputs` maps each to its default, also used after an error. The first is HTML, and shows the messages.
        An event that comes while the previous one is running is dropped, unless `trigger_mode` is "always_last".
        """
        shown = next(iter(outputs))

        @wraps(work)
        def guarded(*values: Any) -> dict[Any, Any]:
            with warnings.catch_warnings(record=True, action="always", category=MaskwrightWarning) as caught:
                try:
                    found = {**outputs, **work(*values)}
                except Exception as error:
                    cause = f"Error: {error}" if isinstance(error, MaskwrightError) else f"Unexpected error: {error!r}"
                    if isinstance(error, _Stopped):
                        return {**outputs, shown: self.notice(["Stopped. Nothing new was written."])}
                    return {**outputs, shown: self.notice([self._in_page_terms(cause)], alert=True)}
            warned = {f"Warning: {warning.message}" for warning in caught if warning.category is MaskwrightWarning}
            return found | {shown: found[shown] + self.notice(sorted(warned))}

        vars(guarded)["__signature__"] = inspect.signature(work)  # Gradio looks there for a progress bar
        options = {"concurrency_id": "model", "show_progress_on": shown, "trigger_mode": trigger_mode}
        gr.on(list(events), guarded, list(inputs), list(outputs), **options)

    def _in_page_terms(self, message: str) -> str:
        """Returns the message with each flag replaced by its control's label, and a note on flags that have none."""
        lacking = []

        def control(match: re.Match[str]) -> str:
            if label := self.controls.get(match[2].replace("-", "_")):
                return f"{_VERBS.get(match[1], '')}“{label}”"
            lacking.append(f"--{match[2]}")
            return match[0]

        message = re.sub(r"(\b[Pp]ass )?(?<![\w'-])--([a-z][a-z-]*)", control, message)
        flags = " or ".join(dict.fromkeys(lacking))
        return f"{message} This page has no {flags}: use the command line for that." if lacking else message

    def without_folders(self, text: str) -> str:
        """Remove the temporary folders from paths, so that messages read as on the command line."""
        return re.sub(rf"{re.escape(str(self._folder))}[/\\]\w+[/\\]", "", text)

    def notice(self, lines: Iterable[str], alert: bool = False) -> str:
        text = self.without_folders("\n".join(lines))
        role = "alert" if alert else "status"
        return f'<div class="notice" role="{role}">{markup.block(markup.escaped(text))}</div>' if text else ""

    def command(self, words: Sequence[str], options: Mapping[str, Any]) -> str:
        """Returns the shell command for these options and this model."""
        defaults = ModelSettings(language=self.model.language)
        model_options = {name: value for name, value in vars(self.model).items() if value != getattr(defaults, name)}
        model_options |= {"language": defaults.language} if defaults.model != DEFAULT_MODELS["en"] else {}
        line = ["maskwright", *words]
        for name, value in {**options, **model_options}.items():
            flag = "-n" if name == "n" else f"--{name.replace('_', '-')}"
            for item in value if isinstance(value, list) else [value]:
                if item is not None and item is not False:
                    line += [flag] if item is True else [flag, str(item)]
        return shlex.join(line)


def finds_identifiers(goal: str) -> bool:
    return GOALS[goal].takes("detector")


def result_box() -> Any:
    return gr.HTML(elem_classes="shown", min_height=60)


def command_box() -> Any:
    return gr.Textbox(label="The same from the command line", interactive=False, buttons=["copy"], max_lines=6)
