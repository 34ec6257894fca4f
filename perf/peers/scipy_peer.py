"""SciPy's directed_hausdorff in a loop, as scipy.c runs it: scipy_peer.py SETS POINTS.

It reads every x and then every y, as raw doubles, and answers each further byte with the matrix.
"""

import sys

import numpy as np
from scipy.spatial.distance import directed_hausdorff


def main() -> None:
    sets, points = int(sys.argv[1]), int(sys.argv[2])
    columns = np.frombuffer(sys.stdin.buffer.read(16 * sets * points)).reshape(2, sets, points)
    tracks = list(np.ascontiguousarray(columns.transpose(1, 2, 0)))
    while sys.stdin.buffer.read(1):
        distances = [directed_hausdorff(a, b)[0] for a in tracks for b in tracks]
        sys.stdout.buffer.write(np.array(distances).tobytes())
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
