import json
import os
import shutil
import subprocess
import sys

import pytest
import transformers

import maskwright
from maskwright import ModelError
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
