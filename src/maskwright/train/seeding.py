"""Training seeds the global random generators, and puts the caller's back afterwards."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from maskwright.model.loading import quiet_transformers


@contextmanager
def no_side_effects() -> Iterator[None]:
    """Print nothing, and restore the generators of Python, numpy and torch. Seeding torch also seeds every GPU."""
    python, numpy = random.getstate(), np.random.get_state()
    try:
        with quiet_transformers(), torch.random.fork_rng(devices=range(torch.cuda.device_count())):
            yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed the weights that are initialised inside the block."""
    with no_side_effects():
        torch.manual_seed(seed)
        yield
