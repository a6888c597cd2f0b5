import json
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
import transformers
from huggingface_hub import errors as hub_errors

import maskwright
from maskwright import ModelError
from maskwright.model.loading import load_config
from tests import tiny


def test_a_model_without_a_masked_head_is_refused(tmp_path):
    classifier = tiny.save(tmp_path / "classifier", "distilbert", transformers.AutoModelForSequenceClassification)
    transformers.GPT2Config().save_pretrained(tmp_path / "causal")
    for folder in (classifier, tmp_path / "causal"):
        with pytest.raises(ModelError, match="not a masked language model"):
            maskwright.load(folder)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: (folder / "config.json").unlink(), "config.json"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"cut"), "cannot be loaded"),
        (lambda folder: [path.unlink() for path in folder.glob("tokenizer*")], "tokenizer"),
    ],
)
def test_a_damaged_folder_is_refused(damage, cause, folder_of, tmp_path):
    damage(shutil.copytree(folder_of("bert"), tmp_path / "model"))
    with pytest.raises(ModelError, match=cause):
        maskwright.load(tmp_path / "model")


def test_remote_code_does_not_run_unless_it_is_trusted(tmp_path):
    (tmp_path / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    (tmp_path / "config.json").write_text(
        json.dumps({"model_type": "custom", "auto_map": {"AutoConfig": "custom.Config"}})
    )
    with pytest.raises(ModelError, match="--trust-remote-code"):
        maskwright.load(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_offline_with_nothing_cached(tmp_path):
    environment = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-m", "maskwright", "fill", "A [MASK]."], env=environment, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "is not cached, and offline mode is on" in done.stderr


def hub_error(kind, status):
    """As transformers passes it on."""
    error = kind.__new__(kind)
    error.response = SimpleNamespace(status_code=status)
    outer = OSError("We couldn't connect.")
    outer.__cause__ = hub_errors.LocalEntryNotFoundError("no file") if status > 404 else error
    outer.__cause__.__cause__ = error if status > 404 else None
    return outer


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (hub_error(hub_errors.GatedRepoError, 403), "is a gated model"),
        (hub_error(hub_errors.RevisionNotFoundError, 404), "has no revision 'v2'"),
        (hub_error(hub_errors.RepositoryNotFoundError, 404), "No model"),
        (hub_error(hub_errors.HfHubHTTPError, 429), "limiting requests"),
        (hub_error(hub_errors.HfHubHTTPError, 503), "HTTP 503"),
        (ValueError("`tiktoken` is required to read a `tiktoken` file."), "pip install sentencepiece protobuf"),
    ],
)
def test_a_failure_to_load_is_named(monkeypatch, error, cause):
    monkeypatch.setattr(transformers.AutoConfig, "from_pretrained", Mock(side_effect=error))
    monkeypatch.setattr(transformers.utils, "is_sentencepiece_available", lambda: False)
    with pytest.raises(ModelError, match=cause):
        maskwright.load("some/model", revision="v2")


def test_any_model_s_folder_may_start_with_a_tilde(entailment_folder, monkeypatch):
    monkeypatch.setenv("HOME", os.path.dirname(entailment_folder))
    assert load_config(f"~/{os.path.basename(entailment_folder)}").num_labels == 3


def test_a_folder_has_no_revision(folder_of):
    with pytest.raises(maskwright.OptionError, match="hub name"):
        maskwright.load(folder_of("bert"), revision="main")
