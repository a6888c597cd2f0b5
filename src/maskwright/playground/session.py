"""What the tabs share: the model, a folder to work in, and one way to show a message."""

import re
import shlex
import shutil
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import gradio as gr

from maskwright import markup
from maskwright.config.evaluation import ReportSettings
from maskwright.config.model import DEFAULT_MODELS, ModelSettings
from maskwright.config.training import LEFT_TO_RIGHT
from maskwright.errors import MaskwrightError
from maskwright.writer import Writer, resources_of

MAX_UPLOAD_MB = 50
_VERBS = {"Pass ": "Set ", "pass ": "set "}


class Session:
    def __init__(self, model: ModelSettings, report_settings: ReportSettings, folder: Path) -> None:
        self.model, self.report_settings, self.writer, self._folder = model, report_settings, Writer(model), folder
        generator = resources_of(self.writer).model.generator
        self.source_columns = list(generator.layout.columns) if generator else []
        self.writes_left_to_right = bool(generator and generator.layout.order == LEFT_TO_RIGHT)
        self.downloads: set[str] = set()  # the only files that the server may send
        self.closed = self.is_stopping = False

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._folder))

    def delete_download(self, path: Path) -> None:
        """Stops serving a file, and deletes its folder, which has the side files of its run too."""
        self.downloads.discard(str(path))
        shutil.rmtree(path.parent, ignore_errors=True)

    def stop(self) -> None:
        self.is_stopping = True

    def without_folders(self, text: str) -> str:
        """Remove the temporary folders from paths, so that messages read as on the command line."""
        return re.sub(rf"{re.escape(str(self._folder))}[/\\]\w+[/\\]", "", text)

    def notice(self, lines: Iterable[str], alert: bool = False) -> str:
        text = self.without_folders("\n".join(lines))
        role = "alert" if alert else "status"
        return f'<div class="notice" role="{role}">{markup.block(markup.escaped(text))}</div>' if text else ""

    def alert(self, error: Exception, controls: Mapping[str, Any]) -> str:
        cause = f"Error: {error}" if isinstance(error, MaskwrightError) else f"Unexpected error: {error!r}"
        return self.notice([in_page_terms(cause, controls)], alert=True)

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


def in_page_terms(message: str, controls: Mapping[str, Any]) -> str:
    """Returns the message with each flag replaced by its control's label, and a note on flags that have none."""
    lacking = []

    def control(match: re.Match[str]) -> str:
        if (name := match[2].replace("-", "_")) in controls:
            return f"{_VERBS.get(match[1], '')}“{controls[name].label}”"
        lacking.append(f"--{match[2]}")
        return match[0]

    message = re.sub(r"(\b[Pp]ass )?(?<![\w'-])--([a-z][a-z-]*)", control, message)
    flags = " or ".join(dict.fromkeys(lacking))
    return f"{message} This tab has no {flags}: use the command line for that." if lacking else message


def result_box() -> Any:
    return gr.HTML(elem_classes="shown", min_height=60)


def message_box() -> Any:
    """Returns a box that takes no room until it has a notice."""
    return gr.HTML(elem_classes="message")


def command_box() -> Any:
    return gr.Textbox(label="The same from the command line", interactive=False, buttons=["copy"], max_lines=6)
