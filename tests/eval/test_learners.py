"""The learners of `report --test` and `study`, which train in memory."""

import gc
import os
import random
import sys
import tempfile
import weakref

import numpy as np
import pytest
import torch

from maskwright.errors import MaskwrightError
from maskwright.eval.learners import Learner
from maskwright.io.records import Record
from maskwright.model.encoder import Encoder
from maskwright.result import Span
from tests import tiny
from tests.files import labelled_rows

ROWS = [Record(r["text"], tuple(Span(**span) for span in r["entities"]), (r["label"],)) for r in labelled_rows(40)]
TEXTS = [row.text for row in ROWS]


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return Encoder(tiny.save(tmp_path_factory.mktemp("learner"), "distilbert", spread=0.05), "cpu")


def global_state():
    return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist(), dict(os.environ)


def test_training_leaves_no_file_output_or_changed_state(encoder, tmp_path, monkeypatch, capfd):
    Learner(encoder, 1).tagger(ROWS)  # the first run imports libraries, which set variables of their own
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    before, weights, steps = global_state(), [weight.clone() for weight in encoder.model.parameters()], []
    with torch.no_grad():
        Learner(encoder, 7, on_step=lambda: steps.append(None)).classifier(ROWS)
    assert (len(steps), list(tmp_path.iterdir()), capfd.readouterr()) == (7, [], ("", ""))
    assert global_state() == before
    assert all(map(torch.equal, weights, encoder.model.parameters()))


def test_the_seed_alone_decides_the_result(encoder):
    first, again, other = (Learner(encoder, 2, seed).tagger(ROWS)(TEXTS) for seed in (0, 0, 2**40 + 1))
    assert first == again != other


def test_a_classifier_learns_several_labels_for_a_row(encoder):
    rows = [row._replace(label=("any", "warm") if row.label == ("warm",) else ("any",)) for row in ROWS]
    assert Learner(encoder, 60, learning_rate=0.01).classifier(rows)(TEXTS) == [row.label for row in rows]


def test_a_tagger_takes_empty_and_very_long_texts(encoder):
    long = " ".join(TEXTS)
    predict = Learner(encoder, 60, learning_rate=0.01).tagger([*ROWS, Record("", ())])
    assert predict(["", *TEXTS]) == [[], *(list(row.spans) for row in ROWS)]
    assert predict([long])[0][-1].end > 0.9 * len(long)


def test_a_dropped_learner_frees_its_weights_at_once(encoder):
    """A study trains many, and the garbage collector does not know how large tensors are."""
    modules = []
    gc.disable()
    try:
        with torch.nn.modules.module.register_module_forward_hook(lambda m, *_: modules.append(weakref.ref(m))):
            Learner(encoder, 2).tagger(ROWS)
        assert modules
        assert not any(module() for module in modules)
    finally:
        gc.enable()


def test_without_accelerate_the_message_names_the_extra(encoder, monkeypatch):
    monkeypatch.setitem(sys.modules, "accelerate", None)
    with pytest.raises(MaskwrightError, match=r"maskwright\[eval\]"):
        Learner(encoder, 1).tagger(ROWS)
