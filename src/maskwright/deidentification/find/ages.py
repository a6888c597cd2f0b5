"""Finds ages: with a unit, after a cue, or in a clinician's short form such as "91M"."""

from collections.abc import Iterator

import regex

from maskwright.deidentification import labels as kinds
from maskwright.deidentification.find.patterns import SPELLED, Recognizer, has_unit
from maskwright.result import Finding
from maskwright.text.languages import Language

_HUNDRED = rf"(?:one|a)[ \-]hundred(?:[ \-](?:and[ \-])?{SPELLED})?"
_AGE = rf"(?:\d{{1,3}}(?:\.\d|-1/2)?|{_HUNDRED}|{SPELLED})"
_YEARS = rf"(?:1[01]\d|[1-9]\d|{_HUNDRED}|(?=\w+(?:ty|teen)\b){SPELLED})"  # a smaller number is more often a count
_DASH = r"\s?[\-‐‑–]?\s?"
_ALONE = r"\b(?![:/%'’°+]|[.,\-]\d| of\b)"
# After a weak cue, the number must end its phrase: "at 94 bpm" and "will be 92 dollars" are no ages.
_ENDS_PHRASE = (
    r"(?=[ \t]*+(?:$|[.,;!?)\"”\r\n])| (?:and|but|or|so|in|on|at|from|after|with|when|while|next|this|last|now|today"
    r"|soon|tomorrow|yesterday|then|due|following|because|years?|yrs?|s?he|I|who)\b)"
)
_RELATIVE = (
    "mother|father|mom|mum|dad|grand(?:mother|father|ma|pa|dad)|granny|nan|aunt|uncle|wife|husband|sister|brother"
    "|son|daughter|patient|pt|resident"
)
_IS = (
    r"(?: is| was| will be| would (?:be|have been)|['’]s|['’]ll be)(?: (?:now|nearly|almost|only|just|already|about))?"
)

AGES = [
    Recognizer(
        "age_with_unit",
        kinds.AGE,
        rf"(?i)(?<![\w.,]){_AGE}{_DASH}(?:(?:years?|yrs?\.?|months?|weeks?){_DASH}(?:old|of age)|y/?o|y\.o)\b",
    ),
    Recognizer(
        "age_cue",
        kinds.AGE,
        rf"(?i)\b(?:age[ds]?(?: of| is|:)?|turn(?:ed|ing|s)?|(?:I ?['’]? ?m|I am|s?he is|s?he['’]s|when \w++ was)) "
        rf"\K{_AGE}\b(?![:/%']|[.,]\d| of\b)",
    ),
    Recognizer(
        "age_short_form",
        kinds.AGE,
        r"(?i)\b\d{1,3}(?:(?= (?:años|ans|Jahre alt)\b|-jährig|岁)|(?:st|nd|rd|th)(?= birthday))",
    ),
]
_IN_CONTEXT = [
    Recognizer(
        "age_field",
        kinds.AGE,
        rf"(?i)(?:\b|_)age[ds]?(?:[ _](?:at[ _]\w++|of|is|was)| ?\(\w++\)|/(?:sex|gender))?"
        rf"[\"']?[\s:=\-]{{0,12}}+[\"']?(?<!max-age=)\K{_AGE}(?:{_ALONE}|(?=['’]|(?:/?[MF]|y|yrs?)\b))",
    ),
    Recognizer(
        "age_at_event",
        kinds.AGE,
        r"(?i)\b(?:(?:died|dying|deceased|passed(?: away| on)?|death|widowed|retired|married|diagnosed"
        r"|alive(?: and well)?|living)(?: (?:of|from|with|in)(?: [\w'’\-]++){1,4}?| \w++ly)?,? at|live[ds]? to(?: be)?"
        rf"|(?:{_RELATIVE}) at(?= (?:9|10)\d)"
        rf"|(?:s?he|who|(?:{_RELATIVE})){_IS}|I (?:was|will be)|I['’]ll be) \K{_YEARS}{_ALONE}{_ENDS_PHRASE}",
    ),
    Recognizer(
        "age_at_birthday",
        kinds.AGE,
        rf"(?i)\b(?:be|is|was) \K{_YEARS}"
        r"(?= (?:(?:next|this|last) (?:birthday|week|month|year)|on h(?:is|er) birthday)\b)"
        rf"(?<=(?:(?-i:\b\p{{Lu}}\p{{Ll}}++) (?:will be|is|was)|(?:^|[.,;] |and )will be) [\w \-]{{1,24}})"
        r"(?<!\b(?:it|that|this|there|rate|price|score|total|count|weight|pulse) [\w \-]{1,32})",
    ),
    Recognizer(
        "age_after_person",
        kinds.AGE,
        rf"(?i:\b(?:{_RELATIVE}|man|woman|male|female)|\b(?:Mrs?|Ms|Miss)\.? \p{{Lu}}\p{{Ll}}++)(?:, | \()"
        rf"\K(?i:{_YEARS})(?=\)|, \D)|(?<=\b\p{{Lu}}\p{{Ll}}++ \p{{Lu}}\p{{Ll}}++, )(?:9\d|10\d)(?=, \D)"
        rf"|(?<=\b[Aa]t ){_YEARS}(?=, s?he\b)(?<=(?:^|[.!?] )At \S++)"
        rf"|(?<=\b(?:[Aa]n?) (?:man|woman|lady|gentleman|widow) of ){_YEARS}{_ALONE}{_ENDS_PHRASE}",
    ),
    Recognizer(
        "age_before_sex",
        kinds.AGE,
        rf"(?i)(?<![\w.,/]){_AGE}(?={_DASH}(?:y/?o ?[MF]|y\.o\.?[MF]|y ?(?-i:[MF])"
        r"|(?:y|yrs?|year)[ \-](?:(?:fe)?male|(?:wo)?man))\b)",
    ),
    Recognizer(
        "age_in_nineties",
        kinds.AGE,
        r"(?i)\bin (?:his|her|their|my|your) (?:(?:early|mid|late|to)[ \-]){0,3}(?:90['’]?s|nineties)\b",
    ),
]
_UNIT_OF_AGE = regex.compile(r"(?i)[ \-]?(?:years?|yrs?|[MF])\b")

