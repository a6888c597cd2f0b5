"""The goal `train` draws from the writer of new rows. A variant has only its source's class and first word."""

import random
import tempfile
from collections import Counter
from collections.abc import Sequence
from typing import Any

import torch

from maskwright.config.decoding import LeftToRightSettings
from maskwright.decode.decoder import Decoder
from maskwright.model.hardware import release_memory
from maskwright.model.loading import revision
from maskwright.model.resources import Resources
from maskwright.model.vocabulary import Preceding
from maskwright.rewrite.document import Document, Region
from maskwright.rewrite.infill import NON_CONTENT_KINDS
from maskwright.rewrite.pipeline import Context
from maskwright.rewrite.teaching.teacher import Teacher, rows_within
from maskwright.synthesis.corpus import TextRow
from maskwright.synthesis.faults import Alphabet, is_ill_formed
from maskwright.synthesis.keywords import Keywords, opening_of
from maskwright.synthesis.learning import ENGLISH_WRITER, Learning, starting_model
from maskwright.synthesis.limits import FEWEST_ROWS
from maskwright.synthesis.passages import fits_one_passage, with_keywords
from maskwright.synthesis.real_rows import RealRow, wording_of
from maskwright.synthesis.record import WriterRecord
from maskwright.synthesis.sampling import TOP_P, PassageWriter, Start
from maskwright.synthesis.writing import load_writer
from maskwright.text.alignment import word_edits
from maskwright.text.languages import get_language
from maskwright.text.words import shape_of

_TEMPERATURE = 0.7  # the keywords give the variety
_MOST_CHARACTERS = 40_000  # that the writer learns from
_OWN_KEYWORD = 0.25  # the share of the variants whose keyword is a word of their source
_COMMON_WORDS, _WORDS_A_ROW, _WORDS_A_CLASS = 6000, 6, (10, 600)
_MAY_GO = ("keep", "acronym")  # the reasons to protect a word that do not hold for a whole new row


def variant_writer(context: Context, teacher: Teacher) -> "VariantWriter | None":
    """Returns a writer that has learnt the corpus's short rows, or None if they are too few."""
    short = [(text, label) for text, label in teacher.classed_rows if fits_one_passage(text)]
    sample = rows_within(short, [label for _, label in short], _MOST_CHARACTERS)
    rows = {wording_of(text): TextRow(text, (), label) for text, label in sample if text.strip()}
    return VariantWriter(context, teacher, list(rows.values())) if len(rows) >= FEWEST_ROWS else None


class VariantWriter:
    """The plan and infill stages. Most keywords are words that the corpus lacks, which is what a student gains."""

    def __init__(self, context: Context, teacher: Teacher, rows: Sequence[TextRow]) -> None:
        seed, start = context.settings.seed, starting_model(context.resources.settings)
        self._keywords = Keywords(rows, get_language(context.settings.language), rows_with_keyword=1)
        with tempfile.TemporaryDirectory(prefix="maskwright-") as folder:
            learning = Learning(start, seed, None, folder, b"", "variants", True, lambda *_: None)
            learning.from_rows(list(map(RealRow, rows)), self._keywords, "The corpus")
            record = WriterRecord.in_folder(folder)
            assert record
            decoding = LeftToRightSettings(temperature=_TEMPERATURE, top_p=TOP_P, beams=1, top=1, seed=seed)
            self._writer, self._record = PassageWriter(load_writer(start, folder).model, decoding), record
        release_memory()
        self._context, self._words = context, words_of_classes(context.resources, teacher)
        texts = [text for text, _ in teacher.classed_rows]
        self._alphabet, self._real = Alphabet(texts), set(map(wording_of, texts))

    def describe(self) -> dict[str, Any]:
        return {"name": ENGLISH_WRITER, "revision": revision(ENGLISH_WRITER)}

    def plan(self, document: Document) -> list[Region]:
        """Returns the whole text, unless it is long, has a label that was not learnt, or has a part that must stay."""
        is_free = all(span.label in _MAY_GO for span in document.analysis.protected)
        is_learnt = document.label in self._record.counts and fits_one_passage(document.text)
        return [Region(0, len(document.text))] if is_free and is_learnt and document.text.strip() else []

    def __call__(self, documents: Sequence[Document], decoder: Decoder) -> None:
        planned = [document for document in documents if document.candidates]
        starts = list(map(self._start, planned))
        written = self._context.saved(starts, lambda: self._writer.write(starts)) if starts else []
        for document, samples in zip(planned, written, strict=True):
            (candidates,) = document.candidates.values()
            candidates += [word_edits(document.text, text) for text in map(str.strip, samples) if self._is_sound(text)]

    def _start(self, document: Document) -> Start:
        row, draw = TextRow(document.text, (), document.label), random.Random(document.key)
        own, related = self._keywords.shares_in(row), self._words.get(draw.choice(document.label))
        is_own = not related or draw.random() < _OWN_KEYWORD
        keyword = draw.choices(list(own), list(own.values()))[0] if is_own else draw.choice(related or [])
        return Start(with_keywords(self._record.name_of(row.label), keyword), opening_of(row), document.key)

    def _is_sound(self, text: str) -> bool:
        is_new = wording_of(text) not in self._real and not any(self._context.avoided.find(text))
        return is_new and self._alphabet.covers(text) and not is_ill_formed(text)


def words_of_classes(resources: Resources, teacher: Teacher) -> dict[str, list[str]]:
    """Returns the common words that the teacher ties most closely to each class. A larger class has more."""
    assert teacher.classify
    shape, language = shape_of("word"), get_language(resources.settings.language)
    # The default model's tokens are numbered from the commonest.
    tokens = resources.replacements.allowed(shape, Preceding.SPACE, language, NON_CONTENT_KINDS).nonzero()[:, 0]
    spellings = (resources.vocabulary.spellings[token] for token in tokens.tolist())
    words = [word for word in spellings if len(word) > 2][:_COMMON_WORDS]
    shares, found = teacher.classify(words), {}
    for name, rows in Counter(name for _, label in teacher.classed_rows for name in label).items():
        if name in shares[0]:
            count = min(max(rows * _WORDS_A_ROW, _WORDS_A_CLASS[0]), _WORDS_A_CLASS[1], len(words))
            found[name] = [words[i] for i in torch.tensor([own[name] for own in shares]).topk(count).indices.tolist()]
    return found
