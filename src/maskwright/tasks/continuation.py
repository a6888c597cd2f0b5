"""Open-ended text from a stock masked model: a token at a time, left to right (Samuel 2024)."""

from collections.abc import Sequence
from typing import NamedTuple

from maskwright.config.decoding import DecodeSettings
from maskwright.decode.decoder import Decoder
from maskwright.decode.task import Slot, Task
from maskwright.model.backbones import LoadedModel
from maskwright.text.seeds import text_key

_MASKS = 3  # with only one, the model would assume that the text ends there


class ContinuationRequest(NamedTuple):
    text: str
    stops: Sequence[str]
    max_tokens: int
    variant: int = 0


def continuations(model: LoadedModel, requests: Sequence[ContinuationRequest], settings: DecodeSettings) -> list[str]:
    """Returns the text that follows each prompt, up to its first stop string. A long prompt loses its start."""
    vocabulary, decoder = model.vocabulary, Decoder.of(model.for_scores(), settings)
    contexts, texts = [vocabulary.encode(request.text) for request in requests], [""] * len(requests)
    keys = [text_key(settings.seed, request.text, request.variant) for request in requests]
    written: dict[int, list[int]] = {i: [] for i, request in enumerate(requests) if request.max_tokens > 0}

    def task(index: int) -> Task:
        tokens = (contexts[index] + written[index] + [vocabulary.mask_id] * _MASKS)[-model.backbone.window :]
        return Task(tokens, [Slot(len(tokens) - _MASKS, vocabulary.ordinary)], keys[index] + len(written[index]))

    while written:
        for index, draft in zip(list(written), decoder.decode(list(map(task, written))), strict=True):
            written[index].append(draft.written[0].token)
            text = vocabulary.continued(written[index])
            ends = [text.index(stop) for stop in requests[index].stops if stop and stop in text]
            texts[index] = text[: min(ends, default=None)]
            if ends or len(written[index]) == requests[index].max_tokens:
                del written[index]
    return texts
