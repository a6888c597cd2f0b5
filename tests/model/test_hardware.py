from types import SimpleNamespace

import pytest
import torch
import transformers

from maskwright.model.hardware import GpuBatches, choose_device, gpu_batches


@pytest.mark.parametrize(("gibibytes", "expected"), [(4, GpuBatches(4854, 445)), (80, GpuBatches(65_536, 8900))])
def test_batches_follow_from_the_cards_memory(gibibytes, expected, monkeypatch):
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda _: SimpleNamespace(total_memory=gibibytes * 2**30))
    assert gpu_batches(torch.device("cuda"), transformers.RobertaConfig()) == expected
    assert gpu_batches(torch.device("cpu"), transformers.RobertaConfig()) is None


def test_auto_prefers_the_cpu_to_apple_s_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert [choose_device(name).type for name in ("auto", "mps")] == ["cpu", "mps"]
