"""`train task` with few rows, tags, lists of classes and variants, and `predict` with its models."""

import json
import random
import re
import shutil
import sys
from contextlib import chdir
from pathlib import Path

import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

import maskwright
from maskwright import Span
from maskwright.cli import main
from maskwright.config.model import SENTENCE_ENCODERS, ModelSettings
from maskwright.config.training import TaskSettings
from maskwright.model.predictor import Predictor
from maskwright.train.tasks import recipe
from maskwright.train.tasks.rows import TaskRow
from maskwright.train.tasks.split import SourcedRow, group_numbers, stratified_groups
from tests import tiny
from tests.files import jsonl, labelled_rows, read_jsonl, read_table, table

ROWS, NEW = labelled_rows(80), labelled_rows(20, seed=1)
CPU = "--device", "cpu", "--precision", "fp32"


def numbered(rows):
    return [{"sentence": row["text"], "y": int(row["label"] == "warm")} for row in rows]


def listed(rows):
    return [{"text": row["text"], "label": [row["label"], *["wood"] * ("Forest" in row["text"])]} for row in rows]


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """A folder with the models `classes`, `lists` and `tags`."""
    folder = tmp_path_factory.mktemp("models")
    encoder = tiny.save(folder / "encoder", "modernbert", spread=0.02, classifier_pooling="mean")
    cases = {"classes": (numbered, "--label-column y"), "lists": (listed, ""), "tags": (list, "--kind tag")}
    with chdir(folder):
        for name, (shape, flags) in cases.items():
            Path("in.jsonl").write_text(jsonl(shape(ROWS)))
            options = "--model", encoder, "--max-steps", "40", "--learning-rate", "0.003", "--sequence-length", "32"
            assert main(["train", "task", "in.jsonl", "-o", name, *options, *CPU, *flags.split()]) == 0
    return folder


@pytest.fixture
def predict(command, models):
    def run(model, name, content, output, *flags):
        Path(name).write_text(content)
        status, out, message = command("predict", name, "-o", output, "--model", models / model, "--json", *flags)
        assert status == 0, message
        run.message = message
        return {name: figure["value"] for name, figure in json.loads(out)["figures"].get("model", {}).items()}

    return run


def test_predict_finds_the_model_s_columns_and_gives_labels_of_their_own_type(predict, models):
    rows = [*numbered(NEW), {"sentence": " ", "y": None}]
    assert predict("classes", "in.jsonl", jsonl(rows), "out.jsonl")["Accuracy"] == 100
    written = read_jsonl(Path("out.jsonl"))
    assert [row["predicted"] for row in written] == [row["y"] for row in rows]
    assert all(0.5 < row["confidence"] <= 1 for row in written[:-1])
    assert maskwright.predict([row["text"] for row in NEW], model=models / "classes") == [0, 1] * 10
    assert maskwright.predict(NEW[1]["text"], model=models / "classes") == 1


def test_predict_scores_nothing_without_labels_and_names_a_label_that_the_model_lacks(predict):
    assert predict("classes", "in.txt", NEW[0]["text"], "out.csv") == {}
    assert read_table(Path("out.csv"))[1][:2] == [NEW[0]["text"], "0"]
    cells = [["text", "y"], [NEW[0]["text"], "0"], [NEW[1]["text"], "mild"]]
    assert predict("classes", "in.csv", table(cells), "other.parquet")["Accuracy"] == 50
    assert "count as wrong: 'mild'" in predict.message


def test_a_long_text_is_read_to_its_end(models):
    text = " ".join([NEW[0]["text"]] * 2 + [row["text"] for row in NEW[1::2]] * 3)
    assert maskwright.predict(text, model=models / "classes") == 1
    spans = maskwright.predict(text, model=models / "tags")
    assert spans == tuple(Span(*match.span(), "LOC") for match in re.finditer(r"[A-Z]\w+", text))


