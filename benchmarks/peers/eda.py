"""Easy Data Augmentation (Wei and Zou 2019): one of four operations, chosen at random for each sentence."""

import random

from maskwright.eval.metrics.meteor import find_wordnet
from maskwright.text.languages import get_language


def eda(texts, share):
    """The paper's code also lower-cases a text and removes its punctuation. Here both stay, which favours EDA."""
    wordnet, stopwords, draw = find_wordnet(), get_language("en").stopwords, random.Random(0)
    if not wordnet:
        raise SystemExit("EDA needs WordNet. Install nltk's data or Debian's wordnet-base.")

    def synonyms(word):
        names = {name.replace("_", " ") for synset in wordnet.synsets(word) for name in synset.lemma_names()}
        return [] if word.lower() in stopwords else sorted(names - {word.lower()})

    def augment(text):
        words, operation = text.split(), draw.choice(["replace", "insert", "swap", "delete"])
        count = max(1, int(share * len(words)))
        places = [index for index, word in enumerate(words) if synonyms(word)]
        chosen = {index: draw.choice(synonyms(words[index])) for index in draw.sample(places, min(count, len(places)))}
        if operation == "replace":
            words = [chosen.get(index, word) for index, word in enumerate(words)]
        elif operation == "insert":
            for word in chosen.values():
                words.insert(draw.randrange(len(words)), word)
        elif operation == "swap":
            for _ in range(count):
                first, second = draw.sample(range(len(words)), 2)
                words[first], words[second] = words[second], words[first]
        else:
            words = [word for word in words if draw.random() > share] or words[:1]
        return " ".join(words)

    return list(map(augment, texts))
