#!/usr/bin/env python3
"""Times PyTorch on the device cases of tally-bench, as a PyTorch user would write them.

It runs in a process of its own, on data of the same shape, so compare its times with those that
`tally-bench --target gpu` prints on the same card. A timed call ends with its answers on the host.
The exit status is 1 for a wrong result, and 77 without PyTorch, NumPy or the device.
It needs about 20 GB of memory on the host, and as much on the device.
"""

from __future__ import annotations

import argparse
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass

SKIPPED = 77

try:
    import numpy as np
    import torch
except ImportError as missing:
    print(f"Skipped: {missing}")
    sys.exit(SKIPPED)

TOLERANCE = 1e-10
ROUNDS = 17
OUTSIDE = 4  # of 17 sorted samples, the fifth and the thirteenth enclose the median with 95%
GHOSTS = 2
PHASE, VALUES = 6, 9


@dataclass
class Case:
    elements: int
    bytes_read: int
    run: Callable[[], torch.Tensor]
    expected: np.ndarray


def random(device: str, *shape: int) -> torch.Tensor:
    return torch.rand(shape, dtype=torch.float64, device=device)


def sum_case(device: str, count: int) -> Case:
    x = random(device, count)
    return Case(count, 8 * count, x.sum, x.cpu().numpy().sum())


def beam_reference(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    covariance = np.cov(values, aweights=weights, bias=True)
    return np.array(
        [
            weights.sum(),
            *(values @ weights / weights.sum()),
            *covariance[:PHASE, :PHASE].ravel(),
            *covariance.diagonal()[PHASE:],
            *values[:PHASE].min(axis=1),
            *values[:PHASE].max(axis=1),
        ]
    )


def beam_case(device: str, count: int) -> Case:
    # A term common to all columns keeps every covariance away from zero.
    values = random(device, VALUES, count) + random(device, count)
    weights = random(device, count) + 0.5

    def run() -> torch.Tensor:
        total = weights.sum()
        means = values @ weights / total
        offsets = values - means[:, None]
        covariance = (offsets * weights) @ offsets.T / total
        return torch.cat(
            [
                total[None],
                means,
                covariance[:PHASE, :PHASE].flatten(),
                covariance.diagonal()[PHASE:],
                *values[:PHASE].aminmax(dim=1),
            ]
        )

    expected = beam_reference(values.cpu().numpy(), weights.cpu().numpy())
    return Case(count, 8 * (VALUES + 1) * count, run, expected)


def mesh_case(device: str, boxes: int, side: int) -> Case:
    pitch, valid = side + 2 * GHOSTS, slice(GHOSTS, -GHOSTS)
    u = (3 * random(device, boxes, pitch, pitch, pitch) - 2)[:, valid, valid, valid]

    def run() -> torch.Tensor:
        norms = (torch.linalg.vector_norm(u, order) for order in (1, torch.inf))
        return torch.stack([u.amin(), u.amax(), u.sum(), *norms])

    host = u.contiguous().cpu().numpy()
    expected = [host.min(), host.max(), host.sum(), abs(host).sum(), abs(host).max()]
    return Case(u.numel(), 8 * u.numel(), run, np.array(expected))


def seconds_of(case: Case) -> float:
    start = time.perf_counter()
    case.run().cpu()
    return time.perf_counter() - start


def measure(name: str, case: Case) -> bool:
    """Prints the case's line, and returns whether its result is right."""
    answers = case.run().cpu().numpy()
    if not np.allclose(answers, case.expected, rtol=TOLERANCE, atol=0):
        print(f"{name}: FAILED: {answers}, not {case.expected}")
        return False
    samples = sorted(seconds_of(case) for _ in range(ROUNDS))
    median = statistics.median(samples)
    interval = f"{samples[OUTSIDE] * 1e6:.1f}-{samples[-1 - OUTSIDE] * 1e6:.1f}"
    print(
        f"{name:<12} {case.elements:>10} {median * 1e6:>11.1f} {interval:>19}"
        f" {median * 1e9 / case.elements:>9.4f} {case.bytes_read * 1e-9 / median:>7.1f}",
        flush=True,
    )
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--tiny", action="store_true", help="only check the results")
    options = parser.parse_args()
    device, tiny = options.device, options.tiny
    if device == "cuda" and not torch.cuda.is_available():
        print("Skipped: PyTorch finds no GPU")
        return SKIPPED

    where = torch.cuda.get_device_name() if device == "cuda" else "the CPU: not GPU figures"
    print(f"PyTorch {torch.__version__} on {where}")
    if tiny:
        print("Tiny sizes check results: these times mean nothing.")
    print(
        f"{'case':<12} {'elements':>10} {'median, us':>11} {'95% interval':>19}   ns/elem    GB/s"
    )
    torch.manual_seed(0)
    right = [
        measure("sum/256M", sum_case(device, 5003 if tiny else 2**28)),
        measure("beam46/64M", beam_case(device, 5003 if tiny else 2**26)),
        measure("beam46/10k", beam_case(device, 10_000)),
        measure("mesh5/box32", mesh_case(device, *((8, 10) if tiny else (4096, 32)))),
    ]
    return 0 if all(right) else 1


if __name__ == "__main__":
    sys.exit(main())
