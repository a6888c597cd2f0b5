"""Training a writer on a corpus. An item is one passage of a real row."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from maskwright.config.model import ModelSettings
from maskwright.config.training import GeneratorSettings
from maskwright.model.layout import CONFIG_KEY as LAYOUT_KEY
from maskwright.synthesis.keywords import Keywords
from maskwright.synthesis.passages import pairs_of, with_keywords
from maskwright.synthesis.real_rows import RealRow
from maskwright.synthesis.record import CONFIG_KEY, WriterRecord
from maskwright.train.examples import Example, Pair
from maskwright.train.left_to_right import LeftToRight
from maskwright.train.objective import labelled
from maskwright.train.pairs import TokenPair

_LONGEST_PASSAGE, _LONGEST_SOURCE = 200, 128  # tokens
_SPARE_TOKENS = 8  # that a new passage may have beyond the longest real one
_LONG_KEYWORDS = "a " * 24  # the sources must have room for these
_PRIVATE_NO_REPEAT = 5  # words


class PassageOfRow(NamedTuple):
    real: RealRow
    number: int
    pair: Pair  # with the surrogates of one draw


def passages_of(real: RealRow, record: WriterRecord, key: bytes, draw: int = 0) -> list[PassageOfRow]:
    """Returns the passages of a row with the surrogates of this draw. It has none if it cannot be made safe."""
    if not (row := real.hidden(key, draw)):
        return []
    pairs = pairs_of(record.name_of(row.label), record.inline.write(row.text, row.spans))
    return [PassageOfRow(real, number, pair) for number, pair in enumerate(pairs)]


class WritingRows(LeftToRight):
    size = staticmethod(lambda item: len(item.pair[0]) + 2 * len(item.pair[1]) if item else 0)
    patience = 2

    def __init__(
        self,
        model: ModelSettings,
        record: WriterRecord,
        key: bytes,
        pairs: Sequence[Pair] | None,
        seed: int,
        keywords: Keywords | None = None,
    ) -> None:
        """Without `pairs`, the layout is one that tells nothing of the corpus."""
        super().__init__(model)
        self._record, self._key, self._keywords = record, key, keywords
        special = len(self.frame.before) + 2 * len(self.frame.after)
        longest = min(_LONGEST_PASSAGE, (self.frame.limit(None) - special) // 2)
        if pairs:
            pairs = [(with_keywords(source, _LONG_KEYWORDS), target) for source, target in pairs]
            longest = min(longest, _SPARE_TOKENS + max(len(self.vocabulary.encode_whole(pair[1])) for pair in pairs))
        self.set_layout(pairs or [("", "a")], ["source"], GeneratorSettings(max_length=longest))
        assert self.layout
        self.layout = replace(self.layout, source_length=min(self.layout.source_length, _LONGEST_SOURCE))
        self.layout = self.layout if pairs else replace(self.layout, no_repeat=_PRIVATE_NO_REPEAT)
        setattr(self.model.config, LAYOUT_KEY, self.layout.as_config())
        setattr(self.model.config, CONFIG_KEY, record.as_config())
        self.turn_off_dropout()
        self.frozen = [self.model.get_input_embeddings()]
        self.use_low_rank(model.model, seed, saves_adapter=True)

    def choose_trained_weights(self) -> None:
        super().choose_trained_weights()
        if self.privacy:  # the marker is added outside any layer's forward pass, so Opacus cannot clip its gradient
            self.model.target_marker.requires_grad_(False)

    def example(self, item: Any, rng: np.random.Generator) -> Example:
        if self.privacy:  # its steps draw their own rows
            return {"input_ids": [self.vocabulary.mask_id]}
        if item.real.linked:
            fresh = passages_of(item.real, self._record, self._key, int(rng.integers(1, 1 << 62)))
            item = fresh[min(item.number, len(fresh) - 1)] if fresh else item
        source, target = item.pair
        if self._keywords and not item.number:
            shares = self._keywords.shares_in(item.real.row._replace(text=self._record.inline.without_markup(target)))
            source = with_keywords(source, str(rng.choice(list(shares), p=list(shares.values()))))
        return self._example_of((source, target), rng)

    def example_of_record(self, record: Sequence[RealRow], rng: np.random.Generator) -> Example:
        """Returns one passage of one of the rows. A record without any gives an example that teaches nothing."""
        real = record[int(rng.integers(len(record)))]
        if not (passages := passages_of(real, self._record, self._key, int(rng.integers(1 << 62)))):
            return {name: values[:1] for name, values in self._example_of(("", ""), rng).items()}
        return self._example_of(passages[rng.integers(len(passages))].pair, rng)

    def row_losses(self, model: Any, examples: Sequence[Example]) -> Tensor:
        batch = {name: values.to(self.model.device) for name, values in self.collate(examples).items()}
        losses = self.token_losses(model, batch)
        return losses.new_zeros(len(examples)).index_add(0, labelled(batch)[0], losses)

    def _example_of(self, pair: Pair, rng: np.random.Generator) -> Example:
        assert self.layout
        source, target = self.source(self.layout, pair)[0], self.vocabulary.encode_whole(pair[1])
        return super().example(TokenPair(np.array(source), np.array(target[: self.layout.max_length])), rng)
