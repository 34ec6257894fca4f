"""Whole reductions, and what may be passed as columns, against NumPy."""

import array
import doctest
import gc
import math
import pickle
import sys
import tracemalloc
from types import MappingProxyType
from typing import Any

import numpy as np
import pytest
import tally
from numpy.testing import assert_allclose
from numpy.typing import ArrayLike

RNG = np.random.default_rng(1)
SUMMARY = "total = sum(x); low = min(x); top = argmax(x); n = count()"


def summary(x: ArrayLike) -> dict[str, object]:
    x = np.asarray(x)
    total = pytest.approx(x.sum(dtype=float), abs=1e-12)
    return {"total": total, "low": x.min(), "top": x.argmax(), "n": x.size}


def test_outputs_are_python_scalars_in_the_order_of_the_text() -> None:
    x, w = RNG.normal(size=(2, 100))
    got = tally.reduce(
        "v = var(x, w^2); _p = argmin(x); n = count(x > 0); at_p = at(_p, w)", {"x": x, "w": w}
    )
    assert [(name, type(value)) for name, value in got.items()] == [
        ("v", float),
        ("n", int),
        ("at_p", float),
    ]
    assert_allclose(got["v"], np.cov(x, aweights=w**2, ddof=0), rtol=1e-12)
    assert (got["n"], got["at_p"]) == ((x > 0).sum(), w[x.argmin()])


@pytest.mark.parametrize("order", "=<>")
@pytest.mark.parametrize("code", "?bBhHiIlqefd")
def test_every_dtype_and_byte_order(code: str, order: str) -> None:
    dtype = np.dtype(code).newbyteorder(order)
    x = np.array([3, 0, -100, 7, 1]).astype(dtype)
    got = tally.reduce(SUMMARY, {"x": x})
    assert got == summary(x)
    assert type(got["total"]) is (float if dtype.kind == "f" else int)


def test_uint64_is_unsigned() -> None:
    ids = np.array([2**63, 1, 2**63 + 5, 2**64 - 1], np.uint64)
    columns = {"id": ids, "x": [1, 2, 9, 3]}
    text = """valid = count(id >> 63 == 1); above = count(id > 0); minus = count(id == -1)
        top = max(id); low = argmin(id); best = at(argmax(x), id); rest = at(argmax(x), id % 10)
        given = count(id == p); none = at(argmax(x where x < 0), id); centre = mean(id)"""
    assert tally.reduce(text, columns, params={"p": 2**63 + 5}) == {
        **{"valid": 3, "above": 4, "minus": 0, "top": 2**64 - 1, "low": 1, "best": 2**63 + 5},
        **{"rest": (2**63 + 5) % 10, "given": 1, "none": None, "centre": 2.0**63},
    }
    table = tally.reduce("by id % 2 into 3; top = max(id); best = at(argmax(x), id)", columns)
    assert table["top"].dtype == np.uint64
    assert table["top"].tolist() == [2**63, 2**64 - 1, 0]
    assert table["best"].tolist() == [2**63, 2**63 + 5, None]
    counts = tally.reduce("n = count()", columns, by=ids, nkeys=2, drop_keys=True)
    assert counts["n"].tolist() == [0, 1]
    assert tally.map("id - 1", columns).tolist() == (ids - np.uint64(1)).tolist()
    assert tally.map("id / 2", columns).tolist() == (ids / 2).tolist()


def test_overflow_gives_the_true_value_or_an_error() -> None:
    columns = {"k": np.array([2, 3 * 10**9], np.int64)}
    assert tally.reduce("m = mean(k * k * k)", columns)["m"] == pytest.approx(13.5e27)
    assert tally.reduce("m = max(k * k * k where k < 9)", columns) == {"m": 8}
    got = tally.reduce("m = mean(c * c * c * k)", columns, params={"c": 299792458})
    assert got["m"] == pytest.approx(299792458**3 * 1500000001)
    with pytest.raises(OverflowError, match=r"index \(1\).*overflows"):
        tally.reduce("m = max(k * k * k)", columns)
    assert tally.reduce("m = max(k) * max(k) * max(k)", columns) == {"m": 27 * 10**27}
    with pytest.raises(OverflowError, match="overflows"):
        tally.reduce("m = max(k) * max(k) * max(k) * max(k)", columns)
    with pytest.raises(OverflowError, match="overflows"):
        tally.map("k * k * k", columns)
    with pytest.raises(OverflowError, match="NaN"):
        tally.reduce("by int(x) into 2; n = count()", {"x": [1.0, np.nan]})


