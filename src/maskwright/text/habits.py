"""A writer's habits of case, punctuation and line length, which a sentence that is written anew must follow."""

import regex

from maskwright.text.words import RUN_WORD

_CLOSING = regex.compile(r"(?r)( ?[.!?…,;:。！？，]*)([\"”’)]*)\Z")
_BEFORE_MARKS = regex.compile(r"(?<=[^\s.,;:!?])(?=[.,;:!?]++(?:\s|\Z))")
_BEFORE_CLITICS = regex.compile(r"(?i)(?<=\w)(?=(?:n['’]t|['’](?:s|re|ve|ll|d|m))\b)")
_WRAP = regex.compile(r"(?<! ) *+[\r\n\v\f\x85\u2028\u2029]\s*")


def as_plain(sentence: str) -> str:
    """Returns the sentence as a model reads it best: on one line, with plain apostrophes, and not in capitals."""
    plain = _WRAP.sub(" ", sentence).replace("’", "'")
    return plain.lower() if plain.isupper() else plain


def tokenised(text: str, clitics: bool = True) -> str:
    """Returns the text as many data sets have it, with a space before its punctuation and, if wanted, its clitics."""
    text = _BEFORE_MARKS.sub(" ", text)
    return _BEFORE_CLITICS.sub(" ", text) if clitics else text


def with_habits_of(source: str, new: str) -> str:
    """Returns the new sentence with its source's case, closing marks, apostrophes and line breaks."""
    new = _with_closing(source, _with_case(source, " ".join(new.split())))
    return _with_line_breaks(source, new.replace("'", "’") if "’" in source else new)


def _with_case(source: str, new: str) -> str:
    if source.isupper() or source.islower():
        return new.upper() if source.isupper() else new.lower()
    first, *others = RUN_WORD.findall(source)
    if new.islower():  # from an uncased model
        spellings = {word.lower(): word for word in others}
        new = RUN_WORD.sub(lambda word: spellings.get(word[0], word[0]), new)
    opening = RUN_WORD.search(new)
    if not opening or opening[0][1:] != opening[0][1:].lower():  # "iPhone" and "MRI" stay as they are
        return new
    if first[0].isupper():
        initial = opening[0][0].upper()
    else:
        initial = opening[0][0].lower() if first.islower() and opening[0] not in others else opening[0][0]
    return new[: opening.start()] + initial + new[opening.start() + 1 :]


def _with_closing(source: str, new: str) -> str:
    """A sentence ends as its source does, unless it turns a request into a question, or the reverse."""
    old, own = _CLOSING.search(source), _CLOSING.search(new)
    assert old
    assert own
    changes_kind = old[1] and own[1] and ("?" in old[1]) != ("?" in own[1])
    return new[: own.start()] + (own[1] if changes_kind else old[1]) + own[2]


def _with_line_breaks(source: str, new: str) -> str:
    """Puts each of the source's line breaks at the space that is nearest to the same share of the new sentence."""
    spaces, breaks = [at for at, character in enumerate(new) if character == " "], {}
    for found in _WRAP.finditer(source):
        if spaces:
            _, nearest = min((abs(at / len(new) - found.start() / len(source)), at) for at in spaces)
            spaces.remove(nearest)
            breaks[nearest] = found[0]
    return "".join(breaks.get(at, character) for at, character in enumerate(new))