def test_lists_of_classes(predict):
    assert predict("lists", "in.jsonl", jsonl(listed(NEW)), "out.jsonl")["F1"] == 100
    assert [row["predicted"] for row in read_jsonl(Path("out.jsonl"))] == [row["label"] for row in listed(NEW)]


def test_a_tagger_gives_spans_for_text_and_tags_for_tokens(predict):
    assert predict("tags", "in.jsonl", jsonl(NEW), "out.jsonl")["F1"] == 100
    for row in read_jsonl(Path("out.jsonl")):
        (span,) = row["predicted"]
        assert span == row["entities"][0] | {"text": row["text"].split()[-1][:-1], "confidence": span["confidence"]}
    conll = "".join(f"{word} O\n" for word in NEW[0]["text"].split()[:-1]) + "Market B-LOC\n"
    assert predict("tags", "in.conll", conll, "out.conll")["F1"] == 100
    assert Path("out.conll").read_text().rstrip().endswith("in\tO\tO\nMarket\tB-LOC\tB-LOC")


def test_a_tagger_decodes_with_the_transitions_of_its_training_rows(models, tmp_path):
    folder = shutil.copytree(models / "tags", tmp_path / "tagger")
    config = json.loads((folder / "config.json").read_text())
    record, text = config["maskwright_task"], NEW[0]["text"]

    def confidence():
        (folder / "config.json").write_text(json.dumps(config))
        return Predictor.load(str(folder), "cpu", False)([[text]])[0].shares[0]

    assert [pair[:2] for pair in record["transitions"]] == [["O", "O"], ["O", "B-LOC"], ["B-LOC", "O"]]
    counted = confidence()
    record["transitions"].append(["O", "B-PER", 1])  # as after training it elsewhere for other labels
    stale = confidence()
    del record["transitions"]
    assert confidence() == stale != counted
    record["transitions"] = [["O", "O", -1]]
    with pytest.raises(maskwright.ModelError, match="damaged"):
        confidence()


@pytest.mark.parametrize("name", ["classes", "lists", "tags"])
def test_the_card_s_examples_run(models, name, capsys):
    card = (models / name / "README.md").read_text().replace("FOLDER", str(models / name))
    for block in re.findall(r"```python\n(.*?)```", card, re.DOTALL):
        exec(block.replace("A text.", NEW[0]["text"]))
    ours, stock = capsys.readouterr().out.splitlines()
    expected = {"classes": ("[0]", "'0'"), "lists": ("'cold'", "'cold'"), "tags": ("'LOC'", "'LOC'")}[name]
    assert (expected[0] in ours, expected[1] in stock) == (True, True)


def test_a_stopped_prediction_resumes(predict, monkeypatch):
    monkeypatch.setattr("maskwright.jobs.resumable._CHUNK_WORK", 300)
    predict("tags", "in.jsonl", jsonl(NEW), "whole.jsonl")
    with monkeypatch.context() as patched:
        patched.setattr("maskwright.jobs.predict.Predicting.counts", lambda _: 1 / 0)
        with pytest.raises(AssertionError, match="ZeroDivisionError"):
            predict("tags", "in.jsonl", jsonl(NEW), "out.jsonl")
    assert predict("tags", "in.jsonl", jsonl(NEW), "out.jsonl")["F1"] == 100
    assert "Done by an earlier run: 20 rows" in predict.message
    assert Path("out.jsonl").read_bytes() == Path("whole.jsonl").read_bytes()


def test_predict_refuses(refusal, models):
    Path("in.jsonl").write_text(jsonl([NEW[0] | {"predicted": 1}]))
    assert "not a classifier" in refusal("predict", "in.jsonl", "-o", "out.csv")
    assert "--column-prefix" in refusal("predict", "in.jsonl", "-o", "out.csv", "--model", models / "tags")
    with pytest.raises(maskwright.InputError, match="Text 1: This model reads a string;"):
        maskwright.predict(["a", ("b", "c")], model=models / "tags")


