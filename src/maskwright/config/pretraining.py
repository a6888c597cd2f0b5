"""The options of `train pretrain`, and the model sizes that give them their defaults."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from maskwright.config.checks import choice, integer, model_name, number
from maskwright.config.option import declared, option
from maskwright.config.training import TRAINING, OptimiserSettings, TrainSettings
from maskwright.errors import OptionError, quote

OBJECTIVES = ("gemlm", "mlm", "unidir", "bidir", "permutation", "electra", "sop")
RATES = {"mlm": 0.15, "sop": 0.15, "electra": 0.15, "permutation": 1 / 6}  # the other objectives take no rate

_SHAPE = ("layers", "hidden_size", "heads", "feed_forward_size")
_GEBERT = {  # Table 6 of its paper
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

_shape = partial(option, panel="A new model")
_size, _dimension = choice(SIZES), integer(1, 1 << 20)


@dataclass(frozen=True)
class PretrainSettings(TrainSettings, OptimiserSettings):
    objective: str = option("gemlm", f"{', '.join(OBJECTIVES)}.", choice(OBJECTIVES))
    size: str = option("tiny", f"{', '.join(SIZES)}. Sets the model's shape and the training defaults.", _size)
    rate: float | None = option(
        None, f"For {', '.join(RATES)}: share of the tokens to predict.", number(0.01, 1), panel=TRAINING
    )
    tokenizer: str | None = option(None, "A hub name or folder. Without it, a tokenizer is trained.", model_name)
    vocabulary_size: int | None = _shape(None, "Tokens in the tokenizer that is trained.", integer(300, 1 << 20))
    # The shape is None when an existing model is trained further.
    layers: int | None = _shape(None, "Transformer layers.", _dimension)
    hidden_size: int | None = _shape(None, "The width of a hidden state.", _dimension)
    heads: int | None = _shape(None, "Attention heads.", _dimension)
    feed_forward_size: int | None = _shape(None, "The width inside a SwiGLU block.", _dimension)

    @classmethod
    def sized(cls, options: Mapping[str, Any], model: str | None = None) -> Self:
        """Returns the given options, with their size's defaults for the rest. A `model` fixes shape and tokens."""
        given = {name: options[name] for name in declared(cls) if options.get(name) is not None}
        size = _size("size", given.get("size", cls.size))
        fixed = [*_SHAPE, "tokenizer"] if model else []
        if model or "tokenizer" in given:
            fixed.append("vocabulary_size")
        if name := next((name for name in fixed if name in given), None):
            owner = "--model" if model else "--tokenizer"
            raise OptionError(f"{name}={quote(given[name])} has no meaning beside {owner}, which has its own.")
        defaults = {name: value for name, value in SIZES[size].items() if name not in fixed}
        return cls.from_options(defaults | given | ({"tokenizer": model} if model else {}))

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.rate is None:
            self._set("rate", RATES.get(self.objective))
        elif self.objective not in RATES:
            raise OptionError(f"rate={self.rate} has no meaning for {self.objective!r}; it is for {', '.join(RATES)}.")
        if self.hidden_size and self.heads and self.hidden_size % (2 * self.heads):  # rotary embeddings need pairs
            raise OptionError(
                f"hidden_size must be a multiple of twice the {self.heads} heads; got {self.hidden_size}."
            )

    @property
    def optimiser(self) -> OptimiserSettings:
        return self
