"""Device arrays, with emu's memory behind imitations of other libraries."""

import contextlib
import gc
import pickle
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
import on_gpu
import pytest
import tally
from numpy.testing import assert_allclose, assert_array_equal
from tally import _device, _drivers, _native

pytestmark = pytest.mark.skipif("emu" not in tally.targets(), reason="emu is not usable")

GRID = np.random.default_rng(6).normal(size=(6, 8))
CUDA, ROCM = (_drivers.CUDA, 0), (_drivers.ROCM, 0)


def upload(values: np.ndarray) -> np.ndarray:
    return _device.upload(values, _device.Place("emu", CUDA))


class Interface:
    """Speaks only __cuda_array_interface__."""

    def __init__(self, array: np.ndarray, **changes: object) -> None:
        self.array = array
        self.__cuda_array_interface__ = {**array.__array_interface__, **changes}


class Tensor:
    """Speaks only DLPack, from before its version 1."""

    def __init__(self, array: np.ndarray, device: tuple[int, int] = CUDA) -> None:
        self.array, self.device, self.streams = array, device, []

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.device

    def __dlpack__(self, *, stream: int) -> object:
        self.streams.append(stream)
        return _native.label_tensor(self.array.__dlpack__(), self.device)


Producer = Callable[[np.ndarray], object]
each_protocol = pytest.mark.parametrize("producer", [Interface, Tensor])


@each_protocol
def test_reductions(producer: Producer) -> None:
    x = upload(GRID)[::-1, 1::3].T
    host = GRID[::-1, 1::3].T
    columns = {"x": producer(x), "scalar": 2}
    got = tally.reduce("s = sum(scalar * x); p = argmax(x)", columns, target="emu")
    assert got == {"s": pytest.approx(2 * host.sum()), "p": host.argmax()}
    blocks = [{"x": producer(part)} for part in (x[:1], x[:0], x[1:])]
    assert tally.reduce("p = argmax(x)", blocks, target="emu") == {"p": host.argmax()}


@each_protocol
def test_tables_stay_on_the_device(producer: Producer) -> None:
    columns = {"x": producer(upload(GRID.astype("f4")))}
    rows = tally.reduce("s = sum(x)", columns, axis=1, target="emu")["s"]
    assert_allclose(rows.to_numpy(), GRID.astype("f4").sum(1, float))
    signs = tally.reduce("n = count()", columns, by="x > 0", nkeys=2, target="emu")["n"]
    assert signs.to_numpy().tolist() == [(GRID <= 0).sum(), (GRID > 0).sum()]
    text = "m = median(x); by bin(x, min(x), max(x), 3) { n = count() }"
    got = tally.reduce(text, {"x": producer(upload(GRID))}, target="emu")
    counts, edges = np.histogram(GRID, 3)
    assert got["m"] == np.quantile(GRID, 0.5, method="inverted_cdf")
    assert_array_equal(got["n"].to_numpy(), counts)
    assert_array_equal(got.table("n").edges["x"], edges)
    parts = [{"x": producer(upload(part))} for part in np.split(GRID, [2])]
    in_chunks = tally.reduce(text, lambda: parts, target="emu")
    assert (in_chunks["m"], in_chunks["n"].tolist()) == (got["m"], counts.tolist())


@each_protocol
def test_steps_stay_on_the_device(producer: Producer) -> None:
    x = producer(upload(GRID))
    doubled = tally.map("2 * x", {"x": x}, target="emu")
    assert_array_equal(doubled.to_numpy(), 2 * GRID)
    assert_allclose(tally.scan(doubled, axis=0, target="emu").to_numpy(), 2 * GRID.cumsum(0))
    found = tally.find_all("x > 1", {"x": x}, target="emu")
    assert_array_equal(found.to_numpy(), np.flatnonzero(GRID > 1), strict=True)
    assert tally.find_all("x > 99", {"x": x}, target="emu").to_numpy().shape == (0,)
    assert tally.find_first("x > 1", {"x": x}, target="emu") == np.flatnonzero(GRID > 1)[0]

    assert tally.map("c", {"c": 1.5}, out=x, target="emu") is x
    assert tally.reduce("s = sum(x)", {"x": x}, target="emu") == {"s": 1.5 * GRID.size}
    with pytest.raises(tally.Error, match="same device"):
        tally.map("x", {"x": x}, out=np.empty_like(GRID), target="emu")
    with pytest.raises(tally.Error, match="on a device"):
        tally.scan(GRID, out=x, target="emu")


def distances(points: object) -> tally.DeviceArray:
    return tally.hausdorff(points, Interface(upload(np.int32([0, 2, 6]))), target="emu")


