"""Which columns a call fetches, and how their shapes, masks and bytes count."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pytest
import tally
from numpy.testing import assert_allclose, assert_array_equal

RNG = np.random.default_rng(5)
X = np.array([1.0, 2.0, 3.0])


class Untouchable:
    def __array__(self, *args: object, **kwargs: object) -> None:
        raise AssertionError("an unread column was converted")


# ---- Columns that the plan does not read ---------------------------------------------------------


@pytest.mark.parametrize("wrap", [np.asarray, np.ndarray.tolist], ids=["arrays", "lists"])
@pytest.mark.parametrize(
    "call",
    [
        lambda columns: tally.reduce("s = sum(x)", columns),
        lambda columns: tally.reduce("s = sum(x)", [columns, columns]),
        lambda columns: tally.reduce("s = sum(x); t = sum(other)", columns, outputs="s"),
        lambda columns: tally.reduce("s = sum(x) # not other", columns, by="x > 1"),
        lambda columns: tally.Plan("s = sum(x)")(columns),
        lambda columns: tally.map("2 * x", columns),
        lambda columns: tally.find_all("x > 1", columns),
    ],
)
def test_an_unread_column_does_not_repeat_the_others(
    call: Callable[[object], object], wrap: Callable[[Any], object]
) -> None:
    with pytest.raises(tally.Error, match=r"'other', which it does not read, has \(4, 1\)"):
        call({"x": wrap(X), "other": wrap(np.ones((4, 1)))})


def test_a_plan_that_reads_no_array_takes_its_shape_from_all() -> None:
    columns = {"x": X, "other": np.ones((4, 1)), "a": 2.0, "label": "beam"}
    assert tally.reduce("n = count(); s = sum(a)", columns) == {"n": 12, "s": 24}
    assert tally.map("index(1)", columns).tolist() == [[0, 1, 2]] * 4


@pytest.mark.parametrize(
    "unread",
    [
        {"name": np.array(["a", "b", "c"])},
        {"Y(H2)": np.ones((4, 1))},
        {"and": X, 7: X},
        {"z": X + 1j, "when": np.zeros(3, "M8[s]"), "notes": {"a": 1}, "none": None},
        {"lazy": Untouchable()},
        {f"c{n}": X for n in range(2000)},
    ],
    ids=["strings", "formula", "keys", "objects", "lazy", "many"],
)
def test_unread_columns_may_be_anything(unread: dict[Any, object]) -> None:
    columns = {"x": X, **unread}
    assert tally.reduce("s = sum(x); n = count()", columns) == {"s": 6, "n": 3}
    assert tally.reduce("s = sum(x)", [columns, {"x": X}]) == {"s": 12}
    assert tally.Plan("s = sum(x)", columns)(columns) == {"s": 6}
    assert tally.map("2 * x", columns).tolist() == [2, 4, 6]


def test_a_lazy_mapping_is_asked_only_for_what_is_read() -> None:
    class Lazy(Mapping[str, Any]):
        def __getitem__(self, name: str) -> object:
            assert name == "x"
            return X

        def __iter__(self) -> Iterator[str]:
            return iter(["x", "huge"])

        def __len__(self) -> int:
            return 2

    assert tally.reduce("s = sum(x)", Lazy()) == {"s": 6}


def test_an_output_may_have_the_name_of_an_unread_column() -> None:
    columns = {"x": X, "s": X}
    assert tally.reduce("s = sum(x)", columns) == {"s": 6}
    with pytest.raises(tally.Error, match="'s' would hide the column"):
        tally.reduce("s = 2 * x; t = sum(s)", columns)


def test_an_unread_column_is_still_suggested() -> None:
    with pytest.raises(tally.Error, match="did you mean 'gamma'"):
        tally.reduce("s = sum(gama)", {"gamma": [1.0], "Y(H2)": [1.0]})


# ---- Masks ---------------------------------------------------------------------------------------


def masked(shape: tuple[int, ...]) -> Any:  # noqa: ANN401
    mask = RNG.random(shape) < 0.3
    return np.ma.MaskedArray(np.where(mask, 1e36, RNG.normal(size=shape)), mask)


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("axis", [None, 0, 1])
def test_masked_elements_are_left_out(axis: int | None, exact: bool) -> None:
    x = masked((20, 30))
    text = "s = sum(x); v = var(x); top = argmax(x); n = count(); p = max(x where x < 0 or x > 1e9)"
    got = tally.reduce(text, {"x": x}, axis=axis, exact=exact)
    negative = np.ma.masked_greater(x, 0)
    expected = x.sum(axis), x.var(axis), x.argmax(axis), x.count(axis), negative.max(axis)
    assert_allclose(list(got.values()), expected, rtol=1e-12)


def test_each_reduction_takes_the_masks_of_what_it_reads() -> None:
    x, y, plain = masked((50,)), masked((50,)), RNG.normal(size=50)
    columns = {"x": x, "y": y, "plain": plain, "unread": masked((50,))}
    got = tally.reduce("d = x - y; a = sum(x); b = sum(d); c = sum(plain)", columns)
    assert_allclose(list(got.values()), [x.sum(), (x - y).sum(), plain.sum()])
    got = tally.reduce("where y > 0; a = sum(plain); n = count()", columns)
    chosen = (y > 0).filled(False)
    assert_allclose(list(got.values()), [plain[chosen].sum(), chosen.sum()])
    assert tally.reduce("n = count()", {"x": x}) == {"n": x.count()}
    with pytest.raises(tally.Error, match="masked differently"):
        tally.reduce("a = sum(x); b = sum(y); n = count()", columns)


def test_masked_keys_blocks_and_rows() -> None:
    keys = np.ma.masked_equal([0, -999, 1], -999)
    assert tally.reduce("s = sum(x)", {"x": X}, by=keys, nkeys=2)["s"].tolist() == [1, 3]
    assert tally.reduce("s = sum(x); p = argmin(x)", [{"x": X + 1}, {"x": keys + 1}]) == {
        "s": 12,
        "p": 3,
    }
    assert tally.reduce("s = sum(k)", {"k": [keys, keys]}) == {"s": 2}


def test_at_gives_no_value_from_under_a_mask() -> None:
    columns = {"x": X, "y": np.ma.masked_equal([7.0, 8.0, -999.0], -999)}
    got = tally.reduce("a = at(argmin(x), y); b = at(argmax(x), y)", columns)
    assert_array_equal(list(got.values()), [7, np.nan])
    for dtype in "i4", "u8":
        columns["y"] = np.ma.masked_equal(np.array([7, 8, 999], dtype), 999)
        got = tally.reduce("a = at(argmin(x), y); b = at(argmax(x), y)", columns)
        assert got == {"a": 7, "b": None}


def test_steps_keep_masks() -> None:
    x = masked((40,))
    assert tally.map("2 * x", {"x": x}).tolist() == (2 * x).tolist()
    assert tally.scan(x, "max").compressed().tolist() == list(np.maximum.accumulate(x.compressed()))
    assert_array_equal(tally.find_all("x > 0", {"x": x}), np.flatnonzero((x > 0).filled(False)))
    with pytest.raises(tally.Error, match="masked"):
        tally.map("2 * x", {"x": x}, out=np.empty(40))
    with pytest.raises(tally.Error, match="masked"):
        tally.hausdorff(x, [0, 20, 40])


# ---- Bytes of bool -------------------------------------------------------------------------------


def test_any_nonzero_byte_of_a_bool_is_one() -> None:
    m = np.array([255, 0, 2], "u1").view("?")
    text = "s = sum(m); top = max(m); w = mean(x, m); n = count(m == 1); both = count(m & other)"
    columns = {"m": m, "x": X, "other": np.ones(3, bool)}
    assert tally.reduce(text, columns) == {"s": 2, "top": 1, "w": 2, "n": 2, "both": 2}
    assert tally.reduce("s = sum(x)", {"x": X}, by=m, nkeys=2)["s"].tolist() == [2, 4]
    assert tally.reduce("s = sum(m)", [{"m": m}, {"m": np.array([5], "u1")}]) == {"s": 7}
    assert tally.map("m", {"m": m}).tolist() == [1, 0, 1]
    assert tally.scan(m).tolist() == [1, 1, 2]


# ---- Boxes of different shapes -------------------------------------------------------------------


def test_boxes_of_different_shapes_are_reduced() -> None:
    boxes = [RNG.normal(size=shape) for shape in [(4, 5, 6), (2, 8, 3), (0, 1, 1), (3, 3)]]
    flat = np.concatenate([box.ravel() for box in boxes])
    text = "s = dv * sum(u); v = var(u); n = count(); low = at(argmin(u), 2 * u)"
    for some in boxes, boxes[:3]:
        got = tally.reduce(text, [{"u": box} for box in some], params={"dv": 0.5})
        own = flat[: sum(box.size for box in some)]
        assert_allclose(list(got.values()), [own.sum() / 2, own.var(), own.size, 2 * own.min()])
    got = tally.reduce("n = count()", [{"u": box} for box in boxes], by="bin(u, -9, 9, 6)")
    assert_array_equal(got["n"], np.histogram(flat, 6, (-9, 9))[0])


def test_boxes_must_line_up_only_where_the_call_needs_it() -> None:
    a, b = RNG.normal(size=(4, 5, 6)), RNG.normal(size=(2, 8, 6))
    boxes = [{"u": a}, {"u": b}]
    got = tally.reduce("s = sum(u)", boxes, axis=(0, 1))
    assert_allclose(got["s"], a.sum((0, 1)) + b.sum((0, 1)))
    for call in (
        lambda: tally.reduce("s = sum(u)", boxes, axis=0),
        lambda: tally.reduce("p = argmax(u)", boxes),
        lambda: tally.map("u", boxes),
        lambda: tally.find_first("u > 0", boxes),
    ):
        with pytest.raises(tally.Error, match=r"block 1 has the shape \(2, 8, 6\).*dimension 1"):
            call()
