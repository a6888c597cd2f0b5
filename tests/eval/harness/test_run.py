"""`harness`, from its flags to its table."""

import json

import pytest

from tests.eval.harness.conftest import CHOICES, WORDS, rows_of

pytestmark = pytest.mark.slow


def test_the_gebert_group_on_a_masked_and_a_causal_model(harness, causal_folder):
    status, out, message = harness("--tasks", "gebert", "--limit", 4, "--model", causal_folder, "--json")
    assert status == 0, message
    for results in map(json.loads, out.splitlines()):
        tasks, normalised = results["results"], ("piqa", "arc_challenge", "logiqa", "hellaswag")
        mean = tasks.pop("gebert")["acc,none"]
        figures = [task["acc_norm,none" if name in normalised else "acc,none"] for name, task in tasks.items()]
        assert (len(figures), mean) == (11, pytest.approx(sum(figures) / 11))
        assert f"{100 * mean:.1f} (" in next(line for line in message.splitlines() if line.startswith("gebert"))
        assert results["n-samples"]["race"]["original"] == 3
        assert "spacing" not in results["config"]  # these settings are the key of the answers that version 1 kept
    assert (out.count("\n"), "Gap to" in message, message.count("lost their starts")) == (2, True, 2)


def test_accuracy_matches_score_on_the_same_prompt(harness, writer):
    rows = [rows_of(n, word)["arc_easy/test"] for n, word in enumerate(WORDS)]
    texts, right = [f" {text}" for text in CHOICES["text"]], 0
    for row in rows:
        scores = writer.score(texts, context=f"Question: {row['question']}\nAnswer:", method="serial")
        right += "ABC"[scores.index(max(scores))] == row["answerKey"]
    results = json.loads(harness("--tasks", "arc_easy", "--method", "serial", "--json")[1])
    assert results["results"]["arc_easy"]["acc,none"] == pytest.approx(right / 6)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--tasks sciqq", "Similar names: sciq"),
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
def test_bad_flags_are_refused(harness, flags, cause):
    status, out, message = harness(*flags.split())
    assert (status, out, message.count("\n"), cause in message) == (2, "", 1, True), message


@pytest.mark.parametrize(("right", "shown"), [(0, "0.0 (0.0 to 16.1)"), (7, "35.0 (18.1 to 56.7)")])
def test_an_accuracy_has_a_wilson_interval(right, shown):
    from maskwright.eval.harness.comparison import compare
    from maskwright.eval.harness.run import Evaluation

    items = {("sciq", "acc,none"): [1.0] * right + [0.0] * (20 - right)}
    assert compare([Evaluation("m", {"results": {"sciq": {}}}, items, [])], ["sciq"])[1] == [
        ["sciq", "acc", "20", shown]
    ]
