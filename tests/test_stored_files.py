"""What users stored with a release opens in every later one. These tests use only the public interface."""

import json
import shlex
import shutil
import zlib
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest

import maskwright
from maskwright.cli import main
from tests.files import read_jsonl

RELEASED = Path(__file__).with_name("released")
VERSION_1_RUN = "synth rows.jsonl -o stopped.jsonl --text-column body --spans-column entities -n 2 --seed 3"


def copy_samples(name, folder):
    """Copies a release's samples, as if it had written them in `folder`."""
    shutil.copytree(RELEASED / name, folder, dirs_exist_ok=True)
    shutil.copytree(RELEASED / "version-1" / "generator", folder / "generator", dirs_exist_ok=True)
    place = json.dumps(str(folder.resolve()))[1:-1].encode()
    for path in folder.rglob("*.json"):
        path.write_bytes(path.read_bytes().replace(b"$FOLDER", place))
    for path in [*folder.rglob("*.resume"), *folder.rglob("*.found")]:
        # The first release's samples name their model by a relative path.
        content = path.read_bytes().replace(b'"generator"', b'"$FOLDER/generator"').replace(b"$FOLDER", place)
        records = (line[9:] for line in content.splitlines())
        path.write_bytes(b"".join(b"%08x %s\n" % (zlib.crc32(record), record) for record in records))


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    """Runs a command line in the test's folder, and gives its output and its messages."""
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        capfd.readouterr()
        found, printed = main(shlex.split(line)), capfd.readouterr()
        assert found == status, printed.err
        return printed

    return run


@pytest.fixture
def version_1(tmp_path):
    copy_samples("version-1", tmp_path)


@pytest.fixture
def repeat(run, tmp_path):
    """Among the samples of 21b6ef8, runs the command that wrote an output, with any further flags."""
    copy_samples("21b6ef8", tmp_path)
    commands = json.loads(Path("commands.json").read_text())
    return lambda output, flags="", status=0: run(f"{commands[output]} {flags}", status)


def lines(name):
    return Path(name).read_text(encoding="utf-8").splitlines()


def mentions(row):
    return {span["label"]: row["text"][span["start"] : span["end"]] for span in row["entities"]}


def date_in(row):
    date = mentions(row)["Date"]
    return datetime.strptime(date, "%m/%d/%Y" if "/" in date else "%Y-%m-%d" if "-" in date else "%d %B %Y")


def test_a_generator_writes():
    writer = maskwright.load(RELEASED / "version-1" / "generator", device="cpu", precision="fp32", speed="exact")
    assert writer.generate("the old winter letter table often late in Forest.").text == "a winter story"


def test_an_adapter_writes_left_to_right(tmp_path):
    copy_samples("generator-2", tmp_path)
    writer = maskwright.load(tmp_path, device="cpu", precision="fp32")
    sources = (f"the old {season} letter table often late in Forest." for season in ("winter", "summer"))
    assert [result.text for result in writer.generate(sources)] == ["a late winter", "summer summer story"]


def test_a_saved_writer_writes_new_rows(run, tmp_path):
    copy_samples("rows-1", tmp_path)
    run("synth rows.jsonl -o new.jsonl --goal new --model writer --rows 4 --detector none --teacher none")
    assert sorted(row["label"] for row in read_jsonl(Path("new.jsonl"))) == ["cold", "cold", "warm", "warm"]


def test_an_exemplar_model_follows_an_exemplar():
    writer = maskwright.load(RELEASED / "exemplar-1", device="cpu", precision="fp32", speed="exact")
    assert writer.rewrite("a bridge to", goal="free", exemplar="we are in this river").text == "we are in this bridge"


def test_a_vgvae_model_gives_its_vectors(tmp_path):
    folder = RELEASED / "vgvae-1"
    assert main(["embed", f"{folder}/rows.jsonl", "-o", f"{tmp_path}/vectors.npy", "--model", f"{folder}/model"]) == 0
    then, now = (np.load(parent / "vectors.npy") for parent in (folder, tmp_path))
    for name in ("meaning", "syntax"):
        assert now[name] == pytest.approx(then[name], abs=1e-3)


@pytest.mark.parametrize("model", ["classifier", "tagger"])
def test_a_trained_model_predicts_what_it_did(repeat, model):
    def read():
        """The rows without their fractions, and the fractions, which are the confidences."""
        shares = []
        return [json.loads(line, parse_float=lambda share: shares.append(float(share))) for line in lines(name)], shares

    name = f"finished/{model}.jsonl"
    rows, confidences = read()
    repeat(name, "--force")
    assert read() == (rows, pytest.approx(confidences, abs=1e-3))


def test_a_stopped_training_resumes(repeat):
    (checkpoint,) = Path("stopped/training").glob("checkpoint-*")
    assert f"Resumed after step {checkpoint.name.removeprefix('checkpoint-')}" in repeat("stopped/training").err
    texts = [row["text"] for row in read_jsonl(Path("rows.jsonl"))]
    assert set(maskwright.predict(texts, model="stopped/training")) == {"cold", "warm"}


def test_a_stopped_run_of_the_first_release_resumes(version_1, run):
    assert "Resumed after 2 rows" in run(f"{VERSION_1_RUN} --model generator --device cpu --precision fp32").err
    first, rows = read_jsonl(Path("rows.jsonl"))[0]["body"], read_jsonl(Path("stopped.jsonl"))
    assert (rows[0]["body"], len(rows)) == (f"{first[:27]}a{first[33:38]}a{first[44:]}", 12)


