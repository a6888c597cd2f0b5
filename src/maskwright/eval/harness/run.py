"""`harness`: lm-eval's tasks, on masked and causal models alike, with the same items for each."""

import json
import logging
import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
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
from maskwright.eval.harness import answers, tasks
from maskwright.integrations.lm_eval import MaskwrightLM
from maskwright.jobs.resumable import Progress
from maskwright.model import hardware, loading
from maskwright.tasks.score import cuts_note

_CAUSAL_BATCH = 4


@dataclass(frozen=True)
class Evaluation:
    model: str
    results: dict[str, Any]  # lm-eval's, without its samples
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
        """`options` are those of `score`, for the masked models."""
        with _hushed(), answers.opened(self.cache) as store:
            progress("Reading the tasks", 0, 0)
            manager = TaskManager()
            loaded = tasks.load_tasks(manager, self.names, self.data)
            leaves = tasks.leaves(loaded)
            for name, task in leaves.items():
                if getattr(task, "UNSAFE_CODE", False) or getattr(task, "MULTIMODAL", False):
                    raise OptionError(f"The task {name} runs what a model writes, or is not text. Use lm-eval itself.")
            samples = {n: tasks.sample(n, len(task.eval_docs), self.offset, self.limit) for n, task in leaves.items()}
            builders = [_masked if _is_masked(model) else _causal for model in models]  # a bad name fails here

            def evaluate(model: ModelSettings, build: Callable[..., "_Contestant"]) -> Evaluation:
                progress("loading", 0, 0)
                contestant = build(model, options)
                identity = {"model": model.model, "revision": loading.revision(model.model), **contestant.settings}
                kept = answers.Kept(contestant.model, identity | {"maskwright": __version__}, store, progress)
                results = lm_eval.simple_evaluate(
                    kept, tasks=loaded, samples=samples, task_manager=manager, bootstrap_iters=1000
                )
                asked = (r for task in leaves.values() for r in task.instances if r.request_type == "loglikelihood")
                notes = [cuts_note(sum(contestant.is_cut(*request.args) for request in asked), contestant.window)]
                notes += [f"Requests answered by an earlier run: {kept.resumed:,}."] * bool(kept.resumed)
                return Evaluation(model.model, results, self._items(results), list(filter(None, notes)))

            return list(map(evaluate, models, builders))

    def _items(self, results: dict[str, Any]) -> dict[tuple[str, str], list[Any]]:
        """Takes the samples out of the results, and puts the group's mean in."""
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
class _Contestant:
    model: Any
    settings: dict[str, Any]  # all else that its answers depend on
    window: int
    is_cut: Callable[[str, str], bool]


def _is_masked(model: ModelSettings) -> bool:
    config = loading.load_config(model.model, model.trust_remote_code)
    return loading.is_masked(config) or "AutoModelForMaskedLM" in getattr(config, "auto_map", ())


def _masked(model: ModelSettings, options: Mapping[str, Any]) -> _Contestant:
    loading_options = {name: value for name, value in asdict(model).items() if name not in ("speed", "pinned")}
    ours = MaskwrightLM(**loading_options, **options)
    settings = {"precision": ours._model.precision, **asdict(ScoreSettings(**options))}
    return _Contestant(ours, settings, ours._model.backbone.window, lambda *pair: ours._scorer.prepare(*pair).cut)


def _causal(model: ModelSettings, options: Mapping[str, Any]) -> _Contestant:
    """In fp32 unless bf16 is asked for."""
    from lm_eval.models.huggingface import HFLM

    model = replace(model, precision="bf16" if model.precision == "bf16" else "fp32")
    weights, tokenizer = loading.load_causal_model(model.model, model.trust_remote_code)
    weights.to(hardware.choose_device(model.device), torch.bfloat16 if model.precision == "bf16" else torch.float32)
    theirs = HFLM(weights, tokenizer=tokenizer, backend="causal", batch_size=_CAUSAL_BATCH)
    window = theirs.max_length
    return _Contestant(
        theirs, {"precision": model.precision}, window, lambda *pair: len(theirs.tok_encode("".join(pair))) > window + 1
    )


@contextmanager
def _hushed() -> Iterator[None]:
    """No logs or bars of lm-eval's, and no reports of use. Cuts are counted once, at the end."""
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
