"""Backbones whose right answers are known."""

import copy
import dataclasses

import torch

from maskwright.decode.task import Slot, Task

MASK = 0


class Scripted:
    """`script(tokens, position)` gives the probabilities of some tokens; the others share what is left."""

    batch_tokens = 10_000

    def __init__(self, script, size=10, mask_id=MASK, window=1000):
        self.script, self.size, self.mask_id, self.window = script, size, mask_id, window
        self.passes = []  # the rows of each

    def exact(self):
        return self

    def logits(self, rows, read, memories):
        self.passes.append([row.tolist() for row in rows])
        for row, positions in zip(self.passes[-1], read, strict=True):
            for position in positions.tolist():
                named = self.script(row, position)
                probabilities = torch.full((self.size,), max(1 - sum(named.values()), 1e-9) / (self.size - len(named)))
                probabilities[list(named)] = torch.tensor(list(named.values()))
                yield probabilities.log()[None]


def task(tokens, size=10, key=0, forced=None):
    allowed = torch.arange(size) != MASK
    slots = [Slot(i, allowed, forced=forced[i] if forced else None) for i, token in enumerate(tokens) if token == MASK]
    return Task(tokens, slots, key)


def scripted_writer(writer, script):
    """A copy of a writer whose model is `script(words, position)`, over words in place of tokens; a mask is ""."""
    loaded = writer._loaded()
    spellings = loaded.vocabulary.spellings

    def over_tokens(tokens, position):
        named = script([spellings[token] for token in tokens], position)
        return {loaded.vocabulary.encode(" " + word)[0]: probability for word, probability in named.items()}

    clone = copy.copy(writer)
    clone._resources._model = dataclasses.replace(
        loaded, backbone=Scripted(over_tokens, len(spellings), loaded.vocabulary.mask_id)
    )
    return clone
