"""A generator that was trained on paraphrases, and draws samples of a sentence in other words."""

from collections.abc import Sequence
from typing import NamedTuple

from maskwright.config.decoding import LeftToRightSettings
from maskwright.errors import ModelError
from maskwright.model.generators import LeftToRightGenerator
from maskwright.model.resources import Resources
from maskwright.tasks.generate import TargetWriter

_SAMPLES, _TEMPERATURE, _TOP_P = 4, 0.7, 0.9
CONTROLS = ("change", "new_words")  # the columns that may follow the sentence, to say how much is to change


class Sample(NamedTuple):
    text: str
    score: float  # the mean log-probability of its tokens
    passes: int


def controls(changed: float, new: float) -> dict[str, str]:
    """Returns the cells that ask for an edit distance and for a share of new words. Both are written in tenths."""
    return {name: str(round(10 * share)) for name, share in zip(CONTROLS, (changed, new), strict=True)}


class Paraphraser:
    def __init__(self, resources: Resources, rate: float) -> None:
        """`rate` is the most that may change. A model with the controls is asked for less, since its samples vary."""
        generator, self._vocabulary = resources.model.generator, resources.vocabulary
        if not isinstance(generator, LeftToRightGenerator) or tuple(generator.layout.columns[1:]) not in ((), CONTROLS):
            raise ModelError(
                f"{resources.settings.model!r} cannot paraphrase sentences. That takes a generator with one source "
                "column, which writes left to right. Train one, or pass --no-phrases."
            )
        decoding = LeftToRightSettings(temperature=_TEMPERATURE, top_p=_TOP_P, beams=_SAMPLES, top=_SAMPLES, seed=0)
        self._writer, self._layout = TargetWriter(generator, self._vocabulary, decoding), generator.layout
        self._controls = controls(rate * 2 / 3, rate / 3)

    def can_read(self, sentence: str) -> bool:
        """Returns whether the model has tokens for the whole sentence, and room to write one as long."""
        tokens = self._vocabulary.encode_whole(sentence)
        longest = min(self._layout.source_length - 2 * len(CONTROLS), self._layout.max_length)
        return len(tokens) <= longest and self._vocabulary.unknown_id not in tokens

    def write(self, requests: Sequence[tuple[str, int]]) -> list[list[Sample]]:
        """Takes each sentence with the key that seeds its draws. Returns its samples, less any that was cut off."""
        column = self._layout.columns[0]
        prompts = [self._writer.prepare(self._controls | {column: sentence}, key) for sentence, key in requests]
        return [
            [Sample(own.text, own.score, own.passes) for own in result.alternatives if self._has_ended(own.passes)]
            for result in self._writer.generate(prompts)
        ]

    def _has_ended(self, passes: int) -> bool:
        return passes <= self._layout.max_length
