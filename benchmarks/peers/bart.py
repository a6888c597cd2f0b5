"""The baseline for `generate`: BART, fine-tuned by maskwright's training loop, with transformers' beam search."""

import torch

from maskwright.config.model import ModelSettings
from maskwright.config.training import TrainSettings
from maskwright.model.loading import load_sequence_model
from maskwright.train.objective import Objective
from maskwright.train.runs import train
from maskwright.train.spec import TrainingSpec

MODEL = "facebook/bart-base"
BEAMS = 4


class InHalfBatches(TrainSettings):
    """Takes the same steps in less memory. A whole batch of long sources needs 11 GB."""

    def micro_batches(self, processes):
        return self.batch_size // 2, 2


class Bart(Objective):
    size = staticmethod(lambda item: len(item["input_ids"]))
    validation_gap = 10**6  # as in a short run of ours, no time goes to validation before an epoch ends

    def __init__(self, name=MODEL):
        self.model, self.tokenizer = load_sequence_model(name, False)

    def items(self, pairs):
        return [
            {"input_ids": self._encode(sources), "labels": self.tokenizer(target).input_ids}
            for *sources, target in pairs
        ]

    def example(self, item, draw):
        return item

    def loss(self, model, batch):
        return {"loss": model(**batch).loss}

    @torch.inference_mode()
    def generate(self, sources, batch_size=8, **options):
        """Each source is a list of column values. Sources of similar length are batched together."""
        rows, texts = [self._encode(columns) for columns in sources], {}
        order = sorted(range(len(rows)), key=lambda index: len(rows[index]))
        for start in range(0, len(order), batch_size):
            batch = order[start : start + batch_size]
            inputs = self.tokenizer.pad({"input_ids": [rows[index] for index in batch]}, return_tensors="pt")
            generated = self.model.generate(**inputs, **{"num_beams": BEAMS, "max_new_tokens": 64} | options)
            texts.update(zip(batch, self.tokenizer.batch_decode(generated, skip_special_tokens=True), strict=True))
        return [texts[index].strip() for index in range(len(rows))]

    def _encode(self, columns):
        return self.tokenizer(self.tokenizer.sep_token.join(columns), truncation=True, max_length=512).input_ids


def fine_tune(pairs, validation, folder, settings):
    spec = TrainingSpec("bart", "fine-tuned to write a target from a source", "text2text-generation", Bart)
    train(spec, (pairs, validation), str(folder), ModelSettings(model=MODEL), settings, lambda *_: None)
