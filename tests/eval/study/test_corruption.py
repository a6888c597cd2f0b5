"""The corrupted texts."""

from maskwright.config.model import ModelSettings
from maskwright.eval.study.corruption import Corruption
from maskwright.eval.study.plan import read_plan


def test_corrupted_texts_use_the_same_masks_as_the_masked_model(plan, writer, tmp_path):
    plan()
    read, text = read_plan(tmp_path / "study.toml"), "The old mill runs past the river in winter"
    for mode in read.modes:
        result = writer.rewrite(text, **read.call_options(mode) | {"novelty": 1})
        kept = [word for word in text.split() if word not in {edit.old for edit in result.edits}]
        assert Corruption(read, ModelSettings(model=writer.model)).corrupt(text, mode).split() == kept
