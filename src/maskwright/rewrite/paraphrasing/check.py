"""The verify stage: reject swaps that repeat a word, or that an entailment model does not find equivalent."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import regex
from more_itertools import chunked

from maskwright.config.model import DEFAULT_CHECKERS
from maskwright.errors import MaskwrightWarning, ModelError
from maskwright.model.entailment import EntailmentModel, Pair
from maskwright.model.resources import Resources
from maskwright.rewrite.document import Candidate, Document, Region
from maskwright.rewrite.pipeline import Saved, Verify
from maskwright.text.characters import UNSPACED, fold
from maskwright.text.splice import apply_edits, new_ranges

MIN_ENTAILMENT = 0.9  # in both directions
_REMEMBERED, _BATCH_PAIRS = 200_000, 512
_UNIT = rf"(?:{UNSPACED}{{1,2}}|[\S--{UNSPACED}]{{1,30}})"  # a word, or about one in a script without spaces
_WORDS_BEFORE = regex.compile(rf"(?r)(?:{_UNIT} ?){{0,2}}", regex.V1)
_WORDS_AFTER = regex.compile(rf"(?: ?{_UNIT}){{0,2}}", regex.V1)
_NEARBY_CHARACTERS = 30


def load_checker(resources: Resources, checker: str, language: str) -> EntailmentModel | None:
    """The model that the option `checker` names. One that cannot be loaded is an error."""
    _ = resources.model  # first, so that its failure is not taken for the checker's
    if checker == "none":
        return None
    if checker == "auto" and language not in DEFAULT_CHECKERS:
        warnings.warn(
            f"There is no default checker for language {language!r}. "
            "Paraphrases are written without the check of meaning. Name an entailment model with --checker.",
            MaskwrightWarning,
            stacklevel=2,
        )
        return None
    try:
        return resources.entailment_model(DEFAULT_CHECKERS[language] if checker == "auto" else checker)
    except ModelError as error:
        raise ModelError(f"{error} To paraphrase without the check, pass --checker none.") from error


def until_all_pass(checks: Sequence[Verify], documents: Sequence[Document]) -> None:
    """Runs the checks until none rejects anything, since a rejection brings up the next candidate."""
    while documents:
        before = [document.proposals() for document in documents]
        for check in checks:
            check(documents)
        documents = [document for document, old in zip(documents, before, strict=True) if document.proposals() != old]


def drop_repeats(documents: Sequence[Document]) -> None:
    """Rejects a new word that would stand near the same word with all swaps in place, unless the old one did."""
    for document in documents:
        proposals, stopwords = document.proposals(), document.analysis.language.stopwords
        edits = [edit for _, edit in proposals]
        text, repeating = apply_edits(document.text, edits), {}
        for (region, edit), (start, end) in zip(proposals, new_ranges(edits), strict=True):
            gap = 1 if fold(edit.new) in stopwords else _NEARBY_CHARACTERS
            if _is_repeated(text, start, end, gap) and not _is_repeated(document.text, edit.start, edit.end, gap):
                repeating[region] = True
        for region in repeating:
            document.reject(region)


def _is_repeated(text: str, start: int, end: int, gap: int) -> bool:
    """Whether the words in this range occur again, at most `gap` characters away."""
    reach = end - start + gap
    nearby = fold(f"{text[max(0, start - reach) : start]} {text[end : end + reach]}")
    return bool(regex.search(rf"(?<!\w){regex.escape(fold(text[start:end]))}(?!\w)", nearby))


class MeaningCheck:
    """Accepts a swap if the old and the new words, with their neighbours, entail each other."""

    def __init__(self, model: EntailmentModel, language: str | None, saved: Saved) -> None:
        """Only texts in `language` are checked, or all if that is None."""
        self._model, self._language, self._verdicts = model, language, dict[Pair, bool]()
        self._saved = saved

    def __call__(self, documents: Sequence[Document]) -> None:
        if len(self._verdicts) > _REMEMBERED:
            self._verdicts.clear()
        proposed: list[tuple[Document, Region, Pair]] = [
            (document, region, _in_context(document.text, candidates[0]))
            for document in documents
            if self._language in (None, document.analysis.language.code)
            for region, candidates in document.candidates.items()
            if candidates
        ]
        self._judge([pair for *_, pair in proposed])
        self._judge([(new, old) for *_, (old, new) in proposed if self._verdicts[old, new]])
        for document, region, (old, new) in proposed:
            if not (self._verdicts[old, new] and self._verdicts[new, old]):
                document.reject(region)

    def _judge(self, pairs: Sequence[Pair]) -> None:
        for batch in chunked([pair for pair in dict.fromkeys(pairs) if pair not in self._verdicts], _BATCH_PAIRS):
            self._verdicts.update(zip(batch, self._saved(batch, partial(self._entailed, batch)), strict=True))

    def _entailed(self, pairs: Sequence[Pair]) -> list[bool]:
        return (self._model.probabilities(pairs)[:, 0] >= MIN_ENTAILMENT).tolist()


def _in_context(text: str, edits: Candidate) -> Pair:
    """The words around a swap, without it and with it."""
    before, after = _WORDS_BEFORE.match(text, 0, edits[-1].start), _WORDS_AFTER.match(text, edits[-1].end)
    start = min(before.start() if before else 0, edits[0].start)
    old = text[start : after.end() if after else None]
    return old, apply_edits(old, [replace(edit, start=edit.start - start, end=edit.end - start) for edit in edits])
