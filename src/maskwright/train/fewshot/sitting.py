"""A causal model answers questions after a few examples."""

import copy
import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from maskwright.metrics.overlap import rouge
from maskwright.model.vocabulary import tokenise
from maskwright.text.seeds import text_key
from maskwright.train.fewshot.drills import Shot
from maskwright.train.fewshot.exams import Exam, Question

LONGEST_ANSWER = 48  # tokens
_LONGEST_PROMPT = 2048


class Prompter:
    """Examples as tokens, laid out alike in training and in an exam."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.longest = min(getattr(model.config, "max_position_embeddings", None) or _LONGEST_PROMPT, _LONGEST_PROMPT)
        self.tokenizer = tokenizer
        opening = tokenizer("a")["input_ids"][:1]
        self._opening: list[int] = opening if opening == [tokenizer.bos_token_id] else []

    def encode(self, text: str) -> list[int]:
        return list(tokenise(self.tokenizer, text)["input_ids"])

    def heading(self, instruction: str) -> list[int]:
        return self._opening + self.encode(f"Definition: {instruction}\n" if instruction else "")

    def prompt(self, instruction: str, shots: Sequence[Shot], question: str, room: int) -> list[int]:
        """With as many of the shots as fit. If the rest is too long alone, it loses its start."""
        tokens, last = self.heading(instruction), self.encode(Shot(question, "").prompt)
        for shot in shots:
            if len(tokens) + len(more := self.encode(shot.prompt) + self.encode(shot.answer)) + len(last) <= room:
                tokens += more
        return (tokens + last)[-room:]


class Candidate:
    def __init__(self, model: Any, tokenizer: Any, shots: int) -> None:
        self._model, self._prompter, self._shots = model.eval(), Prompter(model, tokenizer), shots
        self._answer_room = min(LONGEST_ANSWER, self._prompter.longest // 2)

    def sit(self, exam: Exam, done: Callable[[], None]) -> list[float]:
        """From 0 to 100 for each question: right or wrong, or the ROUGE-L of a free answer."""
        marks = []
        for question in exam.questions:
            answer = self.answer(exam, question)
            best = (answer == text if question.options else rouge(text, answer)[2] for text in question.answers)
            marks.append(100.0 * max(best))
            done()
        return marks

    @torch.inference_mode()
    def answer(self, exam: Exam, question: Question) -> str:
        """Each question draws its own shots, which are the same for every model."""
        order = np.random.default_rng(text_key(0, question.input, 0)).permutation(len(exam.shots))[: self._shots]
        room = self._prompter.longest - self._answer_room
        prompt = self._prompter.prompt(exam.instruction, [exam.shots[n] for n in order], question.input, room)
        if not question.options:
            return self._write(prompt)
        return question.options[int(np.argmax(self.option_scores(prompt, question.options)))]

    def option_scores(self, prompt: list[int], options: Sequence[str]) -> list[float]:
        """The mean log-probability of each option's tokens. The prompt is read once."""
        read, scores = self._read(prompt, None, 1), []
        for option in options:
            tokens, logits = self._prompter.encode(f" {option}")[: self._answer_room], read.logits[0, -1:]
            if len(tokens) > 1:
                logits = torch.cat([logits, self._read(tokens[:-1], copy.deepcopy(read.past_key_values), 0).logits[0]])
            scores.append(float(logits.float().log_softmax(1)[range(len(tokens)), tokens].mean()))
        return scores

    def _write(self, prompt: list[int]) -> str:
        tokenizer, tokens = self._prompter.tokenizer, torch.tensor([prompt], device=self._model.device)
        written = self._model.generate(
            input_ids=tokens,
            attention_mask=torch.ones_like(tokens),
            max_new_tokens=self._answer_room,
            do_sample=False,
            num_beams=1,
            stopping_criteria=[
                lambda tokens, *_, **__: torch.tensor(["\n" in tokenizer.decode(tokens[0, -1:])]).to(tokens.device)
            ],
        )
        return str(tokenizer.decode(written[0, len(prompt) :], skip_special_tokens=True)).partition("\n")[0].strip()

    def _read(self, tokens: list[int], cache: Any, keep: int) -> Any:
        inputs = torch.tensor([tokens], device=self._model.device)
        name = "cache" if "cache" in inspect.signature(self._model.forward).parameters else "past_key_values"
        return self._model(input_ids=inputs, use_cache=True, logits_to_keep=keep, **{name: cache})
