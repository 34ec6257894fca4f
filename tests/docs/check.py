#!/usr/bin/env python3
"""Compiles and runs the examples of the manual. docs/testing.md says how they are marked."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from functools import cached_property
from pathlib import Path

from pages import Block, FaultError, match_excerpt, read_blocks

ROOT = Path(__file__).resolve().parents[2]
ENVIRONMENT = {
    "OMP_WAIT_POLICY": "passive",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
}
# For each language: the suffix, the compiler, its MPI wrapper, and flags.
LANGUAGES = {
    "c": ("c", "cc", "mpicc", ["-std=gnu11", "-Wall", "-Werror"]),
    "cpp": ("cpp", "c++", "mpicxx", ["-std=c++20", "-Wall", "-Werror"]),
    "fortran": ("f90", "gfortran", "mpifort", ["-fcheck=all"]),
}
NEXT_BLOCK = "\0"


class MissingError(Exception):
    """What this machine or build lacks to check a block."""


class Checker:
    def __init__(self, build: Path, scratch: Path) -> None:
        self.build, self.scratch = build, scratch

    def run(self, *command: str | Path, text: str = "") -> str:
        if not shutil.which(command[0]):
            raise MissingError(command[0])
        try:
            done = subprocess.run(
                command,
                input=text,
                capture_output=True,
                text=True,
                cwd=self.scratch,
                env=os.environ | ENVIRONMENT | {"PYTHONPATH": str(self.build / "python")},
                timeout=120,
            )
        except subprocess.TimeoutExpired as timeout:
            raise FaultError(f"{command[0]} does not finish") from timeout
        if done.returncode:
            raise FaultError(f"exit status {done.returncode}\n{done.stdout}{done.stderr}")
        return done.stdout

    def library(self, name: str) -> Path:
        path = self.build / "lib" / f"lib{name}.so"
        if not path.exists():
            raise MissingError(path.name)
        return path

    def compile(self, kind: str, text: str, name: str) -> list[str | Path]:
        """Returns the command that runs the program."""
        suffix, compiler, wrapper, flags = LANGUAGES[kind]
        source, program = self.scratch / f"{name}.{suffix}", self.scratch / name
        source.write_text(text)
        folders, libraries = {ROOT / "include"}, ["tally"]
        if parallel := "tally_mpi" in text:
            libraries.insert(0, "tally_mpi")
        if kind == "fortran":
            libraries[:0] = ["tally_fortran_mpi"] * parallel + ["tally_fortran"]
            folders |= {module.parent for module in self.build.rglob("tally*.mod")}
        self.run(
            wrapper if parallel else compiler,
            *flags,
            *(f"-I{folder}" for folder in folders),
            source,
            *map(self.library, libraries),
            *("-fopenmp", "-lm", f"-Wl,-rpath,{self.build / 'lib'}", "-o", program),
        )
        return ["mpiexec", "-n", "2", program] if parallel else [program]

    @cached_property
    def plan_runner(self) -> list[str | Path]:
        return self.compile("c", Path(__file__).with_name("run_plan.c").read_text(), "run_plan")

    @cached_property
    def python(self) -> str:
        cache = (self.build / "CMakeCache.txt").read_text()
        interpreter = re.search(r"^TALLY_PYTHON_INTERPRETER:\w+=(.+)", cache, re.MULTILINE)
        if not interpreter or not any(self.build.glob("python/tally/*.so")):
            raise MissingError("the target tally_python")
        return interpreter[1]

    def run_python(self, block: Block, earlier: list[Block]) -> str:
        """A block goes on from the page's earlier ones. Returns what it alone prints."""
        texts = [b.text for b in (*earlier, block) if b.kind == "python" and not b.source]
        script = f"print({NEXT_BLOCK!r}, end='')\n".join(texts)
        return self.run(self.python, "-B", "-W", "error", "-", text=script).rpartition(NEXT_BLOCK)[
            2
        ]

    def check(self, block: Block, earlier: list[Block]) -> None:
        printed = None
        if block.source:
            if not (ROOT / block.source).is_file():
                raise FaultError(f"there is no file {block.source}")
            match_excerpt(block.text, (ROOT / block.source).read_text())
            if block.output is not None:
                printed = self.run_whole_file(block.kind, ROOT / block.source)
        elif block.kind in LANGUAGES:
            printed = self.run(*self.compile(block.kind, block.text, "example"))
        elif block.kind == "python":
            printed = self.run_python(block, earlier)
        elif block.kind == "tally":
            if saved := block.option("save"):
                (self.scratch / saved).write_text(block.text)
            words = (word for word in block.words if not word.startswith("save="))
            self.run(*self.plan_runner, *words, text=block.text)
        elif block.kind == "sh":
            self.run("bash", "-n", text=block.text)
        else:
            raise FaultError(f"a block of kind '{block.kind}' cannot be checked")
        if block.output is not None and block.output != printed:
            raise FaultError(f"the output that follows it should be:\n{printed or ''}")

    def run_whole_file(self, kind: str, file: Path) -> str:
        if kind in LANGUAGES:
            return self.run(*self.compile(kind, file.read_text(), "example"))
        return self.run_python(Block(str(file), kind, [], file.read_text()), [])


def broken_links(page: Path) -> list[str]:
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]+)", prose)
    return [target for target in targets if not (page.parent / target).exists()]


def check_page(checker: Checker, page: Path) -> Counter[str]:
    tally: Counter[str] = Counter()
    sound: list[Block] = []
    for block in read_blocks(page):
        if block.kind == "text" and not block.source and block.output is None:
            continue
        try:
            checker.check(block, sound)
        except MissingError as missing:
            print(f"{block.place}: skipped, for lack of {missing}")
            tally["skipped"] += 1
        except FaultError as fault:
            print(f"{block.place}: {fault}")
            tally["failed"] += 1
        else:
            sound.append(block)
            tally["passed"] += 1
    for target in broken_links(page):
        print(f"{page}: the link to {target} is broken")
        tally["failed"] += 1
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build with shared libraries")
    parser.add_argument("pages", type=Path, nargs="*", help="default: README.md and docs/*.md")
    parser.add_argument("--strict", action="store_true", help="fail if a block is skipped")
    arguments = parser.parse_args()
    pages = arguments.pages or [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    with tempfile.TemporaryDirectory() as scratch:
        checker = Checker(arguments.build.resolve(), Path(scratch))
        try:
            total = sum((check_page(checker, page) for page in pages), Counter[str]())
        except FaultError as fault:
            sys.exit(str(fault))
    print(f"docs: {total['passed']} passed, {total['failed']} failed, {total['skipped']} skipped")
    return int(total["failed"] > 0 or (arguments.strict and total["skipped"] > 0))


if __name__ == "__main__":
    sys.exit(main())
