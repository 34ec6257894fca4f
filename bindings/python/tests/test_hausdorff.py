"""Hausdorff distances, against brute force."""

import numpy as np
import pytest
import tally
from numpy.testing import assert_allclose

POINTS = np.random.default_rng(4).normal(size=(30, 3)) * 10
OFFSETS = [0, 1, 12, 30]


def brute_force(points: np.ndarray) -> np.ndarray:
    sets = np.split(points.astype(float).reshape(len(points), -1), OFFSETS[1:-1])
    return np.array(
        [[np.linalg.norm(a[:, None] - b, axis=2).min(1).max() for b in sets] for a in sets]
    )


@pytest.mark.parametrize(
    "points",
    [
        POINTS,
        np.asfortranarray(POINTS[::-1, :2]),
        POINTS[:, 0],
        POINTS.astype(">f4"),
        POINTS.astype(int),
    ],
    ids=["packed", "strided", "line", "swapped", "integers"],
)
def test_distances(points: np.ndarray) -> None:
    expected = brute_force(points)
    assert_allclose(tally.hausdorff(points, np.int32(OFFSETS)), expected, rtol=1e-14)
    got = tally.hausdorff(points, OFFSETS, symmetric=True, threads=1)
    assert_allclose(got, np.maximum(expected, expected.T), rtol=1e-14)


def test_empty_sets() -> None:
    assert tally.hausdorff([[1, 1]], [0, 0, 1]).tolist() == [[0, 0], [np.inf, 0]]
    assert tally.hausdorff(np.empty((0, 2)), [0]).shape == (0, 0)


@pytest.mark.parametrize(
    "offsets", [[2, 2], [0, 3], [0, 5], [0, 3, 1, 4], [], [[0, 4]], [0.0, 4.0]]
)
def test_bad_offsets(offsets: list[object]) -> None:
    with pytest.raises(tally.Error, match="offsets"):
        tally.hausdorff(POINTS[:4], offsets)


@pytest.mark.parametrize("points", [np.ones((2, 4)), np.ones((2, 0)), 1.0, [0, np.nan], [0, 1j]])
def test_bad_points(points: object) -> None:
    with pytest.raises(tally.Error):
        tally.hausdorff(points, [0, 2])
