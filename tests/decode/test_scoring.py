import itertools
import math
import random

import pytest
import torch

from maskwright.config.decoding import REVEAL_POLICIES, ScoreSettings
from maskwright.decode.scoring import ScoreInput, score
from tests.scripted import MASK, Scripted

ORDERS = [{"policy": policy} for policy in REVEAL_POLICIES if policy != "spaced"]
ORDERS += [
    {"policy": "spaced", "radius": 9},
    {"beams": 5, "search": "exact"},
    {"beams": 50},
    {"method": "left-to-right"},
]


def joint_model(length=4, size=4):
    """A backbone that gives the exact conditionals of a random joint distribution."""
    texts = list(itertools.product(range(1, size), repeat=length))
    weights = torch.rand(len(texts), generator=torch.Generator().manual_seed(0), dtype=torch.double) ** 3 + 0.01
    joint = dict(zip(texts, (weights / weights.sum()).tolist(), strict=True))

    def script(row, position):
        fitting = {text: p for text, p in joint.items() if all(a in (MASK, b) for a, b in zip(row, text, strict=False))}
        whole = sum(fitting.values())
        return {t: sum(p for text, p in fitting.items() if text[position] == t) / whole for t in range(1, size)}

    return Scripted(script, size), joint


@pytest.mark.parametrize("options", ORDERS, ids=str)
def test_every_reveal_order_gives_the_joint_probability(options):
    backbone, joint = joint_model()
    texts = list(joint)[::9]
    scored = score(backbone, [ScoreInput(list(text), 0, key=7) for text in texts], ScoreSettings(**options))
    assert [each.total for each in scored] == pytest.approx([math.log(joint[text]) for text in texts], abs=1e-5)


def test_pseudo_log_likelihood_is_not_the_joint_probability():
    backbone, joint = joint_model()
    (scored,) = score(backbone, [ScoreInput([1, 2, 3, 1], 0)], ScoreSettings(method="pll"))
    assert abs(scored.total - math.log(joint[1, 2, 3, 1])) > 0.1


@pytest.mark.parametrize(
    ("options", "rows"),
    [
        ({"method": "pll"}, "1034 1204 1230"),
        ({"method": "pll-word"}, "1004 1204 1230"),
        ({"method": "pll-ahead"}, "1000 12000 123000"),
        ({"method": "pll-ahead", "extra_masks": 1}, "1004 1200 12300"),
        ({"method": "pll", "spacing": 2}, "1030 1204"),
        ({"method": "pll-word", "spacing": 2}, "1000 1204"),
        ({"spacing": 4}, "1000 12000 123000"),
        ({"method": "left-to-right"}, "10 120 1230"),
        ({"method": "left-to-right", "per_step": 2, "extra_masks": 1}, "1000 12300"),
        ({"policy": "left-to-right"}, "1000 1200 1230"),
        ({"method": "right-to-left", "per_step": 2}, "1000 1034"),
        ({"method": "path-selection", "steps": 1}, "1000"),
    ],
)
def test_what_each_method_shows_the_model(options, rows):
    backbone = Scripted(lambda row, position: {})
    score(backbone, [ScoreInput([1, 2, 3, 4], 1, words=[0, 1, 1, 2])], ScoreSettings(**options))
    assert ["".join(map(str, row)) for step in backbone.passes for row in step] == rows.split()


@pytest.mark.parametrize("method", ["pll", "pll-word", "pll-ahead"])
def test_spacing_takes_fewer_copies_and_is_exact_for_a_model_that_looks_only_nearby(method):
    def script(row, position):
        return {token: 0.01 * (token + sum(row[max(position - 1, 0) : position + 4])) / 9 for token in range(1, 6)}

    draw = random.Random(0)
    texts = [ScoreInput(draw.choices(range(1, 6), k=k), 2, [i // 2 for i in range(k)]) for k in (40, 2, 17)]
    plain, spaced = Scripted(script), Scripted(script)
    expected = score(plain, texts, ScoreSettings(method=method))
    assert score(spaced, texts, ScoreSettings(method=method, spacing=6)) == expected
    assert len(set(expected[0].log_probs)) > 3  # so that a wrong order would show
    assert [sum(map(len, backbone.passes)) for backbone in (plain, spaced)] == [38 + 15, 6 + 6]


def test_greedy_means_that_every_token_was_the_first_choice():
    backbone = Scripted(lambda row, position: {position + 1: 0.6})
    scored = score(
        backbone, [ScoreInput([1, 2, 3], 0), ScoreInput([1, 5, 3], 0), ScoreInput([5, 2, 3], 1)], ScoreSettings()
    )
    assert [each.greedy for each in scored] == [True, False, True]
