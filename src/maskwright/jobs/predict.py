"""`predict`: a corpus in, and out again with what a trained model predicts for each row."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from maskwright.config.corpus import CorpusSettings
from maskwright.config.model import ModelSettings
from maskwright.config.option import Settings
from maskwright.errors import InputError, OptionError, located, quote
from maskwright.io.columns import Columns
from maskwright.io.corpus import CopiedCorpus, Corpus, ParsedRow
from maskwright.io.fields import TokenField
from maskwright.io.rows import Reader, Row, Sink
from maskwright.io.tables import first_rows
from maskwright.jobs.journal import Journal
from maskwright.jobs.resumable import Progress, ResumableJob
from maskwright.model.layout import read_config
from maskwright.model.task_record import TaskRecord, kind_of
from maskwright.result import Span
from maskwright.text.classes import read_label
from maskwright.text.tagging import tag_names, to_tags


@dataclass
class PredictionSummary:
    rows: int = 0
    empty: int = 0
    resumed: int = 0
    notes: list[str] = field(default_factory=list)
    answers: list[tuple[Any, Any]] = field(default_factory=list)  # predicted and true, for each labelled row


class Predicting(ResumableJob[Settings]):
    command = "predict"
    corpus: CopiedCorpus

    def __init__(self, model: ModelSettings, files: CorpusSettings, progress: Progress) -> None:
        config = read_config(model)
        self.kind, self._record = kind_of(model.model, config), TaskRecord.of(model.model, config)
        self.several = config.get("problem_type") == "multi_label_classification"
        self.classes = [str(name) for name in (config.get("id2label") or {0: "LABEL_0"}).values()]
        if self.kind == "tag" and files.label_column:
            raise OptionError(f"{model.model!r} is a tagger, so it is scored on --spans-column, not --label-column.")
        super().__init__(model, Settings(), files, False, progress)
        self.summary = PredictionSummary()

    def corpus_of(self, reader: Reader, sink: type[Sink]) -> Corpus:
        """Opens the corpus. A column that no flag names is the one that the model was trained on, if it is there."""
        files, record, columns = reader.settings, self._record, Columns(reader, first_rows(reader)[0])

        def present(names: Any) -> tuple[str, ...]:
            return tuple(names) if all(map(columns.get, names)) else ()

        texts = files.text_column or (() if files.tokens_column else present(record.text_columns))
        files = replace(files, text_column=texts)
        if self.kind != "tag":
            labels = present([record.label_column or "label"])
            files = replace(files, label_column=files.label_column or next(iter(labels), None))
        elif not (files.spans_column or files.tokens_column or files.tags_column):
            files = replace(files, spans_column=present(record.spans_columns))
        reader.settings = files
        corpus = CopiedCorpus(reader, sink, ("predicted", "confidence"))
        most = 1 if self.kind == "tag" else len(record.text_columns) or 2
        if not len(record.text_columns) <= len(corpus.fields) <= most:
            trained = " and ".join(map(quote, record.text_columns)) or f"at most {most} of the columns"
            raise OptionError(f"This model reads {trained}. Give --text-column once for each.")
        return corpus

    def check(self) -> None:
        def example(item: ParsedRow) -> Row:
            if self.kind == "regress" and item.label:
                with located(f"{self.corpus.reader.name}, {item.row.place}"):
                    _quantity(item)
            value = self._record.values.get(self.classes[0], self.classes[0])
            values = {"tag": [[0, 0, "a", 0.5]], "regress": 0.5, "classify": [value] if self.several else value}
            return self._row(item, values[self.kind], 0.5)

        self.summary.rows = self.check_copied_rows(example)

    def load(self, model: ModelSettings) -> dict[str, Any]:
        from maskwright.model.loading import revision  # imports torch, so it waits until the input is validated
        from maskwright.model.predictor import Predictor

        self._predictor = Predictor.load(model.model, model.device, model.trust_remote_code)
        device = self._predictor.device
        return {"name": model.model, "revision": revision(model.model), "device": device, "precision": "fp32"}

    def rows(self, journal: Journal | None) -> Iterator[Row]:
        summary = self.summary
        for item, stored, is_resumed in self.row_results(journal, self._predict, "predicting"):
            summary.resumed += is_resumed
            yield self._counted_row(item, stored)
        if cut := self._predictor.truncated:
            summary.notes.append(f"Pairs of texts that were too long for the model, and lost their ends: {cut:,}.")

    def counts(self) -> dict[str, Any]:
        return {"rows": self.summary.rows, "empty": self.summary.empty, "skipped": len(self.skipped)}

    def _predict(self, chunk: list[ParsedRow]) -> list[list[Any]]:
        """Returns, for each row, its value and confidence as the resume file holds them."""
        made = []
        for item, found in zip(chunk, self._predictor([[text for text, _ in i.passages] for i in chunk]), strict=True):
            value, confidence = found.value, found.rounded_confidence
            if self.kind == "tag":
                spans = zip(value, found.shares, strict=True)
                value = [[span.start, span.end, span.label, round(own, 4)] for span, own in spans]
            made.append([[] if self.kind == "tag" else None, None] if _is_empty(item) else [value, confidence])
        return made

    def _counted_row(self, item: ParsedRow, stored: list[Any]) -> Row:
        value, confidence = stored
        self.summary.empty += _is_empty(item)
        if item.row.is_accepted and not _is_empty(item) and (answer := self._answer(item, value)):
            self.summary.answers.append(answer)
        return self._row(item, value, confidence)

    def _answer(self, item: ParsedRow, value: Any) -> tuple[Any, Any] | None:
        if self.kind == "tag":
            true = [(s.start, s.end, str(s.label)) for s in item.passages[0].spans if s.label is not None]
            return ([tuple(span[:3]) for span in value], true) if self.corpus.fields[0].columns[1:] else None
        if self.several and self.corpus.label_column:
            return read_label(value), item.label
        if not item.label:
            return None
        return (value, _quantity(item)) if self.kind == "regress" else (read_label(value)[0], ", ".join(item.label))

    def _row(self, item: ParsedRow, value: Any, confidence: float | None) -> Row:
        corpus, (text, _), first = self.corpus, item.passages[0], self.corpus.fields[0]
        if self.kind == "tag" and isinstance(first, TokenField):
            spans, labels = [Span(*span[:3]) for span in value], sorted({span[2] for span in value})
            names = tag_names(labels)
            value = [names[tag] for tag in to_tags(first.sentence(item.row.values).ranges, spans, labels)]
        elif self.kind == "tag":
            value = [
                {"start": a, "end": b, "label": name, "text": text[a:b], "confidence": p} for a, b, name, p in value
            ]
        return corpus.with_added(item, (value, confidence))


def _is_empty(item: ParsedRow) -> bool:
    return not any(text.strip() for text, _ in item.passages)


def _quantity(item: ParsedRow) -> float:
    try:
        return float(", ".join(item.label))
    except ValueError:
        raise InputError(f"This model predicts a number, but the label is {quote(item.label[0])}.") from None
