"""A run under `torchrun`. Accelerate joins the processes; only the first writes the folder and prints."""

import os
from contextlib import AbstractContextManager, nullcontext
from datetime import timedelta
from typing import Any, TypeVar

T = TypeVar("T")

_TIMEOUT = timedelta(hours=48)  # the others wait while the first packs a corpus


def count() -> int:
    return int(os.environ.get("WORLD_SIZE", 1)) if "LOCAL_RANK" in os.environ else 1


def is_main() -> bool:
    return count() == 1 or not int(os.environ["RANK"])


def can_shard(device: str) -> bool:
    """Returns whether FSDP would work. Accelerate ignores it except on several GPUs."""
    return device == "cuda" and count() > 1


def join_group(on_cpu: bool) -> None:
    if count() > 1:
        _state(cpu=on_cpu, timeout=_TIMEOUT)


def first_before_others() -> AbstractContextManager[Any]:
    return _state().main_process_first() if count() > 1 else nullcontext()


def wait() -> None:
    if count() > 1:
        _state().wait_for_everyone()


def broadcast(value: T) -> T:
    """Returns the first process's value."""
    if count() == 1:
        return value
    from accelerate.utils import broadcast_object_list

    first: T = broadcast_object_list([value])[0]
    return first


def leave_group() -> None:
    if count() > 1:
        _state().destroy_process_group()


def _state(**options: Any) -> Any:
    from accelerate import PartialState

    return PartialState(**options)
