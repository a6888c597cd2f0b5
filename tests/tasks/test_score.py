import itertools
import json
import math

import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

import maskwright
from maskwright.config.decoding import METHODS, ScoreSettings
from maskwright.config.model import ModelSettings
from maskwright.model.linear import int8_runs
from maskwright.tasks.score import Scorer
from tests.scripted import Scripted

CONTEXT = "The old teacher walked to the"
TEXT = " antidestablism market early."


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
        ("--method left-to-right --spacing 9", "spacing=9"),
        ("--spacing 3", "must be more than 3"),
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
def test_hello_world_matches_salazar_et_al():
    writer = maskwright.load("google-bert/bert-base-cased", precision="fp32", speed="exact")
    assert writer.score("Hello world!", method="pll") == pytest.approx(-12.411, abs=0.01)
