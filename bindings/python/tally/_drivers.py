"""What other libraries' device arrays tell of their GPUs and streams."""

import contextlib
import ctypes
import functools
import os
import sys
from pathlib import Path
from typing import Any, TypeAlias

# DLPack's device types.
CPU, CUDA, CUDA_HOST, ROCM, ROCM_HOST, CUDA_MANAGED = 1, 2, 3, 10, 11, 13

_POINTER_ORDINAL = 9  # of CUpointer_attribute

# The work that must end before an array is touched: a tally_wait, and its stream.
Wait: TypeAlias = tuple[int, int]
WAIT_DEVICE: Wait = (0, 0)
WAIT_NONE: Wait = (2, 0)


def wait_stream(stream: int) -> Wait:
    return 1, stream


def default_stream(device_type: int) -> int:
    """As DLPack and the driver both number it."""
    return 0 if device_type == ROCM else 1


def is_loaded() -> bool:
    """Whether this process could hold memory on a real GPU."""
    maps = Path("/proc/self/maps").read_bytes()
    return b"/libcuda.so" in maps or b"/libamdhip64" in maps


@functools.cache
def _cuda() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1", os.RTLD_NOLOAD)


def cuda_ordinal(address: int, otherwise: int) -> int:
    """CUDA's number for the GPU that owns this memory. DLPack uses it, and Tally's may differ."""
    ordinal = ctypes.c_int()
    try:
        ask = _cuda().cuPointerGetAttribute
    except OSError:
        return otherwise
    failed = ask(ctypes.byref(ordinal), _POINTER_ORDINAL, ctypes.c_uint64(address))
    return otherwise if failed or ordinal.value < 0 else ordinal.value


def device_of(array: Any) -> contextlib.AbstractContextManager[object]:  # noqa: ANN401
    """Makes the array's GPU current in its own library, which exports it on that GPU's stream."""
    torch = sys.modules.get("torch")
    is_tensor = torch is not None and isinstance(array, torch.Tensor)
    device = (
        torch.cuda.device(array.device) if torch and is_tensor else getattr(array, "device", None)
    )
    if isinstance(device, contextlib.AbstractContextManager):  # as CuPy's is
        return device
    return contextlib.nullcontext()
