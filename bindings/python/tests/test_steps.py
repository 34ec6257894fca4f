"""Map, scan and find, against NumPy."""

from typing import Any

import numpy as np
import pytest
import tally
from numpy.testing import assert_allclose, assert_array_equal
from tally import _steps

RNG = np.random.default_rng(3)
GRID = RNG.normal(size=(5, 7))
UFUNCS = {"sum": np.add, "prod": np.multiply, "min": np.minimum, "max": np.maximum}


def test_map_broadcasts() -> None:
    y = np.arange(7, dtype=">i2")
    got = tally.map("a * x + y # a comment", {"x": GRID, "y": y}, params={"a": 0.5})
    assert_array_equal(got, 0.5 * GRID + y, strict=True)
    assert_array_equal(tally.map("y % 3;", {"y": y}), np.arange(7) % 3, strict=True)


def test_map_keeps_the_order_of_its_input() -> None:
    got = tally.map("-x", {"x": GRID.T})
    assert got.flags.f_contiguous
    assert_array_equal(got, -GRID.T)


def test_map_of_scalars_nothing_and_blocks() -> None:
    assert tally.map("x + 1", {"x": 2}) == np.int64(3)
    assert tally.map("x + 1", {"x": np.ones((2, 0))}).shape == (2, 0)
    assert tally.map("x + 1", []).shape == (0,)
    got = tally.map("x + index(0)", [{"x": part} for part in np.split(GRID, [2, 2])])
    assert_array_equal(got, GRID + np.arange(5)[:, None])


@pytest.mark.parametrize("dtype", ["f8", "f4", "f2", ">f8", "i4", "?"])
def test_map_converts_to_out(dtype: str) -> None:
    store = np.zeros((7, 10), dtype)
    out = store.T[::-2]
    assert tally.map("3 * max(x, 0)", {"x": GRID}, out=out) is out
    assert_array_equal(out, (3 * np.maximum(GRID, 0)).astype(dtype))
    assert not store[:, ::2].any()
    assert dtype != "?" or store.view("u1").max() == 1


@pytest.mark.parametrize(
    ("value", "dtype"),
    [(1e9, "i1"), (np.nan, "i8"), (256, "u1"), (-1, "u8"), (2**24 + 1, "f4"), (2049, "f2")],
)
def test_map_refuses_what_out_cannot_hold(value: float, dtype: str) -> None:
    with pytest.raises(OverflowError, match=r"would be rounded|does not fit"):
        tally.map("x", {"x": [1, value]}, out=np.empty(2, dtype))


@pytest.mark.parametrize("op", ["sum", "prod"])
def test_scan_refuses_an_overflow(op: Any) -> None:  # noqa: ANN401
    with pytest.raises(OverflowError, match="overflows 64 bits"):
        tally.scan([2**62, 2**62, -(2**62)], op)


def test_map_broadcasts_to_out() -> None:
    assert tally.map("x", {"x": [1, 2]}, out=np.empty((2, 2))).tolist() == [[1, 2], [1, 2]]
    assert tally.map("index(0)", {}, out=np.empty(3)).tolist() == [0, 1, 2]


def test_an_overlapping_out_sees_the_old_values() -> None:
    x = np.arange(50.0)
    tally.map("2 * x", {"x": x}, out=x)
    assert_array_equal(x, 2 * np.arange(50.0))
    tally.map("x + 1", {"x": x[:-1]}, out=x[1:])
    assert_array_equal(x[1:], 2 * np.arange(49.0) + 1)
    before = x.copy()
    tally.scan(x[::-1], out=x)
    assert_array_equal(x, before[::-1].cumsum())


@pytest.mark.parametrize(
    ("out", "message"),
    [
        (np.frombuffer(bytes(24)), "read-only"),
        (np.zeros(1), "shape"),
        (np.zeros(4), "broadcast"),
        (np.zeros(3, complex), "dtype"),
        (np.ma.zeros(3), "masked"),
        ([0, 0, 0], "must be an array"),
        (np.lib.stride_tricks.as_strided(np.zeros(1), (3,), (0,)), "overlap"),
    ],
)
def test_a_bad_out_is_left_alone(out: object, message: str) -> None:
    with pytest.raises(tally.Error, match=message):
        tally.map("x", {"x": [1, 2, 3]}, out=out)
    assert not np.any(out)


@pytest.mark.parametrize(
    ("expression", "place"), [("x + yy", (1, 5)), ("x +\n  sun(x)", (2, 3)), ("x +", (1, 4))]
)
def test_errors_have_their_place_in_the_expression(expression: str, place: tuple[int, int]) -> None:
    for function in tally.map, tally.find_all:
        with pytest.raises(tally.Error, match="^line {}, column {}:".format(*place)) as caught:
            function(expression, {"x": [1]})
        assert (caught.value.line, caught.value.column) == place


@pytest.mark.parametrize(
    ("expression", "message"), [("x +", "found the end"), ("x y", "an operator, but found 'y'")]
)
def test_errors_do_not_mention_the_plan_around_it(expression: str, message: str) -> None:
    with pytest.raises(tally.Error, match=message):
        tally.map(expression, {"x": [1]})


