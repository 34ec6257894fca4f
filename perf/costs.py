#!/usr/bin/env python3
"""Keeps the table of counted costs in the documentation equal to what the simulated GPU counts.

`check` fails if a count differs from the table's by more than a tenth, and `update` rewrites the
table. The test bench/costs runs the one, and `scripts/count --update` the other.
"""

from __future__ import annotations

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

TOLERANCE = 0.1
REMEDY = "If the change is meant, run `scripts/count --update` and commit the new table."
HEADING = (
    "| Case | Issue slots | Team bytes | Sectors | Share of budget (goal) "
    "| Team bytes per data byte (goal) | Goals |\n|---|---|---|---|---|---|---|\n"
)
# The columns after the name that are compared, and the least difference that counts in each.
COMPARED = {"issue slots": 0.5, "team bytes": 0.5, "sectors": 0.01}
TABLE = re.compile(re.escape(HEADING) + r"((?:\|.*\n)*)")

Rows = dict[str, list[str]]


def count(bench: str) -> Rows:
    run = subprocess.run(
        [bench, "--target", "gpu", "--count", "--common"],
        env={**os.environ, "GPUSIM_SMS": "1", "GPUSIM_SEED": "1"},
        stdout=subprocess.PIPE,
        text=True,
        check=False,
    )
    if run.returncode:
        sys.exit(f"{run.stdout}{bench} failed")
    rows = {}
    for line in run.stdout.splitlines():
        if line.endswith((" met", " missed")):
            name, _, _, slots, team, _, sectors, _, share, goal, ratio, most, verdict = line.split()
            goals = [f"{share} ({goal})", f"{ratio} ({most})"]
            rows[f"`{name}`"] = [
                slots,
                team,
                sectors,
                *goals,
                verdict.replace("missed", "**missed**"),
            ]
    return rows


def parse(lines: str) -> Rows:
    cells = [line.strip("| ").split(" | ") for line in lines.splitlines()]
    return {row[0]: row[1:] for row in cells}


def differences(old: Rows, new: Rows) -> list[str]:
    found = [f"{name} is not in the table" for name in new if name not in old]
    found += [f"{name} was not counted" for name in old if name not in new]
    for name in (name for name in new if name in old):
        for column, (what, least) in enumerate(COMPARED.items()):
            before, now = old[name][column], new[name][column]
            change = float(now) - float(before)
            if abs(change) > max(TOLERANCE * float(before), least):
                verb = "grew" if change > 0 else "fell"
                found.append(f"{name}: {what} {verb} from {before} to {now}")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=("check", "update"))
    parser.add_argument("bench", help="the program tally-bench")
    parser.add_argument(
        "--page", type=Path, default=Path(__file__).parents[1] / "docs/performance.md"
    )
    arguments = parser.parse_args()
    text = arguments.page.read_text()
    table = TABLE.search(text)
    if not table:
        sys.exit(f"{arguments.page} has no table with this heading:\n{HEADING}")
    rows = count(arguments.bench)
    changes = differences(parse(table[1]), rows)
    print("\n".join(changes) or f"All {len(rows)} cases are within a tenth of the table.")
    if arguments.action == "update":
        lines = "".join(f"| {' | '.join([name, *cells])} |\n" for name, cells in rows.items())
        arguments.page.write_text(text[: table.start(1)] + lines + text[table.end(1) :])
    elif changes:
        sys.exit(REMEDY)


if __name__ == "__main__":
    main()
