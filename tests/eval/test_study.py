"""`study`."""

import csv
import json
from pathlib import Path

import pytest

from maskwright.config.model import ModelSettings
from maskwright.eval.study.corruption import Corruption
from maskwright.eval.study.plan import read_plan
from maskwright.writer import Writer
from tests import tiny
from tests.files import jsonl, labelled_rows

STUDY = """
texts = 12
tokens = 16
rates = [0.25, 0.75]
learner_steps = 3
teacher_steps = 6
encoder = '{model}'

[[corpora]]
name = "notes"
train = "train.jsonl"
test = "test.jsonl"
{use}

[[models]]
name = "stock"
model = '{model}'
"""
MORE_MODELS = """
[[models]]
name = "adapted"
model = '{model}'
train = {{ max_steps = 10, learning_rate = 0.01 }}

[[models]]
name = "t5"
model = '{causal}'
kind = "causal"
train = {{ max_steps = 10, learning_rate = 0.01 }}
"""


@pytest.fixture
def plan(tmp_path, folder_of, monkeypatch):
    monkeypatch.setattr("maskwright.eval.metrics.intervals.DRAWS", 100)
    (tmp_path / "train.jsonl").write_text(jsonl(labelled_rows(60)))
    (tmp_path / "test.jsonl").write_text(jsonl(labelled_rows(30, seed=1)))

    def write(text=STUDY, use="", **values):
        (tmp_path / "study.toml").write_text(text.format(model=folder_of("roberta"), use=use, **values))
        return "study", "study.toml", "-o", "out"

    return write


def results(tmp_path):
    return json.loads((tmp_path / "out" / "results.json").read_text(), parse_constant=pytest.fail)["corpora"]["notes"]


def test_a_whole_grid(command, plan, tmp_path):
    causal = tiny.save_causal(tmp_path / "t5", "t5")
    status, _, message = command(*plan(STUDY + MORE_MODELS, 'use = "authorship"', causal=causal))
    assert (status, "9 of 9 cells" in message) == (0, True), message
    found = results(tmp_path)
    bleu = {(cell["model"], cell["mode"]): cell["figures"]["BLEU"]["value"] for cell in found["cells"]}
    assert bleu["real", ""] > bleu["stock", "random-0.25"] > bleu["stock", "random-0.75"]
    assert bleu["adapted", "random-0.75"] != bleu["stock", "random-0.75"]
    assert list(found["gaps"]) == ["adapted − stock", "t5 − stock", "corrupted − stock"]
    assert found["gaps"]["t5 − stock"]["BLEU"]["high"] < 0
    assert found["correlations"]
    with (tmp_path / "out" / "results.csv").open() as file:
        assert len(list(csv.DictReader(file))) == 9 * 6
    assert (tmp_path / "out" / "notes.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("use", "measure", "valid"),
    [
        ('use = "multi-label"', "Mean AUC", True),
        ('use = "tagging"\nteacher = "train.jsonl"\nspans_column = "entities"', "F1", False),  # a poor teacher
    ],
)
def test_a_judge_must_beat_its_trivial_baseline(command, plan, tmp_path, monkeypatch, use, measure, valid):
    monkeypatch.setattr("maskwright.eval.study.uses.MultiLabel._EPOCHS", 60)  # a random encoder is slow to learn from
    monkeypatch.setattr("maskwright.eval.study.uses.MultiLabel._SEEDS", 1)
    encoder = tiny.save(tmp_path / "encoder", "distilbert", spread=0.05)  # its states still tell the words apart
    text = STUDY.replace("texts = 12", "texts = 50").replace("encoder = '{model}'", f"encoder = '{encoder}'")
    assert command(*plan(text, use), "--only", "stock/random-0.25")[0] == 0
    assert results(tmp_path)["judge"][measure]["valid"] == valid
    assert (f"{measure} (no verdict)" in (tmp_path / "out" / "results.md").read_text(encoding="utf-8")) != valid


def test_a_failed_cell_loses_no_other_and_only_what_is_missing_is_done_again(command, plan, tmp_path, monkeypatch):
    rewrite, rates, broken = Writer.rewrite, [], {0.25}

    def watched(self, texts, **options):
        rates.append(options["rate"])
        if options["rate"] in broken:
            raise RuntimeError("out of memory")
        return rewrite(self, texts, **options)

    monkeypatch.setattr(Writer, "rewrite", watched)
    status, _, message = command(*plan())
    assert (status, len(results(tmp_path)["cells"])) == (2, 4)
    assert "notes/stock/random-0.25: out of memory" in message
    broken.clear()
    assert command(*plan())[0] == 0
    assert command(*plan(STUDY.replace("0.25, 0.75", "0.25, 0.5, 0.75")))[0] == 0
    assert (rates, len(results(tmp_path)["cells"])) == ([0.25, 0.75, 0.25, 0.5], 7)


def test_the_floor_and_the_causal_model_get_the_masked_model_s_masks(plan, writer, tmp_path):
    plan()
    read, text = read_plan(tmp_path / "study.toml"), "The old mill runs past the river in winter"
    for mode in read.modes:
        result = writer.rewrite(text, **read.options(mode) | {"novelty": 1})
        kept = [word for word in text.split() if word not in {edit.old for edit in result.edits}]
        assert Corruption(read, ModelSettings(model=writer.model)).kept(text, mode).split() == kept


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("rates", "ratse", "Unknown key 'ratse' in the study. Did you mean 'rates'?"),
        ("train =", "trian =", "Unknown key 'trian' in [[corpora]]"),
        ('name = "stock"', 'name = "stock"\ntrain = {{ steps = 3 }}', "Unknown key 'steps' in train"),
        ("[[models]]", "[rewrite]\nnoveltee = 1\n[[models]]", "'noveltee'"),
        ("[[models]]", "[models]", "two brackets"),
        ("0.75", "7.5", "7.5"),
        ("texts = 12", "texts = 500", "too few rows"),
        ("texts = 12", "texts = ", "cannot be read as TOML"),
        ("texts = 12", "format_version = 2", "newer"),
        ("train.jsonl", "missing.jsonl", "missing.jsonl"),
        ('"notes"', '"../notes"', "'../notes'"),
        ("{use}", 'use = "multi-label"\nlabel_column = "tags"', "'tags'"),
        ("{use}", 'use = "tagging"', "'teacher'"),
    ],
)
def test_refusals(refusal, plan, old, new, cause):
    assert cause in refusal(*plan(STUDY.replace(old, new)))


def test_the_repository_s_studies_are_valid():
    plans = [read_plan(path) for path in (Path(__file__).parents[2] / "studies").glob("*.toml")]
    assert [(len(plan.corpora), len(plan.modes)) for plan in plans] == [(3, 5)]