def test_a_stopped_run_that_lacks_a_setting_refuses_a_new_value_for_it(version_1, run):
    refusal = run(f"{VERSION_1_RUN} --model generator --device cpu --precision fp32 --speed fast", status=2)
    assert "speed was 'exact' and is now 'fast'" in refusal.err


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("paraphrase", 12),  # the default goal
        ("free", 24),  # --temperature with no goal named, which now needs one
        ("share", 9),
        ("share-key", 9),
        ("redact", 9),
        ("redact-free", 9),
        ("train", None),  # the teacher may refuse variants
        ("detect", 9),
        ("generate", 24),
        ("predict", 24),
    ],
)
def test_a_stopped_run_resumes_and_keeps_its_finished_rows(repeat, name, rows):
    message = repeat(f"stopped/{name}.jsonl", "--goal free" if "free" in name else "").err
    finished, written = lines(f"stopped/{name}.finished-rows.jsonl"), lines(f"stopped/{name}.jsonl")
    meta = json.loads(Path(f"stopped/{name}.jsonl.meta.json").read_text())
    assert meta.get("earlier_method_rows") == (len(finished) if name.startswith(("share", "redact")) else None)
    assert written[: len(finished)] == finished
    assert len(written) == rows if rows else len(written) > len(finished)
    assert "earlier run" in message or name == "detect"  # which does not say
    assert {path.suffix for path in Path("stopped").glob(f"{name}.jsonl.*")} == {".json"}


@pytest.mark.parametrize("name", ["share", "share-key"])
def test_after_resuming_a_subject_keeps_its_pseudonym_its_surrogates_and_its_shift(repeat, name):
    repeat(f"stopped/{name}.jsonl")
    notes = read_jsonl(Path("notes.jsonl"))
    finished = zip(notes, read_jsonl(Path(f"stopped/{name}.finished-rows.jsonl")), strict=False)
    firsts = {note["subject"]: (row, date_in(row) - date_in(note)) for note, row in finished}
    for note, row in zip(notes, read_jsonl(Path(f"stopped/{name}.jsonl")), strict=True):
        first, shift = firsts[note["subject"]]
        assert (row["subject"], date_in(row) - date_in(note)) == (first["subject"], shift)
        for label in mentions(note).keys() - {"Date", "Money"}:  # those differ from note to note
            assert mentions(row)[label] == mentions(first)[label] != mentions(note)[label]


def test_a_stopped_run_refuses_another_key_file(repeat):
    Path("key.txt").write_text("another key altogether\n")
    assert "key" in repeat("stopped/share-key.jsonl", status=2).err
    assert Path("stopped/share-key.jsonl.resume").exists()


@pytest.mark.parametrize("name", ["share", "share-no-subjects", "redact", "redact-no-subjects", "reviewed"])
def test_a_key_file_gives_the_pseudonyms_shifts_and_surrogates_that_it_gave(repeat, name):
    """With `--rate 0` only identifiers change. The input of `reviewed` is a file that `detect` wrote."""
    then = lines(output := f"finished/{name}.jsonl")
    repeat(output, "--force")
    assert lines(output) == then


def test_a_meta_file_says_how_the_original_was_read(version_1, run, causal_folder):
    printed = run(f"report rows.jsonl finished.jsonl --json --model generator --fluency-model {causal_folder}")
    found = json.loads(printed.out)
    assert (found["rows"]["original"], found["rows"]["synthetic"], found["paired_by"]) == (6, 12, "order")
    assert found["rouge_l"] > 0.7  # so each row was paired with its own source


def test_the_meta_file_of_a_run_that_hid_text_opens(repeat, run, causal_folder):
    printed = run(f"report notes.jsonl finished/share.jsonl --json --model generator --fluency-model {causal_folder}")
    found = json.loads(printed.out)["identifiers"]
    assert (found["rows_checked"], found["count"], found["labels"]["PHONE_NUMBER"]["of"]) == (9, 0, 6)


def test_a_study_file_runs(version_1, run):
    run("study study.toml -o results --no-measure")
    cells = {path.name: json.loads(path.read_text())["texts"] for path in Path("results/cells").iterdir()}
    assert {len(texts) for texts in cells.values()} == {4}
    modes = {name.split("--")[2] for name in cells if name.startswith("rows--stock--")}
    assert modes == {"random-0.5", "keep-stopwords+punctuation"}


@pytest.fixture
def repeat_version_2(run, tmp_path):
    copy_samples("version-2", tmp_path)
    return lambda output, flags="": run(f"{json.loads(Path('commands.json').read_text())[output]} {flags}")


@pytest.mark.parametrize("name", ["deidentify", "share"])
def test_a_stopped_run_of_version_2_resumes(repeat_version_2, name):
    assert "earlier run" in repeat_version_2(f"stopped/{name}.jsonl").err
    finished, written = lines(f"stopped/{name}.finished-rows.jsonl"), lines(f"stopped/{name}.jsonl")
    assert (written[: len(finished)], len(written)) == (finished, 9)
    assert "earlier_method_rows" not in Path(f"stopped/{name}.jsonl.meta.json").read_text()


def test_reviewed_findings_and_a_meta_file_of_version_2_open(repeat_version_2, run):
    flags = "--json --model none --fluency-model none --judge none"
    found = json.loads(run(f"report notes.jsonl finished/reviewed.jsonl {flags}").out)
    assert found["identifiers"]["rows_checked"] == 9
    then = lines("finished/reviewed.jsonl")
    repeat_version_2("finished/reviewed.jsonl", "--force")
    assert lines("finished/reviewed.jsonl") == then
