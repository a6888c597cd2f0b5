"""What a policy sees after a pass, and what it decides."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor


@dataclass(frozen=True)
class Step:
    """What a policy sees after a pass. Tensors are [rows, slots] unless marked, with slots in order of position.

    A row is one window of one text. Rows with fewer slots are padded: there, `open` and `written` are both false.

    Attributes:
        number: The pass, from 1.
        position: Each slot's token position in its row.
        open: Slots that were masked in this pass, and now have a proposed token.
        written: Slots that hold a token from an earlier pass.
        confidence: Log-probability of the slot's best allowed token, from the last pass in which it was open.
        log_prob: Log-probability of the token proposed or written. It differs from `confidence` under sampling.
        noise: A seeded number between 0 and 1 for each slot, the same in every pass.
        origin: [rows]. Rows that were forked from the same window share a number.
        token: The token proposed or written.
        runner_up: The token that came second. Only the token beam asks for one; else it is `token`.
        runner_up_log_prob: Its log-probability, or minus infinity if there is none.
        fresh: Slots that this pass predicted. That is every open one, unless the last `Choice` had `predict`.
        candidates: [rows, slots, candidates]. The token, its runners-up, and then any that the slot offers.
        candidate_log_probs: Their log-probabilities, with minus infinity for padding.
    """

    number: int
    position: Tensor
    open: Tensor
    written: Tensor
    confidence: Tensor
    log_prob: Tensor
    noise: Tensor
    origin: Tensor
    token: Tensor
    runner_up: Tensor
    runner_up_log_prob: Tensor
    fresh: Tensor | bool = True
    candidates: Tensor | None = None
    candidate_log_probs: Tensor | None = None


@dataclass(frozen=True)
class Choice:
    """What a policy decides. A bare tensor stands for `Choice(commit)`.

    Attributes:
        commit: [rows, slots] bool. Open slots that keep their proposed token.
        remask: [rows, slots] bool. Written slots to mask again.
        parents: [new rows]. The row that each new row continues, to fork or drop rows as a beam does. `commit` and
            `remask` then describe the new rows. Of the rows with one origin, the best to finish is the result.
        runner_up: [rows, slots] bool. Slots whose token changes places with its runner-up.
        predict: [rows, slots] bool. The open slots that the next pass must predict. With the cache on, the others
            may keep their last proposal, which saves time. By default, all are predicted.
        rank: [rows, slots]. The index of the candidate that changes places with each slot's token.
    """

    commit: Tensor
    remask: Tensor | None = None
    parents: Tensor | None = None
    runner_up: Tensor | None = None
    predict: Tensor | None = None
    rank: Tensor | None = None


Policy = Callable[[Step], Tensor | Choice]
