"""A run that is killed, interrupted or out of space resumes to the bytes of an unbroken one."""

import json
import multiprocessing
import os
import resource
import shutil
import signal
import zlib
from importlib import import_module
from pathlib import Path

import pytest

import maskwright
from maskwright import InputError, OutputError
from maskwright.decode import loop
from maskwright.io import paths
from maskwright.jobs import journal
from maskwright.jobs import synth as running
from maskwright.jobs.resumable import ResumableJob
from tests.files import TEXTS, jsonl
from tests.io.exports import ANN, FILES, TEXT

pytestmark = pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")

ROWS = [{"id": i, "text": f"{TEXTS[i % 3]} {i}", "s": [{"start": 0, "end": 1, "label": "X"}]} for i in range(24)]
OPTIONS = {"goal": "free", "n": 2, "spans_column": "s", "details": True, "edits": True}


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(running, "_CHUNK_CHARACTERS", 500)  # six chunks of four rows
    Path("in.jsonl").write_text(jsonl(ROWS))


@pytest.fixture
def run(writer):
    return lambda output, **options: maskwright.synthesize("in.jsonl", output, writer=writer, **{**OPTIONS, **options})


def in_child(work):
    process = multiprocessing.get_context("fork").Process(target=work)
    process.start()
    process.join(120)
    return process.exitcode


def die(*_):
    os.kill(os.getpid(), signal.SIGKILL)


def die_within_a_line(self, record):
    self._file.write(b'12345678 {"rows":[[[-1.5,[[[0,')
    die()


def kill(work, owner=journal.Journal, name="save_rows", call=3, how=die):
    """Do the work in a process that is killed when it comes to this call."""

    def doomed():
        real, calls = getattr(owner, name), iter(range(1, 10**6))
        setattr(owner, name, lambda *args, **kwargs: how(*args) if next(calls) == call else real(*args, **kwargs))
        work()

    assert in_child(doomed) == -signal.SIGKILL


def assert_same_as_unbroken(run, name, **options):
    run(f"whole-{name}", **options)
    for suffix in ("", ".meta.json"):
        assert Path(name + suffix).read_bytes() == Path(f"whole-{name}{suffix}").read_bytes()
    assert sorted(path.name for path in Path().glob(f"{name}*")) == [name, f"{name}.meta.json"]


@pytest.mark.parametrize(
    ("point", "resumed"),
    [
        ((journal.Journal, "_append", 1, die_within_a_line), 0),
        ((loop, "run", 1), 0),
        ((journal.Journal, "_append", 4, die_within_a_line), 8),
        ((journal.Journal, "save_rows", 6), 20),
        ((ResumableJob, "_write_side_files", 1), 24),
        ((paths.Output, "publish", 1), 24),
        ((paths, "_remove", 2), 24),  # the output is in place, and the resume file is still there
    ],
)
def test_a_killed_run_resumes(run, point, resumed):
    kill(lambda: run("out.jsonl"), *point)
    assert Path("out.jsonl").exists() == (point[0] is paths)
    assert run("out.jsonl").resumed == resumed
    assert_same_as_unbroken(run, "out.jsonl")


@pytest.mark.parametrize("name", ["out.csv.gz", "out.json", "out.parquet", "out.xlsx"])
def test_every_format_resumes_to_the_same_bytes_after_two_kills(run, name):
    kill(lambda: run(name), call=2)
    kill(lambda: run(name), call=3)
    assert run(name).resumed == 12
    assert_same_as_unbroken(run, name)


@pytest.mark.parametrize("room", [10, 3000, 9000])
def test_a_full_disk(run, room):
    def cramped():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))  # a write past this is cut short, and the next fails
        with pytest.raises(OutputError, match="Free some space, and run the same command"):
            run("out.jsonl")

    assert in_child(cramped) == 0
    assert [path.name for path in Path().glob("out*")] == ["out.jsonl.resume"]
    assert (run("out.jsonl").resumed > 0) == (room > 10)
    assert_same_as_unbroken(run, "out.jsonl")