_WITH_SEX = regex.compile(
    r"(?<![\w.,/$€£#+\-])(?P<age>1[01]\d|[1-9]\d)(?:[MF]|(?P<loose>[ /][MF]|[mf]))(?![\w/\-]|\.\d)"
)
_INTRODUCES = regex.compile(
    rf"(?ir)(?:(?:^|[.:;!?\n\"*\-])\s{{0,4}}"
    rf"|\b(?:an?|this|I['’]?m|I am|s?he|pleasant|elderly|{_RELATIVE})(?: is)? |\p{{L}}(?:, | ?[(\[]))"
)
_IN_BRACKETS_AFTER_PERSON = regex.compile(rf"(?ir)\b(?:I|me|my|\w*friend|partner|{_RELATIVE}) ?[(\[]")
_PRESENTS = regex.compile(
    r"(?i),? (?:with|w/|presents?|presenting|presented|p/w|c/o|s/p|h/o|hx|pmhx?|who|admitted|here|brought|biba?)(?!\w)"
)
# "16F" is also the size of a tube, "101F" a temperature, and "45M" a sum, a length or a seat.
_MEASURE_BEFORE = regex.compile(
    r"(?ir)\b(?:t|tm|tmax|temps?|temperatures?|a?febrile|fevers?|spik\w+|high|low|weather|sunny|cloudy|outside|oven"
    r"|foley|cath\w*|tube|sheath|drain|size|rais\w+|revenue|sales|budget|funding|valu\w+|worth|profit|loss|cost|total"
    r"|population|users|views|memory|mem|heap|limit|disk|used|free|seat|gate|row|room|apt|apartment|flat|unit|suite"
    r"|floor|bed|depth|length|height|distance)\b[^.\n]{0,12}"
)
_MEASURE_AFTER = regex.compile(
    r"(?i) (?:[\w\-]++ ){0,2}?(?:fever|temp\w*|orally|oral|rectal(?:ly)?|outside|degrees|foley|coude|cath\w*"
    r"|tube|sheath|drain|stent|introducer|bougie|dilator|pigtail|cannula|trocar|\w*scope|users|views|people"
    r"|shares|downloads|rows|records|tokens|param\w*|round|deal|budget|funding|revenue|dollars|euros|pounds)\b"
)


def find_ages_in_context(text: str, language: Language) -> Iterator[Finding]:
    """The ages that only the words around them show. Any other reading of their digits comes first."""
    for finding in (finding for recognizer in _IN_CONTEXT for finding in recognizer.find(text)):
        if _UNIT_OF_AGE.match(text, finding.end) or not has_unit(text, finding.end, language):
            yield finding
    for match in _WITH_SEX.finditer(text):
        if _is_age_and_sex(text, match):
            yield Finding(*match.span("age"), kinds.AGE, 1.0, "age_and_sex")


def _is_age_and_sex(text: str, match: "regex.Match[str]") -> bool:
    start, end = match.span()
    is_introduced = bool(_INTRODUCES.match(text, 0, start))
    is_measure = bool(_MEASURE_BEFORE.match(text, max(0, start - 40), start))
    if _PRESENTS.match(text, end):
        return not is_measure and (is_introduced or not match["loose"])
    if match["loose"]:  # "45m" is more often minutes or metres
        return bool(_IN_BRACKETS_AFTER_PERSON.match(text, 0, start))
    return is_introduced and not (is_measure or _MEASURE_AFTER.match(text, end))
