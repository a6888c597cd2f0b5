"""Which precision a model runs in: the fastest whose predictions agree with those in fp32."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import torch
from torch import Tensor

from maskwright.errors import MaskwrightWarning

B = TypeVar("B")

MAX_DIVERGENCE = 0.01  # mean KL divergence from fp32, in nats, at which a precision still agrees with it

CALIBRATION_TEXT = (
    "In March 2011, the council of St. Ives voted 9-4 to sell the old library (built in 1897) to a developer. "
    '"I never thought they\'d do it," said Maria, who runs the café next door. RESULTS: Blood pressure fell in 62% of '
    "those treated, and there were no serious side effects. He grabs the keys, runs downstairs and drives off!"
)
TEST_TEXT = (
    "The ferry left the harbour an hour late, and most of the passengers went below to get out of the wind. "
    "Dr. Okafor, who had 12 patients waiting on the island, read their notes again; two of them (both over 80) "
    'needed a new prescription. "Will we be there before dark?" a boy asked. Nobody knew, but the captain said '
    "that the weather was expected to improve by the evening."
)


def first_that_agrees(
    candidates: Sequence[str], build: Callable[[str], B], reference: Any, encode: Callable[[str], list[int]]
) -> tuple[str, B, bool]:
    """Returns the first precision that agrees with fp32, or else the last; its backbone; and whether it agrees.

    Warns of each that diverges.
    """
    for precision in candidates:
        backbone = build(precision)
        if precision == "int8":
            _predict(backbone, encode(CALIBRATION_TEXT))  # int8 layers calibrate on their first input
        if precision == "fp32" or (gap := _divergence(backbone, reference, encode(TEST_TEXT))) <= MAX_DIVERGENCE:
            return precision, backbone, True
        outcome = "a slower precision is used" if precision != candidates[-1] else "expect worse text than with 'auto'"
        message = f"In {precision} this model diverges from fp32 (KL {gap:.2g}), so {outcome}."
        warnings.warn(message, MaskwrightWarning, stacklevel=2)
    return precision, backbone, False


def _divergence(backbone: Any, reference: Any, tokens: list[int]) -> float:
    actual, expected = _predict(backbone, tokens), _predict(reference, tokens)
    return float(torch.nn.functional.kl_div(actual, expected, reduction="batchmean", log_target=True))


@torch.inference_mode()
def _predict(backbone: Any, tokens: list[int]) -> Tensor:
    """Returns log-probabilities for each token, from three copies that each mask every third token."""
    row = torch.tensor(tokens[: backbone.window])
    read = [torch.arange(first, len(row), 3) for first in range(3)]
    rows = [row.index_fill(0, positions, backbone.mask_id) for positions in read]
    return torch.cat(list(backbone.logits(rows, read, [{} for _ in rows]))).float().cpu().log_softmax(-1)
