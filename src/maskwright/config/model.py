"""The options of `load`: which model, and how it runs."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from maskwright.config.checks import choice, model_name
from maskwright.config.decoding import DEFAULT_RADIUS, FAST_RADIUS, TARGET_RADIUS, GenerateSettings, LeftToRightSettings
from maskwright.config.option import MODEL, Settings, declared, option
from maskwright.config.revisions import SHIPPED_PREFIX, revisions_in
from maskwright.config.training import ANY_ORDER, LEFT_TO_RIGHT
from maskwright.errors import OptionError, quote

DEFAULT_MODELS = {
    "en": "FacebookAI/roberta-base",
    "de": "google-bert/bert-base-german-cased",
    "es": "FacebookAI/xlm-roberta-base",
    "fr": "FacebookAI/xlm-roberta-base",
    "zh": "google-bert/bert-base-chinese",
    "other": "FacebookAI/xlm-roberta-base",
}
# For learning classes from few rows. In another language, the masked model is used.
SENTENCE_ENCODERS = {"en": "sentence-transformers/all-mpnet-base-v2"}
DEFAULT_CHECKERS = {"en": "cross-encoder/nli-MiniLM2-L6-H768"}
# Adapters for the language's default model: one writes a sentence anew, and the other has learnt its mistakes.
PARAPHRASERS, SENTENCE_CHECKERS = {"en": SHIPPED_PREFIX + "paraphrases"}, {"en": SHIPPED_PREFIX + "checker"}
DEFAULT_ENTITY_MODEL = "dslim/bert-base-NER"
DEFAULT_DETECTORS = dict.fromkeys(["en", "de", "es", "fr"], DEFAULT_ENTITY_MODEL)
MACHINE_OPTIONS = ("precision", "device", "trust_remote_code")  # how any model runs
PRECISIONS = ("auto", "fp32", "bf16", "int8")
SPEEDS = {"exact": DEFAULT_RADIUS, "balanced": DEFAULT_RADIUS, "fast": FAST_RADIUS}  # each with its radius for `spaced`


def _device(name: str, value: object) -> str:
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", device := str(value)):
        raise OptionError(f"{name} must be auto, cpu, cuda, cuda:N or mps; got {quote(device)}.")
    return device


def _refuse_other_order(given: Mapping[str, Any], own: type[Settings], other: type[Settings], order: str) -> None:
    if names := [name for name in given if name in declared(other) and name not in declared(own)]:
        raise OptionError(f"{names[0]} is for a model from `train generator --order {order}`, and this is not one.")


@dataclass(frozen=True)
class LanguageSettings(Settings):
    language: str = option("en", "The language of the word lists.", choice(DEFAULT_MODELS), panel=MODEL)


@dataclass(frozen=True)
class ModelSettings(Settings):
    """The masked model and how it runs. A pickled writer holds only this."""

    model: str = option("", "A model's hub name or folder. The default depends on --language.", model_name)
    device: str = option("auto", "auto, cpu, cuda, cuda:N or mps.", _device, panel=MODEL, record=None)
    precision: str = option("auto", "auto, fp32, bf16 or int8.", choice(PRECISIONS), panel=MODEL)
    language: str = option(
        "en",
        "en, de, es, fr, zh or other. Chooses the default model and the word lists.",
        choice(DEFAULT_MODELS),
        panel=MODEL,
        record=None,
    )
    trust_remote_code: bool = option(False, "Let the model run code from its repository.", panel=MODEL, record=None)
    speed: str = option("balanced", "exact, balanced or fast.", choice(SPEEDS), panel=MODEL)
    revision: str | None = option(
        None,
        "A branch, tag or commit of the model on the hub. Any model may be NAME@REVISION.",
        panel=MODEL,
        record=None,
    )
    # These are no options. They are from the run that is being resumed: what "auto" chose, and each model's commit.
    pinned: str | None = None
    pinned_for_detector: str | None = None
    pinned_revisions: tuple[tuple[str, str], ...] = ()
    is_sensitive: bool = False  # no option either: the model has learnt private text, so no copy of it is kept

    def __post_init__(self) -> None:
        self._set("model", self.model or DEFAULT_MODELS.get(str(self.language), ""))
        self._set("speed", self.speed or ModelSettings.speed)
        super().__post_init__()
        if self.revision:  # from here on it is part of the name, so that it cannot be taken for another model's
            if os.path.isabs(self.model) or "@" in self.model or not isinstance(self.revision, str):
                raise OptionError(f"revision is for a hub name without one; got the model {quote(self.model, 200)}.")
            self._set("model", f"{self.model}@{self.revision}")
            self._set("revision", None)

    def pinned_by(self, entry: Mapping[str, Any]) -> Self:
        """These settings, held to the precisions and commits in the entry `model` of a run's description."""
        own = entry.get("detector", entry)  # in a run with no masked model, the entry is the detector's
        return replace(
            self,
            pinned=entry.get("precision"),
            pinned_for_detector=own.get("precision") if isinstance(own, Mapping) else None,
            pinned_revisions=tuple(revisions_in(entry)),
        )

    def for_fill(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """The options of `fill`. Its default policy takes many small passes, which only `balanced` makes cheap."""
        return dict(options) if self.speed == "balanced" else self.with_radius(options)

    def for_generate(self, options: Mapping[str, Any], order: str) -> GenerateSettings | LeftToRightSettings:
        """The settings of `generate` for a model of this order, with this speed's defaults."""
        optional = (declared(GenerateSettings) | declared(LeftToRightSettings)).keys() - {"seed"}  # None is its default
        given = {name: value for name, value in options.items() if value is not None or name not in optional}
        if order == LEFT_TO_RIGHT:
            _refuse_other_order(given, LeftToRightSettings, GenerateSettings, ANY_ORDER)
            one_beam = {"beams": 1} if self.speed == "fast" or given.get("temperature") else {}
            return LeftToRightSettings.from_options(one_beam | given)
        _refuse_other_order(given, GenerateSettings, LeftToRightSettings, LEFT_TO_RIGHT)
        # If the options imply no policy, only `exact` takes the passes of Mask-Predict.
        implied = self.speed == "exact" or given.keys() & {"policy", "radius", "steps", "beams", "search"}
        return GenerateSettings.from_options(given if implied else given | {"radius": TARGET_RADIUS})

    def with_radius(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """The options of `fill` or `rewrite`, with this speed's radius if they set none."""
        if options.get("policy", "spaced") == "spaced" and options.get("radius") is None:
            return {**options, "radius": SPEEDS[self.speed]}
        return dict(options)


@dataclass(frozen=True)
class MachineSettings(ModelSettings):
    """How the models of a job run, if the masked model is not among them."""

    def recorded(self) -> dict[str, Any]:
        return {"precision": self.precision}
