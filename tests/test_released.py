"""What users rely on from one release to the next: names, arguments, flags, stored files, and a clean install."""

import dataclasses
import inspect
import os
import pickle
import re
import shutil
import subprocess
import sys
import sysconfig
import typing
from importlib import import_module, metadata
from pathlib import Path

import pytest
import typer.main
from packaging.requirements import Requirement

import maskwright
from maskwright import keywords
from maskwright.cli import _app
from maskwright.config.model import ModelSettings
from tests import recording

RELEASED, ROOT = Path(__file__).with_name("released"), Path(__file__).parent.parent
PUBLIC = "maskwright", "maskwright.cli", "maskwright.integrations.lm_eval", "maskwright.integrations.ray"
NOW_OPTIONAL = {"maskwright.synthesize: output at 1 required"}
# Version 1 wrote nonsense for redacted text, and left forms of it. tests/rewrite/hiding/ has the right results.
REDACTING = "redact", "redact-and-replace", "redact.jsonl", "tagged-out.jsonl"


def commands(group=None, name="maskwright"):
    group = group or typer.main.get_command(_app)
    yield name, group
    for word, command in getattr(group, "commands", {}).items():
        yield from commands(command, f"{name} {word}")


def arguments(name, function):
    yield name
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.kind is not parameter.VAR_KEYWORD and parameter.name != "self":
            where = f" at {place}" if parameter.kind is parameter.POSITIONAL_OR_KEYWORD else ""
            yield f"{name}: {parameter.name}{where}{' required' * (parameter.default is parameter.empty)}"


def interface():
    for module in map(import_module, PUBLIC):
        for name in module.__all__:
            thing, name = getattr(module, name), f"{module.__name__}.{name}"
            yield from (
                arguments(name, thing) if inspect.isfunction(thing) or dataclasses.is_dataclass(thing) else [name]
            )
    for name, member in vars(maskwright.Writer).items():
        if not name.startswith("_"):
            yield from arguments(f"Writer.{name}", member) if callable(member) else [f"Writer.{name}"]
            options = getattr(keywords, f"{name.title()}Options", None)
            yield from (f"Writer.{name}: {option}" for option in (typing.get_type_hints(options) if options else ()))
    for name, command in commands():
        yield f"{name}: {' '.join(sorted(flag for p in command.params for flag in [*p.opts, *p.secondary_opts]))}"


def entries(lines):
    """A command's line has all its flags. Give one entry for each, so that a later list can add a flag."""
    for line in lines:
        name, _, flags = line.partition(": ")
        is_command = name.split()[0] == "maskwright"
        yield from [name, *(f"{name}: {flag}" for flag in flags.split())] if is_command else [line]


def test_the_interface_is_the_one_that_is_listed():
    """Nothing that was released may go, and nothing becomes public without a line in one of the lists."""
    listed = [line for path in RELEASED.glob("interface*.txt") for line in path.read_text().splitlines()]
    assert set(entries(interface())) == set(entries(listed)) - NOW_OPTIONAL


def test_each_command_s_help_has_an_example():
    assert [name for name, command in commands() if f"Example: {name} " not in command.help] == ["maskwright"]


def test_the_shell_completes_a_flag():
    asking = {"_MASKWRIGHT_COMPLETE": "complete_bash", "COMP_WORDS": "maskwright synth --spa", "COMP_CWORD": "2"}
    done = subprocess.run([sys.executable, "-m", "maskwright"], env=os.environ | asking, capture_output=True, text=True)
    assert done.stdout.split() == ["--spans-column"]


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """A writer of the stored model, among copies of the stored files. They name it by a relative path."""
    settings = ModelSettings(model="generator", device="cpu", precision="fp32")
    monkeypatch.chdir(shutil.copytree(RELEASED / "version-1", tmp_path / "stored"))
    return maskwright.Writer(settings)


def without_scores(line):
    """With blanks of different lengths, version 1 gave another score than the one that it ranked by."""
    return re.sub(r'"score": [^,]+', "", line[0])