def assert_resumes_part_way(run, text, owner, name, call, monkeypatch):
    """Kill a run of one long text at this call of the model. The resumed run must skip all the calls before it."""
    Path("in.jsonl").write_text(jsonl([{"text": text, "s": []}]))
    monkeypatch.setattr(journal, "_SAVE_SECONDS", 0)
    kill(lambda: run("out.jsonl"), owner, name, call)
    calls, real = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *arguments: calls.append(1) or real(*arguments))
    run("out.jsonl")
    after_the_kill = len(calls)
    assert_same_as_unbroken(run, "out.jsonl")
    assert len(calls) - after_the_kill == after_the_kill + call - 1


def test_one_long_text_resumes_part_way(run, monkeypatch):
    assert_resumes_part_way(run, " ".join(TEXTS * 200), loop, "run", 4, monkeypatch)


def test_ctrl_c_on_the_command_line(command, monkeypatch, request):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    real, calls = loop.run, iter(range(1, 100))
    monkeypatch.setattr(
        loop, "run", lambda *arguments: signal.raise_signal(signal.SIGINT) if next(calls) == 3 else real(*arguments)
    )
    arguments = ("synth", "in.jsonl", "-o", "out.jsonl", "--spans-column", "s", "-n", 2, "--seed", "none")
    arguments += ("--goal", "free")
    status, _, said = command(*arguments)
    assert (status, "same command" in said, Path("out.jsonl").exists()) == (130, True, False)
    status, _, said = command(*arguments)
    assert (status, "Resumed after" in said) == (0, True)
    seed = json.loads(Path("out.jsonl.meta.json").read_text())["settings"]["seed"]
    command(*arguments, "--seed", seed, "-o", "whole.jsonl")
    assert Path("out.jsonl").read_bytes() == Path("whole.jsonl").read_bytes()


def test_other_settings_or_input_are_refused_unless_forced(run):
    kill(lambda: run("out.jsonl"))
    before = Path("out.jsonl.resume").read_bytes()
    assert not any(word in before for word in (b"Maria", TEXTS[0].encode()))
    with pytest.raises(OutputError, match=r"rate was 0\.3 and is now 0\.5; protect has changed"):
        run("out.jsonl", rate=0.5, protect="Maria")
    Path("in.jsonl").write_text(jsonl(ROWS[::-1]))
    with pytest.raises(OutputError, match="the input has changed"):
        run("out.jsonl")
    assert Path("out.jsonl.resume").read_bytes() == before
    assert run("out.jsonl", force=True).resumed == 0
    assert_same_as_unbroken(run, "out.jsonl")


def rewrite_header(change):
    """Edit the settings in the resume file's first line, as another version would have written them."""
    first, *rest = Path("out.jsonl.resume").read_bytes().splitlines(keepends=True)
    header = json.loads(first[9:])
    change(header["settings"])
    data = json.dumps(header).encode()
    Path("out.jsonl.resume").write_bytes(b"".join([b"%08x %s\n" % (zlib.crc32(data), data), *rest]))


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("rate", 0.5, "rate was 0.3 and is now 0.5"),
        ("protect", "mill", "protect has changed"),
        ("mentions", None, None),
    ],
)
def test_a_setting_that_the_resume_file_lacks_has_its_default(run, name, value, message):
    kill(lambda: run("out.jsonl"))
    rewrite_header(lambda settings: settings.pop(name))
    if message:
        with pytest.raises(OutputError, match=f"because {message}\\. "):
            run("out.jsonl", **{name: value})
    assert run("out.jsonl").resumed == 8
    assert_same_as_unbroken(run, "out.jsonl")


@pytest.mark.parametrize(("name", "message"), [("goal", "was 'other' and is now 'free'"), ("unknown", "was 'other'")])
def test_a_setting_that_only_the_resume_file_has_is_a_difference(run, name, message):
    kill(lambda: run("out.jsonl"))
    rewrite_header(lambda settings: settings.update({name: "other"}))
    with pytest.raises(OutputError, match=f"{name} {message}"):
        run("out.jsonl")


def test_force_keeps_the_old_output_until_the_end_and_still_resumes(run):
    Path("out.jsonl").write_text("mine")
    kill(lambda: run("out.jsonl", force=True))
    assert Path("out.jsonl").read_text() == "mine"
    assert run("out.jsonl", force=True).resumed == 8


