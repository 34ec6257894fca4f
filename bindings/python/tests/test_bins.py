"""Uneven bins against numpy.histogram, and deposits against SciPy's B-splines."""

import numpy as np
import pytest
import tally
from numpy.typing import NDArray

RANDOM = np.random.default_rng(5)
X, Y, W = RANDOM.uniform(-0.3, 1.3, (3, 200))


def test_uneven_bins() -> None:
    e = 10 ** (6 * X - 3)
    got = tally.reduce("by logbin(e, 1e-3, 1e3, 60, overflow); s = sum(w)", {"e": e, "w": W})
    edges = [-np.inf, *np.geomspace(1e-3, 1e3, 61), np.inf]
    np.testing.assert_allclose(got["s"], np.histogram(e, edges, weights=W)[0], atol=1e-13)
    listed = np.array([0, 0.1, 0.5, 1])
    for key in ("bin(x, [0, 0.1, 0.5, 1])", "bin(x, edges)", "bin(x, edges, half_open) into 3"):
        params = {"edges": listed} if "edges" in key else {}
        got = tally.reduce(f"by {key}; n = count()", {"x": X}, params=params)
        np.testing.assert_array_equal(got["n"], np.histogram(X, listed)[0])


def shares(x: NDArray[np.float64], bins: int, order: int) -> NDArray[np.float64]:
    interpolate = pytest.importorskip("scipy.interpolate")
    knots = np.arange(order + 2) - (order + 1) / 2
    spline = interpolate.BSpline.basis_element(knots, extrapolate=False)
    return np.array(np.nan_to_num(spline(x[:, None] * bins - (np.arange(bins) + 0.5))))


@pytest.mark.parametrize("order", range(4))
def test_deposits(order: int) -> None:
    text = f"by spread(bin(x, 0, 1, 5), {order}), spread(bin(y, 0, 1, 4), {order}); q = sum(w)"
    wanted = np.einsum("p,pi,pj->ij", W, shares(X, 5, order), shares(Y, 4, order))
    got = tally.reduce(text, {"x": X, "y": Y, "w": W})["q"]
    np.testing.assert_allclose(got, wanted, atol=1e-13)


@pytest.mark.parametrize("order", range(4))
def test_a_smooth_density_converges(order: int) -> None:
    """The error is half the curvature times the spline's variance, (order + 1) h^2 / 12."""
    x = (np.arange(2048) + 0.5) / 2048
    columns = {"x": x, "w": np.cos(2 * np.pi * x) / x.size}
    for bins in (32, 64):
        text = f"by spread(bin(x, 0, 1, {bins}, wrap), {order}); rho = sum(w) * {bins}"
        density = np.cos(2 * np.pi * (np.arange(bins) + 0.5) / bins)
        error = np.abs(tally.reduce(text, columns)["rho"] - density).max()
        assert error == pytest.approx((order + 1) * (2 * np.pi / bins) ** 2 / 24, rel=0.02)


@pytest.mark.parametrize("order", range(1, 4))
def test_deposits_of_chunks_and_masked_columns(order: int) -> None:
    text = f"by spread(bin(x, 0, 1, n), {order}) {{ q = sum(w) }}"
    plan = tally.Plan(text, params={"n": 5})
    w = np.ma.MaskedArray(W, Y > 1)
    early, late = {"x": X[:70], "w": w[:70]}, {"x": X[70:], "w": w[70:]}
    merged = plan.accumulator().add(early).merge(plan.accumulator().add(late))
    for got in plan({"x": X, "w": w}), plan(iter([early, late])), merged.result():
        np.testing.assert_allclose(got["q"], w.filled(0) @ shares(X, 5, order), atol=1e-13)
        np.testing.assert_array_equal(got.table("q").edges["x"], np.linspace(0, 1, 6))
