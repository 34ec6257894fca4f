"""Reductions along axes and by key, against NumPy."""

from typing import Any

import numpy as np
import pytest
import tally
from numpy.testing import assert_allclose, assert_array_equal

RNG = np.random.default_rng(2)
CUBE = RNG.normal(size=(4, 5, 6))


@pytest.mark.parametrize("axis", [0, 1, -1, np.int8(2), (0, 2), (-1, 0), (1,), ()], ids=str)
@pytest.mark.parametrize("x", [CUBE, CUBE.astype("f4").T[::-1], (CUBE * 9).astype("i2")], ids="dfh")
def test_axes(x: np.ndarray, axis: Any) -> None:  # noqa: ANN401
    got = tally.reduce("s = sum(x); v = var(x); n = count(x > 0)", {"x": x}, axis=axis)
    total = x.sum(axis, dtype=float if x.dtype.kind == "f" else np.int64)
    assert (got["s"].shape, got["s"].dtype) == (total.shape, total.dtype)
    assert_allclose(got["s"], total, atol=1e-13)
    assert_allclose(got["v"], x.var(axis, dtype=float), rtol=1e-12)
    assert_array_equal(got["n"], (x > 0).sum(axis), strict=True)


def test_positions_count_among_the_reduced_axes() -> None:
    for axis in range(3):
        got = tally.reduce("p = argmax(x)", {"x": CUBE}, axis=axis)["p"]
        assert_array_equal(got, CUBE.argmax(axis), strict=True)
    got = tally.reduce("p = argmax(x)", {"x": CUBE}, axis=(2, 0))["p"]
    assert_array_equal(got, CUBE.transpose(1, 0, 2).reshape(5, -1).argmax(1))
    got = tally.reduce("p = argmin(x where x > 1)", {"x": [[0, 3, 2], [0, 1, 0]]}, axis=1)["p"]
    assert got.tolist() == [2, -1]


def test_reducing_every_axis_gives_scalars() -> None:
    got = tally.reduce("p = argmax(x)", {"x": CUBE}, axis=(0, 1, 2))
    assert got == {"p": CUBE.argmax()}
    assert tally.reduce("s = sum(x)", {"x": 3}, axis=()) == {"s": 3}


@pytest.mark.parametrize("axis", [0, 1, 2, (0, 1)], ids=str)
def test_axes_of_blocks(axis: Any) -> None:  # noqa: ANN401
    blocks = [{"x": part} for part in np.split(CUBE, [0, 1, 1, 3])]
    got = tally.reduce("s = sum(x); p = argmax(x)", blocks, axis=axis)
    assert_allclose(got["s"], CUBE.sum(axis), atol=1e-13)
    assert_array_equal(got["p"], tally.reduce("p = argmax(x)", {"x": CUBE}, axis=axis)["p"])


def test_empty_axes() -> None:
    x = {"x": np.ones((0, 3))}
    got = tally.reduce("s = sum(x); m = min(x); p = argmin(x)", x, axis=0)
    assert [a.tolist() for a in got.values()] == [[0] * 3, [np.inf] * 3, [-1] * 3]
    assert tally.reduce("s = sum(x)", x, axis=1)["s"].shape == (0,)


@pytest.mark.parametrize(
    ("axis", "kind"), [(3, IndexError), (-4, ValueError), ((0, -3), ValueError), (1.0, TypeError)]
)
def test_bad_axes(axis: Any, kind: type[Exception]) -> None:  # noqa: ANN401
    with pytest.raises(kind, match="axis") as caught:
        tally.reduce("s = sum(x)", {"x": CUBE}, axis=axis)
    assert isinstance(caught.value, tally.Error)


