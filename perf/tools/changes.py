"""What a comparison finds, and how it is shown."""

from __future__ import annotations

import math
import statistics
from dataclasses import dataclass

from results import Estimate, duration

SAME, SLOWER, FASTER, UNCLEAR = "", "SLOWER", "faster", "unclear"
BROKEN, NOT_COMPARED = "FAILED", "not compared"


@dataclass
class Change:
    name: str
    verdict: str
    old: float = 0  # seconds
    new: float = 0
    ratio: Estimate | None = None  # of the new time to the old
    remark: str = ""

    def __str__(self) -> str:
        times = [duration(time) if time else "-" for time in (self.old, self.new)]
        verdict = ": ".join(filter(None, [self.verdict, self.remark]))
        ratio = str(self.ratio or "-")
        return f"{self.name:<52} {times[0]:>9} {times[1]:>9}  {ratio:<18} {verdict}".rstrip()


HEADING = f"{'case/contender/threads':<52} {'old':>9} {'new':>9}  new / old (95%)"


def name_of(case: str, contender: str, threads: int) -> str:
    return f"{case}/{contender}/threads:{threads}"


def median_of(samples: list[float]) -> Estimate:
    """With the interval of the sign test, as in harness/statistics.c. It needs six samples."""
    ordered, count = sorted(samples), len(samples)
    outside, tail = 0, 1 + count
    while 40 * tail <= 2**count:
        outside += 1
        tail += math.comb(count, outside + 1)
    return Estimate(statistics.median(ordered), ordered[outside], ordered[-1 - outside])


def judge(ratio: Estimate, threshold: float) -> str:
    """A change counts if it is beyond the threshold, and its whole interval half way there."""
    if ratio.median > threshold and ratio.low > math.sqrt(threshold):
        return SLOWER
    if ratio.median < 1 / threshold and ratio.high < 1 / math.sqrt(threshold):
        return FASTER
    return SAME
