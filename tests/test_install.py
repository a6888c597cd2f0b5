"""A clean install, without extras, runs the core commands and names the extra that each other one needs."""

import shutil
import subprocess
import sys
import sysconfig
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parent.parent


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


def test_every_public_name_imports_without_extras(core):
    code = f"import sys; sys.path += [{str(core)!r}, {str(ROOT / 'src')!r}]; from maskwright import *"
    done = subprocess.run([sys.executable, "-S", "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.slow
def test_a_clean_install_without_extras(core, tmp_path):
    """From a git repository, pip builds the wheel and installs it."""

    def run(*words, **options):
        return subprocess.run(list(map(str, words)), cwd=tmp_path, capture_output=True, text=True, **options)

    ignored = shutil.ignore_patterns(".*", "__pycache__", "tests")
    copy, pip = shutil.copytree(ROOT, tmp_path / "source", ignore=ignored), (sys.executable, "-m", "pip", "-q")
    for words in ("init", "add .", "-c user.name=test -c user.email=test@example.invalid commit -m copy"):
        run("git", "-C", copy, *words.split(), check=True)
    run(sys.executable, "-m", "venv", "--without-pip", "env", check=True)
    (next(tmp_path.glob("env/lib/*/site-packages")) / "core.pth").write_text(str(core))
    run(*pip, "--python", "env/bin/python", "install", f"git+{copy.as_uri()}", check=True)
    shutil.rmtree(copy)
    shutil.copytree(ROOT / "tests" / "released" / "version-1", tmp_path, dirs_exist_ok=True)

    reading = "rows.jsonl --text-column body --model generator"
    done = run("env/bin/maskwright", *f"synth {reading} --spans-column entities -o out.csv".split())
    assert (done.returncode, (tmp_path / "out.csv").read_text().count("\n")) == (0, 7), done.stderr
    redacting = f"synth {reading} --columns body --redact-regex winter -o -"
    done = run("env/bin/maskwright", *f"{redacting} --surrogates label".split())
    assert (done.returncode, "[PERSON_1]" in done.stdout) == (0, True)
    for extra, line in {
        "data": f"synth {reading} --columns body -o out.parquet",
        "share": redacting,
        "ray": f"synth {reading} --columns body -o ray.csv --ray",
        "train": f"train adapt {reading} -o adapted",
        "eval": "report rows.jsonl finished.jsonl",
        "harness": "harness --tasks sciq",
        "play": "play --port 0",
    }.items():
        done = run("env/bin/maskwright", *line.split())
        assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
        assert f'pip install "maskwright[{extra}]"' in done.stderr
