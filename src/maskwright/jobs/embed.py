"""`embed`: a corpus in, and out again with each row's vectors."""

from collections.abc import Iterator, Sequence
from typing import Any

from maskwright.config.corpus import CorpusSettings
from maskwright.config.model import ModelSettings
from maskwright.config.option import Settings
from maskwright.errors import OptionError, quote
from maskwright.io.corpus import CopiedCorpus, Corpus, ParsedRow
from maskwright.io.rows import Reader, Row, Sink
from maskwright.jobs.journal import Journal
from maskwright.jobs.resumable import Progress, ResumableJob
from maskwright.model.layout import read_config
from maskwright.model.metadata import vector_names

_DECIMALS = 6
_TABLES = ("csv", "tsv", "jsonl", "json", "parquet", "xlsx", "dataset")


class Embedding(ResumableJob[Settings]):
    command = "embed"
    corpus: CopiedCorpus

    def __init__(self, model: ModelSettings, files: CorpusSettings, progress: Progress) -> None:
        if model.precision == "int8":
            raise OptionError("embed runs in 'fp32' or 'bf16', not in 'int8'.")
        self._names = vector_names(model.model, read_config(model))
        super().__init__(model, Settings(), files, False, progress)
        self.row_count = self.empty = self.resumed = 0
        self._only_vectors = False

    def output_format(self, output: str, input_name: str, source_format: str) -> str:
        self._only_vectors = output.lower().endswith(".npy") and not self.files.output_format
        name = "npy" if self._only_vectors else super().output_format(output, input_name, source_format)
        if name in (*_TABLES, "npy"):
            return name
        if output == "-" and not self.files.output_format:
            return "jsonl"
        raise OptionError(f"The format {name!r} cannot hold vectors. Name the output .parquet, .jsonl, .csv or .npy.")

    def corpus_of(self, reader: Reader, sink: type[Sink]) -> Corpus:
        corpus = CopiedCorpus(reader, sink, () if self._only_vectors else self._names)
        if len(corpus.fields) > 1:
            columns = ", ".join(map(quote, corpus.rewritten_columns))
            raise OptionError(f"embed reads one column, not {columns}. Run it for each, with a --column-prefix.")
        return corpus

    def check(self) -> None:
        example = [[0.5]] * len(self._names)
        self.row_count = self.check_copied_rows(lambda item: self._row(item, example))

    def load(self, model: ModelSettings) -> dict[str, Any]:
        from maskwright.model import hardware  # imports torch, so it waits until the input is validated
        from maskwright.model.loading import revision
        from maskwright.model.sentences import Embedder

        precision, device = "bf16" if model.precision == "bf16" else "fp32", hardware.choose_device(model.device)
        if precision == "bf16" and not hardware.has_native_bf16(device):
            raise OptionError(f"This machine's {device.type} has no native 'bf16'. Leave --precision out.")
        self._embedder = Embedder(model.model, model.device, precision, model.trust_remote_code)
        return {"name": model.model, "revision": revision(model.model), "device": str(device), "precision": precision}

    def rows(self, journal: Journal | None) -> Iterator[Row]:
        for item, vectors, is_resumed in self.row_results(journal, self._embed, "embedding"):
            self.resumed += is_resumed
            self.empty += not item.passages[0].text.strip()
            yield self._row(item, vectors)

    def counts(self) -> dict[str, Any]:
        return {"rows": self.row_count, "empty": self.empty, "skipped": len(self.skipped)}

    def _embed(self, chunk: Sequence[ParsedRow]) -> list[Any]:
        columns = self._embedder([item.passages[0].text for item in chunk])
        return list(zip(*(column.double().round(decimals=_DECIMALS).tolist() for column in columns), strict=True))

    def _row(self, item: ParsedRow, vectors: Sequence[list[float]]) -> Row:
        if self._only_vectors:
            return Row(item.row.place, dict(zip(self._names, vectors, strict=True)))
        return self.corpus.with_added(item, vectors)