@pytest.mark.parametrize(
    "x",
    [
        np.ones(2, complex),
        np.ones(2, np.complex64),
        np.ones(2, object),
        np.ones(2, "M8[s]"),
        np.ones(2, "m8[s]"),
        np.ones(2, "S8"),
        np.ones(2, [("a", float)]),
        np.ones(2, np.longdouble),
        "1.5",
        None,
        2**64,
    ],
    ids=lambda x: f"{type(x).__name__}-{getattr(x, 'dtype', '')}",
)
def test_what_would_be_misread_is_refused(x: object) -> None:
    with pytest.raises(tally.Error, match="column 'x'") as caught:
        tally.reduce(SUMMARY, {"x": x})
    assert isinstance(caught.value, TypeError)


def layouts() -> dict[str, np.ndarray]:
    cube = RNG.normal(size=(4, 5, 6))
    packed = np.zeros(9, [("flag", "i1"), ("x", "f8")])
    packed["x"] = RNG.normal(size=9)
    return {
        "fortran": np.asfortranarray(cube),
        "transposed": cube.transpose(1, 2, 0),
        "reversed": cube[::-1, :, ::-2],
        "interior": cube[1:-1, 1:-1, 1:-1],
        "broadcast": np.broadcast_to(cube[0, 0], (3, 6)),
        "unaligned": packed["x"],
        "read-only": np.frombuffer(cube.tobytes()),
        "0-d": np.array(2.5),
        "8-d": RNG.normal(size=(2,) * 8),
        "subclass": cube.view(np.recarray),
    }


@pytest.mark.parametrize("name", layouts())
def test_layouts(name: str) -> None:
    x = layouts()[name]
    assert tally.reduce(SUMMARY, {"x": x}) == summary(x)


def test_arrays_are_not_copied() -> None:
    records = np.ones((200, 100), [("flag", "i1"), ("x", "f8")])
    for columns in {"x": records["x"].T[::-1]}, records, {"x": records["x"], "list": [1]}:
        tally.reduce("s = sum(x)", columns)
        tracemalloc.start()
        total = tally.reduce("s = sum(x)", columns)["s"]
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert total == records.size
        assert peak < records.nbytes / 10


@pytest.mark.parametrize(
    "x",
    [
        [1, 5, 2],
        (1.5, -2),
        [[1, 2], [4, 3]],
        3,
        2.5,
        True,
        np.float32(2),
        range(4),
        array.array("h", [1, 9, 2]),
    ],
    ids=repr,
)
def test_array_likes(x: ArrayLike) -> None:
    assert tally.reduce(SUMMARY, MappingProxyType({"x": x})) == summary(x)


def test_host_arrays_through_dlpack() -> None:
    x = RNG.normal(size=(3, 4)).T

    class Tensor:
        def __dlpack__(self, **options: Any) -> object:  # noqa: ANN401
            return x.__dlpack__(**options)

        def __dlpack_device__(self) -> tuple[int, int]:
            return x.__dlpack_device__()

    assert tally.reduce(SUMMARY, {"x": Tensor()}) == summary(x)


def test_broadcasting() -> None:
    a, b = RNG.normal(size=(3, 1, 5)), RNG.normal(size=(4, 1))
    assert tally.reduce("x = a * b + c\n" + SUMMARY, {"a": a, "b": b, "c": 2}) == summary(a * b + 2)
    with pytest.raises(ValueError, match=r"broadcast.*a \(3,\), b \(4,\)"):
        tally.reduce("s = sum(a)", {"a": np.ones(3), "b": np.ones(4)})


