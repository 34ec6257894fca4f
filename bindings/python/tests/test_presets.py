"""The presets for beams and particles, against NumPy and against ImpactX's own diagnostics."""

from pathlib import Path

import numpy as np
import tally
from numpy.testing import assert_allclose

PHASE_SPACE = ["x", "px", "y", "py", "t", "pt"]
IMPACTX = Path(__file__).parents[2] / "amrex" / "tests" / "impactx-beam.txt"


def coupled_beam(count: int = 2000) -> dict[str, np.ndarray]:
    random = np.random.default_rng(19)
    mixed = (np.eye(6) + 0.3 * random.normal(size=(6, 6))) @ random.standard_t(6, size=(6, count))
    sizes = np.array([1e-4, 1e-5, 2e-4, 1e-5, 1e-2, 1e-3])[:, None]
    return dict(zip(PHASE_SPACE, sizes * (mixed + 3), strict=True), w=random.random(count))


def eigenemittances(beam: dict[str, np.ndarray]) -> list[float]:
    got = tally.reduce("use eigenemittances", beam)
    return [got[f"emittance_{k}"] for k in (1, 2, 3)]


def test_eigenemittances_are_the_eigenvalues() -> None:
    beam = coupled_beam()
    for cold in (False, True):
        beam["pt"] = beam["pt"] * (not cold)
        sigma = np.cov([beam[name] for name in PHASE_SPACE], aweights=beam["w"], bias=True)
        values = np.sort(np.abs(np.linalg.eigvals(sigma @ np.kron(np.eye(3), [[0, 1], [-1, 0]]))))
        assert_allclose(eigenemittances(beam), values[::2], rtol=1e-8, atol=1e-20)


def test_eigenemittances_are_impactxs() -> None:
    lines = [line.split() for line in IMPACTX.read_text().splitlines() if line[0] != "#"]
    table = np.array([line[1:] for line in lines if line[0] == "particle"], dtype=float)
    wanted = {line[0]: float(line[1]) for line in lines if line[0] != "particle"}
    beam = dict(zip(["x", "y", "t", "px", "py", "pt", "sx", "sy", "sz", "w"], table.T, strict=True))
    beta_gamma = wanted["emittance_xn"] / wanted["emittance_x"]
    # ImpactX finds the small ones as differences of large numbers.
    assert_allclose(
        beta_gamma * np.array(eigenemittances(beam)),
        [wanted[f"emittance_{k}"] for k in (1, 2, 3)],
        rtol=1e-6,
    )


def test_slices() -> None:
    beam = coupled_beam()
    got = tally.reduce("use beam_slices(slices = 4)", beam)
    weights, edges = np.histogram(beam["t"], 4, weights=beam["w"])
    number = np.minimum(np.digitize(beam["t"], edges) - 1, 3)
    emittances = []
    for k in range(4):
        x, px, pt, w = (beam[name][number == k] for name in ("x", "px", "pt", "w"))
        assert_allclose(got["slice_mean_pt"][k], np.average(pt, weights=w))
        emittances.append(np.sqrt(abs(np.linalg.det(np.cov(x, px, aweights=w, bias=True)))))
    assert_allclose(got["slice_emittance_x"], emittances, atol=1e-15)
    assert_allclose(got["slice_density"], weights / np.diff(edges))
    assert_allclose(got["mean_slice_emittance_x"], np.average(emittances, weights=weights))
    assert_allclose(got["peak_t"], edges[weights.argmax() :][:2].mean())


def test_halo() -> None:
    beam = coupled_beam()
    got = tally.reduce("use beam_halo", beam)
    w = beam["w"]
    sigmas = {}
    for name in PHASE_SPACE:
        offset = beam[name] - np.average(beam[name], weights=w)
        sigmas[name] = offset / np.sqrt(np.average(offset**2, weights=w))
        assert_allclose(got[f"skew_{name}"], np.average(sigmas[name] ** 3, weights=w))
        assert_allclose(got[f"kurtosis_{name}"], np.average(sigmas[name] ** 4, weights=w))
    assert_allclose(got["halo_t"], np.average(abs(sigmas["t"]) > 3, weights=w))
    assert_allclose(got["halo_xy"], np.average(np.hypot(sigmas["x"], sigmas["y"]) > 3, weights=w))


def test_particles_and_spectra_by_species() -> None:
    random = np.random.default_rng(20)
    u = random.normal(size=(3, 1000)) * 10 ** random.uniform(-2, 2, 1000)
    weight, species = random.random(1000), random.integers(0, 2, 1000)
    text = """by species into 2 {
        use particles(w = weight, mass = if(species == 0, 9e-31, 2e-27))
        use spectrum(w = weight, spectrum_lo = 1e-3, spectrum_hi = 10, spectrum_bins = 8)
    }"""
    got = tally.reduce(
        text, {"ux": u[0], "uy": u[1], "uz": u[2], "weight": weight, "species": species}
    )
    c, kinetic = 299792458.0, np.sqrt(1 + (u**2).sum(axis=0)) - 1
    edges = [-np.inf, *np.geomspace(1e-3, 10, 9), np.inf]
    for s, mass in enumerate((9e-31, 2e-27)):
        w = weight * (species == s)
        assert_allclose(got["energy"][s], mass * c**2 * w @ kinetic)
        assert_allclose(got["mean_momentum_z"][s], mass * c * np.average(u[2], weights=w))
        assert_allclose(got["spectrum"][s], np.histogram(kinetic, edges, weights=w)[0])
