"""Compares the public ABI of shared libraries with the baselines in this folder, using libabigail.

abidw reads debugging information, which a release build lacks and which would be full of private
types. So it is given a stand-in: for each symbol that the library exports, a variable that points
to the function as the public headers declare it.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

HERE = Path(__file__).resolve().parent
INCLUDE = HERE.parents[1] / "include"
BREAK = 4  # abidiff's status has this bit for a change, and lower ones for its own errors


def output_of(*command: str | Path, text: str = "") -> str:
    return subprocess.run(command, input=text, text=True, check=True, stdout=subprocess.PIPE).stdout


def exports(library: Path) -> list[str]:
    return sorted(output_of("nm", "-Dj", "--defined-only", library).split())


def soname(library: Path) -> str:
    return str(re.findall(r"SONAME +(\S+)", output_of("objdump", "-p", library))[0])


def describe(library: str, symbols: list[str], include: Path = INCLUDE) -> str:
    """The ABI of the library with this soname, as abidw's XML."""
    name = library.removeprefix("lib").partition(".")[0]
    headers = [f"{name}.h", *sorted(f"tally/{header.name}" for header in include.glob("tally/*.h"))]
    source = "".join(f"#include <{header}>\n" for header in headers)
    source += "".join(f"__typeof__({symbol}) *abi_{symbol};\n" for symbol in symbols)
    with tempfile.TemporaryDirectory() as scratch:
        stand_in = Path(scratch) / "stand-in.so"
        compiler = "mpicc" if name.endswith("mpi") else "gcc"
        flags = ["-g", "-shared", "-fPIC", f"-I{include}", f"-Wl,-soname,{library}"]
        output_of(compiler, *flags, "-x", "c", "-", "-o", stand_in, text=source)
        omitted = ["corpus-path", "comp-dir-path", "show-locs", "elf-needed", "architecture"]
        return output_of(
            "abidw", *(f"--no-{o}" for o in omitted), "--type-id-style", "hash", stand_in
        )


def offset(member: ElementTree.Element) -> int:
    return int(member.attrib["layout-offset-in-bits"])


def drop_reserved(old: ElementTree.Element, new: ElementTree.Element) -> None:
    """Removes from both what lies where `old` has `reserved`. Sizes are still compared."""
    starts = {
        struct.get("name"): offset(member)
        for struct in old.iter("class-decl")
        for member in struct.findall("data-member/var-decl[@name='reserved']/..")
    }
    for struct in (*old.iter("class-decl"), *new.iter("class-decl")):
        for member in struct.findall("data-member"):
            if offset(member) >= starts.get(struct.get("name"), sys.maxsize):
                struct.remove(member)


def breaks(baseline: str, current: str) -> str:
    """abidiff's report of what would break a program built for `baseline`, or ""."""
    old, new = ElementTree.fromstring(baseline), ElementTree.fromstring(current)
    drop_reserved(old, new)
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch) / name for name in ("old.abi", "new.abi")]
        for file, tree in zip(files, (old, new), strict=True):
            ElementTree.ElementTree(tree).write(file)
        done = subprocess.run(
            ["abidiff", "--no-default-suppression", "--no-added-syms", *files],
            stdout=subprocess.PIPE,
            text=True,
        )
    if done.returncode % BREAK:
        done.check_returncode()
    return done.stdout if done.returncode else ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("libraries", type=Path, nargs="+")
    parser.add_argument("--update", action="store_true", help="make their ABI the baseline")
    arguments = parser.parse_args()
    status = 0
    for library in arguments.libraries:
        baseline = HERE / f"{library.stem}.abi"
        current = describe(soname(library), exports(library))
        if arguments.update:
            baseline.write_text(current)
        if not baseline.exists():
            print(f"{library.name} has no baseline; scripts/check-abi --update makes one.")
            status = 1
        elif report := breaks(baseline.read_text(), current):
            print(f"{report}{library.name} breaks its ABI. If it must, raise TALLY_SOVERSION and")
            print("run scripts/check-abi --update. (abi_NAME stands for the function NAME.)")
            status = 1
        else:
            print(f"{library.name} keeps the ABI of {baseline.name}.")
    return status


if __name__ == "__main__":
    sys.exit(main())
