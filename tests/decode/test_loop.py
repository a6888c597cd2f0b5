import itertools
import math
import random
from collections import Counter

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from maskwright import ModelError, OptionError
from maskwright.config.decoding import POLICIES, DecodeSettings
from maskwright.decode import Choice
from maskwright.decode.alternatives import best_drafts
from maskwright.decode.decoder import Decoder
from maskwright.decode.picker import Picker
from maskwright.decode.policies import make_policy
from maskwright.decode.shortlist import shortlist
from maskwright.decode.task import Slot
from maskwright.text.batches import plan_windows
from tests.scripted import MASK, Scripted, task

CONFIDENCE = [0.5, 0.9, 0.3, 0.7, 0.6, 0.8]


def fixed(tokens, position):
    return {position % 9 + 1: CONFIDENCE[position % 6]}


def contextual(tokens, position):
    draw = random.Random(repr((tokens, position)))
    return {draw.randint(1, 9): draw.uniform(0.2, 0.9)}


def decoder(backbone, picker=None, **options):
    settings = DecodeSettings(**options)
    return Decoder(backbone, make_policy(settings), picker or Picker(), settings.refine)


def orders(tokens, script=fixed, **options):
    return [entry.order for entry in decoder(Scripted(script), **options).decode([task(tokens)])[0].written]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"policy": "serial"}, [5, 1, 6, 3, 4, 2]),
        ({"policy": "hard-first"}, [2, 6, 1, 4, 3, 5]),
        ({"policy": "left-to-right"}, [1, 2, 3, 4, 5, 6]),
        ({"policy": "right-to-left"}, [6, 5, 4, 3, 2, 1]),
        ({"policy": "serial", "per_step": 4}, [2, 1, 2, 1, 1, 1]),
        ({"policy": "left-to-right", "steps": 4}, [1, 1, 2, 2, 3, 4]),
        ({"policy": "spaced", "radius": 1}, [2, 1, 2, 1, 2, 1]),
        ({"policy": "spaced", "radius": 0}, [1] * 6),
    ],
)
def test_each_policy_commits_in_its_order(options, expected):
    assert orders([MASK] * 6, **options) == expected


def test_random_order_follows_the_key():
    drafts = decoder(Scripted(fixed), policy="random").decode([task([MASK] * 6, key=key) for key in (1, 2, 1)])
    first, second, third = ([entry.order for entry in draft.written] for draft in drafts)
    assert first == third != second
    assert sorted(first) == [1, 2, 3, 4, 5, 6]


@given(st.lists(st.sampled_from([MASK, 1]), min_size=1, max_size=30), st.integers(1, 6), st.booleans())
def test_spaced_commits_are_never_within_the_radius(tokens, radius, tied):
    positions = [i for i, token in enumerate(tokens) if token == MASK]
    passes = orders(tokens, (lambda *_: {1: 0.5}) if tied else contextual, radius=radius)
    for (a, first), (b, second) in itertools.combinations(zip(positions, passes, strict=True), 2):
        assert first != second or b - a > radius


@given(st.lists(st.sampled_from([MASK, 1, 2]), min_size=1, max_size=20))
def test_spaced_with_a_radius_past_the_length_is_serial(tokens):
    spaced, serial = (
        decoder(Scripted(contextual), **o).decode([task(tokens)])[0] for o in ({"radius": 10**30}, {"policy": "serial"})
    )
    assert spaced.written == serial.written


