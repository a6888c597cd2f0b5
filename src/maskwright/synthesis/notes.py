"""What a run of the goal `new` tells its user."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from maskwright.errors import quote
from maskwright.jobs.summary import describe_identifiers
from maskwright.synthesis.faults import DESCRIPTIONS, Fault
from maskwright.synthesis.limits import USEFUL_WORDS
from maskwright.synthesis.privacy import describe_guarantee, least_count
from maskwright.text.classes import Label

_LISTED = 10


def shown_label(label: Label) -> str:
    return ", ".join(label)


def on_filter(refused: Mapping[Fault, int], short: Mapping[Label, int], wanted: Mapping[Label, int]) -> Iterator[str]:
    if refused:
        reasons = ", ".join(
            f"{refused[fault]:,} for {said}" for fault, said in DESCRIPTIONS.items() if fault in refused
        )
        yield f"Refused {sum(refused.values()):,} of the rows that were drawn: {reasons}."
    if short:
        worst = sorted(short, key=lambda label: -short[label])[:_LISTED]
        listed = [
            f"{quote(shown_label(own)) if own else 'no label'} {wanted[own] - short[own]:,} of {wanted[own]:,}"
            for own in worst
        ]
        more = f", and {len(short) - len(worst):,} more in the meta file" * (len(short) > len(worst))
        yield f"Ran short, as nearly every further row was refused: {'; '.join(listed)}{more}. No real row was added."


def on_privacy(privacy: Mapping[str, Any] | None, identifiers: Mapping[str, int]) -> Iterator[str]:
    if privacy:
        yield (
            f"The rows have differential privacy: {describe_guarantee(privacy)}. The numbers of rows have noise, and a "
            f"label with fewer than about {least_count(privacy['epsilon'])} {privacy['record']}s is left out."
        )
        return
    replaced = f"The writer saw surrogates for {describe_identifiers(identifiers)}. " * bool(identifiers)
    yield f"{replaced}Only --epsilon gives a guarantee of privacy: measure the rows with `maskwright report`."


def on_corpus(left_out: Sequence[str], empty: int, median_words: int) -> Iterator[str]:
    if left_out:
        names = ", ".join(map(quote, left_out))
        yield f"Columns that are not written: {names}. Name labels with --label-column or --spans-column."
    if empty:
        yield f"Empty or marked as missing in the input, and not learnt from: {empty:,}."
    if median_words > USEFUL_WORDS:
        yield (
            f"The median text has {median_words:,} words. Past about {USEFUL_WORDS}, a new text keeps its style, "
            "but seldom makes sense."
        )
