"""`train generator --exemplar`, and `rewrite(exemplar=)` with its model."""

import json
import random
import re

import numpy as np
import pytest

import maskwright
from maskwright.cli import main
from maskwright.config.model import ModelSettings
from maskwright.model.layout import read_layout
from maskwright.train.exemplar import ExemplarConditional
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
    results = maskwright.load(model).rewrite(sources, goal="free", exemplar=exemplars)
    assert [result.text for result in results] == [f" {form.format(s.split()[1])}\n" for s, form in cases]
    assert [applied(*pair) for pair in zip(sources, (r.edits for r in results), strict=True)] == [
        r.text for r in results
    ]


def test_avoided_words_are_not_written_and_texts_that_do_not_fit_stay(model):
    texts, exemplar = ["a garden to", "", "a garden " * 100], FORMS[0].format("river")
    avoided, empty, long = maskwright.load(model).rewrite(texts, goal="free", exemplar=exemplar, avoid=["garden"])
    assert avoided.text.startswith("it was by the")
    assert "garden" not in avoided.text
    assert (empty.text, long.text) == ("", texts[2])


def test_synth_takes_one_exemplar_and_generate_a_column_of_them(command, model, tmp_path):
    (tmp_path / "new.jsonl").write_text(jsonl({"source": "a bridge to", "exemplar": f.format("river")} for f in FORMS))
    assert command("generate", "new.jsonl", "-o", "a.jsonl", "--model", model)[0] == 0
    assert [row["generated"] for row in read_jsonl(tmp_path / "a.jsonl")] == [f.format("bridge") for f in FORMS]
    flags = (
        "--text-column",
        "source",
        "--goal",
        "free",
        "--exemplar",
        FORMS[1].format("river"),
        "--model",
        model,
        "-n",
        3,
    )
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


def test_the_exemplar_sets_the_length_and_the_source_does_not(model):
    sources, exemplars = ("a bridge to", "a bridge to" + " the" * 20), ("it was", "it was by")
    rows = [{"source": source, "exemplar": exemplar} for source in sources for exemplar in exemplars]
    assert [len(result.text.split()) for result in maskwright.load(model).generate(rows, length_beam=1)] == [3, 4] * 2


def test_training_draws_both_real_and_noised_exemplars(model):
    pairs = [("a", "it was by the river"), ("a", "we are in this garden")]
    objective = ExemplarConditional(ModelSettings(model=str(model)), pairs, 0)
    (item,), rng = objective.items(pairs[:1]), np.random.default_rng(0)
    examples = (objective.example(item, rng) for _ in range(40))
    sources = (objective.vocabulary.decode(own["input_ids"][: sum(own["in_source"])]) for own in examples)
    seen = {re.search(r"(it|we) [a-z ]+", source)[0] for source in sources}
    assert seen == {"we are in this garden", "it was by the river", "it was by the garden"}


def test_the_model_records_the_wording_that_its_targets_add(model):
    vocabulary = maskwright.load(model)._loaded().vocabulary
    wording = set(read_layout(ModelSettings(model=str(model))).wording)
    assert wording >= set(vocabulary.encode_whole("we are by this"))
    assert wording.isdisjoint(vocabulary.encode_whole(" ".join(NOUNS)))
