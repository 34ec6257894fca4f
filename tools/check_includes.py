"""Checks that the library's includes run one way."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# A file may include its own folder, and the folders before that one in any row. A folder stands for
# all that is under it, except for what is listed by itself.
LAYERS = """
src/base src/ops src/layout src/plan src/planner src/language src/jobs src/api
src/base src/presets
src/base src/ops src/layout src/plan src/jobs portable host/kernels host/machine host/team \
host/tile host/evaluate host/accumulate host/deliver host/calls host
src/base src/ops src/layout src/plan src/jobs portable offload/interface offload/runtime \
offload/records offload offload/calls offload/backend.c
src/base src/ops src/layout src/plan src/jobs portable offload/interface offload/kernels
"""

ROWS = [[ROOT / folder for folder in row.split()] for row in LAYERS.splitlines()]
FOLDERS = {folder for row in ROWS for folder in row}
LIBRARY = [ROOT / "src", ROOT / "portable", ROOT / "host", ROOT / "offload"]
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)')


def layer_of(file: Path) -> Path | None:
    return next((folder for folder in (file, *file.parents) if folder in FOLDERS), None)


def faults_in(file: Path) -> Iterator[str]:
    name, layer = file.relative_to(ROOT), layer_of(file)
    if not layer:
        yield f"{name}: its folder is not among the LAYERS of tools/check_includes.py"
        return
    allowed = {folder for row in ROWS if layer in row for folder in row[: row.index(layer) + 1]}
    for number, line in enumerate(file.read_text().splitlines(), 1):
        if not (include := INCLUDE.match(line)):
            continue
        places = (base / include[1] for base in (file.parent, ROOT / "src", ROOT))
        other = next((layer_of(place.resolve()) for place in places if place.is_file()), None)
        if other and other not in allowed:
            rule = f"{layer.relative_to(ROOT)} may not include {other.relative_to(ROOT)}"
            yield f"{name}:{number}: {rule}; move what both need to an earlier layer"


if __name__ == "__main__":
    files = sorted(file for folder in LIBRARY for file in folder.rglob("*.[ch]"))
    sys.exit("\n".join(fault for file in files for fault in faults_in(file)) or 0)
