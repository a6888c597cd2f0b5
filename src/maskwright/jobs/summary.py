"""What a `synth` run did, as counts and in words."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from maskwright.errors import quote
from maskwright.io.corpus import ParsedRow, Variant
from maskwright.text.amounts import duration, rows

_LISTED = 10  # of the withheld rows; the meta file has them all


class Withheld(NamedTuple):
    """A row that was left out."""

    file: str
    place: str  # such as "line 7"
    label: str  # of the identifier that was still there


@dataclass
class Summary:
    """What a run of `synthesize` did. Counts cover the whole output, including the part that an earlier run made."""

    rows_in: int = 0
    rows_out: int = 0
    empty: int = 0  # input rows with no text, or only a marker such as NULL
    unchanged: int = 0  # variants that equal their source row, since no new one could be made
    skipped: int = 0
    resumed: int = 0  # input rows that an earlier run had done
    changed: float = 0.0  # the share of the variants' words that changed
    words_per_second: float = 0.0  # in this run, after loading the model
    copied_text_columns: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    short: int = 0  # input rows with text that got fewer than `n` new variants
    withheld: int = 0  # variants that were left out, since they still held something hidden
    identifiers: dict[str, int] = field(default_factory=dict)  # the mentions hidden in the input, by label
    long_runs: int = 0  # runs of more than `max_run` original words that are left
    refused: int = 0  # variants and unlabelled texts that were left out, since the teacher accepted none
    relabelled: int = 0  # variants to which the teacher gave another class than their source's
    from_unlabelled: int = 0  # real texts that the teacher labelled
    # By "classes" or "spans": the `metric`, its cross-validated `value`, a `baseline` and the number of `rows`.
    teacher_scores: dict[str, dict[str, Any]] = field(default_factory=dict)
    changed_columns: list[str] = field(default_factory=list)  # other than the texts', that had identifiers replaced
    withheld_places: list[Withheld] = field(default_factory=list)
    # For new rows: the drawn rows that each check of the filter refused, and the rows that each label lacks.
    filtered: dict[str, int] | None = None
    short_classes: dict[str, int] = field(default_factory=dict)
    privacy: Mapping[str, Any] | None = None  # `epsilon`, `delta` and what they cover
    _unchanged_empty: int = field(default=0, init=False, repr=False, compare=False)  # of `unchanged`


def describe_summary(summary: Summary, output: str) -> list[str]:
    speed = f", {summary.words_per_second:,.0f} words a second" if summary.words_per_second else ""
    written = f"{rows(summary.rows_out)} from {summary.rows_in:,} to {'standard output' if output == '-' else output}"
    hidden = (
        f"Hid {describe_identifiers(summary.identifiers)}. Some may be missed, so read the rows before you share them."
    )
    if summary.filtered is not None:
        return [f"Wrote {written}: all are new{speed}.", *_notes(summary)]
    lines = [f"Wrote {written}: {summary.changed:.0%} of the words changed{speed}."]
    return [*lines, *([hidden] if summary.identifiers else []), *_notes(summary)]


def describe_deidentified(summary: Summary, output: str) -> list[str]:
    """The summary of `deidentify`, in which a row without identifiers is meant to stay as it is."""
    nothing = [] if summary.identifiers else ["Found no identifiers. Check that the right column was read."]
    return [*describe_summary(replace(summary, unchanged=0), output), *nothing]


def describe_identifiers(counts: Mapping[str, int]) -> str:
    total, ordered = sum(counts.values()), sorted(counts, key=lambda label: (-counts[label], label))
    each = f" ({', '.join(f'{label} {counts[label]:,}' for label in ordered)})" if total else ""
    return f"{total:,} identifier{'s' * (total != 1)}{each}"


def describe_place(item: ParsedRow, variant: Variant) -> str:
    """Where a previewed row is from, and the class that the teacher gave it."""
    return f"{item.row.place}, now {', '.join(variant.label)}" if variant.label else item.row.place


def describe_preview(summary: Summary, seconds: float) -> list[str]:
    whole = f"The whole run, {rows(summary.rows_in)}, would take about {duration(seconds)}."
    return [f"Nothing was written. {whole}", *_notes(summary)]


def _notes(summary: Summary) -> list[str]:
    short = summary.short if summary.rows_out > summary.rows_in else 0  # with one variant, the unchanged rows say it
    counts = {
        "Resumed after {} that an earlier run had done.": summary.resumed,
        "Written unchanged, as no new variant could be made: {}.": summary.unchanged - summary._unchanged_empty,
        "Had fewer different variants than were asked for: {} of the input.": short,
        "Empty or marked as missing in the input, and copied: {}.": summary.empty,
        "Withheld, as something hidden was still there after every attempt: {}.": summary.withheld,
        "Skipped as bad: {}.": summary.skipped,
    }
    notes = [form.format(rows(count)) for form, count in counts.items() if count]
    for file, place, label in list(dict.fromkeys(summary.withheld_places))[:_LISTED]:
        notes.append(f"Withheld: {file}, {place}{f', for {label}' * bool(label)}.")
    if summary.long_runs:
        notes.append(f"Runs of original words that are longer than --max-run: {summary.long_runs:,}.")
    if names := ", ".join(map(quote, summary.changed_columns)):
        notes.append(f"Identifiers were also replaced in {names}. To keep a column as it is, pass --copy-column.")
    if names := ", ".join(map(quote, summary.copied_text_columns)):
        notes.append(f"Copied as they are, and may hold original text: {names}. Choose what goes out with --columns.")
    return _teacher_notes(summary) + notes + summary.notes


def _teacher_notes(summary: Summary) -> list[str]:
    notes = []
    for what, score in summary.teacher_scores.items():
        against = f", against {score['baseline']:.0f}% for the commonest label" if score["baseline"] else ""
        measure = f"{score['metric']} on the {what} of {rows(score['rows'])}"
        notes.append(f"The teacher's cross-validated {measure} is {score['value']:.0f}%{against}.")
    counts = {
        "Given another class than their source's by the teacher: {}.": summary.relabelled,
        "Real texts that the teacher labelled: {}.": summary.from_unlabelled,
        "Left out, as no new text could be made whose labels the teacher accepted: {}.": summary.refused,
    }
    return notes + [form.format(rows(count)) for form, count in counts.items() if count]
