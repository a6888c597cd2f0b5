"""What the profile `safe-harbor` leaves in place, after 45 CFR 164.514(b)(2): years, ages up to 89, and states."""

import datetime
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import regex

from maskwright.deidentification import labels as kinds
from maskwright.deidentification.find.annotation import TAGGER
from maskwright.deidentification.find.dates import DATE_JOINT
from maskwright.deidentification.words import gazetteer
from maskwright.deidentification.words.days import dates_in
from maskwright.deidentification.words.lexicon import plain
from maskwright.deidentification.words.numbers import OLDEST_AGE, great_ages, whole_numbers
from maskwright.result import Finding, Span
from maskwright.text.splice import RangeSet

_SHORT_NAMES = (
    *("United States", "USA", "U.S.A", "U.S", "UK", "U.K", "Britain", "Great Britain", "England", "Scotland", "Wales"),
    *("Northern Ireland", "Russia", "South Korea", "North Korea", "Syria", "Libya", "Laos", "Czechia", "UAE"),
)
_ALSO_CITIES = ("new york", "washington")
_STATE_BEFORE, _STATE_AFTER = regex.compile(r"(?ir)\b(?:state of|upstate) "), regex.compile(r"(?i) state\b(?! \p{Lu})")
_PLACE_CUE = regex.compile(
    r"(?ir)\b(?:in|near|across|throughout|(?:state|native|resident|citizen) of|(?:is|was|originally|comes?|came) from"
    r"|(?:mov|relocat|travell?|emigrat|immigrat|return)(?:e|es|ed|ing|s)?(?: back| here)? (?:to|from)"
    r"|(?:trip|flew|flight) (?:to|from)) "
)
_TOWN_BEFORE = regex.compile(r"(?ir)\b(?:city|town|village|county) of ")
_TOWN_AFTER = regex.compile(r"(?i) (?:city|county|parish|township|beach|street|st|avenue|ave|road|rd)\b|['’]s\b")
_JOINT_BEFORE = regex.compile(rf"(?r){DATE_JOINT.pattern}")
_TIME_OF_DATE = regex.compile(r"T\d{4,6}Z?\b|(?:T|,? )\d\d?:\d\d(?![:\d])(?:Z\b|[+\-]\d\d:\d\d| ?[AaPp][Mm]\b)?")


def shows_great_age(year: int) -> bool:
    """Whether someone born in this year may be over 89. Any year may be one of birth, since a cell has no cue."""
    return datetime.date.today().year - year > OLDEST_AGE


def to_remove(text: str, found: Sequence[Finding]) -> Iterator[Finding]:
    """The findings of a text, which are in order, without those that may stay. A date takes its time of day along."""
    regions = RangeSet(len(text), _regions(text, found))
    for finding in found:
        kind, written = kinds.kind_named(finding.label), text[finding.start : finding.end]
        if kind == kinds.AGE and any(whole_numbers(written)) and not great_ages(written):
            continue
        if kind in kinds.NAMED and all(regions.touches(at, at + 1) for at in range(finding.start, finding.end)):
            continue
        if kind == kinds.DATE_TIME and regex.fullmatch(r"(?:19|20)\d\d", written) and not shows_great_age(int(written)):
            continue
        time = _TIME_OF_DATE.match(text, finding.end) if kind == kinds.DATE_TIME else None
        finding = replace(finding, end=time.end()) if time else finding
        yield from _by_year(text, finding) if kind == kinds.DATE_TIME else [finding]


def _by_year(text: str, finding: Finding) -> list[Finding]:
    """Parts a list of dates after the last that has a year, since the rest has no year to keep."""
    dates = dates_in(text[finding.start : finding.end])
    last = max((index for index, date in enumerate(dates) if date.year), default=len(dates))
    start = finding.start + dates[last + 1].start if last + 1 < len(dates) else None
    if start and (joint := _JOINT_BEFORE.match(text, finding.start, start)):
        return [replace(finding, end=joint.start()), replace(finding, start=start)]
    return [finding]


def without_regions(text: str, forms: Sequence[Span]) -> list[Span]:
    """The forms of secrets, without those that are a state or a country, as "Ohio" is of "Ohio Valley Clinic"."""
    names = [match for match in _names().finditer(text) if not _may_be_city(text, match)]
    single, several = (RangeSet(len(text), (m.span() for m in names if (" " in m[0]) == is_long)) for is_long in (0, 1))

    def is_region(form: Span) -> bool:
        is_person = kinds.kind_named(form.label) == kinds.PERSON
        inside = range(form.start, form.end)
        return all(several.touches(at, at + 1) or (single.touches(at, at + 1) and not is_person) for at in inside)

    return [form for form in forms if not is_region(form)]


def _regions(text: str, found: Sequence[Finding]) -> Iterator[tuple[int, int]]:
    """The ranges that name a state or a country, and no town or person of the same name."""
    labels = {finding.start: kinds.kind_named(finding.label) for finding in found}
    tagged = {each.start for each in found if (each.label, each.recognizer) == (kinds.LOCATION, TAGGER)}
    after_place = {
        finding.end + 2
        for finding in found
        if labels[finding.start] in (kinds.LOCATION, kinds.STREET_ADDRESS) and text.startswith(", ", finding.end)
    }
    for match in _names().finditer(text):
        start, end = match.span()
        if _may_be_city(text, match) or _TOWN_BEFORE.match(text, 0, start) or _TOWN_AFTER.match(text, end):
            continue
        state = _STATE_AFTER.match(text, end)
        is_first_name = plain(match[0]) in gazetteer.known_names("first_names") and start not in tagged
        is_name = " " not in match[0] and (labels.get(start) == kinds.PERSON or is_first_name)
        is_placed = start in after_place or state or _PLACE_CUE.match(text, 0, start)
        if (is_placed or not is_name) and not _state_after().match(text, end):
            yield start, state.end() if state else end
    for start in after_place:  # "Dayton, OH"
        if text[start : start + 2] in gazetteer.regions("states_abbr") and text[start : start + 2] != "DC":
            yield start, start + 2


def _may_be_city(text: str, name: "regex.Match[str]") -> bool:
    is_state = _STATE_BEFORE.match(text, 0, name.start()) or _STATE_AFTER.match(text, name.end())
    return name[0].lower() in _ALSO_CITIES and not is_state


@cache
def _names() -> "regex.Pattern[str]":
    names = [*gazetteer.regions("states"), *gazetteer.regions("countries"), *_SHORT_NAMES]
    return regex.compile(r"(?i)\b\L<names>\b", names=names)


@cache
def _state_after() -> "regex.Pattern[str]":
    """A state after a name shows it to be a town's, as in "Lebanon, Ohio", unless a list goes on."""
    states = [*gazetteer.regions("states"), *gazetteer.regions("states_abbr")]
    return regex.compile(r", \L<states>\b(?! City|(?:,|,? and|,? or) \L<states>\b)", states=states)