def test_the_outputs_are_those_of_the_first_release(tmp_path):
    """`outputs-1` is what tests/recording.py wrote with version 1. Only a CPU's rounding may differ."""
    model = RELEASED / "version-1" / "generator"
    writer = maskwright.load(model, device="cpu", precision="fp32")
    recording.record(tmp_path / "now", writer, writer)
    then = {path.relative_to(RELEASED / "outputs-1") for path in (RELEASED / "outputs-1").rglob("*") if path.is_file()}
    assert len(then) == 40
    for name in then:
        if name.name.removesuffix(".meta.json") in REDACTING:
            continue
        old, new = (recording.content(folder / name) for folder in (RELEASED / "outputs-1", tmp_path / "now"))
        old, new = (re.sub(rf'(?m)^\["(?:rewrite|synth) (?:{"|".join(REDACTING)})".*', "", text) for text in (old, new))
        new = re.sub(
            r'"Copied to each variant, so their values are no longer unique: [^"]*"(, )?|, "Copied to each[^"]*"',
            "",
            new,
        )
        old, new = (re.sub(r'(?m)^\["fill.*', without_scores, text) for text in (old, new))
        old, new = (re.split(r"(-?\d+\.\d+(?:e-\d+)?)", text) for text in (old, new))
        assert new[::2] == old[::2], name
        assert list(map(float, new[1::2])) == pytest.approx(list(map(float, old[1::2])), abs=2e-4), name


def test_a_writer_that_the_first_release_pickled_loads(stored):
    writer = pickle.loads(bytes.fromhex((RELEASED / "pickled-writer-1.hex").read_text()))
    assert writer.rewrite("the old winter letter") == stored.rewrite("the old winter letter")


def core_distributions():
    found, waiting = {}, [("maskwright", "")]
    while waiting:
        name, extra = waiting.pop()
        if (name, extra) not in found:
            found[name, extra] = metadata.distribution(name)
            needs = map(Requirement, found[name, extra].requires or ())
            needs = [need for need in needs if not need.marker or need.marker.evaluate({"extra": extra})]
            waiting += [(need.name, extra) for need in needs for extra in ("", *need.extras)]
    return [distribution for (name, _), distribution in found.items() if name != "maskwright"]


@pytest.fixture(scope="module")
def core(tmp_path_factory):
    """Links to the core requirements as they are installed here, and to nothing else: torch is large."""
    folder, packages = tmp_path_factory.mktemp("core"), Path(sysconfig.get_path("purelib"))
    for name in {file.parts[0] for found in core_distributions() for file in found.files} - {"..", "__pycache__"}:
        (folder / name).symlink_to(packages / name)
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_clean_install_without_extras(source, core, tmp_path):
    def run(*words, **options):
        return subprocess.run(list(map(str, words)), cwd=tmp_path, capture_output=True, text=True, **options)

    ignored = shutil.ignore_patterns(".*", "__pycache__", "tests")
    copy, pip = shutil.copytree(ROOT, tmp_path / "source", ignore=ignored), (sys.executable, "-m", "pip", "-q")
    if source == "wheel":
        run(*pip, "wheel", "--no-deps", copy, check=True)
    else:
        for words in ("init", "add .", "-c user.name=test -c user.email=test@example.invalid commit -m copy"):
            run("git", "-C", copy, *words.split(), check=True)
    run(sys.executable, "-m", "venv", "--without-pip", "env", check=True)
    (next(tmp_path.glob("env/lib/*/site-packages")) / "core.pth").write_text(str(core))
    wanted = next(tmp_path.glob("*.whl"), f"git+{copy.as_uri()}")
    run(*pip, "--python", "env/bin/python", "install", wanted, check=True)
    shutil.rmtree(copy)
    shutil.copytree(RELEASED / "version-1", tmp_path, dirs_exist_ok=True)

    reading = "rows.jsonl --text-column body --model generator"
    done = run("env/bin/maskwright", *f"synth {reading} --spans-column entities -o out.csv".split())
    assert (done.returncode, (tmp_path / "out.csv").read_text().count("\n")) == (0, 7), done.stderr
    done = run("env/bin/maskwright", *f"synth {reading} --columns body --redact-regex winter -o -".split())
    assert (done.returncode, "[PERSON_1]" in done.stdout, "maskwright[share]" in done.stderr) == (0, True, True)
    for extra, line in {
        "data": f"synth {reading} --columns body -o out.parquet",
        "share": f"synth {reading} --columns body -o shared.csv --goal share",
        "ray": f"synth {reading} --columns body -o ray.csv --ray",
        "train": f"train adapt {reading} -o adapted",
        "eval": "report rows.jsonl finished.jsonl",
        "harness": "harness --tasks sciq",
        "play": "play --port 0",
    }.items():
        done = run("env/bin/maskwright", *line.split())
        assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
        assert f'pip install "maskwright[{extra}]"' in done.stderr
