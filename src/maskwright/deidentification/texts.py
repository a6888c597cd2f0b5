"""`maskwright.deidentify` and `maskwright.detect`: the five stages, on texts that are all in memory."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, TypeVar, Unpack, overload

from maskwright.config.model import MACHINE_OPTIONS, ModelSettings
from maskwright.deidentification.audit import open_audit
from maskwright.deidentification.find.loading import load_detector
from maskwright.deidentification.labels import names_label
from maskwright.deidentification.link.entities import Entities
from maskwright.deidentification.normalise import PlainText
from maskwright.deidentification.record import Record
from maskwright.deidentification.replace.key import make_key
from maskwright.deidentification.replace.replacer import Replacer
from maskwright.deidentification.settings import DeidentifySettings, DetectSettings, RedactSettings
from maskwright.deidentification.verify.leaks import verify
from maskwright.errors import MaskwrightWarning, OptionError, OutputError, quote, quoting_nothing
from maskwright.io.paths import explain_os_errors
from maskwright.keywords import DeidentifyOptions, DetectOptions
from maskwright.result import Edit, Finding, Result, Span
from maskwright.tasks.arguments import (
    Spans,
    chunks,
    describe_labels,
    for_each_text,
    is_null,
    labels_of,
    per_text,
    spans_of,
    texts_of,
)
from maskwright.text.classes import read_label
from maskwright.text.splice import apply_edits, check_spans, move_spans

S = TypeVar("S", bound=DetectSettings)


@overload
def deidentify(  # type: ignore[overload-overlap]
    texts: str | None,
    *,
    spans: Spans | None = None,
    identifiers: Spans | None = None,
    subjects: str | int | None = None,
    audit: str | os.PathLike[str] | None = None,
    **options: Unpack[DeidentifyOptions],
) -> Result: ...
@overload
def deidentify(
    texts: Iterable[str | None],
    *,
    spans: Iterable[Spans | None] | None = None,
    identifiers: Iterable[Spans | None] | None = None,
    subjects: Iterable[Any] | None = None,
    audit: str | os.PathLike[str] | None = None,
    **options: Unpack[DeidentifyOptions],
) -> list[Result]: ...
def deidentify(
    texts: Any, *, spans: Any = None, identifiers: Any = None, subjects: Any = None, audit: Any = None, **options: Any
) -> Result | list[Result]:
    """Replace the identifiers of a text, or of each of many, and change nothing else. It will miss some.

    A name that is found in one text is hidden in all, so give a whole corpus at once. A text that cannot be made safe
    comes back empty, with a warning. None is read as an empty text.

    Args:
        spans: Your own labelled spans. They come back at their new offsets.
        identifiers: What `detect` gave, after your review. The detector reads only the texts that have None here.
        subjects: Whom each text is about. Texts with equal values get the same surrogates and date shift.
        audit: A new .csv, .tsv or .jsonl file, for a private table of each identifier and its replacement.
        options: The flags of `maskwright deidentify` for hiding and for the model, with underscores. Surrogates come
            from a secret key, which is new in each call unless `key_file` names one.
    """
    texts = "" if is_null(texts) else texts
    one, (settings, machine) = isinstance(texts, str), _settings(DeidentifySettings, options)
    key = make_key(settings.key_file)
    if audit and os.path.exists(audit):
        raise OutputError(f"The audit {quote(os.fspath(audit), 200)} exists. Remove it, or choose another name.")
    with quoting_nothing():
        records = records_of(texts_of(texts, null_is_empty=True), one, spans, identifiers, subjects)
    check_redacted_labels(records, settings)
    records = find_identifiers(records, settings, machine)
    replacer, results = prepare_replacer(records, settings, key), []
    with explain_os_errors("the audit"), open_audit(Path(audit)) if audit else nullcontext() as table:
        for number, row in enumerate(map(replacer.entities.link, records)):
            ((text, own_spans),), (edits, fault) = row.record.passages, verify(replacer, row)
            if fault:
                results.append(withheld(number, row.record, fault))
            else:
                results.append(Result(apply_edits(text, edits[0]), tuple(edits[0]), move_spans(own_spans, edits[0])))
            if table:
                table.add(number, ["text"], row, edits)
    return results[0] if one else results


@overload
def detect(texts: str | None, **options: Unpack[DetectOptions]) -> tuple[Finding, ...]: ...  # type: ignore[overload-overlap]
@overload
def detect(texts: Iterable[str | None], **options: Unpack[DetectOptions]) -> list[tuple[Finding, ...]]: ...
def detect(texts: Any, **options: Any) -> tuple[Finding, ...] | list[tuple[Finding, ...]]:
    """The identifiers that `deidentify` would hide in a text, or in each of many, in order.

    Each is a `Span` that also has a `score` and the name of its `recognizer`. A name that is found in one text is
    looked for in the others, so give a whole corpus at once.
    """
    texts = "" if is_null(texts) else texts
    settings, machine = _settings(DetectSettings, options)
    with quoting_nothing():
        records = [Record([(text, ())]) for text in texts_of(texts, null_is_empty=True)]
    records = find_identifiers(records, settings, machine)
    entities = Entities(settings, records)
    found = [tuple(entities.link(record).findings[0]) for record in records]
    return found[0] if isinstance(texts, str) else found


def records_of(texts: Sequence[str], one: bool, spans: Any, identifiers: Any, subjects: Any) -> list[Record]:
    """Checks a caller's arguments. A record has `identifiers` only if the caller gave some for it, or an empty list."""

    def listed(name: str, given: Any) -> list[Any]:
        return [given] * len(texts) if one or given is None else per_text(name, given, len(texts))

    spans = spans_of("spans", spans, texts, one)
    reviewed, people = listed("identifiers", identifiers), listed("subjects", subjects)

    def record(i: int) -> Record:
        marked = () if is_null(reviewed[i]) else [check_spans(reviewed[i], texts[i])]
        return Record([(texts[i], spans[i])], marked, " ".join(read_label(people[i])))

    return for_each_text(one, range(len(texts)), record)


