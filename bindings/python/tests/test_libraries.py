"""The arrays of other libraries. A test is skipped if its library is not installed."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import tally
from numpy.testing import assert_allclose, assert_array_equal

RNG = np.random.default_rng(6)


def library(name: str) -> Any:  # noqa: ANN401
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return pytest.importorskip(name)


# ---- xarray --------------------------------------------------------------------------------------


@pytest.fixture
def field() -> Any:  # noqa: ANN401
    variables = {"u": (("y", "x"), [[0.0, 1.0], [2.0, 3.0]]), "dy": ("y", [1.0, 10.0])}
    return library("xarray").Dataset(variables, {"x": [5.0, 7.0]})


def test_xarray_aligns_by_name(field: Any) -> None:  # noqa: ANN401
    for columns in field, dict(field), {"u": field.u.T, "dy": field.dy.variable}:
        assert tally.reduce("s = sum(u * dy)", columns) == {"s": 51}
    assert tally.reduce("s = sum(u * dy)", [field, field.transpose()]) == {"s": 102}
    assert tally.reduce("s = sum(u * x)", field) == {"s": 38}
    assert tally.reduce("s = sum(u - t)", {"u": field.u, "t": field.u.T}, axis=0)["s"].tolist() == [
        0,
        0,
    ]
    assert_array_equal(tally.map("u * dy", field), field.u * field.dy)
    assert tally.find_all("dy > 5 and u >= 0", field).tolist() == [2, 3]
    key = (field.dy > 5).astype(int)
    assert tally.reduce("s = sum(u)", field, by=key, nkeys=2)["s"].tolist() == [1, 5]


def test_xarray_axes_by_name() -> None:
    xarray = library("xarray")
    u = xarray.DataArray(RNG.normal(size=(3, 3, 3)), dims=("t", "y", "x"))
    w = xarray.DataArray(RNG.random((3, 3)), dims=("x", "t"))
    got = tally.reduce("m = mean(u, w)", {"w": w, "u": u}, axis=("t", "x"))
    assert_allclose(got["m"], u.weighted(w).mean(("t", "x")))
    with pytest.raises(IndexError, match="'z'"):
        tally.reduce("m = mean(u)", {"u": u}, axis="z")


def test_xarray_variables_are_not_repeated_along_those_of_others(field: Any) -> None:  # noqa: ANN401
    assert tally.reduce("s = sum(dy); n = count()", field) == {"s": 11, "n": 2}
    assert tally.reduce("s = sum(u); top = max(dy)", field) == {"s": 6, "top": 10}
    assert tally.reduce("s = sum(u); h = sum(dy)", field, axis="y")["h"].tolist() == [11, 11]
    with pytest.raises(tally.Error, match=r"sum\(\) of dy would take each element 2 times.*'x'"):
        tally.reduce("m = sum(u * dy) / sum(dy)", field)


def test_xarray_labels_must_agree(field: Any) -> None:  # noqa: ANN401
    with pytest.raises(tally.Error, match="different indexes"):
        tally.reduce("s = sum(a * b)", {"a": field.u, "b": field.u.isel(x=[1, 0])})
    series = field.x.to_series()
    assert tally.reduce("s = sum(u * b)", {"u": field.u, "b": series}) == {"s": 38}
    with pytest.raises(tally.Error, match="different indexes"):
        tally.reduce("s = sum(u * b)", {"u": field.u, "b": series[::-1]})
    with pytest.raises(tally.Error, match="dimension 'y' has 2 elements"):
        tally.reduce("s = sum(u * dy)", {"u": field.u, "dy": field.dy[:1]})


# ---- pandas --------------------------------------------------------------------------------------


def test_pandas_indexes_must_agree() -> None:
    pandas = library("pandas")
    a, b = pandas.Series([1.0, 2.0, 3.0]), pandas.Series([1, 0, 0], index=[2, 1, 0])
    for call in (
        lambda: tally.reduce("s = sum(a * b)", {"a": a, "b": b}),
        lambda: tally.reduce("s = sum(a)", {"a": a}, by=b, nkeys=2),
        lambda: tally.reduce("s = sum(a)", a.to_frame("a"), by=b, nkeys=2),
        lambda: tally.map("a * b", {"a": a, "b": b}),
    ):
        with pytest.raises(tally.Error, match="different indexes; align them"):
            call()
    assert tally.reduce("s = sum(a * b)", {"a": a, "b": b.sort_index()}) == {"s": 3}
    assert tally.reduce("s = sum(a)", {"a": a, "b": b}) == {"s": 6}


def test_pandas_frames_with_strings_and_missing_values() -> None:
    pandas = library("pandas")
    frame = pandas.DataFrame({"x": [1.0, 2.0, 4.0], "name": list("abc"), "Y(H2)": 0.5, 3: 1})
    frame["k"] = pandas.array([2**60 + 1, None, 1], "Int64")
    assert tally.reduce("s = sum(x); n = count()", frame) == {"s": 7, "n": 3}
    assert tally.reduce("n = count()", frame[["x", "name"]]) == {"n": 3}
    assert tally.reduce("s = sum(k); low = min(k)", frame) == {"s": 2**60 + 2, "low": 1}


# ---- Files ---------------------------------------------------------------------------------------


def test_netcdf_fill_values_are_left_out(tmp_path: Path) -> None:
    with library("netCDF4").Dataset(tmp_path / "t.nc", "w") as file:
        file.createDimension("y", 2)
        file.createDimension("x", 2)
        t = file.createVariable("t", "f4", ("y", "x"), fill_value=-999)
        t.units = "K"
        t[0], t[1, 0] = [1, 2], 4
        file.createVariable("dy", "f8", ("y",))[:] = [1, 10]
        for columns in file, file.variables, {"t": t}, {"t": t[:]}:
            assert tally.reduce("s = sum(t); n = count()", columns) == {"s": 7, "n": 3}
        assert tally.reduce("s = sum(t * dy)", file) == {"s": 43}
        assert tally.reduce("n = count()", {"t": t}) == {"n": 3}
        assert tally.scan(t).tolist() == [[1, 3], [4, None]]


def test_hdf5_columns_are_loaded_only_if_they_are_read(tmp_path: Path) -> None:
    with library("h5py").File(tmp_path / "t.h5", "w") as file:
        file["x"] = [1.0, 2.0, 3.0]
        file["title"] = "a run"
        file.create_group("meta")
        file.create_dataset("huge", (2**50,), "f8", chunks=(1024,))
        for columns in file, dict(file):
            assert tally.reduce("s = sum(x)", columns) == {"s": 6}
            assert tally.reduce("s = sum(x); h = sum(huge)", columns, outputs="s") == {"s": 6}
        assert tally.Plan("h = sum(huge)", file).outputs == {"h": "real"}


# ---- Units ---------------------------------------------------------------------------------------


@pytest.fixture(params=["unyt", "pint", "astropy.units"])
def quantity(request: pytest.FixtureRequest) -> Any:  # noqa: ANN401
    module = library(request.param)
    if request.param != "unyt":
        return module.Quantity
    return lambda x, unit: (module.unyt_array if np.ndim(x) else module.unyt_quantity)(x, unit)


@pytest.mark.filterwarnings(
    "ignore::DeprecationWarning:importlib", "ignore::DeprecationWarning:pint"
)
def test_units_are_refused(quantity: Callable[[object, str], Any]) -> None:
    x = np.array([1.0, 2.0])
    metres, kilometres, one = quantity(x, "m"), quantity(x, "km"), quantity(1.0, "km")
    for call in (
        lambda: tally.reduce("s = sum(a + b)", {"a": metres, "b": kilometres}),
        lambda: tally.reduce("s = sum(a)", [{"a": x}, {"a": kilometres}]),
        lambda: tally.reduce("s = sum(a)", {"a": [one, one]}),
        lambda: tally.reduce("s = sum(a * b)", {"a": x, "b": one}),
        lambda: tally.reduce("s = sum(a * b)", {"a": x}, params={"b": one}),
        lambda: tally.map("a", {"a": metres}),
        lambda: tally.scan(metres),
        lambda: tally.scan(x, init=one),
        lambda: tally.hausdorff(metres, [0, 1, 2]),
    ):
        with pytest.raises(tally.Error, match=r"has the unit.*plain arrays"):
            call()
    assert tally.reduce("s = sum(a)", {"a": x, "unread": metres}) == {"s": 3}


def test_astropy_tables() -> None:
    tables = library("astropy.table")
    table = tables.Table({"x": [1.0, 2.0], "name": ["a", "b"]})
    table["m"] = tables.MaskedColumn([5, 7], mask=[True, False])
    table["d"] = tables.Column([1.0, 2.0], unit="kpc")
    assert tally.reduce("s = sum(x); t = sum(m)", table) == {"s": 3, "t": 7}
    with pytest.raises(tally.Error, match="kpc"):
        tally.reduce("s = sum(d)", table)
