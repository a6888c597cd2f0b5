"""`harness`: lm-eval's tasks, run on the same items for each masked or causal model."""

import json
import logging
import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any
from unittest.mock import patch

import lm_eval
import numpy as np
import torch
from lm_eval.api import task as task_module
from lm_eval.tasks import TaskManager
from lm_eval.utils import handle_non_serializable

from maskwright._version import __version__
from maskwright.config.decoding import ScoreSettings
from maskwright.config.model import ModelSettings
from maskwright.errors import OptionError
from maskwright.eval.harness import tasks
from maskwright.eval.harness.cache import CachedModel, open_cache
from maskwright.eval.harness.model import MaskwrightLM
from maskwright.jobs.resumable import Progress
from maskwright.model import hardware, loading
from maskwright.tasks.score import truncation_warning

_CAUSAL_BATCH = 4


@dataclass(frozen=True)
class Evaluation:
    model: str
    results: dict[str, Any]  # lm-eval's results, without their samples
    items: dict[tuple[str, str], list[Any]]  # by task and "metric,filter": each item's value, in the sample's order
    notes: list[str]

    def as_json(self) -> str:
        return json.dumps(self.results, default=handle_non_serializable)


@dataclass(frozen=True)
class Harness:
    names: Sequence[str]
    data: str | None = None
    limit: int | None = None
    offset: int = 0
    cache: str | None = None

    def run(self, models: Sequence[ModelSettings], options: Mapping[str, Any], progress: Progress) -> list[Evaluation]:
        """Evaluate each model. `options` are those of `score`, and apply to the masked models."""
        with _quiet_lm_eval(), open_cache(self.cache) as store:
            progress("Reading the tasks", 0, 0)
            manager = TaskManager()
            loaded = tasks.load_tasks(manager, self.names, self.data)
            leaves = tasks.leaves(loaded)
            for name, task in leaves.items():
                if getattr(task, "UNSAFE_CODE", False) or getattr(task, "MULTIMODAL", False):
                    raise OptionError(f"The task {name} runs generated code, or is not text. Use lm-eval itself.")
            samples = {n: tasks.sample(n, len(task.eval_docs), self.offset, self.limit) for n, task in leaves.items()}
            # Read every model's config first, so that a wrong name fails before any evaluation.
            loaders = [_load_masked if _is_masked(model) else _load_causal for model in models]

            def evaluate(model: ModelSettings, load: Callable[..., "_LoadedLM"]) -> Evaluation:
                progress("loading", 0, 0)
                lm = load(model, options)
                identity = {"model": model.model, "revision": loading.revision(model.model), **lm.settings}
                cached = CachedModel(lm.model, identity | {"maskwright": __version__}, store, progress)
                results = lm_eval.simple_evaluate(
                    cached, tasks=loaded, samples=samples, task_manager=manager, bootstrap_iters=1000
                )
                scored = (r for task in leaves.values() for r in task.instances if r.request_type == "loglikelihood")
                truncated = sum(lm.is_truncated(*request.args) for request in scored)
                notes = [truncation_warning(truncated, lm.window)] if truncated else []
                if cached.resumed:
                    notes.append(f"Requests answered by an earlier run: {cached.resumed:,}.")
                return Evaluation(model.model, results, self._items(results), notes)

            return list(map(evaluate, models, loaders))

    def _items(self, results: dict[str, Any]) -> dict[tuple[str, str], list[Any]]:
        """Move each item's values out of `results` and return them. Adds the mean of the group `gebert`."""
        items: dict[tuple[str, str], list[Any]] = {}
        for task, samples in results.pop("samples").items():
            for sample in samples:
                for metric in sample["metrics"]:
                    items.setdefault((task, f"{metric},{sample['filter']}"), []).append(sample[metric])
        if tasks.GROUP in self.names:
            mean = np.mean([np.mean(items[task, f"{metric},none"]) for task, metric in tasks.GEBERT.items()])
            results["results"][tasks.GROUP] = {"alias": tasks.GROUP, "acc,none": float(mean)}
        return items


@dataclass(frozen=True)
class _LoadedLM:
    model: Any
    settings: dict[str, Any]  # what its answers depend on, apart from the weights
    window: int
    is_truncated: Callable[[str, str], bool]  # takes a context and its continuation


def _is_masked(model: ModelSettings) -> bool:
    config = loading.load_config(model.model, model.trust_remote_code)
    return loading.is_masked(config) or "AutoModelForMaskedLM" in getattr(config, "auto_map", ())


def _load_masked(model: ModelSettings, options: Mapping[str, Any]) -> _LoadedLM:
    loading_options = {
        name: getattr(model, name) for name in ("model", "device", "precision", "language", "trust_remote_code")
    }
    lm = MaskwrightLM(**loading_options, **options)
    settings = {"precision": lm.precision, **asdict(ScoreSettings(**options))}
    if settings["spacing"] is None:  # so that answers from before this option are still found
        del settings["spacing"]
    return _LoadedLM(lm, settings, lm.window, lm.is_truncated)


def _load_causal(model: ModelSettings, options: Mapping[str, Any]) -> _LoadedLM:
    """Loads a causal model, in fp32 unless bf16 is asked for."""
    from lm_eval.models.huggingface import HFLM

    precision, dtype = ("bf16", torch.bfloat16) if model.precision == "bf16" else ("fp32", torch.float32)
    weights, tokenizer = loading.load_causal_model(model.model, model.trust_remote_code)
    weights.to(hardware.choose_device(model.device), dtype)
    lm = HFLM(weights, tokenizer=tokenizer, backend="causal", batch_size=_CAUSAL_BATCH)
    window = lm.max_length
    return _LoadedLM(lm, {"precision": precision}, window, lambda *pair: len(lm.tok_encode("".join(pair))) > window + 1)


@contextmanager
def _quiet_lm_eval() -> Iterator[None]:
    """Turn off logs, progress bars and download counting. `Harness.run` reports truncation once, at the end."""
    import datasets

    logger, had_bars = logging.getLogger("lm_eval"), datasets.is_progress_bar_enabled()
    level, silent = logger.level, partial(task_module.tqdm, disable=True)
    logger.setLevel(logging.CRITICAL)
    datasets.disable_progress_bars()
    try:
        with (
            loading.quiet_transformers(),
            warnings.catch_warnings(action="ignore"),
            patch.object(task_module, "tqdm", silent),
            patch.object(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False, create=True),
            patch.dict(os.environ, HF_UPDATE_DOWNLOAD_COUNTS="0", DISABLE_MULTIPROC="1"),
        ):
            yield
    finally:
        logger.setLevel(level)
        if had_bars:
            datasets.enable_progress_bars()