def test_a_trained_model_can_be_the_teacher(synth, models, tmp_path):
    (tmp_path / "new.txt").write_text("".join(row["text"] + "\n" for row in NEW))
    options = {"goal": "train", "spans_column": "entities", "unlabelled": tmp_path / "new.txt"}
    rows = read_jsonl(synth("in.jsonl", jsonl(ROWS[:6]), teacher=models / "tags", **options))
    assert [row["entities"] for row in rows[-20:]] == [row["entities"] for row in NEW]
    with pytest.raises(maskwright.ModelError, match="trained for other classes"):
        synth("in.jsonl", None, teacher=models / "classes", **options)


@pytest.fixture
def train(command, models):
    def run(rows, *flags, name="in.jsonl"):
        if rows:
            Path(name).write_text(jsonl(rows))
        status, _, run.message = command(
            "train task", name, "-o", "model", "--model", models / "encoder", "--force", *CPU, *flags
        )
        assert status == 0, run.message
        return json.loads(Path("model/training.json").read_text())

    return run


def test_the_defaults_learn_from_few_rows_where_the_plain_recipe_does_not(train, models):
    def accuracy(record):
        return record["outcome"]["figures"]["model"]["Accuracy"][0]

    assert accuracy(train(ROWS)) == 100
    assert "Warning" not in train.message
    before, after = (
        transformers.AutoModel.from_pretrained(name).state_dict() for name in (models / "encoder", "model")
    )
    assert {
        name.split(".")[1] for name in before if "layers" in name and not torch.equal(before[name], after[name])
    } == {"1"}
    assert accuracy(train(ROWS, "--recipe", "plain")) < 80


def test_it_warns_when_the_model_does_not_beat_the_commonest_class(train):
    Path("dev.jsonl").write_text(jsonl(row | {"label": "cold"} for row in NEW))
    train(ROWS, "--validation", "dev.jsonl", "--max-steps", 1)
    assert "Warning: The model does not beat the baseline, which is the commonest label" in train.message
    assert "does not beat" in Path("model/README.md").read_text()


@pytest.mark.parametrize(("details", "originals"), [(False, False), (False, True), (True, True)])
def test_the_variants_of_a_row_stay_on_one_side(train, synth, details, originals):
    rows = [{"text": row["text"], "label": row["label"]} for row in ROWS[:50]]
    output = synth("real.jsonl", jsonl(rows), n=3, details=details, include_original=originals)
    record = train(None, "--max-steps", 1, name=output)
    assert record["input"]["rows"] == ([40 * 4, 10] if originals else [40 * 3, 10 * 3])


@given(
    st.lists(
        st.tuples(st.integers(0, 30), st.sampled_from("abcd"), st.none() | st.sampled_from("stuvwxyz")), max_size=40
    )
)
def test_no_text_or_source_is_on_both_sides_and_every_class_is_trained_on(entries):
    rows = [SourcedRow(TaskRow((str(text),), label), source) for text, label, source in entries]
    groups = group_numbers(rows, lambda row: row.texts[0])
    chosen = stratified_groups(rows, groups, lambda row: {row.label})
    kept, held = ([e for e, group in zip(entries, groups, strict=True) if (group in chosen) == side] for side in (0, 1))
    for part in (0, 2):
        assert {entry[part] for entry in kept} & {entry[part] for entry in held} <= {None}
    assert {entry[1] for entry in held} <= {entry[1] for entry in kept}


def test_real_rows_that_are_joined_to_their_variants_stay_with_them(train, synth):
    rows = [{"text": row["text"], "label": row["label"]} for row in labelled_rows(120)]
    joined = rows + read_jsonl(synth("real.jsonl", jsonl(rows), details=True))
    assert train(joined, "--max-steps", 1)["input"]["rows"] == [108 * 2, 12]


def test_forty_rows_in_eight_classes_hold_out_one_of_each():
    rows = [SourcedRow(TaskRow((f"text {n}",), n % 8)) for n in random.Random(0).sample(range(40), 40)]
    assert sorted(rows[group].row.label for group in stratified_groups(rows, range(40), lambda r: {r.label})) == [
        *range(8)
    ]


