"""The little of NVIDIA's and AMD's drivers that it takes to wait for another library's stream."""

import ctypes
import functools
from ctypes import byref, c_int, c_uint64, c_void_p
from pathlib import Path

from ._errors import TargetError

# DLPack's device types.
CPU, CUDA, CUDA_HOST, ROCM, ROCM_HOST, CUDA_MANAGED = 1, 2, 3, 10, 11, 13

_POINTER_ORDINAL = 9


class Driver:
    default_stream: int  # as DLPack and the driver both number it

    def __init__(self, library: ctypes.CDLL) -> None:
        self._library = library

    def call(self, function: str, *arguments: object) -> None:
        if status := getattr(self._library, function)(*arguments):
            raise TargetError(f"the GPU's driver failed in {function}, with error {status}")

    def wait(self, device: int, stream: int) -> None:
        raise NotImplementedError


class Cuda(Driver):
    default_stream = 1

    def owner(self, address: int) -> int:
        ordinal = c_int()
        self.call("cuPointerGetAttribute", byref(ordinal), _POINTER_ORDINAL, c_uint64(address))
        return ordinal.value

    def wait(self, device: int, stream: int) -> None:
        # A default stream is that of the current context, and this thread may have none.
        handle, context = c_int(), c_void_p()
        self.call("cuDeviceGet", byref(handle), device)
        self.call("cuDevicePrimaryCtxRetain", byref(context), handle)
        try:
            self.call("cuCtxPushCurrent_v2", context)
            try:
                self.call("cuStreamSynchronize", c_void_p(stream))
            finally:
                self.call("cuCtxPopCurrent_v2", byref(context))
        finally:
            self.call("cuDevicePrimaryCtxRelease_v2", handle)


class Hip(Driver):
    default_stream = 0

    def wait(self, device: int, stream: int) -> None:
        callers = c_int()
        self.call("hipGetDevice", byref(callers))
        self.call("hipSetDevice", device)
        try:
            self.call("hipStreamSynchronize", c_void_p(stream))
        finally:
            self.call("hipSetDevice", callers)


def _load(name: str, start: str) -> ctypes.CDLL | None:
    try:
        library = ctypes.CDLL(name)
    except OSError:
        return None
    return library if getattr(library, start)(0) == 0 else None


@functools.cache
def cuda() -> Cuda | None:
    library = _load("libcuda.so.1", "cuInit")
    return Cuda(library) if library else None


@functools.cache
def hip() -> Hip | None:
    # Wheels bring their own copy, and only the one in use knows the streams.
    with Path("/proc/self/maps").open(errors="surrogateescape") as maps:
        loaded = [line.split(maxsplit=5)[5].strip() for line in maps if "libamdhip64" in line]
    library = _load(loaded[0], "hipInit") if loaded else None
    return Hip(library) if library else None


def driver(device_type: int) -> Driver | None:
    """None where no driver runs, so that no stream can have work in it."""
    return hip() if device_type == ROCM else cuda()
