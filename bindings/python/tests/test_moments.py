"""Higher moments and correlations against SciPy's."""

import numpy as np
import pytest
import tally
from numpy.testing import assert_allclose

stats = pytest.importorskip("scipy.stats")
RNG = np.random.default_rng(19)


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("axis", [None, 0, 1])
def test_moments_are_scipys(axis: "int | None", *, exact: bool) -> None:
    x = 1e9 + RNG.exponential(size=(90, 70))
    text = "third = moment(x, 3); fourth = moment(x, 4); skew = skew(x); kurtosis = kurtosis(x)"
    got = tally.reduce(text, {"x": x}, axis=axis, exact=exact)
    near_zero = x - 1e9  # which is exact, and spares SciPy the large mean
    assert_allclose(got["third"], stats.moment(near_zero, 3, axis), rtol=1e-12)
    assert_allclose(got["fourth"], stats.moment(near_zero, 4, axis), rtol=1e-12)
    assert_allclose(got["skew"], stats.skew(near_zero, axis), rtol=1e-12)
    assert_allclose(got["kurtosis"], stats.kurtosis(near_zero, axis, fisher=False), rtol=1e-12)


@pytest.mark.parametrize("exact", [False, True])
def test_whole_weights_repeat_their_elements(*, exact: bool) -> None:
    x, noise = RNG.exponential(size=(2, 3000))
    y, w = noise - x, RNG.integers(0, 5, 3000)
    text = "s = skew(x, w); k = kurtosis(y, w); r = corr(x, y, w)"
    got = tally.reduce(text, {"x": x, "y": y, "w": w}, exact=exact)
    x, y = np.repeat(x, w), np.repeat(y, w)
    wanted = [stats.skew(x), stats.kurtosis(y, fisher=False), stats.pearsonr(x, y)[0]]
    assert_allclose([got["s"], got["k"], got["r"]], wanted, rtol=1e-12)
