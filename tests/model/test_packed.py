import pytest
import torch

from maskwright.model.packed import attend_in_blocks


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
