"""A study's corpus: the texts to rewrite, and the rows for training and testing."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from maskwright.config.corpus import CorpusSettings
from maskwright.errors import InputError, quote
from maskwright.eval.study.plan import CorpusEntry, Plan
from maskwright.io.records import Record, read_records
from maskwright.text.classes import check_learnable
from maskwright.text.seeds import text_key
from maskwright.train.examples import hold_out

_LABELS = 6  # use = "multi-label" learns this many of the most frequent labels
_TEST_TEXTS = 500
_MARGIN = 20  # tokens to read past the end, since a truncated word is tokenised differently

TokenRanges = Callable[[str], Sequence[tuple[int, int]]]


@dataclass(frozen=True)
class StudyCorpus:
    entry: CorpusEntry
    sample: list[Record]  # the texts to rewrite, which no rewriting model is trained on
    rest: list[Record]  # the other rows of the training file
    test: list[Record]
    teacher: list[Record]  # the rows with spans that train the teacher of use = "tagging"

    @classmethod
    def read(cls, entry: CorpusEntry, plan: Plan, data: Path) -> "StudyCorpus":
        """Read and validate the files, without loading a model. The texts are not truncated."""
        labelled = entry.use in ("multi-label", "authorship")
        settings = CorpusSettings(
            text_column=(entry.text_column,), label_column=entry.label_column if labelled else None
        )
        train, test = (_rows(data, name, settings, plan.seed) for name in (entry.train, entry.test))
        usable = {row.text for row in train}
        if entry.use == "multi-label":
            frequent = {name for name, _ in Counter(name for row in train for name in row.label).most_common(_LABELS)}
            train, test = (
                [row._replace(label=tuple(name for name in row.label if name in frequent)) for row in rows]
                for rows in (train, test)
            )
        if labelled:
            test = [row for row in test if row.label]
            usable = {row.text for row in train if row.label}
            check_learnable([row.label for row in train], f"column {quote(entry.label_column)} of {entry.train}")
        if entry.use == "authorship":
            known = {row.label for row in test}
            usable = {row.text for row in train if row.label in known and len(known) > 1}
        sample = [row for row in train if row.text in usable][: plan.texts]
        if len(sample) < plan.texts or (entry.use and len(test) < 2):
            raise InputError(
                f"The corpus {entry.name!r} has too few rows: {len(sample)} to rewrite, where the study asks for "
                f"{plan.texts}" + (f", and {len(test)} to test on." if entry.use else ".")
            )
        taken = {row.text for row in sample}
        rest = [row for row in train if row.text not in taken]
        if entry.use == "authorship" or any(model.train is not None for model in plan.models):
            hold_out([row.text for row in rest], None, f"Without the texts to rewrite, {entry.train}")  # validates
        if entry.use != "authorship":
            test = test[:_TEST_TEXTS]
        return cls(entry, sample, rest, test, _teacher(entry, data))

    def truncated(self, tokens: int, token_ranges: TokenRanges) -> "StudyCorpus":
        """A copy whose sample and test texts have at most `tokens` tokens."""
        sample, test = (
            [row._replace(text=truncate(row.text, tokens, token_ranges)) for row in rows]
            for rows in (self.sample, self.test)
        )
        return replace(self, sample=sample, test=test)


def truncate(text: str, tokens: int, token_ranges: TokenRanges) -> str:
    """The start of the text: at most `tokens` tokens, ending at a word boundary where possible."""
    for characters in (7 * tokens, 30 * tokens):  # tokenise only the start; the first size nearly always suffices
        if len(ranges := token_ranges(text[:characters])) > tokens + _MARGIN:
            break
    if len(ranges) <= tokens:
        return text[:characters]
    end = ranges[tokens - 1][1]
    space = text.rfind(" ", end // 2, end + 1)
    return text[: space if space > 0 else end]


def _rows(data: Path, name: str | None, settings: CorpusSettings, seed: int) -> list[Record]:
    """The distinct texts in a seeded order, with single spaces, since some tokenizers write no other whitespace."""
    rows = read_records(str(data / Path(name).expanduser()), settings).rows if name else []
    spaced = {text: Record(text, (), row.label) for row in rows if (text := " ".join(row.text.split()))}
    return sorted(spaced.values(), key=lambda row: text_key(seed, row.text, 0))


def _teacher(entry: CorpusEntry, data: Path) -> list[Record]:
    if entry.use != "tagging" or not entry.teacher:
        return []
    settings = CorpusSettings(spans_column=(entry.spans_column,) if entry.spans_column else ())
    rows = read_records(str(data / Path(entry.teacher).expanduser()), settings).rows
    if len(rows) < 10 or not any(row.spans for row in rows):
        raise InputError(
            f"The teacher's corpus {entry.teacher} has too few rows with spans to train on. It needs 10 rows, "
            "and spans_column must name their spans."
        )
    return rows
