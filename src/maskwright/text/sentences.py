"""Finds the sentences of a text."""

from collections.abc import Iterator

import regex

from maskwright.text.patterns import TAG

# A full stop ends a sentence unless it follows an initial or a short abbreviation, such as "Dr" or "e.g".
_END = r"(?<=(?:(?<!\b(?:\p{Lu}\p{Ll}{0,2}|\p{Ll}|Prof|vs))\.|[!?।؟])[\"”’)]?)"
_SENTENCE_END = regex.compile(rf"{_END} +(?!\p{{Ll}})|(?<=[。！？])")
_LINE_BREAK = r"(?>\r\n|[\n\r\v\f\x85\u2028\u2029])"
# A long line that stops in the middle of a sentence was wrapped.
_WRAP = rf"(?<=[^\r\n]{{50}}[\w,;]) *+{_LINE_BREAK} *+(?!\d+[.)] )(?=\w)"
_BOUNDARY = rf"{_WRAP}(*SKIP)(*FAIL)|{_LINE_BREAK}|(?<=[。！？])|{_END}(?=<)|{_END} ++"
_BOUNDARIES = {False: regex.compile(_BOUNDARY + r"(?!\p{Ll})"), True: regex.compile(_BOUNDARY)}  # by lower case
# Before a sentence come its markup, its bullet or number, and a label such as a speaker's name.
_LEAD_IN = regex.compile(
    rf"(?:{TAG}|[\s>*•·\-–—+#]*\s|\d{{1,3}}[.)]\s|\[[ xX]\]\s)*+(?:(?:[\w/&-]++ ){{0,3}}[\w/&-]++:\s++)?"
)
_EMOJI = r"[\p{Extended_Pictographic}\p{Emoji_Modifier}\u200d\ufe0f]"
_TAIL = regex.compile(rf"(?r)(?:{TAG}|{_EMOJI}|\s|(?<=\s)[#@]\w+)*")
_MARKUP = regex.compile(rf"{TAG}|[*|~\t]|\]\(|(?<=\S)  +(?=\S)")


def sentences_of(paragraph: str) -> list[str]:
    return [part.strip() for part in _SENTENCE_END.split(paragraph) if any(map(str.isalnum, part))]


def plain_sentences(text: str) -> Iterator[tuple[int, int]]:
    """Yields the range of each sentence, without the markup around it. One with markup inside it is left out."""
    start = 0
    for end, following in [*(found.span() for found in _BOUNDARIES[text.islower()].finditer(text)), (len(text), 0)]:
        lead_in = _LEAD_IN.match(text, start, end)
        assert lead_in
        tail = _TAIL.match(text, lead_in.end(), end)
        assert tail
        sentence = text[lead_in.end() : tail.start()]
        if any(map(str.isalpha, sentence)) and not _MARKUP.search(sentence):
            yield lead_in.end(), tail.start()
        start = following
