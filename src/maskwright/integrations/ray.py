"""`synth --ray`: this process reads, checks and writes the files, and workers on Ray Data write the chunks."""

import logging
import os
import pickle
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

from maskwright.config.checks import check_integer
from maskwright.config.model import ModelSettings
from maskwright.config.revisions import pinned_to
from maskwright.deidentification.replace.replacer import Replacer
from maskwright.errors import MaskwrightError, MaskwrightWarning, OptionError
from maskwright.integrations.cluster import connected
from maskwright.io.corpus import ParsedRow
from maskwright.io.rows import Row
from maskwright.jobs.executor import ChunkRequest
from maskwright.jobs.findings import Found
from maskwright.jobs.journal import Journal
from maskwright.jobs.resumable import Progress
from maskwright.jobs.summary import Summary
from maskwright.jobs.synth import SynthJob
from maskwright.synthesis.job import NewRowsJob
from maskwright.synthesis.settings import writes_new_rows
from maskwright.synthesis.writing import RowRequest, RowWriter

if TYPE_CHECKING:
    from maskwright.jobs.local import LocalExecutor

__all__ = ["synthesize"]

_CORES, _BYTES = 2, 3 << 30  # for each worker, unless their number is given
_RETRIES = 3  # Ray Data would retry for ever a chunk that kills its worker, for example by running out of memory
_CHUNKS_IN_FLIGHT = 512  # for each worker: 8 MB of text, and hours of work on a CPU

_Request = ChunkRequest | RowRequest


def synthesize(
    input: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    ray_address: str | None = None,
    workers: int | None = None,
    force: bool = False,
    progress: Progress | None = None,
    **options: Any,
) -> Summary:
    """As `maskwright.synthesize`, with one model in each of several workers.

    Args:
        ray_address: A cluster's, or "auto". Without it, a local one is started, unless Ray is connected already.
        workers: By default one for each GPU or, without any, one for every two cores.
    """
    count = None if workers is None else check_integer("workers", workers, 1)
    with ExitStack() as stack:

        def make_pool(model: ModelSettings, request: _Request) -> _WorkerPool:
            return _WorkerPool(stack.enter_context(connected(ray_address)), model, request, count)

        if writes_new_rows(options):
            return NewRowsJob(options, progress, make_pool).write(input, output, force)
        return SynthJob(None, options, progress, make_pool).write(input, output, force)


class _WorkerPool:
    journal: Journal | None = None  # a worker cannot save part of a chunk

    def __init__(self, ray: Any, model: ModelSettings, request: _Request, count: int | None) -> None:
        self._ray, self._request = ray, request
        with self._explain_ray_errors():
            self._count, self._each = _worker_resources(_usable_resources(ray, model.device), model.device, count)
        probe = ray.remote(max_calls=1, **self._each)(_capture).remote(partial(_describe, model, request))
        with self._explain_ray_errors():
            self._description: dict[str, Any] = _replay(ray.get(probe))
        self._model = model.pinned_by(self._description)  # for every worker, whatever its hardware and cache

    def describe(self) -> dict[str, Any]:
        return self._description

    def stream(self, chunks: Iterator[list[Any]]) -> Iterator[tuple[list[Any], Any]]:
        return self._spread("stream", chunks)

    def identify(self, chunks: Iterator[list[ParsedRow]]) -> Iterator[tuple[list[ParsedRow], Found]]:
        return self._spread("identify", chunks)

    def hide_with(self, replacer: Replacer) -> None:
        assert isinstance(self._request, ChunkRequest)
        self._request = replace(self._request, detection=None, replacer=replacer)

    def _spread(self, method: str, chunks: Iterator[list[Any]]) -> Iterator[tuple[list[Any], Any]]:
        """Have the workers call one of the local executor's methods."""
        while group := list(islice(chunks, _CHUNKS_IN_FLIGHT * self._count)):
            payloads = [{"chunk": pickle.dumps(list(map(_texts_only, chunk)))} for chunk in group]
            with self._explain_ray_errors():
                for chunk, done in zip(group, self._map(method, payloads), strict=True):
                    yield chunk, _replay(done["outcome"])

    @contextmanager
    def _explain_ray_errors(self) -> Iterator[None]:
        try:
            yield
        except self._ray.exceptions.RayError as error:
            cause = str(error).strip().rpartition("\n")[2].rstrip(".")
            raise MaskwrightError(f"Ray gave up: {cause}. Fix that, and run the same command to resume.") from error

    def _map(self, method: str, payloads: list[dict[str, bytes]]) -> Iterator[dict[str, bytes]]:
        data = self._ray.data
        context = data.DataContext.get_current().copy()
        context.execution_options.preserve_order, context.enable_progress_bars = True, False
        context.print_on_execution_start = False
        logging.getLogger("ray.data").setLevel(logging.CRITICAL)
        with data.DataContext.current(context):
            dataset = data.from_items(payloads, override_num_blocks=len(payloads)).map(
                _Worker,
                fn_constructor_args=(self._model, self._request, method),
                compute=data.ActorPoolStrategy(size=min(self._count, len(payloads))),
                max_restarts=_RETRIES,
                max_task_retries=_RETRIES,
                **self._each,
            )
        for batch in dataset.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
            yield from batch.to_pylist()