@pytest.mark.parametrize("kind", ["classify", "tag"])
def test_augment_trains_on_variants_of_the_training_rows(train, teacher_folder, kind, monkeypatch):
    monkeypatch.setitem(SENTENCE_ENCODERS, "en", teacher_folder)
    train(ROWS[:40], "--kind", kind, "--augment", "--max-steps", 2)
    assert 32 < int(re.search(r"Model-labelled variants that were trained on too: (\d+)", train.message)[1]) <= 4 * 32


def test_augment_writes_no_more_variants_than_its_limit(train, teacher_folder, monkeypatch):
    monkeypatch.setitem(SENTENCE_ENCODERS, "en", teacher_folder)
    monkeypatch.setattr("maskwright.train.tasks.augment._MAX_VARIANTS", 40)
    train(ROWS, "--augment", "--max-steps", 1)
    assert int(re.search(r"trained on too: (\d+)", train.message)[1]) <= 40


def test_a_regressor_that_could_not_be_scored_is_refused_before_it_trains(refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "scipy", None)
    Path("in.jsonl").write_text(jsonl(numbered(ROWS)))
    assert "maskwright[train]" in refusal("train task", "in.jsonl", "-o", "model", "--kind", "regress")


def test_a_run_that_stopped_before_there_were_recipes_goes_on_as_it_began(train, command, models, monkeypatch):
    flags = "train task", "in.jsonl", "-o", "stopped", "--model", models / "encoder", *CPU
    expected = train(ROWS, "--recipe", "plain")
    with monkeypatch.context() as patched:
        patched.setattr("maskwright.train.runs.TrainingResult", lambda **_: 1 / 0)
        assert command(*flags, "--recipe", "plain")[0] == 1
    stored = json.loads(Path("stopped/resume.json").read_text())
    del stored["settings"]["recipe"], stored["settings"]["augment"]
    Path("stopped/resume.json").write_text(json.dumps(stored))
    assert "Resumed after step" in command(*flags)[2]
    assert json.loads(Path("stopped/training.json").read_text())["settings"] == expected["settings"]


@pytest.mark.parametrize(
    ("kind", "texts", "expected"),
    [("classify", ["A b"], True), ("classify", ["A", "b"], False), ("tag", ["a b"], True), ("tag", ["A b"], False)],
)
def test_the_default_model_is_a_sentence_encoder_unless_case_or_a_pair_matters(
    teacher_folder, monkeypatch, kind, texts, expected
):
    monkeypatch.setitem(SENTENCE_ENCODERS, "en", teacher_folder)
    chosen = recipe.default_model(ModelSettings(), TaskSettings(kind=kind), [TaskRow(tuple(texts), "a")])
    assert chosen.model == (teacher_folder if expected else ModelSettings().model)


def test_without_the_sentence_encoder_the_error_names_the_way_out(monkeypatch):
    monkeypatch.setitem(SENTENCE_ENCODERS, "en", "./nowhere")
    with pytest.raises(maskwright.ModelError, match=f"nowhere.*pass --model {re.escape(ModelSettings().model)}"):
        recipe.default_model(ModelSettings(), TaskSettings(), [TaskRow(("a",), "a")])


@pytest.mark.parametrize(
    ("rows", "flags", "cause"),
    [
        (numbered(ROWS), "--kind tag --text-column sentence", "needs labelled spans"),
        ([{"tokens": ["a", str(n)], "ner_tags": [0, 1]} for n in range(9)], "--kind tag", "needs tags with names"),
        ([row | {"entities": []} for row in ROWS], "--spans-column entities", "nothing to learn"),
        (ROWS, "--kind regress --augment", "is for --kind classify and tag"),
        (ROWS, "--text-column text --text-column label --augment", "such as entailment"),
        (ROWS, "--group-column label", "can be held out"),
    ],
)
def test_refusals(refusal, rows, flags, cause):
    Path("in.jsonl").write_text(jsonl(rows))
    assert cause in refusal("train task", "in.jsonl", "-o", "model", *flags.split())
