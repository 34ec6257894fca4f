"""Writes every STEP-th row of SciPy's distances as raw doubles: scipy_rows.py TRACKS.csv STEP."""

import sys

import numpy as np
from scipy.spatial.distance import directed_hausdorff


def main() -> None:
    table = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
    starts = np.flatnonzero(np.diff(table[:, 0])) + 1
    tracks = np.split(np.ascontiguousarray(table[:, 1:]), starts)
    for source in tracks[:: int(sys.argv[2])]:
        row = [directed_hausdorff(source, target)[0] for target in tracks]
        sys.stdout.buffer.write(np.array(row).tobytes())


if __name__ == "__main__":
    main()
