"""`score`."""

import itertools
import json
import math

import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

import maskwright
from maskwright.config.decoding import METHODS, REVEAL_POLICIES, ScoreSettings
from maskwright.config.model import ModelSettings
from maskwright.decode.scoring import ScoreInput, score
from maskwright.model.linear import int8_runs
from maskwright.tasks.score import Scorer
from tests.scripted import MASK, Scripted

CONTEXT, TEXT = "The old teacher walked to the", " antidestablism market early."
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


def test_greedy_means_that_every_token_was_the_first_choice():
    backbone = Scripted(lambda row, position: {position + 1: 0.6})
    scored = score(
        backbone, [ScoreInput([1, 2, 3], 0), ScoreInput([1, 5, 3], 0), ScoreInput([5, 2, 3], 1)], ScoreSettings()
    )
    assert [each.greedy for each in scored] == [True, False, True]


def test_enough_beams_find_the_best_order_and_one_beam_is_serial(writer):
    def by_order(order):
        def policy(step):
            return step.position - step.position[:, :1] == order[step.number - 1]

        return writer.score(" old mill runs past", context="The", policy=policy)

    def total(**options):
        return writer.score(" old mill runs past", context="The", **options)

    assert total(beams=6) == pytest.approx(max(map(by_order, itertools.permutations(range(4)))), abs=1e-4)
    for pace in ({}, {"per_step": 3}, {"steps": 3}):
        assert total(beams=1, **pace) == pytest.approx(total(policy="serial", **pace), abs=1e-4)


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta", "modernbert", "electra"])
def test_pseudo_log_likelihood_is_that_of_the_plain_loop(writer_of, folder_of, family):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder_of(family))
    model = transformers.AutoModelForMaskedLM.from_pretrained(folder_of(family))
    tokens, expected = torch.tensor(tokenizer(CONTEXT + TEXT).input_ids), []
    for position in range(len(tokenizer(CONTEXT).input_ids) - 1, len(tokens) - 1):
        masked = tokens.index_fill(0, torch.tensor(position), tokenizer.mask_token_id)
        expected.append(model(masked[None]).logits[0, position].log_softmax(0)[tokens[position]].item())
    parts = writer_of(family).score(TEXT, context=CONTEXT, method="pll", per_token=True)
    assert [part.log_prob for part in parts] == pytest.approx(expected, abs=1e-3)
    assert "".join(part.text for part in parts).replace(" ", "") == TEXT.replace(" ", "")


@pytest.mark.filterwarnings("ignore:In int8")
@pytest.mark.parametrize("chosen", ["fp32", *["int8"] * int8_runs()])
def test_neither_the_cache_nor_what_auto_chose_touches_a_score(writer, chosen):
    cached = maskwright.Writer(ModelSettings(writer.model, "cpu", pinned=chosen))
    context = " ".join([CONTEXT] * 8)
    assert cached.precision == chosen
    assert cached._loaded().backbone.cache_settings
    assert cached.score(TEXT, context=context, method="serial") == writer.score(TEXT, context=context, method="serial")


@pytest.mark.parametrize(("context", "text"), [("It is ", "water"), ("It is wa", "ter"), ("It is", " water")])
def test_the_boundary_is_tokenised_as_in_the_whole_text(any_writer, context, text):
    whole = any_writer.score("It is water", method="pll", per_token=True)[-1]
    assert any_writer.score(text, context=context, method="pll") == pytest.approx(whole.log_prob, abs=1e-4)


@given(st.text(max_size=12), st.text(max_size=12), st.sampled_from(METHODS))
def test_any_text_has_a_score_that_its_tokens_add_up_to(writer, context, text, method):
    parts = writer.score(text, context=context, method=method, per_token=True)
    assert sum(part.log_prob for part in parts) == writer.score(text, context=context, method=method) <= 0
    assert all(0 <= part.start <= part.end <= len(text) and part.text == text[part.start : part.end] for part in parts)


def test_many_texts_score_as_each_does_alone(writer):
    texts, contexts = [TEXT, "", " <mask> [MASK]"], [CONTEXT, CONTEXT, ""]
    alone = [writer.score(text, context=context) for text, context in zip(texts, contexts, strict=True)]
    assert writer.score(iter(texts), context=contexts) == pytest.approx(alone, abs=1e-4)
    assert (alone[1], type(alone[1])) == (0, float)


def test_a_long_context_loses_its_start_and_a_long_text_is_refused(writer):
    with pytest.warns(maskwright.MaskwrightWarning, match="lost their starts.*: 2"):
        scores = writer.score([TEXT] * 3, context=["road" * 9 + " mill" * 200, "a" + " mill" * 300, "a mill"])
    assert scores[0] == pytest.approx(scores[1], abs=1e-4)
    assert writer.score(" mill" * writer._loaded().backbone.window) < 0
    with pytest.raises(maskwright.InputError, match=r"Text 1: .* 300 tokens"):
        writer.score(["a", " mill" * 300])


def test_rolling_scores_every_token_once(writer):
    loaded = writer._loaded()
    flat = Scripted(lambda row, position: {0: 0.5}, len(loaded.vocabulary.spellings), loaded.vocabulary.mask_id, 20)
    scorer = Scorer(loaded, ScoreSettings())
    scorer._backbone, scorer._room = flat, 18
    assert scorer.rolling(" mill" * 70) == pytest.approx(70 * math.log(0.5 / (flat.size - 1)))
    assert max(len(row) for step in flat.passes for row in step) == 20
    assert scorer.rolling("") == 0


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--method bleu", "'bleu'"),
        ("--method pll --beams 3", "beams=3"),
        ("--method pll --extra-masks 1", "extra_masks=1"),
        ("--method serial --policy random", "differ"),
        ("--policy token-beam", "'token-beam'"),
        ("--beams 2 --steps 2 --per-step 2", "not both"),
    ],
)
def test_refusals(refusal, flags, cause):
    assert cause in refusal("score", "a text", *flags.split())


def test_the_command(command, writer, monkeypatch, tmp_path):
    flags = "--context", CONTEXT, "--precision", "fp32", "--device", "cpu"
    assert command("score", TEXT, *flags) == (0, f"{writer.score(TEXT, context=CONTEXT):.4f}\n", "")
    (tmp_path / "lines").write_text(" market\n\n")
    with (tmp_path / "lines").open() as lines:
        monkeypatch.setattr("sys.stdin", lines)
        first, empty = map(json.loads, command("score", *flags, "--json", "--per-token")[1].splitlines())
    assert [token["text"].strip() for token in first["tokens"]] == ["market"]
    assert (first["score"], empty["score"]) == (pytest.approx(writer.score(" market", context=CONTEXT)), 0)


@pytest.mark.slow
def test_salazar_s_hello_world():
    writer = maskwright.load("google-bert/bert-base-cased", precision="fp32")
    assert writer.score("Hello world!", method="pll") == pytest.approx(-12.411, abs=0.01)