def test_one_key_in_each_spelling() -> None:
    w, k = RNG.normal(size=200), RNG.integers(0, 4, 200).astype("u1")
    columns, expected = {"w": w, "k": k}, np.bincount(k, w, 6)
    for got in (
        tally.reduce("by k into 6\ns = sum(w)", columns),
        tally.reduce("s = sum(w) # no line break", columns, by="k", nkeys=6),
        tally.reduce("s = sum(w)", columns, by=["k"], nkeys=[np.int32(6)]),
        tally.reduce("s = sum(w)", {"w": w}, by=k.astype("u8"), nkeys=6),
        tally.reduce("s = sum(w)", {"w": w}, by=k.tolist(), nkeys=6),
        tally.Plan("s = sum(w)", columns, by="k", nkeys=6)(columns),
        tally.reduce(
            "s = sum(w)", [{"w": w[:9], "k": k[:9]}, {"w": w[9:], "k": k[9:]}], by="k", nkeys=6
        ),
    ):
        assert_allclose(got["s"], expected, atol=1e-13)


def test_a_histogram_beside_a_key() -> None:
    z, species = RNG.uniform(-0.2, 1.2, 300), RNG.integers(0, 3, 300)
    got = tally.reduce(
        "n = count()", {"z": z, "s": species}, by=["bin(z, 0, 1, 10)", "s"], nkeys=[None, 3]
    )
    expected = np.histogram2d(z, species, (10, 3), [(0, 1), (0, 3)])[0]
    assert_array_equal(got["n"], expected.astype(np.int64), strict=True)


def test_keyed_positions_are_flat() -> None:
    got = tally.reduce("p = argmax(x)", {"x": CUBE}, by="x > 0", nkeys=3)["p"]
    assert got.tolist() == [np.where(CUBE > 0, -np.inf, CUBE).argmax(), CUBE.argmax(), -1]


def test_kept_axes_come_before_keys() -> None:
    x, k = RNG.normal(size=(3, 20)), RNG.integers(0, 4, 20)
    got = tally.reduce("s = sum(x)", {"x": x, "k": k}, axis=1, by="k", nkeys=4)["s"]
    assert_allclose(got, [np.bincount(k, row, 4) for row in x], atol=1e-13)


def test_keys_of_no_blocks() -> None:
    assert tally.reduce("s = sum(w)", [], by="k", nkeys=2)["s"].tolist() == [0, 0]


@pytest.mark.parametrize("key", [2, -1])
def test_a_key_out_of_range(key: int) -> None:
    columns = {"k": [0, 1, key, 1]}
    with pytest.raises(IndexError) as caught:
        tally.reduce("n = count()", columns, by="k", nkeys=2)
    assert isinstance(caught.value, tally.Error)
    got = tally.reduce("n = count()", columns, by="k", nkeys=2, drop_keys=True)
    assert got["n"].tolist() == [1, 2]


@pytest.mark.parametrize(
    "keys",
    [
        {"by": "k"},
        {"nkeys": 2},
        {"by": ["k", "k"], "nkeys": 2},
        {"by": "k", "nkeys": 2.0},
        {"by": "k", "nkeys": -1},
        {"by": []},
    ],
    ids=str,
)
def test_bad_keys(keys: dict[str, Any]) -> None:
    with pytest.raises(tally.Error):
        tally.reduce("n = count()", {"k": [0]}, **keys)


def test_outputs_may_be_selected_in_any_order() -> None:
    text, columns = "total = sum(x); top = max(x)", {"x": [[1.0, 2.0], [3.0, 4.0]]}
    got = tally.reduce(text, columns, outputs=["top", "total"], axis=0)
    assert (got["total"].tolist(), got["top"].tolist()) == ([4, 6], [3, 4])


def test_at_has_no_integer_where_nothing_is_selected() -> None:
    text, columns = "i = at(argmax(x where x > 2), id)", {"x": [[1.0, 3.0]], "id": [[5, 0]]}
    assert tally.reduce(text, columns) == {"i": 0}
    assert tally.reduce(text, columns | {"x": 0.0}) == {"i": None}
    assert tally.reduce(text, columns, axis=0)["i"].tolist() == [None, 0]
    assert tally.reduce(text, columns, by="id == 0")["i"].tolist() == [None, 0]
    assert type(tally.reduce(text, columns, axis=1)["i"]) is np.ndarray