@pytest.mark.parametrize("columns", [{"x": []}, {"x": np.ones((3, 0))}, [], [{"x": []}] * 2])
def test_empty_input_after_some(columns: Any) -> None:  # noqa: ANN401
    tally.reduce(SUMMARY, {"x": [1.0]})
    assert tally.reduce(SUMMARY, columns) == {"total": 0, "low": math.inf, "top": None, "n": 0}


def test_no_blocks_of_integers_with_parameters() -> None:
    text = "where id >> 63 == 1  # valid\nq = charge * sum(1.0d-3 * w); n = count(index(2) > 0)"
    assert tally.reduce(text, [], params={"charge": 2.0}) == {"q": 0, "n": 0}


def test_no_blocks_are_integers_only_where_needed() -> None:
    text = "where id >> 63 == 1; low = min(x); s = sum(w * y^n); m = max(n)"
    found = tally.reduce(text, [], exact=True)
    assert repr(found) == repr({"low": math.inf, "s": 0.0, "m": -(2**63)})
    assert tally.reduce("low = min(x)", [], by="k", nkeys=2)["low"].tolist() == [math.inf] * 2
    assert tally.map("if(id & 1, x, y)", []).dtype == np.float64
    with pytest.raises(tally.Error, match="sin"):
        tally.reduce("s = sum(sin(x))", [], exact=True)


@pytest.mark.parametrize("plan", ["s = sum(x)", tally.Plan("s = sum(x)", {"x": float})])
def test_no_blocks_have_the_axes_asked_for(plan: str | tally.Plan) -> None:
    assert tally.reduce(plan, [], axis=(0, -1)) == {"s": 0}
    assert tally.reduce(plan, [], axis=1)["s"].shape == (0,)
    with pytest.raises(tally.Error, match="repeats"):
        tally.reduce(plan, [], axis=(0, 0))


@pytest.mark.parametrize(
    ("by", "nkeys", "shape"),
    [
        (np.array([0, 1, 1], ">u8"), 2, (2,)),
        (list(np.arange(3) > 0), 2, (2,)),
        ("int(x > 1)  # large", 2, (2,)),
        (["x > 1  # large", "0"], [2, 1], (2, 1)),
    ],
)
def test_unusual_keys(by: object, nkeys: int | list[int], shape: tuple[int, ...]) -> None:
    sums = tally.reduce("s = sum(x)", {"x": [1, 2, 3]}, by=by, nkeys=nkeys)["s"]
    assert sums.shape == shape
    assert sums.ravel().tolist() == [1, 5]


@pytest.mark.parametrize("tail", [(), (3, 2)])
def test_blocks_lie_end_to_end(tail: tuple[int, ...]) -> None:
    parts = [RNG.normal(size=(rows, *tail)) for rows in (4, 0, 1, 7)]
    parts[2] = np.asfortranarray(parts[2] + 10)
    whole = summary(np.concatenate(parts))
    assert tally.reduce(SUMMARY, [{"x": part} for part in parts]) == whole
    assert tally.reduce(SUMMARY, tuple({"y": 1, "x": part} for part in parts)) == whole


def test_blocks_may_differ_in_order_and_dtype() -> None:
    blocks = [{"x": np.int8([1, 2]), "dv": 0.5}, {"dv": 2, "x": [0.25]}, {"x": 4, "dv": 1}]
    assert tally.reduce("m = sum(x * dv); p = argmax(x)", blocks) == {"m": 6.0, "p": 3}
    assert tally.reduce("s = sum(x)", [{"x": []}, {"x": [2**60 + 1]}]) == {"s": 2**60 + 1}


def test_many_blocks() -> None:
    x = RNG.normal(size=(300, 3))
    assert tally.reduce(SUMMARY, [{"x": row} for row in x]) == summary(x)


