"""Array parameters, against NumPy and SciPy."""

import numpy as np
import pytest
import tally
from numpy.testing import assert_allclose, assert_array_equal

RANDOM = np.random.default_rng(20)
INTERP = {n: f"interp(E, ORDER, {', '.join('xyz'[:n])})" for n in (1, 2, 3)}


def interp(field: object, order: int, points: np.ndarray) -> np.ndarray:
    text = INTERP[len(points)].replace("ORDER", str(order))
    return tally.map(text, dict(zip("xyz", points, strict=False)), params={"E": field})


@pytest.mark.parametrize("dtype", ["f8", "f4", "f2", ">f8", "i2", "u8", "bool"])
def test_subscripts_are_numpys(dtype: str) -> None:
    table = RANDOM.integers(0, 100, (5, 8)).astype(dtype)[::-1, ::2]
    i, j = RANDOM.integers(0, 5, 40), RANDOM.integers(0, 4, 40).astype(np.uint8)
    assert_array_equal(tally.map("t[i, j]", {"i": i, "j": j}, params={"t": table}), table[i, j])
    shifted = {"t": tally.ArrayParam(table, (-3, 1))}
    got = tally.reduce("top = max(t[i - 3, j + 1])", {"i": i, "j": j}, params=shifted)
    assert got == {"top": table[i, j].max()}


@pytest.mark.parametrize("length", [1, 2, 37])
def test_lookup_has_the_bits_of_numpy_interp(length: int) -> None:
    xs, ys = np.sort(RANDOM.normal(size=length)), RANDOM.normal(size=length)
    x = np.concatenate([2 * RANDOM.normal(size=200), xs, [np.inf, -np.inf]])
    got = tally.map("lookup(x, xs, ys)", {"x": x}, params={"xs": xs, "ys": list(ys)})
    if np.float64(0.1) * 10 - 1 == np.interp(0.1, [0, 1], [-1, 9]):  # NumPy does not fuse here
        assert_array_equal(got, np.interp(x, xs, ys))
    assert_allclose(got, np.interp(x, xs, ys), rtol=1e-13, atol=1e-15)


@pytest.mark.parametrize("order", [0, 1, 2, 3])
def test_splines_are_scipys(order: int) -> None:
    ndimage = pytest.importorskip("scipy.ndimage")
    for shape in (9,), (6, 7), (5, 8, 6):
        field = RANDOM.normal(size=shape)
        points = np.array([RANDOM.uniform(1, extent - 2, 60) for extent in shape])
        wanted = ndimage.map_coordinates(field, points, order=order, prefilter=False)
        assert_allclose(interp(field, order, points), wanted, atol=1e-14)
        moved = tally.ArrayParam(np.asfortranarray(field), -2)
        assert_allclose(interp(moved, order, points - 2), wanted, atol=1e-14)


@pytest.mark.parametrize(("order", "rate"), [(0, 1), (1, 2), (2, 2), (3, 2)])
def test_orders_of_convergence(order: int, rate: int) -> None:
    """A B-spline that is not prefiltered smooths, so no order converges faster than the second."""

    def wave(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.sin(3 * x + 1) * np.cos(2 * y)

    points = RANDOM.uniform(0, 1, (2, 400))
    errors = []
    for n in 16, 64:
        nodes = np.arange(-2, n + 3) / n
        field = tally.ArrayParam(wave(nodes[:, None], nodes), -2)
        errors.append(np.abs(interp(field, order, points * n) - wave(*points)).mean())
    assert np.log(errors[0] / errors[1]) / np.log(4) == pytest.approx(rate, abs=0.1)


def test_a_plan_keeps_an_array_in_place() -> None:
    mass = np.array([1.0, 2.0])
    plan = tally.Plan("by s into 2; m = sum(mass[s])", {"s": int}, params={"mass": mass})
    mass[1] = 5
    assert_array_equal(plan({"s": [0, 1, 1]})["m"], [1, 10])
    assert_array_equal(plan({"s": [0, 1, 1]}, params={"mass": [3, 4]})["m"], [3, 8])


def test_mistakes() -> None:
    columns = {"s": np.array([0, 1, 2, -1])}
    with pytest.raises(tally.Error, match=r"at index \(2\).*an index of 'mass'"):
        tally.reduce("m = sum(mass[s])", columns, params={"mass": [1.0, 2.0]})
    masked = {"s": np.ma.masked_outside(columns["s"], 0, 1)}
    assert tally.reduce("m = sum(mass[s])", masked, params={"mass": [1.0, 2.0]}) == {"m": 3}
    for value, words in [
        (np.zeros((1, 1, 1, 1)), "1 to 3"),
        (tally.ArrayParam([1.0], (0, 0)), "its origin has 2"),
        (tally.ArrayParam([1.0], 0.5), "must hold integers"),
        (np.ma.masked_equal([1.0, 2.0], 1), "masked"),
    ]:
        with pytest.raises(tally.Error, match=words):
            tally.reduce("m = sum(mass[s])", columns, params={"mass": value})
    line = np.arange(4.0)
    with pytest.raises(tally.Error, match="overlaps array parameter 'line'"):
        tally.map("line[3 - index(0)]", columns, params={"line": line}, out=line)


def test_a_definition_that_looks_up_takes_offsets() -> None:
    k, t = RANDOM.integers(0, 9, 30), RANDOM.normal(size=9)
    got = tally.map("e = t[k]; e[1] - min(t[k[-1]], e)", {"k": k}, params={"t": t}, ghost=1)
    assert_array_equal(got, t[k[2:]] - np.minimum(t[k[:-2]], t[k[1:-1]]))
