"""Each fast path against the stock model, and the ways in which loading can fail."""

import json
import os
import shutil
import subprocess
import sys

import pytest
import torch
import transformers

import maskwright
from maskwright import MaskwrightWarning, ModelError, OptionError
from maskwright.config.model import SPEEDS, ModelSettings
from maskwright.model import backbones, hardware, precision
from maskwright.model.cache import CacheSettings, RowCache
from maskwright.model.linear import Int8Linear, int8_runs
from maskwright.model.packed import PackedBackbone, attend_in_blocks
from maskwright.model.stock import StockBackbone
from maskwright.model.vocabulary import Place
from maskwright.train.fitting import placement
from tests import tiny

ROWS = [
    torch.randint(5, 300, (length,), generator=torch.Generator().manual_seed(length)) for length in (7, 90, 1, 7, 40)
]
READ = [torch.arange(0, len(row), 3) for row in ROWS]
needs_int8 = pytest.mark.skipif(not int8_runs(), reason="this build of torch has no int8 products")


@torch.inference_mode()
def logits(backbone, rows=ROWS, read=READ, memories=None):
    return torch.cat(list(backbone.logits(rows, read, memories or [{} for _ in rows])))


@torch.inference_mode()
def stock_logits(folder):
    model, tokenizer = (
        transformers.AutoModelForMaskedLM.from_pretrained(folder),
        transformers.AutoTokenizer.from_pretrained(folder),
    )
    wrapped = (torch.tensor([[tokenizer.cls_token_id, *row, tokenizer.sep_token_id]]) for row in ROWS)
    return torch.cat([model(row).logits[0, read + 1] for row, read in zip(wrapped, READ, strict=True)])


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_the_backbone_matches_the_stock_model(family, folder_of, writer_of):
    backbone = writer_of(family)._loaded().backbone
    assert isinstance(backbone, StockBackbone if family == "electra" else PackedBackbone)
    torch.testing.assert_close(logits(backbone), stock_logits(folder_of(family)), atol=2e-4, rtol=0)


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_the_padded_path_for_gpus_matches_the_stock_model(family, folder_of, writer_of):
    ours = writer_of(family)._loaded().backbone
    model = transformers.AutoModelForMaskedLM.from_pretrained(folder_of(family))
    padded = StockBackbone(model, ours._frame, ours.mask_id, pad=True)
    torch.testing.assert_close(logits(padded), stock_logits(folder_of(family)), atol=2e-4, rtol=0)


@pytest.mark.parametrize("family", ["roberta", "modernbert"])
def test_the_cache_is_exact_where_it_recomputes_enough(family, writer_of):
    exact = writer_of(family)._loaded().backbone
    changed = [row.index_fill(0, torch.tensor([0]), 9) for row in ROWS]

    def second_pass(rows, cache_settings):
        cached, memories = (
            PackedBackbone(exact.encoder, exact._frame, exact.mask_id, cache_settings),
            [{} for _ in ROWS],
        )
        logits(cached, memories=memories)
        return logits(cached, rows, memories=memories)

    torch.testing.assert_close(second_pass(ROWS, CacheSettings(0, 1)), logits(exact), atol=2e-4, rtol=0)
    torch.testing.assert_close(second_pass(changed, CacheSettings(100, 1)), logits(exact, changed), atol=2e-4, rtol=0)
    torch.testing.assert_close(second_pass(changed, CacheSettings(0, 0)), logits(exact, changed), atol=2e-4, rtol=0)
    approximate, truth = second_pass(changed, CacheSettings(1, 1)), logits(exact, changed)
    assert 0 < (approximate - truth).abs().mean() < (logits(exact) - truth).abs().mean()


@pytest.mark.parametrize(("length", "most"), [(100, 15), (500, 32)])
def test_a_row_is_recomputed_whole_after_a_share_or_a_count_of_changes(length, most):
    cache, read = RowCache(CacheSettings()), torch.tensor([length - 1])
    rows = [torch.arange(length) < changed for changed in (0, most, most + 1, most + 2)]
    assert [len(cache.positions_to_compute(row, read)) for row in rows] == [length, most + 5, length, 10]


@pytest.mark.parametrize(
    ("options", "cached"),
    [
        ({}, True),
        ({"precision": "fp32"}, False),
        ({"speed": "exact"}, False),
        ({"precision": "fp32", "speed": "balanced"}, True),
    ],
)
def test_the_cache_is_off_when_exact_and_in_fp32_without_a_speed(options, cached, folder_of):
    assert (
        bool(maskwright.load(folder_of("roberta"), device="cpu", **options)._loaded().backbone.cache_settings) == cached
    )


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
    assert command("synth", "in.txt", "-o", "out.txt", "--speed", "fast")[0] == 0
    settings = json.loads((tmp_path / "out.txt.meta.json").read_text())["settings"]
    assert (settings["speed"], settings["radius"]) == ("fast", SPEEDS["fast"])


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


