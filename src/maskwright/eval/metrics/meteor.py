"""METEOR (Banerjee and Lavie 2005), as nltk computes it."""

import io
import os
import warnings
from functools import cache, lru_cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import nltk
from nltk.corpus.reader.wordnet import WordNetCorpusReader
from nltk.stem.porter import PorterStemmer
from nltk.translate.meteor_score import single_meteor_score

from maskwright.eval.metrics.words import tokens

_SYSTEM_WORDNET = "/usr/share/wordnet"


class Meteor:
    def __init__(self) -> None:
        wordnet = find_wordnet()
        self.name = "METEOR" if wordnet else "METEOR (no synonyms)"
        self.signature = f"nltk:{nltk.__version__}|mean of texts|stem:Porter|synonyms:{'WordNet' if wordnet else 'no'}"
        self._wordnet = SimpleNamespace(synsets=lru_cache(1 << 16)(wordnet.synsets if wordnet else lambda word: []))
        self._stemmer = SimpleNamespace(stem=lru_cache(1 << 16)(PorterStemmer().stem))

    def score(self, reference: str, text: str) -> float:
        return float(single_meteor_score(tokens(reference), tokens(text), stemmer=self._stemmer, wordnet=self._wordnet))


class _PlainWordNet(WordNetCorpusReader):  # type: ignore[misc]
    """WordNet as Linux distributions ship it, without the two files that nltk adds and that METEOR does not use."""

    def open(self, file: str) -> Any:
        if file == "lexnames":
            return io.StringIO("".join(f"{number} unnamed 0\n" for number in range(45)))
        return super().open(file)

    def map_wn(self, version: str = "wordnet") -> None:
        return None


def find_wordnet() -> Any:
    return _wordnet(os.environ.get("WNSEARCHDIR", _SYSTEM_WORDNET))


@cache
def _wordnet(folder: str) -> Any:
    """Returns WordNet from nltk's data, or else from `folder`, or None. Nothing is downloaded."""
    try:
        nltk.corpus.wordnet.ensure_loaded()
    except LookupError:
        if not (Path(folder) / "data.noun").is_file():
            return None
        nltk.data.path.append(folder)  # nltk reads only below the folders on this list
        with warnings.catch_warnings(action="ignore"):
            return _PlainWordNet(folder, None)
    return nltk.corpus.wordnet
