"""`train adapt`, and the training that all objectives share."""

import json
import multiprocessing
import os
import random
import re
import shutil
import signal

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

import maskwright
from maskwright.cli import main
from maskwright.config.model import ModelSettings
from maskwright.config.training import AdaptSettings
from maskwright.train.examples import ExampleStream
from maskwright.train.folder import RunFolder
from maskwright.train.masked import MaskedLanguageModelling
from maskwright.train.objective import IGNORED
from maskwright.train.schedule import Schedule
from tests.files import jsonl, labelled_rows

ADAPT = "train adapt", "in.jsonl", "--learning-rate", 0.01, "--device", "cpu", "--precision", "fp32"


def die_while_saving(arguments):
    """Dies in the first checkpoint past step 8: its weights are written, and its complete.json is not."""
    mark, die = RunFolder.mark_complete, lambda: os.kill(os.getpid(), signal.SIGKILL)
    RunFolder.mark_complete = lambda self, step, state: die() if step > 8 else mark(self, step, state)
    main(arguments)


@pytest.fixture(autouse=True)
def corpus(tmp_path):
    (tmp_path / "in.jsonl").write_text(jsonl({"text": row["text"]} for row in labelled_rows(50)))


def state_of(folder):
    return json.loads((folder / "trainer_state.json").read_text())


def logged(folder, key):
    return {entry["step"]: entry[key] for entry in state_of(folder)["log_history"] if key in entry}


def test_the_output_is_a_stock_model_that_has_learnt_the_corpus(command, tmp_path):
    before = random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()
    status, out, message = command(*ADAPT, "-o", "model", "--max-steps", 60)
    assert (status, out, message.count("\n")) == (0, "", 1), message
    assert before == (random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist())
    folder = tmp_path / "model"
    assert transformers.pipeline("fill-mask", str(folder))("the old teacher<mask> Forest.")[0]["token_str"] == " in"
    assert maskwright.load(folder).rewrite("the old teacher walked", goal="free").edits
    losses = logged(folder, "eval_loss")
    assert losses[60] < 0.6 * losses[0]
    assert state_of(folder)["best_metric"] == min(losses.values())
    card = (folder / "README.md").read_text()
    assert "50%" in card
    assert str(tmp_path.parent) not in card
    assert all(path.is_file() and path.suffix in (".json", ".md", ".safetensors") for path in folder.iterdir())


@pytest.mark.parametrize("limit", [("--max-steps", 10), ("--max-minutes", 0.0001), ("--epochs", 0.1), ()])
def test_any_run_logs_ten_losses(command, tmp_path, limit):
    assert command(*ADAPT, "-o", "model", *limit)[0] == 0
    assert len(logged(tmp_path / "model", "loss")) >= 10
    assert state_of(tmp_path / "model")["global_step"] == (10 if limit else round(3 * 45 / 8))


def test_the_best_checkpoint_is_kept_and_not_the_last(command, tmp_path, monkeypatch, folder_of):
    weights = shutil.copytree(folder_of("bert"), tmp_path / "base") / "model.safetensors"
    # Some weights have the old names, as in Google's checkpoints.
    renamed = {"LayerNorm.weight": "LayerNorm.gamma", "LayerNorm.bias": "LayerNorm.beta"}
    tensors = {re.sub(r"LayerNorm.\w+", lambda m: renamed.get(m[0], m[0]), k): v for k, v in load_file(weights).items()}
    save_file(tensors, weights, {"format": "pt"})
    rate = Schedule.rate
    monkeypatch.setattr(Schedule, "rate", lambda self, step: rate(self, step) if step < 10 else 300)
    assert command(*ADAPT, "-o", "model", "--max-steps", 20, "--model", "base")[0] == 0
    state, losses = state_of(tmp_path / "model"), logged(tmp_path / "model", "eval_loss")
    assert state["best_global_step"] <= 10
    assert command(*ADAPT, "-o", "again", "--max-steps", 1, "--model", "model")[0] == 0
    assert logged(tmp_path / "again", "eval_loss")[0] == pytest.approx(state["best_metric"])
    assert losses[20] > 2 * state["best_metric"]


