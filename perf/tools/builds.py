"""Compares two builds, which take turns a sample at a time, so that any drift affects both alike.

Where a process's memory happens to lie can change its speed by a tenth for as long as it lives. So
a change counts only if it shows again in fresh processes.
"""

from __future__ import annotations

import contextlib
import json
import os
import statistics
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from changes import BROKEN, NOT_COMPARED, SAME, Change, judge, median_of, name_of
from results import Estimate

REPEATS = 3  # pairs of processes that must agree
FEWEST_ROUNDS, MOST_ROUNDS = 12, 192
# The threads of the process that waits must soon stop spinning, but not between two short calls.
ENVIRONMENT = {"KMP_BLOCKTIME": "1", "GOMP_SPINCOUNT": "10000"}

Job = tuple[str, int]  # a case and its threads
Times = dict[str, list[float]]  # each contender's, by round


class BuildError(Exception):
    """One side cannot run a job, or cannot run at all."""

    def __init__(self, build: Build, message: str, skipped: bool = False) -> None:
        super().__init__(message)
        self.build, self.skipped = build, skipped


class Build:
    """A tally-bench, which answers as harness/serve.c describes. It is started on demand."""

    def __init__(self, path: Path, options: list[str]) -> None:
        self.program = (path / "bin" / "tally-bench" if path.is_dir() else path).absolute()
        self.options = options
        self.process: subprocess.Popen[str] | None = None

    def ask(self, request: str) -> dict[str, Any]:
        try:
            self.process = self.process or subprocess.Popen(
                [self.program, "--serve", *self.options],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env={**ENVIRONMENT, **os.environ},
                text=True,
            )
            assert self.process.stdin and self.process.stdout
            print(request, file=self.process.stdin, flush=True)
            lines = (line for line in self.process.stdout if line.startswith("{"))
            reply: dict[str, Any] = json.loads(next(lines))
        except (OSError, StopIteration, ValueError) as error:
            self.stop()
            reason = getattr(error, "strerror", "it ended without an answer")
            raise BuildError(self, f"{self.program}: {reason}") from error
        if "failed" in reply or "skipped" in reply:
            raise BuildError(self, reply.get("failed") or reply["skipped"], "skipped" in reply)
        return reply

    def jobs(self) -> list[Job]:
        return [(case, threads) for case, threads in self.ask("list")["jobs"]]

    def stop(self) -> None:
        if self.process:
            with contextlib.suppress(OSError), self.process:
                self.process.kill()
        self.process = None


@contextlib.contextmanager
def on_one_core(builds: tuple[Build, Build]) -> Iterator[None]:
    """Cores differ, and drift apart."""
    before = {b.process.pid: os.sched_getaffinity(b.process.pid) for b in builds if b.process}
    core = max(next(iter(before.values())))
    try:
        for process in before:
            os.sched_setaffinity(process, {core})
        yield
    finally:
        for process, cores in before.items():
            with contextlib.suppress(OSError):
                os.sched_setaffinity(process, cores)


def ratios(old: Times, new: Times) -> dict[str, Estimate]:
    return {
        name: median_of([after / old[name][number] for number, after in enumerate(new[name])])
        for name in old
        if name in new
    }


@dataclass
class Comparison:
    builds: tuple[Build, Build]  # the old, and the new
    threshold: float
    seconds: float  # after which a job that is still undecided is judged as it stands

    def is_decided(self, ratio: Estimate) -> bool:
        within = 1 / self.threshold < ratio.low and ratio.high < self.threshold
        return within or judge(ratio, self.threshold) != SAME

    def take_turns(self) -> tuple[Times, Times]:
        times: tuple[Times, Times] = defaultdict(list), defaultdict(list)
        end = time.monotonic() + self.seconds
        for rounds in range(1, MOST_ROUNDS + 1):
            for side in (0, 1) if rounds % 2 else (1, 0):
                for name, seconds in self.builds[side].ask("time")["seconds"].items():
                    times[side][name].append(seconds)
            if rounds % FEWEST_ROUNDS == 0 and (
                time.monotonic() > end or all(map(self.is_decided, ratios(*times).values()))
            ):
                break
        return times

    def measure(self, job: Job) -> dict[str, Change]:
        sizes = [b.ask(f"start {b.jobs().index(job)}")["elements"] for b in self.builds]
        if sizes[0] != sizes[1]:
            raise BuildError(self.builds[1], f"{sizes[0]} elements, and then {sizes[1]}", True)
        with on_one_core(self.builds) if job[1] == 1 else contextlib.nullcontext():
            old, new = self.take_turns()
        return {
            name: Change(
                name_of(job[0], name, job[1]),
                judge(ratio, self.threshold),
                statistics.median(old[name]),
                statistics.median(new[name]),
                ratio,
            )
            for name, ratio in ratios(old, new).items()
        }

    def confirmed(self, job: Job) -> list[Change]:
        changes = self.measure(job)
        for _ in range(REPEATS - 1):
            if all(change.verdict == SAME for change in changes.values()):
                break
            for build in self.builds:
                build.stop()
            for name, again in self.measure(job).items():
                if changes[name].verdict not in (SAME, again.verdict):
                    again.verdict = SAME
                    changes[name] = again
        return list(changes.values())

    def changes(self) -> Iterator[Change]:
        """Raises BuildError if a side cannot run at all."""
        old, new = (build.jobs() for build in self.builds)
        for job in dict.fromkeys(old + new):
            name = name_of(job[0], "tally", job[1])
            try:
                if job in old and job in new:
                    yield from self.confirmed(job)
                else:
                    side = "old" if job in old else "new"
                    yield Change(name, NOT_COMPARED, remark=f"only in the {side} build")
            except BuildError as error:
                broken = error.build is self.builds[1] and not error.skipped
                yield Change(name, BROKEN if broken else NOT_COMPARED, remark=str(error))
