"""A masked model behind lm-eval's `LM` interface."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from lm_eval.api.model import LM

from maskwright.config.decoding import DecodeSettings, ScoreSettings
from maskwright.config.model import ModelSettings
from maskwright.errors import MaskwrightWarning
from maskwright.model.backbones import load_model
from maskwright.model.hardware import limit_threads_after_fork
from maskwright.tasks.continuation import ContinuationRequest, continuations
from maskwright.tasks.score import Scorer
from maskwright.text.batches import batched

_MAX_TOKENS = 256  # lm-eval's own default
_CHUNK_CHARACTERS = 8000  # answers go to lm-eval's cache after each chunk


class MaskwrightLM(LM):  # type: ignore[misc]
    """A masked model for lm-eval. It takes the options of `maskwright.load` and of `Writer.score`.

    `pretrained` is lm-eval's name for `model`. Batch sizes are ignored, since batches are sized by tokens.
    """

    def __init__(
        self,
        pretrained: str | None = None,
        *,
        model: str | None = None,
        device: str = "auto",
        precision: str = "auto",
        language: str = "en",
        trust_remote_code: bool = False,
        batch_size: object = None,
        max_batch_size: object = None,
        **options: Any,
    ) -> None:
        super().__init__()
        self._settings = ScoreSettings.from_options(options)
        loading = {"device": device, "precision": precision, "language": language, "speed": "exact"}
        given = {"model": pretrained or model, "trust_remote_code": trust_remote_code, **loading}
        limit_threads_after_fork()
        self._model = load_model(ModelSettings.from_options(given))
        self._scorer, self._device = Scorer(self._model, self._settings), self._model.device
        self._times_asked: Counter[str] = Counter()
        self.precision, self.window = self._model.precision, self._model.backbone.window

    def is_truncated(self, context: str, text: str) -> bool:
        """Returns whether the start of the context is dropped so that the request fits the window."""
        return self._scorer.prepare(context, text).cut

    def loglikelihood(self, requests: Sequence[Any], disable_tqdm: bool = True) -> list[tuple[float, bool]]:
        prepared, answers = [self._scorer.prepare(*request.args) for request in requests], []
        if note := self._scorer.truncation_warning(sum(request.cut for request in prepared)):
            warnings.warn(note, MaskwrightWarning, stacklevel=2)
        for chunk in batched(prepared, lambda request: len(request.context + request.text), _CHUNK_CHARACTERS):
            for request, scored in zip(chunk, self._scorer.score(chunk), strict=True):
                answers.append((scored.total, scored.greedy))
                self.cache_hook.add_partial("loglikelihood", (request.context, request.text), answers[-1])
        return answers

    def loglikelihood_rolling(self, requests: Sequence[Any], disable_tqdm: bool = True) -> list[float]:
        answers = []
        for request in requests:
            answers.append(self._scorer.rolling(*request.args))
            self.cache_hook.add_partial("loglikelihood_rolling", request.args, answers[-1])
        return answers

    def generate_until(self, requests: Sequence[Any], disable_tqdm: bool = True) -> list[str]:
        groups, answers = defaultdict(list), {}
        for index, request in enumerate(requests):
            groups[self._decoding(request.args[1])].append(index)
        for settings, indices in groups.items():
            for chunk in batched(indices, lambda index: len(requests[index].args[0]), _CHUNK_CHARACTERS):
                openings = [self._opening(*requests[index].args) for index in chunk]
                for index, text in zip(chunk, continuations(self._model, openings, settings), strict=True):
                    answers[index] = text
                    self.cache_hook.add_partial("generate_until", requests[index].args, text)
        return [answers[index] for index in range(len(requests))]

    def _decoding(self, options: dict[str, Any]) -> DecodeSettings:
        sampled = options.get("do_sample", bool(options.get("temperature")))
        temperature = options.get("temperature", 1.0) if sampled else 0.0
        return DecodeSettings(temperature=temperature, top_p=options.get("top_p") or 1.0, seed=self._settings.seed)

    def _opening(self, context: str, options: dict[str, Any]) -> ContinuationRequest:
        """Builds a request. Each repeat of a context is a new variant, since a task repeats it for another sample."""
        self._times_asked[context] += 1
        stops = options.get("until") or ()
        limits = (options[name] for name in ("max_gen_toks", "max_new_tokens", "max_tokens") if name in options)
        stops = [stops] if isinstance(stops, str) else stops
        return ContinuationRequest(context, stops, int(next(limits, _MAX_TOKENS)), self._times_asked[context] - 1)
