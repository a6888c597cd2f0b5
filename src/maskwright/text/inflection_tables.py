"""lemminflect, with tables that parse only the rows that are looked up. Parsing all is a tenth of a short run."""

import gzip
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

Forms = dict[str, tuple[str, ...]]


class _Table:
    """Stands in for one of lemminflect's dictionaries. Its file is sorted, with the word first in each row."""

    def __init__(self, path: str, parse: Callable[[str], Forms], fixed: Mapping[str, Forms]) -> None:
        self._rows = gzip.decompress(Path(path).read_bytes()).decode().splitlines()
        self._parse, self._fixed = parse, fixed

    def get(self, word: str, default: Forms) -> Forms:
        start, end = (
            find(self._rows, word, key=lambda row: row.partition(",")[0]) for find in (bisect_left, bisect_right)
        )
        forms = {key: value for row in self._rows[start:end] for key, value in self._parse(row).items()}
        return self._fixed.get(word) or forms or default


@cache
def lemminflect() -> Any:
    """Imported on first use, since it imports spaCy if that is installed, and spaCy imports torch."""
    module = import_module("lemminflect")
    lemmas, inflections = module.codecs.LemmaLUCodec, module.codecs.InflectionLUCodec.InflectionLUCodec

    def parse_lemmas(row: str) -> Forms:
        _, category, forms = lemmas.LemmaLUCodec.fromString(row)
        return {lemmas.categoryToUPos(category): forms}

    lemmatizer, inflector = module.Lemmatizer(), module.Inflections()
    lemmatizer.lemma_dict = _Table(lemmatizer.lemma_lu_fn, parse_lemmas, {})
    auxiliaries = inflections.updateForAuxMod({})
    inflector.infl_dict = _Table(inflector.infl_lu_fn, lambda row: inflections.fromString(row)[2], auxiliaries)
    return module
