"""Groups, functions, stages and quantiles, against NumPy and SciPy. Runs on every target."""

import copy
import pickle
from typing import Any

import numpy as np
import pytest
import tally
from numpy.testing import assert_allclose, assert_array_equal

BEAM = """
total = sum(w)
where species == 0 {
  iz = bin(z, 0, 1, 10)
  by iz {
    charge  = sum(w)
    density = charge / width(iz) / total
    emit    = emittance(x, px)
  }
  peak      = max(density)                        # over the table's cells
  mean_emit = mean(emit, charge where charge > 0)
  fullest   = argmax(charge)
  middle    = at(fullest, centre(iz))
}
by bin(e, 0, 3, 6) { spectrum = sum(w); below = cumsum(spectrum) }
emittance(q, p) = sqrt(max(0, var(q, w) * var(p, w) - cov(q, p, w)^2))
"""


def particles(count: int = 600) -> dict[str, Any]:
    rng = np.random.default_rng(1)
    columns: dict[str, Any] = {name: rng.random(count) for name in ("z", "w", "x", "px")}
    return columns | {"e": rng.exponential(size=count), "species": rng.integers(0, 2, count)}


def beam_by_numpy(c: dict[str, Any], valid: dict[str, Any]) -> dict[str, Any]:
    """`valid` has the elements of z and e that are not masked."""
    z, w = c["z"], c["w"]
    chosen = (c["species"] == 0) & valid.get("z", True)
    charge, edges = np.histogram(z[chosen], 10, (0, 1), weights=w[chosen])
    slices = [chosen & (edges[k] <= z) & (z < edges[k + 1]) for k in range(10)]
    covariances = [np.cov(c["x"][s], c["px"][s], aweights=w[s], ddof=0) for s in slices]
    emit = np.sqrt(np.linalg.det(covariances))
    spectrum = np.histogram(c["e"], 6, (0, 3), weights=w * valid.get("e", True))[0]
    return {
        "total": w.sum(),
        "charge": charge,
        "density": charge * 10 / w.sum(),
        "emit": emit,
        "peak": charge.max() * 10 / w.sum(),
        "mean_emit": np.average(emit, weights=charge),
        "fullest": charge.argmax(),
        "middle": (charge.argmax() + 0.5) / 10,
        "spectrum": spectrum,
        "below": spectrum.cumsum(),
    }


def check(got: dict[str, Any], expected: dict[str, Any]) -> None:
    assert list(got) == list(expected)
    for name, value in expected.items():
        assert np.shape(got[name]) == np.shape(value), name
        assert_allclose(got[name], value, rtol=1e-10, err_msg=name)


def inverted_cdf(x: Any, p: float, w: Any) -> float:  # noqa: ANN401
    """NumPy 2's quantile with weights, which NumPy 1 lacks."""
    if not np.__version__.startswith("1."):
        return np.quantile(x, p, method="inverted_cdf", weights=w)
    order = np.argsort(x)
    return x[order][np.searchsorted(np.cumsum(w[order]), p * w.sum())]


def test_each_output_has_its_own_table() -> None:
    columns = particles()
    got = tally.reduce(BEAM, columns)
    check(got, beam_by_numpy(columns, {}))
    assert isinstance(got, dict)
    assert (type(got["total"]), type(got["fullest"])) == (float, int)
    for result in got, pickle.loads(pickle.dumps(got)), copy.deepcopy(got):
        table = result.table("emit")
        assert (table.shape, table.keys, result.table("peak").shape) == ((10,), ("iz",), ())
        assert_array_equal(table.edges["iz"], np.linspace(0, 1, 11))
        assert_array_equal(result.table("below").centres("e"), np.arange(0.25, 3, 0.5))
    with pytest.raises(tally.Error, match="no output 'iz'"):
        got.table("iz")
    assert tally.reduce(BEAM, columns, outputs="fullest") == {"fullest": got["fullest"]}


