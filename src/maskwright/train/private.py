"""Steps with differential privacy (DP-SGD, Abadi et al. 2016). Opacus samples, clips, adds the noise and accounts."""

import secrets
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from opacus.accountants.utils import get_noise_multiplier
from opacus.grad_sample import GradSampleHooks
from opacus.optimizers import DPOptimizer
from opacus.utils.uniform_sampler import UniformWithReplacementSampler
from torch import Tensor

from maskwright.text.batches import batched
from maskwright.train.examples import Example

_CLIP = 0.1  # so low that every gradient is clipped, which suits Adam (Li et al. 2022)
_MICRO_BATCH_POSITIONS, _LEAST_POSITIONS = 1024, 32  # the second limits the rows, each of which has its own gradient


@dataclass(frozen=True)
class PrivatePlan:
    """What the guarantee rests on. All of it is fixed before training, and none of it comes from a real row."""

    steps: int
    sample_rate: float
    expected_batch_size: int
    noise_multiplier: float

    @classmethod
    def within(cls, epsilon: float, delta: float, steps: int, batch_size: int, records: int) -> "PrivatePlan":
        """Returns the plan with the least noise for this budget. `records` must be a noisy count."""
        rate = batch_size / records
        with warnings.catch_warnings(action="ignore"):  # Opacus warns of the orders of a bound that it then refines
            noise = get_noise_multiplier(
                target_epsilon=epsilon, target_delta=delta, sample_rate=rate, steps=steps, accountant="prv"
            )
        return cls(steps, rate, batch_size, noise)


class ClippedGradients:
    """Each step takes one example of each record in a Poisson sample. No seed fixes the sample or the noise."""

    def __init__(
        self,
        plan: PrivatePlan,
        records: Sequence[Any],
        example: Callable[[Any, np.random.Generator], Example],
        row_losses: Callable[[Any, Sequence[Example]], Tensor],
    ) -> None:
        """`row_losses` takes the model and some examples, and gives the loss of each."""
        self._plan, self._records, self._example, self._row_losses = plan, records, example, row_losses

    @contextmanager
    def attached(self, model: Any) -> Iterator[None]:
        weights = [weight for weight in model.parameters() if weight.requires_grad]
        self._optimiser = DPOptimizer(
            torch.optim.SGD(weights),  # it never steps: the loop's own optimiser takes the gradients
            noise_multiplier=self._plan.noise_multiplier,
            max_grad_norm=_CLIP,
            expected_batch_size=None,
            loss_reduction="sum",
            secure_mode=True,
        )
        hooks = GradSampleHooks(model, loss_reduction="sum", strict=False)
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Full backward hook")
                yield
        finally:
            hooks.cleanup()

    def compute(self, model: Any) -> None:
        optimiser, rng = self._optimiser, np.random.default_rng()
        examples = sorted((self._example(self._records[index], rng) for index in self._sample()), key=_positions)
        for weight in optimiser.params:
            weight.summed_grad = torch.zeros_like(weight)  # a sample may be empty
        for batch in batched(examples, _positions, _MICRO_BATCH_POSITIONS):
            self._row_losses(model, batch).sum().backward()
            for weight in optimiser.params:
                weight.grad_sample = weight.grad_sample.float()  # a norm in bf16 could be too low
            optimiser.clip_and_accumulate()
            for weight in optimiser.params:
                weight.grad_sample = None
        optimiser.generator = _secret_generator(optimiser.params[0].device)
        optimiser.add_noise()
        for weight in optimiser.params:
            weight.grad /= _CLIP * self._plan.expected_batch_size

    def _sample(self) -> list[int]:
        if not self._records:
            return []
        sampler = UniformWithReplacementSampler(
            num_samples=len(self._records), sample_rate=self._plan.sample_rate, generator=_secret_generator(), steps=1
        )
        return list(next(iter(sampler)))


def _positions(example: Example) -> int:
    return max(len(example["input_ids"]), _LEAST_POSITIONS)


def _secret_generator(device: torch.device | str = "cpu") -> torch.Generator:
    """Returns a generator for one use, since on a CPU torch takes only 32 bits of a seed."""
    return torch.Generator(device).manual_seed(secrets.randbits(63))
