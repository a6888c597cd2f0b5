"""How a row is spelt for the model: its labels in plain words, and its spans inline, as in `call [person: Ana]`."""

from collections.abc import Iterable, Sequence

import regex

from maskwright.result import Span

_WORD_BREAK = regex.compile(r"[\s_\[\]:|\\]+|(?<=\p{Ll})(?=\p{Lu})")
_ESCAPED = regex.compile(r"[\[\]\\]")
# WordPiece decodes with a space around each mark, so spaces inside the notation are optional.
_MARKUP = regex.compile(r"\\ ?(?P<literal>[\[\]\\])|\[(?P<label>[^\[\]:]*):\s*|(?P<close>\s*\])|[\[\\]")


def plain_names(labels: Iterable[str]) -> dict[str, str]:
    """Returns each label in words that a model knows: "BookFlight" is "book flight". No two get the same name."""
    names: dict[str, str] = {}
    taken: set[str] = set()
    for label in sorted(set(labels)):
        name = words = _WORD_BREAK.sub(" ", label).strip().lower() or "label"
        while _key(name) in taken:
            name = f"{words} {len(taken)}" if name == words else f"{name}0"
        names[label] = name
        taken.add(_key(name))
    return names


class InlineSpans:
    """Writes spans into their text, and reads them back. Without span labels, a text is left as it is."""

    def __init__(self, labels: Iterable[str]) -> None:
        self._names = plain_names(labels)
        self._labels = {_key(name): label for label, name in self._names.items()}

    def write(self, text: str, spans: Sequence[Span]) -> str:
        """Spans may nest. Of two that cross, the later one is left out."""
        if not self._names:
            return text
        pieces, ends, done = list[str](), list[int](), 0

        def copy_up_to(place: int) -> None:
            nonlocal done
            pieces.append(_ESCAPED.sub(r"\\\g<0>", text[done:place]))
            done = place

        def close_up_to(place: int) -> None:
            while ends and ends[-1] <= place:
                copy_up_to(ends.pop())
                pieces.append("]")

        for span in sorted(filter(None, (_trimmed(text, span) for span in spans)), key=lambda s: (s.start, -s.end)):
            close_up_to(span.start)
            if not ends or span.end <= ends[-1]:
                copy_up_to(span.start)
                pieces.append(f"[{self._names[str(span.label)]}: ")
                ends.append(span.end)
        close_up_to(len(text))
        copy_up_to(len(text))
        return "".join(pieces)

    def without_markup(self, passage: str) -> str:
        """Returns the words of a passage, in which a span may begin or end alone."""
        return _MARKUP.sub(lambda match: match["literal"] or "", passage) if self._names else passage

    def read(self, written: str) -> tuple[str, tuple[Span, ...]] | None:
        """Returns the text and its spans, or None if the notation is broken or names an unknown label."""
        if not self._names:
            return written, ()
        text, done, opened, spans = "", 0, list[tuple[int, str]](), list[Span]()
        for match in _MARKUP.finditer(written):
            text, done = text + written[done : match.start()], match.end()
            if match["literal"]:
                text += match["literal"]
            elif match["label"] and _key(match["label"]) in self._labels:
                opened.append((len(text), self._labels[_key(match["label"])]))
            elif match["close"] and opened and opened[-1][0] < len(text):
                start, label = opened.pop()
                spans.append(Span(start, len(text), label))
            else:
                return None
        return None if opened else (text + written[done:], tuple(sorted(spans, key=lambda s: (s.start, -s.end))))


def _trimmed(text: str, span: Span) -> Span | None:
    """Returns the span without white space at its ends, or None if nothing is left."""
    mention = text[span.start : span.end]
    start = span.end - len(mention.lstrip())
    return Span(start, start + len(mention.strip()), span.label) if mention.strip() else None


def _key(name: str) -> str:
    return "".join(name.casefold().split())