def test_groups_keep_axes() -> None:
    columns = {name: array.reshape(2, -1) for name, array in particles().items()}
    got = tally.reduce(BEAM, columns, axis=1)
    rows = [beam_by_numpy({n: a[row] for n, a in columns.items()}, {}) for row in range(2)]
    check(got, {name: [row[name] for row in rows] for name in rows[0]})
    assert got.table("charge").dims == ("dim_0", "iz")


def test_a_masked_key_affects_only_its_group() -> None:
    columns = particles()
    valid = {"z": np.arange(600) % 5 > 0, "e": np.arange(600) % 3 > 0}
    masked = {name: np.ma.MaskedArray(columns[name], ~own) for name, own in valid.items()}
    check(tally.reduce(BEAM, columns | masked), beam_by_numpy(columns, valid))

    k = np.ma.MaskedArray([0, 99, 1, 1], [0, 1, 0, 0])
    got = tally.reduce("s = sum(x); by k into 2 { n = count() }", {"k": k, "x": [1, 2, 3, 4]})
    assert (got["s"], got["n"].tolist()) == (10, [1, 2])


def test_each_call_of_a_function_and_each_stage_has_its_own_mask() -> None:
    x = np.ma.MaskedArray([1.0, 2.0, 50.0, 6.0], [0, 0, 1, 0])
    y = np.ma.MaskedArray([70.0, 2.0, 3.0, 1.0], [1, 0, 0, 0])
    text = """f(q, w) = max(q) - mean(q, w); a = f(x, 1); b = f(y, 1)
              c = sum((x - mean(y))^2); m = median(x)
              where not 0 < x < mean(y) { n = count() }"""
    assert tally.reduce(text, {"x": x, "y": y}) == {"a": 3, "b": 1, "c": 17, "m": 2, "n": 2}
    with pytest.raises(tally.Error, match="masked differently"):
        tally.reduce("n = count(); where x > 0 { a = count() }; b = sum(y)", {"x": x, "y": y})


def test_only_the_columns_of_the_selected_groups_are_fetched() -> None:
    fetched = set()

    class Watched(dict[str, Any]):
        def __getitem__(self, name: str) -> Any:  # noqa: ANN401
            return Column(name, super().__getitem__(name))

    class Column:
        def __init__(self, name: str, array: Any) -> None:  # noqa: ANN401
            self.name, self.array, self.dtype = name, array, array.dtype

        def __array__(self, dtype: object = None, copy: object = None) -> Any:  # noqa: ANN401
            fetched.add(self.name)
            return self.array

    for output, needed in ("below", {"e", "w"}), ("peak", {"species", "z", "w"}):
        fetched.clear()
        got = tally.reduce(BEAM, Watched(particles()), outputs=output)
        assert fetched == needed
        assert_allclose(got[output], beam_by_numpy(particles(), {})[output])


def test_automatic_bounds_are_those_of_histogram() -> None:
    text = "by bin(x, min(x), max(x), n) { h = count() }"
    for x in particles()["e"], np.full(5, 2.0):
        for n in 7, np.int64(3):
            got = tally.reduce(text, {"x": x}, params={"n": n})
            counts, edges = np.histogram(x, n)
            assert_array_equal(got["h"], counts)
            assert_array_equal(got.table("h").edges["x"], edges)
    rows = particles()["e"].reshape(3, -1)
    got = tally.reduce(text, {"x": rows}, params={"n": 4}, axis=1)
    assert_array_equal(got["h"], [np.histogram(row, 4)[0] for row in rows])
    assert_array_equal(got.table("h").edges["x"], [np.histogram(row, 4)[1] for row in rows])
    with pytest.raises(tally.Error, match="integer"):
        tally.reduce(text, {"x": rows}, params={"n": 2.5})


