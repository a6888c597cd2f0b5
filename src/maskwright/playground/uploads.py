"""The controls for a file and its columns, and the name of the file that is made from it."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import gradio as gr

from maskwright.config.corpus import CorpusSettings
from maskwright.errors import OptionError
from maskwright.io import formats
from maskwright.io.paths import open_input
from maskwright.playground.guessing import guess_columns
from maskwright.playground.session import Session, in_page_terms, message_box

_ONE_COLUMN = ("label_column", "subject_column")
_ENCODINGS = ["utf-8", "utf-16", "cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "shift_jis", "gb18030", "big5"]


class Upload:
    """A file, with a choice of its columns for each option in `labels`, whose first is `text_column`."""

    def __init__(self, session: Session, label: str, labels: Mapping[str, str], is_sensitive: bool) -> None:
        self._session, self._is_sensitive = session, is_sensitive
        self.file = gr.File(label=label, height=140, elem_classes="uploaded")
        self._notes = message_box()
        with gr.Column(visible=False) as self._settings, gr.Row():
            self._columns = {
                name: gr.Dropdown(
                    [],
                    multiselect=True,
                    max_choices=1 if name in _ONE_COLUMN else None,
                    allow_custom_value=name == "text_column",
                    label=label,
                    min_width=220,
                )
                for name, label in labels.items()
            }
            encoding = gr.Dropdown([("automatic", ""), *_ENCODINGS], allow_custom_value=True, label="Encoding")
            skip_bad = gr.Checkbox(label="Leave out bad rows")
        self.controls = {"file": self.file, **self._columns, "encoding": encoding, "skip_bad": skip_bad}
        boxes, quiet = list(self._columns.values()), {"trigger_mode": "always_last", "show_progress": "hidden"}
        outputs = [self._notes, self._settings, encoding, *boxes]
        gr.on([self.file.upload, self.file.clear], self._open, self.file, outputs, **quiet)
        inputs = [self.file, encoding, *boxes]
        encoding.change(self._offer_columns, inputs, outputs, **quiet)
        boxes[0].input(self._follow_text, inputs, outputs, **quiet)

    def options(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Returns the options that the user has set, from the values of the `controls`."""
        chosen = {name: values[name] for name in self.controls if name != "file" and values[name]}
        return {name: value[0] if name in _ONE_COLUMN else value for name, value in chosen.items()}

    def _open(self, path: str | None) -> dict[Any, Any]:
        """Starts from the defaults, since what was chosen for another file may be wrong for this one."""
        empty = {box: gr.update(choices=[], value=[]) for box in self._columns.values()}
        empty |= {self._settings: gr.update(visible=bool(path)), self.controls["encoding"]: ""}
        return empty | self._offer_columns(path, "", *([] for _ in self._columns))

    def _follow_text(self, path: str | None, encoding: str, text: list[str], *others: list[str]) -> Any:
        """Offers the other columns again, since another text column may mean another header line."""
        updates = self._offer_columns(path, encoding, text, *others) if text else {self._notes: gr.skip()}
        return updates | {self._columns["text_column"]: gr.skip()}

    def _offer_columns(self, path: str | None, encoding: str, text: list[str], *others: list[str]) -> dict[Any, Any]:
        """Offers the file's columns, with the guesses unless a text column is chosen."""
        if not path:
            return {self._notes: ""}
        try:
            settings = CorpusSettings(encoding=encoding or None, is_sensitive=self._is_sensitive)
            found = guess_columns(path, text, settings)
        except Exception as error:
            return {self._notes: self._session.alert(error, self.controls)}
        updates = {self._notes: self._session.notice(in_page_terms(note, self.controls) for note in found.notes)}
        for (name, box), chosen in zip(self._columns.items(), [text, *others], strict=True):
            among = {"text_column": found.texts, "spans_column": found.offsets}.get(name, found.columns)
            guess = {"text_column": found.text, "spans_column": found.offsets}.get(name, [])
            value = chosen if name == "text_column" else [own for own in chosen or () if own in among]
            updates[box] = gr.update(choices=among, value=value if text else guess)
        return updates


def output_suffix(path: str, options: Mapping[str, Any]) -> str:
    """Returns the extension that keeps a file's format, or .txt for a format that is only read.

    It is always one that maskwright knows, since the end of another file's name may be a person's.
    """
    settings = CorpusSettings.among(options)
    with open_input(path) as location:
        source = formats.input_format(location, settings)
    for suffix in (formats.extension(Path(path).name), ".txt", ".json", ".yml", f".{source}"):
        with suppress(OptionError):
            if suffix and formats.output_format(f"output{suffix}", "", source, settings) == source:
                return suffix + ".gz" * path.lower().endswith(".gz")
    return ".txt"