@given(st.integers(1, 14), st.integers(1, 12))
def test_mask_predict_matches_the_published_rule(count, steps):
    tokens, probabilities, masked = [MASK] * count, [0.0] * count, range(count)
    for t in range(1, steps + 1):
        shown = [MASK if i in masked else token for i, token in enumerate(tokens)]
        for i in masked:
            [(tokens[i], probabilities[i])] = contextual(shown, i).items()
        masked = sorted(range(count), key=probabilities.__getitem__)[: count * (steps - t) // steps]
    [draft] = decoder(Scripted(contextual), policy="mask-predict", steps=steps).decode([task([MASK] * count)])
    assert [entry.token for entry in draft.written] == tokens
    assert [math.exp(entry.log_prob) for entry in draft.written] == pytest.approx(probabilities, abs=1e-5)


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


@pytest.mark.parametrize(
    ("temperature", "top_p", "expected"),
    [(1, 1, [0.6, 0.3, 0.1]), (0.5, 1, [36 / 46, 9 / 46, 1 / 46]), (1, 0.8, [2 / 3, 1 / 3, 0]), (0, 1, [1, 0, 0])],
)
def test_draws_follow_the_distribution(temperature, top_p, expected):
    backbone = Scripted(lambda *_: {1: 0.6, 2: 0.3, 3: 0.1})
    drafts = decoder(backbone, Picker(temperature, top_p), radius=0).decode(
        [task([MASK] * 100, key=k) for k in range(30)]
    )
    counts = Counter(entry.token for draft in drafts for entry in draft.written)
    assert [counts[token] / 3000 for token in (1, 2, 3)] == pytest.approx(expected, abs=0.03)


def test_refine_writes_the_weakest_token_again_with_full_context():
    def script(tokens, position):
        return {9: 0.95} if tokens.count(MASK) == 1 else fixed(tokens, position)

    [draft] = decoder(Scripted(script), radius=0, refine=1).decode([task([MASK] * 4)])
    assert ([entry.token for entry in draft.written], draft.passes) == ([1, 2, 9, 4], 2)


@pytest.mark.parametrize("count", [1, 2, 5, 12])
def test_alternatives_agree_with_brute_force(count):
    table = [
        {1: 0.5, 2: 0.31, 3: 0.12, 4: 0.06},
        {1: 0.7, 2: 0.17, 3: 0.08, 4: 0.04},
        {1: 0.4, 2: 0.35, 3: 0.22, 4: 0.02},
    ]
    search = decoder(Scripted(lambda tokens, position: table[position]), Picker(depth=2 * count), radius=0)

    def tokens_of(draft):
        return tuple(entry.token for entry in draft.written)

    best, _ = best_drafts(search, search.decode([task([MASK] * 3)]), count, tokens_of)
    every = sorted(
        itertools.product([1, 2, 3, 4], repeat=3), key=lambda t: -math.prod(table[i][t[i]] for i in range(3))
    )
    assert [tokens_of(draft) for draft in best] == every[:count]


@given(st.integers(1, 600), st.integers(20, 100), st.floats(0, 1), st.randoms(use_true_random=True))
def test_windows_share_out_every_position_with_context(length, size, share, draw):
    positions = [i for i in range(length) if draw.random() < share]
    windows = plan_windows(length, positions, size)
    assert [i for window in windows for i in window.slots] == list(range(len(positions)))
    for start, end, slots in windows:
        assert end - start <= size
        assert start <= max(0, positions[slots[0]] - size // 10)
        assert end >= min(length, positions[slots[-1]] + 1 + size // 10)


def test_neighbours_across_a_cut_see_each_other():
    def differ_from_neighbours(tokens, position):
        return {next(token for token in (1, 2, 3) if token not in tokens[max(0, position - 1) : position + 2]): 0.9}

    backbone = Scripted(differ_from_neighbours, window=21)
    [draft] = decoder(backbone, radius=1).decode([task([MASK] * 200)])
    assert all(a.token != b.token for a, b in itertools.pairwise(draft.written))
    assert max(len(row) for rows in backbone.passes for row in rows) <= 21


@given(st.integers(0, 2**32), st.sampled_from([40, 643, 2048]), st.integers(1, 10))
def test_the_shortlist_is_the_best_of_all_that_is_allowed(seed, width, size):
    draw, generator = random.Random(seed), torch.Generator().manual_seed(seed)
    log_probs = torch.randperm(6 * width, generator=generator).view(6, width).float()
    log_probs[0, -1] = 6 * width  # in the columns that fill no group
    tables = [torch.rand(width, generator=generator) < share for share in (1, 0.5, 0.01)]
    slots, expected = [], log_probs.clone()
    for row in range(6):
        exceptions = [(draw.choices(range(width), k=width // 3), draw.random() < 0.5) for _ in range(row % 4)]
        slots.append(Slot(row, tables[row % 3], exceptions, forced=3 if row == 5 else None))
        allowed = tables[row % 3].clone()
        for tokens, verdict in exceptions:
            allowed[tokens] = verdict
        expected[row, ~(torch.arange(width) == 3 if row == 5 else allowed)] = -math.inf
    values, tokens = shortlist(log_probs, slots, size)
    assert torch.equal(values, expected.topk(size).values)
    assert torch.equal(expected.gather(1, tokens), values)


class Cramped(Scripted):
    room, failures = 20, 0

    def logits(self, rows, read, memories):
        if sum(map(len, rows)) > self.room:
            self.failures += 1
            raise torch.OutOfMemoryError
        return super().logits(rows, read, memories)


def test_a_device_that_runs_out_of_memory_gets_smaller_batches_from_then_on():
    tasks = [task([1 + n % 9, MASK, MASK, 2, MASK], key=n) for n in range(40)]
    cramped, roomy = (Decoder.of(kind(contextual), DecodeSettings(temperature=1)) for kind in (Cramped, Scripted))
    cramped.backbone.batch_tokens = 80
    assert [d.written for d in cramped.decode(tasks)] == [d.written for d in roomy.decode(tasks)]
    assert (cramped.backbone.failures, cramped.backbone.batch_tokens) == (2, 20)
    with pytest.raises(ModelError, match="too little free memory"):
        cramped.decode([task([MASK] * 21)])
