"""`generate` in the order `any`: from a source to a gap with its likely lengths, and back to text."""

import math
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from itertools import pairwise

import torch

from maskwright.config.decoding import GenerateSettings
from maskwright.decode.decoder import Decoder
from maskwright.decode.lengths import Filling, Gap, GappedTask, fill_gaps
from maskwright.decode.task import Slot
from maskwright.model.conditional import EncodedSource
from maskwright.model.generators import AnyOrderGenerator
from maskwright.model.vocabulary import Vocabulary
from maskwright.result import Result
from maskwright.tasks.prompt import Prompt
from maskwright.tasks.trace import token_pieces, trace_texts
from maskwright.text.batches import batched

_REPEAT_SHARE = 0.01  # of a token's uses, for its repeats to count as real; a typo like "the the" is rarer
_UNLIKELY = math.log(50)  # skip lengths 50 times less likely than the median, since a fragment may score well


class AnyOrderWriter:
    def __init__(
        self, generator: AnyOrderGenerator, vocabulary: Vocabulary, settings: GenerateSettings, avoided: Sequence[int]
    ) -> None:
        self._generator, self._vocabulary, self._settings, self._avoided = generator, vocabulary, settings, avoided
        self._decoder = Decoder.of(generator.backbone, settings, settings.top or 1)
        self._lengths = slice(settings.min_length - 1, settings.max_length)

    def write(self, prompts: Sequence[Prompt]) -> list[tuple[Result, ...]]:
        """Returns each prompt's best results, as many as `top` asks for."""
        batches = batched(prompts, lambda prompt: len(prompt.tokens), self._generator.backbone.source_tokens)
        return [results for batch in batches for results in self._generate_batch(batch)]

    def _generate_batch(self, prompts: Sequence[Prompt]) -> list[tuple[Result, ...]]:
        sources = self._generator.backbone.sources([torch.tensor(prompt.tokens) for prompt in prompts])
        tasks = [self._task(source, prompt) for source, prompt in zip(sources, prompts, strict=True)]
        may_repeat = [{*self._generator.layout.repeats, *repeated_tokens(prompt.tokens)} for prompt in prompts]

        def text_of(index: int, filling: Filling) -> str:
            tokens = [entry.token for entry in filling.draft.written]
            return self._vocabulary.decode(drop_repeats(tokens, may_repeat[index], self._settings.min_length))

        def result(index: int, filling: Filling) -> Result:
            trace = trace_texts(filling.draft, lambda tokens: token_pieces(self._vocabulary, tokens))
            return Result(text_of(index, filling), score=filling.draft.score, passes=filling.draft.passes, trace=trace)

        def penalty_of(index: int, filling: Filling) -> float:
            hints = prompts[index].hints
            return hints.penalty(text_of(index, filling), len(filling.draft.written)) if hints else 0

        found = fill_gaps(self._decoder, tasks, text_of, self._settings.top or 1, penalty_of)
        return [tuple(result(index, filling) for filling in fillings) for index, fillings in enumerate(found)]

    def _task(self, source: EncodedSource, prompt: Prompt) -> GappedTask:
        """Returns a task with one gap, whose candidates are the median predicted length and those next to it."""
        logits = torch.nn.functional.linear(source.summary, *self._generator.length_head)
        barred = list(self._avoided)
        if prompt.hints:
            logits = -0.5 * (torch.arange(1, len(logits) + 1) - prompt.hints.length) ** 2
            barred += prompt.hints.barred(self._generator.layout.wording)
        logits = logits[self._lengths]
        median = (logits.softmax(0).cumsum(0) < 0.5).sum()
        nearest = (torch.arange(len(logits)) - median).abs().argsort(stable=True)[: self._settings.length_beam]
        lengths = nearest[logits[nearest] >= logits[median] - _UNLIKELY] + self._settings.min_length
        slot = Slot(0, self._vocabulary.ordinary, [(barred, False)] if barred else ())
        candidates = [[slot] * length for length in lengths.tolist()]
        return GappedTask([], [Gap(0, candidates)], prompt.key, source, self._settings.trace)


def repeated_tokens(tokens: Sequence[int]) -> list[int]:
    """Returns each token that the next one repeats. Slots that are filled in one pass often do so by mistake."""
    return [token for token, following in pairwise(tokens) if token == following]


def often_repeated(texts: Iterable[Sequence[int]]) -> list[int]:
    uses, repeats = Counter[int](), Counter[int]()
    for tokens in texts:
        uses.update(tokens)
        repeats.update(repeated_tokens(tokens))
    return sorted(token for token, count in repeats.items() if count >= _REPEAT_SHARE * uses[token])


def drop_repeats(tokens: Sequence[int], may_repeat: Container[int], shortest: int) -> list[int]:
    """Drop each token that repeats the one before it, but leave at least `shortest` tokens."""
    repeats = [i for i in range(1, len(tokens)) if tokens[i] == tokens[i - 1] and tokens[i] not in may_repeat]
    dropped = set(repeats[: max(0, len(tokens) - shortest)])
    return [token for i, token in enumerate(tokens) if i not in dropped]
