import pytest
import torch

import maskwright
from maskwright import MaskwrightWarning
from maskwright.config.model import ModelSettings
from maskwright.model import backbones, hardware, precision
from maskwright.train.loop import device_and_precision
from tests.model.reference import logits, needs_int8, stock_logits


@needs_int8
@pytest.mark.parametrize(("tolerance", "expected"), [(1, "int8"), (0, "fp32")])
def test_auto_falls_back_from_int8_and_says_so(tolerance, expected, folder_of, monkeypatch, recwarn):
    monkeypatch.setattr(backbones, "_INT8_WIDTH", 1)
    monkeypatch.setattr(precision, "MAX_DIVERGENCE", tolerance)
    assert maskwright.load(folder_of("roberta"), device="cpu", speed="fast").precision == expected
    assert any("In int8 this model diverges" in str(warning.message) for warning in recwarn) == (expected == "fp32")


@needs_int8
@pytest.mark.parametrize(
    ("floating", "options", "expected"),
    [
        ("fp32", {}, "int8"),
        ("bf16", {}, "bf16"),
        ("bf16", {"speed": "fast"}, "int8"),
        ("fp32", {"language": "de"}, "fp32"),
        ("fp32", {"speed": "exact"}, "fp32"),
    ],
)
def test_the_default_is_int8_for_english_on_a_cpu_without_bf16(floating, options, expected, folder_of, monkeypatch):
    monkeypatch.setattr(backbones, "_INT8_WIDTH", 1)
    monkeypatch.setattr(precision, "MAX_DIVERGENCE", 1)
    monkeypatch.setattr(hardware, "fastest_precision", lambda device: floating)
    assert maskwright.load(folder_of("roberta"), device="cpu", **options).precision == expected


@pytest.mark.filterwarnings("ignore:In bf16")
@pytest.mark.parametrize("family", ["roberta", "modernbert", "electra"])
@pytest.mark.parametrize(
    ("native", "tolerance", "expected"), [(True, 1, "bf16"), (True, 0, "fp32"), (False, 1, "fp32")]
)
def test_auto_takes_bf16_only_if_it_is_native_and_agrees(family, native, tolerance, expected, folder_of, monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict, raising=False)
    monkeypatch.setattr(hardware, "has_native_bf16", lambda device: native)
    monkeypatch.setattr(precision, "MAX_DIVERGENCE", tolerance)
    writer = maskwright.load(folder_of(family), device="cpu")
    assert writer.precision == expected
    truth = stock_logits(folder_of(family))
    assert (logits(writer._loaded().backbone) - truth).abs().mean() < truth.std() / 8
    assert writer.rewrite("The old mill runs past the river.", goal="free", novelty=1).edits


@pytest.mark.parametrize(
    ("name", "amx", "expected"), [("Intel Xeon", False, "fp32"), ("Intel Xeon", True, "bf16"), ("AMD", False, "bf16")]
)
def test_auto_skips_bf16_that_is_native_but_slow(name, amx, expected, folder_of, monkeypatch):
    flags = {"cpu_name": name, "avx512_fp16": True, "amx_bf16": amx}
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: flags, raising=False)
    monkeypatch.setattr(hardware, "has_native_bf16", lambda device: True)
    monkeypatch.setattr(precision, "MAX_DIVERGENCE", 1)
    assert maskwright.load(folder_of("roberta"), device="cpu").precision == expected
    assert device_and_precision(ModelSettings(device="cpu"))[1] == expected
    assert device_and_precision(ModelSettings(device="cpu", precision="bf16"))[1] == "bf16"


@needs_int8
def test_int8_is_near_fp32_and_warns_if_it_diverges(folder_of, monkeypatch):
    monkeypatch.setattr(precision, "MAX_DIVERGENCE", 0)
    with pytest.warns(MaskwrightWarning, match="diverges from fp32"):
        writer = maskwright.load(folder_of("roberta"), device="cpu", precision="int8")
    truth = stock_logits(folder_of("roberta"))
    assert 0 < (logits(writer._loaded().backbone) - truth).abs().mean() < truth.std() / 8
