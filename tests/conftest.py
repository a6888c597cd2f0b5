import functools
import gc
import os
import random
import sys

import pytest
import torch
import typer.main
from hypothesis import HealthCheck, settings

import maskwright
from maskwright.cli import main
from maskwright.config.evaluation import DEFAULT_JUDGES
from maskwright.config.model import DEFAULT_CHECKERS, DEFAULT_DETECTORS, SENTENCE_CHECKERS, SENTENCE_ENCODERS
from maskwright.result import Span
from maskwright.synthesis.notation import InlineSpans
from maskwright.synthesis.passages import with_keywords
from tests import tiny
from tests.files import TEXTS, jsonl, labelled_rows

# Tiny models gain nothing from more threads. Child processes must use as many, or their sums round differently.
torch.set_num_threads(1)
os.environ.update(OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
settings.register_profile(
    "seeded", derandomize=True, max_examples=40, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
gc.set_threshold(50_000)  # as the command does
_frozen_modules = set()


def pytest_runtest_setup(item):
    """Hides what imports made from the garbage collector, which Trainer calls in every run.

    With torch and transformers in view, a collection takes longer than training a tiny model. Real models must stay in
    view, so that they are freed.
    """
    if not item.get_closest_marker("slow") and len(sys.modules) > len(_frozen_modules) + 50:
        _frozen_modules.update(sys.modules)
        gc.collect()
        gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def one_parser():
    """Typer builds the parser of every command for each call, which takes longer than most commands do here."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(typer.main, "get_command", functools.cache(typer.main.get_command))
        yield


@pytest.fixture(scope="session")
def folder_of(tmp_path_factory):
    return functools.cache(lambda family: tiny.save(tmp_path_factory.mktemp(family), family))


@pytest.fixture(scope="session")
def causal_folder(tmp_path_factory):
    return tiny.save_causal(tmp_path_factory.mktemp("gpt2"))


@pytest.fixture(scope="session")
def entailment_folder(tmp_path_factory):
    return tiny.save_entailment(tmp_path_factory.mktemp("entailment"))


@pytest.fixture(scope="session")
def tagger_folder(tmp_path_factory):
    return tiny.save_tagger(tmp_path_factory.mktemp("tagger"))


@pytest.fixture(autouse=True)
def tiny_default_models(request, monkeypatch, entailment_folder, tagger_folder):
    """The quick tests download nothing. Their checker and judge accept all, and their detector finds nothing."""
    if not request.node.get_closest_marker("slow"):
        for language in DEFAULT_DETECTORS:
            monkeypatch.setitem(DEFAULT_DETECTORS, language, tagger_folder)
        monkeypatch.delitem(SENTENCE_ENCODERS, "en")
        monkeypatch.setitem(DEFAULT_CHECKERS, "en", entailment_folder)
        monkeypatch.setitem(SENTENCE_CHECKERS, "en", entailment_folder)
        monkeypatch.setitem(DEFAULT_JUDGES, "en", (entailment_folder, f"{entailment_folder}/"))


@pytest.fixture(autouse=True)
def seeded_keys(monkeypatch):
    """Each run still gets a new key, but a test gets the same ones every time."""
    monkeypatch.setattr("maskwright.deidentification.replace.key.token_bytes", random.Random(0).randbytes)


@pytest.fixture(scope="session")
def generator_of(folder_of, tmp_path_factory):
    """The folder of a tiny generator after a few steps, whose sources are `title` and `body`."""

    @functools.cache
    def train(family, order="any"):
        folder = tmp_path_factory.mktemp(f"generator-{family}")
        rows = [{"title": text[:9], "body": text, "target": text[number:]} for number, text in enumerate(TEXTS * 3)]
        (folder / "in.jsonl").write_text(jsonl(row | {"title": f"{row['title']} {n}"} for n, row in enumerate(rows)))
        flags = ["--source-column", "title", "--source-column", "body", "--max-steps", "2", "--device", "cpu"]
        flags += ["--order", order, "--no-short-run", *(["--learning-rate", "0.05"] if order != "any" else [])]
        arguments = ["train", "generator", str(folder / "in.jsonl"), "-o", str(folder / "model"), *flags]
        assert main([*arguments, "--model", folder_of(family)]) == 0
        return str(folder / "model")

    return train


@pytest.fixture(scope="session")
def writer_of(folder_of):
    return functools.cache(
        lambda family: maskwright.load(folder_of(family), device="cpu", precision="fp32", speed="exact")
    )


@pytest.fixture(scope="session")
def writer(writer_of):
    return writer_of("roberta")


@pytest.fixture(scope="session", params=["bert", "distilbert", "roberta", "xlm-roberta"])
def any_writer(request, writer_of):
    """WordPiece cased and uncased, byte-level, and SentencePiece."""
    return writer_of(request.param)


@pytest.fixture
def command(capfd, folder_of, tmp_path, monkeypatch):
    """Runs the command in an empty folder, with a tiny model, and gives its status, output and messages."""
    model = folder_of("roberta")
    monkeypatch.chdir(tmp_path)

    def run(name, *arguments):
        capfd.readouterr()
        status = main([*name.split(), "--model", model, *map(str, arguments)])
        return status, *capfd.readouterr()

    return run


@pytest.fixture
def refusal(command, tmp_path):
    """Runs a command that must exit 2 with one line and leave no file behind, and gives that line."""

    def run(*arguments):
        before = sorted(tmp_path.rglob("*"))
        status, out, message = command(*arguments)
        assert (status, out, message.count("\n")) == (2, "", 1), message
        assert sorted(tmp_path.rglob("*")) == before
        return message

    return run


@pytest.fixture
def synth(writer, tmp_path):
    """Writes a file, runs `synthesize` on it, and gives the output's path. Random models need `free`."""

    def run(name, content, output=None, goal="free", **options):
        source, target = tmp_path / name, tmp_path / (output or f"out-{name}")
        if content is not None:
            source.write_bytes(content if isinstance(content, bytes) else content.encode())
        run.summary = maskwright.synthesize(source, target, writer=writer, force=True, goal=goal, **options)
        return target

    return run


@pytest.fixture(scope="session")
def teacher_folder(tmp_path_factory):
    """With small weights, a state is mostly its own token's, so a probe can tell which words a text has."""
    return tiny.save(tmp_path_factory.mktemp("teacher"), "bert", spread=0.02, hidden_size=96)


@pytest.fixture(scope="session")
def fluent_folder(tmp_path_factory):
    """It writes rows like those of `labelled_rows`, most of them with inline spans."""
    folder, inline = tmp_path_factory.mktemp("fluent"), InlineSpans(["LOC"])
    base = tiny.save(
        folder / "base", "roberta", spread=0.02, hidden_size=64, hidden_dropout_prob=0, attention_probs_dropout_prob=0
    )
    pairs = []
    for number, row in enumerate(labelled_rows(900, seed=1)):
        spans = [Span(**span) for span in row["entities"]] * (number % 3 > 0)
        name = ("text", row["label"], f"{row['label']}, late", row["label"], row["label"])[number % 5]
        word = row["text"].split()[1] if number % 7 == 0 else ("winter", "summer")[number % 2]
        keywords = ", ".join(["loc"] * len(spans) + [word]) if number % 11 else ""
        pairs.append({"source": with_keywords(name, keywords), "target": inline.write(row["text"], spans)})
    (folder / "pairs.jsonl").write_text(jsonl(pairs[20:]))
    (folder / "held-out.jsonl").write_text(jsonl(pair | {"source": pair["source"] + "."} for pair in pairs[:20]))
    options = {"max_steps": 500, "learning_rate": 0.003, "short_run": False, "precision": "fp32", "device": "cpu"}
    maskwright.train_generator(
        folder / "pairs.jsonl", folder / "model", model=base, validation=folder / "held-out.jsonl", **options
    )
    return str(folder / "model")
