"""Learns from a corpus whether the day or the month comes first in a date such as 03/04/2019."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from maskwright.deidentification.link.dates import DateMention, RowDates, is_among, near_days
from maskwright.deidentification.words.days import dates_in, numbers_of
from maskwright.errors import OptionError

_DAY_FIRST_LANGUAGES = ("de", "es", "fr")
_CLEAR_MAJORITY = 9  # rows in one order for each in the other; with fewer, the corpus is a mixed one


@dataclass
class _Evidence:
    """What the dates of a row, a subject or a corpus show. Each counter has the votes for "the day comes first"."""

    proofs: Counter[bool] = field(default_factory=Counter)  # a full date that is impossible in the other order
    signs: Counter[bool] = field(default_factory=Counter)  # a weekday, the same date in words, or "25/3"
    hints: Counter[bool] = field(default_factory=Counter)  # dates that lie close together in only one order
    # By how many days the two readings of a date differ. Intervals hold in both only if that is the same for all.
    differences: set[int] = field(default_factory=set)

    def add(self, other: "_Evidence") -> None:
        self.proofs += other.proofs
        self.signs += other.signs
        self.hints += other.hints
        self.differences |= other.differences


class DateOrder:
    """Call `add` for every row first. A row's own dates count most, then the option, its subject and the corpus."""

    def __init__(self, given: str | None, language: str) -> None:
        self._given, self._language = None if given is None else given == "dmy", language
        self._corpus, self._with_dots = Counter[bool](), Counter[bool]()  # a vote from each row
        self._subjects: dict[str, _Evidence] = defaultdict(_Evidence)
        self._rows, self._open_row, self._first_rows = 0, 0, dict[str, int]()  # from 1; the last is by subject

    def add(self, dates: RowDates, subject: str) -> None:
        self._rows += 1
        if not dates.mentions:
            return
        own = _evidence(dates)
        if (vote := _first_of(_majority(own.proofs), _majority(own.signs))) is not None:
            marks = {date.mark for mention in dates.mentions for date in dates_in(mention.text) if date.unordered}
            (self._with_dots if marks == {"."} else self._corpus)[vote] += 1
        if subject:
            self._subjects[subject].add(own)
            if own.differences - {0}:
                self._first_rows.setdefault(subject, self._rows)
        elif not self._open_row and _is_open(own):
            self._open_row = self._rows

    def check(self) -> None:
        """Refuses a corpus in which a guess at the order could change the time between two dates."""
        of_subjects = (row for subject, row in self._first_rows.items() if _is_open(self._subjects[subject]))
        if (row := self._open_row or next(of_subjects, 0)) and _first_of(self._given, self._of_corpus()) is None:
            cause = "has dates in both orders" if len(self._corpus) > 1 else "does not show which comes first"
            raise OptionError(
                f"Some dates, as in row {row:,}, can be read with the day or the month first, and the corpus {cause}. "
                "A wrong guess would change the time between dates. Pass --date-order dmy or --date-order mdy "
                "(date_order in Python)."
            )

    def of_row(self, dates: RowDates, subject: str) -> tuple[bool | None, bool | None]:
        """Whether the day comes first in a row's dates, and in those with dots. None means that nothing shows it."""
        own = _evidence(dates)
        shared = self._subjects.get(subject, own)
        near = _first_of(_majority(own.proofs), self._given, *map(_majority, (shared.proofs, own.signs, shared.signs)))
        usual = None if self._language == "en" else True
        day_first = _first_of(near, self._of_corpus(), _majority(own.hints), _majority(shared.hints), usual)
        return day_first, _first_of(near, _majority(self._with_dots), True)

    def _of_corpus(self) -> bool | None:
        of_language = True if self._language in _DAY_FIRST_LANGUAGES else None
        return _first_of(_majority(self._corpus or self._with_dots, _CLEAR_MAJORITY), of_language)


def _first_of(*orders: bool | None) -> bool | None:
    return next((order for order in orders if order is not None), None)


def _majority(votes: Counter[bool], ratio: int = 1) -> bool | None:
    fewer, more = sorted((votes[False], votes[True]))
    return votes[True] == more if more > fewer and more >= ratio * fewer else None


def _is_open(evidence: _Evidence) -> bool:
    is_shown = any(_majority(votes) is not None for votes in (evidence.proofs, evidence.signs, evidence.hints))
    return len(evidence.differences) > 1 and not is_shown


def _evidence(dates: RowDates) -> _Evidence:
    found, unsure, sure = _Evidence(), list[DateMention](), list[DateMention]()
    for day_first, has_year in dates.shown_orders():
        (found.proofs if has_year else found.signs)[day_first] += 1
    for mention in dates.mentions:
        written = dates_in(mention.text, mention.context.with_pairs)
        is_unsure = any(date.unordered and date.mark != "." for date in written) and _majority(found.proofs) is None
        (unsure if is_unsure and mention.days(True) != mention.days(False) else sure).append(mention)
        if any(date.has_day for date in written) and not (unsure and unsure[-1] is mention):
            found.differences.add(0)
    if not unsure:
        return found
    sure_days = {day for mention in sure if not mention.context.is_birth for day in mention.days(None)}
    near = near_days(list(sure_days))
    for mention in unsure:
        days = {day_first: mention.days(day_first) for day_first in (False, True)}
        found.differences.update((a - b).days for a, b in zip(days[True], days[False], strict=True))
        for day_first, (day, *_) in days.items():  # what holds in both orders cancels out
            if _has_year(mention):
                found.signs[day_first] += (day.weekday() == mention.weekday) + (day in sure_days)
            else:
                found.hints[day_first] += is_among(day, near)
    found.hints.update(_orders_in_one_month(unsure))
    return found


def _has_year(mention: DateMention) -> bool:
    return any(date.year for date in dates_in(mention.text))


def _orders_in_one_month(mentions: list[DateMention]) -> Iterator[bool]:
    """The order that puts three or more dates in one month, if one has no year, as the days of one stay are written.

    Numbers that follow each other show nothing, since they may be the same day of each month.
    """
    mentions = [mention for mention in mentions if not mention.context.is_birth]
    pairs = {numbers_of(m.text, date.unordered) for m in mentions for date in dates_in(m.text) if date.unordered}
    if len(pairs) > 2 and not all(map(_has_year, mentions)):
        firsts, seconds = map(set, zip(*pairs, strict=True))
        for day_first, months, days in ((False, firsts, seconds), (True, seconds, firsts)):
            if len(months) == 1 and max(days) - min(days) >= len(days):
                yield day_first
