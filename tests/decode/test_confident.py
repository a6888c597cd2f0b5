"""The policy `confident`, and the passes in which the loop predicts only some of the open slots."""

import math
from types import SimpleNamespace

import pytest
import torch

import maskwright
from maskwright.decode import Choice
from maskwright.decode.policies import Confident
from maskwright.model.cache import CACHE_KEY, CacheSettings, RowCache
from maskwright.model.packed import PackedBackbone
from tests.decode.scripts import decoder, fixed, orders
from tests.scripted import MASK, Scripted, scripted_writer, task


class Caching(Scripted):
    """Keeps a cache as the packed backbone does, and notes what each pass reads."""

    def __init__(self, script, max_changed):
        super().__init__(script)
        self.settings, self.reads = CacheSettings(0, 1, max_changed), []

    def logits(self, rows, read, memories):
        self.reads.append(read[0].tolist())
        memories[0].setdefault(CACHE_KEY, RowCache(self.settings)).positions_to_compute(rows[0], read[0])
        return super().logits(rows, read, memories)


@pytest.mark.parametrize(
    ("probability", "gap", "expected"),
    [
        (0.99, 1, [1, 1, 1, 1, 1, 1]),
        (0.99, 0, [1, 2, 3, 4, 5, 6]),
        (0.79, 6, [1, 1, 1, 2, 2, 2]),
        (0.6, 6, [1, 1, 2, 2, 3, 3]),
        (0.2, 6, [1, 2, 3, 4, 5, 6]),
        (0.6, 5, [1, 2, 3, 4, 5, 6]),
    ],
)
def test_a_pass_fills_more_slots_the_surer_and_further_apart_they_are(probability, gap, expected):
    assert orders([MASK, *[1] * gap] * 6, lambda *_: {2: probability}, policy="confident") == expected


@pytest.mark.parametrize(("slots", "expected"), [(10, 2), (64, 2), (128, 3), (192, 4), (400, 4)])
def test_a_row_with_more_slots_fills_more_in_a_pass(slots, expected):
    position, is_open = torch.arange(slots)[None] * 7, torch.ones(1, slots, dtype=torch.bool)
    confidence = torch.full((1, slots), math.log(0.6))
    step = SimpleNamespace(position=position, confidence=confidence, open=is_open, written=~is_open, fresh=True)
    assert Confident()(step).commit.sum() == expected


def plain_choice(places, confidence, among, errors):
    def is_best_nearby(i):
        radius = 1 if math.exp(confidence[i]) > 0.8 else 6
        return max((j for j in among if abs(places[i] - places[j]) <= radius), key=confidence.__getitem__) == i

    chosen = []
    for i in sorted(filter(is_best_nearby, among), key=lambda i: -confidence[i]):
        if sum(1 - math.exp(confidence[j]) for j in chosen) <= errors:
            chosen.append(i)
    return set(chosen)


def test_the_choice_is_that_of_a_plain_loop():
    draw, shape = torch.Generator().manual_seed(0), (200, 30)
    position = torch.randint(1, 8, shape, generator=draw).cumsum(1)
    confidence = torch.tensor([0, 0.13, 0.31, 0.57, 0.83, 0.97]).log()[torch.randint(6, shape, generator=draw)]
    is_open = torch.rand(shape, generator=draw) < 0.7
    fresh = torch.rand(shape, generator=draw) < torch.rand(200, 1, generator=draw)
    position[::2, 20:], is_open[::2, 20:] = 0, False  # padding
    step = SimpleNamespace(position=position, confidence=confidence, open=is_open, written=is_open & False, fresh=fresh)
    choice = Confident(budget=(1.5, 1.5))(step)
    for row, (places, values) in enumerate(zip(position.tolist(), confidence.tolist(), strict=True)):
        slots, ready, commit, predict = (
            (marks & is_open)[row].nonzero()[:, 0].tolist() for marks in (is_open, fresh, choice.commit, choice.predict)
        )
        best = sorted(ready, key=lambda i: -values[i])[:1]
        assert commit == (sorted(plain_choice(places, values, slots, 1.5) & set(ready)) or best)
        rest = [i for i in slots if i not in commit]
        near = {i for i in rest if any(abs(places[i] - places[j]) <= 6 for j in commit)}
        assert set(predict) - set(commit) == near | plain_choice(places, values, rest, 3)


