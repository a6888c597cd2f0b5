"""`synth --goal train`, `--unlabelled` and `--per-class`."""

import json
import re
from collections import Counter
from functools import partial
from pathlib import Path

import openpyxl
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

import maskwright
from maskwright.eval.report.pairs import read_pairs
from maskwright.io.corpus import ParsedRow
from maskwright.io.fields import Passage
from maskwright.jobs.balancing import Balance
from tests.files import jsonl, labelled_rows, read_jsonl, read_table, table

ROWS = labelled_rows(60)
CLASSED = [{"id": n, "text": r["text"], "label": n % 2, "name": r["label"]} for n, r in enumerate(ROWS)]
TAGGED = [{"text": r["text"], "entities": [r["entities"][0] | {"id": n}]} for n, r in enumerate(ROWS)]
NEW = labelled_rows(20, seed=1)


@pytest.fixture
def teach(synth, teacher_folder, tmp_path):
    (tmp_path / "new.txt").write_text("".join(f"{row['text']}\n\n" for row in NEW))
    return partial(synth, goal="train", teacher=teacher_folder)


def test_details_and_the_summary_tell_what_the_teacher_did(teach, synth):
    rows = read_jsonl(output := teach("in.jsonl", jsonl(CLASSED), n=2, details=True))
    summary, meta = synth.summary, json.loads(Path(f"{output}.meta.json").read_text())
    assert len(rows) == summary.rows_out == 120 - summary.refused > 80
    assert all(row["text"] != CLASSED[row["source_row"]]["text"] and 0.5 < row["confidence"] <= 1 for row in rows)
    assert summary.teacher_scores["classes"]["value"] > 90
    assert meta["counts"]["teacher_scores"] == summary.teacher_scores
    assert "model-labelled" in summary.notes[0]


def test_a_new_class_brings_the_columns_that_go_with_it(teach, synth, monkeypatch):
    monkeypatch.setattr(
        "maskwright.rewrite.teaching.classes.ClassProbe.__call__", lambda _, texts: [{"0": 0, "1": 1}] * len(texts)
    )
    rows = read_jsonl(teach("in.jsonl", jsonl(CLASSED), details=True))
    expected = [(n, 1, "warm", n % 2 == 0) for n in range(60)]
    assert [(row["id"], row["label"], row["name"], row["label_changed"]) for row in rows] == expected
    assert synth.summary.relabelled == 30
    output = teach("in.jsonl", None, relabel=False, include_original=True)
    assert (len(read_jsonl(output)), synth.summary.refused) == (90, 30)
    assert read_pairs(str(output.with_name("in.jsonl")), str(output), None, {}).sources == list(range(1, 60, 2))


def test_multi_label_rows_in_a_table(teach):
    labels = [[row["label"], *["wood"] * ("Forest" in row["text"])] for row in ROWS]
    cells = [["text", "label"], *([row["text"], json.dumps(label)] for row, label in zip(ROWS, labels, strict=True))]
    _, *rows = read_table(teach("in.csv", table(cells)))
    assert len(rows) > 30
    assert {label for _, label in rows} == set(map(json.dumps, labels))
    assert sum(("wood" in label) == ("Forest" in text) for text, label in rows) > 0.9 * len(rows)


@pytest.mark.parametrize("details", [False, True])
def test_unlabelled_texts_get_the_teacher_s_class(teach, synth, tmp_path, details):
    real = [row | {"labelled_by": "tool"} for row in CLASSED]
    output = teach("in.jsonl", jsonl(real), unlabelled=tmp_path / "new.txt", details=details)
    assert {row["labelled_by"] for row in read_jsonl(output)[-20:]} == {None}
    with pytest.raises(maskwright.OutputError):
        teach("in.jsonl", None, "new.txt", unlabelled=tmp_path / "new.txt", columns="text")
    found = [[row[name] for name in CLASSED[0]] for row in read_jsonl(output)[-20:]]
    assert found == [[None, row["text"], number % 2, row["label"]] for number, row in enumerate(NEW)]
    assert synth.summary.from_unlabelled == 20
    pairs = read_pairs(str(tmp_path / "in.jsonl"), str(output), None, {})
    assert (len(pairs.from_unlabelled), len(pairs.sources)) == (20, synth.summary.rows_out - 20)


@pytest.mark.parametrize("kind", ["jsonl", "csv", "parquet", "xlsx"])
def test_unlabelled_texts_get_spans_in_the_input_s_shape(teach, tmp_path, kind):
    options = {"spans_column": "entities", "unlabelled": tmp_path / "new.txt", "details": True, "rate": 0}
    if kind == "csv":
        output = teach(
            "in.csv", table([list(TAGGED[0]), *([r["text"], json.dumps(r["entities"])] for r in TAGGED)]), **options
        )
    else:
        output = teach("in.jsonl", jsonl(TAGGED), f"out.{kind}", **options)
    read = {
        "jsonl": lambda: [row["entities"] for row in read_jsonl(output)],
        "csv": lambda: [json.loads(row[1]) for row in read_table(output)[1:]],
        "parquet": lambda: pyarrow.parquet.read_table(output)["entities"].to_pylist(),
        "xlsx": lambda: [json.loads(row[1]) for row in list(openpyxl.load_workbook(output).active.values)[1:]],
    }
    found = [
        [{key: value for key, value in span.items() if value is not None} for span in spans] for spans in read[kind]()
    ]
    assert found[-20:] == [row["entities"] for row in NEW]


