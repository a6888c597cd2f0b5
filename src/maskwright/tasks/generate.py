"""`generate`: from a source to a task for each likely length, and back to text."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import torch

from maskwright.config.decoding import GenerateSettings
from maskwright.decode.alternatives import best_drafts
from maskwright.decode.decoder import Decoder
from maskwright.decode.task import Draft, Slot, Task
from maskwright.errors import InputError, OptionError, quote
from maskwright.model.backbones import Generator
from maskwright.model.conditional import EncodedSource
from maskwright.model.vocabulary import Vocabulary
from maskwright.result import Result
from maskwright.tasks.trace import spelt, traced
from maskwright.text.batches import batched
from maskwright.text.seeds import text_key
from maskwright.text.splice import check_text
from maskwright.text.stutter import doubled, without_stutter

_UNLIKELY = math.log(50)  # a length so much less likely than the median is not tried: a fragment may score well


class Prompt(NamedTuple):
    tokens: list[int]  # none for an empty source
    cut: bool
    key: int


class TargetWriter:
    def __init__(self, generator: Generator, vocabulary: Vocabulary, settings: GenerateSettings) -> None:
        self._generator, self._vocabulary, self._settings = generator, vocabulary, settings
        self._decoder = Decoder.of(generator.backbone, settings, settings.top or 1)
        longest = generator.layout.max_length
        if settings.min_length > longest:
            raise OptionError(f"min_length is {settings.min_length}, and this model writes up to {longest} tokens.")
        self._lengths = slice(settings.min_length - 1, settings.max_length)

    def prepare(self, source: object, variant: int = 0) -> Prompt:
        columns = self._generator.layout.columns
        if isinstance(source, Mapping) and set(columns) <= set(source):
            texts = [check_text(source[column]) for column in columns]
        elif len(columns) == 1 and not isinstance(source, Mapping):
            texts = [check_text(source)]
        else:
            raise InputError(f"This model takes a mapping with {', '.join(map(quote, columns))}; got {quote(source)}.")
        frame, parts = self._generator.frame, [self._vocabulary.encode_whole(text) for text in texts]
        tokens, cut = self._generator.layout.source(parts, frame.before.tolist(), frame.after.tolist())
        return Prompt(tokens if any(parts) else [], cut, text_key(self._settings.seed, "\0".join(texts), variant))

    def note_on_cuts(self, count: int) -> str:
        longest = self._generator.layout.source_length
        return f"Sources that lost their ends, being past this model's {longest} tokens: {count:,}." * bool(count)

    def generate(self, prompts: Sequence[Prompt]) -> list[Result]:
        backbone, results = self._generator.backbone, []
        for batch in batched([p for p in prompts if p.tokens], lambda p: len(p.tokens), backbone.source_tokens):
            sources = backbone.sources([torch.tensor(prompt.tokens) for prompt in batch])
            tasks = [self._tasks(source, prompt.key) for source, prompt in zip(sources, batch, strict=True)]
            drafts = iter(self._decoder.decode([task for rivals in tasks for task in rivals]))
            results += [self._choose(list(islice(drafts, len(rivals)))) for rivals in tasks]
        written, nothing = iter(results), Result("", alternatives=(Result(""),) * bool(self._settings.top))
        return [next(written) if prompt.tokens else nothing for prompt in prompts]

    def _tasks(self, source: EncodedSource, key: int) -> list[Task]:
        """The median length and those next to it, compared by their tokens' mean log-probability."""
        logits = torch.nn.functional.linear(source.summary, *self._generator.length_head)[self._lengths]
        median = (logits.softmax(0).cumsum(0) < 0.5).sum()
        nearest = (torch.arange(len(logits)) - median).abs().argsort(stable=True)[: self._settings.length_beam]
        nearest = nearest[logits[nearest] >= logits[median] - _UNLIKELY]
        allowed, mask = self._vocabulary.ordinary, self._vocabulary.mask_id
        return [
            Task([mask] * n, [Slot(i, allowed, weight=1 / n) for i in range(n)], key, source, self._settings.trace)
            for n in (nearest + self._settings.min_length).tolist()
        ]

    def _choose(self, drafts: Sequence[Draft]) -> Result:
        may_repeat = {*self._generator.layout.repeats, *doubled(drafts[0].task.source.tokens.tolist())}

        def text(draft: Draft) -> str:
            tokens = [entry.token for entry in draft.written]
            return self._vocabulary.decode(without_stutter(tokens, may_repeat, self._settings.min_length))

        best, searched = best_drafts(self._decoder, drafts, self._settings.top or 1, text)
        count = max(draft.passes for draft in drafts) + searched
        results = tuple(
            Result(text(d), score=d.score, passes=count, trace=traced(d, lambda t: spelt(self._vocabulary, t)))
            for d in best
        )
        return replace(results[0], alternatives=results) if self._settings.top else results[0]
