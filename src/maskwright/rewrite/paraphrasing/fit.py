"""How well each synonym fits its place, by the masked model's probability for it there."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from maskwright.model.vocabulary import Vocabulary
from maskwright.rewrite.document import Document, Region
from maskwright.rewrite.paraphrasing.plan import Swap, options_of
from maskwright.rewrite.paraphrasing.reading import ModelReader, Query, encode_readable, query_at
from maskwright.text.articles import article_edit
from maskwright.text.thesaurus import Synonym

# A logistic regression from these features to whether a swap is usable. docs/benchmarks/paraphrase.md has its data.
_NEW_WEIGHT, _OLD_WEIGHT, _IN_CONTEXT = 0.47, -0.24, 0.4
_INTERCEPTS = (4.7, 2.9, 1.4)  # by the synonym's degree of doubt
MIN_SCORE = 0.75
_TYPICAL_OLD = -5.0  # stands in for the log-probability of an old word of several tokens
_OTHER_ARTICLE = 3.0  # the nats that a word loses because "a" stands before the mask where it needs "an"
_TENSE_MARGIN = 2.0  # the nats by which one tense must lead, where the old verb does not show its own
_PASSES = 2  # each masks every second planned word, so that the others stay in view
_FREQUENT = 4  # uses of a word in one text
_CONTEXT_CHARACTERS = 45  # on each side of a synonym of several tokens


@dataclass
class _Offer:
    synonym: Synonym
    tokens: list[int]
    log_prob: float = 0.0  # of the tokens that have been read so far


@dataclass
class _Place:
    document: Document
    region: Region
    old_tokens: list[int]
    offers: list[_Offer]
    old_log_prob: float = _TYPICAL_OLD
    scored: list[_Offer] = field(default_factory=list)

    def score(self, offer: _Offer) -> float:
        synonym, log_prob = offer.synonym, offer.log_prob
        if article_edit(self.document.text, synonym.start, synonym.text):
            log_prob = min(0, log_prob + _OTHER_ARTICLE)
        prior = _INTERCEPTS[synonym.doubt] + _IN_CONTEXT * synonym.in_context
        return prior + _NEW_WEIGHT * log_prob + _OLD_WEIGHT * self.old_log_prob


def score_synonyms(reader: ModelReader, documents: Sequence[Document]) -> None:
    """Set each document's `swaps`: the synonyms that fit, for each region that has any."""
    by_document = [list(_places(reader.vocabulary, document)) for document in documents]
    _read_single_tokens(reader, by_document)
    pending = []
    for place in (place for places in by_document for place in places):
        # Each token of a longer synonym takes a row of its own, so those are tried only where they are needed.
        if not any(place.score(offer) >= MIN_SCORE for offer in place.scored):
            pending += [(place, offer) for offer in place.offers if len(offer.tokens) > 1 and not offer.synonym.doubt]
    _read_token_by_token(reader, pending)
    for document, places in zip(documents, by_document, strict=True):
        options = options_of(document)
        options.swaps = {place.region: swaps for place in places if (swaps := _swaps(place))}
        options.passes += min(_PASSES, len(places))


def _places(vocabulary: Vocabulary, document: Document) -> Iterator[_Place]:
    text = document.text
    for region, synonyms in sorted(options_of(document).synonyms.items()):
        offers = [
            _Offer(synonym, encode_readable(vocabulary, text, region.start, synonym.text)) for synonym in synonyms
        ]
        if offers := [offer for offer in offers if offer.tokens and vocabulary.unknown_id not in offer.tokens]:
            old_tokens = encode_readable(vocabulary, text, region.start, text[region.start : region.end])
            yield _Place(document, region, old_tokens, offers)


