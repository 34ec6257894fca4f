"""Records awkward numbers in a locale with a decimal comma, and reads them with pandas."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

try:
    import pandas as pd
except ImportError:
    print("Skipped: no pandas")
    sys.exit(77)

PLAN = """
_top = argmax(index(0)); same = at(_top, x); n = count(); nobody = argmax(x where 0)
by bin(x, 0, 0.3, 3), atan2(x, 1) > 0 { h = count() }
"""


def awkward_numbers() -> np.ndarray:
    random = np.random.default_rng(1)
    limits = np.finfo(float)
    special = [0.0, -0.0, 1, 0.1, 1e15, 1e22, 1e23, np.inf, -np.inf, np.nan, limits.max]
    special += [limits.tiny, 5e-324, 0.000123456789012345]
    bits = random.integers(0, 2**64, 500, np.uint64).view(float)
    usual = random.normal(size=1000) * 10.0 ** random.integers(-8, 20, 1000)
    return np.concatenate([special, bits[~np.isnan(bits)], usual])


def check(folder: Path, x: np.ndarray) -> None:
    plain = pd.read_csv(folder / "single-values.csv")
    assert list(plain) == ["step", "time", "same", "n", "nobody.block", "nobody.index0"]
    assert [kind.kind for kind in plain.dtypes] == list("iffiff"), plain.dtypes
    assert plain["step"].tolist() == list(range(len(x))) and plain["nobody.block"].isna().all()
    exact = pd.read_csv(folder / "single-values.csv", float_precision="round_trip")
    by_numpy = np.genfromtxt(folder / "single-values.csv", delimiter=",", names=True)
    for column in ("time", "same"):
        assert exact[column].to_numpy().tobytes() == by_numpy[column].tobytes() == x.tobytes()
        # The default parser of pandas does not round correctly.
        distance = np.abs(plain[column].to_numpy().view(np.int64) - x.view(np.int64))
        assert distance.max() <= 3, x[distance > 3]

    table = pd.read_csv(folder / "h.csv", float_precision="round_trip")
    counts, edges = np.histogram(x[np.isfinite(x)], 3, (0, 0.3))
    assert table.groupby("x.bin")["h"].sum().tolist() == counts.tolist()
    assert table["x.lo"].unique().tolist() == edges[:-1].tolist()
    assert table["x.hi"].unique().tolist() == edges[1:].tolist()


def main() -> None:
    x = awkward_numbers()
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "plan").write_text(PLAN)
        half = subprocess.check_output(
            [sys.argv[1], "plan", "out"],
            input=x.tobytes(),
            cwd=scratch,
            env=os.environ | {"LC_ALL": "tr_TR.ISO-8859-9"},
        )
        check(Path(scratch, "out"), x)
    if half != b"0,5":
        print("Skipped in part: there is no Turkish locale")
        sys.exit(77)


if __name__ == "__main__":
    main()
