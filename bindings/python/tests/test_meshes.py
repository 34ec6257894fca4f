"""Neighbours against NumPy's slices, and the presets for meshes against exact fields."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
import tally
from numpy.typing import NDArray

Field = NDArray[np.float64]
U = np.random.default_rng(1).integers(-9, 9, (7, 6)).astype(np.float64)
LAPLACIAN = "u[1, 0] + u[-1, 0] + u[0, 1] + u[0, -1] - 4 * u"
WANTED = U[2:, 1:-1] + U[:-2, 1:-1] + U[1:-1, 2:] + U[1:-1, :-2] - 4 * U[1:-1, 1:-1]


def test_reductions() -> None:
    text = f"d = {LAPLACIAN}\nmost = max(d[0, 0])\nat = argmax(d)"
    got = tally.reduce(text, {"u": U}, ghost=1)
    assert got == {"most": WANTED.max(), "at": WANTED.argmax()}
    plan = tally.Plan(f"s = sum({LAPLACIAN})", {"u": float})
    both = plan([{"u": U}, {"u": np.asfortranarray(-U)}], axis=1, ghost=1)["s"]
    np.testing.assert_array_equal(both, np.concatenate([WANTED.sum(1), -WANTED.sum(1)]))
    assert plan([], ghost=1) == {"s": 0}


def test_a_width_for_each_dimension() -> None:
    columns = {"u": U, "row": np.arange(6), "up": U > 0, "unread": "text"}
    got = tally.reduce("s = sum(u[0, 2] * row[0, -1] where up[0, 1])", columns, ghost=(0, 2))
    assert got["s"] == (U[:, 4:] * np.arange(6)[1:3] * (U[:, 3:5] > 0)).sum()


def test_steps() -> None:
    np.testing.assert_array_equal(tally.map(LAPLACIAN, {"u": U}, ghost=1), WANTED)
    u = U.copy()
    tally.map(LAPLACIAN, {"u": u}, ghost=1, out=u[1:-1, 1:-1])
    np.testing.assert_array_equal(u[1:-1, 1:-1], WANTED)
    found = tally.find_all(f"{LAPLACIAN} > 0", {"u": U}, ghost=1)
    np.testing.assert_array_equal(found, np.flatnonzero(WANTED > 0))
    assert tally.find_first(f"{LAPLACIAN} > 0", {"u": U}, ghost=1) == found[0]


@pytest.mark.parametrize(
    ("u", "ghost", "cause"),
    [
        (U, None, "0 ghost cells"),
        (U, (1, 0), "dimension 1"),
        (U, (1, 1, 1), "3 numbers"),
        (U, 1.0, "integers"),
        (U, -1, "from 0"),
        (U, 4, "has 7"),
        (np.ma.masked_less(U, 0), 1, "masked"),
    ],
)
def test_refusals(u: Field, ghost: Any, cause: str) -> None:  # noqa: ANN401
    with pytest.raises(tally.Error, match=cause):
        tally.reduce(f"s = sum({LAPLACIAN})", {"u": u}, ghost=ghost)


# The presets, on the unit cube with n, 2n and 3n / 2 cells along its edges.

EDGES, FACES, CENTRES = np.eye(3) / 2, (1 - np.eye(3)) / 2, np.full((3, 3), 0.5)
Formula = Callable[[Field, Field, Field], Any]


def on_mesh(preset: str, n: int, fields: dict[str, tuple[Formula, Field]]) -> dict[str, Any]:
    """Each field is a formula, and where it lies within a cell."""
    cells = np.array([n, 2 * n, 3 * n // 2])
    columns = {}
    for name, (formula, place) in fields.items():
        lines = [(np.arange(-1, c + 1) + p) / c for c, p in zip(cells, place, strict=True)]
        columns[name] = formula(*np.meshgrid(*lines, indexing="ij"))
    params = dict(zip(("dx", "dy", "dz"), 1 / cells, strict=True)) | {"eps0": 3.0, "mu0": 5.0}
    return tally.reduce(tally.Plan.preset(preset), columns, params=params, ghost=1)


def vector(names: str, formulas: list[Formula], places: Field) -> dict[str, tuple[Formula, Field]]:
    return dict(zip(names.split(), zip(formulas, places, strict=True), strict=True))


def expect_second_order(run: Callable[[int], dict[str, Any]], exact: dict[str, float]) -> None:
    coarse, fine = run(6), run(12)
    for name, value in exact.items():
        order = np.log2(abs((coarse[name] - value) / (fine[name] - value)))
        assert order == pytest.approx(2, abs=0.15), name


# Each component varies in every direction, and the divergence is 0.
SOLENOIDAL: list[Formula] = [
    lambda x, y, z: np.exp(x + y + z),
    lambda x, y, z: 2 * np.exp(x + y + z),
    lambda x, y, z: -3 * np.exp(x + y + z),
]
SQUARED = ((np.e**2 - 1) / 2) ** 3  # the integral of exp(x + y + z)^2


def test_field_energy() -> None:
    fields = vector("Ex Ey Ez", SOLENOIDAL, EDGES) | vector("Bx By Bz", SOLENOIDAL, FACES)
    electric, magnetic = 3 / 2 * 14 * SQUARED, 14 * SQUARED / 10
    expect_second_order(
        lambda n: on_mesh("field_energy", n, fields),
        {
            "electric_energy": electric,
            "magnetic_energy": magnetic,
            "field_energy": electric + magnetic,
        },
    )


def test_divergence_errors() -> None:
    magnetic = vector("Bx By Bz", SOLENOIDAL, FACES)
    expect_second_order(lambda n: on_mesh("div_b", n, magnetic), {"div_b_max": 0, "div_b_rms": 0})
    wave: Formula = lambda x, y, z: np.sin(2 * np.pi * (x + y + z))  # noqa: E731
    electric = vector("Ex Ey Ez", [wave] * 3, EDGES)
    electric["rho"] = (lambda x, y, z: 18 * np.pi * np.cos(2 * np.pi * (x + y + z)), np.zeros(3))
    expect_second_order(
        lambda n: on_mesh("gauss_law", n, electric), {"gauss_max": 0, "gauss_rms": 0}
    )


def test_vorticity() -> None:
    velocity = vector("u v w", SOLENOIDAL, CENTRES)
    expect_second_order(lambda n: on_mesh("vorticity", n, velocity), {"enstrophy": 21 * SQUARED})

    sizes = (0.5, 0.25, 2.0)
    u = np.random.default_rng(2).normal(size=(3, 5, 6, 7))
    d = np.array([np.gradient(component, *sizes) for component in u])[..., 1:-1, 1:-1, 1:-1]
    omega = np.array([d[2, 1] - d[1, 2], d[0, 2] - d[2, 0], d[1, 0] - d[0, 1]])
    got = tally.reduce(
        tally.Plan.preset("vorticity"),
        dict(zip("uvw", u, strict=True)),
        params=dict(zip(("dx", "dy", "dz"), sizes, strict=True)),
        ghost=1,
    )
    wanted = {
        "enstrophy": (omega**2).sum() / 8,
        "vorticity_max": np.linalg.norm(omega, axis=0).max(),
        "helicity": (omega * u[:, 1:-1, 1:-1, 1:-1]).sum() / 4,
    }
    assert got == pytest.approx(wanted, rel=1e-12)