@pytest.mark.parametrize(
    "key",
    [
        "logbin(e, 0.01, 10, n)",
        "bin(e, [0.01, 0.1, 1, 10])",
        "bin(e, edges)",
        "bin(e, edges, n)",
        "bin(e, edges) into n",
        "logbin(e, 0.01, 10, n, overflow)",
        "bin(e, [0.01, 0.1, 1, 10], overflow)",
        "bin(e, edges, overflow)",
        "bin(e, edges, n, overflow)",
    ],
)
def test_uneven_bins(key: str) -> None:
    e, edges = np.ma.masked_inside(particles()["e"], 0.5, 0.6), [0.01, 0.1, 1, 10]
    got = tally.reduce(f"by {key} {{ h = count() }}", {"e": e}, params={"n": 3, "edges": edges})
    edges = [-np.inf, *edges, np.inf] if "overflow" in key else edges
    assert_array_equal(got["h"], np.histogram(e.compressed(), edges)[0])
    assert_array_equal(got.table("h").edges["e"], edges)


def test_a_word_for_the_ends_is_no_column() -> None:
    columns = {"x": [-1.0, 0.2], "wrap": np.ma.MaskedArray([True, False], [1, 1])}
    assert tally.reduce("by bin(x, 0, 1, 2, wrap); n = count()", columns)["n"].tolist() == [2, 0]


def test_quantiles_are_elements() -> None:
    c = particles()
    got = tally.reduce("a = quantile(e, p); b = quantile(e, p, w)", c, params={"p": 0.9})
    assert got["a"] == np.quantile(c["e"], 0.9, method="inverted_cdf")
    assert got["b"] == inverted_cdf(c["e"], 0.9, c["w"])
    rows = c["e"].reshape(4, -1)
    expected = np.quantile(rows, 0.5, axis=1, method="inverted_cdf")
    assert_array_equal(tally.reduce("m = median(e)", {"e": rows}, axis=1)["m"], expected)


def test_statistics_in_bins_are_those_of_scipy() -> None:
    stats = pytest.importorskip("scipy.stats")
    c = particles()
    text = """by bin(z, min(z), max(z), 5) {
                mean = mean(x); std = sqrt(mean((x - mean)^2)); max = max(x) }"""
    got = tally.reduce(text, c)
    for name, value in got.items():
        expected = stats.binned_statistic(c["z"], c["x"], name, 5)
        assert_allclose(value, expected.statistic, rtol=1e-12)
        assert_array_equal(got.table(name).edges["z"], expected.bin_edges)


def test_a_plan_knows_its_stages_and_tables() -> None:
    assert [tally.Plan(text).stages for text in (BEAM, "v = sum(x - mean(x))")] == [1, 2]
    text = (
        "by k into m, bin(x, 0, top, 2 * m) { n = count() }; by bin(x, 0, max(x), 3) { s = sum(x) }"
    )
    plan = tally.Plan(text, {"x": float, "k": int}, params={"m": 2, "top": 1.0})
    table = plan.table("n", params={"m": 1, "top": 4.0})
    assert (table.shape, table.keys, table.edges["x"].tolist()) == ((1, 2), ("k", "x"), [0, 2, 4])
    assert (plan.table("n").shape, plan.table("s").edges) == ((2, 4), {})
    assert plan.stages == 2


def test_bools_in_groups_and_functions() -> None:
    flag = np.array([0, 2, 255, 0], np.uint8).view(bool)
    got = tally.reduce("f(b) = sum(b); a = f(flag); by flag into 2 { n = count() }", {"flag": flag})
    assert (got["a"], got["n"].tolist(), got.table("n").keys) == (2, [2, 2], ("flag",))


