"""`train fewshot`."""

import json
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from maskwright.config.model import ModelSettings
from maskwright.config.training import FewShotSettings
from maskwright.eval.fewshot import FewShotEvaluator
from maskwright.model.loading import load_causal_model
from maskwright.train.fewshot import training_tasks
from maskwright.train.fewshot.eval_tasks import EvalTask, Question, read_eval_tasks
from maskwright.train.fewshot.objectives import Prompter, SelfSupervised
from maskwright.train.fewshot.training_tasks import Excerpt, Shot, excerpts_of
from maskwright.train.objective import IGNORED
from tests.files import documents, jsonl

POOL = [
    Excerpt(number, tuple(f"Text{number} line{line} lay near the spot{number}{line} today." for line in range(3)))
    for number in range(9)
]
ORIGINALS = {" ".join(passage.sentences) for passage in POOL}


def shots(name, seed=0, count=40):
    return list(islice(filter(None, training_tasks.TRAINING_TASKS[name](POOL, np.random.default_rng(seed))), count))


@pytest.fixture
def fewshot(causal_folder, tmp_path):
    """Writes the files for a run, and gives its arguments."""
    (tmp_path / "in.jsonl").write_text(jsonl({"text": f"{text} No {n}."} for n, text in enumerate(documents(40, 6))))
    copa = {"premise": "It fell.", "choice1": "It was old.", "choice2": "I was late.", "question": "cause", "label": 1}
    examples = [{"input": "a", "output": "b"}]
    names = ["task1_echo", "task2_other"]
    files = {
        "superglue_copa/train": [copa],
        "superglue_copa/validation": [copa | {"premise": f"It fell {n}."} for n in range(5)],
        "natural_instructions/tasks": [{"task": n, "definition": n[-4:], "positive_examples": examples} for n in names],
        "natural_instructions/test": [
            {"task": name, "source": f"stone {number}", "targets": ["music"]} for name in names for number in range(12)
        ],
    }
    for name, rows in files.items():
        (path := tmp_path / "sets" / f"{name}.jsonl").parent.mkdir(parents=True, exist_ok=True)
        path.write_text(jsonl(rows))
    return "-o", "model", "--model", causal_folder, "--sequence-length", 64, "--device", "cpu", "--precision", "fp32"


def test_the_next_sentence_and_the_masked_words_restore_the_text():
    assert {f"{shot.input} {shot.output}" for shot in shots("next-sentence")} <= ORIGINALS
    for shot in (made := shots("masked-words")):
        symbol, words = next(word for word in made[0].input.split() if not word[0].isalpha()), iter(shot.output.split())
        assert " ".join(next(words) if word == symbol else word for word in shot.input.split()) in ORIGINALS
        assert next(words, None) is None


def test_the_last_phrase_starts_at_a_function_word_and_is_labelled_correctly():
    outputs = Counter()
    for shot in (shot for seed in range(30) for shot in shots("last-phrase", seed, 10)):
        opening, _, offered = shot.input.replace("Question: ", "").partition(" ?")
        phrase = offered.removeprefix(" Answer: ") or shot.output
        assert phrase.startswith("the spot")
        assert (f"{opening} {phrase}." in ORIGINALS) == (not offered or shot.output in ("Yes", "Y", "True", "T"))
        outputs[shot.output if offered else "written"] += 1
    assert len(outputs) == 9


def test_each_class_of_a_sequence_has_one_random_label():
    of_originals, sizes = set(), set()
    for seed in range(40):
        found = set()
        for shot in shots("classification", seed):
            mixed = len({word for word in shot.input.split() if word.startswith("Text")}) > 1
            found.add(("original" if shot.input in ORIGINALS else "mixed" if mixed else "shuffled", shot.output))
        assert len(found) == len(dict(found)) == len(set(dict(found).values()))
        of_originals.add(dict(found)["original"])
        sizes.add(len(found))
    assert (sizes, {"True", "False"} <= of_originals) == ({2, 3}, True)


@given(st.lists(st.sampled_from(["Dr. Lee came in late.", "It was so, she said!", "Life.", "\n", "中文 é\t x", "?"])))
def test_a_passage_is_a_run_of_words_from_the_text(pieces):
    for passage in excerpts_of([text := " ".join(pieces)]):
        assert " ".join(passage.sentences) in " ".join(text.split())
        assert not any(sentence.endswith("Dr.") for sentence in passage.sentences)


