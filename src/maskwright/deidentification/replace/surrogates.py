"""A surrogate for each mention: realistic, in the mention's own format, or a label such as [PERSON_1]."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

import regex

from maskwright.deidentification import labels as kinds
from maskwright.deidentification.link.endings import NUMBERS, wholes_by_ending, without_extension
from maskwright.deidentification.link.entities import Mention
from maskwright.deidentification.link.forms import POSSESSIVE, TOKEN, is_generic
from maskwright.deidentification.link.people import People
from maskwright.deidentification.replace.shifts import Shifts, grouped_age, like
from maskwright.deidentification.replace.table import SurrogateTable
from maskwright.deidentification.words import gazetteer
from maskwright.deidentification.words.lexicon import WEEKDAYS, is_known, plain, word_list
from maskwright.result import Edit
from maskwright.text.splice import RangeSet, apply_edits

Split = Callable[[str], list[tuple[int, int, str]]]  # `Secrets.split`

_HOST = regex.compile(r"(?i)(?:^[a-z][a-z0-9+]*://(?:[^/@\s]*@)?|^|@ ?)(?:www\.)?\K[\w\-]++(?:\.[\w\-]++)++(?![^/]*@)")
_URL_WORDS = regex.compile(r"(?i)^(?:[a-z][a-z0-9+]*://)?(?:www\.)?|\.(?:html?|php|pdf|aspx?)\b")
_NUMBER_WORD = regex.compile(r"(?i)^(?:nos?|nr)\. ?|^[A-Z]{2,4}(?=-\d{3})")
_LINKS = frozenset(["and", "at", "for", "in", "of", "on", "the", "to", "upon"])


class LabelSurrogates:
    """Writes [PERSON_1] and the like, numbered in order. A part of a name gets the number of the whole."""

    def __init__(self, mentions: Sequence[Mention], split: Split) -> None:
        self._split, self._counts = split, Counter[str]()
        self._people = People(self._words(mention) for mention in mentions if mention.kind == kinds.PERSON)
        self._labels: dict[tuple[str, ...], str] = {}
        for mention in mentions:
            self.edits(mention)

    def edits(self, mention: Mention) -> list[Edit]:
        entity = words = self._words(mention)
        if mention.kind == kinds.PERSON:
            entity = tuple(sorted(self._people.fullest(words)))
        if entity not in self._labels:
            label = regex.sub(r"\W+", "_", mention.label).strip("_").upper()
            label = kinds.kind_named(label) or label or mention.kind
            self._counts[label] += 1
            self._labels[entity] = f"[{label}_{self._counts[label]}]"
        owner = regex.search(r" ?['’]s?$", mention.text) if mention.kind != kinds.SECRET else None
        return [Edit(0, owner.start() if owner else len(mention.text), "", self._labels[entity])]

    def _words(self, mention: Mention) -> tuple[str, ...]:
        if mention.kind in (kinds.SECRET, kinds.IP_ADDRESS):  # their marks count: 1.11.1.1 is not 11.1.1.1
            return (mention.kind, mention.text if mention.kind == kinds.SECRET else plain(mention.text))
        words = TOKEN.findall(POSSESSIVE.sub("", mention.text))
        if mention.kind not in kinds.NAMED:
            return ("".join(map(plain, words)) or mention.text,)
        parts = (part for word in words for part in [name for *_, name in self._split(word)] or [plain(word)])
        return tuple(part for part in parts if part not in word_list("sure_titles")) or (mention.text,)


class RealisticSurrogates:
    """Words are replaced one by one, so that all forms of a name agree and spans inside it keep their places."""

    def __init__(self, mentions: Sequence[Mention], table: SurrogateTable, shifts: Shifts, split: Split) -> None:
        self._table, self._shifts, self._split = table, shifts, split
        numbers = (mention for mention in mentions if mention.kind in NUMBERS)
        self._wholes = wholes_by_ending((_code_of(_tokens_of_code(m.text, m.kind)), m.kind) for m in numbers)
        for mention in mentions:
            if mention.kind == kinds.SECRET:  # these are numbered in the order of the text
                table.password(mention.text)
        # Full names go first, since they show which word is the surname.
        for mention in sorted(mentions, key=lambda m: (m.kind != kinds.PERSON, " " not in m.text, not m.first_names)):
            self.edits(mention)

    def edits(self, mention: Mention) -> list[Edit]:
        """The edits that turn a mention into its surrogate, in order, with offsets into the mention."""
        text, kind = mention.text, mention.kind
        if kind == kinds.SECRET:
            return [Edit(0, len(text), "", self._table.password(text))]
        if not TOKEN.search(text):
            return [Edit(0, len(text), "", "#" if "*" in text else "*")]
        if kind in kinds.SHIFTED:
            edits = self._shifted(mention)
        elif kind in (kinds.EMAIL_ADDRESS, kinds.URL):
            edits = self._address_on_the_internet(mention)
        elif kind == kinds.IP_ADDRESS:
            edits = [Edit(0, len(text), "", self._table.ip_address(plain(text)))]
        elif kind in kinds.NAMED or kind == kinds.USERNAME:
            edits = self._region(text) or self._degrees(text) if kind == kinds.LOCATION else []
            edits = edits or self._name(mention)
        else:
            edits = self._code(text, kind) if regex.search(r"\p{N}", text) else []
        if not edits or plain(apply_edits(text, edits)) == plain(text):
            edits = list(self._words(mention, TOKEN.finditer(text)))
        return edits

    def _shifted(self, mention: Mention) -> list[Edit]:
        if mention.kind == kinds.AGE and (grouped := grouped_age(mention.text)):
            return grouped
        shifts = self._shifts.within(mention.context) if mention.kind == kinds.DATE_TIME else self._shifts
        shift = {kinds.DATE_TIME: shifts.date, kinds.AGE: shifts.age, kinds.MONEY: shifts.amount}
        edits = shift[mention.kind](mention.text)
        if mention.kind == kinds.DATE_TIME and not edits:  # a weekday, a time of day, or a form that is not known
            for token in TOKEN.finditer(mention.text):
                if plain(token[0]) in WEEKDAYS:
                    days = sorted(WEEKDAYS - {plain(token[0])})
                    edits.append(Edit(*token.span(), "", like(token[0], days[self._shifts.seconds % len(days)])))
            edits = edits or self._shifts.age(mention.text)
        shifted = RangeSet(len(mention.text), ((edit.start, edit.end) for edit in edits))
        rest = (t for t in TOKEN.finditer(mention.text) if not shifted.touches(*t.span()) and self._identifies(t[0]))
        return sorted([*edits, *self._words(mention, rest)], key=lambda edit: edit.start)

    def _identifies(self, word: str) -> bool:
        """Whether another word of a date or an amount identifies, as the "Polish" of "40 Polish zlotys" does."""
        is_name = (
            word.istitle() and not is_known(word, self._table.language) and plain(word) not in word_list("currencies")
        )
        return is_name or self._table.is_secret(word) or (word.isdigit() and len(word) > 2)

    def _name(self, mention: Mention) -> list[Edit]:
        """Replaces a name. Titles and words such as "Street" stay, as does "Regional" if the name is safe with it."""
        text, is_person = mention.text, mention.kind == kinds.PERSON
        tokens = [token for token in TOKEN.finditer(text) if not POSSESSIVE.match(text, token.start())]
        if mention.kind == kinds.USERNAME:
            return list(self._words(mention, tokens))
        for with_qualifiers in (True, False):
            replaced = [token for token in tokens if not _stays(text, token, is_person, with_qualifiers)]
            edits = list(self._words(mention, replaced))
            if edits and not self._table.is_secret(apply_edits(text, edits)):
                return edits
        return list(self._words(mention, [token for token in tokens if plain(token[0]) not in _LINKS]))

    def _words(self, mention: Mention, tokens: Iterable["regex.Match[str]"]) -> Iterator[Edit]:
        tokens = list(tokens)
        for token in tokens:
            word, start = token[0], token.start()
            if not word[0].isalpha():
                yield Edit(*token.span(), "", self._table.code(plain(word), kinds.ID))
                continue
            is_short_name = mention.kind == kinds.PERSON and len(word) > 1 and gazetteer.is_name(plain(word))
            if word.isupper() and len(word) <= 3 and not is_short_name:  # initials, or an acronym
                is_state = mention.kind == kinds.STREET_ADDRESS and word in gazetteer.regions("states_abbr")
                state = self._table.region(plain(word), "states_abbr") if is_state else None
                new = state or "".join(self._table.name(letter, "last")[0] for letter in plain(word))
                yield Edit(*token.span(), "", new.upper())
                continue
            is_plural = plain(word).removesuffix("s") in word_list("nationalities", "religions") and word[-1] in "sS"
            is_plural = is_plural and plain(word) not in word_list("nationalities", "religions")
            parts = [(0, len(word) - 1, plain(word)[:-1])] if is_plural else self._split(word)
            for low, high, name in _with_rest(word, parts):
                role = _role(mention, name, token is tokens[-1], len(tokens) > 1)
                new = self._table.name(name, role)
                yield Edit(start + low, start + high, "", like(word[low:high], new))

    def _region(self, text: str) -> list[Edit]:
        for kind in ("countries", "states"):
            if plain(text) in map(plain, gazetteer.regions(kind)) and (new := self._table.region(plain(text), kind)):
                pairs = zip(regex.finditer(r"\S+", text), new.split(), strict=False)
                return [Edit(*old.span(), "", word if text.istitle() else like(old[0], word)) for old, word in pairs]
        return []

    def _degrees(self, text: str) -> list[Edit]:
        """Replaces a latitude or a longitude that stands alone with one that lies on the globe too."""
        if not (old := regex.fullmatch(r"[+\-]?([0-9]{1,3})\.([0-9]+)", text)):
            return []
        whole, fraction = (self._table.code(part, kinds.ID) for part in old.groups())
        lowest, limit = (100, 180) if int(old[1]) >= 100 else (10, 90)
        whole = whole if int(whole) < limit else str(lowest + int(whole) % 80)
        return [Edit(*old.span(1), "", whole), Edit(*old.span(2), "", fraction)]

    def _code(self, text: str, kind: str) -> list[Edit]:
        """Replaces the letters and digits of a code. Its marks stay, and so does a prefix as in "INV-2041"."""
        tokens = _tokens_of_code(text, kind)
        new, edits = self._new_code(_code_of(tokens), kind), []
        for token in tokens:
            size = len(plain(token[0]))
            edits.append(Edit(*token.span(), "", new[:size].upper() if token[0].isupper() else new[:size]))
            new = new[size:]
        return edits

    def _new_code(self, code: str, kind: str) -> str:
        """The surrogate for a code's letters and digits. The end of a longer number gets the end of that one's."""
        # A national telephone number starts with a zero where an international one has its country code.
        zero = "0" if kind == kinds.PHONE_NUMBER and code not in self._wholes and code.startswith("0") else ""
        ending = code.removeprefix(zero)
        if ending not in self._wholes:
            return self._table.code(code, kind)
        whole, kind_of_whole = self._wholes[ending]
        end = len(without_extension(whole) if kind_of_whole == kinds.PHONE_NUMBER else whole)
        return self._table.ending(code, zero + self._table.code(whole, kind_of_whole)[end - len(ending) : end], kind)

    def _address_on_the_internet(self, mention: Mention) -> list[Edit]:
        """Replaces an e-mail address or a URL. Its host becomes one that is reserved for examples."""
        text, edits = mention.text, []
        kept = RangeSet(len(text), (match.span() for match in _URL_WORDS.finditer(text) if match[0]))
        if host := _HOST.search(text):
            edits.append(Edit(*host.span(), "", self._table.host(plain(host[0]))))
            kept.add([host.span()])
        rest = [token for token in TOKEN.finditer(text) if not kept.touches(*token.span())]
        is_query = "=" in text and "://" not in text  # what follows a token in a URL
        if mention.kind == kinds.URL and (host or is_query):
            edits += [Edit(*t.span(), "", like(t[0], self._table.code(plain(t[0]), kinds.ID))) for t in rest]
        else:
            edits += self._words(mention._replace(kind=kinds.PERSON), rest)
        return sorted(edits, key=lambda edit: edit.start)


def _tokens_of_code(text: str, kind: str) -> list["regex.Match[str]"]:
    prefix = _NUMBER_WORD.match(text) if kind == kinds.ID else None
    return list(TOKEN.finditer(text, prefix.end() if prefix else 0))


def _code_of(tokens: Iterable["regex.Match[str]"]) -> str:
    return "".join(plain(token[0]) for token in tokens)


def _stays(text: str, token: "regex.Match[str]", is_person: bool, with_qualifiers: bool) -> bool:
    word = plain(token[0])
    if token.start() and text[token.start() - 1].isdigit() and word in ("st", "nd", "rd", "th"):
        return True
    if word in ("o", "d") and text[token.end() : token.end() + 1] in ("'", "’") and token.end() + 2 < len(text):
        return True
    if token[0] in gazetteer.regions("states_abbr") and not (is_person or text.isupper()):  # "CO" and "CT"
        return False
    if is_person:
        is_particle = word in word_list("particles") | _LINKS and token[0].islower() and not text.islower()
        is_title = word in word_list("titles", "roles") and token.end() < len(text)
        return is_particle or is_title or word in word_list("after_names")
    return (
        is_generic(word)
        or word in _LINKS | word_list("particles")
        or (with_qualifiers and word in word_list("qualifiers"))
    )


def _with_rest(word: str, parts: Sequence[tuple[int, int, str]]) -> Iterator[tuple[int, int, str]]:
    """The hidden parts of a word, and the pieces around them, except an ending such as the plural's."""
    cursor = 0
    for start, end, name in parts:
        if start > cursor:
            yield cursor, start, plain(word[cursor:start])
        yield start, end, name
        cursor = end
    if plain(word[cursor:]) and not (parts and plain(word[cursor:]) in ("s", "es")):
        yield cursor, len(word), plain(word[cursor:])


def _role(mention: Mention, word: str, is_last: bool, has_several: bool) -> str:
    if (word in word_list("nationalities", "religions") and mention.kind != kinds.PERSON) or mention.kind == kinds.NRP:
        return "group"
    if mention.kind == kinds.LOCATION or (word in gazetteer.known_places() and mention.kind != kinds.PERSON):
        return "place"
    if mention.kind not in (kinds.PERSON, kinds.USERNAME):
        return "last"
    if has_several:
        return "last" if is_last != ("," in mention.text) else mention.first_names or "first"
    return "first" if word in gazetteer.known_names("first_names") and not mention.first_names else "last"