@pytest.mark.parametrize(
    ("columns", "kind", "message"),
    [
        ([{"x": [1]}, {"y": [1]}], ValueError, "block 1 has the columns"),
        ([{"x": np.ones((2, 3))}, {"x": np.ones((2, 4))}], ValueError, "block 1 has the shape"),
        ([{"x": np.ones((2, 3))}, {"x": np.ones(2)}], ValueError, "block 1 has the shape"),
        ([{"x": np.uint64([1])}, {"x": [1]}], TypeError, "uint64 in one block"),
        ({"x": np.ones((1,) * 9)}, ValueError, "9 dimensions"),
        ({"x": [[1], [1, 2]]}, ValueError, "not an array"),
        ({"a b": [1]}, ValueError, "a b"),
        ({"x\0y": np.ones(1)}, ValueError, "null character"),
        ({0: np.ones(1)}, TypeError, "must be a str"),
        (np.ones(3), TypeError, "must map names"),
        ([1, 2], TypeError, "must map names"),
    ],
)
def test_bad_columns(columns: Any, kind: type[Exception], message: str) -> None:  # noqa: ANN401
    with pytest.raises(kind, match=message) as caught:
        tally.reduce(SUMMARY, columns)
    assert isinstance(caught.value, tally.Error)


@pytest.mark.parametrize(
    ("k", "expected"),
    [
        (2, 6),
        (2.0, 6.0),
        (True, 3),
        (np.int8(2), 6),
        (np.float32(0.5), 1.5),
        (np.array(2), 6),
        (np.float64(2), 6.0),
        (2**60 + 1, 3 * 2**60 + 3),
    ],
)
def test_a_parameter_keeps_its_kind(k: object, expected: float) -> None:
    got = tally.reduce("s = k * sum(x)", {"x": [1, 2]}, params={"unused": 0, "k": k})["s"]
    assert (got, type(got)) == (expected, type(expected))


@pytest.mark.parametrize("k", ["2", 1j, None, [1], np.ones(2), 2**64, np.ma.masked])
def test_bad_parameters(k: object) -> None:
    with pytest.raises(tally.Error, match="parameter 'k'"):
        tally.reduce("s = k * sum(x)", {"x": [1]}, params={"k": k})


def test_selected_outputs() -> None:
    x = {"x": [1, 5]}
    assert tally.reduce(SUMMARY, x, outputs="low") == {"low": 1}
    assert tally.reduce(SUMMARY, x, outputs={"n", "top"}) == {"top": 1, "n": 2}
    for outputs in ["lwo"], []:
        with pytest.raises(tally.Error, match=r"lwo|empty"):
            tally.reduce(SUMMARY, x, outputs=outputs)


def test_exact() -> None:
    x = RNG.normal(size=500) * 10.0 ** RNG.integers(-20, 20, 500)
    x = np.concatenate([x, [1e-30], -x])
    assert tally.reduce("s = sum(x)", {"x": x}, exact=True) == {"s": math.fsum(x)}


def test_a_plan_error_has_its_place_and_survives_pickling() -> None:
    with pytest.raises(tally.Error, match="did you mean 'gamma'") as caught:
        tally.reduce("\ns = sum(gama)", {"gamma": [1]})
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.line, copy.column, str(copy)) == (2, 9, str(caught.value))


@pytest.mark.parametrize("text", ["s = sum(x)\0 + 1", "s = sum(x) " + "é" * 400, "", b"s = sum(x)"])
def test_bad_text(text: str) -> None:
    with pytest.raises(tally.Error):
        tally.reduce(text, {"x": [1]})


@pytest.mark.parametrize(
    "option",
    [{"target": "tpu"}, {"target": None}, {"threads": 1.5}, {"threads": 0}, {"threads": 2**40}],
)
def test_bad_options(option: dict[str, Any]) -> None:
    with pytest.raises(tally.Error, match=next(iter(option))):
        tally.reduce(SUMMARY, {"x": [1]}, **option)


def test_plan() -> None:
    plan = tally.Plan("s = k * sum(x); p = argmin(x)", {"x": np.int16([])}, params={"k": 2})
    assert plan.outputs == {"s": "integer", "p": "position"}
    assert plan({"x": [4, 1]}) == tally.reduce(plan, {"x": [4, 1]}) == {"s": 10, "p": 1}
    with pytest.raises(tally.Error, match="its own"):
        tally.reduce(plan, {"x": [4, 1]}, exact=True)
    assert pickle.loads(pickle.dumps(plan)).reduce({"x": [0.5]}, params={"k": 3})["s"] == 1.5
    assert type(plan([])["s"]) is int
    with pytest.raises(tally.Error, match="unknown name 'y'"):
        tally.Plan("s = sum(y)", {"x": float})