def _read_single_tokens(reader: ModelReader, by_document: Sequence[Sequence[_Place]]) -> None:
    """One mask on a word scores all its synonyms of one token, and many words share a pass."""
    queries, read = [], list[_Place]()
    for places in by_document:
        for group in _groups(places):
            regions = [place.region for place in group]
            queries.append(query_at(reader.vocabulary, group[0].document.text, regions, masked=set(regions)))
            read += group
    for place in read:
        place.scored = [offer for offer in place.offers if len(offer.tokens) == 1]
    wanted = [[*(offer.tokens[0] for offer in place.scored), *place.old_tokens[:1]] for place in read]
    for place, found in zip(read, reader.log_probs(queries, wanted), strict=True):
        for offer, log_prob in zip(place.scored, found, strict=False):
            offer.log_prob = log_prob
        if len(place.old_tokens) == 1:
            place.old_log_prob = found[-1]


def _groups(places: Sequence[_Place]) -> Iterable[list[_Place]]:
    """The words to mask in each pass. All uses of a frequent word go together, or the model would copy one in view."""
    counts, groups = Counter(tuple(place.old_tokens) for place in places), defaultdict(list)
    first_pass: dict[tuple[int, ...], int] = {}
    for index, place in enumerate(places):
        word, number = tuple(place.old_tokens), index % _PASSES
        groups[first_pass.setdefault(word, number) if counts[word] >= _FREQUENT else number].append(place)
    return groups.values()


def _read_token_by_token(reader: ModelReader, pending: list[tuple[_Place, _Offer]]) -> None:
    """Score the other synonyms from left to right, with a mask for each token. One that cannot pass is dropped."""
    done = 0
    while pending:
        rows: dict[tuple[tuple[int, ...], int], list[tuple[_Place, _Offer]]] = defaultdict(list)
        for place, offer in pending:  # synonyms that are equally long and start alike share a row
            before, after = _surroundings(reader.vocabulary, place)
            masks = [reader.vocabulary.mask_id] * (len(offer.tokens) - done)
            rows[(*before, *offer.tokens[:done], *masks, *after), len(before) + done].append((place, offer))
        queries = [Query(tokens, [position]) for tokens, position in rows]
        wanted = [[offer.tokens[done] for _, offer in sharing] for sharing in rows.values()]
        pending, done = [], done + 1
        for sharing, found in zip(rows.values(), reader.log_probs(queries, wanted), strict=True):
            for (place, offer), log_prob in zip(sharing, found, strict=True):
                offer.log_prob += log_prob
                if done == len(offer.tokens):
                    place.scored.append(offer)
                elif place.score(offer) >= MIN_SCORE:
                    pending.append((place, offer))


def _surroundings(vocabulary: Vocabulary, place: _Place) -> tuple[list[int], list[int]]:
    text, (start, end) = place.document.text, place.region[:2]
    low, high = start - _CONTEXT_CHARACTERS, end + _CONTEXT_CHARACTERS
    low = 0 if low <= 0 else max(low, text.find(" ", low, start))
    high = len(text) if high >= len(text) else max(end, text.rfind(" ", end, high))
    before = encode_readable(vocabulary, text, low, text[low:start].removesuffix(" "))
    return before, encode_readable(vocabulary, text, end, text[end:high])


def _swaps(place: _Place) -> list[Swap]:
    """The offers that pass. Of one word's forms, such as "showed" and "shown", only the likeliest does."""
    forms: dict[str, list[_Offer]] = defaultdict(list)
    for offer in sorted(place.scored, key=lambda offer: (-offer.log_prob, -place.score(offer))):
        forms[offer.synonym.lemma].append(offer)
    swaps: dict[str, Swap] = {}
    for best, *others in forms.values():
        rivals = [other.log_prob for other in others if other.tokens != best.tokens and best.synonym.unsure_tense]
        if place.score(best) >= MIN_SCORE and all(best.log_prob - rival >= _TENSE_MARGIN for rival in rivals):
            text = best.synonym.text
            swaps.setdefault(text, Swap(text, place.score(best), best.log_prob / len(best.tokens)))
    return list(swaps.values())
