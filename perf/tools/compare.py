"""Shows which of Tally's times changed, between two files of results or between two builds.

A build is a tally-bench, or a build folder or prefix that holds bin/tally-bench. Other arguments go
to both builds: patterns, --quick, --threads, --target and so on.

The exit status suits `git bisect run`:
    0    nothing is slower
    1    something is slower, or fails in NEW alone
    125  NEW cannot be tested, or has nothing in common with OLD
    128  OLD or the arguments are wrong
"""

from __future__ import annotations

import argparse
import sys
import traceback
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NoReturn

from builds import Build, BuildError, Comparison
from changes import BROKEN, HEADING, NOT_COMPARED, SLOWER, Change
from files import compare_files, differing_conditions
from results import InputError, Results, load

GOOD, BAD, CANNOT_TEST, STOP = 0, 1, 125, 128


def leave(status: int, message: object) -> NoReturn:
    print(f"tally-bench compare: {message}", file=sys.stderr)
    sys.exit(status)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        leave(STOP, message)  # argparse's own status would mark a commit as bad


def show(changes: Iterable[Change], everything: bool) -> int:
    counts: Counter[str] = Counter()
    for change in changes:
        if not counts:
            print(HEADING)
        counts[change.verdict] += 1
        if everything or change.verdict:
            print(change, flush=True)
    if counts.keys() <= {NOT_COMPARED}:
        leave(CANNOT_TEST, "there is nothing to compare")
    print("\n" + ", ".join(f"{n} {kind.lower() or 'unchanged'}" for kind, n in counts.items()))
    return BAD if counts[SLOWER] or counts[BROKEN] else GOOD


def read(path: Path, status: int) -> Results:
    try:
        results = load(path)
    except InputError as error:
        leave(status, error)
    if not results.complete:
        print(f"Note: {path} is from a run that did not finish.")
    return results


def run_files(options: argparse.Namespace, threshold: float) -> int:
    old, new = read(options.old, STOP), read(options.new, CANNOT_TEST)
    for difference in differing_conditions(old, new):
        print(f"Note: {difference}.")
    return show(compare_files(old, new, threshold), not options.brief)


def run_builds(options: argparse.Namespace, threshold: float, rest: list[str]) -> int:
    old, new = Build(options.old, rest), Build(options.new, rest)
    try:
        return show(Comparison((old, new), threshold, options.seconds).changes(), not options.brief)
    except BuildError as error:
        leave(STOP if error.build is old else CANNOT_TEST, error)
    finally:
        old.stop()
        new.stop()


def is_build(path: Path) -> bool:
    """Anything else is taken for results, whatever its name and permissions."""
    try:
        with path.open("rb") as file:
            return file.read(4).startswith((b"\x7fELF", b"#!"))
    except OSError:
        return path.is_dir()


def main() -> int:
    parser = Parser(
        prog="tally-bench compare",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("old", metavar="OLD", type=Path)
    parser.add_argument("new", metavar="NEW", type=Path)
    parser.add_argument(
        "--threshold", type=float, default=10, help="the least change, in percent (default: 10)"
    )
    parser.add_argument(
        "--seconds", type=float, default=2, help="to spend on a case in doubt (default: 2)"
    )
    parser.add_argument("--brief", action="store_true", help="leave out what is unchanged")
    options, rest = parser.parse_known_args()
    if not (0 < options.threshold < 1e6 and options.seconds >= 0):
        parser.error("--threshold takes a positive percentage, and --seconds 0 or more")
    threshold = 1 + options.threshold / 100
    if is_build(options.old):
        return run_builds(options, threshold, rest)
    if rest or is_build(options.new):
        parser.error(f"{options.old} is no build, so it compares with a file of results alone")
    return run_files(options, threshold)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(STOP + 2)
    except Exception:
        traceback.print_exc()
        sys.exit(STOP)  # a fault of this script says nothing about the commit
