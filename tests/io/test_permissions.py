"""No output is more readable than its input, or than the file that it replaces."""

import os
import stat
import sys

import pytest

import maskwright
from maskwright import OutputError
from maskwright.cli import main
from maskwright.io.paths import Output, open_atomically
from maskwright.io.permissions import output_mode
from tests.files import TEXTS, jsonl

pytestmark = [
    pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes"),
    pytest.mark.filterwarnings("ignore::maskwright.MaskwrightWarning"),
]
ROWS = jsonl({"text": text} for text in TEXTS)


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def made(path, mode, content=ROWS):
    if content is None:
        path.mkdir()
    else:
        path.write_text(content)
    path.chmod(mode)
    return path


def modes(folder, pattern="out*"):
    paths = [own for path in folder.glob(pattern) for own in (path, *path.rglob("*"))]
    return {path.relative_to(folder).as_posix(): stat.S_IMODE(path.stat().st_mode) for path in paths}


@pytest.mark.parametrize(
    ("source", "output"),
    [(0o600, 0o600), (0o640, 0o640), (0o400, 0o600), (0o444, 0o644), (0o777, 0o644), (0o604, 0o600)],
)
def test_every_file_of_a_run_has_its_mode_from_the_start(synth, tmp_path, source, output):
    made(tmp_path / "in.jsonl", source, ROWS + "{\n")
    seen = set()
    options = {"goal": "share", "rate": 0, "skip_bad": True}
    synth("in.jsonl", None, "out.jsonl", progress=lambda *_: seen.update(modes(tmp_path).items()), **options)
    names = [f"out.jsonl{end}" for end in ("", ".meta.json", ".skipped.jsonl", ".partial", ".found", ".lock")]
    assert seen | set(modes(tmp_path).items()) == {("out.jsonl.resume", 0o600), *((name, output) for name in names)}


@pytest.mark.parametrize(("folder", "file"), [(0o700, 0o644), (0o755, 0o600), (0o711, 0o644)])
def test_a_private_folder_or_file_gives_a_private_folder(synth, tmp_path, folder, file):
    made(made(made(tmp_path / "in", folder, None) / "deep", 0o755, None) / "a.txt", file, TEXTS[0])
    synth("in", None, "out")
    assert modes(tmp_path) == {"out": 0o700, "out/deep": 0o700, "out/deep/a.txt": 0o600, "out.meta.json": 0o600}


def test_a_private_folder_above_the_input_counts_unless_the_output_is_in_it_too(tmp_path):
    source = made(made(tmp_path / "home", 0o700, None) / "in.jsonl", 0o644)
    assert (output_mode(tmp_path, [source]), output_mode(source.parent, [source])) == (0o600, 0o644)


@pytest.mark.parametrize(("source", "output"), [(0o640, 0o600), (0o664, 0o644)])
def test_another_group_gets_only_what_everyone_has(tmp_path, source, output):
    path = made(tmp_path / "in.jsonl", source)
    try:
        os.chown(path, -1, next((group for group in os.getgroups() if group != path.stat().st_gid), 12345))
    except PermissionError:
        pytest.skip("This user has only one group")
    assert output_mode(tmp_path, [path]) == output


def test_standard_input_gives_a_private_file(monkeypatch, tmp_path):
    with made(tmp_path / "in.jsonl", 0o644).open() as stream:
        monkeypatch.setattr("sys.stdin", stream)
        assert main(["detect", "-", "-o", str(tmp_path / "out.jsonl"), "--detector", "none"]) == 0
    assert set(modes(tmp_path).values()) == {0o600}


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o400])
def test_force_keeps_the_mode_of_a_file(synth, tmp_path, mode):
    made(tmp_path / "out.jsonl", mode)
    synth("in.jsonl", ROWS, "out.jsonl")
    assert modes(tmp_path)["out.jsonl"] == mode


@pytest.mark.parametrize("closed", ["out", "out/0.txt"])
def test_force_keeps_a_folder_and_its_files_private(writer, tmp_path, closed):
    made(tmp_path / "in.txt", 0o644, TEXTS[0])
    for expected in ({"out": 0o755, "out/0.txt": 0o644}, {"out": 0o700, "out/0.txt": 0o600}):
        maskwright.synthesize(tmp_path / "in.txt", f"{tmp_path}/out/", writer=writer, goal="free", force=True)
        assert modes(tmp_path, "out") == expected
        (tmp_path / closed).chmod(0o700)


def test_a_companion_file_is_as_private_as_the_inputs(synth, tmp_path):
    made(tmp_path / "in.ann", 0o600, "T1\tLOC 0 4\tOslo\n")
    synth("in.txt", "Oslo is old.", "out.txt")
    assert modes(tmp_path) == dict.fromkeys(["out.txt", "out.ann", "out.txt.meta.json"], 0o600)


def test_a_report_is_as_private_as_the_original(command, tmp_path):
    files = made(tmp_path / "in.jsonl", 0o600), made(tmp_path / "new.jsonl", 0o644)
    assert command("report", *files, "-o", "out.html", "--fluency-model", "none", "--judge", "none")[0] == 0
    assert modes(tmp_path) == {"out.html": 0o600}


def test_a_private_file_appears_only_when_it_is_complete(tmp_path):
    path = made(tmp_path / "out.csv", 0o644, "old")
    with open_atomically(path) as file:
        file.write(b"new")
        assert (path.read_text(), sorted(modes(tmp_path).values())) == ("old", [0o600, 0o644])
    assert (path.read_text(), modes(tmp_path)) == ("new", {"out.csv": 0o600})


@pytest.mark.parametrize("name", ["in.jsonl", "out", "out/a.csv", "out.meta.json", "out.resume", "no/a.csv", "other"])
def test_a_further_output_cannot_be_the_input_or_a_file_of_the_run(tmp_path, name):
    output, sources = Output(str(made(tmp_path / "out", 0o755, None))), [made(tmp_path / "in.jsonl", 0o644)]
    (tmp_path / "other").mkdir()
    assert output.check_further(str(tmp_path / "audit.csv"), sources) == tmp_path / "audit.csv"
    with pytest.raises(OutputError):
        output.check_further(str(tmp_path / name), sources)
