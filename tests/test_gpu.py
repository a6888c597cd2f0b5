"""The code for GPUs, held to the stock model and to the CPU's code. Without CUDA, most of it still runs on the CPU."""

import json
import warnings
from contextlib import nullcontext
from unittest import mock

import pytest
import torch
import transformers

import maskwright
from maskwright.model import families, hardware
from maskwright.model.cache import CacheSettings
from maskwright.model.conditional import GpuConditional
from maskwright.model.hardware import GpuBatches
from maskwright.model.linear import aligned_linear
from maskwright.model.packed import PackedBackbone, PackedRow, encode_rows
from tests import tiny
from tests.files import TEXTS, jsonl, labelled_rows, read_jsonl
from tests.model.reference import READ, ROWS, logits, stock_logits

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
MIXED = [*TEXTS, " ".join(TEXTS * 3), " ".join(TEXTS * 12)]  # the last takes several windows
BLANKS = "The [MASK:1-3] runs past the [MASK:old|new] mill."


def as_on_a_gpu():
    """Inside, an encoder is packed as for a GPU. Its batches are small, so that work is split."""

    def make_linear(weight, bias, precision):
        dtype = torch.bfloat16 if precision == "bf16" else torch.float32
        return aligned_linear(weight.to(dtype), None if bias is None else bias.to(dtype))

    return mock.patch.multiple(families, gpu_batches=lambda *_: GpuBatches(300, 20), make_linear=make_linear)


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=needs_cuda)])
def load(request):
    """Loads a writer that runs the code for GPUs."""

    def load_on_device(folder, precision="fp32", **options):
        with as_on_a_gpu() if request.param == "cpu" else nullcontext():
            return maskwright.load(folder, device=request.param, precision=precision, **options)

    return load_on_device


def assert_same(results, expected):
    assert [(r.text, r.passes) for r in results] == [(r.text, r.passes) for r in expected]
    assert [r.score for r in results] == pytest.approx([r.score for r in expected], abs=1e-3)


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_the_logits_are_the_stock_models(load, folder_of, family):
    backbone = load(folder_of(family))._loaded().backbone
    assert family == "electra" or backbone.encoder.gpu
    torch.testing.assert_close(logits(backbone).cpu(), stock_logits(folder_of(family)), atol=2e-4, rtol=0)


@pytest.mark.parametrize("family", ["roberta", "modernbert"])
def test_the_cache_is_the_cpus_as_rows_leave_and_join(load, folder_of, family):
    def passes(writer):
        rows, memories = [row.clone() for row in ROWS], [{} for _ in ROWS]
        for number, chosen in enumerate([(0, 1, 2), (0, 1, 2), (4, 1), (1, 3, 0, 4), *[(4, 1)] * 6]):
            for index in chosen:
                rows[index][7 * number % len(rows[index])] = 9
            yield logits(writer._loaded().backbone, *([own[i] for i in chosen] for own in (rows, READ, memories))).cpu()

    on_cpu = maskwright.load(folder_of(family), device="cpu", precision="fp32", speed="balanced")
    ours = load(folder_of(family), speed="balanced")
    torch.testing.assert_close(list(passes(ours)), list(passes(on_cpu)), atol=2e-4, rtol=0)


@torch.inference_mode()
def test_pairs_and_rows_that_are_not_read_encode_as_on_the_cpu(load, folder_of, writer_of):
    everywhere, read = [torch.arange(len(row)) for row in ROWS], [READ[0], READ[1][:0], READ[2][:0], *READ[3:]]
    rows = [
        PackedRow(row, own, at, None, (own > 3).long()) for row, own, at in zip(ROWS, everywhere, read, strict=True)
    ]
    ours, expected = (
        encode_rows(w._loaded().backbone.encoder, rows) for w in (load(folder_of("bert")), writer_of("bert"))
    )
    torch.testing.assert_close(ours.cpu(), expected, atol=2e-4, rtol=0)


@pytest.mark.parametrize("family", ["roberta", "modernbert", "electra"])  # two kinds of layer, and the generic path
def test_in_fp32_a_gpu_writes_and_scores_what_the_cpu_does(load, folder_of, writer_of, family):
    writer, on_cpu = load(folder_of(family), speed="exact"), writer_of(family)
    assert_same(writer.rewrite(MIXED, goal="free"), on_cpu.rewrite(MIXED, goal="free"))
    assert_same(writer.fill(BLANKS, top=3).alternatives, on_cpu.fill(BLANKS, top=3).alternatives)
    assert writer.score(TEXTS) == pytest.approx(on_cpu.score(TEXTS), abs=1e-2)


def test_draws_the_guide_and_beams_with_the_cache_are_the_cpus(load, folder_of):
    rows = labelled_rows(40)

    def write(writer):
        guided = writer.rewrite([row["text"] for row in rows], labels=[row["label"] for row in rows])
        long = " ".join([*TEXTS * 2, "The [MASK:6] runs."])
        return [*guided, writer.fill(long, temperature=1, top_p=0.9), writer.fill(long, policy="path-selection")]

    on_cpu = maskwright.load(folder_of("roberta"), device="cpu", precision="fp32", speed="balanced")
    assert_same(write(load(folder_of("roberta"), speed="balanced")), write(on_cpu))


