"""theory.py COMMAND...: runs the example with that command, and compares it with theory."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy.optimize import newton
from scipy.special import wofz

try:
    import pandas as pd
    from plot import FREQUENCY, RATE, fit_peaks, plot
except ImportError as missing:
    print(f"Skipped: {missing}")
    sys.exit(77)


def dielectric(frequency: complex, k: float = 0.5) -> complex:
    z = frequency / (np.sqrt(2) * k)
    return complex(1 + (1 + z * 1j * np.sqrt(np.pi) * wofz(z)) / k**2)


def check(folder: Path) -> None:
    root = newton(dielectric, 1.4 - 0.1j, x1=1.4 - 0.2j)
    assert abs(root - complex(FREQUENCY, RATE)) < 1e-4, root
    values = pd.read_csv(folder / "single-values.csv")
    frequency, rate, _ = fit_peaks(values)
    print(f"frequency {frequency:.4f} and rate {rate:.4f}; in theory {root:.4f}")
    assert abs(rate / root.imag - 1) < 0.02 and abs(frequency / root.real - 1) < 0.01

    # The electrons gain the wave's energy, and stay close to a Maxwellian.
    length = 4 * np.pi
    gain = values["kinetic"].iloc[-1] - values["kinetic"].iloc[0]
    assert abs(gain / (values["wave"].iloc[0] ** 2 * length / 4) - 1) < 0.02, gain
    assert (abs(values["fast"] - 2.576) < 0.06).all()
    f = pd.read_csv(folder / "f.csv")
    v = (f["iv.lo"] + f["iv.hi"]) / 2
    assert np.allclose(f["f"] / length, np.exp(-(v**2) / 2) / np.sqrt(2 * np.pi), atol=1e-3)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        plan = Path(__file__).with_name("diagnostics.tally")
        subprocess.run([*sys.argv[1:], plan, scratch], check=True)
        check(Path(scratch))
        plot(Path(scratch), Path(scratch, "landau.png"))
