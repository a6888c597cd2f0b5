"""A frozen encoder's features of texts and of words, for a linear model to learn from."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from maskwright.model.encoder import Encoder, pieces
from maskwright.model.frame import padded_batches
from maskwright.model.linear import free_stock_linears, use_fast_linears
from maskwright.model.precision import CALIBRATION_TEXT, TEST_TEXT
from maskwright.model.token_words import TokenWords
from maskwright.text.tagging import Range

MAX_TEXT_TOKENS = 1024  # a longer text's class is judged by its start
_WINDOW, _BATCH_TOKENS = 126, 768
_MIN_COSINE = 0.98  # between a token's last state in a lower precision and in fp32, on average


class Features:
    """Reads features [rows, blocks, width] from an encoder. A block is one layer's state at one place."""

    def __init__(self, name: str, device: str, trust_remote_code: bool, precision: str = "fp32") -> None:
        """Loads the encoder. `precision` holds only if the states stay close to those of fp32."""
        self._encoder, self.precision = Encoder(name, device, trust_remote_code), "fp32"
        self._window, self._lead = min(_WINDOW, self._encoder.frame.window), len(self._encoder.frame.before)
        if precision != "fp32":
            self._try_precision(precision)
        if self.precision == "fp32":
            use_fast_linears(self._encoder.model, "fp32")
        free_stock_linears(self._encoder.model)

    def of_texts(self, texts: Sequence[str]) -> Tensor:
        """Returns the mean state in an upper layer and in the last, and the first token's in a middle one."""
        tokens = [self._encoder.encode(text[: 20 * MAX_TEXT_TOKENS])["input_ids"][:MAX_TEXT_TOKENS] for text in texts]
        rows = [(number, own[piece]) for number, own in enumerate(tokens) for piece in pieces(len(own), self._window)]
        pooled: list[list[Tensor]] = [[] for _ in texts]
        for index, (middle, upper, last) in self._states([row for _, row in rows], (2 / 3, 5 / 6, 1)):
            pooled[rows[index][0]].append(torch.stack([upper.mean(0), last.mean(0), middle[self._lead]]))
        return torch.stack([torch.stack(own).mean(0) for own in pooled])

    def of_words(self, texts: Sequence[str]) -> list[tuple[list[Range], Tensor]]:
        """Returns, for each word of each text, its mean state in three layers and that of the token on each side."""
        split = [TokenWords.of(self._encoder.tokenizer, text) for text in texts]
        windows = [(number, window) for number, text in enumerate(split) for window in text.windows(self._window)]
        found = [torch.empty(len(text.words), 5, self._encoder.model.config.hidden_size) for text in split]
        rows = [split[number].tokens[window.start : window.end] for number, window in windows]
        for index, states in self._states(rows, (1 / 4, 1 / 2, 3 / 4)):
            number, window = windows[index]
            for word in window.slots:
                own, last = split[number].places[word], states.shape[1] - 1
                start, stop = (self._lead + place - window.start for place in (own.start, own.stop))
                found[number][word, :3] = states[:, start:stop].mean(1)
                found[number][word, 3:] = states[1, [max(start - 1, 0), min(stop, last)]]
        return [(text.words, own) for text, own in zip(split, found, strict=True)]

    @torch.no_grad()
    def _states(self, rows: Sequence[list[int]], depths: Sequence[float]) -> Iterator[tuple[int, Tensor]]:
        """Yields each row's index and states [depths, tokens with the special ones, width], at depths from 0 to 1."""
        special = len(self._encoder.frame.before) + len(self._encoder.frame.after)
        for batch in padded_batches(self._encoder.model, [len(row) + special for row in rows], _BATCH_TOKENS):
            inputs = self._encoder.batch([rows[index] for index in batch])
            layers = self._encoder.model(**inputs, output_hidden_states=True).hidden_states
            chosen = torch.stack([layers[round(depth * (len(layers) - 1))] for depth in depths], 1).float().cpu()
            yield from ((i, own[:, : len(rows[i]) + special]) for i, own in zip(batch, chosen, strict=True))

    def _try_precision(self, precision: str) -> None:
        def last_states(text: str) -> Tensor:
            return next(self._states([self._encoder.encode(text)["input_ids"][: self._window]], [1]))[1][0]

        expected = last_states(TEST_TEXT)
        use_fast_linears(self._encoder.model, precision)
        last_states(CALIBRATION_TEXT)  # int8 layers calibrate on their first input
        centre = expected.mean(0)
        if torch.cosine_similarity(last_states(TEST_TEXT) - centre, expected - centre).mean() >= _MIN_COSINE:
            self.precision = precision


def spread_of(features: Tensor) -> Tensor:
    """Returns each feature's standard deviation [blocks, width], but at least a tenth of its block's mean one."""
    spread = features.std(0, correction=0)
    return torch.maximum(spread, (0.1 * spread.mean(1, keepdim=True)).clamp(min=1e-6))


class Standardiser:
    """Centres features, and scales each block so that the whole has a mean norm of 1."""

    def __init__(self, features: Tensor) -> None:
        self._centre, self._scale = features.mean(0), spread_of(features) * features[0].numel() ** 0.5

    def __call__(self, features: Tensor) -> Tensor:
        return torch.flatten((features - self._centre) / self._scale, 1)