def test_steps_take_functions_and_reductions() -> None:
    x = np.array([1.0, 4.0, 2.0, 9.0])
    assert_array_equal(tally.map("f(a) = a / max(a)\nf(x) + 1", {"x": x}), x / 9 + 1)
    assert_array_equal(tally.map("where x < 5 { m = max(x) }; x / m", {"x": x}), x / 4)
    assert tally.find_all("x > median(x)", {"x": x}).tolist() == [1, 3]
    assert_array_equal(tally.map("by - bx", {"by": x, "bx": 1}), x - 1)
    y = np.ma.MaskedArray([100.0, 1.0, 2.0, 3.0], [1, 0, 0, 0])
    assert tally.map("x - mean(y)", {"x": x, "y": y}).tolist() == [-1, 2, 0, 7]
    assert tally.map("y / max(y) * max(x)", {"x": x[::-1], "y": y}).tolist() == [None, 3, 6, 9]
    assert tally.find_all("y > mean(x) - 2", {"x": x, "y": y}).tolist() == [3]
    with pytest.raises(tally.Error, match="use if"):
        tally.map("where x > 2; x", {"x": x})


def test_map_gives_several_outputs() -> None:
    x, k = np.array([3.0, 6.0]), np.array([1, 2])
    text = "_t = 2 * x; a = _t + k; b = k * k"
    got = tally.map(text, {"x": x, "k": k})
    assert {n: (a.tolist(), a.dtype.kind) for n, a in got.items()} == {
        "a": ([7, 14], "f"),
        "b": ([1, 4], "i"),
    }
    got = tally.map(text, {"x": np.ma.MaskedArray(x, [1, 0]), "k": k})
    assert (got["a"].tolist(), got["b"].tolist()) == ([None, 14], [1, 4])
    out = {"b": k[::-1], "a": x}
    assert tally.map(text, {"x": x, "k": k}, out=out) is out
    assert (x.tolist(), k.tolist()) == ([7, 14], [4, 1])
    with pytest.raises(tally.Error, match=r"the outputs are \['a', 'b'\]"):
        tally.map(text, {"x": x, "k": k}, out={"a": x})


def test_presets_inside_a_plan_with_masked_columns() -> None:
    c = particles()
    a = np.ma.MaskedArray(c["x"], c["x"] > 0.5)
    text = "by species into 2 { use norms(u = 2 * a) as a }; where z >= 0 { use norms(u = z) as z }"
    got = tally.reduce(text, {"a": a, "z": c["z"], "species": c["species"], "unused": "text"})
    for name, value in tally.reduce(tally.Plan.preset("norms"), {"u": c["z"]}).items():
        assert got[f"z_{name}"] == pytest.approx(value)
    ones = 2 * a[c["species"] == 1].compressed()
    for name, value in tally.reduce(tally.Plan.preset("norms"), {"u": ones}).items():
        assert got[f"a_{name}"][1] == pytest.approx(value)


def test_pandas_columns() -> None:
    frame = pytest.importorskip("pandas").DataFrame(particles())
    check(tally.reduce(BEAM, frame), beam_by_numpy(particles(), {}))


def test_to_xarray_labels_axes_and_bins() -> None:
    xarray = pytest.importorskip("xarray")
    rows = particles()["x"].reshape(2, -1)
    data = xarray.Dataset({"x": (("time", "id"), rows)}, {"time": [0.5, 1.5]})
    text = """m = mean(x)
              by bin(x, 0, 1, 4) { a = count(); b = sum(x) }
              by x > 0.5, bin(x, 0, 1, 2) { c = count() }
              by bin(x, min(x), max(x), 3) { d = count() }"""
    labelled = tally.reduce(text, data, axis="id").to_xarray()
    xarray.testing.assert_allclose(labelled["m"], data["x"].mean("id"))
    assert labelled["a"].dims == labelled["b"].dims == ("time", "x")
    assert labelled["c"].dims == ("time", "x > 0.5", "x_2")
    assert labelled["a"].sel(time=1.5, x=0.375) == ((rows[1] >= 0.25) & (rows[1] < 0.5)).sum()
    assert labelled["a"].x_upper.values.tolist() == [0.25, 0.5, 0.75, 1]
    assert_array_equal(labelled["d"].x_3_lower[:, 0], rows.min(axis=1))
    assert tally.reduce("s = sum(x)", {"x": [1, 2]}).to_xarray()["s"] == 3
