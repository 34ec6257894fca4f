"""Answers like `tally-bench --serve`, with the times of a machine whose speed drifts by half.

The machine's clock is the length of the file `clock` beside the build, which both sides of a
comparison lengthen at each sample. So the times repeat exactly, and depend on how turns are taken.
"""

from __future__ import annotations

import json
import math
import random
import sys
from pathlib import Path

JOBS = [["planted", 1], ["plain", 1], ["plain", 2]]


def tick(counter: Path) -> int:
    with counter.open("a") as file:
        file.write(".")
        return file.tell()


def sample(clock: Path) -> float:
    now = tick(clock)
    noise = random.Random(now)
    drift = 1.25 + 0.25 * math.sin(now / 15)
    return 1e-3 * drift * noise.uniform(0.97, 1.03) * (3 if noise.random() < 0.05 else 1)


def serve(factor: float = 1, first_only: bool = False, fault: str = "") -> None:
    """The case `planted` takes `factor` times as long, perhaps only in the first process."""
    program = Path(sys.argv[0])
    if first_only and tick(program.with_suffix(".starts")) > 1:
        factor = 1
    planted = False
    for line in sys.stdin:
        reply: dict[str, object] = {"jobs": JOBS}
        if line.startswith("start"):
            planted = line.split()[1] == "0"
            reply = {"failed": fault} if planted and fault else {"elements": 100}
            if planted and fault == "crash":
                return
        elif line.startswith("time"):
            seconds = sample(program.with_name("clock")) * (factor if planted else 1)
            reply = {"seconds": {"tally": seconds}}
        print(json.dumps(reply), flush=True)
