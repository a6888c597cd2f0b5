"""New mentions: the model changes one word of a known one, in a list of its kind, and the teacher checks it."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from maskwright.decode.decoder import Decoder
from maskwright.decode.picker import Picker
from maskwright.decode.policies import Spaced
from maskwright.decode.task import Slot, Task
from maskwright.model.vocabulary import Preceding
from maskwright.result import Span
from maskwright.rewrite.pipeline import Context
from maskwright.rewrite.teaching.teacher import Teacher
from maskwright.text.characters import fold
from maskwright.text.languages import get_language
from maskwright.text.words import Phrases, find_words, recase, shape_of

_MAX_SEEDS, _OFFERS, _NEIGHBOURS = 400, 4, 4
_CONTEXT_WORDS, _MIN_CONFIDENCE = 3, 0.7
_NEVER_WRITTEN = frozenset(["stopwords", "negations", "punctuation"])


class _Seed(NamedTuple):
    """A known mention, with the words around it in its row."""

    before: str
    mention: str
    after: str
    label: str


def invent_mentions(context: Context, teacher: Teacher, forbidden: Phrases) -> dict[str, set[str]]:
    """New mentions, by label. The teacher must find each in the place of the mention that it was made from."""
    assert teacher.tag is not None
    draw, by_label = random.Random(context.settings.seed), defaultdict[str, dict[str, _Seed]](dict)
    for text, spans in teacher.tagged_rows:
        for span in spans:
            if context.index.mentions.grows(span.label) and (mention := text[span.start : span.end].strip()):
                before, after = text[: span.start].split(" "), text[span.end :].split(" ")
                around = " ".join(before[-_CONTEXT_WORDS - 1 :])[-80:], " ".join(after[: _CONTEXT_WORDS + 1])[:80]
                by_label[span.label].setdefault(fold(mention), _Seed(around[0], mention, around[1], span.label))
    ranked = [(rank + draw.random(), seed) for own in by_label.values() for rank, seed in enumerate(own.values())]
    seeds = [seed for _, seed in sorted(ranked)[:_MAX_SEEDS]]  # the rare labels keep all of theirs
    known = {mention for own in by_label.values() for mention in own}
    offered = {fold(s.mention): s for s in _variants(context, seeds, by_label, draw) if fold(s.mention) not in known}
    invented: dict[str, set[str]] = defaultdict(set)
    texts = [seed.before + seed.mention + seed.after for seed in offered.values()]
    for seed, found in zip(offered.values(), teacher.tag(texts), strict=True):
        wanted = Span(len(seed.before), len(seed.before) + len(seed.mention), seed.label)
        if dict(found).get(wanted, 0.0) >= _MIN_CONFIDENCE and not any(forbidden.find(seed.mention)):
            invented[seed.label].add(seed.mention)
    return invented


def _variants(
    context: Context, seeds: Sequence[_Seed], by_label: dict[str, dict[str, _Seed]], draw: random.Random
) -> Iterator[_Seed]:
    vocabulary, replacements = context.resources.vocabulary, context.resources.replacements
    language, tasks, places = get_language(context.settings.language), [], []
    for seed in seeds:
        text = seed.mention
        words = [
            w
            for w in find_words(text, language)
            if not w.kinds & _NEVER_WRITTEN and text[w.start - 1 : w.start] in ("", " ")
        ]
        if not words:
            continue
        start, end, *_ = words[int(draw.random() * len(words))]
        if not ((shape := shape_of(text[start:end])) and replacements.can_write(shape)):
            continue
        others = sorted(
            (s.mention for s in by_label[seed.label].values() if s is not seed), key=lambda _: draw.random()
        )
        left, right = others[: _NEIGHBOURS // 2], others[_NEIGHBOURS // 2 : _NEIGHBOURS]
        before = vocabulary.encode(", ".join([*left, text, text[:start]]).removesuffix(" "))
        after = vocabulary.encode_at(", ".join([text[end:], *right]) + ", ...", Preceding.LETTER)
        listed = replacements.tokens_of(word for mention in [text, *left, *right] for word in mention.split())
        slot = Slot(
            len(before), replacements.allowed(shape, Preceding.SPACE, language, _NEVER_WRITTEN), [(listed, False)]
        )
        tasks.append(Task([*before, vocabulary.mask_id, *after], [slot], int(draw.random() * 2**52)))
        places.append((seed, start, end, shape.case))
    decoder = Decoder(context.resources.model.backbone, Spaced(0), Picker(1.0, 0.9, depth=_OFFERS))
    for (seed, start, end, case), draft in zip(places, decoder.decode(tasks), strict=True):
        (entry,) = draft.written
        for token, log_prob in [(entry.token, entry.log_prob), *entry.runners_up]:
            if log_prob > float("-inf"):
                word = recase(vocabulary.spellings[token], case)
                yield seed._replace(mention=seed.mention[:start] + word + seed.mention[end:])
