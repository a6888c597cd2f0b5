"""Part-of-speech tags from spaCy, to judge syntax. No model under test sees them."""

from functools import cache

TAGGER_HELP = "the name or folder of an English spaCy model, such as en_core_web_sm"


@cache
def _load(name):
    import spacy

    return spacy.load(name, exclude=["parser", "ner", "lemmatizer", "senter"])


def tag_sequences(name, texts):
    """The Penn Treebank tags of each text."""
    return [tuple(token.tag_ for token in tagged if not token.is_space) for tagged in _load(name).pipe(texts)]
