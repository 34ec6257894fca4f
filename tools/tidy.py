"""Runs clang-tidy on files, each with the flags that build it.

With --analyser it runs only the path-sensitive static analyser, and otherwise all other checks.
A kernel file is built up to four times, and most of it is the same each time. Only one of those
builds gets the analyser, which is slow, and tests get none.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
# Flags that only GCC knows are in the commands, and Clang's would otherwise compile for each GPU.
EXTRA_FLAGS = [
    "-Wno-unknown-warning-option",
    "-Wno-ignored-optimization-argument",
    "-Qunused-arguments",
    "--offload-host-only",
]
# Each check visits all of AMReX's templates, so C++ gets a chosen few.
CPP_CHECKS = (
    "-*,clang-diagnostic-*,bugprone-dangling-handle,bugprone-use-after-move,bugprone-narrowing-*,"
    "bugprone-unhandled-self-assignment,performance-for-range-copy,performance-unnecessary-*"
)
NOT_THE_ANALYSER = "-bugprone-*,-cert-*,-misc-*,-performance-*,-portability-*,-readability-*"
GCC_ONLY = ("-fno-tree-", "-finline-limit", "-foffload=")


class Job(NamedTuple):
    file: Path
    directory: Path
    flags: list[str]
    analyse: bool = True


def flags_of(words: list[str]) -> list[str]:
    end = min(words.index(option) for option in ("-o", "-c") if option in words)
    return [word for word in words[1:end] if not word.startswith(GCC_ONLY)]


def read_builds(build: Path) -> dict[Path, list[Job]]:
    builds = defaultdict(list)
    name = "compile_commands.json"
    for database in [build / name, *sorted(build.glob(f"offload-code/*/{name}"))]:
        for entry in json.loads(database.read_text()):
            words = entry.get("arguments") or shlex.split(entry["command"])
            file = Path(entry["file"]).resolve()
            builds[file].append(Job(file, Path(entry["directory"]), flags_of(words)))
    return builds


def choose(builds: list[Job]) -> list[Job]:
    """One build in full, and those with code of their own without the analyser."""
    first = next((job for job in builds if "-DTALLY_ISA=avx2" in job.flags), builds[0])
    distinct = {"-DTALLY_ISA=baseline", "-DTALLY_ISA=avx512", "-DTALLY_MODULE_GPU"}
    others = [job for job in builds if job is not first and distinct & set(job.flags)]
    is_library = "tests" not in first.file.parts[len(ROOT.parts) :] and first.file.suffix == ".c"
    return [first._replace(analyse=is_library), *(job._replace(analyse=False) for job in others)]


def plan(build: Path, files: list[Path]) -> list[Job]:
    builds = read_builds(build)
    unities = [jobs[0] for file, jobs in builds.items() if file.parent.name == "Unity"]
    jobs = []
    for file in files:
        if file in builds:
            jobs += choose(builds[file])
        elif unity := next((job for job in unities if str(file) in job.file.read_text()), None):
            jobs += [] if unity._replace(analyse=False) in jobs else [unity._replace(analyse=False)]
        elif file.suffix == ".c":
            jobs.append(Job(file, ROOT, loose_flags(builds)))
        else:
            print(f"{file} is not in this build, so it is not analysed.")
    return sorted(jobs, key=lambda job: job.file.suffix == ".c")  # the slow ones first


def loose_flags(builds: dict[Path, list[Job]]) -> list[str]:
    """For a file that something other than this build compiles: every include folder in it."""
    flags = {"-D_GNU_SOURCE": None, "-fopenmp": None}
    for job in (job for jobs in builds.values() for job in jobs if job.file.suffix == ".c"):
        for before, flag in zip(["", *job.flags], job.flags, strict=False):
            if flag.startswith("-I") or before == "-isystem":
                flags[flag if flag.startswith("-I") else f"-isystem{flag}"] = None
    return list(flags)


def run(job: Job, analyser: bool) -> str:
    """Returns the findings."""
    options = ["--quiet", f"--config-file={ROOT / '.clang-tidy'}"]
    if analyser:
        options.append(f"--checks={NOT_THE_ANALYSER}")
    elif job.file.suffix != ".c":
        options.append(f"--checks={CPP_CHECKS}")
    else:
        options.append("--checks=-clang-analyzer-*")
    done = subprocess.run(
        ["clang-tidy-19", *options, job.file, "--", *job.flags, *EXTRA_FLAGS],
        cwd=job.directory,
        capture_output=True,
        text=True,
    )
    return (done.stdout or done.stderr or f"{job.file} failed\n") if done.returncode else ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--analyser", action="store_true")
    parser.add_argument("build", type=Path)
    parser.add_argument("files", type=Path, nargs="+")
    arguments = parser.parse_args()
    jobs = plan(arguments.build.resolve(), [file.resolve() for file in arguments.files])
    jobs = [job for job in jobs if job.analyse or not arguments.analyser]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        outputs = pool.map(partial(run, analyser=arguments.analyser), jobs)
        findings = dict.fromkeys(filter(None, outputs))
    print(*findings, sep="", end="")
    return int(bool(findings))


if __name__ == "__main__":
    sys.exit(main())
