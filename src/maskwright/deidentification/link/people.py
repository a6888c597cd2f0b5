"""Which person a part of a name stands for."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

Name = tuple[str, ...]  # its words, in plain form


class People:
    """The names of a row or a subject. They are indexed, since one subject may have thousands."""

    def __init__(self, names: Iterable[Name]) -> None:
        self._with_word: dict[str, list[Name]] = defaultdict(list)
        self._with_initials: dict[Name, list[Name]] = defaultdict(list)
        self._fullest: dict[Name, Name] = {}
        for name in dict.fromkeys(names):
            self._with_initials[_initials(name)].append(name)
            for word in set(name):
                self._with_word[word].append(name)

    def fullest(self, name: Name) -> Name:
        """The longest form of a name, or the name itself if it could be that of several people."""
        if name not in self._fullest:
            self._fullest[name] = self._only_longest(name) or name
        return self._fullest[name]

    def _only_longest(self, name: Name) -> Name | None:
        forms, longest = dict.fromkeys(self._forms(name)), None
        for form in forms:
            if not any(other in forms and _is_shorter_form(form, other) for other in self._forms(form)):
                if longest and set(longest) != set(form):
                    return None
                longest = longest or form
        return longest

    def _forms(self, name: Name) -> Iterator[Name]:
        """The names that have all the words of this one, or spell out its initials."""
        with_rarest_word = min((self._with_word[word] for word in name), key=len)
        yield from (other for other in with_rarest_word if set(name) <= set(other))
        if any(len(word) == 1 for word in name):
            yield from (other for other in self._with_initials[_initials(name)] if _has_initials_of(name, other))


def _initials(name: Name) -> Name:
    return (*(word[:1] for word in name[:-1]), name[-1])


def _has_initials_of(words: Name, name: Name) -> bool:
    is_short = len(words) == len(name) > 1 and words[-1] == name[-1]
    return is_short and all(a in (b, b[0]) for a, b in zip(words, name, strict=True))


def _is_shorter_form(name: Name, other: Name) -> bool:
    return set(name) < set(other) or (name != other and _has_initials_of(name, other))
