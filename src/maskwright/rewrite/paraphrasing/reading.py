"""One pass of the masked model over texts, read at some of their words. Nothing is decoded."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from maskwright.decode.task import Backbone
from maskwright.model.vocabulary import Vocabulary
from maskwright.rewrite.document import Region
from maskwright.rewrite.infill import encode_piece
from maskwright.rewrite.pipeline import Context
from maskwright.text.batches import batched, plan_windows
from maskwright.text.characters import is_all_capitals

_WINDOW = 160  # a word's fit depends on its own sentence, and longer rows cost more for each token


class Query(NamedTuple):
    tokens: Sequence[int]
    positions: Sequence[int]  # sorted; where the predictions are read


def encode_readable(vocabulary: Vocabulary, text: str, start: int, piece: str) -> list[int]:
    """The tokens of a piece of text. One in capitals is lower-cased first, since models read capitals badly."""
    return encode_piece(vocabulary, text, start, piece.lower() if is_all_capitals(text) else piece)


def query_at(vocabulary: Vocabulary, text: str, regions: Sequence[Region], masked: Collection[Region]) -> Query:
    """The text, read at the first token of each region. The regions are sorted, and each masked one is one token."""
    tokens, positions, cursor = list[int](), [], 0
    for region in regions:
        tokens += encode_readable(vocabulary, text, cursor, text[cursor : region.start].removesuffix(" "))
        positions.append(len(tokens))
        own = (
            [] if region in masked else encode_readable(vocabulary, text, region.start, text[region.start : region.end])
        )
        tokens += own or [vocabulary.mask_id]
        cursor = region.end
    return Query(tokens + encode_readable(vocabulary, text, cursor, text[cursor:]), positions)


class ModelReader:
    def __init__(self, context: Context) -> None:
        self.vocabulary, self._saved = context.resources.vocabulary, context.saved
        self._backbone: Backbone = context.resources.model.backbone.exact()  # no row is read twice, so no cache

    def read(
        self, queries: Sequence[Query], extras: Sequence[Any], keep: Callable[[Tensor, Sequence[Any]], Tensor]
    ) -> list[Any]:
        """What `keep` takes from the logits at each position of each query, as lists.

        `extras` has plain data for each position. `keep` gets logits [n, vocabulary] and the extras of those positions.
        """
        kept: list[Any] = []
        windows = _windows(queries, min(_WINDOW, self._backbone.window))
        for batch in batched(windows, lambda query: len(query.tokens), self._backbone.batch_tokens):
            own = extras[len(kept) : len(kept) + sum(len(query.positions) for query in batch)]
            kept += self._saved((batch, own), partial(self._read_batch, batch, own, keep))
        return kept

    def log_probs(self, queries: Sequence[Query], wanted: Sequence[Sequence[int]]) -> list[list[float]]:
        """For each position of each query, the log-probabilities of its wanted tokens."""

        def keep(logits: Tensor, own: Sequence[Sequence[int]]) -> Tensor:
            table = pad_sequence([torch.tensor(tokens, dtype=torch.long) for tokens in own], batch_first=True)
            return logits.gather(1, table.to(logits.device)) - logits.logsumexp(1, keepdim=True)

        return [row[: len(tokens)] for row, tokens in zip(self.read(queries, wanted, keep), wanted, strict=True)]

    @torch.inference_mode()
    def _read_batch(
        self, batch: Sequence[Query], extras: Sequence[Any], keep: Callable[[Tensor, Sequence[Any]], Tensor]
    ) -> list[Any]:
        rows, positions = ([torch.tensor(part) for part in parts] for parts in zip(*batch, strict=True))
        kept: list[Any] = []
        for logits in self._backbone.logits(rows, positions, [{} for _ in rows]):
            kept += keep(logits.float(), extras[len(kept) : len(kept) + len(logits)]).tolist()
        return kept


def _windows(queries: Sequence[Query], size: int) -> Iterator[Query]:
    for tokens, positions in queries:
        for start, end, slots in plan_windows(len(tokens), positions, size):
            yield Query(tokens[start:end], [positions[slot] - start for slot in slots])
