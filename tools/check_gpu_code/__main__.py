"""Prints the resources of every kernel in a GPU module, and the rules that any of them breaks.

Exits with 0 if none does, 1 if one does, and 2 if the module could not be checked.
"""

import argparse
import dataclasses
import re
import subprocess
import sys
from pathlib import Path

from elftools.common.exceptions import ELFError

from .images import UNBOUNDED, Image, read_images
from .link import Link, Unreadable
from .rules import Limits, image_faults, kernel_faults

ROW = "{:<8} {:<40} {:<8} {:>9} {:>6} {:>7} {:>12}"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="check_gpu_code", description=__doc__)
    parser.add_argument("module", type=Path)
    parser.add_argument("--link-dir", type=Path, required=True, help="the files that its link left")
    parser.add_argument("--llvm-dis", default="llvm-dis", help="that of the LLVM that built it")
    parser.add_argument("--archs", nargs="+", default=[], help="images that must be present")
    parser.add_argument("--function", help="check only the target regions of this C function")
    for limit in dataclasses.fields(Limits):
        option = "--" + limit.name.replace("_", "-")
        parser.add_argument(option, type=int, default=limit.default, help="default: %(default)s")
    return parser.parse_args()


def source_name(symbol: str) -> str:
    """The C function and the line of a kernel's target region."""
    return re.sub(r"^__omp_offloading_\w+?_\w+?_(\w+)_l(\d+)", r"\1:\2", symbol)


def select_images(arguments: argparse.Namespace) -> list[Image]:
    images = read_images(arguments.module, Link(arguments.link_dir, arguments.llvm_dis))
    if missing := set(arguments.archs) - {image.arch for image in images}:
        raise Unreadable(f"{arguments.module} has no image for {', '.join(sorted(missing))}")
    if arguments.function:
        prefix = arguments.function + ":"
        for image in images:
            image.kernels[:] = [
                k for k in image.kernels if source_name(k.symbol).startswith(prefix)
            ]
    if not any(image.kernels for image in images):
        raise Unreadable(f"{arguments.module} has no kernel to check")
    return images


def report(image: Image, limits: Limits) -> list[str]:
    """Prints a row for each kernel, and returns the failures."""
    faults = [("image", *fault) for fault in image_faults(image, limits)]
    for kernel in image.kernels:
        name = source_name(kernel.symbol)
        stack = "any" if kernel.stack_bytes == UNBOUNDED else kernel.stack_bytes
        sizes = kernel.registers, stack, kernel.spill_bytes, kernel.team_bytes
        print(ROW.format(image.arch, name, "SPMD" if kernel.spmd else "generic", *sizes))
        faults += [(name, *fault) for fault in kernel_faults(image, kernel, limits)]
    return [f"FAIL {image.arch} {where} {rule}: {how}" for where, rule, how in faults]


def main() -> int:
    arguments = parse_arguments()
    limits = Limits(**{f.name: getattr(arguments, f.name) for f in dataclasses.fields(Limits)})
    try:
        images = select_images(arguments)
    except (Unreadable, ELFError, OSError, subprocess.CalledProcessError) as problem:
        print(f"check_gpu_code: {problem}", file=sys.stderr)
        return 2
    print(ROW.format("image", "kernel", "mode", "registers", "stack", "spills", "team memory"))
    failures = [failure for image in images for failure in report(image, limits)]
    print("\n".join(failures) or "Every kernel keeps the rules.")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
