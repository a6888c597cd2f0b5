"""Rewrite texts with nlpaug. `launch.nlpaug` runs this, with JSON on standard input and output."""

import json
import random
import sys
import time

import numpy as np
import torch
from nlpaug.augmenter.word import ContextualWordEmbsAug

request = json.load(sys.stdin)


class ProtectingAugmenter(ContextualWordEmbsAug):
    """Leaves the protected ranges unchanged. With RoBERTa, nlpaug's `stopwords` option loses the words instead."""

    def skip_aug(self, token_idxes, tokens):
        tokenizer = self.model.get_tokenizer()
        text = tokenizer.convert_tokens_to_string(tokens)
        offsets = tokenizer(text, add_special_tokens=False, return_offsets_mapping=True)["offset_mapping"]
        ranges = request["protected"].get(text, ())
        protected = {i for i, (a, b) in enumerate(offsets) for start, end in ranges if a < end and start < b}
        return [index for index in super().skip_aug(token_idxes, tokens) if index not in protected]


for set_seed in (random.seed, np.random.seed, torch.manual_seed):
    set_seed(0)
augmenter = ProtectingAugmenter(request["model"], model_type="roberta", aug_max=None, aug_p=request["share"])
if request["bf16"]:
    head = augmenter.model.get_model().bfloat16().lm_head
    head.register_forward_hook(lambda _module, _input, logits: logits.float())
augmenter.augment("A short text to warm up with.")
texts, batch_size, started = request["texts"], request["batch_size"], time.perf_counter()
order = sorted(range(len(texts)), key=lambda index: len(texts[index]))  # texts of similar length need little padding
new = {}
for start in range(0, len(order), batch_size):
    batch = order[start : start + batch_size]
    new.update(zip(batch, augmenter.augment([texts[index] for index in batch]), strict=True))
json.dump({"texts": [new[index] for index in range(len(texts))], "seconds": time.perf_counter() - started}, sys.stdout)