def one_by_one(step):
    slots = torch.arange(step.open.shape[1])[None]
    assert step.fresh[0, step.number - 1]
    return Choice(slots == step.number - 1, predict=slots == step.number)


def test_a_pass_reads_only_the_slots_asked_for_unless_it_computes_the_whole_row():
    backbone = Caching(fixed, max_changed=2)
    decoder(backbone, policy=one_by_one).decode([task([MASK] * 6)])
    assert backbone.reads == [[0, 1, 2, 3, 4, 5], [1], [2], [3, 4, 5], [4], [5]]


def test_without_a_cache_every_open_slot_is_predicted():
    def policy(step):
        assert torch.equal(step.fresh, step.open)
        return one_by_one(step)

    assert orders([MASK] * 4, policy=policy) == [1, 2, 3, 4]


def test_a_policy_that_asks_for_no_slot_gets_them_all():
    backbone = Caching(fixed, max_changed=9)
    policy = lambda step: Choice(one_by_one(step).commit, predict=step.open & False)  # noqa: E731
    decoder(backbone, policy=policy).decode([task([MASK] * 3)])
    assert backbone.reads == [[0, 1, 2], [1, 2], [2]]


def test_each_token_comes_from_the_pass_that_commits_it():
    backbone = Caching(fixed, max_changed=20)
    [draft] = decoder(backbone, policy="confident").decode([task([MASK, MASK, 1] * 40, key=1)])
    assert sum(map(len, backbone.reads)) < sum(entry.order for entry in draft.written)
    for slot, entry in zip(draft.task.slots, draft.written, strict=True):
        assert sum(rows[0][slot.position] == MASK for rows in backbone.passes) == entry.order


@pytest.mark.parametrize(
    ("speed", "options", "same_as"),
    [
        ("balanced", {}, {"policy": "confident"}),
        ("balanced", {"radius": 2}, {"policy": "spaced", "radius": 2}),
        ("exact", {}, {"policy": "spaced", "radius": 8}),
        ("fast", {}, {"policy": "spaced", "radius": 4}),
    ],
)
def test_the_default_policy_of_fill_follows_the_speed(folder_of, speed, options, same_as):
    writer = maskwright.load(folder_of("roberta"), device="cpu", precision="fp32", speed=speed)
    text = "The [MASK] [MASK] of the old [MASK] was " * 6
    assert writer.fill(text, trace=True, **options) == writer.fill(text, trace=True, **same_as)
    other = {"policy": "spaced" if same_as["policy"] == "confident" else "confident"}
    assert writer.fill(text, trace=True, **options).trace != writer.fill(text, trace=True, **other).trace


@pytest.mark.parametrize(
    ("text", "probability", "options", "expected"),
    [
        ("the old [MASK] table", 0.6, {}, "the old winter table"),
        ("the [MASK] old table", 0.6, {}, "the winter old table"),
        ("the old [MASK] table", 0.6, {"top": 2}, "the old winter table"),
        ("the old [MASK] table", 0.95, {}, "the old old table"),
        ("the old, [MASK] table", 0.6, {}, "the old, old table"),
        ("the old [MASK:old|winter] table", 0.6, {}, "the old old table"),
        ("the old [MASK] table", 0.6, {"policy": "serial"}, "the old old table"),
    ],
)
def test_a_word_is_doubled_only_if_the_model_is_sure(folder_of, text, probability, options, expected):
    loaded = maskwright.load(folder_of("roberta"), device="cpu")
    writer = scripted_writer(loaded, lambda *_: {"old": probability, "winter": 0.99 - probability})
    assert writer.fill(text, **options).text == expected


def test_a_batch_size_that_was_halved_stays_so_in_the_next_call(folder_of, monkeypatch):
    logits, refused = PackedBackbone.logits, []

    def at_most_two_rows(self, rows, read, memories):
        if len(rows) > 2:
            refused.append(len(rows))
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return logits(self, rows, read, memories)

    writer = maskwright.load(folder_of("roberta"), device="cpu", precision="fp32", speed="balanced")
    monkeypatch.setattr(PackedBackbone, "logits", at_most_two_rows)
    texts = ["the old [MASK] table"] * 4
    assert writer.fill(texts) == writer.fill(texts)
    assert refused == [4]
