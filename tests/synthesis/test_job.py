"""`synth --goal new`, from file to file, on a tiny model."""

import json
import stat
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

import maskwright
from maskwright import InputError, OptionError, OutputError
from maskwright.integrations import ray as on_ray
from maskwright.synthesis import drawing
from maskwright.synthesis.faults import Fault
from maskwright.synthesis.filtering import RowFilter
from tests.files import jsonl, labelled_rows, read_jsonl, read_table, table
from tests.synthesis.conftest import ROWS

PLAIN = [{"text": row["text"]} for row in ROWS]


def written(name="out.jsonl"):
    return read_jsonl(Path(name))


def meta(name="out.jsonl"):
    return json.loads(Path(f"{name}.meta.json").read_text())


def test_as_many_new_rows_as_real_ones_with_their_mix_of_classes_and_true_offsets(new):
    rows = [row | {"id": number} for number, row in enumerate(ROWS) if number % 2 or number < 60]
    summary = new(rows, spans_column="entities")
    assert Counter(row["label"] for row in written()) == {"cold": 30, "warm": 60}
    assert {tuple(row) for row in written()} == {("text", "label", "entities")}
    assert len({row["text"] for row in written()} - {row["text"] for row in rows}) == summary.rows_out == 90
    assert [row["label"] for row in written()] not in (
        [row["label"] for row in rows],
        sorted(row["label"] for row in rows),
    )
    mentions = Counter(row["text"][s["start"] : s["end"]] for row in written() for s in row["entities"])
    assert (
        sum(mentions[place] for place in ("Forest", "Island", "Harbour", "Village", "Market"))
        > 0.8 * mentions.total()
        > 20
    )
    assert not any("[" in row["text"] for row in written())
    assert any("not written: 'id'" in note for note in summary.notes)
    assert (meta()["settings"]["goal"], meta()["counts"]["filtered"]) == ("new", summary.filtered)
    assert sorted(path.name for path in Path().iterdir()) == ["in.jsonl", "out.jsonl", "out.jsonl.meta.json"]


def test_the_teacher_keeps_a_row_true_to_its_class(new, fluent_folder):
    assert new(per_class=20, teacher=str(Path(fluent_folder).with_name("base"))).filtered["disputed"]
    assert Counter(row["label"] for row in written()) == {"cold": 20, "warm": 20}
    assert sum(("winter" in row["text"]) == (row["label"] == "cold") for row in written()) > 30


def test_without_labels(new):
    Path("in.txt").write_text("".join(row["text"] + "\n" for row in ROWS))
    assert new("in.txt", "out.txt", rows=7).rows_out == len(set(Path("out.txt").read_text().splitlines())) == 7


def test_several_labels_a_row_come_out_as_the_input_s_sets(new):
    new([row | {"label": [row["label"], *["late"] * (number % 3 == 0)]} for number, row in enumerate(ROWS)], rows=12)
    assert Counter(tuple(row["label"]) for row in written()) == {
        **{("cold",): 4, ("warm",): 4},
        **{("cold", "late"): 2, ("warm", "late"): 2},
    }


def test_tags_come_out_in_the_input_s_scheme(new):
    rows = [{"tokens": [*row["text"][:-1].split(), "."], "tags": ["O"] * 8 + ["B-LOC", "O"]} for row in ROWS]
    new(rows, tokens_column="tokens", tags_column="tags", rows=20)
    assert all(len(row["tokens"]) == len(row["tags"]) for row in written())
    assert {"O", "B-LOC"} <= {tag for row in written() for tag in row["tags"]} <= {"O", "B-LOC", "I-LOC"}


def test_a_table_keeps_its_dialect_and_the_type_of_its_labels(new):
    rows = [["who", "body", "kind"], *(["Ann", row["text"], number % 2] for number, row in enumerate(ROWS))]
    Path("in.csv").write_text(table(rows, delimiter=";"))
    new("in.csv", "out.csv", text_column="body", label_column="kind", rows=6)
    header, *cells = read_table(Path("out.csv"), delimiter=";")
    assert (header, sorted(kind for _, kind in cells)) == (["body", "kind"], ["0"] * 3 + ["1"] * 3)


def test_a_data_frame_gives_one_with_an_index_of_its_own(fluent_folder):
    frame = pd.DataFrame(ROWS, index=[f"patient {number}" for number in range(120)])
    with pytest.warns(maskwright.MaskwrightWarning):
        found = maskwright.synthesize(frame, goal="new", model=fluent_folder, rows=5, teacher="none")
    assert (list(found.columns), list(found.index)) == (["text", "label"], list(range(5)))


def test_a_class_that_runs_short_is_named_and_gets_no_real_row(new, monkeypatch):
    check = RowFilter.check

    def refuse_cold(self, rows):
        return [Fault.COPY if getattr(row, "label", ()) == ("cold",) else row for row in check(self, rows)]

    monkeypatch.setattr(RowFilter, "check", refuse_cold)
    summary = new(rows=20)
    assert [row["label"] for row in written()] == ["warm"] * 10
    assert summary.short_classes == meta()["counts"]["short_classes"] == {"cold": 10}
    assert any("'cold' 0 of 10" in note for note in summary.notes)


