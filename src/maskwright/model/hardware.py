"""Which device to use, which precisions it runs natively, and how much work fits on it."""

import ctypes
import gc
import os
import platform
from dataclasses import dataclass
from typing import Any

import torch

from maskwright.errors import OptionError

_IMPORTED_IN = os.getpid()
_MAX_GPU_TOKENS = 65_536  # a larger batch is no faster


@dataclass(frozen=True)
class GpuBatches:
    tokens: int  # in one pass through the layers
    head_rows: int  # positions in one call of the output head


def gpu_batches(device: torch.device, config: Any) -> GpuBatches | None:
    """Returns the sizes for a model on this card, or None on a CPU.

    They follow from the card's total memory and not from what is free, so that a run can be repeated.
    """
    if device.type != "cuda":
        return None
    memory = torch.cuda.get_device_properties(device).total_memory
    # In fp32, a token takes two copies of each layer's keys and values, and about 24 hidden states of activations.
    token_bytes = 4 * config.hidden_size * (4 * config.num_hidden_layers + 24)
    logit_bytes = 4 * config.vocab_size * 3  # picking holds up to three copies
    return GpuBatches(min(memory // 4 // token_bytes, _MAX_GPU_TOKENS), max(memory // 16 // logit_bytes, 1))


def limit_threads_after_fork() -> None:
    """Use one thread in a forked worker, which would otherwise wait for ever for its parent's OpenMP threads."""
    if os.getpid() != _IMPORTED_IN:
        torch.set_num_threads(1)


def choose_device(name: str) -> torch.device:
    if name == "auto":  # not mps, which has neither packing nor the cache, and has not been measured
        name = "cuda" if torch.cuda.is_available() else "cpu"
    device = torch.device(name)
    if (device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count()) or (
        device.type == "mps" and not torch.backends.mps.is_available()
    ):
        raise OptionError(f"This machine has no device {name!r} that torch can use. Use device 'auto' or 'cpu'.")
    return device


def is_out_of_memory(error: RuntimeError) -> bool:
    """Returns whether the device ran out of memory. On Apple's GPUs, that error has no class of its own."""
    return isinstance(error, torch.OutOfMemoryError) or "out of memory" in str(error)


def has_native_bf16(device: torch.device) -> bool:
    """Returns whether the device computes in bf16. torch's emulation on other CPUs is many times slower than fp32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return device.type == "cpu" and (torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported())


def has_native_int8() -> bool:
    """Returns whether the CPU has AVX2, without which oneDNN's int8 falls back on slow loops."""
    return bool(torch.cpu._is_avx2_supported())


def fastest_precision(device: torch.device) -> str:
    """Returns whichever of bf16 and fp32 is faster on this device."""
    # Recent Xeons rely on AMX for bf16. Where a virtual machine hides AMX, bf16 takes twice as long.
    flags: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)() if device.type == "cpu" else {}
    slowed = "Intel" in flags.get("cpu_name", "") and flags.get("avx512_fp16") and not flags.get("amx_bf16")
    return "bf16" if has_native_bf16(device) and not slowed else "fp32"


def fastest_products(device: torch.device) -> torch.autocast:
    """Returns a context in which fp32 weights multiply in bf16, on a device where that is faster."""
    return torch.autocast(device.type, torch.bfloat16, enabled=fastest_precision(device) == "bf16")


def has_bf16_vectors_only() -> bool:
    """Returns whether this CPU's bf16 is fast but not AMX, the only kind that torch's fused attention uses."""
    return fastest_precision(torch.device("cpu")) == "bf16" and not torch.cpu._is_amx_tile_supported()


def limit_kernel_caches() -> None:
    """oneDNN keeps code for the last 1,024 shapes of bf16 product, which in training take gigabytes.

    It reads these limits once, so call this before the first product.
    """
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "96")


def release_memory() -> None:
    """Returns the memory of models that are no longer used to the system. They have cycles, and glibc keeps it."""
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
