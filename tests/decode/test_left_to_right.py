"""The search for next tokens and its rules, on scripted models whose best texts are known."""

import math
import random
from collections import Counter
from itertools import product

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from maskwright import ModelError
from maskwright.decode.left_to_right import NextTokenSearch, TokenRules, word_runs
from maskwright.decode.picker import Picker
from maskwright.decode.task import Slot, Task
from tests.scripted import MASK, Scripted

END, SUFFIX, SIZE = 1, 9, 10  # every other token is a word; the suffix lengthens the one before it
WORDS = range(2, SUFFIX)
STARTS_WORD = [token in WORDS for token in range(SIZE)]


def word_starts(tokens):
    return [index for index, token in enumerate(tokens) if token in WORDS]


def task(longest=6, shortest=1, key=0, cache_size=0, **rules):
    allowed = torch.arange(SIZE) > END
    own = TokenRules(END, range(shortest, longest + 1), allowed, torch.tensor(STARTS_WORD), word_starts, **rules)
    slots = [Slot(position, allowed) for position in range(longest + 1)]
    return Task([MASK] * len(slots), slots, key, rules=own, cache_size=cache_size)


def model(probabilities):
    return Scripted(lambda row, position: probabilities(tuple(row[:position])), SIZE)


def random_model(seed, tokens=(END, *WORDS, SUFFIX)):
    def probabilities(prefix):
        draw = random.Random(f"{seed} {prefix}")
        weights = [draw.random() ** 3 + 0.01 for _ in tokens]
        return {token: weight / sum(weights) for token, weight in zip(tokens, weights, strict=True)}

    return probabilities


def write(backbone, tasks, beams=1, length_penalty=0.0, count=1, **picking):
    """Returns each task's texts, best first and without their ends."""
    search = NextTokenSearch(beams, length_penalty, count)
    picker = Picker(depth=beams, offers=max(len(own.rules.phrases) for own in tasks), **picking)
    found = search.decode(lambda: backbone, tasks, picker)
    ranked = [sorted(own, key=lambda d: -search.score(d.weighted_score, len(d.written))) for own in found]
    assert all(draft.written[-1].token == END for own in ranked for draft in own)
    return [[tuple(entry.token for entry in draft.written[:-1]) for draft in own] for own in ranked]


def test_beams_find_the_text_that_greedy_decoding_misses():
    script = {(): {2: 0.5, 3: 0.4}, (2,): {4: 0.3, 5: 0.29}, (3,): {6: 0.95}}
    backbone = model(lambda prefix: script.get(prefix, {END: 0.99}))
    assert [write(backbone, [task()], beams)[0][0] for beams in (1, 2)] == [(2, 4), (3, 6)]


def test_the_length_penalty_favours_the_longer_text():
    script = {(): {2: 0.99}, (2,): {END: 0.55, 3: 0.44}}
    backbone = model(lambda prefix: script.get(prefix, {END: 0.99}))
    assert [write(backbone, [task()], 2, penalty)[0][0] for penalty in (0, 1)] == [(2,), (2, 3)]


@pytest.mark.parametrize("seed", range(5))
def test_a_wide_beam_ranks_texts_as_trying_all_of_them_does(seed):
    probabilities = random_model(seed, (END, 2, 3, 4))
    texts = [text for length in (1, 2, 3) for text in product((2, 3, 4), repeat=length)]
    texts.sort(key=lambda text: -math.prod(probabilities(text[:i])[token] for i, token in enumerate((*text, END))))
    assert write(model(probabilities), [task(3)], beams=40, count=3)[0][0:3] == texts[:3]


def test_lengths_are_held_to_their_bounds():
    assert write(model(lambda _: {END: 0.9, 2: 0.05}), [task(shortest=3)]) == [[(2, 2, 2)]]
    assert write(model(lambda _: {2: 0.9}), [task(longest=4)]) == [[(2, 2, 2, 2)]]


def test_samples_follow_the_probabilities():
    backbone = model(lambda prefix: {END: 1.0} if prefix else {2: 0.6, 3: 0.3, 4: 0.1})
    drawn = Counter(texts[0][0] for texts in write(backbone, [task(1, key=key) for key in range(1000)], temperature=1))
    assert [drawn[token] / 1000 for token in (2, 3, 4)] == pytest.approx([0.6, 0.3, 0.1], abs=0.04)


