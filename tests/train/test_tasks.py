"""`train task`."""

import json
import random
from pathlib import Path

import numpy as np
import pytest
import scipy.stats
import sklearn.metrics
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from maskwright.config.model import ModelSettings
from maskwright.config.training import TaskSettings
from maskwright.eval.metrics import tasks as metrics
from maskwright.model.frame import PairFrame
from maskwright.train.tasks.labels import Classify, MultipleChoice
from maskwright.train.tasks.rows import TaskRow
from maskwright.train.tasks.spans import MAX_ANSWER_TOKENS, Spans, best_span
from tests import tiny
from tests.files import jsonl, labelled_rows, table

FLAGS = "-o", "model", "--learning-rate", 0.003, "--device", "cpu", "--precision", "fp32", "--json"


def questions(count, seed, unanswerable=False):
    """The answer is the place, which is in one sentence of three."""
    rows = []
    for number, row in enumerate(labelled_rows(count, seed)):
        place = row["text"][row["entities"][0]["start"] : -1]
        lead = "the old letter was kept. " * (number % 3)
        context, start = lead + row["text"] + " it was late.", len(lead) + row["entities"][0]["start"]
        answers = {"text": [place], "answer_start": [start]}
        if unanswerable and number % 2:
            context, answers = context.replace(place, "time"), {"text": [], "answer_start": []}
        rows.append({"question": "not where?", "context": context, "answers": answers})
    return rows


def choices(count, seed):
    draw, rows = random.Random(seed), []
    for row in labelled_rows(count, seed):
        options = draw.sample(["stone", "paper", "river"], draw.choice([1, 2, 3]))
        options.insert(place := draw.randrange(len(options) + 1), "music")
        rows.append({"article": row["text"], "question": "which?", "options": options, "answer": "ABCD"[place]})
    return rows


def quantities(count, seed):
    rows = labelled_rows(count, seed)
    return [{"sentence1": "a", "sentence2": r["text"], "label": 1000 + 50 * (r["label"] == "warm")} for r in rows]


@pytest.fixture(scope="module")
def encoder_of(tmp_path_factory):
    def make(family="modernbert", objective=None):
        origin = {"maskwright_pretraining": {"format_version": 1, "objective": objective}} if objective else {}
        return tiny.save(tmp_path_factory.mktemp("encoder"), family, spread=0.05, **origin)

    return make


@pytest.fixture
def trained(command, encoder_of):
    def run(rows, *flags, objective=None):
        Path("in.jsonl").write_text(jsonl(rows(160, 0)))
        Path("dev.jsonl").write_text(jsonl(rows(30, 1)))
        model = "--model", encoder_of(objective=objective)
        status, out, message = command("train task", "in.jsonl", "--validation", "dev.jsonl", *FLAGS, *model, *flags)
        assert status == 0, message
        result = json.loads(out)
        figures = {side: {name: f["value"] for name, f in found.items()} for side, found in result["figures"].items()}
        return figures["model"], figures["baseline"], result["items"]

    return run


def test_a_classifier_beats_the_baseline_and_runs_in_a_stock_pipeline(trained):
    ours, baseline, predictions = trained(labelled_rows, "--max-steps", 40)
    assert (ours, baseline["Accuracy"], baseline["Matthews"]) == ({"Accuracy": 100, "F1": 100, "Matthews": 100}, 50, 0)
    stock = transformers.pipeline("text-classification", "model")
    assert [found["label"] for found in stock([row["text"] for row in labelled_rows(30, 1)])] == predictions
    assert "Accuracy | 100.0" in Path("model/README.md").read_text()


@pytest.mark.parametrize(
    ("objective", "attention"), [("unidir", "pretrained"), ("bidir", "pretrained"), ("bidir", "full")]
)
def test_a_model_with_one_way_attention_learns_too(trained, objective, attention):
    assert trained(labelled_rows, "--max-steps", 40, "--attention", attention, objective=objective)[0]["Accuracy"] > 90
    assert Path("model/extra_layers.safetensors").exists() == (objective == "bidir")


