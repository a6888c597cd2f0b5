"""A byte-level BPE tokenizer, trained on the corpus."""

from collections.abc import Iterable, Iterator
from typing import Any

from tokenizers import AddedToken, Tokenizer, decoders, models, pre_tokenizers, processors, trainers
from transformers import PreTrainedTokenizerFast

from maskwright.text.characters import encodable

SAMPLE_CHARACTERS = 500_000_000
_SPECIAL = {"pad_token": "[PAD]", "unk_token": "[UNK]", "cls_token": "[CLS]", "sep_token": "[SEP]"}


def train_tokenizer(texts: Iterable[str], size: int) -> Any:
    tokenizer, mask = Tokenizer(models.BPE()), AddedToken("[MASK]", lstrip=True, special=True)
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=size,
        special_tokens=[*_SPECIAL.values(), mask],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(_opening(texts), trainer)
    ends = [(token, tokenizer.token_to_id(token)) for token in ("[CLS]", "[SEP]")]
    tokenizer.post_processor = processors.TemplateProcessing("[CLS] $A [SEP]", "[CLS] $A [SEP] $B [SEP]", ends)
    names = ["input_ids", "attention_mask"]
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, mask_token=mask, model_input_names=names, **_SPECIAL)


def _opening(texts: Iterable[str]) -> Iterator[str]:
    size = 0
    for text in texts:
        yield encodable(text)
        if (size := size + len(text)) > SAMPLE_CHARACTERS:
            return
