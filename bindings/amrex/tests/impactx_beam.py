"""Tracks a beam with ImpactX, and writes its particles and ImpactX's diagnostics of them.

    pip install impactx-noacc && python impactx_beam.py PARTICLES FILE

It made impactx-beam.txt. The tests take any such file as their argument.
"""

import argparse
from pathlib import Path
from typing import Any

import impactx
import numpy as np

COLUMNS = {
    **{axis: f"position_{axis}" for axis in "xyt"},
    **{f"p{axis}": f"momentum_{axis}" for axis in "xyt"},
    **{f"s{axis}": f"spin_{axis}" for axis in "xyz"},
    "w": "weighting",
}


def track(particles: int) -> impactx.ImpactX:
    """Two bunches of different weights, through a bend that leaves dispersion in both planes."""
    simulation = impactx.ImpactX()
    simulation.space_charge = False
    simulation.diagnostics = False
    simulation.spin = True
    simulation.eigenemittances = True
    simulation.verbose = 0
    simulation.tiny_profiler = False
    simulation.init_grids()
    simulation.beam.ref.set_species("electron").set_kin_energy_MeV(250.0)
    for charge, size in ((1.0e-9, 4.0e-5), (3.0e-10, 9.0e-5)):
        bunch = impactx.distribution.Gaussian(
            lambdaX=size,
            lambdaY=1.5 * size,
            lambdaT=1.0e-3,
            lambdaPx=2.7e-5,
            lambdaPy=2.0e-5,
            lambdaPt=2.0e-4,
            muxpx=-0.8,
            muypy=0.6,
            mutpt=0.3,
        )
        spin = impactx.distribution.SpinvMF(0.4, 0.7, 0.1)
        simulation.add_particles(charge, bunch, particles // 2, spin)
    elements = impactx.elements
    simulation.lattice.extend(
        [
            elements.Quad(ds=0.3, k=1.2, dx=2.0e-4),
            elements.Drift(ds=0.5),
            elements.Sbend(ds=0.5, rc=10.0, rotation=25.0),
            elements.Quad(ds=0.3, k=-1.2),
        ]
    )
    simulation.track_particles()
    return simulation


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("particles", type=int)
    parser.add_argument("file", type=Path)
    arguments = parser.parse_args()
    simulation = track(arguments.particles)
    moments: dict[str, Any] = simulation.beam.beam_moments()
    tiles = [tile.soa().to_numpy(copy=True).real for tile in simulation.beam.iterator(level=0)]
    table = np.array([np.concatenate([t[name] for t in tiles]) for name in COLUMNS.values()])
    lines = [
        f"# A beam and its diagnostics, both computed by ImpactX {impactx.__version__}",
        "# (https://github.com/BLAST-ImpactX/impactx) and written by impactx_beam.py.",
        *(f"{name} {value!r}" for name, value in sorted(moments.items())),
        f"# {' '.join(COLUMNS)}",
        *(" ".join(["particle", *map(repr, row)]) for row in table.T.tolist()),
    ]
    arguments.file.write_text("\n".join(lines) + "\n")
    simulation.finalize()


if __name__ == "__main__":
    main()
