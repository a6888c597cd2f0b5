"""The options of `train pretrain`, and the sizes that give them their defaults."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from maskwright.checks import as_model_name, check_choice, check_integer, check_number
from maskwright.errors import OptionError, quote
from maskwright.train.settings import Optimiser, TrainSettings

OBJECTIVES = ("gemlm", "mlm", "unidir", "bidir", "permutation", "electra", "sop")
RATES = {"mlm": 0.15, "sop": 0.15, "electra": 0.15, "permutation": 1 / 6}  # the others take none

_SHAPE = ("layers", "hidden_size", "heads", "feed_forward_size")
_GEBERT = {  # its Table 6
    "vocabulary_size": 50_368,
    "sequence_length": 2048,
    "batch_size": 1024,
    "max_steps": 153_000,
    "warmup": 1500 / 153_000,
    "schedule": "cosine",
    "adam_beta2": 0.95,
}
_THESIS = {"batch_size": 256, "learning_rate": 1e-4, "max_steps": 300_000, "warmup": 1 / 30, "vocabulary_size": 8192}
SIZES: dict[str, dict[str, Any]] = {
    "tiny": _THESIS | dict(zip(_SHAPE, (4, 128, 2, 352), strict=True)) | {"micro_batch_size": 32},
    "124m": _GEBERT | dict(zip(_SHAPE, (12, 768, 12, 2048), strict=True)),
    "352m": _GEBERT | dict(zip(_SHAPE, (24, 1024, 16, 2720), strict=True)),
}
SIZES["124m"] |= {"learning_rate": 6e-4, "micro_batch_size": 8}
SIZES["352m"] |= {"learning_rate": 3e-4, "micro_batch_size": 4}


@dataclass(frozen=True)
class PretrainSettings(TrainSettings, Optimiser):
    objective: str = "gemlm"
    size: str = "tiny"
    rate: float | None = None
    tokenizer: str | None = None
    vocabulary_size: int | None = None  # of a tokenizer that is trained here
    layers: int | None = None  # these four are None for a model that exists
    hidden_size: int | None = None
    heads: int | None = None
    feed_forward_size: int | None = None

    @classmethod
    def sized(cls, options: Mapping[str, Any], model: str | None = None) -> Self:
        """The options that are given, and their size's for the rest. A `model` brings its own shape and tokenizer."""
        given = {field.name: options[field.name] for field in fields(cls) if options.get(field.name) is not None}
        check_choice("size", size := given.get("size", cls.size), SIZES)
        settled = [*_SHAPE, "tokenizer"] * bool(model) + ["vocabulary_size"] * bool(model or "tokenizer" in given)
        for name in (name for name in settled if name in given):
            owner = "--model" if model else "--tokenizer"
            raise OptionError(f"{name}={quote(given[name])} has no meaning beside {owner}, which has its own.")
        defaults = {name: value for name, value in SIZES[size].items() if name not in settled}
        return cls.from_options(defaults | given | ({"tokenizer": model} if model else {}))

    def __post_init__(self) -> None:
        TrainSettings.__post_init__(self)
        Optimiser.__post_init__(self)
        check_choice("objective", self.objective, OBJECTIVES)
        if self.objective in RATES:
            self._set("rate", check_number("rate", RATES[self.objective] if self.rate is None else self.rate, 0.01, 1))
        elif self.rate is not None:
            raise OptionError(f"rate={self.rate} has no meaning for {self.objective!r}; it is for {', '.join(RATES)}.")
        for name, low in (*((name, 1) for name in _SHAPE), ("vocabulary_size", 300)):
            if getattr(self, name) is not None:
                self._set(name, check_integer(name, getattr(self, name), low, 1 << 20))
        if self.hidden_size and self.heads and self.hidden_size % (2 * self.heads):  # rotary positions turn pairs
            raise OptionError(
                f"hidden_size must be a multiple of twice the {self.heads} heads; got {self.hidden_size}."
            )
        if self.tokenizer is not None:
            self._set("tokenizer", as_model_name("tokenizer", self.tokenizer))

    @property
    def optimiser(self) -> Optimiser:
        return self
