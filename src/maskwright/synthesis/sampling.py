"""Draws rows from a trained writer, passage by passage. Of a few samples, the one that reads best is taken."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from maskwright.config.decoding import LeftToRightSettings
from maskwright.model.backbones import LoadedModel
from maskwright.model.generators import LeftToRightGenerator
from maskwright.synthesis.corpus import TextRow
from maskwright.synthesis.faults import Fault
from maskwright.synthesis.fluency import Fluency, repetition
from maskwright.synthesis.keywords import Hint, Keywords
from maskwright.synthesis.passages import read_passage, source_of, with_keywords
from maskwright.synthesis.quotas import Draw
from maskwright.synthesis.record import WriterRecord
from maskwright.synthesis.settings import New
from maskwright.tasks.generate import TargetWriter
from maskwright.text.languages import get_language
from maskwright.text.seeds import text_key

SAMPLES, TOP_P = 3, 0.95
_TRIES = 3  # at each later passage of a long row

FaultOf = Callable[[str], Fault | None]


class Start(NamedTuple):
    """What the samples of one passage are written from."""

    source: str
    opening: str  # their first word, or ""
    variant: int


class PassageWriter:
    def __init__(self, model: LoadedModel, decoding: LeftToRightSettings) -> None:
        assert isinstance(model.generator, LeftToRightGenerator)
        self._writer = TargetWriter(model.generator, model.vocabulary, decoding)
        self._vocabulary, self._longest = model.vocabulary, model.generator.layout.max_length

    def write(self, starts: Sequence[Start]) -> list[list[str]]:
        """Returns each start's samples, the likeliest first, without those that were cut off."""
        prompts = [
            self._writer.prepare(source, variant)._replace(opening=self._vocabulary.encode_whole(opening))
            for source, opening, variant in starts
        ]
        results = self._writer.generate(prompts)
        return [[own.text for own in result.alternatives if own.passes <= self._longest] for result in results]


@dataclass
class _Unfinished:
    draw: Draw
    passages: list[str] = field(default_factory=list)
    tries: int = 0  # at the next passage


class RowSampler:
    def __init__(
        self, model: LoadedModel, record: WriterRecord, keywords: Keywords | None, fluency: Fluency, settings: New
    ) -> None:
        decoding = LeftToRightSettings(
            temperature=settings.temperature, top_p=TOP_P, beams=SAMPLES, top=SAMPLES, seed=settings.seed
        )
        self.writer = PassageWriter(model, decoding)
        self._record, self._keywords, self._fluency = record, keywords, fluency
        self._language = get_language(settings.language)

    def sample(self, draws: Sequence[Draw], fault_of: FaultOf) -> list[Sequence[TextRow] | Fault]:
        """Returns each draw's fault, or its candidates: rows that differ in their last passage, the best first.

        A sample in which `fault_of` finds a fault is passed over.
        """
        done: dict[Draw, Sequence[TextRow] | Fault] = {}
        rows = [_Unfinished(draw) for draw in draws]
        while rows:
            for row, passages in zip(rows, self._next_passages(rows, fault_of), strict=True):
                if isinstance(passages, Fault):
                    row.tries += 1
                    if row.tries >= _TRIES or not row.passages:
                        done[row.draw] = passages
                elif self._goes_on(row, passages[0]):
                    row.passages, row.tries = [*row.passages, read_passage(passages[0])[0]], 0
                else:
                    ends = (self._ended(row, own) for own in passages if not self._goes_on(row, own))
                    done[row.draw] = list(filter(None, ends))
            rows = [row for row in rows if row.draw not in done]
        return [done[draw] for draw in draws]

    def _next_passages(self, rows: Sequence[_Unfinished], fault_of: FaultOf) -> list[Sequence[str] | Fault]:
        """Returns each row's samples that have no fault, the best first, or else the fault of its likeliest."""
        samples = zip(rows, self.writer.write(list(map(self._start, rows))), strict=True)
        faults = [{text: self._fault(row, text, fault_of) for text in own} for row, own in samples]
        sound = [[text for text, fault in own.items() if not fault] for own in faults]
        return [
            texts or next(filter(None, own.values()), Fault.ILL_FORMED)
            for texts, own in zip(self._ranked(sound), faults, strict=True)
        ]

    def _ranked(self, samples: Sequence[Sequence[str]]) -> list[list[str]]:
        """Sorts each row's samples: the least repetitive first and, among equals, the most fluent."""
        rivals = {text: self._words(text) for own in samples if len(own) > 1 for text in own}
        scored = zip(rivals.items(), self._fluency(list(rivals.values())), strict=True)
        keys = {text: (repetition(words, self._language), -fluency) for (text, words), fluency in scored}
        return [sorted(own, key=lambda text: keys.get(text, ())) for own in samples]

    def _goes_on(self, row: _Unfinished, passage: str) -> bool:
        return read_passage(passage)[1] and len(row.passages) + 1 < self._record.most_passages

    def _ended(self, row: _Unfinished, passage: str) -> TextRow | None:
        """Returns the row that ends with this passage, unless the notation of its spans is broken."""
        read = self._record.inline.read("".join([*row.passages, read_passage(passage)[0]]).strip())
        return TextRow(*read, row.draw.label) if read else None

    def _fault(self, row: _Unfinished, passage: str, fault_of: FaultOf) -> Fault | None:
        is_readable = self._goes_on(row, passage) or self._ended(row, passage)
        return fault_of(self._words(passage)) if is_readable else Fault.ILL_FORMED

    def _words(self, passage: str) -> str:
        return self._record.inline.without_markup(read_passage(passage)[0]).strip()

    def _start(self, row: _Unfinished) -> Start:
        hint = self._keywords.for_draw(row.draw) if self._keywords and not row.passages else Hint()
        source = source_of(self._record.name_of(row.draw.label), len(row.passages), "".join(row.passages))
        variant = text_key(row.tries, repr(row.draw.label), row.draw.number)
        return Start(with_keywords(source, hint.keywords), hint.opening, variant)
