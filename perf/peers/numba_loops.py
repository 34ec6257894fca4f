"""The Numba peer's loops. Each is compiled by its first call, which tally-bench does not time."""

from __future__ import annotations

from collections.abc import Callable
from math import cos, sin, sqrt
from typing import TYPE_CHECKING, Any, TypeVar

import numba
import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Array = NDArray[Any]

Function = TypeVar("Function", bound=Callable[..., Any])
PARTICLE = np.dtype([(name, "f8") for name in "xyzw"])
BINS = 128


def compiled(function: Function) -> Function:
    result: Function = numba.njit(fastmath=True)(function)
    return result


@compiled
def kinetic(x: Array, y: Array, z: Array, w: Array) -> float:
    energy = 0.0
    for i in range(len(x)):
        energy += w[i] * (sqrt(1 + x[i] ** 2 + y[i] ** 2 + z[i] ** 2) - 1)
    return energy


@compiled
def kinetic_of_records(particles: Array) -> float:
    energy = 0.0
    for i in range(len(particles)):
        p = particles[i]
        energy += p.w * (sqrt(1 + p.x**2 + p.y**2 + p.z**2) - 1)
    return energy


@compiled
def arithmetic(x: Array, y: Array, z: Array, w: Array) -> tuple[float, float, float]:
    radial = quadrupole = skew = 0.0
    for i in range(len(x)):
        r2 = x[i] ** 2 + y[i] ** 2
        if r2 < 0.81:
            radial += w[i] * (r2 + z[i] ** 2)
            quadrupole += w[i] * (2 * z[i] ** 2 - r2)
            skew += w[i] * (x[i] * y[i] + y[i] * z[i] + z[i] * x[i])
    return radial, quadrupole, skew


@compiled
def bunching(z: Array, w: Array) -> tuple[float, float]:
    re = im = 0.0
    for i in range(len(z)):
        re += w[i] * cos(40 * z[i])
        im += w[i] * sin(40 * z[i])
    return re, im


@compiled
def slices(z: Array, x: Array, y: Array, w: Array) -> Array:
    """The two variances and the covariance in each bin, from raw sums."""
    sums = np.zeros((BINS, 6))
    for i in range(len(z)):
        if 0 <= z[i] < 1:
            b, weight, u, v = int(z[i] * BINS), w[i], x[i], y[i]
            sums[b, 0] += weight
            sums[b, 1] += weight * u
            sums[b, 2] += weight * v
            sums[b, 3] += weight * u * u
            sums[b, 4] += weight * v * v
            sums[b, 5] += weight * u * v
    moments = np.empty((3, BINS))
    for b in range(BINS):
        weight = sums[b, 0]
        u, v = sums[b, 1] / weight, sums[b, 2] / weight
        moments[0, b] = sums[b, 3] / weight - u * u
        moments[1, b] = sums[b, 4] / weight - v * v
        moments[2, b] = sums[b, 5] / weight - u * v
    return moments


@compiled
def phase_space(x: Array, y: Array, w: Array) -> Array:
    density = np.zeros((BINS, BINS))
    for i in range(len(x)):
        if 0 <= x[i] < 1 and 0 <= y[i] < 1:
            density[int(x[i] * BINS), int(y[i] * BINS)] += w[i]
    return density
