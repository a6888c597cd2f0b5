"""The table from hidden words and codes to their surrogates, for one row or one subject."""

import string
from collections.abc import Callable, Sequence
from functools import cache
from ipaddress import IPv4Network
from itertools import count

from maskwright.deidentification.labels import SECRET_PREFIX
from maskwright.deidentification.link.forms import Secrets
from maskwright.deidentification.replace.codes import new_code, scrambled
from maskwright.deidentification.replace.key import Draws
from maskwright.deidentification.words import gazetteer
from maskwright.deidentification.words.dates import MONTH_NUMBERS
from maskwright.deidentification.words.lexicon import is_common, is_medical, plain, word_list
from maskwright.text.characters import is_unspaced, script
from maskwright.text.languages import Language, is_stopword

_TRIES = 30  # after that many, the list has run out and new words are made up
_RESERVED_NETWORKS = ("192.0.2", "198.51.100", "203.0.113")
_LARGER_NETWORKS = (IPv4Network("198.18.0.0/15"), IPv4Network("240.0.0.0/5"))  # for benchmarks, and for future use
_TOWN_ENDINGS = ("ton", "ville", "field", "bury", "ford", "wood", "port", "ham", "dale", "mouth", "stead", "worth")


class SurrogateTable:
    """A word always gets the same surrogate, no two words share one, and none is a secret."""

    def __init__(self, key: bytes, language: Language, secrets: Sequence[Secrets]) -> None:
        self._key, self.language, self._secrets = key, language, secrets
        self._new: dict[str, str] = {}
        self._taken: set[str] = set()
        self._passwords: dict[str, int] = {}

    def name(self, word: str, role: str) -> str:
        """The surrogate for a word in plain form. `role` is first, female, male, last, place or group."""
        if word not in self._new:
            self._choose(word, lambda draws, attempt: self._name(word, role, draws, attempt))
            initial = plain(self._new[word])[0]
            if (
                role in ("first", "female", "male")
                and word[0] not in self._new
                and initial != word[0]
                and initial not in self._taken
            ):
                self._new[word[0]] = initial  # so that "Ida Brandt" and "I. Brandt" stay one person
                self._taken.add(initial)
        return self._new[word]

    def region(self, name: str, kind: str) -> str | None:
        """Another country or state of as many words, if one is left."""
        others = [other for other in gazetteer.regions(kind) if other.count(" ") == name.count(" ")]
        is_left = (
            plain(other) != name and plain(other) not in self._taken and not self.is_secret(other) for other in others
        )
        if name not in self._new and not any(is_left):
            return None
        return self._choose(name, lambda draws, _: draws.one_of(others))

    def code(self, code: str, kind: str) -> str:
        def make(draws: Draws, attempt: int) -> str:
            return new_code(kind, code, draws) if attempt < _TRIES else scrambled(code, draws)

        return self._choose(code, make, may_run_out=True)

    def ending(self, code: str, wanted: str, kind: str) -> str:
        """The surrogate for the end of a longer number: `wanted`, unless that is taken or would show a secret."""
        is_free = wanted != code and wanted not in self._taken and not self.is_secret(wanted)
        if code not in self._new and is_free:
            self._new[code] = wanted
            self._taken.add(wanted)
        return self.code(code, kind)

    def password(self, secret: str) -> str:
        """A numbered stand-in that cannot work, and shows nothing of the secret's length or pattern."""
        return f"{SECRET_PREFIX}{self._passwords.setdefault(secret, len(self._passwords) + 1)}"

    def host(self, host: str) -> str:
        """One of the domains that are reserved for examples. When those are taken, a host under one of them."""

        def make(draws: Draws, attempt: int) -> str:
            under = "" if attempt < _TRIES else plain(self._name("host", "last", draws, attempt - _TRIES)) + "."
            return f"{under}example.{draws.one_of(('com', 'org', 'net'))}"

        return self._choose(host, make, may_run_out=True)

    def ip_address(self, address: str) -> str:
        """An address in the ranges that are reserved for documentation. When those are taken, in larger ones."""

        def make(draws: Draws, attempt: int) -> str:
            if ":" in address:
                return "2001:db8" + "".join(f":{draws.between(1, 0xFFFF):x}" for _ in range(6))
            if attempt < _TRIES:
                return f"{draws.one_of(_RESERVED_NETWORKS)}.{draws.between(1, 254)}"
            network = _LARGER_NETWORKS[attempt >= 2 * _TRIES]
            return str(network[draws.between(1, network.num_addresses - 2)])

        return self._choose(address, make, may_run_out=True)

    def is_secret(self, new: str) -> bool:
        return any(secrets.holds(new) for secrets in self._secrets)

    def _choose(self, old: str, make: Callable[[Draws, int], str], may_run_out: bool = False) -> str:
        """Draws until a surrogate fits. Initials and short numbers can run out, so the demands on those drop."""
        if old not in self._new:
            draws, may_run_out = Draws(self._key, old), may_run_out or len(old) == 1
            for attempt in count():
                folded, demands = plain(new := make(draws, attempt)), 3 - attempt // (4 * _TRIES)
                demands = demands if may_run_out else max(demands, 2)
                is_faulty = (
                    folded == old
                    or (demands >= 1 and not self._taken.isdisjoint([folded, folded + "s", folded.removesuffix("s")]))
                    or (demands >= 2 and self.is_secret(new))
                    or (demands >= 3 and len(old) > 2 and old in folded)
                    or (demands >= 3 and any(secrets.is_inside(new) for secrets in self._secrets))
                )
                if not is_faulty:
                    break
            self._new[old] = new
            self._taken.add(folded)
        return self._new[old]

    def _name(self, word: str, role: str, draws: Draws, attempt: int) -> str:
        if role == "group":
            listed = word_list("religions" if word in word_list("religions") else "nationalities")
            if attempt < _TRIES:
                return draws.one_of(sorted(listed)).capitalize()
        part = f"first_names_{role}" if role in ("female", "male") else "last_names"
        if role == "first":
            is_female, is_male = (word in gazetteer.known_names(f"first_names_{sex}") for sex in ("female", "male"))
            part = "first_names" if is_female == is_male else "first_names_female" if is_female else "first_names_male"
        names = _distinct_names(part, self.language, script(word))
        if len(word) == 1:
            is_latin = script(word) == "LATIN"
            return (
                draws.one_of(string.ascii_uppercase)
                if is_latin
                else draws.one_of(names)[-1 if is_unspaced(word) else 0]
            )
        new = draws.one_of(names)
        for _ in range(min(attempt // _TRIES, 3)):
            other = draws.one_of(names)
            new = new[: len(new) // 2 + 1 + attempt // (3 * _TRIES)] + other[len(other) // 2 :]
        if role == "place" and script(new) == "LATIN":
            return new + draws.one_of(_TOWN_ENDINGS)
        return new + "ian" if role == "group" else new


@cache
def _distinct_names(part: str, language: Language, in_script: str) -> tuple[str, ...]:
    """The names that a reader cannot take for a word, a month, a place or a disease."""

    def is_distinct(name: str) -> bool:
        folded = plain(name)
        is_word = is_stopword(folded) or (in_script == "LATIN" and (len(name) < 4 or is_common(name, language)))
        is_word |= (
            part == "last_names"
            and in_script == "LATIN"
            and name in gazetteer.names_to_write("first_names", language.code, in_script)
        )
        is_other_name = folded in MONTH_NUMBERS or folded in gazetteer.known_places() or is_medical(name)
        return not (is_word or is_other_name or folded in word_list("nationalities", "religions"))

    return tuple(filter(is_distinct, gazetteer.names_to_write(part, language.code, in_script)))
