"""The kinds of identifier, with Presidio's name where it has one, and the other names that people and models use."""

import re

PERSON, LOCATION, STREET_ADDRESS, ORGANIZATION, NRP = "PERSON", "LOCATION", "STREET_ADDRESS", "ORGANIZATION", "NRP"
DATE_TIME, AGE, MONEY, ID, USERNAME, MISC = "DATE_TIME", "AGE", "MONEY", "ID", "USERNAME", "MISC"
EMAIL_ADDRESS, PHONE_NUMBER, URL, IP_ADDRESS = "EMAIL_ADDRESS", "PHONE_NUMBER", "URL", "IP_ADDRESS"
CREDIT_CARD, IBAN_CODE, US_SSN, SECRET = "CREDIT_CARD", "IBAN_CODE", "US_SSN", "SECRET"

_OTHER_NAMES = {
    PERSON: "per pers people name names firstname lastname givenname surname middlename fullname personname patient "
    "doctor staff hcw customer",
    LOCATION: "loc gpe place places city town state country county region fac facility",
    STREET_ADDRESS: "address addresses street zip zipcode postcode postalcode buildingnum buildingnumber",
    ORGANIZATION: "org orgs organisation organisations organizations company companyname corporation hospital hosp",
    NRP: "norp nationality religion",
    DATE_TIME: "date dates time dob dateofbirth birthdate",
    AGE: "ages",
    MONEY: "amount amounts price salary",
    EMAIL_ADDRESS: "email emails mail",
    PHONE_NUMBER: "phone phones telephone telephonenum tel fax mobile",
    URL: "urls domain domainname website",
    IP_ADDRESS: "ip ipv4 ipv6",
    CREDIT_CARD: "card creditcardnumber",
    IBAN_CODE: "iban",
    US_SSN: "ssn",
    ID: "ids code codes idnum mrn medicalrecord account accountnum accountnumber passport",
    USERNAME: "user handle",
    SECRET: "secrets password passwords passwd pwd apikey accesstoken credential credentials privatekey",
    MISC: "miscellaneous other",
}
IDENTIFIER_KINDS = tuple(_OTHER_NAMES)
NAMED = frozenset([PERSON, LOCATION, STREET_ADDRESS, ORGANIZATION, NRP, MISC])  # these consist of proper names
SHIFTED = frozenset([DATE_TIME, AGE, MONEY])  # the surrogates of these are near the real values


def _plain(label: str) -> str:
    return re.sub(r"[\W_]", "", label.casefold())


_KINDS = {name: kind for kind, names in _OTHER_NAMES.items() for name in [_plain(kind), *names.split()]}


def kind_named(label: object) -> str | None:
    """The kind that a label such as "PER" or "first_name" stands for."""
    return _KINDS.get(_plain(str(label)))
