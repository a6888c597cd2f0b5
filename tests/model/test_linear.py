import torch

from maskwright.model.linear import aligned_linear, make_linear
from tests.model.reference import needs_int8


def test_aligning_the_outputs_changes_none_of_them():
    draw = torch.Generator().manual_seed(0)
    weight, bias, x = (torch.randn(shape, generator=draw) for shape in ((21, 8), (21,), (5, 8)))
    torch.testing.assert_close(aligned_linear(weight, bias)(x), x @ weight.T + bias)
    torch.testing.assert_close(aligned_linear(weight, None)(x), x @ weight.T)


@needs_int8
@torch.inference_mode()
def test_int8_survives_a_huge_channel_and_ignores_the_batch():
    draw = torch.Generator().manual_seed(0)
    weight, bias, x = (torch.randn(shape, generator=draw) for shape in ((48, 64), (48,), (200, 64)))
    x[:, 7] += 300
    linear = make_linear(weight, bias, "int8")
    linear(x[:100])
    truth = x[100:] @ weight.T + bias
    assert 0 < (linear(x[100:]) - truth).std() < truth.std(0).mean() / 50
    torch.testing.assert_close(linear(x[100:103]), linear(x[100:])[:3])
