"""Compiles the optimised sm_90 IR of an offload link for x86-64, with calls to the simulator.

The IR is also written beside the object, as the listing whose lines the simulator's messages give.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from .image import retarget
from .ir import Unsupported


def main() -> None:
    parser = argparse.ArgumentParser(prog="retarget", description=__doc__)
    parser.add_argument("link", type=Path, help="the folder of the link's intermediate files")
    parser.add_argument("object", type=Path)
    parser.add_argument("--llvm", type=Path, required=True, help="the folder of llvm-dis and llc")
    parser.add_argument(
        "--unordered", nargs="*", default=[], help="kernels whose results may depend on the order"
    )
    arguments = parser.parse_args()
    (bitcode,) = arguments.link.glob("*sm_90.postopt.bc")
    (cubin,) = arguments.link.glob("*.nvptx64.sm_90.img")
    listing = arguments.object.with_suffix(".ll")
    subprocess.run([arguments.llvm / "llvm-dis", bitcode, "-o", listing], check=True)
    try:
        code = retarget(listing, cubin, arguments.unordered)
    except Unsupported as what:
        sys.exit(f"{listing}: the simulator does not model {what}. See tests/gpusim/README.md.")
    options = ["-O1", "-mtriple=x86_64-linux-gnu", "-mattr=+avx2,+fma", "-relocation-model=pic"]
    llc = [arguments.llvm / "llc", *options, "-filetype=obj", "-o", arguments.object]
    subprocess.run(llc, input=code, text=True, check=True)


main()