def test_no_row_that_passes_is_an_error_that_leaves_nothing_behind(new, monkeypatch):
    monkeypatch.setattr(RowFilter, "fault_of", lambda *_: Fault.COPY)
    with pytest.raises(InputError, match=r"No new row passed the filter.*copying a real row"):
        new(rows=4)
    assert [path.name for path in Path().iterdir()] == ["in.jsonl"]


def test_a_saved_writer_writes_more_rows_but_only_beside_its_own_corpus(new):
    new(save_model="writer", rows=10)
    assert "as sensitive as the data" in Path("writer/README.md").read_text()
    assert not stat.S_IMODE(Path("writer").stat().st_mode) & 0o077
    new(output="same.jsonl", model="writer", rows=10)
    new(output="more.jsonl", model="writer", rows=30, seed=1)
    assert written("same.jsonl") == written()
    assert len({row["text"] for row in written("more.jsonl")} - {row["text"] for row in written()}) > 25
    with pytest.raises(OptionError, match="learnt from other texts"):
        new(labelled_rows(120, seed=5), "other.jsonl", model="writer")
    with pytest.raises(OptionError, match="trained writer already, so epsilon"):
        new(output="other.jsonl", model="writer", epsilon=8)
    with pytest.raises(OutputError, match="holds a finished model"):
        new(output="other.jsonl", save_model="writer", seed=2)


@pytest.mark.parametrize("stage", ["Training", "writing"])
def test_a_stopped_run_resumes_to_the_rows_of_an_unbroken_one(new, monkeypatch, stage):
    monkeypatch.setattr(drawing, "_CHUNK_PASSAGES", 16)
    monkeypatch.setattr(drawing, "_FEWEST_DRAWS", 16)
    monkeypatch.setattr("maskwright.train.schedule._SAVE_SECONDS", 0)
    seen = []

    def stop(name, done, total):
        if name.startswith(stage) and done > total / 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        new(rows=60, progress=stop)
    assert not Path("out.jsonl").exists()
    assert ROWS[0]["text"] not in Path("out.jsonl.resume").read_text()
    summary = new(rows=60, progress=lambda name, done, total: seen.append((name, done / max(total, 1))))
    new(output="unbroken.jsonl", rows=60)
    assert written() == written("unbroken.jsonl")
    assert all(share > 0.4 for name, share in seen if name.startswith("Training: step"))
    assert (summary.resumed > 30) == (stage == "writing")
    assert not list(Path().glob("out.jsonl.*[gde]"))  # learning, found, resume


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        (PLAIN[:29] * 3, {}, "29 different texts: too few to learn from"),
        ([{"text": f"{number} word " * 101} for number in range(40)], {}, "has 202 words.*maskwright deidentify"),
        ([row | {"label": number / 7} for number, row in enumerate(PLAIN)], {}, "classes, not the quantity"),
        (PLAIN, {"per_class": 3}, "per_class needs classes"),
        (ROWS, {"per_class": 3, "rows": 3}, "rows cannot go with it"),
        (ROWS, {"n": 3}, "takes no 'n'. To set the number of rows, pass --rows"),
        (ROWS, {"rate": 0.5}, "edits no real row, so it takes no 'rate'"),
        (ROWS, {"epsilon": 8, "teacher": "some/model"}, "no teacher may read the real rows"),
        (ROWS, {"text_column": ["text", "label"]}, "one text for each row"),
        (ROWS, {"goal": "free", "teacher": None, "epsilon": 8}, "epsilon is only for goal 'new'"),
        (ROWS, {"save_model": "."}, "Choose another"),
    ],
)
def test_what_cannot_be_done_is_refused_before_any_model_loads(new, rows, options, cause):
    with pytest.raises(maskwright.MaskwrightError, match=cause):
        new(rows, model="no/such-model", **options)
    assert [path.name for path in Path().iterdir()] == ["in.jsonl"]


def test_the_command(command, fluent_folder):
    Path("in.jsonl").write_text(jsonl(ROWS))
    flags = "--goal", "new", "--model", fluent_folder, "--label-column", "label", "--rows", 8, "--max-minutes", 0.01
    status, _, message = command("synth", "in.jsonl", "-o", "out.jsonl", *flags)
    assert (status, len(written())) == (0, 8)
    assert "all are new" in message
    assert "Only --epsilon gives a guarantee" in message


@pytest.mark.slow
def test_ray_s_workers_write_the_rows_of_a_local_run(new, fluent_folder):
    new(rows=30)
    options = {"goal": "new", "model": fluent_folder, "precision": "fp32", "device": "cpu", "teacher": "none"}
    on_ray.synthesize("in.jsonl", "ray.jsonl", workers=1, rows=30, **options)
    assert written("ray.jsonl") == written()
