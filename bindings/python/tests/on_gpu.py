#!/usr/bin/env python3
"""Tries Tally on the GPU arrays of CuPy and PyTorch. It exits with 77 if neither has a GPU."""

import importlib.util
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from typing import Any, NamedTuple

SKIPPED = 77
if sys.version_info < (3, 11) or not importlib.util.find_spec("numpy"):
    print("skipped: it needs Python 3.11 and NumPy")
    sys.exit(SKIPPED)

import numpy as np  # noqa: E402
import tally  # noqa: E402
from numpy.testing import assert_allclose, assert_array_equal  # noqa: E402


class Library(NamedTuple):
    name: str
    upload: Callable[[np.ndarray], Any]
    download: Callable[[Any], np.ndarray]  # also of Tally's outputs, which it must take in place
    side_stream: Callable[[], AbstractContextManager[object]]


def libraries() -> Iterator[Library]:
    with suppress(ImportError):
        import cupy

        if cupy.is_available():
            yield Library(
                "CuPy",
                cupy.asarray,
                lambda array: cupy.asarray(array).get(),
                lambda: cupy.cuda.Stream(non_blocking=True),
            )
    with suppress(ImportError):
        import torch

        if torch.cuda.is_available():
            yield Library(
                "PyTorch",
                lambda array: torch.from_numpy(array).cuda(),
                lambda array: torch.from_dlpack(array).cpu().numpy(),
                lambda: torch.cuda.stream(torch.cuda.Stream()),
            )


def check(library: Library, rows: int = 4000) -> None:
    host = np.random.default_rng(0).random((rows, 1000))
    x = library.upload(host)
    got = tally.reduce("s = sum(x); p = argmax(x)", {"x": x.T[::2]})
    assert_allclose(got["s"], host.T[::2].sum())
    assert got["p"] == host.T[::2].argmax()
    sums = tally.reduce("s = sum(x)", {"x": x}, axis=0)["s"]
    assert_allclose(library.download(sums), host.sum(0))
    assert_allclose(library.download(tally.scan(x)), host.cumsum(1))
    found = tally.find_all("x > 0.9", {"x": x})
    assert_array_equal(library.download(found), np.flatnonzero(host > 0.9))

    # Work that is still queued on another stream must be seen.
    with library.side_stream():
        for _ in range(200):
            x += 1
        assert tally.reduce("low = min(x)", {"x": x})["low"] >= 200
        tally.map("floor(x)", {"x": x}, out=x)
        assert_array_equal(library.download(x), 200)


def main() -> int:
    tried = list(libraries())
    for library in tried:
        check(library)
        print(f"{library.name}: passed")
    if not tried:
        print("skipped: neither CuPy nor PyTorch has a GPU")
    return 0 if tried else SKIPPED


if __name__ == "__main__":
    sys.exit(main())