def test_an_output_speaks_both_protocols() -> None:
    out = distances(Interface(upload(GRID)[:, :2]))
    expected = tally.hausdorff(GRID[:, :2], [0, 2, 6], target="cpu")
    assert (out.shape, out.dtype, out.__dlpack_device__()) == ((2, 2), np.float64, CUDA)
    assert_array_equal(out.to_numpy(), expected)

    class Relay:
        __cuda_array_interface__ = out.__cuda_array_interface__

    assert tally.reduce("m = max(x)", {"x": Relay()}, target="emu") == {"m": expected.max()}

    # NumPy is a real consumer of DLPack, and emu's memory happens to be readable.
    class OnHost:
        def __dlpack_device__(self) -> tuple[int, int]:
            return _drivers.CPU, 0

        def __dlpack__(self, **options: Any) -> object:  # noqa: ANN401
            return _native.label_tensor(out.__dlpack__(**options), (_drivers.CPU, 0))

    assert_array_equal(np.from_dlpack(OnHost()), expected)
    for refused in np.asarray, pickle.dumps, lambda array: array.__dlpack__(dl_device=(1, 0)):
        with pytest.raises((TypeError, BufferError), match="to_numpy"):
            refused(out)


def test_an_output_on_amd_has_no_cuda_interface() -> None:
    points = Tensor(upload(GRID[:, 0]), ROCM)
    out = tally.hausdorff(points, [0, 6], target="emu")
    assert (points.streams, out.__dlpack_device__()) == ([0], ROCM)
    assert not hasattr(out, "__cuda_array_interface__")


def test_a_capsule_keeps_the_memory_and_a_call_does_not() -> None:
    array = upload(GRID[:, 0])
    points = weakref.ref(array)
    out = distances(Tensor(array))
    memory, capsule = weakref.ref(out._array), out.__dlpack__()
    del array, out
    gc.collect()
    assert points() is None
    assert memory() is not None
    del capsule
    assert memory() is None


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.1.0", reason="NumPy lacks DLPack 1")
def test_versioned_dlpack() -> None:
    class Versioned(Tensor):
        def __dlpack__(self, *, stream: int, max_version: tuple[int, int]) -> object:
            return self.array.__dlpack__(max_version=max_version)

    array = upload(GRID).T
    array.flags.writeable = False
    assert (
        tally.reduce("p = argmin(x)", {"x": Versioned(array)}, target="emu")["p"] == GRID.T.argmin()
    )
    with pytest.raises(tally.Error, match="read-only"):
        tally.map("1", {}, out=Versioned(array), target="emu")


def test_managed_memory_serves_the_cpu_too() -> None:
    x = {"x": Tensor(GRID, (_drivers.CUDA_MANAGED, 0))}
    for target in "cpu", "emu":
        assert tally.reduce("m = max(x)", x, target=target) == {"m": GRID.max()}


def test_refusals() -> None:
    x = upload(GRID)
    for columns, target, message in [
        ({"x": Interface(x)}, "cpu", "cpu cannot read"),
        ({"x": Interface(x)}, "gpu:99,cpu", "fell back from gpu:99"),
        ({"x": Interface(x), "y": GRID}, "emu", "'y' is in host memory"),
        ({"x": Interface(x), "y": Tensor(x, (_drivers.CUDA, 1))}, "emu", "one device"),
        ({"x": Interface(x, typestr=">f8")}, "emu", "convert it"),
        ({"x": Interface(x, typestr="|O8")}, "emu", "real numbers"),
        ({"x": Interface(x, mask=x)}, "emu", "mask"),
        ({"x": Interface(x, stream=0)}, "emu", "stream 0"),
        ({"x": Tensor(x.view("f2"))}, "emu", "convert it"),
        ({"x": Tensor(x.view("c8"))}, "emu", "cannot read"),
        ({"x": Tensor(x, (8, 0))}, "emu", "kind of device"),
    ]:
        with pytest.raises(tally.Error, match=message):
            tally.reduce(f"s = sum({' + '.join(columns)})", columns, target=target)


def test_the_check_for_real_gpus_is_sound(monkeypatch: pytest.MonkeyPatch) -> None:
    def download(array: Any) -> np.ndarray:  # noqa: ANN401
        return array.to_numpy() if isinstance(array, tally.DeviceArray) else np.array(array)

    monkeypatch.setenv("TALLY_TARGET", "emu")
    on_gpu.check(on_gpu.Library("emu", upload, download, contextlib.nullcontext), rows=3)


@each_protocol
def test_array_parameters(producer: Producer) -> None:
    rows = np.array([5, 0, 3])
    for table in producer(upload(GRID).T), GRID.T:
        for i in producer(upload(rows)), rows:
            got = tally.reduce("s = sum(t[2, i])", {"i": i}, params={"t": table}, target="emu")
            assert got == {"s": pytest.approx(GRID[rows, 2].sum())}
    with pytest.raises(tally.Error, match="device memory"):
        tally.reduce("s = sum(t[i])", {"i": 0}, params={"t": producer(upload(rows))}, target="cpu")
