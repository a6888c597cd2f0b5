"""Rows to run through a backbone, and the stock model's logits for them."""

import pytest
import torch
import transformers

from maskwright.model.linear import int8_runs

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
