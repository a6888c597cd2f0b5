"""The kinds of identifier, with Presidio's name where it has one, and the other names that people and models use."""

import re

PERSON, LOCATION, STREET_ADDRESS, ORGANIZATION, NRP = "PERSON", "LOCATION", "STREET_ADDRESS", "ORGANIZATION", "NRP"
DATE_TIME, AGE, MONEY, ID, USERNAME, MISC = "DATE_TIME", "AGE", "MONEY", "ID", "USERNAME", "MISC"
EMAIL_ADDRESS, PHONE_NUMBER, URL, IP_ADDRESS = "EMAIL_ADDRESS", "PHONE_NUMBER", "URL", "IP_ADDRESS"
CREDIT_CARD, IBAN_CODE, US_SSN, SECRET = "CREDIT_CARD", "IBAN_CODE", "US_SSN", "SECRET"
SECRET_PREFIX = "REDACTED-SECRET-"  # with a number, it stands for a password or a key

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


# What the labels of taggers call the kinds, besides the names above. A column with such a name may hold anything.
_NAMES_IN_TAGS = {
    PERSON: "givenname1 givenname2 lastname1 lastname2 lastname3 familyname maidenname nickname student client "
    "employee physician nurse provider relative author",
    LOCATION: "province district village locationother otherloc coordinate coordinates geocoord gpscoordinates "
    "nearbygpscoordinate latitude longitude",
    STREET_ADDRESS: "streetname secondaryaddress secaddress building postal",
    ORGANIZATION: "employer institution school university vendor patorg",
    DATE_TIME: "bod birthday timestamp holiday",
    PHONE_NUMBER: "cell cellphone pager",
    URL: "link uri",
    CREDIT_CARD: "debitcard creditdebitcard",
    US_SSN: "socialnum socialnumber socialsecurity",
    ID: "idcard idcardnum nationalid passportid passportnum driverlicense driverslicense driverlicensenum license "
    "licence licenseplate licenseplatenum medicallicense taxnum tax itin nhs bank bankaccount healthplan device bioid "
    "biometric vehicle vehiclevin vehiclevrm vin imei phoneimei mac macaddress crypto bitcoinaddress ethereumaddress "
    "litecoinaddress creditcardcvv cvv maskednumber",
    USERNAME: "login screenname",
    SECRET: "pass pin securitytoken",
}
_TAG_KINDS = {name: kind for kind, names in _NAMES_IN_TAGS.items() for name in names.split()} | _KINDS
_TAG_PREFIX = re.compile("^[BIELSU]-")
# Words of a label that leave its kind as it is, as in "private_person", "URL_PERSONAL" and "UK_NHS".
_QUALIFIERS = {"private", "personal", "pii", "phi", "home", "work", "mailing", "billing", "shipping", "us", "uk"}
_ENDINGS = {"name", "num", "number", "no"}
# A label that ends in one of these words is of that word's kind, whatever comes before it.
_HEADS = {"id", "date", "email", "phone", "url", "ssn", "password", "city", "passport", "username"}
# The names that stand for a whole kind, and not for a part of it as "doctor" and "city" do.
_GENERAL_NAMES = {
    *map(_plain, IDENTIFIER_KINDS),
    *("per", "pers", "people", "name", "names", "loc", "place", "places", "address", "addresses", "org", "orgs"),
    *("organisation", "organisations", "organizations", "norp", "date", "dates", "ages", "email", "emails", "phone"),
    *("phones", "telephone", "urls", "ip", "iban", "ssn", "ids", "secrets"),
}


def kind_named(label: object) -> str | None:
    """The kind that a label such as "PER" or "first_name" stands for."""
    return _KINDS.get(_plain(str(label)))


def kind_of_tag(label: object) -> str | None:
    """The kind that a tagger's label stands for, such as "private_person" or "B-NAME_STUDENT", if that is sure."""
    label = _TAG_PREFIX.sub("", str(label))
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z\d]+|[A-Z\d]+(?![a-z])|[^\W_]+", label)]
    words = [word for word in words if word not in _QUALIFIERS]
    if kind := kind_named(label) or _TAG_KINDS.get("".join(words)):
        return kind
    if len(words) < 2:
        return None
    if words[-1] in _HEADS:
        return _TAG_KINDS[words[-1]]
    kind = _TAG_KINDS.get("".join(word for word in words if word not in _ENDINGS))
    if "name" in words:  # a "company name" names a company, but a "code name" is no code
        return kind if kind in NAMED else None
    return ID if kind in NAMED else kind  # a "patient number" is no person


def names_label(name: str, label: object) -> bool:
    """Whether a name that was given to `redact` stands for a span's label.

    The name of a whole kind, such as PER, stands for every label of that kind. Any other stands only for itself, so
    "Doctor" does not hide the spans labelled "Patient". Case and a prefix such as "B-" make no difference.
    """
    if name.casefold() in (str(label).casefold(), _TAG_PREFIX.sub("", str(label)).casefold()):
        return True
    return _plain(name) in _GENERAL_NAMES and kind_named(name) == kind_of_tag(label)
