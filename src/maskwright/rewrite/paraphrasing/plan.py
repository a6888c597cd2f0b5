"""The plan stage: the words that may change, and their synonyms in the thesaurus."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import regex

from maskwright.deidentification.words.lexicon import is_common, is_medical, is_mostly_medical, word_list
from maskwright.rewrite.document import Analysis, Document, Region
from maskwright.rewrite.infill import NON_CONTENT_KINDS
from maskwright.rewrite.masking import word_regions
from maskwright.rewrite.pipeline import Context
from maskwright.text.characters import is_tokenised
from maskwright.text.inflection import lemma_of
from maskwright.text.mentioned import find_mentioned_words, find_names
from maskwright.text.thesaurus import Synonym, english_thesaurus

_HYPHEN = r"[\-‐‑\xad]"
# Whatever a hyphen joins or leaves open, as in "pre- and post-war". A tokenised text puts spaces around its hyphens.
_COMPOUND = regex.compile(rf"\b(?:\w++(?:{_HYPHEN}\w++)++|\w++{_HYPHEN}(?!-))|(?<!-){_HYPHEN}\w++")
_SPACED_COMPOUND = regex.compile(r"\b\w++(?: (?:-|@-@) \w++)++")


@dataclass(frozen=True)
class Swap:
    """A synonym that fits its place."""

    text: str
    score: float  # the log-odds that a reader accepts it
    log_prob: float  # of each of its tokens on average, under the masked model


@dataclass
class Options:
    """What may be written in a text. All its variants share this."""

    word_count: int  # of the words that are not protected
    synonyms: dict[Region, list[Synonym]]  # in languages other than English, the infill stage adds them
    swaps: dict[Region, list[Swap]] | None = None  # set by the infill stage
    passes: int = 0


def options_of(document: Document) -> Options:
    options: Options = document.analysis.cache[Options]
    return options


def plan_swaps(context: Context, document: Document) -> list[Region]:
    """Every word that may change. The infill stage chooses among them."""
    if Options not in document.analysis.cache:
        document.analysis.cache[Options] = _find_options(context, document)
    return list(options_of(document).synonyms)


def _find_options(context: Context, document: Document) -> Options:
    text, analysis = document.text, document.analysis
    protected = document.protected_ranges()
    words = [region for region in word_regions(text, analysis.words, protected) if text[region.start].isalpha()]
    compounds = [*_COMPOUND.finditer(text), *(_SPACED_COMPOUND.finditer(text) if is_tokenised(text) else ())]
    protected.add([*find_names(text), *find_mentioned_words(text), *(match.span() for match in compounds)])
    synonyms: dict[Region, list[Synonym]] = defaultdict(list)
    if analysis.language.code == "en":
        protected.add(_medical_senses(text, analysis))
        for synonym in _allowed_synonyms(text):
            if not protected.touches(synonym.start, synonym.end):
                synonyms[Region(synonym.start, synonym.end)].append(synonym)
    else:
        language = analysis.language
        listed = {lemma for lemma, _ in language.synonyms}
        content = {word.start for word in analysis.words if not word.kinds & NON_CONTENT_KINDS}
        for region in words:
            has_synonyms = (
                lemma_of(text[region.start : region.end], language) in listed if listed else region.start in content
            )
            if (
                has_synonyms
                and context.resources.replacements.can_write(region.shape)
                and not protected.touches(region.start, region.end)
            ):
                synonyms[region] = []
    return Options(len(words), dict(synonyms))


def _medical_senses(text: str, analysis: Analysis) -> list[tuple[int, int]]:
    """In a medical text, the ranges of words such as "film", which have a sense of their own there."""
    words = {(w.start, w.end): text[w.start : w.end].lower() for w in analysis.words if text[w.start].isalpha()}
    if not (senses := [place for place, word in words.items() if word in word_list("senses")]):
        return []
    terms = (
        w for w in words.values() if w in word_list("signs") or (is_medical(w) and not is_common(w, analysis.language))
    )
    return senses if is_mostly_medical(len(list(terms)), len(words)) else []


def _allowed_synonyms(text: str) -> Iterator[Synonym]:
    """The thesaurus's synonyms, in the case of the old words."""
    tokenised, has_curly_quotes = is_tokenised(text), "’" in text
    for synonym in english_thesaurus().synonyms(text):
        old, new = text[synonym.start : synonym.end], synonym.text
        if "'" in new and tokenised:  # it would be two tokens there
            continue
        if has_curly_quotes:
            new = new.replace("'", "’")
        if old.isupper():
            new = new.upper()
        elif old[0].isupper():
            new = new[0].upper() + new[1:]
        yield synonym._replace(text=new)
