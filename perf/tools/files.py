"""Compares two files of results, between which the machine's speed may have drifted.

Each trial timed yardsticks beside Tally: the floor, which drifts with memory, and a loop of
arithmetic, which drifts with the core. A change must show on the clock and against each of them.
"""

from __future__ import annotations

from collections.abc import Iterator

from changes import BROKEN, NOT_COMPARED, SAME, SLOWER, UNCLEAR, Change, judge, name_of
from results import Entry, Results

YARDSTICKS = ("floor", "copy", "yardstick")
CONDITIONS = ("target", "device", "cpu", "isa", "compiler", "baselines", "mode", "omp_proc_bind")


def compare_entries(name: str, old: Entry, new: Entry, threshold: float) -> Change:
    change = Change(name, NOT_COMPARED, old.seconds.median, new.seconds.median)
    if old.elements != new.elements:
        change.remark = f"{old.elements} elements, and then {new.elements}"
        return change
    clock = new.seconds.over(old.seconds)
    shared = [rival for rival in YARDSTICKS if rival in old.ratios and rival in new.ratios]
    corrected = [new.ratios[rival].over(old.ratios[rival]) for rival in shared]
    # The reading that is least favourable to a change is the one shown.
    change.ratio = min([clock, *corrected], key=lambda r: max(r.median, 1 / r.median))
    verdicts = {judge(ratio, threshold) for ratio in [clock, *corrected]}
    if len(verdicts) == 1:
        change.verdict = verdicts.pop()
    elif {judge(ratio, threshold) for ratio in corrected} == {SLOWER}:
        change.verdict, change.remark = (
            UNCLEAR,
            "slower beside its yardsticks, but not on the clock",
        )
    else:
        change.verdict = SAME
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
