"""Compares two files of results, between which the machine's speed may have drifted.

Each trial timed yardsticks beside Tally: the floor, which drifts with memory, and loops of
arithmetic, which drift with the core. A change must show on the clock and against each of them.
"""

from __future__ import annotations

from collections.abc import Iterator

from changes import BROKEN, NOT_COMPARED, SAME, SLOWER, UNCLEAR, Change, judge, name_of
from results import Entry, Results, figure

YARDSTICKS = ("floor", "copy", "yardstick", "yardstick-scalar")
CONDITIONS = ("target", "device", "cpu", "isa", "compiler", "baselines", "mode", "omp_proc_bind")


def compare_entries(name: str, old: Entry, new: Entry, threshold: float) -> Change:
    change = Change(name, NOT_COMPARED, old.seconds.median, new.seconds.median)
    if old.elements != new.elements:
        change.remark = f"{old.elements} elements, and then {new.elements}"
        return change
    if old.fields.get("crowded") or new.fields.get("crowded"):
        change.remark = "threads waited for a core"
        return change
    change.ratio = new.seconds.over(old.seconds)
    shared = [rival for rival in YARDSTICKS if rival in old.ratios and rival in new.ratios]
    corrected = sorted(new.ratios[rival].over(old.ratios[rival]) for rival in shared)
    on_clock = judge(change.ratio, threshold)
    beside = {judge(ratio, threshold) for ratio in corrected}
    change.verdict = on_clock if beside <= {on_clock} else UNCLEAR if beside == {SLOWER} else SAME
    if corrected and (change.verdict or on_clock):
        low, high = figure(corrected[0].median), figure(corrected[-1].median)
        change.remark = f"{low} to {high} beside the yardsticks"
    return change


def tally_entries(results: Results) -> dict[str, Entry]:
    return {name_of(e.case, e.contender, e.threads): e for e in results.entries if e.is_tally}


def differing_conditions(old: Results, new: Results) -> Iterator[str]:
    for key in CONDITIONS:
        if old.context.get(key) != new.context.get(key):
            yield f"{key} was {old.context.get(key)!r}, and is {new.context.get(key)!r}"


def compare_files(old: Results, new: Results, threshold: float) -> Iterator[Change]:
    before, after = tally_entries(old), tally_entries(new)
    for name, entry in before.items():
        failures = [
            problem.message
            for problem in new.problems
            if (problem.case, problem.threads) == (entry.case, entry.threads)
            and not problem.skipped
        ]
        if name in after:
            yield compare_entries(name, entry, after[name], threshold)
        elif failures:
            yield Change(name, BROKEN, entry.seconds.median, remark=failures[0])
        else:
            yield Change(name, NOT_COMPARED, entry.seconds.median, remark="only in the old file")
    for name, entry in after.items():
        if name not in before:
            yield Change(name, NOT_COMPARED, 0, entry.seconds.median, remark="only in the new file")
