#!/usr/bin/env python3
"""Plots what tally-example-landau recorded: plot.py FOLDER PICTURE."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

# The least damped root of the dispersion relation, for a wavenumber of 0.5.
FREQUENCY, RATE = 1.4157, -0.15336


def fit_peaks(values: pd.DataFrame) -> tuple[float, float, float]:
    """The frequency, growth rate and amplitude of the wave, once the faster roots have decayed."""
    time, wave = values["time"].to_numpy(), values["wave"].to_numpy()
    peaks = 1 + np.flatnonzero((wave[1:-1] > wave[:-2]) & (wave[1:-1] > wave[2:]))
    peaks = peaks[time[peaks] > 4]
    rate, logarithm = np.polyfit(time[peaks], np.log(wave[peaks]), 1)
    return np.pi / np.diff(time[peaks]).mean(), rate, np.exp(logarithm)


def plot(folder: Path, picture: Path) -> None:
    values = pd.read_csv(folder / "single-values.csv")
    ripple = pd.read_csv(folder / "ripple.csv")
    _, rate, amplitude = fit_peaks(values)
    figure = Figure(figsize=(8, 2.7), layout="constrained")
    left, right = figure.add_subplot(1, 2, 1), figure.add_subplot(1, 2, 2)

    time = values["time"]
    left.semilogy(time, values["wave"], label=f"simulation: rate {rate:.4f}")
    left.semilogy(time, amplitude * np.exp(RATE * time), "k--", label=f"theory: {RATE:.4f}")
    left.set(xlabel="time", title="wave", ylim=(1e-5, 0.1))
    left.legend(frameon=False)

    image = ripple.pivot(index="iv.bin", columns="time", values="ripple")
    extent = (0, time.max(), ripple["iv.lo"].min(), ripple["iv.hi"].max())
    shown = right.imshow(
        image,
        "RdBu",
        vmin=-0.2,
        vmax=0.2,
        interpolation="none",
        aspect="auto",
        origin="lower",
        extent=extent,
    )
    right.set(xlabel="time", ylabel="v", title="ripple")
    figure.colorbar(shown)
    figure.savefig(picture, dpi=100)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    plot(Path(sys.argv[1]), Path(sys.argv[2]))
