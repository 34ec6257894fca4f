#!/usr/bin/env python3
"""Times small calls beside NumPy's, to show what a call costs before it touches data."""

import timeit
from collections.abc import Callable

import numpy as np
import tally

Call = Callable[[], object]


def best_microseconds(calls: tuple[Call, Call]) -> list[float]:
    rounds = [[timeit.timeit(call, number=1000) * 1e3 for call in calls] for _ in range(15)]
    return [min(times) for times in zip(*rounds, strict=True)]


def main() -> None:
    x = np.random.default_rng(0).random(16)
    grid, keys = x.reshape(4, 4), np.arange(16) % 4
    cases: dict[str, tuple[Call, Call]] = {
        "sum": (lambda: tally.reduce("s = sum(x)", {"x": x}), lambda: np.sum(x)),
        "parameter": (
            lambda: tally.reduce("s = a * sum(x)", {"x": x}, params={"a": 2.0}),
            lambda: 2.0 * np.sum(x),
        ),
        "scalar column": (
            lambda: tally.reduce("s = sum(a * x)", {"x": x, "a": 2.0}),
            lambda: np.sum(2.0 * x),
        ),
        "variance": (lambda: tally.reduce("v = var(x)", {"x": x}), lambda: np.var(x)),
        "axis": (lambda: tally.reduce("s = sum(x)", {"x": grid}, axis=0), lambda: np.sum(grid, 0)),
        "keys": (
            lambda: tally.reduce("s = sum(x)", {"x": x, "k": keys}, by="k", nkeys=4),
            lambda: np.bincount(keys, x, 4),
        ),
        "map": (lambda: tally.map("2 * x + 1", {"x": x}), lambda: 2 * x + 1),
        "scan": (lambda: tally.scan(x), lambda: np.cumsum(x)),
        "find_all": (lambda: tally.find_all("x > 0.5", {"x": x}), lambda: np.flatnonzero(x > 0.5)),
    }
    print(f"{'16 elements, us':16} {'Tally':>6} {'NumPy':>6}")
    for name, calls in cases.items():
        ours, numpys = best_microseconds(calls)
        print(f"{name:16} {ours:6.2f} {numpys:6.2f}")


if __name__ == "__main__":
    main()