@needs_int8
@torch.inference_mode()
def test_int8_survives_a_huge_channel_and_ignores_the_batch():
    draw = torch.Generator().manual_seed(0)
    weight, bias, x = (torch.randn(shape, generator=draw) for shape in ((48, 64), (48,), (200, 64)))
    x[:, 7] += 300
    linear = Int8Linear(weight, bias)
    linear(x[:100])
    truth = x[100:] @ weight.T + bias
    assert 0 < (linear(x[100:]) - truth).std() < truth.std(0).mean() / 50
    torch.testing.assert_close(linear(x[100:103]), linear(x[100:])[:3])


@pytest.mark.parametrize(("queries", "keys"), [(1, 48), (17, 50), (128, 128), (300, 511)])
def test_attention_in_blocks_is_plain_attention(queries, keys):
    draw = torch.Generator().manual_seed(0)
    asking, keys_values = (torch.randn(shape, generator=draw) for shape in ((queries, 3, 8), (keys, 2, 3, 8)))
    weights = (torch.einsum("qhd,khd->hqk", asking, keys_values[:, 0]) / 8**0.5).softmax(-1)
    expected = torch.einsum("hqk,khd->qhd", weights, keys_values[:, 1]).flatten(1)
    torch.testing.assert_close(attend_in_blocks(asking, keys_values, torch.float32), expected)
    torch.testing.assert_close(attend_in_blocks(asking, keys_values), expected, atol=0.02, rtol=0.02)
    rounded = attend_in_blocks(asking.bfloat16(), keys_values.bfloat16())
    torch.testing.assert_close(rounded.float(), expected, atol=0.02, rtol=0.02)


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
    assert writer.rewrite("The old mill runs past the river.", novelty=1).edits


@pytest.mark.parametrize(
    ("name", "amx", "expected"), [("Intel Xeon", False, "fp32"), ("Intel Xeon", True, "bf16"), ("AMD", False, "bf16")]
)
def test_auto_skips_bf16_that_is_native_but_slow(name, amx, expected, folder_of, monkeypatch):
    flags = {"cpu_name": name, "avx512_fp16": True, "amx_bf16": amx}
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: flags, raising=False)
    monkeypatch.setattr(hardware, "has_native_bf16", lambda device: True)
    monkeypatch.setattr(precision, "MAX_DIVERGENCE", 1)
    assert maskwright.load(folder_of("roberta"), device="cpu").precision == expected
    assert placement(ModelSettings(device="cpu"))[1] == expected
    assert placement(ModelSettings(device="cpu", precision="bf16"))[1] == "bf16"


@needs_int8
def test_int8_is_near_fp32_and_warns_if_it_diverges(folder_of, monkeypatch):
    monkeypatch.setattr(precision, "MAX_DIVERGENCE", 0)
    with pytest.warns(MaskwrightWarning, match="diverges from fp32"):
        writer = maskwright.load(folder_of("roberta"), device="cpu", precision="int8")
    truth = stock_logits(folder_of("roberta"))
    assert 0 < (logits(writer._loaded().backbone) - truth).abs().mean() < truth.std() / 8


def test_what_the_machine_lacks_is_refused(folder_of, monkeypatch):
    monkeypatch.setattr(hardware, "has_native_bf16", lambda device: False)
    for options, cause in [({"precision": "bf16"}, "no native 'bf16'"), ({"device": "cuda:99"}, "'cuda:99'")]:
        with pytest.raises(OptionError, match=cause):
            maskwright.load(folder_of("roberta"), **options)
    with pytest.raises(OptionError, match="'int8' needs"):
        maskwright.load(folder_of("electra"), precision="int8")


@pytest.mark.parametrize(
    ("left", "right"), [("the mill", ". The river"), ("the mill", "ing past"), ("the (", "old) mill")]
)
def test_a_piece_is_tokenised_as_in_the_whole_text(writer_of, left, right):
    for family in ("bert", "xlm-roberta"):
        vocabulary = writer_of(family)._loaded().vocabulary
        assert vocabulary.encode(left) + vocabulary.encode_at(right, Place.after(left[-1])) == vocabulary.encode(
            left + right
        )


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