def test_preset() -> None:
    beam = {name: RNG.normal(size=50) for name in ("x", "y", "t", "px", "py", "pt")}
    text = "w = 1; sx = 0; sy = 0; sz = 0\n" + tally.Plan.preset("beam")
    assert tally.Plan(text, outputs=["sigma_x"])(beam) == {
        "sigma_x": pytest.approx(beam["x"].std())
    }


def test_calls_keep_no_reference_and_no_memory() -> None:
    x = np.ones(4)

    def calls() -> None:
        for _ in range(20):
            tally.reduce(SUMMARY, [{"x": x}], params={"k": 1e3})
            tally.reduce(SUMMARY, {"x": x, "y": 2e3, "z": [1]})
            with pytest.raises(tally.Error):
                tally.reduce("s = sum(y)", {"x": x}, target="cpu")
            with pytest.raises(tally.Error):
                tally.reduce(SUMMARY, {"x": x}, threads=0)

    calls()
    gc.collect()
    references, blocks = sys.getrefcount(x), sys.getallocatedblocks()
    calls()
    gc.collect()
    assert sys.getrefcount(x) == references
    assert sys.getallocatedblocks() - blocks < 20


def test_docstrings() -> None:
    runner = doctest.DocTestRunner()
    for owner in tally, tally.Plan:
        runner.run(doctest.DocTestParser().get_doctest(owner.__doc__, dict(vars(tally)), "", "", 0))
    assert (runner.failures, runner.tries) == (0, 5)


def test_a_misspelt_parameter_does_not_leave_a_default_in_use() -> None:
    plan, columns = tally.Plan("n = count(x > cut + shift)", params={"cut": 0}), {"x": [1, 5]}
    assert plan(columns, params={"shift": 1}) == {"n": 1}
    assert plan(columns, params={"shift": 0, "cut": 3, "spare": 1}) == {"n": 1}
    with pytest.raises(
        tally.Error, match="no parameter 'Cut', and would use its default for 'cut'"
    ):
        plan(columns, params={"shift": 0, "Cut": 3})


def test_a_line_that_starts_with_an_operator_reads_its_columns() -> None:
    text = "e = x\n  + y  # more\n\n  * z\ntotal = sum(e)"
    assert tally.reduce(text, {"x": [1.0], "y": [2.0], "z": [3.0]}) == {"total": 7}


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("term", [2**63 - 1, -(2**63), -(2**62) - 1, 2**64 - 1])
def test_sums_beyond_64_bits(term: int, exact: bool) -> None:
    columns = {"t": np.full((2, 8), term, "u8" if term >= 2**63 else "i8")}
    assert tally.reduce("s = sum(t); m = sum(t) / count()", columns, exact=exact) == {
        "s": 16 * term,
        "m": float(term),
    }
    sums = tally.reduce("s = 1.0 * sum(t)", columns, axis=1, exact=exact)["s"]
    assert sums.tolist() == [8.0 * term] * 2
    with pytest.raises(OverflowError, match=r"1\.0 \*"):
        tally.reduce("s = sum(t)", columns, axis=1, exact=exact)


def test_products_beyond_64_bits() -> None:
    assert tally.reduce("p = prod(k)", {"k": range(1, 26)})["p"] == 15511210043330985984000000
    with pytest.raises(OverflowError, match=r"1\.0 \*"):
        tally.reduce("p = prod(k)", {"k": range(1, 50)})


def test_norm_and_rms_survive_squares_that_overflow() -> None:
    x = np.array([3e200, -4e200])
    got = tally.reduce("n = norm(x); r = rms(x, w)", {"x": x, "w": np.array([1.0, 0.0])})
    assert_allclose([got["n"], got["r"]], [5e200, 3e200], rtol=1e-15)
