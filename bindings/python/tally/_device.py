"""Arrays in a device's memory: those of other libraries, and Tally's own outputs."""

from __future__ import annotations

import math
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _drivers, _native
from ._errors import ArgumentError, ArgumentTypeError, TargetError

Array: TypeAlias = NDArray[Any]
Device: TypeAlias = tuple[int, int]  # DLPack's type and number

_DLPACK_KINDS = {0: "i", 1: "u", 2: "f", 6: "b"}
_NOWHERE = 256  # an aligned address for an empty array


class Place(NamedTuple):
    """A device, by Tally's name and by DLPack's."""

    target: str
    device: Device


class Remote(np.ndarray[Any, np.dtype[Any]]):
    """Device memory as a NumPy array, to be sliced and reshaped but never read."""

    location: Device
    wait: _drivers.Wait  # the extension reads this

    def __array_finalize__(self, parent: Any) -> None:  # noqa: ANN401
        self.location = getattr(parent, "location", (0, 0))
        self.wait = getattr(parent, "wait", _drivers.WAIT_DEVICE)

    def __repr__(self) -> str:  # a debugger or a traceback would otherwise read it
        return f"Remote(shape={self.shape}, dtype={self.dtype})"

    __str__ = __repr__


def _remote(
    interface: dict[str, Any], device: Device, wait: _drivers.Wait, owner: object
) -> Remote:
    if not interface["data"][0]:
        if math.prod(interface["shape"]):
            raise ArgumentError("an array on a device has elements but no address")
        # NumPy would take the holder for a scalar.
        interface = {**interface, "data": (_NOWHERE, interface["data"][1])}
    holder = SimpleNamespace(__array_interface__={**interface, "version": 3}, owner=owner)
    array = np.asarray(holder).view(Remote)
    array.location, array.wait = device, wait
    return array


class DeviceArray:
    """An output in a device's memory, packed in C order and complete when it is returned.

    CuPy, PyTorch and others take it without a copy, through DLPack or __cuda_array_interface__.
    """

    __module__ = "tally"

    def __init__(self, array: Remote, target: str) -> None:
        array.wait = _drivers.WAIT_DEVICE  # any library may take it, and queue work on it
        self._array = array
        self._target = target

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._array.shape)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._array.dtype

    def to_numpy(self) -> Array:
        """A copy in host memory."""
        copy = np.empty(self.shape, self.dtype)
        _native.copy(self._target, copy, self._array, copy.nbytes, False)
        return copy

    def __repr__(self) -> str:
        return f"DeviceArray(shape={self.shape}, dtype={self.dtype}, target={self._target!r})"

    def __array__(self, dtype: object = None, copy: object = None) -> Array:
        raise ArgumentTypeError("this array is on a device; to_numpy() copies it to the host")

    def __reduce__(self) -> str:
        raise ArgumentTypeError("an array on a device cannot be pickled; use to_numpy()")

    def __dlpack_device__(self) -> Device:
        return self._array.location

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: object = None,
        dl_device: Device | None = None,
        copy: bool | None = None,
    ) -> object:
        if copy or (dl_device is not None and tuple(dl_device) != self._array.location):
            raise BufferError("a DeviceArray is exported only in place; to_numpy() copies it")
        return _native.label_tensor(self._array.__dlpack__(), self._array.location)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        if self._array.location[0] != _drivers.CUDA:
            raise AttributeError("only an array on an NVIDIA GPU has __cuda_array_interface__")
        return {
            "version": 3,
            "shape": self.shape,
            "typestr": self.dtype.str,
            "data": (self._array.ctypes.data if self._array.size else 0, False),
            "strides": None,
            "stream": None,
        }


