"""Rewriting and detecting on texts that are all in memory, for the writer."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from maskwright.config.rewrite import RewriteSettings
from maskwright.errors import MaskwrightWarning, quote
from maskwright.model.resources import Resources
from maskwright.result import Edit, Result, Span
from maskwright.rewrite.corpus_index import CorpusIndex
from maskwright.rewrite.document import Document
from maskwright.rewrite.identifiers.loading import load_finder
from maskwright.rewrite.pipeline import TRIES_AFTER_A_LEAK, Pipeline
from maskwright.tasks.arguments import chunks, for_each_text
from maskwright.text.classes import Label

_OTHER_VARIANTS = 1 << 20  # a retry takes its draws from a variant that no caller is likely to ask for


@dataclass(frozen=True)
class Text:
    """One text of a call, with all that the caller gave for it."""

    text: str
    spans: tuple[Span, ...] = ()
    identifiers: tuple[Span, ...] | None = None  # None if the detector is to find them
    subject: str = ""
    label: Label = ()
    variant: int = 0
    exemplar: str | None = None


class Texts:
    """A call's texts, as one corpus."""

    def __init__(
        self,
        resources: Resources,
        settings: RewriteSettings,
        texts: Sequence[Text],
        one: bool,
        has_tokens: bool = False,
    ) -> None:
        self._resources, self._settings, self._texts, self.index = resources, settings, texts, CorpusIndex(settings)
        self.index.has_tokens = has_tokens
        self._chunks = list(chunks([text.text for text in texts]))
        self._rows = [
            ([(text.text, text.spans)], [found]) for text, found in zip(texts, self._identifiers(), strict=True)
        ]

        def add(i: int) -> None:
            self.index.add(self._rows[i][0], texts[i].label, self._rows[i][1], texts[i].subject)

        for_each_text(one, range(len(texts)), add)
        self.index.close()
        for row, text in zip(self._rows, texts, strict=True):
            if text.subject:
                self.index.hider.add_to_subject(self.index.hider.row(*row, text.subject))
        _warn_of_missing_labels(settings, texts)

    def hidden(self) -> list[tuple[Span, ...]]:
        return [tuple(self.index.hider.row(*row).hidden[0]) for row in self._rows]

    def rewrite(self) -> list[Result]:
        return [_withheld(i, each) if each.leaks else _result(each) for i, each in enumerate(self.documents())]

    def documents(self) -> Iterator[Document]:
        """One for each text. Where the teacher refused every attempt, it is the text unchanged."""
        pipeline, done = Pipeline(self._resources, self._settings, self.index), dict[int, Document]()
        for chunk in self._chunks:
            waiting = chunk
            for attempt in range(1 + TRIES_AFTER_A_LEAK):
                done |= {i: self._document(i, attempt) for i in waiting}
                pipeline.rewrite([done[i] for i in waiting], attempt)
                if not (waiting := [i for i in waiting if done[i].leaks or self._is_untaught(done[i])]):
                    break
            done |= {i: self._document(i, 0) for i in waiting if done[i].is_refused}
            yield from map(done.pop, chunk)

    def _is_untaught(self, document: Document) -> bool:
        """Whether the goal `train` has yet to find a variant of this text."""
        return self._settings.goal == "train" and document.can_change and (document.is_refused or not document.edits)

    def _identifiers(self) -> list[Sequence[Span]]:
        if self._settings.goal != "share" or all(text.identifiers is not None for text in self._texts):
            return [text.identifiers or () for text in self._texts]
        finder = load_finder(self._resources, self._settings)
        return [found for chunk in self._chunks for found in finder.find([self._texts[i].text for i in chunk])]

    def _document(self, i: int, attempt: int) -> Document:
        text = self._texts[i]
        (original,) = self.index.originals(*self._rows[i], text.subject)
        return Document(original, text.variant + attempt * _OTHER_VARIANTS, text.label, text.exemplar)


def _result(document: Document) -> Result:
    """With a verdict, its `label` is a `Label`, which the writer turns back into the caller's own value."""
    if verdict := document.verdict:
        return replace(document.result(), label=verdict.label, confidence=verdict.confidence)
    return document.result()


def _withheld(number: int, document: Document) -> Result:
    message = f"Text {number} is withheld, and comes back empty: every rewrite of it still held something hidden."
    warnings.warn(message, MaskwrightWarning, stacklevel=2)
    spans = tuple(Span(0, 0, span.label) for span in document.spans)
    return Result("", (Edit(0, len(document.original.text), "", ""),), spans)


def _warn_of_missing_labels(settings: RewriteSettings, texts: Sequence[Text]) -> None:
    """It is no error, since one batch of a corpus may lack a label."""
    given = (span.label for text in texts for span in text.spans if span.label is not None)
    labels = {str(one) for label in given for one in (label if isinstance(label, list | tuple) else [label])}
    for option in ("replace", "redact"):
        for label in getattr(settings, option):
            if texts and label.casefold() not in map(str.casefold, labels):
                there = (
                    f"Its labels are: {', '.join(map(quote, sorted(labels)[:30]))}." if labels else "It has no spans."
                )
                message = f"{option} names {quote(label)}, but this call has no such label, so that changes nothing."
                warnings.warn(f"{message} {there}", MaskwrightWarning, stacklevel=2)
