"""Damages a sound paraphrase in the ways that a small writer does. Each function takes words and returns other words.

One that does not suit the sentence returns it unchanged. A few results are still sound, so the labels have some noise.
"""

from maskwright.text.languages import get_language

STOPWORDS = get_language("en").stopwords
CLAUSE_STARTS = {"and", "but", "because", "so", "which", "who", "when", "while", "if", "with", "for", "in", "after"}
# No word of a set can usually stand for another.
UNLIKE = [
    {"to", "from", "of", "with", "by", "in", "for"},
    {"before", "after", "until", "since"},
    {"over", "under", "into", "against", "between"},
    {"because", "although", "if", "unless"},
    {"when", "where", "why", "who", "how"},
    {"is", "are", "has", "be", "does"},
    {"was", "were", "had", "been"},
    {"will", "might", "must", "did"},
    {"it", "they", "there", "its"},
    {"all", "some", "most"},
    {"more", "less"},
    {"left", "right"},
    {"up", "down", "out"},
]


def drop_clause(words, rng, _):
    starts = [at for at in range(2, len(words) - 1) if words[at] in CLAUSE_STARTS or words[at - 1].endswith(",")]
    if not starts:
        return words
    start = rng.choice(starts)
    end = next((at for at in starts if at > start + 1), len(words))
    return words[:start] + words[end:]


def drop_word(words, rng, _):
    places = _content_places(words)
    return _with(words, rng.choice(places), []) if places else words


def repeat_phrase(words, rng, _):
    start, place = rng.randrange(len(words)), rng.randint(1, len(words))
    return words[:place] + words[start : start + rng.randint(1, 3)] + words[place:]


def swap_two(words, rng, _):
    """Exchanges two names, if there are two, or else two other content words."""
    names = [at for at in range(1, len(words)) if words[at].istitle() and words[at] != "I"]
    places = names if len(names) > 1 else _content_places(words)
    if len(places) < 2:
        return words
    first, second = rng.sample(places, 2)
    return _with(_with(words, first, [words[second]]), second, [words[first]])


def change_small_word(words, rng, _):
    options = [(at, new) for at, word in enumerate(words) for own in UNLIKE if word in own for new in sorted(own)]
    place, new = rng.choice(options) if options else (0, words[0])
    return _with(words, place, [new])


def change_content_word(words, rng, vocabulary):
    """The new word has the old one's last two letters, so that it is often of the same part of speech."""
    places = [at for at in _content_places(words) if words[at][-2:] in vocabulary]
    place = rng.choice(places) if places else None
    return words if place is None else _with(words, place, [rng.choice(vocabulary[words[place][-2:]])])


CORRUPTIONS = (drop_clause, drop_word, repeat_phrase, swap_two, change_small_word, change_content_word)


def corrupted(sentence, rng, vocabulary):
    """Returns the sentence with one fault, and with its closing mark. `vocabulary` is from `words_by_ending`."""
    body = sentence.rstrip(".?!")
    return " ".join(rng.choice(CORRUPTIONS)(body.split(), rng, vocabulary)).rstrip(",") + sentence[len(body) :]


def words_by_ending(sentences):
    vocabulary = {}
    for words in map(str.split, sentences):
        for word in (words[at] for at in _content_places(words)):
            vocabulary.setdefault(word[-2:], []).append(word)
    return vocabulary


def _content_places(words):
    return [at for at, word in enumerate(words) if word.isalpha() and word.islower() and word not in STOPWORDS]


def _with(words, place, new):
    return words[:place] + new + words[place + 1 :]