@pytest.mark.parametrize(("family", "policy"), [("roberta", "mask-predict"), ("modernbert", "path-selection")])
def test_the_source_cache_gives_what_the_cpu_does(load, generator_of, family, policy):
    sources = [{"title": text[:9], "body": " ".join([text] * 3 * count)} for count, text in enumerate(TEXTS, 1)]
    writer, on_cpu = (
        load(generator_of(family), speed="exact"),
        maskwright.load(generator_of(family), device="cpu", precision="fp32", speed="exact"),
    )
    assert isinstance(writer._loaded().generator.backbone, GpuConditional)
    assert_same(writer.generate(sources, policy=policy), on_cpu.generate(sources, policy=policy))


@pytest.mark.parametrize("family", ["roberta", "modernbert"])
def test_writing_left_to_right_gives_what_the_cpu_does(load, generator_of, family):
    sources = [{"title": text[:9], "body": " ".join([text] * count)} for count, text in enumerate(TEXTS, 1)]
    folder = generator_of(family, "left-to-right")
    writer, on_cpu = load(folder), maskwright.load(folder, device="cpu", precision="fp32")
    assert writer._loaded().generator.new_backbone()._encoder.gpu
    for options in ({}, {"temperature": 1, "beams": 2, "require": "old mill"}):
        assert_same(*(own.generate(sources, max_length=12, **options) for own in (writer, on_cpu)))


def test_all_rows_attend_in_one_call_for_each_layer(load, folder_of):
    backbone, functional = load(folder_of("roberta"), speed="balanced")._loaded().backbone, torch.nn.functional
    with mock.patch.object(
        functional, "scaled_dot_product_attention", wraps=functional.scaled_dot_product_attention
    ) as attend:
        logits(backbone, [ROWS[0], ROWS[4]] * 5, [READ[0], READ[4]] * 5)
    assert attend.call_count == len(backbone.encoder.layers)


@pytest.mark.parametrize("family", ["bert", "modernbert"])
def test_a_pass_reads_nothing_back_from_the_device(folder_of, writer_of, family):
    """Tensors on the meta device have no values, so reading one raises an error."""
    model = transformers.AutoModelForMaskedLM.from_pretrained(folder_of(family)).to("meta")
    on_cpu = writer_of(family)._loaded().backbone
    with as_on_a_gpu():
        encoder = families.pack_encoder(model, "fp32", 128)
    backbone, memories = PackedBackbone(encoder, on_cpu._frame, on_cpu.mask_id, CacheSettings()), [{} for _ in ROWS]
    assert [logits(backbone, memories=memories).shape for _ in range(2)] == [logits(on_cpu).shape] * 2


@pytest.mark.filterwarnings("ignore:In bf16")
@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_bf16_is_near_the_stock_model(load, folder_of, family, monkeypatch):
    monkeypatch.setattr(hardware, "has_native_bf16", lambda device: True)
    backbone, truth = load(folder_of(family), "bf16")._loaded().backbone, stock_logits(folder_of(family))
    assert 0 < (logits(backbone).cpu() - truth).abs().mean() < truth.std() / 8


@needs_cuda
def test_more_texts_take_no_more_trips_to_the_host(folder_of, generator_of):
    writer, generator = maskwright.load(folder_of("roberta")), maskwright.load(generator_of("roberta"))

    def trips(count):
        with warnings.catch_warnings(record=True, action="always") as caught:
            torch.cuda.set_sync_debug_mode("warn")
            try:
                writer.fill(["The [MASK:4] runs."] * count, temperature=1)
                writer.score([TEXTS[0]] * count)
                generator.generate([{"title": "Dogs", "body": TEXTS[0]}] * count)
            finally:
                torch.cuda.set_sync_debug_mode("default")
        return sum("called a synchronizing" in str(warning.message) for warning in caught)

    assert 0 < trips(40) <= trips(2)


@needs_cuda
def test_a_batch_that_does_not_fit_is_halved(folder_of):
    writer, texts = (
        maskwright.load(folder_of("roberta"), precision="fp32", speed="exact"),
        [f"{n} [MASK:50]." for n in range(1000)],
    )
    expected, backbone = writer.fill(texts[:3], radius=0), writer._loaded().backbone
    before, total = backbone.batch_tokens, torch.cuda.get_device_properties().total_memory
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved() + 2**26) / total)
    try:
        assert_same(writer.fill(texts, radius=0)[:3], expected)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert backbone.batch_tokens < before / 2


@needs_cuda
def test_synth_runs_on_the_gpu_by_default(command, tmp_path):
    (tmp_path / "in.jsonl").write_text(jsonl(labelled_rows(20)))
    assert command("synth", "in.jsonl", "-o", "out.jsonl", "--spans-column", "entities")[0] == 0
    assert len(read_jsonl(tmp_path / "out.jsonl")) == 20
    assert json.loads((tmp_path / "out.jsonl.meta.json").read_text())["model"]["device"] == "cuda"


@needs_cuda
@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("kind", ["adapt", "pretrain"])
def test_training_leaves_the_gpus_generators_alone(command, tmp_path, kind, device):
    (tmp_path / "in.jsonl").write_text(jsonl({"text": row["text"]} for row in labelled_rows(200)))
    torch.rand(1, device="cuda")
    before = torch.cuda.get_rng_state_all()
    flags = ["--max-steps", 2, "--batch-size", 4, "--device", device]
    status, _, message = command(f"train {kind}", "in.jsonl", "-o", "model", *flags)
    assert status == 0, message
    torch.testing.assert_close(torch.cuda.get_rng_state_all(), before)
