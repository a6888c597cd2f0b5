"""`train encoder`."""

import json
import math
import random
import subprocess
import sys

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file
from scipy.integrate import quad

from maskwright.config.corpus import CorpusSettings
from maskwright.train.encoders import sphere
from maskwright.train.encoders.documents import read_documents
from maskwright.train.folder import RunFolder
from tests import tiny
from tests.files import jsonl
from tests.train.test_adapt import logged

ON_CPU = "--device", "cpu", "--precision", "fp32"
PLACES, THINGS = ["forest", "island", "harbour", "village", "market"], ["letter", "table", "stone", "paper", "story"]
FORMS = ["the {0} has a {1}", "a {1} is in this {0}", "we found it , that {0} {1}"]
MANUAL = "# The mill\n\nIt is old. It is stone.\n\n## Use\n\n### Grain\n\nIt ground rye.\n\n## End\n\nIt burned.\n"


def documents():
    """A sentence's first word tells its place in the paragraph, its verb the section, and its last word the title."""
    draw = random.Random(0)

    def paragraph(place, verb):
        return " ".join(f"{n} {' '.join(draw.sample(THINGS, 2))} {verb} {place}." for n in ("One", "Two", "Three"))

    return [
        {"title": place, "text": f"{paragraph(place, 'found')}\n\n## Winter\n\n{paragraph(place, 'kept')}"}
        for place in PLACES * 12
    ]


def pairs():
    return [
        {"source": first.format(place, thing), "target": second.format(place, thing)}
        for place in PLACES
        for thing in THINGS
        for first in FORMS
        for second in FORMS
        if first != second
    ]


@pytest.fixture(autouse=True)
def corpora(tmp_path):
    (tmp_path / "discourse.jsonl").write_text(jsonl(documents()))
    (tmp_path / "vgvae.jsonl").write_text(jsonl(pairs()))


def vectors_of(command, tmp_path, texts, model):
    (tmp_path / "new.jsonl").write_text(jsonl({"text": text} for text in texts))
    assert command("embed", "new.jsonl", "-o", "new.npy", "--model", model, "--force")[0] == 0
    return np.load(tmp_path / "new.npy")


@pytest.mark.parametrize("name", ["manual.md", "manual.txt", "folder", "rows.jsonl"])
def test_each_sentence_gets_its_neighbours_place_and_titles(tmp_path, name):
    (tmp_path / "folder").mkdir()
    for file in ("manual.md", "manual.txt", "folder/manual.md"):
        (tmp_path / file).write_text(MANUAL, newline="\r\n")
    (tmp_path / "rows.jsonl").write_text(jsonl([{"title": "The mill", "text": MANUAL}]))
    assert read_documents(str(tmp_path / name), CorpusSettings(), None).sentences == [
        ("It is old.", "", "It is stone.", 0, 0, 0, "", "The mill"),
        ("It is stone.", "It is old.", "It ground rye.", 0, 1, 0, "", "The mill"),
        ("It ground rye.", "It is stone.", "It burned.", 2, 0, 1, "Grain", "The mill"),
        ("It burned.", "It ground rye.", "", 1, 0, 2, "End", "The mill"),
    ]


def test_a_second_title_in_a_file_starts_another_document(tmp_path):
    (tmp_path / "both.md").write_text(MANUAL + "\n# The bridge\n\nIt is new.\n")
    *_, last, first = read_documents(str(tmp_path / "both.md"), CorpusSettings(), None).sentences
    assert (last.following, first) == ("", ("It is new.", "", "", 0, 0, 0, "", "The bridge"))