def test_a_regressor_gives_labels_on_their_own_scale(trained):
    ours, _, predictions = trained(quantities, "--kind", "regress", "--max-steps", 60)
    assert ours["Pearson"] > 95
    assert predictions == pytest.approx([row["label"] for row in quantities(30, 1)], abs=15)
    stock, row = transformers.pipeline("text-classification", "model"), quantities(1, 1)[0]
    frame = PairFrame(stock.model, stock.tokenizer, None, 128)
    tokens = frame.join([stock.tokenizer(row[name], add_special_tokens=False).input_ids for name in list(row)[:2]])
    assert stock.model(torch.tensor([tokens["input_ids"]])).logits.item() == pytest.approx(predictions[0], abs=0.01)


@pytest.mark.parametrize("unanswerable", [False, True])
def test_spans_are_found_across_windows(trained, unanswerable):
    flags = "--kind", "span", "--max-steps", 120, "--sequence-length", 28
    ours, baseline, predictions = trained(lambda *given: questions(*given, unanswerable), *flags)
    assert ours["Exact match"] >= 90
    assert (baseline["F1"], "" in predictions) == (50 * unanswerable, unanswerable)


def test_choice_takes_any_number_of_options(trained):
    ours, baseline, _ = trained(choices, "--kind", "choice", "--max-steps", 40)
    assert ours["Accuracy"] == 100 > 2 * baseline["Accuracy"] - 20


def test_without_a_validation_file_the_questions_of_a_passage_stay_together(command):
    rows = [row | {"question": question} for row in choices(40, 0) for question in ("which?", "what?", "who?")]
    cells = [[row["article"], row["question"], json.dumps(row["options"]), row["answer"]] for row in rows]
    Path("in.csv").write_text(table([list(rows[0]), *cells]))
    assert command("train task", "in.csv", *FLAGS, "--kind", "choice", "--max-steps", 1)[0] == 0
    assert json.loads(Path("model/training.json").read_text())["input"]["rows"] == [108, 12]


@pytest.mark.parametrize(
    ("family", "objective"),  # the first pass of bidir is that of unidir
    [("modernbert", "unidir"), *((family, "bidir") for family in ("modernbert", "bert", "distilbert", "roberta"))],
)
def test_pooling_follows_the_thesis_whatever_the_padding(encoder_of, family, objective):
    folder, rows = (
        encoder_of(family, objective),
        [TaskRow(("the old mill",), "a"), TaskRow(("a quiet day in town",), "b")],
    )
    task = Classify(ModelSettings(model=folder), TaskSettings(), rows)
    stock, batch = transformers.AutoModel.from_pretrained(folder), task.collate(task.items(rows))
    tokens = batch["input_ids"][:1, : batch["attention_mask"][0].sum()]

    def states(hidden):
        mask = hidden(torch.full((tokens.shape[1],) * 2, -1e9))[None, None]
        masks = dict.fromkeys(["full_attention", "sliding_attention"], mask) if family == "modernbert" else mask
        return stock(input_ids=tokens, attention_mask=masks).last_hidden_state[0]

    expected = states(lambda square: square.triu(1))[-1]
    if objective == "bidir":
        expected = task.model.join(torch.cat([expected, states(lambda square: square.tril(-1))[0]]))
    pooled = task.model.eval().base_model(**task.inputs(batch)).last_hidden_state[0, 0]
    assert torch.allclose(pooled, expected, atol=1e-5)
    for kind, row in (
        (MultipleChoice, TaskRow(("a", "b"), 0, ("c", "d e"))),
        (Spans, TaskRow(("a", "the mill"), ((4, "mill"),))),
    ):
        other = kind(ModelSettings(model=folder), TaskSettings(), [row])
        assert other.loss(other.model, other.collate(other.items([row, row])))["loss"].isfinite()


def test_reset_weights_keeps_none(encoder_of):
    model, rows = ModelSettings(model=encoder_of()), [TaskRow(("a",), "a"), TaskRow(("b",), "b")]
    stock = transformers.AutoModel.from_pretrained(model.model).state_dict()
    for reset in (False, True):
        ours = Classify(model, TaskSettings(reset_weights=reset, seed=1), rows).model.base_model.state_dict()
        assert {torch.equal(ours[name], stock[name]) for name in stock} == {not reset}