def _from_dlpack(value: Any, device: Device, what: str) -> Remote:  # noqa: ANN401
    # The producer makes this stream wait for its own, and the call then waits for this one.
    stream = _drivers.default_stream(device[0])
    with _drivers.device_of(value):
        try:
            capsule = value.__dlpack__(stream=stream, max_version=(1, 0))
        except TypeError:  # a producer from before DLPack 1
            capsule = value.__dlpack__(stream=stream)
    address, (code, bits, lanes), shape, strides, read_only = _native.read_tensor(capsule)
    if code not in _DLPACK_KINDS or bits not in (8, 16, 32, 64) or lanes != 1:
        raise ArgumentTypeError(
            f"{what} has a type that Tally cannot read (DLPack code {code}, {lanes} x {bits} bits)"
        )
    interface = {
        "data": (address, read_only),
        "typestr": np.dtype(f"{_DLPACK_KINDS[code]}{bits // 8}").str,
        "shape": shape,
        "strides": strides and tuple(stride * (bits // 8) for stride in strides),
    }
    return _remote(interface, device, _drivers.wait_stream(stream), capsule)


def _from_cuda_interface(value: object, interface: dict[str, Any], what: str) -> Remote:
    address, stream = interface["data"][0], interface.get("stream")
    if interface.get("mask") is not None:
        raise ArgumentTypeError(f"{what} has a mask; pass that as a column, for a `where` line")
    if np.dtype(interface["typestr"]).kind not in "biuf":
        raise ArgumentTypeError(f"{what} has the type {interface['typestr']}, and not real numbers")
    if stream == 0:
        raise ArgumentError(f"{what} names stream 0, which __cuda_array_interface__ forbids")
    if stream is not None:
        wait = _drivers.wait_stream(stream)
    else:  # before its version 3, the protocol says nothing of streams
        wait = _drivers.WAIT_NONE if interface.get("version", 0) >= 3 else _drivers.WAIT_DEVICE
    plain = {key: interface.get(key) for key in ("data", "typestr", "shape", "strides")}
    return _remote(plain, (_drivers.CUDA, _drivers.cuda_ordinal(address, 0)), wait, value)


def adopt(value: Any, what: str) -> Remote | None:  # noqa: ANN401
    """Describes a device array, which may still be being written. None if it is not one."""
    if isinstance(value, DeviceArray):
        return value._array
    if hasattr(value, "__dlpack_device__"):
        kind, number = map(int, value.__dlpack_device__())
        if kind in (_drivers.CPU, _drivers.CUDA_HOST, _drivers.ROCM_HOST):
            return None
        if kind not in (_drivers.CUDA, _drivers.CUDA_MANAGED, _drivers.ROCM):
            raise TargetError(
                f"{what} is on a kind of device that Tally cannot use (DLPack {kind})"
            )
        return _from_dlpack(value, (kind, number), what)
    interface = getattr(value, "__cuda_array_interface__", None)
    return None if interface is None else _from_cuda_interface(value, interface, what)


def find_place(arrays: list[Array], target: str) -> Place | None:
    """Where a call on these arrays runs. None if the host can read them all."""
    remote = [array for array in arrays if isinstance(array, Remote)]
    if not remote:
        return None
    name, fallback, _ = _native.describe(target, True)
    if name == "cpu":
        if all(array.location[0] == _drivers.CUDA_MANAGED for array in remote):
            _native.wait()
            return None
        reason = f"; it fell back from {fallback}" if fallback else ""
        raise TargetError(f"the arrays are in device memory, which cpu cannot read{reason}")
    # An empty array may have no address, and so no known device.
    remote = [array for array in remote if array.size] or remote[:1]
    locations = {array.location for array in remote}
    devices = {(_drivers.ROCM if k == _drivers.ROCM else _drivers.CUDA, n) for k, n in locations}
    if len(devices) > 1:
        raise ArgumentError("the arrays of one call must be on one device")
    device = devices.pop()
    if name == "emu":
        if _drivers.is_loaded():
            raise TargetError("the arrays are in the memory of a GPU, which emu cannot read")
        return Place(name, device)
    # CUDA and HIP may number the GPUs otherwise than Tally does.
    number = _native.locate(target, remote[0].ctypes.data)
    owner = f"gpu:{number if number >= 0 else device[1]}"
    if ":" in target and name != owner:
        raise TargetError(f"the arrays are on {owner}, and the target is {name}")
    return Place(owner, device)


def empty(shape: tuple[int, ...], dtype: DTypeLike, place: Place | None) -> Array:
    if place is None:
        return np.empty(shape, dtype)
    address, owner = _native.allocate(place.target, math.prod(shape) * np.dtype(dtype).itemsize)
    interface = {"data": (address, False), "typestr": np.dtype(dtype).str, "shape": shape}
    kind, number = place.device
    if kind == _drivers.CUDA:  # an empty input tells nothing of where the call runs
        number = _drivers.cuda_ordinal(address, number)
    return _remote(interface, (kind, number), _drivers.WAIT_NONE, owner)


def upload(array: Array, place: Place) -> Array:
    copy = empty(array.shape, array.dtype, place)
    _native.copy(place.target, copy, np.ascontiguousarray(array), array.nbytes, True)
    return copy


def publish(array: Array, place: Place | None) -> Any:  # noqa: ANN401
    """An output as the caller gets it."""
    return DeviceArray(array, place.target) if place and isinstance(array, Remote) else array