def test_an_expression_cannot_add_statements() -> None:
    with pytest.raises(tally.Error, match=r"column 2: this .*has no"):
        tally.map("x)\nwhere (x > 1", {"x": [1, 2]})


@pytest.mark.parametrize("op", UFUNCS)
@pytest.mark.parametrize("dtype", ["f8", "f4", "i1", "?"])
def test_scan(op: Any, dtype: str) -> None:  # noqa: ANN401
    x = (3 * GRID).astype("i8" if dtype == "?" else dtype).astype(dtype)
    for axis in 0, -1:
        got, expected = tally.scan(x, op, axis=axis), UFUNCS[op].accumulate(x, axis)
        assert got.dtype == expected.dtype
        assert_allclose(got, expected, rtol=1e-5 if dtype == "f4" else 1e-13, atol=1e-6)


def test_scan_options() -> None:
    assert tally.scan([1, 2, 3], exclusive=True).tolist() == [0, 1, 3]
    assert tally.scan([1, 2, 3], init=10, exclusive=True).tolist() == [10, 11, 13]
    assert tally.scan([1, 2, 3], init=0.5).tolist() == [1.5, 3.5, 6.5]
    assert tally.scan([1.5, 2], "prod", init=2).tolist() == [3, 6]
    assert tally.scan(np.int8([1, 2]), "max", init=300).tolist() == [300, 300]
    assert tally.scan([2.0, 1], "min", exclusive=True).tolist() == [np.inf, 2]
    assert_allclose(tally.scan(GRID.T, axis=None), GRID.T.cumsum(), atol=1e-13)
    assert tally.scan(5).tolist() == [5]
    assert tally.scan(np.ones((0, 2))).shape == (0, 2)


@pytest.mark.parametrize(
    "options", [{"op": "mean"}, {"axis": 1}, {"init": "0"}, {"out": np.zeros(3)}], ids=str
)
def test_bad_scans(options: dict[str, Any]) -> None:
    with pytest.raises(tally.Error, match=next(iter(options))):
        tally.scan([1, 2], **options)


@pytest.mark.parametrize("limit", [-9, 0, 1, 9])
@pytest.mark.parametrize("x", [GRID, GRID.T, GRID[:0], np.array(0.5)], ids=lambda x: str(x.shape))
def test_find(x: np.ndarray, limit: int) -> None:
    expected = np.flatnonzero(x > limit)
    assert_array_equal(tally.find_all(f"x > {limit}", {"x": x}), expected, strict=True)
    first = tally.find_first("x > limit", {"x": x}, params={"limit": limit})
    assert first == (expected[0] if expected.size else None)


def test_find_in_blocks() -> None:
    blocks = [{"x": part} for part in np.split(GRID, [1, 1, 3])]
    assert_array_equal(tally.find_all("x > 0", blocks), np.flatnonzero(GRID > 0))
    assert tally.find_first("x == last", blocks, params={"last": GRID[-1, -1]}) == GRID.size - 1
    assert tally.find_first("x > 0", []) is None


def test_find_all_beyond_its_first_room(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(_steps, "_FIRST_ROOM_ON_HOST", 3)
    assert_array_equal(tally.find_all("m", {"m": GRID > 0}), np.flatnonzero(GRID > 0))


def test_definitions_may_come_before_the_expression() -> None:
    columns = {"x": np.array([1.0, 2.0, 3.0])}
    assert tally.map("a = 2 * x; b = a + 1; a * b", columns).tolist() == [6, 20, 42]
    assert tally.map("a = (2 *\n x) # twice\r\n\nunused = 1\na\n + 1;", columns).tolist() == [
        3,
        5,
        7,
    ]
    assert tally.map("a = x - 1; a", columns, out=np.empty(3, bool)).tolist() == [False, True, True]
    assert tally.find_all("a = 2 * x; a == 4", columns).tolist() == [1]
    assert tally.find_first("a = 2 * x\na > 4", columns) == 2


@pytest.mark.parametrize(
    ("text", "line", "column"),
    [
        ("a = y; a", 1, 5),
        ("a = x; a + y", 1, 12),
        ("a = x\nb = a; b +\n y", 3, 2),
        ("a = x; a +", 1, 11),
    ],
)
def test_mistakes_around_definitions_keep_their_places(text: str, line: int, column: int) -> None:
    with pytest.raises(tally.Error, match=f"^line {line}, column {column}: ") as caught:
        tally.map(text, {"x": [1.0]})
    assert (caught.value.line, caught.value.column) == (line, column)


def test_a_total_that_does_not_fit_out_is_an_error() -> None:
    counts = np.array([2**30, 2**30 - 1, 1], np.int32)
    assert tally.scan(counts, exclusive=True, out=counts.copy())[-1] == 2**31 - 1
    with pytest.raises(OverflowError, match="does not fit the 32-bit"):
        tally.scan(counts, out=counts)
