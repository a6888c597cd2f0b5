"""`train generator --exemplar`, and `rewrite(exemplar=)` with its model."""

import json
import random

import pytest

import maskwright
from maskwright.cli import main
from tests import tiny
from tests.files import applied, jsonl, read_jsonl

NOUNS = ["river", "garden", "letter", "bridge", "forest"]
FORMS = ["it was by the {}", "we are in this {}"]


def rows():
    """A source does not tell which form its target has, so only the exemplar can."""
    draw = random.Random(0)
    return [
        {"source": f"{draw.choice(tiny.WORDS[:20])} {noun} {draw.choice(tiny.WORDS[:20])}", "target": form.format(noun)}
        for _ in range(30)
        for noun in NOUNS
        for form in FORMS
    ]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exemplar")
    (folder / "in.jsonl").write_text(jsonl(rows()))
    flags = "--exemplar --word-noise 0 --max-steps 250 --learning-rate 0.01 --batch-size 16 --precision fp32"
    base = tiny.save(folder / "base", "roberta", spread=0.05)
    assert main(["train", "generator", f"{folder}/in.jsonl", "-o", f"{folder}/m", "--model", base, *flags.split()]) == 0
    return folder / "m"


def test_the_words_come_from_the_source_and_the_syntax_from_the_exemplar(model):
    cases = [(f" a {noun} to\n", form) for noun in NOUNS[1:] for form in FORMS]
    sources, exemplars = [source for source, _ in cases], [form.format(NOUNS[0]) for _, form in cases]
    results = maskwright.load(model).rewrite(sources, exemplar=exemplars)
    assert [result.text for result in results] == [f" {form.format(s.split()[1])}\n" for s, form in cases]
    assert [applied(*pair) for pair in zip(sources, (r.edits for r in results), strict=True)] == [
        r.text for r in results
    ]


def test_avoided_words_are_not_written_and_texts_that_do_not_fit_stay(model):
    texts, exemplar = ["a garden to", "", "a garden " * 100], FORMS[0].format("river")
    avoided, empty, long = maskwright.load(model).rewrite(texts, exemplar=exemplar, avoid=["garden"])
    assert avoided.text.startswith("it was by the")
    assert "garden" not in avoided.text
    assert (empty.text, long.text) == ("", texts[2])


def test_synth_takes_one_exemplar_and_generate_a_column_of_them(command, model, tmp_path):
    (tmp_path / "new.jsonl").write_text(jsonl({"source": "a bridge to", "exemplar": f.format("river")} for f in FORMS))
    assert command("generate", "new.jsonl", "-o", "a.jsonl", "--model", model)[0] == 0
    assert [row["generated"] for row in read_jsonl(tmp_path / "a.jsonl")] == [f.format("bridge") for f in FORMS]
    flags = "--text-column", "source", "--exemplar", FORMS[1].format("river"), "--model", model, "-n", 3
    assert command("synth", "new.jsonl", "-o", "b.jsonl", *flags)[0] == 0
    variants = [row["source"] for row in read_jsonl(tmp_path / "b.jsonl")][:3]
    assert (variants[0], len(set(variants))) == (FORMS[1].format("bridge"), 3)


def test_training_it_further_without_the_flag_makes_a_plain_generator(command, model, tmp_path):
    assert command("train generator", model.parent / "in.jsonl", "-o", "m", "--model", model, "--max-steps", 1)[0] == 0
    layout = json.loads((tmp_path / "m" / "config.json").read_text())["maskwright_generator"]
    assert (layout["columns"], layout["exemplar"]) == (["source"], False)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--word-noise 0.1", "only for --exemplar"),
        ("--exemplar --source-column source --source-column other", "Give one --source-column"),
        ("--exemplar --target-column other", "No row of in.jsonl has a pair"),
    ],
)
def test_refusals(refusal, tmp_path, flags, cause):
    (tmp_path / "in.jsonl").write_text(jsonl(row | {"other": ""} for row in rows()))
    assert cause in refusal("train generator", "in.jsonl", "-o", "model", *flags.split())
