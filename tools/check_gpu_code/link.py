"""Reads what an image does not record, from the files that its link left behind."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path


class Unreadable(Exception):
    """The module lacks something that the check needs."""


@dataclass(frozen=True)
class Link:
    folder: Path
    llvm_dis: str

    def spills_by_function(self, arch: str) -> dict[str, int]:
        """The bytes that each NVIDIA function spills, from what `ptxas -v` printed.

        Architectures are assembled at the same time and their reports are mixed, so this is the
        most in any of them.
        """
        log = self.folder / "link.log"
        text = log.read_text()
        if f"for '{arch}'" not in text:
            raise Unreadable(f"{log} has no report for {arch}")
        row = re.compile(r"Function properties for (\S+)\s.*?(\d+) bytes spill stores")
        return dict(sorted((name, int(size)) for name, size in row.findall(text)))

    def uses_alloc_shared(self, arch: str) -> bool:
        """Whether any code of the image calls __kmpc_alloc_shared.

        The call is usually inlined, and its name is then gone from the assembly. What remains is
        the arena that it allocates from, which the optimiser drops if there is no such call.
        """
        for stage in "postopt", "precodegen":
            for path in self.folder.glob(f"*{arch}.*{stage}.bc"):
                code = subprocess.check_output([self.llvm_dis, str(path), "-o", "-"])
                return b"__kmpc_alloc_shared" in code or b"SharedMemorySmartStack" in code
        raise Unreadable(f"{self.folder} has no optimised bitcode for {arch}")
