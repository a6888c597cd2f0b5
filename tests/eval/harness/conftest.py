"""Local copies of tasks, and a runner for `harness`. lm-eval is slow to import, so these tests are marked slow."""

import gzip

import pytest

from tests.files import jsonl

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
    return lambda *flags: command("harness", "--data", "data", "--cache", "cache", "--precision", "fp32", *flags)