def test_unlabelled_texts_get_tags_in_the_input_s_scheme(teach, tmp_path):
    def sentence(row, pos):
        *words, place = row["text"].removesuffix(".").split()
        return "".join(f"{word} {pos} O\n" for word in words) + f"{place} {pos} S-LOC\n. {pos} O\n\n"

    output = teach("in.conll", "".join(sentence(row, "NN") for row in ROWS), unlabelled=tmp_path / "new.txt")
    assert output.read_text().endswith("".join(sentence(row, "_") for row in NEW))


def test_a_stopped_run_resumes_to_the_same_bytes_unless_the_unlabelled_file_changed(
    teach, writer, teacher_folder, tmp_path, monkeypatch
):
    monkeypatch.setattr("maskwright.jobs.synth._CHUNK_CHARACTERS", 600)
    rows = [row | {"entities": tagged["entities"]} for row, tagged in zip(CLASSED, TAGGED, strict=True)]
    options = {"details": True, "unlabelled": tmp_path / "new.txt", "spans_column": "entities", "label_column": "label"}
    whole = teach("in.jsonl", jsonl(rows), **options).read_bytes()
    paths = tmp_path / "in.jsonl", tmp_path / "stopped.jsonl"
    run = partial(maskwright.synthesize, *paths, writer=writer, goal="train", teacher=teacher_folder, **options)

    def stop(stage, done, total):
        if done > 0.85 * total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(progress=stop)
    texts = (tmp_path / "new.txt").read_text()
    (tmp_path / "new.txt").write_text(texts + "more")
    with pytest.raises(maskwright.OutputError, match="unlabelled has changed"):
        run()
    (tmp_path / "new.txt").write_text(texts)
    assert run().resumed > 60
    assert paths[1].read_bytes() == whole


@pytest.mark.parametrize("goal", ["free", "paraphrase", "train", "share"])
def test_per_class_brings_each_class_up_in_any_goal(synth, teacher_folder, tmp_path, goal):
    real = [{"text": row["text"], "label": row["label"]} for row in ROWS[::2] + ROWS[1:12:2]]
    options = {"teacher": teacher_folder} if goal == "train" else {}
    output = synth("in.jsonl", jsonl(real), goal=goal, per_class=20, **options)
    rows = read_jsonl(output)
    assert Counter(row["label"] for row in rows) == {"cold": 30, "warm": 20}
    assert goal == "share" or rows[:31] == real[:31]
    sources = read_pairs(str(tmp_path / "in.jsonl"), str(output), None, {}).sources
    assert Counter(real[source]["label"] for source in sources)["warm"] == (20 if goal == "share" else 14)


@given(st.lists(st.sets(st.sampled_from("abc"), max_size=3), min_size=1, max_size=12), st.integers(1, 40))
def test_every_class_reaches_its_number_and_one_that_stands_alone_gets_no_more(labels, wanted):
    items = [ParsedRow(0, None, [Passage("text", ())], tuple(label)) for label in labels]
    planned = list(Balance(items, wanted, False).attach(items))
    for name in set().union(*labels):
        own = [item for item in planned if name in item.label]
        total = sum(1 + item.variants for item in own)
        assert total == max(wanted, len(own)) if all(len(item.label) == 1 for item in own) else total >= wanted


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--goal train --text-column text --text-column name", "such as entailment"),
        ("--goal train --input-format text", "needs labels"),
        ("--goal train --label-column id", "not a label"),
        ("--goal train --unlabelled nowhere.txt", "must be a file"),
        ("--unlabelled in.csv", "only for goal 'train'"),
        ("--per-class 50 -n 2", "n cannot go with it"),
        ("--per-class 50 --goal train --relabel", "relabel cannot go with it"),
        ("--per-class 50000", "The limit is 1,000 from each"),
    ],
)
def test_refusals(refusal, flags, cause):
    Path("in.csv").write_text(table([list(CLASSED[0]), *(row.values() for row in CLASSED)]))
    assert cause in refusal("synth", "in.csv", "-o", "out.csv", *flags.split())


@pytest.mark.filterwarnings("ignore::maskwright.MaskwrightWarning")
def test_the_classes_of_a_tool_s_file_are_taught_and_written_in_its_notation(synth, teacher_folder, tmp_path):
    rows, options = labelled_rows(24), {"goal": "train", "teacher": teacher_folder}
    (extra := tmp_path / "more.txt").write_text("".join(row["text"] + "\n" for row in labelled_rows(6, seed=1)))
    pairs = [[row["text"], {"cats": {"cold": 0.0, "warm": 0.0, row["label"]: 1.0}}] for row in rows]
    assert {
        tuple(sorted(own["cats"].values())) for _, own in read_jsonl(synth("in.jsonl", jsonl(pairs), **options))
    } == {(0, 1)}
    with pytest.raises(maskwright.OptionError, match="--columns text,label"):
        synth("in.jsonl", None, unlabelled=extra, **options)
    for name, content, pattern in [
        ("in.txt", "".join(f"__label__{row['label']} {row['text']}\n" for row in rows), r"(?m)^__label__\w+ \w"),
        (
            "nlu.yml",
            "nlu:\n" + "".join(f"- intent: {r['label']}\n  examples: |\n    - {r['text']}\n" for r in rows),
            r"    - \w",
        ),
    ]:
        written = synth(name, content, unlabelled=extra, **options).read_text()
        assert (len(re.findall(pattern, written)), synth.summary.from_unlabelled) == (synth.summary.rows_out, 6)
