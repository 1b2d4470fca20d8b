"""Choosing a device, and working on it."""

import gc
import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from sentilab.errors import SentilabError

NAMES = ("auto", "cpu", "cuda", "mps")
ON_ZERO_GPU = os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")


def unavailable(kind: str) -> str | None:
    """Why this kind of device cannot be used here, or None if it can."""
    if kind == "cuda" and ON_ZERO_GPU:  # where torch says that there is always a GPU
        return "ZeroGPU only lends its GPU to training, when the device is auto"
    if kind == "cuda" and not torch.cuda.is_available():
        if torch.backends.cuda.is_built():
            return "PyTorch finds no NVIDIA GPU, or no driver that it can use"
        return "this PyTorch was built without CUDA"
    if kind == "mps" and not torch.backends.mps.is_available():
        return "MPS needs a Mac with Apple silicon"
    return None


def choose(name: str = "auto") -> torch.device:
    """The named device or, for `auto`, the first of CUDA, MPS and the CPU that is there."""
    if name == "auto":
        return next(torch.device(kind) for kind in ("cuda", "mps", "cpu") if not unavailable(kind))
    kind, _, index = name.partition(":")
    if kind not in NAMES[1:] or (index and not index.isdecimal()):
        raise SentilabError(f"There is no device {name!r}. Choose from {', '.join(NAMES)}.")
    if reason := unavailable(kind):
        raise SentilabError(f"The device {name!r} cannot be used: {reason}. Choose cpu or auto.")
    if kind == "cuda" and int(index or 0) >= torch.cuda.device_count():
        raise SentilabError(f"There is no {name!r} among {torch.cuda.device_count()} CUDA devices.")
    return torch.device(name)


def describe(device: torch.device) -> str:
    if device.type == "cuda":
        return f"{torch.cuda.get_device_name(device)} (CUDA)"
    return "Apple GPU (MPS)" if device.type == "mps" else device.type.upper()


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 on the CUDA devices that have it. Its range needs no loss scaling."""
    has_it = device.type == "cuda" and torch.cuda.get_device_capability(device) >= (8, 0)
    return torch.autocast("cuda" if has_it else "cpu", torch.bfloat16, enabled=has_it)


@contextmanager
def memory_guard(device: torch.device) -> Iterator[None]:
    """Turn running out of memory into advice, and give the memory back."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        signs = ("out of memory", "can't allocate memory")  # CUDA and MPS; the CPU
        if isinstance(error, RuntimeError) and not any(sign in str(error) for sign in signs):
            raise
        traceback.clear_frames(error.__traceback__)  # its frames hold the tensors
        gc.collect()
        if device.type in ("cuda", "mps"):
            getattr(torch, device.type).empty_cache()
        raise SentilabError(
            f"The {describe(device)} ran out of memory. "
            "Lower batch_size, choose a smaller model, or use another device."
        ) from None
