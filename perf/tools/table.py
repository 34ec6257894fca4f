"""Prints the speed goals and their figures as Markdown, from files of results.

Each compiler and thread count gets a column. Where files repeat a figure, the last one counts. The
cases of a sweep share a row, and each miss is listed with its 95% interval.
"""

from __future__ import annotations

import argparse
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from results import Goal, InputError, Judgement, Results, figure, load

Cell = dict[str, Judgement]  # by case
Rows = dict[tuple[str, Goal], dict[str, Cell]]  # by family and goal, and then by column


def gather(files: list[Results], fold: bool) -> tuple[Rows, list[str]]:
    rows: Rows = defaultdict(lambda: defaultdict(dict))
    columns: dict[str, None] = {}
    for results in files:
        for entry in sorted(results.entries, key=lambda entry: entry.threads):
            column = f"{results.compiler()}, {results.where(entry.threads)}"
            for judgement in entry.judgements:
                case = judgement.goal.mean_of or entry.case
                family = "/".join(case.split("/")[:2]) if fold else case
                columns[column] = None
                rows[family, judgement.goal][column][case] = judgement
    return dict(sorted(rows.items(), key=lambda row: row[0][0].split("/")[0])), list(columns)


def describe(cell: Cell) -> str:
    values = sorted(j.value.median for j in cell.values() if j.verdict != "not measured")
    parts = [" to ".join(dict.fromkeys(map(figure, values[:1] + values[-1:])))]
    verdicts = Counter(judgement.verdict for judgement in cell.values())
    for verdict in ("missed", "unclear", "not measured"):
        if verdicts[verdict]:
            text = verdict if verdicts[verdict] == len(cell) else f"{verdicts[verdict]} {verdict}"
            parts.append(f"**{text}**" if verdict == "missed" else text)
    return ", ".join(filter(None, parts))


def line(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def heading(*cells: str) -> Iterator[str]:
    yield line(*cells)
    yield "|---" * len(cells) + "|"


def goal_lines(rows: Rows, columns: list[str]) -> Iterator[str]:
    yield from heading("Case", "Goal", *columns)
    for (family, goal), cells in rows.items():
        cases = {case for cell in cells.values() for case in cell}
        name = f"`{cases.pop()}`" if len(cases) == 1 else f"`{family}` ({len(cases)} cases)"
        yield line(name, str(goal), *(describe(cells.get(column, {})) for column in columns))


def score_lines(rows: Rows) -> Iterator[str]:
    figures = [
        (case, column, judgement)
        for cells in rows.values()
        for column, cell in cells.items()
        for case, judgement in cell.items()
    ]
    verdicts = Counter(judgement.verdict for _, _, judgement in figures)
    yield f"\nFigures: {', '.join(f'{n} {verdict}' for verdict, n in verdicts.most_common())}."
    if verdicts["missed"]:
        yield ""
        yield from heading("Missed", "Goal", "With", "Figure (95% interval)")
    for case, column, (goal, value, verdict) in figures:
        if verdict == "missed":
            yield line(f"`{case}`", str(goal), column, str(value))


def caveats(results: Results) -> Iterator[str]:
    if not results.complete:
        yield f"\n**{results.path.name} is from a run that did not finish.**"
    if crowded := results.crowded_cases():
        yield f"\n**Threads waited for a core in {results.path.name}:** {', '.join(crowded)}"
    for problem in results.problems:
        if not problem.skipped:
            yield f"\n**`{problem.case}` failed for `{problem.contender}`:** {problem.message}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="tally-bench table", description=__doc__)
    parser.add_argument("files", metavar="FILE", type=Path, nargs="+")
    parser.add_argument("--each", action="store_true", help="give every case a row of its own")
    options = parser.parse_args()
    files = [load(path) for path in options.files]
    rows, columns = gather(files, not options.each)
    if not rows:
        raise InputError("no goal was judged in these runs; try `tally-bench --goals --json FILE`")
    notes = dict.fromkeys(note for results in files for note in caveats(results))
    print(*goal_lines(rows, columns), *score_lines(rows), *notes, sep="\n")


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        sys.exit(f"tally-bench table: {error}")
