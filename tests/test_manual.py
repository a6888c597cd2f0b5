"""The manual's links, flags and benchmarks exist, and its examples run with tiny models in place of the defaults."""

import json
import pkgutil
import re
import shlex
import shutil
from dataclasses import replace
from functools import partial
from itertools import takewhile
from pathlib import Path

import docx
import pytest

import maskwright
from maskwright.cli import main
from maskwright.config.evaluation import DEFAULT_FLUENCY_MODEL, DEFAULT_JUDGES, DEFAULT_LEARNER
from maskwright.config.model import (
    DEFAULT_CHECKERS,
    DEFAULT_DETECTORS,
    DEFAULT_MODELS,
    PARAPHRASERS,
    SENTENCE_CHECKERS,
    SENTENCE_ENCODERS,
)
from maskwright.config.training import DEFAULT_FEWSHOT_MODEL
from tests import tiny
from tests.cli.commands import commands
from tests.files import documents, jsonl, labelled_rows, table

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]
# Every example on every page is run, unless it matches one of these. A page with no other example is left out.
NOT_RUN = {
    r"maskwright play\b": "serves until it is stopped",
    r"--ray\b|integrations\.ray": "needs a cluster",
    r"^torchrun ": "needs several GPUs",
    r"maskwright harness |lm_eval": "downloads its tasks",
    r"\bDATA\b": "needs downloaded data",
}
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
    """The lines of a shell block that run maskwright, without their comments."""
    lines = (shlex.split(line, comments=True) for line in block.replace("\\\n", " ").splitlines())
    return [words for words in lines if "maskwright" in words and "install" not in words]


def arguments_of(words):
    return list(takewhile(lambda word: word not in ("|", ">", "<"), words[words.index("maskwright") + 1 :]))


def examples(page):
    """The examples that can run here, in their order: Python code as a string, and a command as its arguments."""
    for kind, block in blocks(page):
        for example in [block] if kind == "python" else command_lines(block):
            if not re.search("|".join(NOT_RUN), block if kind == "python" else " ".join(example)):
                yield example if kind == "python" else arguments_of(example)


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
    for words in (arguments_of(line) for kind, block in blocks(page) if kind == "sh" for line in command_lines(block)):
        depth = 2 if words[0] == "train" else 1
        known[" ".join(["maskwright", *words[:depth]])].make_context("maskwright", words[depth:])
    parameters = [parameter for command in known.values() for parameter in command.params]
    flags = {flag for parameter in parameters for flag in (*parameter.opts, *parameter.secondary_opts)}
    assert set(re.findall(FLAG, " ".join(re.findall(r"`([^`]+)`", prose(page))))) <= {*flags, "--help"}


def test_the_python_names_that_the_manual_shows_exist():
    pieces = (piece for page in PAGES for piece in re.findall(r"```.*?```|`[^`]+`", read(page), re.DOTALL))
    code = "\n".join(pieces)
    names = set(re.findall(r"(?<![\w./-])(?:maskwright|[Ww]riter)(?:\.(?!(?:py|md|git)\b)[A-Za-z_]\w*)+", code))
    for module, imported in re.findall(r"^from (maskwright[\w.]*) import (.+)", code, re.MULTILINE):
        names |= {f"{module}.{name.split()[0]}" for name in imported.split(",")}
    assert {"maskwright.load", "writer.rewrite"} <= names
    for name in names:
        if name.startswith("maskwright.integrations."):  # read and not imported, since Ray and lm-eval take seconds
            module, *inner = name.split(".")[2:]
            source = read(Path(maskwright.__file__).with_name("integrations") / f"{module}.py")
            assert not inner or re.search(rf"^(def|class) {inner[0]}\b", source, re.MULTILINE), name
        else:
            pkgutil.resolve_name(re.sub(r"^[Ww]riter", "maskwright.Writer", name))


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


def label_studio_task(number, row):
    values = ({"start": span["start"], "end": span["end"], "labels": [span["label"]]} for span in row["entities"])
    result = [{"from_name": "label", "to_name": "text", "type": "labels", "value": value} for value in values]
    return {"id": number, "data": {"text": row["text"]}, "annotations": [{"result": result}]}


