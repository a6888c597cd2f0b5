"""A masked model that loads on first use, and the lookup tables and other models that go with it."""

import threading
from dataclasses import replace
from functools import cached_property
from typing import Any

from maskwright.config.model import ModelSettings
from maskwright.model.backbones import LoadedModel, load_model, uses_prepared
from maskwright.model.entailment import EntailmentModel
from maskwright.model.entities import EntityFinder
from maskwright.model.hardware import limit_threads_after_fork
from maskwright.model.loading import load_tokenizer, revision
from maskwright.model.meaning import WordVectors
from maskwright.model.replacements import Replacements
from maskwright.model.vocabulary import Vocabulary


class Resources:
    """Holds a writer's models and tables. Each is made on first use, and shared by all of the writer's calls."""

    def __init__(self, settings: ModelSettings, tokenizer_only: bool = False) -> None:
        """Loads nothing yet. With `tokenizer_only`, the vocabulary loads without the weights, to choose masks only."""
        self.settings, self._tokenizer_only = settings, tokenizer_only
        self._model: LoadedModel | None = None
        self._loading = threading.Lock()
        self._entity_finders: dict[str, EntityFinder] = {}
        self._entailment_models: dict[str, EntailmentModel] = {}
        self._others: dict[str, Resources] = {}

    @property
    def model(self) -> LoadedModel:
        limit_threads_after_fork()
        with self._loading:
            if self._model is None:
                self._model = load_model(self.settings)
            return self._model

    @cached_property
    def vocabulary(self) -> Vocabulary:
        if not self._tokenizer_only:
            return self.model.vocabulary
        tokenizer = load_tokenizer(self.settings.model, self.settings.trust_remote_code)
        return Vocabulary(tokenizer, len(tokenizer))

    @cached_property
    def replacements(self) -> Replacements:
        return Replacements(self.vocabulary)

    @cached_property
    def vectors(self) -> WordVectors:
        return WordVectors(self.model.embeddings)

    def entity_finder(self, name: str) -> EntityFinder:
        limit_threads_after_fork()
        with self._loading:
            if name not in self._entity_finders:
                self._entity_finders[name] = EntityFinder(name, self.settings.device, self.settings.trust_remote_code)
            return self._entity_finders[name]

    def entailment_model(self, name: str) -> EntailmentModel:
        """Returns the entailment model, on the masked model's device and, where it can be, in the same precision."""
        model = self.model
        with self._loading:
            if name not in self._entailment_models:
                trust, prepared = self.settings.trust_remote_code, uses_prepared(self.settings, model.device)
                self._entailment_models[name] = EntailmentModel(name, model.device, model.precision, trust, prepared)
            return self._entailment_models[name]

    def other_model(self, name: str) -> "Resources":
        """Returns the resources of a second masked model, on this one's device and in its precision."""
        settings = replace(self.settings, model=name, device=self.model.device, pinned=self.model.precision)
        return self._others.setdefault(name, Resources(settings))

    def describe(self) -> dict[str, Any]:
        """Returns the model's entry in a meta file."""
        model, name = self.model, self.settings.model
        return {"name": name, "revision": revision(name), "device": model.device, "precision": model.precision}
