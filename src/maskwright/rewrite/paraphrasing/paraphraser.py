"""A generator that was trained on paraphrases, and draws samples of a sentence in other words."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from more_itertools import partition

from maskwright.config.decoding import LeftToRightSettings
from maskwright.config.model import DEFAULT_MODELS, PARAPHRASERS
from maskwright.errors import MaskwrightWarning, ModelError
from maskwright.model.generators import LeftToRightGenerator
from maskwright.model.resources import Resources
from maskwright.result import Result
from maskwright.tasks.generate import TargetWriter

_SAMPLES, _TEMPERATURE, _TOP_P = 4, 0.7, 0.9
CONTROLS = ("change", "new_words")  # the columns that may follow the sentence, to say how much is to change


class Sample(NamedTuple):
    text: str
    score: float  # the mean log-probability of its tokens
    passes: int


class Request(NamedTuple):
    sentence: str
    key: int | None  # seeds the draws; without one, the likeliest samples are searched for


def controls(changed: float, new: float) -> dict[str, str]:
    """Returns the cells that ask for an edit distance and for a share of new words. Both are written in tenths."""
    return {name: str(round(10 * share)) for name, share in zip(CONTROLS, (changed, new), strict=True)}


def load_paraphraser(resources: Resources, language: str) -> "Paraphraser | None":
    """Returns the model itself if it is a generator, or else the adapter that ships for it. Warns if there is none."""
    if resources.model.generator:
        return Paraphraser(resources)
    if language in PARAPHRASERS and resources.settings.model == DEFAULT_MODELS[language]:
        return Paraphraser(resources.other_model(PARAPHRASERS[language]))
    warnings.warn(
        f"No paraphraser ships for {resources.settings.model!r} in language {language!r}, so only words are replaced. "
        "For whole sentences, give --model a paraphraser from `train generator`.",
        MaskwrightWarning,
        stacklevel=2,
    )
    return None


class Paraphraser:
    def __init__(self, resources: Resources) -> None:
        generator, self._vocabulary = resources.model.generator, resources.vocabulary
        if not isinstance(generator, LeftToRightGenerator) or tuple(generator.layout.columns[1:]) not in ((), CONTROLS):
            raise ModelError(
                f"{resources.settings.model!r} cannot paraphrase sentences. That takes a generator with one source "
                "column, which writes left to right. Train one, or pass --no-phrases."
            )
        search = LeftToRightSettings(beams=_SAMPLES, top=_SAMPLES, seed=0)
        draws = replace(search, temperature=_TEMPERATURE, top_p=_TOP_P)
        self._searching, self._drawing = (TargetWriter(generator, self._vocabulary, own) for own in (search, draws))
        self._layout, self.describe = generator.layout, resources.describe

    def can_read(self, sentence: str) -> bool:
        """Returns whether the model has tokens for the whole sentence, and room to write one as long."""
        tokens = self._vocabulary.encode_whole(sentence)
        longest = min(self._layout.source_length - 2 * len(CONTROLS), self._layout.max_length)
        return len(tokens) <= longest and self._vocabulary.unknown_id not in tokens

    def write(self, requests: Sequence[Request], changed: float, new: float) -> list[list[Sample]]:
        """Returns each request's samples, less any that was cut off. A model with the controls gets the two shares."""
        cells, column, written = controls(changed, new), self._layout.columns[0], dict[Request, Result]()
        for writer, own in zip((self._searching, self._drawing), partition(_has_key, requests), strict=True):
            asked = list(own)
            prompts = [writer.prepare(cells | {column: sentence}, key or 0) for sentence, key in asked]
            written.update(zip(asked, writer.generate(prompts), strict=True))
        return [
            [
                Sample(own.text, own.score, own.passes)
                for own in written[one].alternatives
                if self._has_ended(own.passes)
            ]
            for one in requests
        ]

    def _has_ended(self, passes: int) -> bool:
        return passes <= self._layout.max_length


def _has_key(request: Request) -> bool:
    return request.key is not None