def test_discourse_learns_each_loss_and_saves_a_stock_encoder(command, tmp_path):
    (tmp_path / "discourse.jsonl").write_text(jsonl([*documents(), {"title": "a", "text": "No heading is here."}]))
    flags = "--model", tiny.save(tmp_path / "base", "roberta", spread=0.1), "--max-steps", 100, "--learning-rate", 0.01
    status, _, message = command("train encoder", "discourse.jsonl", "-o", "model", *flags, *ON_CPU)
    assert (status, message.splitlines()[0]) == (0, "Documents with no heading, each read as one section: 1.")
    for name, most in {"neighbours": 0.97, "nesting": 0.1, "position": 0.1, "titles": 0.5}.items():
        losses = logged(tmp_path / "model", f"eval_{name}_loss")
        assert losses[100] < most * losses[0], name
    _, info = transformers.AutoModel.from_pretrained(tmp_path / "model", output_loading_info=True)
    assert not any(info.values())
    texts = [f"{first} table stone {verb} island." for first in ("One", "Two") for verb in ("found", "kept")]
    assert (
        np.abs(vectors_of(command, tmp_path, texts, "model") - vectors_of(command, tmp_path, texts, "base")).max() > 0.5
    )


def test_only_the_losses_that_are_named_train(command, tmp_path):
    flags = "--losses", "position,nesting", "--max-steps", 1
    assert command("train encoder", "discourse.jsonl", "-o", "model", *flags)[0] == 0
    parts = [logged(tmp_path / "model", f"{name}loss") for name in ("", "nesting_", "position_", "titles_")]
    assert (parts[0][1], parts[3]) == (pytest.approx(parts[1][1] + parts[2][1], abs=1e-3), {})


def test_vgvae_parts_the_words_of_a_sentence_from_its_form(command, tmp_path):
    flags = "--objective", "vgvae", "--max-steps", 200, "--learning-rate", 0.01, "--batch-size", 8
    base = tiny.save(tmp_path / "base", "roberta", spread=0.05)
    assert command("train encoder", "vgvae.jsonl", "-o", "model", "--model", base, *flags, *ON_CPU)[0] == 0
    cases = [(form, (place, thing)) for form in FORMS for place in PLACES for thing in THINGS]
    vectors = vectors_of(command, tmp_path, [form.format(*words) for form, words in cases], "model")
    assert np.linalg.norm(vectors["meaning"], axis=1) == pytest.approx(1, abs=1e-4)
    for name, shared in {"syntax": 0, "meaning": 1}.items():
        unit = vectors[name] / np.linalg.norm(vectors[name], axis=1, keepdims=True)
        nearest = (unit @ unit.T - 2 * np.eye(len(unit))).argmax(1)
        assert np.mean([case[shared] == cases[other][shared] for case, other in zip(cases, nearest, strict=True)]) > 0.9
    # A model that is trained further from it has no such heads.
    assert command("train encoder", "discourse.jsonl", "-o", "next", "--model", "model", "--max-steps", 1)[0] == 0
    assert vectors_of(command, tmp_path, ["a"], "next").shape == (1, 32)


@pytest.mark.parametrize("concentration", [1.0, 30.0, 2000.0])
def test_the_sphere_s_samples_and_divergence_agree_with_integration(concentration):
    def integrals(kappa):  # over the cosine to the mean, in 50 dimensions
        def density(w):
            return math.exp(kappa * (w - 1)) * (1 - w * w) ** 23.5

        options = {"points": [0.9, 0.98, 0.99], "epsabs": 0}
        total = quad(density, -1, 1, **options)[0]
        cosine = quad(lambda w: w * density(w), -1, 1, **options)[0] / total
        return cosine, kappa * (cosine - 1) - math.log(total / quad(lambda w: (1 - w * w) ** 23.5, -1, 1)[0])

    (cosine, divergence), step = integrals(concentration), concentration / 1000
    kappa = torch.full((4000,), concentration, requires_grad=True)
    mean = torch.nn.functional.normalize(torch.arange(50.0)[None]).expand(4000, -1)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        samples = sphere.sample(mean, kappa).detach()
    assert samples.norm(dim=1) == pytest.approx(1, abs=1e-5)
    assert samples.mean(0) == pytest.approx(cosine * mean[0], abs=0.01)
    found = sphere.divergence_from_uniform(kappa, 50)[0]
    slope = (integrals(concentration + step)[1] - integrals(concentration - step)[1]) / (2 * step)
    assert (found.item(), torch.autograd.grad(found, kappa)[0][0].item()) == pytest.approx(
        (divergence, slope), rel=1e-3
    )


