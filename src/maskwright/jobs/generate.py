"""`generate`: a corpus in, and out again with a column that the model wrote from each row's source."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from maskwright.config.corpus import SourceSettings
from maskwright.config.decoding import GenerateSettings, LeftToRightSettings
from maskwright.config.model import ModelSettings
from maskwright.errors import InputError, OptionError, located, quote
from maskwright.io.corpus import CopiedCorpus, Corpus, ParsedRow
from maskwright.io.fields import TextField
from maskwright.io.rows import Reader, Row, Sink
from maskwright.jobs.journal import Journal
from maskwright.jobs.resumable import Progress, ResumableJob, SameRun
from maskwright.model.layout import not_a_generator, read_layout
from maskwright.result import Pass, Result

if TYPE_CHECKING:
    from maskwright.tasks.prompt import Prompt

_CHUNK_CHARACTERS, _ROW_CHARACTERS = 8000, 400  # writing a target costs about as much as reading 400 characters
_LEFT_TO_RIGHT_CHUNKS = 12  # times as large, since a batch is full only while rows are waiting to join it


@dataclass
class GenerationSummary:
    """The counts of a run. They cover the whole output, including the part that an earlier run made."""

    rows: int = 0
    empty: int = 0
    cut: int = 0
    resumed: int = 0
    notes: list[str] = field(default_factory=list)
    trace: Sequence[Pass] = ()  # of the first row that this run wrote
    references: list[tuple[str, str]] = field(default_factory=list)  # (reference, generated text)


class _SourceCorpus(CopiedCorpus):
    """A corpus whose texts are read and not rewritten. Its fields are the sources, and then the `others`."""

    def __init__(
        self, reader: Reader, sink: type[Sink], added: Sequence[str], others: Sequence[tuple[str, str]]
    ) -> None:
        """`others` has the name of each column, and the flag that named it."""
        super().__init__(reader, sink, added, ["--source-column"] * len(reader.settings.text_column))
        if not all(isinstance(field, TextField) for field in self.fields):
            raise InputError(f"{reader.name} has tokens, and a source must be text.")
        self.fields += [TextField(self.columns.require(*named), (), reader.nulls_are_empty) for named in others]

    def _text_columns(self) -> list[str]:
        return [self.added_columns["generated"]]


class Generation(ResumableJob[GenerateSettings | LeftToRightSettings]):
    command = "generate"
    corpus: CopiedCorpus

    def __init__(
        self,
        model: ModelSettings,
        options: Mapping[str, Any],
        files: SourceSettings,
        random_seed: bool,
        progress: Progress,
    ) -> None:
        """Checks the `options` of decoding. By default the sources are the columns that the model knows."""
        if not (layout := read_layout(model)):
            raise not_a_generator(model.model)
        self._options, settings = options, model.for_generate(options, layout.order)
        is_left_to_right = isinstance(settings, LeftToRightSettings)
        self._chunk_characters = _CHUNK_CHARACTERS * (_LEFT_TO_RIGHT_CHUNKS if is_left_to_right else 1)
        self._required = settings.require_column if isinstance(settings, LeftToRightSettings) else ()
        given, self._reference = files.text_column, files.reference_column
        if given and len(given) != len(layout.columns):
            trained = ", ".join(map(quote, layout.columns))
            raise OptionError(f"This model reads {trained}. Give --source-column once for each; got {len(given)}.")
        self._names, self._named = layout.columns, bool(given)
        sources = layout.columns if not given or set(given) == set(layout.columns) else given
        super().__init__(model, settings, replace(files, text_column=tuple(sources)), random_seed, progress)
        wanted = {"generated": True, "alternatives": settings.top, "score": files.details, "passes": files.details}
        wanted["trace"] = settings.trace
        self._added = [name for name, is_wanted in wanted.items() if is_wanted]
        self.summary = GenerationSummary()

    def settings_with(
        self, defaults: Mapping[str, Any], model: ModelSettings
    ) -> GenerateSettings | LeftToRightSettings:
        return GenerateSettings.from_options(self._options) if "policy" in defaults else self.settings

    def corpus_of(self, reader: Reader, sink: type[Sink]) -> Corpus:
        if not self._named and len(self._names) == 1 and reader.columns in (["text"], ["file", "text"]):
            reader.settings = replace(reader.settings, text_column=("text",))
        others = [(column, "--require-column") for column in self._required]
        others += [(self._reference, "--reference-column")] if self._reference else []
        return _SourceCorpus(reader, sink, self._added, others)

    def check(self) -> None:
        example = self._values(Result("a", alternatives=(Result("a"),)))
        self.summary.rows = self.check_copied_rows(lambda item: self._row(item, example))

    def work_of(self, item: ParsedRow) -> int:
        return _ROW_CHARACTERS + sum(len(passage.text) for passage in item.passages)

    def load(self, model: ModelSettings) -> dict[str, Any]:
        from maskwright.model.resources import Resources  # imports torch, so it waits until the input is validated
        from maskwright.tasks.generate import TargetWriter

        resources = Resources(model)
        if not (generator := resources.model.generator):
            raise not_a_generator(model.model)
        self._writer = TargetWriter(generator, resources.vocabulary, self.settings)
        return resources.describe()

    def prepare(self, scratch: Path, run: SameRun) -> None:
        """Refuses a row whose required phrases the model cannot write."""
        for item in self.items() if self._required else ():
            self._prompt(item)

    def rows(self, journal: Journal | None) -> Iterator[Row]:
        summary = self.summary
        results = self.row_results(journal, self._generate, "writing", self._chunk_characters)
        for item, values, is_resumed in results:
            summary.resumed += is_resumed
            summary.cut += values["cut"]
            summary.empty += not values["passes"]
            if self._reference:
                summary.references.append((item.passages[-1].text, values["generated"]))
            yield self._row(item, values)
        summary.notes += filter(None, [self._writer.truncation_warning(summary.cut)])

    def counts(self) -> dict[str, Any]:
        return {
            "rows": self.summary.rows,
            "empty": self.summary.empty,
            "cut": self.summary.cut,
            "skipped": len(self.skipped),
        }

    def _prompt(self, item: ParsedRow) -> "Prompt":
        texts = [passage.text for passage in item.passages]
        source, required = dict(zip(self._names, texts, strict=False)), texts[len(self._names) :][: len(self._required)]
        with located(f"{self.corpus.reader.name}, {item.row.place}"):
            return self._writer.prepare(source, required=required)

    def _generate(self, chunk: Sequence[ParsedRow]) -> list[dict[str, Any]]:
        prompts = list(map(self._prompt, chunk))
        results = self._writer.generate(prompts)
        self.summary.trace = self.summary.trace or results[0].trace
        return list(map(self._values, results, (prompt.cut for prompt in prompts)))

    def _values(self, result: Result, cut: bool = False) -> dict[str, Any]:
        return {
            "generated": result.text,
            "alternatives": [other.text for other in result.alternatives],
            "score": round(result.score, 4),
            "passes": result.passes,
            "trace": [step.text for step in result.trace or [result]] if self.settings.trace else [],
            "cut": cut,
        }

    def _row(self, item: ParsedRow, values: dict[str, Any]) -> Row:
        return self.corpus.with_added(item, [values[name] for name in self._added])
