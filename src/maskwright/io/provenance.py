"""Reads a meta file of any version, and tells which original row each row of a synthetic file came from."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple


def recorded_settings(record: Mapping[str, Any]) -> dict[str, Any]:
    """The settings in a meta file, a resume file or a training run's record.

    Version 1 left out the values below, which had been the only ones. Any other missing setting has its default.
    """
    settings = dict(record.get("settings", {}))
    if record.get("format_version") != 1:
        return settings
    speed = "exact" if settings.get("precision") == "fp32" else "balanced"
    return {"goal": "free", "speed": speed, "relabel": False, "recipe": "plain", **settings}


class Meta(NamedTuple):
    """The parts of a synthetic file's meta file. Each is empty if the file lacks it."""

    settings: dict[str, Any]
    model: dict[str, Any]
    counts: dict[str, Any]

    @classmethod
    def beside(cls, name: str) -> "Meta":
        with suppress(OSError, ValueError, TypeError, AttributeError):
            meta = json.loads(Path(f"{Path(name).expanduser()}.meta.json").read_bytes())
            return cls(recorded_settings(meta), dict(meta.get("model", {})), dict(meta.get("counts", {})))
        return cls({}, {}, {})

    def written(self) -> list[int] | None:
        """For each usable input row, the number of rows written for it, if the run did not write `n` for each."""
        with suppress(KeyError, AttributeError, ValueError):
            return list(map(int, self.counts["rows_written"].split()))
        return None

    def sources(self, rows: int) -> list[int | None] | None:
        """For each of the file's rows, the place of its source. None for one from `--unlabelled`.

        The whole is None if the meta file does not describe a file of this many rows.
        """
        if self.counts.get("rows_out") != rows:
            return None
        with suppress(KeyError, TypeError):
            each, withheld = self.settings["n"] + self.settings["include_original"], self.withheld()
            written = self.written() or [each - withheld[place] for place in range(self.counts["rows_in"])]
            sources: list[int | None] = [place for place, count in enumerate(written) for _ in range(count)]
            return (sources + [None] * rows)[:rows]
        return None

    def withheld(self) -> Counter[int]:
        with suppress(TypeError):
            return Counter(self.counts.get("withheld_rows", ()))
        return Counter()


def pack_written(counts: Iterable[int]) -> str:
    """The entry `rows_written` of a meta file. It is one string, since a list would take a line for each row."""
    return " ".join(map(str, counts))


def source_column(columns: Iterable[str]) -> str | None:
    """The column that `--details` added last, with any prefix."""
    return next((name for name in reversed(list(columns)) if name.endswith("source_row")), None)
