"""The manual's links, flags and benchmarks exist, and its examples run with tiny models in place of the defaults."""

import json
import re
import shlex
from pathlib import Path

import pytest

import maskwright
from maskwright.cli import main
from maskwright.config.evaluation import DEFAULT_FLUENCY_MODEL, DEFAULT_JUDGES, DEFAULT_LEARNER
from maskwright.config.model import DEFAULT_MODELS, SENTENCE_ENCODERS
from maskwright.config.rewrite import DEFAULT_CHECKERS, DEFAULT_DETECTORS
from tests.files import jsonl, labelled_rows, table
from tests.test_released import ROOT, commands

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]
# The other guides need downloaded data, a cluster or a browser.
RUNNABLE_GUIDES = (
    "exemplars files generation labels migrating options papers paraphrase performance policies redaction reports "
    "sharing few-rows training embeddings"
)
RUNNABLE_PAGES = [ROOT / "README.md", *(ROOT / "docs" / f"{name}.md" for name in RUNNABLE_GUIDES.split())]
FLAG = r"(?<![\w-])--[a-z][a-z0-9-]*"


def page_id(page):
    return page.relative_to(ROOT).as_posix()


def read(path):
    return path.read_text(encoding="utf-8")


def blocks(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", read(page), re.MULTILINE | re.DOTALL)


def prose(page):
    return re.sub(r"^```.*?^```", "", read(page), flags=re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def command_lines(block):
    lines = (shlex.split(line, comments=True) for line in block.replace("\\\n", " ").splitlines())
    return [words[words.index("maskwright") + 1 :] for words in lines if "maskwright" in words]


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_links_and_anchors_exist(page):
    outside_code = re.sub(r"`[^`]*`", "", prose(page))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)", outside_code):
        target = page.parent / (path or page.name)
        assert target.exists()
        assert not anchor or anchor in anchors(target)


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_commands_and_flags_exist(page):
    known = dict(commands())
    for words in (words for kind, block in blocks(page) if kind == "sh" for words in command_lines(block)):
        depth = 2 if words[0] == "train" else 1
        known[" ".join(["maskwright", *words[:depth]])].make_context("maskwright", words[depth:])
    parameters = [parameter for command in known.values() for parameter in command.params]
    flags = {flag for parameter in parameters for flag in (*parameter.opts, *parameter.secondary_opts)}
    assert set(re.findall(FLAG, " ".join(re.findall(r"`([^`]+)`", prose(page))))) <= {*flags, "--help"}


def test_benchmark_modules_and_their_flags_exist():
    """The sources are read and not run, since some benchmarks import optional libraries."""
    shared = "".join(map(read, ROOT.glob("benchmarks/common/*.py")))
    named = re.findall(r"python -m (benchmarks[\w.]+)([^`#\n]*)", "\n".join(map(read, PAGES)))
    assert named
    for module, arguments in named:
        source = read(ROOT / f"{module.replace('.', '/')}.py")
        assert '__name__ == "__main__"' in source, module
        declared = re.findall(rf'add_argument\(\s*"({FLAG})"', source + shared)
        assert set(re.findall(FLAG, arguments)) <= set(declared), module


@pytest.fixture
def example_files(tmp_path, monkeypatch, folder_of, causal_folder, entailment_folder, tagger_folder):
    monkeypatch.setitem(DEFAULT_DETECTORS, "en", tagger_folder)
    monkeypatch.setitem(DEFAULT_CHECKERS, "en", entailment_folder)
    monkeypatch.setitem(DEFAULT_JUDGES, "en", (f"{entailment_folder}/",))
    monkeypatch.setitem(SENTENCE_ENCODERS, "en", folder_of("bert"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("maskwright.eval.metrics.intervals.DRAWS", 20)
    models = {DEFAULT_MODELS["en"]: "roberta", DEFAULT_LEARNER: "bert"}
    for name, folder in (
        {name: folder_of(family) for name, family in models.items()} | {DEFAULT_FLUENCY_MODEL: causal_folder}
    ).items():
        Path(name).parent.mkdir()
        Path(name).symlink_to(folder)
    rows = labelled_rows(30)
    for number, row in enumerate(rows):
        row["entities"][0]["label"] = ("Drug", "Patient", "Doctor")[number % 3]
    notes = [{"text": row["text"], "entities": row["entities"]} for row in rows]
    pairs = [{"answer": row["label"], "passage": row["text"], "target": f"is it {row['label']}?"} for row in rows]
    files = {
        "reviews.csv": table([["text", "y", "label"], *([row["text"], row["label"], row["label"]] for row in rows)]),
        "notes.csv": table([["text", "entities"], *([row["text"], json.dumps(row["entities"])] for row in notes)]),
        "notes.jsonl": jsonl(notes[:20]),
        "held-out.jsonl": jsonl(notes[20:]),
        "unlabelled.txt": "".join(row["text"] + "\n" for row in rows[:3]),
        "pairs.jsonl": jsonl(pairs),
        "passages.jsonl": jsonl(pairs[:3]),
        "paraphrases.jsonl": jsonl({"source": row["passage"], "target": row["target"]} for row in pairs),
        "exemplars.jsonl": jsonl({"source": row["passage"], "exemplar": row["target"]} for row in pairs[:3]),
        **dict.fromkeys(["questions.csv", "sentences.csv"], table([["text"], *([row["text"]] for row in rows[:3])])),
        "manual/seasons.md": "".join(f"## {row['label']}\n\n{row['text']}\n\n" for row in rows),
    }
    Path("manual").mkdir()
    Path("examples").symlink_to(ROOT / "examples")
    for name, content in files.items():
        Path(name).write_text(content)
    return {"texts": [row["text"] for row in rows], "labels": [row["label"] for row in rows]}


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::maskwright.MaskwrightWarning")
@pytest.mark.parametrize("page", RUNNABLE_PAGES, ids=page_id)
def test_the_examples_run(page, example_files, capfd):
    names, ran = {"maskwright": maskwright, "writer": maskwright.load(), **example_files}, 0
    if page.stem == "reports":
        maskwright.synthesize("notes.jsonl", "synthetic.jsonl", spans_column="entities")
    for kind, block in blocks(page):
        if kind == "python":
            exec(block, names)
            ran += 1
        for words in command_lines(block) if kind == "sh" else ():
            if words[0] != "play":  # the playground has its own tests
                step_limit = ["--max-steps", "2"] if words[0] == "train" or "--test" in words else []
                assert main([*words, *step_limit]) == 0, (words, capfd.readouterr().err)
                ran += 1
    assert ran