def _texts_only(item: Any) -> Any:
    """A row's other columns stay in this process."""
    return item._replace(row=Row("", {})) if isinstance(item, ParsedRow) else item


def _usable_resources(ray: Any, device: str) -> dict[str, float]:
    """The cluster's resources, without the GPUs that Ray counts although this build of torch cannot use them."""
    resources: dict[str, float] = ray.cluster_resources()
    if (
        device == "auto"
        and resources.get("GPU")
        and not ray.get(ray.remote(max_calls=1, num_gpus=1)(_has_cuda).remote())
    ):
        return resources | {"GPU": 0}
    return resources


def _worker_resources(resources: dict[str, float], device: str, count: int | None) -> tuple[int, dict[str, float]]:
    """The number of workers, and the cores and GPUs of each."""
    cores, gpus = int(resources.get("CPU", 0)), 0 if device == "cpu" else int(resources.get("GPU", 0))
    if device.startswith("cuda:"):
        raise OptionError(f"With --ray, each worker is given its GPU, so the device is 'cuda' and not {device!r}.")
    most = min(cores, gpus or cores)
    count = count or max(1, most if gpus else min(cores // _CORES, int(resources.get("memory", 0)) // _BYTES))
    if count > most:
        raise OptionError(f"The cluster has {cores} cores and {gpus} GPUs to use: too few for {count} workers.")
    return count, {"num_cpus": min(cores // count, _CORES), "num_gpus": min(gpus, 1)}


class _Worker:
    def __init__(self, model: ModelSettings, request: _Request, method: str) -> None:
        self._model, self._request, self._method = model, request, method
        self._executor: Any = None

    def __call__(self, payload: dict[str, bytes]) -> dict[str, bytes]:
        return {"outcome": _capture(partial(self._work, pickle.loads(payload["chunk"])))}

    def _work(self, chunk: list[Any]) -> Any:
        self._executor = self._executor or _load(self._model, self._request)
        return next(getattr(self._executor, self._method)(iter([chunk])))[1]


def _load(model: ModelSettings, request: _Request) -> "LocalExecutor | RowWriter":
    from maskwright.jobs.local import LocalExecutor

    with pinned_to(model.pinned_revisions):
        return RowWriter(model, request) if isinstance(request, RowRequest) else LocalExecutor(model, request)


def _describe(model: ModelSettings, request: _Request) -> dict[str, Any]:
    return _load(model, request).describe()


def _has_cuda() -> bool:
    import torch

    return torch.cuda.is_available()


def _capture(work: Callable[[], Any]) -> bytes:
    """Pickle a worker's result or `MaskwrightError`, and its warnings, for `_replay` in the main process."""
    with warnings.catch_warnings(record=True, action="always", category=MaskwrightWarning) as caught:
        try:
            result = work()
        except MaskwrightError as error:
            result = error
    return pickle.dumps((result, {str(found.message) for found in caught if found.category is MaskwrightWarning}))


def _replay(outcome: bytes) -> Any:
    result, messages = pickle.loads(outcome)
    for message in sorted(messages):
        warnings.warn(message, MaskwrightWarning, stacklevel=2)
    if isinstance(result, MaskwrightError):
        raise result
    return result