def test_the_precision_is_pinned_and_the_model_is_checked(folder_of, monkeypatch):
    model = shutil.copytree(folder_of("bert"), "model")

    def run():
        return maskwright.synthesize("in.jsonl", "out.jsonl", model=model, device="cpu", **OPTIONS)

    monkeypatch.setattr("maskwright.model.hardware.has_native_bf16", lambda device: False)
    kill(run)
    config = Path("model/config.json").read_text()
    Path("model/config.json").write_text(config + " ")
    with pytest.raises(OutputError, match="the model revision was"):
        run()
    Path("model/config.json").write_text(config)
    monkeypatch.setattr("maskwright.model.hardware.fastest_precision", lambda device: "bf16")
    monkeypatch.setattr("maskwright.model.precision.MAX_DIVERGENCE", 1)
    assert run().resumed == 8
    assert json.loads(Path("out.jsonl.meta.json").read_text())["model"]["precision"] == "fp32"


def test_a_second_run_on_the_same_output_is_refused(run):
    def second_run():
        with pytest.raises(OutputError, match="Another run is writing"):
            run("out.jsonl", force=True)

    codes = []
    run("out.jsonl", progress=lambda stage, done, total: codes.append(in_child(second_run)) if done else None)
    assert codes == [0] * 6
    assert_same_as_unbroken(run, "out.jsonl")


def test_an_input_that_changes_during_the_run_gives_no_output(run):
    def meddle(stage, done, total):
        if stage == "loading":
            Path("in.jsonl").write_text(jsonl(ROWS[:5]))

    with pytest.raises(InputError, match="changed during the run"):
        run("out.jsonl", progress=meddle)
    assert not Path("out.jsonl").exists()


@pytest.mark.parametrize("name", [*list(FILES)[::3], "docs.spacy", "brat", "saved"])
def test_a_tool_s_format_resumes_to_the_same_bytes(writer, monkeypatch, name):
    monkeypatch.setattr(running, "_CHUNK_CHARACTERS", 2)  # a chunk for each row
    if name in FILES:
        Path(name).write_text(FILES[name])
    elif name == "brat":
        Path(name).mkdir()
        for file, content in {"a.txt": TEXT, "a.ann": ANN, "b.txt": TEXTS[0]}.items():
            Path(name, file).write_text(content)
    elif name == "saved":
        import_module("datasets").Dataset.from_dict({"text": TEXTS}).save_to_disk(name)
    else:
        spacy = import_module("spacy")
        spacy.tokens.DocBin(docs=spacy.blank("en").pipe(TEXTS)).to_disk(name)

    def written(output):
        summary = maskwright.synthesize(name, output, writer=writer, goal="free", n=2)
        files = sorted(Path(output).iterdir()) if Path(output).is_dir() else [Path(output)]
        return summary.resumed, [path.read_bytes() for path in files]

    kill(lambda: written(f"out-{name}"), call=2)
    assert written(f"out-{name}") == (1, written(f"whole-{name}")[1])


def test_a_run_resumes_at_its_own_commit_after_the_model_has_a_new_one(folder_of, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    repository, commits = tmp_path / "hub" / "models--some--model", {"a" * 40: "roberta", "b" * 40: "bert"}
    for commit, family in commits.items():
        shutil.copytree(folder_of(family), repository / "snapshots" / commit)
    (repository / "refs").mkdir()

    def run(output, **options):
        summary = maskwright.synthesize("in.jsonl", output, model="some/model", precision="fp32", **OPTIONS, **options)
        return summary.resumed, json.loads(Path(f"{output}.meta.json").read_text())["model"]["revision"]

    (repository / "refs" / "main").write_text("a" * 40)
    kill(lambda: run("out.jsonl"))
    (repository / "refs" / "main").write_text("b" * 40)
    assert [run("out.jsonl"), run("new.jsonl")] == [(8, "a" * 40), (0, "b" * 40)]
    assert run("named.jsonl", revision="a" * 40) == (0, "a" * 40)
    assert Path("out.jsonl").read_text() == Path("named.jsonl").read_text() != Path("new.jsonl").read_text()