def test_a_run_of_words_comes_again_only_as_often_as_in_the_source():
    loops = model(lambda prefix: {{2: 3, 3: 2}.get(prefix[-1], 2) if prefix else 2: 0.8, END: 0.15})
    found = [write(loops, [task(8, **rules)])[0][0] for rules in ({}, {"no_repeat": 2}, {"no_repeat": 3})]
    assert found == [(2, 3) * 4, (2, 3, 2), (2, 3, 2, 3)]
    assert write(loops, [task(8, no_repeat=2, source=[2, 3, 2, 3, 2])])[0][0] == (2, 3, 2, 3, 2)


def test_the_ban_counts_words_so_a_name_of_several_tokens_may_come_twice():
    text = (2, SUFFIX, SUFFIX, 3, 2, SUFFIX, SUFFIX, END)
    assert write(model(lambda prefix: {text[len(prefix)]: 0.9}), [task(7, no_repeat=2)])[0][0] == text[:-1]


def test_a_loop_inside_a_word_ends_too():
    loops = model(lambda prefix: {SUFFIX if prefix else 2: 0.8, END: 0.15})
    assert write(loops, [task(40, no_repeat=2)])[0][0] == (2, *[SUFFIX] * 9)


@given(st.integers(0, 999), st.integers(1, 3), st.integers(1, 3), st.sampled_from([0, 1]))
def test_no_text_repeats_a_banned_run(seed, size, beams, temperature):
    (texts,) = write(model(random_model(seed)), [task(7, 6, no_repeat=size)], beams, temperature=temperature)
    assert all(max(Counter(word_runs(text, size, word_starts)).values(), default=1) == 1 for text in texts)


phrases = st.lists(st.lists(st.sampled_from(WORDS), min_size=1, max_size=3).map(tuple), min_size=1, max_size=2)


@given(st.integers(0, 999), phrases, st.integers(0, 3), st.integers(1, 3), st.sampled_from([0, 1]))
def test_every_text_has_its_phrases_as_whole_words(seed, required, spare, beams, temperature):
    own = task(sum(map(len, required)) + spare, phrases=required, no_repeat=2)
    for text in write(model(random_model(seed)), [own], beams, temperature=temperature)[0]:
        for phrase in required:
            ends = [i + len(phrase) for i in range(len(text)) if text[i : i + len(phrase)] == phrase]
            assert any((*text, END)[end] != SUFFIX for end in ends)


def test_a_phrase_goes_where_it_fits_best():
    script = {(): {2: 0.9}, (2,): {3: 0.9, 7: 0.05}, (2, 7): {8: 0.5}, (2, 7, 8): {4: 0.9}, (2, 3): {4: 0.9}}
    backbone = model(lambda prefix: script.get(prefix, {END: 0.9} if prefix[-1:] == (4,) else {5: 0.3}))
    assert write(backbone, [task(phrases=[(7, 8)])])[0][0] == (2, 7, 8, 4)


def test_a_phrase_that_fits_nowhere_is_not_put_off_until_the_longest_length():
    def probabilities(prefix):
        return {END: 0.9} if 7 in prefix else {2 + len(prefix) % 3: 0.5, 7: 0.01}

    (text, *_), *_ = write(model(probabilities), [task(60, phrases=[(7,)])], length_penalty=1.5)
    assert text[-1] == 7
    assert len(text) < 10


def test_new_rows_join_as_others_end_and_write_what_they_would_alone():
    tasks, backbone = [task(key=key, cache_size=10) for key in range(12)], model(random_model(0))
    alone = [write(backbone, [own], temperature=1)[0] for own in tasks]
    backbone.batch_tokens, backbone.passes = 30, []
    assert write(backbone, tasks, temperature=1) == alone
    sizes = list(map(len, backbone.passes))
    assert sizes == sorted(sizes, reverse=True)
    assert (sizes[0], sum(sizes)) == (3, sum(len(texts[0]) + 1 for texts in alone))


@pytest.mark.parametrize("fitting", [0, 2])
def test_running_out_of_memory_halves_the_rows(fitting):
    class Small(Scripted):
        def logits(self, rows, read, memories):
            if len(rows) > fitting:
                raise torch.OutOfMemoryError("out of memory")
            return super().logits(rows, read, memories)

    tasks, backbone = [task(1, cache_size=2000) for _ in range(5)], Small(lambda row, position: {2: 0.9})
    if fitting:
        assert write(backbone, tasks) == [[(2,)]] * 5
    else:
        with pytest.raises(ModelError, match="too little free memory"):
            write(backbone, tasks)
