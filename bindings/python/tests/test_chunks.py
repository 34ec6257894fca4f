"""Accumulators, generators of chunks, and files that are read a part at a time."""

import concurrent.futures
import functools
import io
import multiprocessing
import pickle
import shutil
import subprocess
import sys
import tracemalloc
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import tally
from numpy.testing import assert_allclose, assert_array_equal
from tally import _chunks, _stored

X = np.random.default_rng(2).normal(1e6, 1, 300)
TEXT = """v = var(x); top = argmax(x); moment = sum(index(0) * x)
          by bin(x, 999998, 1000002, 4) { n = count() }; fullest = argmax(n)"""
STAGED = "q = quantile(x, 0.9); by bin(x, min(x), max(x), 5) { n = count() }"


def chunks() -> Iterator[dict[str, Any]]:
    yield {"x": []}
    for part in np.split(X, [7, 7, 200]):
        yield {"x": part}


def check(got: dict[str, Any]) -> None:
    counts = np.histogram(X, 4, (999998, 1000002))[0]
    assert_allclose([got["v"], got["moment"]], [X.var(), np.arange(300) @ X], rtol=1e-9)
    assert (got["top"], got["fullest"]) == (X.argmax(), counts.argmax())
    assert_array_equal(got["n"], counts)


def check_staged(got: tally.Result, x: Any = X) -> None:  # noqa: ANN401
    counts, edges = np.histogram(x, 5)
    assert got["q"] == np.quantile(x, 0.9, method="inverted_cdf")
    assert_array_equal(got["n"], counts)
    assert_array_equal(got.table("n").edges["x"], edges)