@pytest.mark.parametrize(("objective", "file"), [("discourse", "model"), ("vgvae", "vgvae_heads")])
def test_a_stopped_run_resumes_to_the_same_weights(command, tmp_path, monkeypatch, objective, file):
    flags = f"{objective}.jsonl", "--objective", objective, "--max-steps", 10, *ON_CPU
    mark = RunFolder.mark_complete
    with monkeypatch.context() as patch:
        patch.setattr(RunFolder, "mark_complete", lambda self, step, run: mark(self, step, run) if step < 7 else 1 / 0)
        assert command("train encoder", *flags, "-o", "broken")[0] == 1
    assert "Resumed after step" in command("train encoder", *flags, "-o", "broken")[2]
    assert command("train encoder", *flags, "-o", "whole")[0] == 0
    broken, whole = (load_file(tmp_path / run / f"{file}.safetensors") for run in ("broken", "whole"))
    assert all(torch.equal(broken[key], whole[key]) for key in whole)


@pytest.mark.parametrize(
    ("family", "objective"),  # the tests above train RoBERTa with both
    [
        ("bert", "discourse"),
        ("distilbert", "vgvae"),
        ("xlm-roberta", "vgvae"),
        ("modernbert", "discourse"),
        ("modernbert", "vgvae"),
        ("electra", "discourse"),
    ],
)
def test_every_family_trains(command, folder_of, tmp_path, family, objective):
    flags = "--objective", objective, "--model", folder_of(family), "--max-steps", 1
    assert command("train encoder", f"{objective}.jsonl", "-o", "model", *flags)[0] == 0
    assert json.loads((tmp_path / "model" / "training.json").read_text())["settings"]["objective"] == objective


@pytest.mark.slow
@pytest.mark.parametrize("objective", ["discourse", "vgvae"])
def test_two_processes_train_one_model(folder_of, tmp_path, objective):
    launch = sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node", "2", "-m", "maskwright"
    flags = "--objective", objective, "--model", folder_of("bert"), "--max-steps", "10", "--learning-rate", "0.01"
    subprocess.run([*launch, "train", "encoder", f"{objective}.jsonl", "-o", "m", *flags], cwd=tmp_path, check=True)
    losses = logged(tmp_path / "m", "eval_loss")
    assert losses[10] < losses[0]


@pytest.mark.parametrize(
    ("rows", "flags", "cause"),
    [
        ([{"text": f"It rained on day {n}. The river rose."} for n in range(9)], "", "No document in in.jsonl has a"),
        ([{"text": f"## Day {n}"} for n in range(9)], "", "has a heading with text under it"),
        ([{"text": "## Day\n\nIt rained."}], "", "too few rows"),
        (documents(), "--title-column name", "Name one with --title-column"),
        (documents(), "--losses margin", "'discourse' has no loss 'margin'"),
        (documents(), "--objective other", "objective must be"),
        (documents(), "--objective vgvae", "Name one with --source-column"),
        (pairs(), "--source-column source", "are for --objective vgvae"),
        (pairs(), "--objective vgvae --text-column source", "learns from pairs"),
        ([row | {"target": ""} for row in pairs()], "--objective vgvae", "No row of in.jsonl has a pair"),
        ([row | {"target": row["source"]} for row in pairs()], "--objective vgvae", "the same text twice"),
    ],
)
def test_refusals(refusal, tmp_path, rows, flags, cause):
    (tmp_path / "in.jsonl").write_text(jsonl(rows))
    assert cause in refusal("train encoder", "in.jsonl", "-o", "model", "--model", "/no/model", *flags.split())
