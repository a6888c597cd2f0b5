"""A row's result does not depend on the length of the others in its batch."""

import pytest
import torch

from maskwright.model.encoder import Encoder
from maskwright.model.frame import SpecialTokens
from maskwright.model.loading import load_masked_model
from maskwright.model.stock import StockBackbone
from tests import tiny


@pytest.mark.parametrize("family", ["bert", "convbert", "fnet", "nystromformer"])
def test_padding_changes_nothing(tmp_path, family):
    folder = tiny.save(tmp_path, family, tokenizer=tiny.FAMILIES["bert"](), embedding_size=32)
    (model, tokenizer), encoder = load_masked_model(folder), Encoder(folder, "cpu")
    backbone = StockBackbone(model, SpecialTokens.of(model, tokenizer), tokenizer.mask_token_id, pad=True)
    rows, last = [torch.arange(10, 18), torch.arange(10, 24)], [torch.tensor([7])] * 2
    together, alone = (next(backbone.logits(rows[:count], last[:count], [{}] * count))[0] for count in (2, 1))
    assert torch.allclose(together, alone, atol=1e-4)
    assert torch.allclose(*(encoder.states([row.tolist() for row in rows[:count]])[0] for count in (2, 1)), atol=1e-4)