@pytest.fixture
def small_reads(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(_stored, "CHUNK_BYTES", 512)


def test_a_generator_acts_as_its_concatenation() -> None:
    check(tally.reduce(TEXT, chunks()))
    assert tally.reduce("n = count(); s = sum(x)", iter([])) == {"n": 0, "s": 0}
    grid = X.reshape(-1, 3)
    rows = [{"x": part} for part in np.split(grid, [30])]
    got = tally.reduce("m = max(x); at = argmax(x)", iter(rows), axis=0)
    assert_array_equal([got["m"], got["at"]], [grid.max(0), grid.argmax(0)])
    assert tally.reduce("at = argmax(x)", iter(rows)) == {"at": grid.argmax()}
    with pytest.raises(tally.Error, match="must reduce it"):
        tally.reduce("m = max(x)", iter(rows), axis=1)
    with pytest.raises(tally.Error, match="same extents"):
        tally.reduce("m = max(x)", iter([*rows, {"x": np.ones((1, 2))}]), axis=0)
    with pytest.raises(ZeroDivisionError):
        tally.reduce(TEXT, ({"x": [1 / n]} for n in (1, 0)))


def test_stages_need_chunks_that_can_be_read_again() -> None:
    check_staged(tally.reduce(STAGED, chunks))
    for text in STAGED, "m = median(x)":
        with pytest.raises(tally.Error, match="pass a function that makes the generator"):
            tally.reduce(text, chunks())
        with pytest.raises(tally.Error, match="all its data at once"):
            tally.Plan(text).accumulator()
    used_up = chunks()
    with pytest.raises(tally.Error, match="300 elements and then 0"):
        tally.reduce(STAGED, lambda: used_up)


def test_the_first_chunk_fixes_dtypes_and_which_columns_have_masks() -> None:
    parts = [{"x": [1, 2]}, {"x": [0.5]}]
    with pytest.raises(tally.Error, match="wider dtype"):
        tally.reduce("s = sum(x)", iter(parts))
    assert tally.Plan("s = sum(x)", {"x": float})(iter(parts)) == {"s": 3.5}

    text = "n = count(); s = sum(x); t = sum(y)"
    whole, holed = np.ma.MaskedArray([1, 2]), np.ma.MaskedArray([4, 8], [0, 1])
    total = (
        tally.Plan(text).accumulator().add({"x": whole, "y": whole}).add({"x": holed, "y": holed})
    )
    with pytest.raises(tally.Error, match="masked differently"):
        total.add([{"x": whole, "y": whole}, {"x": holed, "y": whole}])
    assert total.result() == {"n": 3, "s": 7, "t": 7}
    with pytest.raises(tally.Error, match="masked array in every chunk"):
        tally.reduce("s = sum(x)", iter([{"x": [1]}, {"x": holed}]))


def part_of_x(start: int, end: int = 100) -> tally.Accumulator:
    return tally.Plan(TEXT).accumulator().add({"x": X[start : start + end]}, start=start)


def test_an_accumulator_adds_pickles_and_merges() -> None:
    total = tally.Plan(TEXT).accumulator()
    assert total.result()["top"] is None
    for chunk in chunks():
        total = pickle.loads(pickle.dumps(total)).add(chunk)
        total.result()
    check(total.result())
    check(tally.Plan(TEXT).accumulator().merge(part_of_x(100, 200)).merge(part_of_x(0)).result())
    with pytest.raises(tally.Error, match="with `start`"):
        total.merge(part_of_x(0))
    with pytest.raises(tally.Error, match="different plans"):
        total.merge(tally.Plan("v = var(x)").accumulator().add({"x": X}, start=300))
    check(total.result())

    plan = tally.Plan("by bin(x, 0, top, 2) { n = count() }")
    one, two = (plan.accumulator(params={"top": top}).add({"x": [0.75]}) for top in (1.0, 2.0))
    assert one.merge(one).result()["n"].tolist() == [0, 2]
    with pytest.raises(tally.Error, match="parameter 'top'"):
        one.merge(two)


def test_accumulators_from_other_processes() -> None:
    with concurrent.futures.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        check(
            functools.reduce(tally.Accumulator.merge, pool.map(part_of_x, [200, 0, 100])).result()
        )


@pytest.mark.usefixtures("small_reads")
def test_dask() -> None:
    dask, array = pytest.importorskip("dask"), pytest.importorskip("dask.array")
    parts = map(dask.delayed(part_of_x), [0, 100, 200])
    check(functools.reduce(dask.delayed(tally.Accumulator.merge), parts).compute().result())
    check(tally.reduce(TEXT, {"x": array.from_array(X, 100)}))


@pytest.fixture(params=["h5py", "zarr"])
def store(request: pytest.FixtureRequest, tmp_path: Path) -> Iterator[Any]:
    library = pytest.importorskip(request.param)
    if request.param == "zarr":
        yield library.open_group(str(tmp_path / "data.zarr"), mode="w")
        return
    with library.File(tmp_path / "data.h5", "w") as file:
        yield file


@pytest.mark.usefixtures("small_reads")
def test_files_are_read_in_boxes(store: Any) -> None:  # noqa: ANN401
    u = X.reshape(3, 10, 10)
    records = np.rec.fromarrays([np.arange(300), X], names="id,x")
    for name, data, grain in ("x", X, (32,)), ("u", u, (2, 4, 4)), ("records", records, (32,)):
        store.create_dataset(name, data=np.asarray(data), chunks=grain)
    check(tally.reduce(TEXT, store))
    check(tally.reduce(TEXT, store["records"]))
    check_staged(tally.reduce(STAGED, store))
    check_staged(tally.reduce(STAGED, [store, {"x": X[:5]}]), np.append(X, X[:5]))

    columns = {"u": store["u"], "w": np.arange(10)}
    assert tally.reduce("p = argmax(u * w)", columns) == {"p": (u * columns["w"]).argmax()}
    got = tally.reduce("m = median(u); p = argmin(u)", store, axis=1)
    assert_array_equal(got["m"], np.quantile(u, 0.5, axis=1, method="inverted_cdf"))
    assert_array_equal(got["p"], u.argmin(1))
    got = tally.reduce("d = max(u[0, 1, 0] - u)", store, axis=2, ghost=(0, 1, 0))
    assert_array_equal(got["d"], np.diff(u, axis=1)[:, 1:].max(2))


def test_memory_is_bounded(store: Any, monkeypatch: pytest.MonkeyPatch) -> None:  # noqa: ANN401
    monkeypatch.setattr(_stored, "CHUNK_BYTES", 2**17)
    store.create_dataset("x", data=np.ones(2**19), chunks=(2**14,))
    store.create_dataset("unread", shape=(2**40,), dtype="f8", chunks=(2**14,))
    tracemalloc.start()
    got = tally.reduce("s = sum(x); t = sum(unread)", store, outputs="s")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert got == {"s": 2**19}
    assert peak < 2**20


@pytest.mark.usefixtures("small_reads")
@pytest.mark.filterwarnings("ignore")
def test_netcdf_keeps_its_masks_and_dimensions(tmp_path: Path) -> None:
    netcdf, xarray = pytest.importorskip("netCDF4"), pytest.importorskip("xarray")
    u, w = np.ma.masked_greater(X.reshape(30, 10), 1000001.5), np.arange(30.0)
    with netcdf.Dataset(tmp_path / "data.nc", "w") as file:
        file.createDimension("t", 30)
        file.createDimension("y", 10)
        file.createVariable("u", "f8", ("t", "y"), fill_value=-1.0)[:] = u
        file.createVariable("w", "f8", ("t",))[:] = w
        got = tally.reduce("s = sum(u * w); n = count()", file, axis="t")
    assert_allclose([got["s"], got["n"]], [(u.T * w).sum(1), u.count(0)])
    with xarray.open_dataset(tmp_path / "data.nc") as dataset:
        got = tally.reduce("s = sum(u * w where u > 0)", dataset, axis="y")
    assert_allclose(got["s"], u.sum(1) * w)


@pytest.mark.parametrize("terminal", [True, False])
def test_only_a_terminal_shows_progress(terminal: bool, monkeypatch: pytest.MonkeyPatch) -> None:
    pytest.importorskip("tqdm")
    screen = type("Screen", (io.StringIO,), {"isatty": lambda _: terminal})()
    monkeypatch.setattr(sys, "stderr", screen)
    tally.reduce(STAGED, chunks)
    assert not screen.getvalue()
    monkeypatch.setattr(_chunks, "_SECONDS_BEFORE_A_BAR", 0)
    tally.reduce(STAGED, chunks)
    assert ("pass 2" in screen.getvalue()) == terminal


def on_each_rank() -> None:
    from mpi4py import MPI

    comm = MPI.COMM_WORLD
    start, end = [(0, 120), (120, 120), (120, 300)][comm.rank]
    own = {"x": X[start:end] if end > start else []}
    check(tally.reduce(TEXT, own, comm=comm))
    check_staged(tally.reduce(STAGED, own, comm=comm))
    check_staged(tally.reduce(STAGED, lambda: [own], comm=comm))
    total = tally.Plan(TEXT).accumulator().add(own, start=start)
    check(total.result(comm=comm))
    check(total.result(comm=comm))
    mixed = [[1, 2], np.ma.MaskedArray([4.5, 9], [0, 1]), [True]][comm.rank]
    assert tally.reduce("s = sum(x)", {"x": mixed}, comm=comm) == {"s": 8.5}

    with pytest.raises(tally.Error, match="key 'k'"):
        tally.reduce("by k into 2 { m = median(k) }", {"k": [comm.rank]}, comm=comm)
    with pytest.raises(tally.Error, match="dtype"):
        tally.reduce("s = sum(x)", {"x": [1j] if comm.rank else [1]}, comm=comm)
    with pytest.raises(tally.Error, match="parameters differ"):
        tally.reduce("s = c * sum(x)", own, params={"c": comm.rank}, comm=comm)
    with pytest.raises(tally.Error, match="with `start`"):
        tally.Plan(TEXT).accumulator().add(own).result(comm=comm)

    # Arguments that are wrong on one rank alone.
    params: dict[str, Any] = {"c": None if comm.rank == 1 else 2}
    for text in "s = c * sum(x)", tally.Plan("s = c * sum(x)"):
        with pytest.raises(tally.Error, match="parameter 'c'"):
            tally.reduce(text, own, params=params, comm=comm)
        assert tally.reduce(text, {"x": [1]}, params={"c": 2}, comm=comm) == {"s": 6}
    records = np.ones(2, [("x", float)])
    for wrong, cause in ([], "0 keys"), ([0, 1, 1], "broadcast"):
        keys = wrong if comm.rank == 1 else [0, 1]
        with pytest.raises(tally.Error, match=cause):
            tally.reduce("s = sum(x)", records, by=keys, nkeys=2, comm=comm)
    assert list(tally.reduce("s = sum(x)", records, by=[1, 1], nkeys=2, comm=comm)["s"]) == [0, 6]


def test_three_ranks(monkeypatch: pytest.MonkeyPatch) -> None:
    pytest.importorskip("mpi4py")
    mpiexec = shutil.which("mpiexec") or pytest.skip("there is no mpiexec")
    settings = {"ALLOW_RUN_AS_ROOT": "1", "ALLOW_RUN_AS_ROOT_CONFIRM": "1", "MCA_pml": "ob1"}
    settings |= {"MCA_rmaps_base_oversubscribe": "1", "MCA_mpi_yield_when_idle": "1"}
    settings |= {"MCA_btl": "self,vader", "MCA_oob_tcp_if_include": "lo"}
    settings |= {"MCA_btl_vader_single_copy_mechanism": "none"}
    for name, value in settings.items():
        monkeypatch.setenv(f"OMPI_{name}", value)
    monkeypatch.setenv("PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe")
    command = [mpiexec, "-n", "3", sys.executable, "-m", "mpi4py", __file__]
    subprocess.run(command, check=True, timeout=120)


if __name__ == "__main__":
    on_each_rank()
