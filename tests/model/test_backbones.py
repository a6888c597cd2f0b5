import json

import pytest
import torch
import transformers

import maskwright
from maskwright import OptionError
from maskwright.config.model import SPEEDS
from maskwright.model import hardware
from maskwright.model.packed import PackedBackbone
from maskwright.model.stock import StockBackbone
from tests import tiny
from tests.model.reference import logits, stock_logits


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_the_backbone_matches_the_stock_model(family, folder_of, writer_of):
    backbone = writer_of(family)._loaded().backbone
    assert isinstance(backbone, StockBackbone if family == "electra" else PackedBackbone)
    torch.testing.assert_close(logits(backbone), stock_logits(folder_of(family)), atol=2e-4, rtol=0)


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_the_generic_path_with_padding_matches_the_stock_model(family, folder_of, writer_of):
    ours = writer_of(family)._loaded().backbone
    model = transformers.AutoModelForMaskedLM.from_pretrained(folder_of(family))
    padded = StockBackbone(model, ours._frame, ours.mask_id, pad=True)
    torch.testing.assert_close(logits(padded), stock_logits(folder_of(family)), atol=2e-4, rtol=0)


def test_fast_takes_fewer_passes_unless_it_is_given_a_radius(folder_of, command):
    def passes(*flags):
        return json.loads(command("fill", "The [MASK:7] runs.", "--json", *flags)[1])["passes"]

    assert passes("--speed", "fast") < passes("--speed", "fast", "--radius", 8) == passes("--speed", "exact") == 7
    assert passes("--speed", "fast", "--policy", "serial") == 7


def test_the_meta_file_has_the_speed_and_a_bad_one_is_refused(command, refusal, tmp_path, writer):
    (tmp_path / "in.txt").write_text("The old mill runs past the river.\n")
    assert "'quick'" in refusal("synth", "in.txt", "-o", "out.txt", "--speed", "quick")
    with pytest.raises(OptionError, match=r"Give it to maskwright\.load"):
        writer.fill("A [MASK].", speed="fast")
    assert command("synth", "in.txt", "-o", "out.txt", "--speed", "fast", "--goal", "free")[0] == 0
    settings = json.loads((tmp_path / "out.txt.meta.json").read_text())["settings"]
    assert (settings["speed"], settings["radius"]) == ("fast", SPEEDS["fast"])


def test_what_the_machine_lacks_is_refused(folder_of, monkeypatch):
    monkeypatch.setattr(hardware, "has_native_bf16", lambda device: False)
    for options, cause in [({"precision": "bf16"}, "no native 'bf16'"), ({"device": "cuda:99"}, "'cuda:99'")]:
        with pytest.raises(OptionError, match=cause):
            maskwright.load(folder_of("roberta"), **options)
    with pytest.raises(OptionError, match="'int8' needs"):
        maskwright.load(folder_of("electra"), precision="int8")
