"""Other libraries' arrays and streams, on three simulated GPUs."""

import contextlib
import ctypes
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from ctypes import byref, c_double, c_int, c_size_t, c_void_p
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import tally
from tally import _drivers, _native

pytestmark = pytest.mark.skipif(os.environ.get("GPUSIM_GPUS") != "3", reason="it needs those GPUs")


def cuda(function: str, *arguments: object) -> None:
    assert getattr(ctypes.CDLL("libcuda.so.1"), function)(*arguments) == 0


def current_gpu() -> int | None:
    gpu = c_int()
    return None if ctypes.CDLL("libcuda.so.1").cuCtxGetDevice(byref(gpu)) else gpu.value


@contextlib.contextmanager
def using(gpu: int) -> Iterator[None]:
    context = c_void_p()
    cuda("cuInit", 0)
    cuda("cuDevicePrimaryCtxRetain", byref(context), gpu)
    cuda("cuCtxPushCurrent_v2", context)
    yield
    cuda("cuCtxPopCurrent_v2", byref(context))


class Memory:
    """One float64 on a GPU, at first 1, with a stream of its own."""

    def __init__(self, gpu: int, *, managed: bool = False) -> None:
        self.gpu, self.managed, self.address, self.stream = gpu, managed, c_void_p(), c_void_p()
        with using(gpu):
            allocate = "cuMemAllocManaged" if managed else "cuMemAlloc_v2"
            cuda(allocate, byref(self.address), c_size_t(8), 1)
            cuda("cuMemcpyHtoD_v2", self.address, byref(c_double(1)), c_size_t(8))
            cuda("cuStreamCreate", byref(self.stream), 1)
        self.layout = {"data": (self.address.value, False), "typestr": "<f8", "shape": (1,)}

    def write_later(self, value: float) -> None:
        cuda("cuMemcpyHtoDAsync_v2", self.address, byref(c_double(value)), c_size_t(8), self.stream)

    def interface(self, **fields: object) -> object:
        fields = {"version": 3, "stream": self.stream.value, **fields}
        return SimpleNamespace(__cuda_array_interface__={**self.layout, **fields})


class Tensor(Memory):
    """Exports itself as DLPack prescribes and, like PyTorch's, only on the current GPU."""

    @property
    def device(self) -> object:
        return self.gpu

    def __dlpack_device__(self) -> tuple[int, int]:
        return _drivers.CUDA_MANAGED if self.managed else _drivers.CUDA, self.gpu

    def __dlpack__(self, *, stream: int) -> object:
        if current_gpu() != self.gpu:
            raise BufferError("the tensor is not on the current device")
        event = c_void_p()
        cuda("cuEventCreate", byref(event), 0)
        cuda("cuEventRecord", event, self.stream)
        cuda("cuStreamWaitEvent", c_void_p(stream), event, 0)
        array = np.asarray(SimpleNamespace(__array_interface__={**self.layout, "version": 3}))
        return _native.label_tensor(array.__dlpack__(), self.__dlpack_device__())


class CupyArray(Tensor):
    @property
    def device(self) -> object:
        return using(self.gpu)


def total(x: object, y: object = 0, target: str = "auto") -> float:
    return tally.reduce("s = sum(x + y)", {"x": x, "y": y}, target=target)["s"]


def test_listing_the_targets_keeps_the_current_gpu() -> None:
    with using(1):
        assert tally.targets() == ["cpu", "gpu:0", "gpu:1", "gpu:2"]
        assert current_gpu() == 1


def test_a_call_runs_where_its_data_is() -> None:
    x = Memory(2).interface()
    with using(0):
        doubled = tally.map("2 * x", {"x": x})
        assert (doubled.__dlpack_device__(), doubled.to_numpy()[0]) == ((_drivers.CUDA, 2), 2)
        assert current_gpu() == 0
    with pytest.raises(tally.Error, match="on gpu:2"):
        total(x, target="gpu:0")
    with pytest.raises(tally.Error, match="one device"):
        total(x, Memory(1).interface())


