"""The manual's examples run, with tiny models in place of the defaults, and its links lead somewhere."""

import json
import re
import shlex
from pathlib import Path

import pytest

import maskwright
from maskwright.cli import main
from maskwright.config.evaluation import DEFAULT_FLUENCY_MODEL, DEFAULT_LEARNER
from maskwright.config.model import DEFAULT_MODELS
from tests.files import jsonl, labelled_rows, table
from tests.test_released import ROOT, commands

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
RUN = "README", "labels", "redaction", "reports", "generation", "policies", "options", "files", "exemplars", "training"


def blocks(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def command_lines(block):
    lines = (shlex.split(line, comments=True) for line in block.replace("\\\n", " ").splitlines())
    return [words[words.index("maskwright") + 1 :] for words in lines if "maskwright" in words]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_and_flags_exist(page):
    for path, anchor in re.findall(
        r"\]\(([\w./-]*\.md|LICENSE|(?=#))(?:#([\w-]+))?\)", page.read_text(encoding="utf-8")
    ):
        headings = re.findall(
            r"^#+ (.*)", (page.parent / (path or page.name)).read_text(encoding="utf-8"), re.MULTILINE
        )
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
    known = dict(commands())
    for words in (words for kind, block in blocks(page) if kind == "sh" for words in command_lines(block)):
        depth = 1 + (words[0] == "train")
        known[" ".join(["maskwright", *words[:depth]])].make_context("maskwright", words[depth:])


@pytest.fixture
def users_files(tmp_path, monkeypatch, folder_of, causal_folder):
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
        "pairs.jsonl": jsonl(pairs),
        "passages.jsonl": jsonl(pairs[:3]),
    }
    for name, content in files.items():
        Path(name).write_text(content)
    return {"texts": [row["text"] for row in rows], "labels": [row["label"] for row in rows]}


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::maskwright.MaskwrightWarning")
@pytest.mark.parametrize("page", [page for page in PAGES if page.stem in RUN], ids=lambda page: page.stem)
def test_the_examples_run(page, users_files, capfd):
    names, ran = {"maskwright": maskwright, "writer": maskwright.load(), **users_files}, 0
    if page.stem == "reports":
        maskwright.synthesize("notes.jsonl", "synthetic.jsonl", spans_column="entities")
    for kind, block in blocks(page):
        if kind == "python":
            exec(block, names)
            ran += 1
        for words in command_lines(block) if kind == "sh" else ():
            if words[0] != "play":  # which has tests of its own
                brief = ["--max-steps", "2"] * (words[0] == "train" or "--test" in words)
                assert main([*words, *brief]) == 0, (words, capfd.readouterr().err)
                ran += 1
    assert ran