@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_a_killed_run_resumes_to_the_same_weights(command, refusal, tmp_path, folder_of):
    flags = [*map(str, ADAPT[1:]), "--max-steps", "40", "--model", folder_of("roberta")]
    # A fork saves the imports, but with a GPU, autograd has threads that do not survive one.
    has_gpu = torch.cuda.is_available() or torch.backends.mps.is_available()
    context = multiprocessing.get_context("spawn" if has_gpu else "fork")
    killed = context.Process(target=die_while_saving, args=(["train", "adapt", *flags, "-o", "broken"],))
    killed.start()
    killed.join(120)
    assert killed.exitcode == -signal.SIGKILL
    status, _, message = command("train adapt", *flags, "-o", "broken", "--seed", 1)
    assert (status, "seed" in message) == (2, True)
    assert "Resumed after step 8" in command("train adapt", *flags, "-o", "broken")[2]
    assert command("train adapt", *flags, "-o", "whole")[0] == 0
    broken, whole = (load_file(tmp_path / name / "model.safetensors") for name in ("broken", "whole"))
    assert all(torch.equal(broken[name], whole[name]) for name in whole)
    for key in ("loss", "eval_loss"):
        assert logged(tmp_path / "broken", key) == logged(tmp_path / "whole", key)
    assert "finished model" in refusal("train adapt", *flags, "-o", "whole")


def test_a_loss_that_is_not_finite_stops_the_run_and_leaves_no_model(command, tmp_path):
    status, _, message = command(*ADAPT, "-o", "model", "--learning-rate", 1e30)
    assert (status, message.count("\n")) == (2, 1)
    assert "not a finite number" in message
    assert not (tmp_path / "model" / "config.json").exists()
    assert command(*ADAPT, "-o", "model", "--force")[0] == 0


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("-o model --limit 2", "too few rows"),
        ("-o model --validation in.jsonl", "only texts that are for validation"),
        ("-o model --text-column body", "'body'"),
        ("-o model --max-steps 0", "max_steps"),
        ("-o model --max-minutes nan", "max_minutes"),
        ("-o model --rate 1.5", "1.5"),
        ("-o model --sequence-length 512", "at most 128"),
        ("-o model --precision int8", "'int8'"),
        ("-o in.jsonl --force", "in.jsonl"),
        ("-o mine --force", "did not train"),
    ],
)
def test_refusals(refusal, tmp_path, flags, cause):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "notes.txt").write_text("mine")
    assert cause in refusal(*ADAPT, *flags.split())


@pytest.mark.parametrize("family", ["bert", "distilbert", "roberta", "modernbert", "electra"])
def test_the_loss_matches_transformers_on_half_of_the_tokens(folder_of, family):
    objective = MaskedLanguageModelling(ModelSettings(model=folder_of(family)), AdaptSettings(sequence_length=16))
    texts = [" ".join(row["text"] for row in labelled_rows(40))]
    items = objective.items(texts)
    assert np.concatenate(items).tolist() == objective.tokenizer(texts[0], add_special_tokens=False).input_ids
    batch = objective.collate([ExampleStream(items, objective.example, 0, 60)[i] for i in range(60)])
    chosen = batch["labels"] != IGNORED
    assert chosen.sum() / (batch["attention_mask"].sum() - 2 * 60) == pytest.approx(0.5, abs=0.02)
    assert (batch["input_ids"][chosen] == objective.tokenizer.mask_token_id).float().mean() == pytest.approx(0.8, 0.1)
    assert objective.loss(objective.model, batch)["loss"].item() == pytest.approx(
        objective.model(**batch).loss.item(), 1e-5
    )