def test_the_loss_is_on_outputs_alone(causal_folder):
    objective = SelfSupervised(ModelSettings(model=causal_folder), FewShotSettings(sequence_length=64))
    example = objective._sequence("", [Shot("the mill", "river"), None, Shot("a cup", "water"), Shot("x " * 64, "no")])
    tokens, labels, decode = np.array(example["input_ids"]), np.array(example["labels"]), objective.tokenizer.decode
    assert decode(tokens) == "<s>Input: the mill\nOutput: river\nInput: a cup\nOutput: water"
    assert decode(labels[labels != IGNORED]) == " river\n water\n"
    batch = objective.collate([example])
    whole, shifted = torch.tensor([[*tokens, labels[-1]]]), torch.tensor([[IGNORED, *labels]])
    stock = objective.model(whole, labels=shifted).loss.item()
    assert objective.loss(objective.model, batch)["loss"].item() == pytest.approx(stock, 1e-5)
    assert len(objective._sequence("", [Shot("x " * 99, "no")])["labels"]) == 63


@torch.inference_mode()
def test_options_score_as_if_each_were_read_whole(causal_folder):
    model, tokenizer = load_causal_model(causal_folder)
    prompter, options = Prompter(model, tokenizer), ["river", "the old mill", "a quiet garden window"]
    prompt, plain = prompter.prompt("", [Shot("x " * 64, "no"), Shot("a", "b")], "which", 40), []
    assert tokenizer.decode(prompt) == "<s>Input: a\nOutput: b\nInput: which\nOutput:"
    for tokens in (prompter.encode(f" {option}") for option in options):
        labels = torch.tensor([[IGNORED] * len(prompt) + tokens])
        plain.append(-model(torch.tensor([prompt + tokens]), labels=labels).loss.item())
    evaluator = FewShotEvaluator(model, tokenizer, 0)
    assert evaluator.option_scores(prompt, options) == pytest.approx(plain, abs=1e-5)
    task = EvalTask("any", [Question("which", (option,), tuple(options)) for option in options], [])
    assert sorted(evaluator.score(task, lambda: None)) == [0, 0, 100]


def test_it_trains_and_evaluates_before_and_after(command, fewshot):
    flags = "--max-steps", 12, "--learning-rate", 0.01, "--evaluate", "sets", "--evaluate-limit", 2, "--json"
    status, out, message = command("train fewshot", "in.jsonl", *fewshot, *flags)
    assert status == 0, message
    record, result = json.loads(Path("model/training.json").read_text())["outcome"], json.loads(out)
    assert record["best_loss"] < record["loss_before"] - 0.3
    assert [len(scores) for scores in result["items"]["after"].values()] == [2, 2, 2]
    assert list(result["figures"])[-2:] == ["SuperGLUE, mean", "Natural Instructions, mean"]
    assert read_eval_tasks("sets", 1)[0].shots == [Shot("It fell because", "I was late.")]


def test_cross_task_tests_only_the_tasks_that_it_did_not_train_on(command, fewshot):
    flags = "--cross-task", "task1", "--max-steps", 80, "--learning-rate", 0.01, "--evaluate", "sets", "--json"
    status, out, message = command("train fewshot", "sets/natural_instructions", *fewshot, *flags)
    assert status == 0, message
    figures = json.loads(out)["figures"]
    assert "task1_echo" not in figures
    assert (figures["task2_other"]["before"]["value"], figures["task2_other"]["gap"]["value"]) == (0, 100)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("in.jsonl --tasks cloze", "'cloze'"),
        ("in.jsonl --limit 5", "too few texts"),
        ("in.jsonl --evaluate nowhere", "nothing to evaluate on"),
        ("in.jsonl --evaluate-limit 5", "without --evaluate"),
        ("in.jsonl --evaluate broken", "validation.jsonl"),
        ("in.jsonl --sequence-length 65", "at most 64"),
        ("sets/natural_instructions --cross-task task3", "'task3'"),
    ],
)
def test_refusals(refusal, fewshot, flags, cause):
    Path("broken/boolq").mkdir(parents=True)
    Path("broken/boolq/validation.jsonl").write_text(jsonl([{"passage": "a", "label": 0}]))
    assert cause in refusal("train fewshot", *fewshot, *flags.split())


def test_a_masked_model_is_refused(refusal, fewshot, folder_of):
    assert "not a causal" in refusal("train fewshot", "in.jsonl", *fewshot, "--model", folder_of("bert"))