@given(
    st.lists(st.sampled_from([*tiny.WORDS[:30], "中", "é", ".", "\n", "[MASK]"]), min_size=1, max_size=60), st.data()
)
def test_some_window_points_at_the_answer_and_none_at_anything_else(spans_task, words, data):
    first = data.draw(st.integers(0, len(words) - 1))
    context, start = " ".join([*words[:first], "Harbour", *words[first:]]), len(" ".join([*words[:first], ""]))
    pointing = [w for w in spans_task.items([TaskRow(("which?", context), ((start, "Harbour"),))]) if w["labels"][0]]
    assert pointing
    for window in pointing:
        left, right = (window["ranges"][place - window["passage_start"]] for place in window["labels"])
        assert context[left[0] : right[1]].strip() == "Harbour"
        assert (
            spans_task.tokenizer.decode(window["sequences"][0]["input_ids"][window["labels"][0]]).strip() == "Harbour"
        )
        assert len(window["sequences"][0]["input_ids"]) <= 24


@pytest.fixture(scope="module")
def spans_task(encoder_of):
    return Spans(ModelSettings(model=encoder_of()), TaskSettings(kind="span", sequence_length=24), [])


def test_the_best_span_matches_brute_force():
    ends = torch.randn(2, 70, generator=torch.Generator().manual_seed(0))
    ends[0, 60], ends[1, 5], ends[0, 1], ends[1, 69] = 3, 9, 4, 4
    spans = [(a, b) for a in range(70) for b in range(a, min(70, a + MAX_ANSWER_TOKENS))]
    assert best_span(ends)[1:] == max(spans, key=lambda span: ends[0, span[0]] + ends[1, span[1]])


@pytest.mark.parametrize("classes", [2, 4])
def test_the_metrics_match_scikit_learn_and_scipy(classes):
    rows = np.random.default_rng(0).integers(classes, size=(200, 2))
    rows[:80, 0] = rows[:80, 1]
    assert metrics.matthews(rows) == pytest.approx(100 * sklearn.metrics.matthews_corrcoef(*rows.T))
    assert metrics.class_f1(rows, 1) == pytest.approx(100 * sklearn.metrics.f1_score(*(rows == 1).T))
    assert metrics.spearman(rows) == pytest.approx(100 * scipy.stats.spearmanr(rows).statistic)


@pytest.mark.parametrize(
    ("answer", "accepted", "scores"),
    [
        ("The Eiffel tower!", ["Paris", "eiffel Tower"], (100, 100)),
        ("in 1973 or so", ["October 1973"], (0, 100 / 3)),
        ("", [], (100, 100)),
        ("x", [], (0, 0)),
        ("", ["x"], (0, 0)),
    ],
)
def test_exact_match_and_f1_of_an_answer(answer, accepted, scores):
    assert metrics.answer_scores(answer, accepted) == pytest.approx(scores)


@pytest.mark.parametrize(
    ("kind", "change", "flags", "cause"),
    [
        ("classify", {"label": "mild"}, "", "line 3: column 'label': The label 'mild' is in no training row"),
        ("classify", {"label": None}, "", "needs one label"),
        ("classify", {}, "--label-column class", "'class'"),
        ("classify", {}, "--attention full", "has it already"),
        ("classify", {}, "--sequence-length 4096", "at most 128"),
        ("classify", {}, "--options-column x", "for --kind choice"),
        ("regress", {"label": "nan"}, "", "must be a number"),
        ("span", {"answers": [{"text": "Market", "answer_start": 2}]}, "", "'Market' is not at its offset 2"),
        ("span", {"answers": {"text": ["a"]}}, "", "'answer_start'"),
        ("span", {}, "--text-column context", "the question's and then"),
        ("choice", {"answer": "F"}, "", "got 'F'"),
        ("choice", {"options": "a or b"}, "", "not a list"),
        ("rank", {}, "", "'rank'"),
    ],
)
def test_refusals(refusal, kind, change, flags, cause):
    rows = {"regress": quantities, "span": questions, "choice": choices}.get(kind, labelled_rows)
    Path("in.jsonl").write_text(jsonl(rows(20, 0)))
    Path("dev.jsonl").write_text(jsonl([*rows(2, 1), rows(1, 2)[0] | change]))
    assert cause in refusal(
        "train task", "in.jsonl", "--validation", "dev.jsonl", *FLAGS, "--kind", kind, *flags.split()
    )
