"""What the name of a column or a key says of its values. Each name comes as lower-case words, such as "created by"."""

import re
from functools import lru_cache

from maskwright.deidentification import labels as kinds

_PEOPLE = (
    "agent|annotator|applicant|approver|assignee|attending|author|buyer|caller|child|client|clinician|contact|creator"
    "|customer|doctor"
    "|driver|editor|employee|father|guardian|guest|holder|lead|pat|manager|member|mother|nurse|operator|owner|participant"
    "|passenger|patient|payee|payer|people|person|physician|provider|pt|recipient|rep|reporter|requester|resident"
    "|respondent|reviewer|seller|sender|speaker|spouse|staff|student|submitter|subscriber|surgeon|teacher|technician"
    "|tenant|user|watcher"
)
_NUMBER = "ids?|no|nr|num|number|ref|reference|code"
_RECORDS = (
    "accession|account|acct|admission|adm|hadm|external|hospital|mr|rec|"
    "badge|booking|certificate|chart|claim|device|encounter|insurance|invoice"
    "|licen[cs]e|medicaid|medicare|national|order|policy|record|registration|routing|serial|session|subject|tax|tracking"
    "|vehicle|visit"
)
# The first that fits the end of a name counts.
_KINDS = {
    kinds.SECRET: r"passwords?|passwd|pwd|passphrase|passcode|pin|secret|(?:api|access|auth|bearer|private|refresh"
    r"|secret|session) ?(?:key|token)|authorization|cookie",
    kinds.EMAIL_ADDRESS: r"e ?mails?(?: address)?",
    kinds.IP_ADDRESS: r"ip(?: ?v [46])?(?: addr(?:ess)?)?",
    kinds.PHONE_NUMBER: rf"(?:(?:tele)?phones?|tel|mobile|cell|fax|pager|msisdn)(?: (?:{_NUMBER}))?",
    kinds.CREDIT_CARD: r"(?:credit )?card (?:no|num|number)|credit card",
    kinds.IBAN_CODE: "iban",
    kinds.US_SSN: r"ssn|social security(?: number)?",
    kinds.USERNAME: r"(?:user|screen|nick) ?names?|login|handle",
    kinds.STREET_ADDRESS: r"(?<!mac )addr(?:ess)?(?: line)?|street|zip(?: ?code)?|post(?:al)? ?code|house number",
    kinds.LOCATION: r"city|town|village|county|country|district|borough|suburb|neighbou?rhood|hometown|birth ?place"
    r"|place of birth|location|place|state|lat|latitude|lon|long|lng|longitude|coordinates|coords|geohash",
    kinds.DATE_TIME: r"dob|dod|born|birthday|birth ?date|(?:date|year) of (?:birth|death)|(?<!per )year|yob",
    kinds.AGE: r"age(?: (?:at \w+|in years|years|yrs))?",
    kinds.MONEY: r"salary|income|wages?|balance",
    kinds.ORGANIZATION: r"(?:company|employer|organi[sz]ation|org|hospital|clinic|facility|school|university|insurer)"
    r"(?: name)?",
    kinds.NRP: r"nationality|citizenship|religion",
    kinds.ID: rf"(?:{_PEOPLE}|{_RECORDS}) ?(?:{_NUMBER}|uuid)|^account|^acct|mac address|last (?:four|4)"
    rf"|(?:mrn|csn|medical record|nhs|npi|nino|dea|vin|imei|passport|plate)(?: (?:{_NUMBER}))?",
    kinds.PERSON: r"name (?:first|last|given|middle|family)"
    r"|(?:first|last|given|middle|family|full|maiden|display|real|sur|fore|[fl]) ?names?"
    rf"|(?:{_PEOPLE})s?(?: ?names?)?(?<!user agent)|\w+ed (?:by|to)|next of kin|^(?:from|to|cc|bcc|who)",
}
_PATTERNS = {
    kind: re.compile(rf"(?:^| )(?:{names})(?: \d{{1,2}}| value| text| display)?$") for kind, names in _KINDS.items()
}
_QUESTION = re.compile(r"(?:is|has|was|num|n|number of|count of|sort|sorted|group|grouped|total|max|min) ")
_KEY = re.compile(r"(?:^| )(?:ids?|idx|index|[ug]?uid|key|row|hash)$|^(?:unnamed|index level) \d+$")
_PROSE = re.compile(
    r"(?:^| )(?:answer|body|comment|completion|content|description|message|note|prompt|query|question|remark|reply"
    r"|response|subject|summary|text|utterance|value)s?$"
)
_AMOUNT = re.compile(r"\b(?:amount|charge|cost|fee|paid|payment|price|refund|revenue|sales|sum|total|value)\b")
_MEASURE = re.compile(
    r"\b(?:bytes|chars|count|distance|downloads|duration|elapsed|followers|length|likes|ms|n|ns|offset|population|quantity"
    r"|score|seconds|seed|size|steps|tokens|views|volume|words)\b"
)
_TECHNICAL = re.compile(
    r"\b(?:atc|commit|cpt|cui|doi|drg|fingerprint|icd|isbn|lang|language|locale|loinc|mesh|model|ndc|pmid|rxnorm|sha|sku"
    r"|snomed|version|browser|os|platform|function|tool|signature|tz|time ?zone|user agent)\b"
)


@lru_cache(maxsize=4096)
def kind_of_name(name: str) -> str | None:
    """The kind of identifier that values of this name are, such as PERSON for "assignee"."""
    found = (kind for kind, pattern in _PATTERNS.items() if pattern.search(name))
    return None if _QUESTION.match(name) else next(found, None)


def is_serial(name: str) -> bool:
    """Whether values of this name are the numbers of something, as those of "case no" are."""
    return bool(re.search(r"(?:^| )(?:no|nr|number|ref|reference)$", name))


def is_key(name: str) -> bool:
    """Whether values of this name tell rows apart, as those of "id" and "ticket id" do."""
    return bool(_KEY.search(name))


def is_prose(name: str) -> bool:
    """Whether values of this name are what someone wrote, however short."""
    return bool(_PROSE.search(name))


def is_amount(name: str) -> bool:
    """Whether a number of this name may be money. It changes only with the same amount in a text."""
    return bool(_AMOUNT.search(name))


def is_measure(name: str) -> bool:
    return is_amount(name) or bool(_MEASURE.search(name))


def is_technical(name: str) -> bool:
    """Whether values of this name look like codes, dates or names, but are shared by many, as a version is."""
    return bool(_TECHNICAL.search(name))
