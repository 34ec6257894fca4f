"""Histograms against NumPy's, at, just above and just below every edge."""

import itertools

import numpy as np
import pytest
import tally

RANGES = [(0, 1), (0, 98), (-1e-5, 1e-5), (0.9, 1.1), (-3, 7), (-0.3, -0.1), (1e3, 2.5e9), (0, 360)]
COUNTS = [1, 2, 3, 7, 10, 49, 100, 1000]
NUMPY_2 = np.lib.NumpyVersion(np.__version__) >= "2.0.0"


@pytest.mark.parametrize("dtype", [np.float64, np.float32] if NUMPY_2 else [np.float64])
def test_bins_are_numpys(dtype: type[np.floating]) -> None:
    for (lo, hi), n in itertools.product(RANGES, COUNTS):
        edges = np.linspace(lo, hi, n + 1).astype(dtype)
        below, above = np.nextafter(edges, dtype(-np.inf)), np.nextafter(edges, dtype(np.inf))
        x = np.concatenate([below, edges, above])
        w = np.arange(len(x), dtype=np.float64) ** 2  # so that two errors cannot cancel
        text = f"by bin(x, a, b, {n}); h = sum(w)"
        got = tally.reduce(text, {"x": x, "w": w}, params={"a": lo, "b": hi})["h"]
        wanted = np.histogram(x, n, (lo, hi), weights=w)[0]
        np.testing.assert_array_equal(got, wanted, err_msg=f"{n} bins from {lo} to {hi}")
