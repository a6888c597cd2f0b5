"""The lm-eval model."""

import dataclasses
from types import SimpleNamespace

import pytest

from tests.scripted import Scripted

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def model(folder_of):
    from maskwright.integrations.lm_eval import MaskwrightLM

    return MaskwrightLM(folder_of("roberta"), precision="fp32", device="cpu")


def ask(*pairs):
    return [SimpleNamespace(args=pair) for pair in pairs]


def test_simple_evaluate_finds_the_model_by_name(model, writer, manager):
    import datasets
    import lm_eval

    rows = datasets.DatasetDict(test=datasets.Dataset.from_list([{"q": "The old", "a": "mill"}] * 2))
    common = {"custom_dataset": lambda **_: rows, "test_split": "test", "doc_to_text": "q", "doc_to_target": "a"}
    tasks = [common | {"task": kind, "output_type": kind} for kind in ("loglikelihood", "loglikelihood_rolling")]
    tasks += [common | {"task": "g", "generation_kwargs": {"until": ["\n"], "max_gen_toks": 2}}]
    arguments = f"pretrained={writer.model},method=pll,precision=fp32"
    samples = lm_eval.simple_evaluate("maskwright", arguments, tasks, task_manager=manager, bootstrap_iters=0)[
        "samples"
    ]
    first = samples["loglikelihood"][0]
    context, text = first["arguments"][0]
    assert first["filtered_resps"][0][0] == pytest.approx(writer.score(text, context=context, method="pll"), abs=1e-4)
    assert samples["loglikelihood_rolling"][0]["filtered_resps"][0] == pytest.approx(writer.score("mill", method="pll"))
    assert samples["g"][0]["filtered_resps"][0]
    assert lm_eval.api.registry.get_model("hf")


def test_generation_ends_at_a_stop_or_a_limit(model, monkeypatch):
    vocabulary = model._model.vocabulary
    story = vocabulary.encode("The old mill runs.\nIt is")
    backbone = Scripted(lambda row, at: {story[at % len(story)]: 0.5}, len(vocabulary.spellings), vocabulary.mask_id)
    monkeypatch.setattr(model, "_model", dataclasses.replace(model._model, for_scores=lambda: backbone))
    options = {"until": ["is", "\n"]}, {"until": "ill r"}, {"max_gen_toks": 1}, {"max_gen_toks": 0}
    assert model.generate_until(ask(*(("The old", each) for each in options))) == [" mill runs.", " m", " mill", ""]
    monkeypatch.setattr(model._scorer, "_backbone", backbone)
    answers = model.loglikelihood(ask(("The old", " mill runs"), ("The old", " mill is")))
    assert [greedy for _, greedy in answers] == [True, False]


def test_repeats_of_a_sampled_request_differ(model):
    long = "mill " * 300
    drawn = model.generate_until(ask(*[(long, {"do_sample": True, "temperature": 1.0, "max_gen_toks": 4})] * 2))
    assert drawn[0] != drawn[1]
