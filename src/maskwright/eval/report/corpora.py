"""Read a report's files: the real corpus, the synthetic one, and the test rows."""

from dataclasses import dataclass, replace
from typing import Any

from maskwright.config.corpus import CorpusSettings
from maskwright.errors import InputError, quote
from maskwright.io.formats import extension
from maskwright.io.provenance import Meta
from maskwright.io.records import Record, Records, read_records
from maskwright.io.rows import Source, match_column, path_of
from maskwright.io.textfile import EncodingError
from maskwright.rewrite.goals import GOALS, goals_taking
from maskwright.synthesis.settings import New
from maskwright.text.classes import LabelScheme, check_learnable

_MIN_ROWS = 10  # in each file, for --test
_COLUMNS = ("text_column", "spans_column", "tokens_column", "tags_column", "outside_tag", "offset_unit")
_LAYOUT = ("input_format", "encoding", "delimiter", "header_row", "sheet")


@dataclass(frozen=True)
class Corpora:
    original: Records
    synthetic: Records
    test: list[Record]
    recorded: dict[str, Any]  # the settings in the synthetic file's meta file

    @property
    def tagging(self) -> bool:
        return not any(row.label for row in self.test)

    @property
    def added_rows(self) -> list[Record]:
        """The synthetic rows that a student trains on."""
        return self.synthetic.rows


class CorpusFiles:
    """A flag that is not given has its value in the synthetic file's meta file."""

    def __init__(self, real: Source, synthetic: Source, test: Source | None, flags: dict[str, Any]) -> None:
        self._real, self._synthetic, self.test = real, synthetic, test
        self.meta = Meta.beside(str(path_of(synthetic)))
        recorded = self.meta.settings
        known = {name: recorded[name] for name in (*_COLUMNS, *_LAYOUT, "limit", "skip_bad") if recorded.get(name)}
        settings = CorpusSettings(**known | {name: value for name, value in flags.items() if value})
        # A name that is misread cannot be found in the other file. Only a run that hid nothing may be read as it was.
        self.settings = replace(settings, is_sensitive=not recorded or hides(recorded))
        if had_teacher(recorded) or recorded.get("goal") == New.name:  # it left out what an annotator had not accepted
            self.settings = replace(self.settings, selection="accepted")

    def read_original(self) -> Records:
        return read_records(self._real, self.settings)

    def take_label_column(self, real: Records) -> bool:
        """Reads classes from now on, if the meta file names their column or one is named `label`."""
        label = match_column(self.meta.settings.get("label_column") or "label", real.rows[0].values)
        self.settings = replace(self.settings, label_column=label)
        return bool(label)

    def read_synthetic(self, real: Records) -> Records:
        """Tries the original's encoding too, which another program may have kept."""
        file = self._synthetic
        is_one_text = real.is_document and extension(str(file)) in (".txt", ".text", ".log") and path_of(file).is_file()
        settings = replace(self._other_settings, input_format="text") if is_one_text else self._other_settings
        try:
            found = read_records(file, settings)
        except EncodingError:
            if not self.settings.encoding:
                raise
            found = read_records(file, replace(settings, encoding=self.settings.encoding))
        if not is_one_text:
            return found
        text = "\n".join(row.text for row in found.rows)
        return found._replace(rows=[Record(text, values={"text": text})])

    def read_test(self, real: Records, synthetic: Records, with_labels: bool = True) -> list[Record]:
        """Returns no rows without `--test`. With labels, all three files must have some that can be learnt."""
        if not self.test:
            return []
        test = read_records(self.test, replace(self._other_settings, selection="accepted", is_sensitive=False))
        for part in (real, synthetic, test):
            if with_labels:
                self._check_labels(part)
            if len(part.rows) < _MIN_ROWS:
                raise InputError(f"{part.name} has {len(part.rows)} rows: too few for --test, which needs {_MIN_ROWS}.")
        if (column := self.settings.label_column) and LabelScheme([row.label for row in real.rows]).quantity:
            raise InputError(f"Column {quote(column)} is a quantity, and --test needs classes or spans.")
        if with_labels and not _labels(real) & _labels(test):
            raise InputError(
                f"{test.name} has labels such as {quote(min(_labels(test)))}, and {real.name} has none of them."
            )
        return test.rows

    @property
    def _other_settings(self) -> CorpusSettings:
        """The limit and the layout describe the original file only."""
        return replace(self.settings, limit=None, **dict.fromkeys(_LAYOUT))  # type: ignore[arg-type]

    def _check_labels(self, part: Records) -> None:
        if column := self.settings.label_column:
            check_learnable([row.label for row in part.rows], f"column {quote(column)} of {part.name}")
        elif not any(row.spans for row in part.rows):
            raise InputError(f"{part.name} has no labelled spans to learn from or to test on.")


def hides(recorded: dict[str, Any]) -> bool:
    """Returns whether the run with these settings set out to hide anything."""
    hiding_goals = [New.name, *(goal.name for goal in goals_taking("detector"))]
    return recorded.get("goal") in hiding_goals or any(map(recorded.get, ("detector", "redact", "redact_regex")))


def had_teacher(recorded: dict[str, Any]) -> bool:
    return recorded.get("goal") in GOALS and GOALS[recorded["goal"]].has_teacher


def _labels(part: Records) -> set[str]:
    return {name for row in part.rows for name in row.label or [span.label for span in row.spans]}
