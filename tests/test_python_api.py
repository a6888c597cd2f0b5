"""Training, `report` and `predict` from Python give what the commands give, from a path, a DataFrame or a Dataset."""

import json
import re
import subprocess
import sys
from pathlib import Path

import datasets
import pandas as pd
import pytest
import typer

import maskwright
from maskwright.cli import _app
from tests.files import jsonl, labelled_rows, read_jsonl

ROWS = [row | {"target": row["label"]} for row in labelled_rows(40)]
TRAINING = {
    "task": (maskwright.train_task, {"label_column": "label"}),
    "generator": (maskwright.train_generator, {"source_column": "text"}),
    "adapt": (maskwright.adapt, {"rate": 0.3}),
}


def as_flags(options):
    return [part for name, value in options.items() for part in (f"--{name.replace('_', '-')}", value)]


def weights(folder):
    return Path(folder, "model.safetensors").read_bytes()


@pytest.fixture
def quick(folder_of, tmp_path, monkeypatch):
    """The options of a short run, in a folder that has the rows in a file."""
    monkeypatch.chdir(tmp_path)
    Path("in.jsonl").write_text(jsonl(ROWS))
    return {"model": folder_of("roberta"), "max_steps": 4, "device": "cpu"}


@pytest.mark.parametrize("name", TRAINING)
def test_a_dataframe_trains_the_model_that_the_command_trains(command, quick, name):
    function, options = TRAINING[name]
    assert command(f"train {name}", "in.jsonl", "-o", "command", *as_flags(quick | options))[0] == 0
    result = function(pd.DataFrame(ROWS), Path("python"), **quick, **options)
    assert (result.folder, result.steps) == (str(Path("python").resolve()), 4)
    assert weights("python") == weights("command")
    assert Path("python/README.md").read_text() == Path("command/README.md").read_text()
    for path in Path("python").glob("*.json"):
        assert not re.search(f"maskwright-|{re.escape(result.folder)}", path.read_text())


def test_the_scores_are_those_of_the_command_whatever_holds_the_rows(command, quick):
    Path("held.jsonl").write_text(jsonl(held := labelled_rows(8, seed=1)))
    out = command("train task", "in.jsonl", "-o", "command", "--validation", "held.jsonl", "--json", *as_flags(quick))[
        1
    ]
    result = maskwright.train_task(datasets.Dataset.from_list(ROWS), "python", validation=pd.DataFrame(held), **quick)
    assert result.scores.figures == json.loads(out)["figures"]
    assert result.scores.note.startswith("On 8 validation rows")


def test_a_file_s_layout_does_not_apply_to_a_frame_beside_it(quick):
    pd.DataFrame(ROWS).to_csv("in.dat", sep=";", encoding="utf-16", index=False)
    layout = {"input_format": "csv", "delimiter": ";", "encoding": "utf-16"}
    result = maskwright.train_task("in.dat", "model", validation=pd.DataFrame(labelled_rows(8, 1)), **layout, **quick)
    assert result.scores.note.startswith("On 8 validation rows")


def test_training_from_a_frame_resumes_unless_its_rows_changed(quick, monkeypatch):
    frame = pd.DataFrame(ROWS)
    maskwright.adapt(frame, "whole", **quick)
    with monkeypatch.context() as patched:
        patched.setattr("maskwright.train.runs.TrainingResult", lambda **_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            maskwright.adapt(frame, "stopped", **quick)
    with pytest.raises(maskwright.OutputError, match="cannot resume"):
        maskwright.adapt(frame[1:], "stopped", **quick)
    assert maskwright.adapt(frame.copy(), "stopped", **quick).resumed == 4
    assert weights("stopped") == weights("whole")
    with pytest.raises(maskwright.OutputError, match="finished model"):
        maskwright.adapt(frame, "stopped", force=False, **quick)
    assert maskwright.adapt(frame, "stopped", force=True, **quick).resumed == 0


def test_a_report_on_frames_has_the_command_s_figures(command, quick, causal_folder):
    new, held = labelled_rows(40, seed=1), labelled_rows(12, seed=2)
    Path("new.jsonl").write_text(jsonl(new))
    Path("held.jsonl").write_text(jsonl(held))
    options = {"model": quick["model"], "fluency_model": causal_folder, "sample": 5}
    out = command("report", "in.jsonl", "new.jsonl", "--test", "held.jsonl", "--json", *as_flags(options))[1]
    frames = pd.DataFrame(ROWS), datasets.Dataset.from_list(new)
    assert maskwright.report(*frames, Path("page.html"), test=pd.DataFrame(held), **options) == json.loads(out)
    page = Path("page.html").read_text()
    assert ("The DataFrame" in page, "maskwright-" in page) == (True, False)


@pytest.mark.parametrize("options", [{"label_column": "label"}, {"spans_column": "entities"}])
def test_confidences_are_those_of_the_command(command, quick, options):
    folder, texts = maskwright.train_task("in.jsonl", "model", **quick, **options).folder, [row["text"] for row in ROWS]
    assert command("predict", "in.jsonl", "-o", "out.jsonl", "--model", folder)[0] == 0
    values, confidences = zip(*maskwright.predict(texts, model=folder, confidence=True), strict=True)
    assert list(values) == maskwright.predict(texts, model=folder)
    assert confidences == pytest.approx([row["confidence"] for row in read_jsonl(Path("out.jsonl"))], abs=1e-4)
    assert maskwright.predict(texts[0], model=folder, confidence=True) == (
        values[0],
        pytest.approx(confidences[0], abs=1e-4),
    )


@pytest.mark.parametrize("name", [*TRAINING, "report"])
def test_the_keywords_are_the_command_s_flags(name):
    commands = typer.main.get_command(_app).commands
    parameters = (commands[name] if name == "report" else commands["train"].commands[name]).params
    function = maskwright.report if name == "report" else TRAINING[name][0]
    with pytest.raises(maskwright.OptionError, match="Unknown option 'zzz'") as refusal:
        function("in.jsonl", "out", zzz=1)
    keywords = set(str(refusal.value).partition("The options are ")[2].rstrip(".").split(", "))
    assert keywords == {own.name for own in parameters} - {"data", "original", "synthetic", "output", "json", "debug"}


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (pd.DataFrame(ROWS), {"max_step": 3}, "Unknown option 'max_step'. Did you mean 'max_steps'?"),
        (pd.DataFrame(ROWS), {"label_column": "intent"}, "The DataFrame has no column 'intent'"),
        (pd.DataFrame(ROWS[:3]), {}, "The DataFrame has 3 distinct texts"),
        ("in.jsonl", {"validation": pd.DataFrame({"a": [1]})}, "The DataFrame (validation)"),
        ("in.jsonl", {"validation": ROWS}, "validation must be a path, a pandas DataFrame or a Dataset; got a list"),
    ],
)
def test_a_refusal_names_its_cause_and_leaves_no_file(quick, data, options, cause):
    with pytest.raises(maskwright.MaskwrightError, match=re.escape(cause)):
        maskwright.train_task(data, "model", **quick, **options)
    assert [path.name for path in Path().iterdir()] == ["in.jsonl"]


def test_the_functions_load_no_torch_before_they_have_read_their_input():
    code = (
        "import sys; from maskwright import adapt, report, train_generator, train_task; print('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"
