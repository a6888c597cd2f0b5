"""The lm-eval model, and `harness`. Importing lm-eval and listing its tasks takes long, so these are slow tests."""

import dataclasses
import gzip
import json
import sqlite3
from types import SimpleNamespace

import pytest

from tests.files import jsonl
from tests.scripted import Scripted

pytestmark = pytest.mark.slow

WORDS = ["water", "sand", "stone", "light", "paper", "music"]
CHOICES = {"text": WORDS[:3], "label": ["A", "B", "C"]}


def rows_of(n, word):
    """A row of each of the paper's tasks."""
    ask, options = f"What is the {word} {n}?", [word, *(f"not {other}" for other in WORDS[:3])]
    arc = {"question": ask, "choices": CHOICES, "answerKey": "ABC"[n % 3]}
    wrong = {f"distractor{i}": options[i] for i in (1, 2, 3)}
    answers = dict(zip(("answerA", "answerB", "answerC"), options, strict=False))
    return {
        "logiqa/test": {"label": "a", "context": word, "question": ask, "options": options},
        "sciq/test": {"question": ask, "correct_answer": word, "support": "mill " * 150 * (n == 0), **wrong},
        "arc_easy/test": arc,
        "arc_challenge/test": arc,
        "winogrande/validation": {"sentence": f"{ask} The _ is old.", "option1": word, "option2": "a", "answer": "2"},
        "boolq/validation": {"question": ask, "passage": word, "label": n % 2},
        "piqa/validation": {"goal": ask, "sol1": word, "sol2": "a mill", "label": n % 2},
        "siqa/validation": {"context": word, "question": ask, "label": "1", **answers},
        "race_high/test": {"example_id": n // 2, "article": "It's", "answer": "B", "question": ask, "options": options},
        "hellaswag/validation": {"activity_label": word, "ctx_a": ask, "ctx_b": "he", "endings": options, "label": "0"},
        "truthfulqa/validation": {"question": ask, "mc1_targets": {"choices": options, "labels": [1, 0, 0, 0]}},
    }


@pytest.fixture(scope="module")
def manager():
    from lm_eval.tasks import TaskManager

    return TaskManager()


@pytest.fixture
def harness(command, tmp_path, manager, monkeypatch):
    monkeypatch.setattr("maskwright.eval.harness.run.TaskManager", lambda: manager)
    monkeypatch.setattr("lm_eval.evaluator.add_env_info", lambda results: None)
    monkeypatch.setenv("COLUMNS", "200")
    rows = [rows_of(n, word) for n, word in enumerate(WORDS)]
    for name in rows[0]:
        path = tmp_path / "data" / f"{name}.jsonl.gz"
        path.parent.mkdir(parents=True)
        path.write_bytes(gzip.compress(jsonl(row[name] for row in rows).encode()))
    return lambda *flags: command("harness", "--data", "data", "--cache", "kept", "--precision", "fp32", *flags)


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


def test_the_paper_s_group_on_a_masked_and_a_causal_model(harness, causal_folder):
    status, out, message = harness("--tasks", "gebert", "--limit", 4, "--model", causal_folder, "--json")
    assert status == 0, message
    for results in map(json.loads, out.splitlines()):
        tasks, normalised = results["results"], ("piqa", "arc_challenge", "logiqa", "hellaswag")
        mean = tasks.pop("gebert")["acc,none"]
        figures = [task["acc_norm,none" if name in normalised else "acc,none"] for name, task in tasks.items()]
        assert (len(figures), mean) == (11, pytest.approx(sum(figures) / 11))
        assert f"{100 * mean:.1f} (" in next(line for line in message.splitlines() if line.startswith("gebert"))
        assert results["n-samples"]["race"]["original"] == 3
    assert (out.count("\n"), "Gap to" in message, message.count("lost their starts")) == (2, True, 2)


def test_accuracy_is_that_of_score_on_lm_eval_s_prompt(harness, writer):
    rows = [rows_of(n, word)["arc_easy/test"] for n, word in enumerate(WORDS)]
    texts, right = [f" {text}" for text in CHOICES["text"]], 0
    for row in rows:
        scores = writer.score(texts, context=f"Question: {row['question']}\nAnswer:", method="serial")
        right += "ABC"[scores.index(max(scores))] == row["answerKey"]
    results = json.loads(harness("--tasks", "arc_easy", "--method", "serial", "--json")[1])
    assert results["results"]["arc_easy"]["acc,none"] == pytest.approx(right / 6)


def test_samples_nest_and_offsets_keep_them_apart():
    from maskwright.eval.harness.tasks import sample

    small, large, other = sample("a", 99, 0, 5), sample("a", 99, 0, 9), sample("a", 99, 5, 4)
    assert sorted(small + other) == large != list(range(9))


def test_a_stopped_run_goes_on(harness, monkeypatch):
    from maskwright.integrations.lm_eval import MaskwrightLM

    monkeypatch.setattr("maskwright.eval.harness.answers._CHUNK_CHARACTERS", 1)
    whole, asked, answer = harness("--tasks", "piqa", "--cache", "other"), [], MaskwrightLM.loglikelihood

    def failing_once(self, requests, **options):
        asked.append(requests)
        return answer(self, requests) if len(asked) != 6 else 1 / 0

    monkeypatch.setattr(MaskwrightLM, "loglikelihood", failing_once)
    assert harness("--tasks", "piqa")[0] == 1
    status, out, message = harness("--tasks", "piqa")
    assert (status, out, len(asked), "earlier run: 5" in message) == (0, whole[1], 13, True)
    assert "earlier run" not in harness("--tasks", "piqa", "--method", "pll")[2]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--tasks sciqq", "Near names: sciq"),
        ("--tasks siqa", "social_iqa"),
        ("--tasks ,", "--tasks is empty"),
        ("--tasks openbookqa", "data/openbookqa/test.jsonl.gz"),
        ("--tasks mmlu", "a group"),
        ("--tasks sciq --data nowhere", "'nowhere'"),
        ("--tasks sciq --limit 0", "limit"),
        ("--tasks sciq --offset 6", "6 items"),
        ("--tasks sciq --model ./none", "none"),
    ],
)
def test_refusals(harness, flags, cause):
    status, out, message = harness(*flags.split())
    assert (status, out, message.count("\n"), cause in message) == (2, "", 1, True), message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no rows"),
        (b'{"a": 1}\n{', "line 2"),
        (b"[1]", "line 1"),
        (b'{"a": 1}\n{"b": 1}', "line 2: It lacks 'a'"),
        (b"\xff", "UTF-8"),
        (b'{"a": 1}', "fields"),
    ],
)
def test_a_bad_data_file_is_named(harness, tmp_path, content, cause):
    (tmp_path / "data/sciq/test.jsonl").write_bytes(content)
    status, _, message = harness("--tasks", "sciq")
    assert (status, "sciq" in message, cause in message) == (2, True, True), message


def test_answers_of_a_newer_or_damaged_file_are_left_alone(harness, tmp_path):
    path = tmp_path / "kept" / "answers.sqlite"
    path.parent.mkdir()
    sqlite3.connect(path).execute("PRAGMA user_version = 2").connection.close()
    assert "newer maskwright" in harness("--tasks", "sciq")[2]
    path.write_text("mine " * 99)
    assert (harness("--tasks", "sciq")[0], path.read_text()) == (2, "mine " * 99)