def check_redacted_labels(records: Sequence[Record], settings: RedactSettings) -> None:
    """Refuses a name in `redact` that matches no label, since what it was meant for would stay."""
    labels = labels_of(spans for record in records for spans in (record.passages[0][1], *record.identifiers))
    for name in settings.redact if records else ():
        if not any(names_label(name, label) for label in labels):
            raise OptionError(f"redact names {quote(name)}, but this call has no such label. {describe_labels(labels)}")


def find_identifiers(records: Sequence[Record], settings: DetectSettings, machine: ModelSettings) -> list[Record]:
    """The records, with the detector's findings in each that had no `identifiers`."""
    if not (texts := [record.passages[0][0] for record in records if not record.identifiers]):
        return list(records)
    for_each_text(len(records) == 1, range(len(records)), lambda i: PlainText(records[i].passages[0][0]))  # its limits
    detector = load_detector(settings, machine)
    found = (own for chunk in chunks(texts) for own in detector.find([texts[i] for i in chunk]))
    return [record if record.identifiers else record._replace(identifiers=[next(found)]) for record in records]


def prepare_replacer(records: Sequence[Record], settings: RedactSettings, key: bytes) -> Replacer:
    """The replacer for these records. It needs to see beforehand only those that have a subject."""
    entities = Entities(settings, records)
    return Replacer(entities, key, (entities.link(record) for record in records if record.subject))


def withheld(number: int, record: Record, fault: str) -> Result:
    """Warns that a text is withheld, and returns the empty result that stands for it."""
    message = f"Text {number} is withheld, and comes back empty: every attempt at it still held a hidden {fault}."
    warnings.warn(message, MaskwrightWarning, stacklevel=3)
    ((text, spans),) = record.passages
    return Result("", (Edit(0, len(text), "", ""),), tuple(Span(0, 0, span.label) for span in spans))


def _settings(kind: type[S], options: Mapping[str, Any]) -> tuple[S, ModelSettings]:
    own = {name: value for name, value in options.items() if name not in MACHINE_OPTIONS}
    settings = kind.from_options(own, also=MACHINE_OPTIONS)
    machine = {name: options[name] for name in MACHINE_OPTIONS if name in options}
    return settings, ModelSettings(language=settings.language, **machine)