def test_only_an_empty_array_may_have_no_address() -> None:
    assert total(Memory(1).interface(shape=(0,), data=(0, False))) == 0
    with pytest.raises(tally.Error, match="no address"):
        total(Memory(1).interface(data=(0, False)))


def test_a_call_waits_for_the_streams_that_its_arrays_name() -> None:
    x, y = Memory(1), Memory(1)
    assert total(x.interface(), y.interface()) == 2
    x.write_later(10)
    y.write_later(100)
    assert total(x.interface(stream=None), y.interface(stream=None)) == 2
    assert total(x.interface(), y.interface(stream=None)) == 11
    x.write_later(20)
    assert total(x.interface(), y.interface()) == 120
    x.write_later(30)
    assert total(x.interface(stream=None, version=2), y.interface(stream=None)) == 130


def test_outputs_and_points_are_waited_for_too() -> None:
    x, out = Memory(1), Memory(1)
    for _ in range(2):  # the first call may free workspace, which waits
        out.write_later(-1)
        tally.scan(x.interface(), out=out.interface())
        assert total(out.interface(), x.interface()) == 2
    x.write_later(np.nan)
    with pytest.raises(tally.Error, match="nan"):
        tally.hausdorff(x.interface(), [0, 1])


@pytest.mark.parametrize("kind", [Tensor, CupyArray])
def test_dlpack_from_a_gpu_that_is_not_current(
    monkeypatch: pytest.MonkeyPatch, kind: type[Tensor]
) -> None:
    if kind is Tensor:
        torch = SimpleNamespace(Tensor=Tensor, cuda=SimpleNamespace(device=using))
        monkeypatch.setitem(sys.modules, "torch", torch)
    x, unrelated = kind(2), Memory(2, managed=True)
    with using(0):
        assert total(x, x) == 2
        x.write_later(5)
        unrelated.write_later(7)
        assert total(x, x) == 10
        assert current_gpu() == 0
    assert c_double.from_address(unrelated.address.value).value == 1


def test_the_cpu_waits_for_managed_memory() -> None:
    x = CupyArray(1, managed=True)
    x.write_later(5)
    assert total(x, target="cpu") == 5


class Settings(ctypes.Structure):
    """The start of gpusim_settings."""

    _fields_ = (
        *((name, c_int) for name in ("gpus", "sms", "without_image", "unavailable")),
        ("reads_pageable", ctypes.c_bool),
        ("start_error", c_int),
        ("allocation_limit", ctypes.c_int64),
    )


def on_a_new_node(body: Callable[[Settings], None]) -> None:
    """Runs a function of this module in a process whose GPUs have not started."""
    code = f"import test_streams as t; t.{body.__name__}(t.settings())"
    subprocess.run([sys.executable, "-B", "-c", code], cwd=Path(__file__).parent, check=True)


def settings() -> Settings:
    node = ctypes.CDLL("libcuda.so.1").gpusim
    node.restype = c_void_p
    return Settings.from_address(node())


def label_outputs(node: Settings) -> None:
    node.without_image = 1
    x = Memory(2).interface()
    doubled = tally.map("2 * x", {"x": x})
    assert (doubled.__dlpack_device__(), doubled.to_numpy()[0]) == ((_drivers.CUDA, 2), 2)
    assert total(x, CupyArray(2), target="gpu:1") == 2
    empty = Memory(1).interface(shape=(0,), data=(0, False))
    assert tally.map("2 * x", {"x": empty}).__dlpack_device__() == (_drivers.CUDA, 1)


def test_outputs_have_cudas_number_where_tallys_differs() -> None:
    on_a_new_node(label_outputs)


def fall_back(node: Settings) -> None:
    managed, own = Tensor(0, managed=True), Memory(0).interface()
    with using(0):
        node.allocation_limit = 1
        assert total(managed) == 1
        with pytest.raises(tally.Error, match="could not start"):
            total(own)


def test_auto_reads_managed_memory_on_the_cpu_if_no_gpu_starts() -> None:
    on_a_new_node(fall_back)
