import itertools
import math
import random

import pytest
import torch

from maskwright import ModelError, OptionError
from maskwright.config.decoding import POLICIES, DecodeSettings
from maskwright.decode import Choice
from maskwright.decode.decoder import Decoder
from tests.decode.scripts import contextual, decoder, fixed, orders
from tests.scripted import MASK, Scripted, task


def test_finished_rows_leave_the_batch():
    backbone = Scripted(fixed)
    drafts = decoder(backbone, policy="serial").decode([task([MASK] * count) for count in (3, 1, 2)] + [task([1])])
    assert [len(rows) for rows in backbone.passes] == [3, 2, 1]
    assert [draft.passes for draft in drafts] == [3, 1, 2, 0]


def test_batches_keep_to_the_token_budget():
    backbone = Scripted(fixed)
    backbone.batch_tokens = 10
    decoder(backbone).decode([task([MASK, 1, 1, 1])] * 5)
    assert [len(rows) for rows in backbone.passes] == [2, 2, 1]


@pytest.mark.parametrize("policy", [policy for policy in POLICIES if "per_step" in POLICIES[policy]] + ["spaced"])
def test_revealing_true_tokens_gives_their_joint_probability(policy):
    weights = {tokens: random.Random(repr(tokens)).random() for tokens in itertools.product([1, 2], repeat=3)}

    def conditional(shown, position):
        fitting = {t: w for t, w in weights.items() if all(s in (MASK, x) for s, x in zip(shown, t, strict=True))}
        return {x: sum(w for t, w in fitting.items() if t[position] == x) / sum(fitting.values()) for x in (1, 2)}

    [draft] = decoder(Scripted(conditional), policy=policy).decode([task([MASK] * 3, forced=(2, 1, 2))])
    assert [entry.token for entry in draft.written] == [2, 1, 2]
    assert math.exp(3 * draft.score) == pytest.approx(weights[2, 1, 2] / sum(weights.values()), rel=1e-4)


def test_a_policy_can_fork_rows_and_the_best_wins():
    def both_orders(step):
        if step.number > 1:
            return step.open
        return Choice(commit=torch.eye(2, dtype=torch.bool), parents=torch.tensor([0, 0]))

    def script(tokens, position):  # the right-hand token is less sure at first, but leads to more
        return {5: 0.99} if tokens[1] == 4 else {position + 3: (0.6, 0.5)[position]}

    [draft] = decoder(Scripted(script), policy=both_orders).decode([task([MASK, MASK])])
    assert [entry.token for entry in draft.written] == [5, 4]


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        (lambda step: step.written, "unfinished"),
        (lambda step: step.position, "bool tensor"),
        (lambda step: None, "None"),
    ],
)
def test_a_faulty_policy_is_named(policy, cause):
    with pytest.raises(OptionError, match=cause):
        orders([MASK], policy=policy)


class SmallMemory(Scripted):
    room, failures = 20, 0

    def logits(self, rows, read, memories):
        if sum(map(len, rows)) > self.room:
            self.failures += 1
            raise RuntimeError("MPS backend out of memory") if self.failures % 2 else torch.OutOfMemoryError
        return super().logits(rows, read, memories)


def test_a_device_that_runs_out_of_memory_gets_smaller_batches_from_then_on():
    tasks = [task([1 + n % 9, MASK, MASK, 2, MASK], key=n) for n in range(40)]
    small, large = (Decoder.of(kind(contextual), DecodeSettings(temperature=1)) for kind in (SmallMemory, Scripted))
    small.backbone.batch_tokens = 80
    assert [d.written for d in small.decode(tasks)] == [d.written for d in large.decode(tasks)]
    assert (small.backbone.failures, small.backbone.batch_tokens) == (2, 20)
    with pytest.raises(ModelError, match="too little free memory"):
        small.decode([task([MASK] * 21)])