@pytest.fixture
def example_files(tmp_path, monkeypatch, folder_of, fluent_folder, causal_folder, entailment_folder, tagger_folder):
    monkeypatch.setitem(DEFAULT_DETECTORS, "en", tagger_folder)
    monkeypatch.setitem(DEFAULT_CHECKERS, "en", entailment_folder)
    monkeypatch.setitem(SENTENCE_CHECKERS, "en", entailment_folder)
    monkeypatch.setitem(PARAPHRASERS, "en", fluent_folder)
    monkeypatch.setitem(DEFAULT_JUDGES, "en", (f"{entailment_folder}/",))
    monkeypatch.setitem(SENTENCE_ENCODERS, "en", folder_of("bert"))
    monkeypatch.setattr("maskwright.synthesis.job.starting_model", partial(replace, model=fluent_folder))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("maskwright.eval.metrics.intervals.DRAWS", 20)
    models = {DEFAULT_MODELS["en"]: folder_of("roberta"), DEFAULT_LEARNER: folder_of("bert")}
    for name, folder in (models | {DEFAULT_FLUENCY_MODEL: causal_folder}).items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).symlink_to(folder)
    tiny.save_causal(DEFAULT_FEWSHOT_MODEL, positions=512)
    rows = labelled_rows(30)
    for number, row in enumerate(rows):
        row["entities"][0]["label"] = ("Drug", "Patient", "Doctor")[number % 3]
    notes = [{"text": row["text"], "entities": row["entities"]} for row in rows]
    pairs = [{"answer": row["label"], "passage": row["text"], "target": f"is it {row['label']}?"} for row in rows]
    tasks = [f"subtask{number:03}_echo" for number in (3, 33, 50)]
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
        "key.txt": "a key that guards nothing",
        "wiki.jsonl": jsonl({"text": f"{text} No {number}."} for number, text in enumerate(documents(60))),
        "train.jsonl": jsonl({"text": row["text"], "label": row["label"]} for row in rows[:20]),
        "dev.jsonl": jsonl({"text": row["text"], "label": row["label"]} for row in rows[20:]),
        "export.json": json.dumps([label_studio_task(number, row) for number, row in enumerate(rows)]),
        "sets/natural_instructions/tasks.jsonl": jsonl(
            {"task": task, "definition": "Echo.", "positive_examples": [{"input": "a", "output": "a"}]}
            for task in tasks
        ),
        "sets/natural_instructions/test.jsonl": jsonl(
            {"task": task, "source": f"stone {number}", "targets": ["stone"]} for task in tasks for number in range(6)
        ),
    }
    shutil.copytree(ROOT / "examples", "examples")
    # A tiny model can write only the words of these rows.
    files["examples/requests.csv"] = table([["text", "intent"], *([row["text"], row["label"]] for row in rows)])
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content)
    letter = docx.Document()
    letter.add_paragraph(rows[0]["text"])
    Path("letters").mkdir()
    for name in ("letter.docx", "letters/a.docx"):
        letter.save(name)
    return {"texts": [row["text"] for row in rows], "labels": [row["label"] for row in rows]}


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::maskwright.MaskwrightWarning")
@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=page_id)
def test_the_examples_run(page, example_files, capfd, monkeypatch):
    names = {"maskwright": maskwright, "writer": maskwright.load(), **example_files}
    for example in examples(page):
        if isinstance(example, str):
            exec(example, names)
            continue
        if example[0] == "report" and "synthetic.jsonl" in example and not Path("synthetic.jsonl").exists():
            maskwright.synthesize("notes.jsonl", "synthetic.jsonl", spans_column="entities")
        step_limit = ["--max-steps", "2"] if example[0] == "train" or "--test" in example else []
        with Path("unlabelled.txt").open() as piped:
            monkeypatch.setattr("sys.stdin", piped)
            assert main([*example, *step_limit]) == 0, (example, capfd.readouterr().err)
