"""The verify stage: rejects a change that repeats a word, weakens the row's label, or alters the meaning."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial

import regex
from more_itertools import chunked

from maskwright.config.model import DEFAULT_CHECKERS, SENTENCE_CHECKERS
from maskwright.errors import MaskwrightWarning, ModelError
from maskwright.model.entailment import EntailmentModel, Pair
from maskwright.model.resources import Resources
from maskwright.rewrite.document import Candidate, Document, Region
from maskwright.rewrite.guide import Guide
from maskwright.rewrite.pipeline import Context, Saved, Verify
from maskwright.text.characters import UNSPACED, fold
from maskwright.text.classes import Label
from maskwright.text.splice import apply_edits, new_ranges, shifted

MIN_ENTAILMENT = 0.9  # in both directions
MIN_USABLE = 0.95  # by a checker that rates paraphrases, whose probabilities are too high
_REMEMBERED, _BATCH_PAIRS = 200_000, 512
_UNIT = rf"(?:{UNSPACED}{{1,2}}|[\S--{UNSPACED}]{{1,30}})"  # a word, or about one in a script without spaces
_WORDS_BEFORE = regex.compile(rf"(?r)(?:{_UNIT} ?){{0,2}}", regex.V1)
_WORDS_AFTER = regex.compile(rf"(?: ?{_UNIT}){{0,2}}", regex.V1)
_NEARBY_CHARACTERS = 30
_LABEL_ALLOWANCE = 1.0  # the evidence for its class that a row may lose in one change

PairOf = Callable[[str, Region, Candidate], Pair]  # a part of a text, without a candidate and with it


def load_checker(resources: Resources, checker: str, language: str, of_sentences: bool) -> EntailmentModel | None:
    """The model that the option `checker` names, for sentences or for swaps. One that cannot be loaded is an error."""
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
    defaults = DEFAULT_CHECKERS | (SENTENCE_CHECKERS if of_sentences else {})
    try:
        return resources.entailment_model(defaults[language] if checker == "auto" else checker)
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


def excess_loss(context: Context, guide: Guide, old: str, new: str, label: Label) -> float:
    """Returns how much more evidence for the row's classes the new words lose than is allowed, or 0."""
    encode = context.resources.vocabulary.encode_word
    return max(0.0, guide.lost_evidence(encode(old), encode(new), label) - _LABEL_ALLOWANCE)


def drop_weaker_labels(context: Context, guide: Guide, documents: Sequence[Document]) -> None:
    """Rejects a new sentence that lacks the words which signal its row's class."""
    for document in (own for own in documents if own.label):
        for region, candidates in document.candidates.items():
            if candidates and excess_loss(context, guide, *whole(document.text, region, candidates[0]), document.label):
                document.reject(region)


class MeaningCheck:
    """Accepts a candidate if the old and the new version of a part of the text entail each other.

    A checker that rates paraphrases reads the two versions only once, since it has learnt to look both ways.
    """

    def __init__(self, model: EntailmentModel, language: str | None, saved: Saved, pair_of: PairOf) -> None:
        """Only texts in `language` are checked, or all if that is None."""
        self._model, self._language, self._verdicts = model, language, dict[Pair, bool]()
        self._saved, self._pair_of = saved, pair_of

    def __call__(self, documents: Sequence[Document]) -> None:
        if len(self._verdicts) > _REMEMBERED:
            self._verdicts.clear()
        proposed: list[tuple[Document, Region, Pair]] = [
            (document, region, self._pair_of(document.text, region, candidates[0]))
            for document in documents
            if self._language in (None, document.analysis.language.code)
            for region, candidates in document.candidates.items()
            if candidates
        ]
        is_one_way = self._model.rates_paraphrases
        self._judge([pair for *_, pair in proposed])
        self._judge([(new, old) for *_, (old, new) in proposed if self._verdicts[old, new] and not is_one_way])
        for document, region, (old, new) in proposed:
            if not (self._verdicts[old, new] and (is_one_way or self._verdicts[new, old])):
                document.reject(region)

    def _judge(self, pairs: Sequence[Pair]) -> None:
        for batch in chunked([pair for pair in dict.fromkeys(pairs) if pair not in self._verdicts], _BATCH_PAIRS):
            self._verdicts.update(zip(batch, self._saved(batch, partial(self._entailed, batch)), strict=True))

    def _entailed(self, pairs: Sequence[Pair]) -> list[bool]:
        least = MIN_USABLE if self._model.rates_paraphrases else MIN_ENTAILMENT
        return (self._model.probabilities(pairs)[:, 0] >= least).tolist()


def whole(text: str, region: Region, edits: Candidate) -> Pair:
    """Returns a region's text, without the edits and with them."""
    old = text[region.start : region.end]
    return old, apply_edits(old, shifted(edits, -region.start))


def in_context(text: str, region: Region, edits: Candidate) -> Pair:
    """Returns the words around a swap, without it and with it."""
    before, after = _WORDS_BEFORE.match(text, 0, edits[-1].start), _WORDS_AFTER.match(text, edits[-1].end)
    start = min(before.start() if before else 0, edits[0].start)
    return whole(text, Region(start, after.end() if after else len(text)), edits)
