"""Checks the arguments of the writer's methods: one text or many, with values for each."""

import math
import numbers
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from maskwright.config.checks import check_integer
from maskwright.errors import InputError, MaskwrightWarning, OptionError, located, quote
from maskwright.result import Span
from maskwright.text.batches import batched
from maskwright.text.splice import check_spans, check_text

T = TypeVar("T")
Spans = Iterable[Span | Mapping[str, Any] | Sequence[Any]]  # those of one text, as a caller may give them

_CHUNK_CHARACTERS = 200_000  # texts are tokenised a chunk at a time, so that memory does not grow with their number


def as_list(given: object) -> list[Any]:
    if isinstance(given, bytes | Mapping) or not isinstance(given, Iterable) or hasattr(given, "columns"):
        raise InputError(f"Give a string, or a list or column of strings; got {type(given).__name__}: {quote(given)}.")
    return list(given)


def texts_of(given: object, null_is_empty: bool = False) -> list[str]:
    texts = [given] if isinstance(given, str) else as_list(given)
    if null_is_empty:
        texts = ["" if is_null(text) else text for text in texts]
    return for_each_text(isinstance(given, str), range(len(texts)), lambda i: check_text(texts[i]))


def is_null(value: object) -> bool:
    """Whether a value is None, or what pandas has in its place."""
    return value is None or (isinstance(value, float) and math.isnan(value)) or type(value).__name__ == "NAType"


def for_each_text(one: bool, indices: Iterable[int], work: Callable[[int], T]) -> list[T]:
    """Call `work` for each index. Unless there is only `one` text, an error names the index."""
    done = []
    for index in indices:
        with located(None if one else f"Text {index}"):
            done.append(work(index))
    return done


def per_text(name: str, values: object, count: int) -> list[Any]:
    listed = list(values) if isinstance(values, Iterable) and not isinstance(values, str | Mapping) else None
    if listed is None or len(listed) != count:
        got = quote(values) if listed is None else len(listed)
        raise OptionError(f"{name} must have one entry for each of the {count} texts; got {got}.")
    return listed


def spans_of(name: str, given: object, texts: Sequence[str], one: bool) -> list[tuple[Span, ...]]:
    listed = [given] * len(texts) if one or given is None else per_text(name, given, len(texts))
    return for_each_text(one, range(len(texts)), lambda i: check_spans(listed[i], texts[i]))


def warn_of_missing_labels(option: str, wanted: Iterable[str], spans: Sequence[Iterable[Span]]) -> None:
    """Warns of each wanted label that no text has. It is no error, since one batch of a corpus may lack a label."""
    for label in wanted if spans else ():
        if label.casefold() not in map(str.casefold, labels := labels_of(spans)):
            message = f"{option} names {quote(label)}, but this call has no such label, so that changes nothing."
            warnings.warn(f"{message} {describe_labels(labels)}", MaskwrightWarning, stacklevel=2)


def labels_of(spans: Iterable[Iterable[Span]]) -> set[str]:
    given = (span.label for own in spans for span in own if span.label is not None)
    return {str(one) for each in given for one in (each if isinstance(each, list | tuple) else [each])}


def describe_labels(labels: Collection[str]) -> str:
    return f"Its labels are: {', '.join(map(quote, sorted(labels)[:30]))}." if labels else "It has no spans."


def variants_of(variant: object, count: int) -> list[int]:
    variants = [variant] * count if isinstance(variant, numbers.Number) else per_text("variant", variant, count)
    return [check_integer("variant", value, 0) for value in variants]


def chunks(texts: Sequence[str]) -> Iterator[list[int]]:
    return batched(range(len(texts)), lambda index: len(texts[index]) + 1, _CHUNK_CHARACTERS)
