"""The second phase's models: the writer and its filter. They run in this process, or in each of Ray's workers."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from maskwright.config.model import ModelSettings
from maskwright.model.adapters import Adapter
from maskwright.synthesis.corpus import TextRow
from maskwright.synthesis.faults import Fault
from maskwright.synthesis.filtering import RealCorpus, RowFilter
from maskwright.synthesis.quotas import Draw
from maskwright.synthesis.record import WriterRecord
from maskwright.synthesis.settings import New

if TYPE_CHECKING:
    from maskwright.model.resources import Resources

Outcomes = Iterator[tuple[list[Draw], list[TextRow | Fault]]]


@dataclass(frozen=True)
class RowRequest:
    """All that a drawn row depends on. It has the adapter's files, since a worker may not see their folder."""

    settings: New
    record: WriterRecord
    files: Mapping[str, bytes]
    base: str  # the model that the adapter changes
    real: RealCorpus | None  # None under differential privacy

    @classmethod
    def for_folder(cls, folder: str, settings: New, real: RealCorpus | None) -> "RowRequest":
        record, adapter = WriterRecord.in_folder(folder), Adapter.at(folder)
        assert record
        assert adapter
        paths = (path for path in adapter.folder.iterdir() if path.name.endswith((".safetensors", "config.json")))
        return cls(settings, record, {path.name: path.read_bytes() for path in paths}, adapter.base, real)


class RowSource(Protocol):
    def describe(self) -> dict[str, Any]:
        """The entry `writer` among the meta file's models."""

    def stream(self, chunks: Iterator[list[Draw]]) -> Outcomes:
        """Each chunk in order, with the row or the fault of each draw."""


def load_writer(model: ModelSettings, folder: str) -> "Resources":
    """Returns the trained writer in a folder, with the device and the precision of `model`."""
    from maskwright.model.resources import Resources

    return Resources(_for_sampling(replace(model, model=folder, is_sensitive=True)))


def _for_sampling(model: ModelSettings) -> ModelSettings:
    """English runs in int8, whose rounding is small beside the noise of sampling."""
    return replace(model, speed="fast") if (model.speed, model.language) == ("balanced", "en") else model


class RowWriter:
    def __init__(self, model: ModelSettings, request: RowRequest) -> None:
        from maskwright.model.hardware import limit_kernel_caches, release_memory
        from maskwright.model.resources import Resources
        from maskwright.synthesis.fluency import Fluency
        from maskwright.synthesis.sampling import RowSampler

        settings, keywords = request.settings, request.real.keywords if request.real else None
        limit_kernel_caches()
        release_memory()  # of the training
        fluency = Fluency(Resources(_for_sampling(replace(model, model=request.base))).model)
        with tempfile.TemporaryDirectory(prefix="maskwright-") as folder:
            for name, content in request.files.items():
                Path(folder, name).write_bytes(content)
            resources = load_writer(model, folder)
            self.sampler = RowSampler(resources.model, request.record, keywords, fluency, settings)
        self._described = {"device": resources.model.device, "precision": resources.model.precision}
        self._filter = RowFilter(request.real, settings, resources, request.base)
        del resources  # it has the weights in fp32 too
        release_memory()

    def describe(self) -> dict[str, Any]:
        return self._described | self._filter.describe()

    def stream(self, chunks: Iterator[list[Draw]]) -> Outcomes:
        return ((chunk, self._outcomes(chunk)) for chunk in chunks)

    def _outcomes(self, draws: Sequence[Draw]) -> list[TextRow | Fault]:
        return self._filter.check(self.sampler.sample(draws, self._filter.fault_of))
