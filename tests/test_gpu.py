"""The GPU path, held to the CPU's. These are skipped on a machine without CUDA."""

import pytest
import torch

import maskwright
from tests import tiny
from tests.files import TEXTS

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_in_fp32_a_gpu_writes_what_the_cpu_does(folder_of, writer_of, family):
    writer = maskwright.load(folder_of(family), precision="fp32")
    texts = [*TEXTS, " ".join(TEXTS * 12)]
    assert writer.device == "cuda"
    assert [r.text for r in writer.rewrite(texts)] == [r.text for r in writer_of(family).rewrite(texts)]
    blanks = "The [MASK:1-3] runs past the [MASK:old|new] mill."
    assert writer.fill(blanks, top=3).text == writer_of(family).fill(blanks, top=3).text
