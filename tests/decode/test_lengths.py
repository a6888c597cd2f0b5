"""The search over lengths and options."""

import itertools
import math

import pytest
import torch

from maskwright.config.decoding import DecodeSettings
from maskwright.decode.decoder import Decoder
from maskwright.decode.lengths import Gap, GappedTask, fill_gaps
from maskwright.decode.task import Slot
from tests.scripted import MASK, Scripted

ALLOWED = torch.arange(10) != MASK


def lengths(*counts):
    return [[Slot(0, ALLOWED)] * count for count in counts]


def options(*rows):
    return [[Slot(0, ALLOWED, forced=token) for token in row] for row in rows]


def tokens_of(filling):
    return tuple(entry.token for entry in filling.draft.written)


def search(backbone, tasks, count=1, text_of=lambda index, filling: tokens_of(filling)):
    return fill_gaps(Decoder.of(backbone, DecodeSettings(radius=0), count), tasks, text_of, count)


def test_every_combination_is_decoded_in_one_pass():
    backbone = Scripted(lambda *_: {})
    task = GappedTask([7, 8], [Gap(0, lengths(1, 2)), Gap(1, lengths(1)), Gap(1, options([3], [4, 5]))], 0)
    [[best]] = search(backbone, [task])
    assert backbone.passes == [[[0, 7, 0, 0, 8], [0, 7, 0, 0, 0, 8], [0, 0, 7, 0, 0, 8], [0, 0, 7, 0, 0, 0, 8]]]
    assert best.draft.passes == 1
    assert task.slot_ranges((1, 0, 1)) == [range(2), range(2, 3), range(3, 5)]


def test_lengths_are_compared_by_their_mean_log_probability():
    backbone = Scripted(lambda row, position: {len(row): {3: 0.5, 4: 0.7, 5: 0.6}[len(row)]})
    [[best]] = search(backbone, [GappedTask([7, 8], [Gap(1, lengths(1, 2, 3))], 0)])
    assert (best.combination, tokens_of(best)) == ((1,), (4, 4))
    assert best.draft.score == pytest.approx(math.log(0.7))


def test_a_penalty_changes_the_winner_but_not_its_score():
    backbone = Scripted(lambda row, position: {len(row): {3: 0.5, 4: 0.7, 5: 0.6}[len(row)]})
    decoder, task = Decoder.of(backbone, DecodeSettings(radius=0), 1), GappedTask([7, 8], [Gap(1, lengths(1, 2, 3))], 0)
    [[best]] = fill_gaps(decoder, [task], lambda _, own: tokens_of(own), 1, lambda _, own: 4 in tokens_of(own))
    assert (tokens_of(best), best.draft.score) == ((5, 5, 5), pytest.approx(math.log(0.6)))


def test_the_best_fillings_agree_with_brute_force():
    table = {1: 0.4, 2: 0.27, 3: 0.17, 4: 0.1}
    first, second = [(1,), (2, 3)], [(4,), (1, 2), (3,)]
    task = GappedTask([7], [Gap(0, options(*first)), Gap(1, options(*second))], 0)

    def score(pair):
        return sum(sum(math.log(table[token]) for token in option) / len(option) for option in pair)

    [found] = search(Scripted(lambda *_: table), [task], count=10)
    expected = sorted(itertools.product(first, second), key=score, reverse=True)
    assert [tokens_of(filling) for filling in found] == [left + right for left, right in expected]


def test_fillings_with_the_same_text_count_once():
    tasks = [GappedTask([7], [Gap(1, options([1], [2], [3]))], 0)] * 2
    backbone = Scripted(lambda *_: {1: 0.2, 2: 0.5, 3: 0.1})
    found = search(backbone, tasks, 3, lambda index, filling: tokens_of(filling) if index else "same")
    assert [[filling.combination for filling in fillings] for fillings in found] == [[(1,)], [(1,), (0,), (2,)]]


def test_many_gaps_are_decided_a_group_at_a_time():
    backbone = Scripted(lambda row, position: {row[position - 1] - 6: 0.9})
    tokens = [7, 8, 9] * 40
    task = GappedTask(tokens, [Gap(position, options([1], [2], [3])) for position in range(10, 121, 10)], 0)
    [[best, second]] = search(backbone, [task], count=2)
    assert best.combination == (0, 1, 2) * 4
    assert sum(a != b for a, b in zip(best.combination, second.combination, strict=True)) == 1
    assert [len(rows) for rows in backbone.passes] == [27, 27, 27, 27, 2]
    assert all(len(row) < len(tokens) for rows in backbone.passes[:-1] for row in rows)
    assert best.draft.passes == 5


def test_a_task_without_gaps_takes_no_pass():
    backbone = Scripted(lambda *_: {})
    [[only]] = search(backbone, [GappedTask([7, 8], [], 0)], count=3)
    assert (only.combination, only.draft.passes, backbone.passes) == ((), 0, [])
