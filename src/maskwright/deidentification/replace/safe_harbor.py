"""What the profile `safe-harbor` writes: the year of a date, "90+" for a great age, and a label for all else."""

import datetime
from collections.abc import Sequence

from maskwright.deidentification import labels as kinds
from maskwright.deidentification.link.entities import Mention
from maskwright.deidentification.link.safe_harbor import shows_great_age
from maskwright.deidentification.replace.shifts import grouped_age
from maskwright.deidentification.replace.surrogates import LabelSurrogates, Split
from maskwright.deidentification.words.days import read_dates
from maskwright.result import Edit
from maskwright.text.splice import apply_edits

_JOINING_WORDS = {"and", "to", "until", "or", "on", "between", "at", "over", "the", "of", ",", "-", "–"}


class SafeHarborSurrogates:
    def __init__(self, mentions: Sequence[Mention], split: Split) -> None:
        self._labels = LabelSurrogates([mention for mention in mentions if not _coarsened(mention)], split)

    def edits(self, mention: Mention) -> list[Edit]:
        return _coarsened(mention) or self._labels.edits(mention)


def _coarsened(mention: Mention) -> list[Edit]:
    """The edits for a date that keeps its year, or for an age over 89. There are none for any other mention."""
    if mention.kind == kinds.AGE:
        return grouped_age(mention.text)
    years = _years(mention) if mention.kind == kinds.DATE_TIME else []
    if not years:
        return []
    text, dates = mention.text, [date for date, _ in read_dates(mention.text, mention.context)]
    edits = [Edit(date.start, date.end, "", str(year)) for date, year in zip(dates, years, strict=True)]
    rest = apply_edits(text, [Edit(date.start, date.end, "", " ") for date in dates]).lower().split()
    if set(rest) <= _JOINING_WORDS:
        return edits
    return [Edit(0, len(text), "", " to ".join(map(str, dict.fromkeys(years))))]  # a time or a season goes too


def _years(mention: Mention) -> list[int]:
    """The year of each date in a mention. There are none if the last has no year, or if one must not be shown."""
    read, this_year = read_dates(mention.text, mention.context), datetime.date.today().year
    if not (read and read[-1].written.year and mention.context.with_pairs):  # the 07 of "12/07" may be a day
        return []
    for date, days in read:
        # Two digits do not show the century, and so not whether a birth was over 89 years ago.
        is_short = date.year and date.year[1] - date.year[0] == 2 and days[0].year >= 2000
        if shows_great_age(days[0].year) or (is_short and (mention.context.is_birth or days[0].year > this_year)):
            return []
    return [days[0].year for _, days in read]
