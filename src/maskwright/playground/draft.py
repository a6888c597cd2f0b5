"""A pasted text or an uploaded file that is being de-identified: its findings, and what is written for them."""

import json
import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from maskwright.errors import InputError
from maskwright.jobs.corrections import Correction, Review
from maskwright.jobs.resumable import Progress
from maskwright.jobs.review import FoundText, HiddenText, find_in_file, hide_reviewed
from maskwright.playground.uploads import output_suffix
from maskwright.text.splice import apply_edits

_STEM = "deidentified"  # the uploaded file's own name may be a person's


class Source(NamedTuple):
    """An uploaded file or, without one, a pasted text."""

    file: str | None
    text: str
    encoding: str | None

    def path_in(self, folder: Path) -> str:
        """Returns the file. A pasted text is first saved as one row, under the name that messages then show."""
        if self.file:
            return self.file
        if not self.text.strip():
            raise InputError("Paste a text, or upload a file.")
        (path := folder / "Your text").write_text(json.dumps({"text": self.text}), encoding="ascii")
        return str(path)


class Written(NamedTuple):
    reviewed: Sequence[FoundText]  # the review's texts at the time
    hidden: Sequence[HiddenText]
    notes: Sequence[str]


class Draft:
    def __init__(
        self,
        source: Source,
        options: Mapping[str, Any],
        corrections: Sequence[Correction],
        folder: Path,
        progress: Progress,
    ) -> None:
        """Runs the detector, which no correction does again."""
        self.source, self._options = source, {**options, **({} if source.file else {"input_format": "jsonl"})}
        found = find_in_file(source.path_in(folder), self._options, progress)
        self.review = Review(found, options["language"], corrections)
        self.page = 0
        self._key = secrets.token_hex()  # with one key, a correction leaves the other surrogates as they were
        self._written: Written | None = None

    @property
    def written(self) -> Written | None:
        """What was last written, unless there has been a correction since."""
        return self._written if self._written and self._written.reviewed is self.review.texts else None

    def texts(self) -> Sequence[FoundText]:
        """Returns the texts with their findings. Once the file is written, those are exactly what it hides."""
        if not (written := self.written):
            return self.review.texts
        pairs = zip(written.reviewed, written.hidden, strict=True)
        return [own._replace(findings=tuple(result.findings)) for own, result in pairs]

    def write(self, scratch: Path, folder: Path, progress: Progress) -> Path | None:
        """Writes the hidden file into `folder` and returns its path, or None if a pasted text is withheld."""
        texts, path = self.review.texts, self.source.path_in(scratch)
        (key_file := scratch / "key").write_text(self._key, encoding="ascii")
        options = self._options | {"allow": self.review.allowed, "key_file": str(key_file)}
        if self.source.file:
            output = folder / (_STEM + output_suffix(path, options))
            self._written = Written(texts, *hide_reviewed(path, str(output), texts, options, progress))
            return output
        hidden, _ = hide_reviewed(path, str(scratch / "row.jsonl"), texts, options, progress)
        self._written = Written(texts, hidden, [])
        if (edits := hidden[0].edits) is None:
            return None
        (output := folder / f"{_STEM}.txt").write_bytes(apply_edits(texts[0].text, edits).encode())
        return output
