"""The corpora that the goal `new` refuses, before any model loads."""

from collections.abc import Sequence
from statistics import median

from maskwright.errors import InputError, OptionError, quote
from maskwright.io.corpus import ParsedRow
from maskwright.synthesis.real_rows import corpus_hash, wording_of
from maskwright.synthesis.record import WriterRecord
from maskwright.text.classes import LabelScheme, check_learnable
from maskwright.text.words import words_of

FEWEST_ROWS = 30
USEFUL_WORDS, MOST_WORDS = 15, 200  # in the median row: up to which new rows read well, and past which it is refused


def median_words(items: Sequence[ParsedRow]) -> int:
    return round(median(len(words_of(item.passages[0].text)) for item in items))


def check_learnable_corpus(items: Sequence[ParsedRow], name: str, label_column: str | None) -> None:
    if (words := median_words(items)) > MOST_WORDS:
        raise InputError(
            f"The median text of {name} has {words:,} words. New rows hold together up to about {USEFUL_WORDS}, and "
            f"the limit is {MOST_WORDS:,}. Split the texts, or hide their identifiers with `maskwright deidentify`."
        )
    check_enough_rows(len({wording_of(item.passages[0].text) for item in items}), name, "different texts")
    labels, where = [item.label for item in items], f"column {quote(label_column)} of {name}"
    if LabelScheme(labels).quantity:
        raise InputError(f"The goal 'new' writes classes, not the quantity in {where}. Put its values in bands.")
    if len(set(filter(None, labels))) > 1:
        check_learnable(labels, where)


def check_enough_rows(count: int, name: str, what: str) -> None:
    if count < FEWEST_ROWS:
        raise InputError(
            f"{name} has {count} {what}: too few to learn from. The goal 'new' needs at least {FEWEST_ROWS}, and does "
            "better with hundreds. To hide the identifiers of a few rows, use `maskwright deidentify`."
        )


def check_same_corpus(saved: WriterRecord, model: str, items: Sequence[ParsedRow], name: str) -> None:
    """Refuses another corpus than a saved writer's own, since the filter would let that one's text through."""
    if saved.corpus and saved.corpus != corpus_hash(item.passages[0].text for item in items):
        raise OptionError(
            f"{quote(model, 200)} learnt from other texts than those of {name}. Give the corpus that it learnt from, "
            "which the filter must read, or leave out --model to train on this one."
        )
