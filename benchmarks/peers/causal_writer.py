"""A causal language model in the place of the writer of `synth --goal new`, with the same rows, keywords and filter."""

import random
import time

import torch
from more_itertools import chunked
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache, TopPLogitsWarper

from maskwright.decode.picker import SHORTLIST
from maskwright.model.hardware import fastest_precision
from maskwright.synthesis.passages import with_keywords
from maskwright.synthesis.sampling import SAMPLES, TOP_P
from maskwright.synthesis.writing import RowWriter

# Each has its learning rate, and whether it is tuned through LoRA, which is faster for the larger one.
PEERS = {"gpt2": ("openai-community/gpt2", 2e-4, False), "smollm2": ("HuggingFaceTB/SmolLM2-360M", 1e-3, True)}
_BATCH, _WRITING_BATCH, _SHRINKING_BATCH = 16, 32, 64
_BF16 = fastest_precision(torch.device("cpu")) == "bf16"


def peer_writer(peer, seconds, model, request):
    """Our sampler and filter, around a causal model that has trained for `seconds`."""
    writer = RowWriter(model, request)
    writer.sampler.writer = CausalModel(peer, request, seconds)
    return writer


class CausalModel:
    """It reads a row as our writer's source, a line break, and the text."""

    def __init__(self, peer, request, seconds):
        name, rate, is_low_rank = PEERS[peer]
        torch.manual_seed(0)
        self._request, self._draw = request, random.Random(0)
        self._tokenizer = AutoTokenizer.from_pretrained(name, padding_side="left")
        self._tokenizer.pad_token = self._tokenizer.eos_token
        kind = torch.bfloat16 if _BF16 else torch.float32
        self._model = AutoModelForCausalLM.from_pretrained(
            name, dtype=kind if is_low_rank else torch.float32, attn_implementation="eager"
        )
        if is_low_rank:
            self._model = get_peft_model(self._model, LoraConfig(r=16, lora_alpha=16, target_modules="all-linear"))
        self._longest = max(len(self._example(row)[1]) for row in request.real.hidden_rows)
        print(f"{peer} trained for {self._train(rate, seconds):.2f} epochs", flush=True)
        self._model = (self._model.merge_and_unload() if is_low_rank else self._model).to(kind)
        self._model.requires_grad_()  # torch would copy a frozen output layer for each prompt, which takes gigabytes

    def write(self, starts):
        """Does what `PassageWriter.write` does. A sample leaves its batch when it ends, which `generate` cannot do."""
        return self._in_batches(starts, self._sample, _SHRINKING_BATCH)

    def write_with_generate(self, starts):
        """Draws from the same distribution, through transformers' own loop."""
        return self._in_batches(starts, self._generate, _WRITING_BATCH)

    def _in_batches(self, starts, continue_prompts, size):
        end, texts = self._tokenizer.eos_token_id, []
        for batch in chunked(starts, size):
            prompts = [f"{own.source}\n{own.opening}" for own in batch]
            new = chunked(continue_prompts(self._tokenizer(prompts, padding=True, return_tensors="pt")), SAMPLES)
            for start, samples in zip(batch, new, strict=True):
                ended = (own[: own.index(end)] for own in samples if end in own)
                texts.append([start.opening + self._tokenizer.decode(own) for own in ended])
        return texts

    def _generate(self, prompts):
        end, temperature = self._tokenizer.eos_token_id, self._request.settings.temperature
        sampling = {"temperature": temperature, "top_p": TOP_P, "top_k": SHORTLIST, "num_return_sequences": SAMPLES}
        written = self._model.generate(
            **prompts, do_sample=True, pad_token_id=end, max_new_tokens=self._longest, **sampling
        )
        return written[:, prompts["input_ids"].shape[1] :].tolist()

    @torch.inference_mode()
    def _sample(self, prompts):
        tokens, mask, cache = prompts["input_ids"], prompts["attention_mask"], DynamicCache()
        parents = torch.arange(len(tokens)).repeat_interleave(SAMPLES)  # each sample's row in the last pass
        numbers, written = torch.arange(len(parents)), [[] for _ in parents]
        for _ in range(self._longest):
            positions = (mask.cumsum(1) - 1).clamp(min=0)[:, -tokens.shape[1] :]
            output = self._model(tokens, attention_mask=mask, position_ids=positions, cache=cache, logits_to_keep=1)
            scores, ids = output.logits[parents, -1].float().topk(SHORTLIST)
            scores = TopPLogitsWarper(TOP_P)(None, scores / self._request.settings.temperature)
            tokens = ids.gather(1, scores.softmax(-1).multinomial(1))
            for number, token in zip(numbers.tolist(), tokens[:, 0].tolist(), strict=True):
                written[number].append(token)
            if not (goes_on := tokens[:, 0] != self._tokenizer.eos_token_id).any():
                break
            cache.batch_select_indices(parents[goes_on])
            mask = torch.nn.functional.pad(mask[parents[goes_on]], (0, 1), value=1)
            tokens, numbers, parents = tokens[goes_on], numbers[goes_on], torch.arange(int(goes_on.sum()))
        return written

    def _example(self, row):
        record, shares = self._request.record, self._request.real.keywords.shares_in(row)
        source = with_keywords(record.name_of(row.label), *self._draw.choices(list(shares), shares.values()))
        target = record.inline.write(row.text, row.spans) + self._tokenizer.eos_token
        return self._tokenizer([source + "\n", target])["input_ids"]

    def _batches(self):
        """Yields batches for ever. Each has rows of similar length."""
        rows = self._request.real.hidden_rows
        while True:
            pools = chunked(map(self._example, self._draw.sample(rows, len(rows))), 20 * _BATCH)
            ordered = (sorted(pool, key=lambda pair: sum(map(len, pair))) for pool in pools)
            batches = [batch for pool in ordered for batch in chunked(pool, _BATCH)]
            yield from self._draw.sample(batches, len(batches))

    def _train(self, rate, seconds):
        """Has our writer's schedule: no dropout, a short warm-up, and a rate that falls to 0. Returns the epochs."""
        optimiser = torch.optim.AdamW([own for own in self._model.parameters() if own.requires_grad], fused=True)
        started, read = time.perf_counter(), 0
        for batch in self._batches():
            if (done := (time.perf_counter() - started) / seconds) >= 1:
                break
            optimiser.param_groups[0]["lr"] = rate * min(0.02 + done / 0.04, 1 - done)
            width = max(len(prompt) + len(target) for prompt, target in batch)
            tokens = torch.tensor([(prompt + target + [0] * width)[:width] for prompt, target in batch])
            labels = torch.tensor([([-100] * len(p) + target + [-100] * width)[:width] for p, target in batch])
            with torch.autocast("cpu", enabled=_BF16):
                self._model(tokens, labels=labels).loss.backward()
            torch.nn.utils.clip_grad_norm_(self._model.parameters(), 1)
            optimiser.step()
            optimiser.zero_grad()
            read += len(batch)
        return read / len(self._request.real.hidden_rows)
