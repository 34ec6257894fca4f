"""Compiled plans and their cache, and parameters."""

import functools
import math
import re
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from . import _arrays, _columns, _foreign, _native, _syntax
from ._device import Array
from ._errors import ArgumentError, ArgumentTypeError, Error, PlanError
from ._outline import outline_of

Params: TypeAlias = Mapping[str, Any]
Number: TypeAlias = int | float
Value: TypeAlias = Number | _arrays.Bound
Types: TypeAlias = tuple[type | int, ...]  # the class of a number, or the tally_type of an array
Schema: TypeAlias = tuple[tuple[str, ...], bytes, int]
# The names and types of the parameters, the selected outputs, and the plan options `exact`,
# `drop_keys` and `elementwise`. A named tuple would add a fifth to the cost of a small call.
Options: TypeAlias = tuple[tuple[str, ...], Types, tuple[str, ...], bool, bool, bool]

# A column that no text reads, and that gives the others its shape and its device.
SHAPE = "tally_shape"

# By tally_kind, and then for an unsigned integer.
KINDS = ("real", "integer", "position", "integer")
POSITION = KINDS.index("position")
DTYPES = (np.dtype(np.float64), np.dtype(np.int64), np.dtype(np.int64), np.dtype(np.uint64))


class Unsigned(int):
    """A parameter from 2**63 to 2**64 - 1, which the plan declares as a u64."""


@functools.lru_cache(maxsize=256)
def compile_cached(text: str, schema: Schema, options: Options) -> _native.Program:
    program = _native.compile(text, schema, *options)
    # NumPy takes any byte but 0 as True, and Tally reads the byte.
    bools = {name for name, code in zip(*schema[:2], strict=True) if code == _native.BOOL}
    tree = _syntax.tree_of(text) if bools else []
    edits: dict[int, _syntax.Pieces] = {
        n: ["(", *_syntax.pieces_of(tree, n), "!=0)"]
        for n, item in enumerate(tree)
        if item.kind in (_syntax.NAME, _syntax.SUBSCRIPT) and item.text in bools
    }
    return _native.compile(_syntax.edited(tree, edits), schema, *options) if edits else program


def compiles(text: str, schema: Schema, options: Options) -> bool:
    try:
        _native.compile(text, schema, *options)
    except PlanError:
        return False
    return True


@functools.lru_cache(maxsize=256)
def program_as_is(
    text: str, schema: Schema, smaller: int, options: Options
) -> _native.Program | None:
    """The shortcut for what _native.bind took as it is. None if unread columns may matter."""
    _, _, selected, _, _, elementwise = options
    needed = outline_of(text, selected, elementwise).needed | {SHAPE}
    read = [number for number, name in enumerate(schema[0]) if name in needed]
    if 0 < len(read) < len(schema[0]) and all(smaller >> number % 64 & 1 for number in read):
        return None
    try:
        return compile_cached(text, schema, options)
    except Error:
        return None


def number(value: Any, what: str, *, unsigned: bool = False) -> Number:  # noqa: ANN401
    """A scalar as exactly an int or a float, which decides its type in the plan."""
    from_numpy = isinstance(value, np.generic) or type(value) is np.ndarray
    if from_numpy and value.ndim == 0 and value.dtype.kind in "biuf":
        value = float(value) if value.dtype.kind == "f" else int(value)
    if isinstance(value, float):
        return float(value)
    if not isinstance(value, int):
        _foreign.refuse_units(value, what)
        raise ArgumentTypeError(f"{what} must be one real number, not {type(value).__name__}")
    if unsigned and 2**63 <= value < 2**64:
        return Unsigned(value)
    if not -(2**63) <= value < 2**63:
        types = "int64 or uint64" if unsigned else "int64"
        raise ArgumentError(f"{what} does not fit in {types}; pass it as a float")
    return int(value)


def _value(value: object, what: str, target: str | None) -> Value:
    if type(value) is not int and _arrays.is_array(value):
        return _arrays.bind(value, what, target)
    return number(value, what, unsigned=True)


def split(params: Params, target: str | None) -> tuple[tuple[str, ...], Types, tuple[Value, ...]]:
    """The names, types and values of parameters. `target` is None if no call is to be made."""
    try:
        items = params.items()
    except AttributeError:
        raise ArgumentTypeError("`params` must map names to numbers or arrays") from None
    values = [v if type(v) is float else _value(v, f"parameter '{n}'", target) for n, v in items]
    types: Types = tuple(map(type, values))
    if _arrays.Bound in types:
        types = tuple(_arrays.declared(v) if isinstance(v, tuple) else type(v) for v in values)
    return tuple(params.keys()), types, tuple(values)


@functools.lru_cache(maxsize=256)
def _counts(text: str, names: tuple[str, ...], types: Types) -> tuple[list[int], dict[int, int]]:
    """The parameters that count cells, and for each bin without a count, that of its edges."""
    outline = outline_of(text, (), False)
    arrays = {name for name, kind in zip(names, types, strict=True) if isinstance(kind, int)}
    counts, bins = outline.counts(arrays)
    edges = {n: names.index(outline.tree[outline.tree[n].operands[1]].text) for n in bins}
    return [p for p, name in enumerate(names) if name in counts - arrays], edges


@functools.lru_cache(maxsize=256)
def _with_counts_of_bins(text: str, counts: tuple[tuple[int, int], ...]) -> str:
    tree = _syntax.tree_of(text)
    edits = {}
    for n, count in counts:
        pieces = _syntax.pieces_of(tree, n)  # bin ( x , edges ...
        edits[n] = [*pieces[:5], f",{count}", *pieces[5:]]
    return _syntax.edited(tree, edits)


def fix_counts(
    text: str, names: tuple[str, ...], types: Types, values: tuple[Any, ...]
) -> tuple[str, tuple[str, ...], Types, tuple[Value, ...]]:
    """A table's shape is fixed with its plan, so what decides it becomes a constant in the text."""
    fixed, edges = _counts(text, names, types)
    if edges:
        counts = tuple((n, len(values[p].array) - 1) for n, p in edges.items())
        text = _with_counts_of_bins(text, counts)
    if not fixed:
        return text, names, types, values
    for p in fixed:
        if not math.isfinite(values[p]):
            raise ArgumentError(f"parameter '{names[p]}' counts cells, and is {values[p]}")
        text += f"\n{names[p]} = {values[p]}"
    rest = [p for p in range(len(names)) if p not in fixed]
    return (
        text,
        tuple(names[p] for p in rest),
        tuple(types[p] for p in rest),
        tuple(values[p] for p in rest),
    )


def check_text(text: object, what: str) -> str:
    if not isinstance(text, str):
        raise ArgumentTypeError(f"{what} must be a str, not {type(text).__name__}")
    return text


def without_comments(text: str) -> str:
    return re.sub(r"#[^\r\n]*", "", text) if "#" in text else text


@functools.lru_cache(maxsize=256)
def stand_ins(text: str, options: Options, ndims: int) -> dict[str, Array]:
    """Empty columns for a list without blocks, which has no names or types of its own.

    They are the names that the text leaves undefined. Each is real, unless the text needs it to be
    an integer, as a key or a mask does.
    """
    real, integer = np.empty((0,) * ndims), np.empty((0,) * ndims, np.int64)

    def serve(columns: dict[str, Array]) -> bool:
        return compiles(text, _columns.convert(columns, "cpu").schema, options)

    def make_real(columns: dict[str, Array], names: list[str]) -> dict[str, Array]:
        tried = columns | dict.fromkeys(names, real)
        if serve(tried):
            return tried
        half = len(names) // 2
        return make_real(make_real(columns, names[:half]), names[half:]) if half else columns

    mentioned = outline_of(text, (), False).mentioned
    names = [name for name in mentioned if name not in (*options[0], "pi", "PI")]
    integers: dict[str, Array] = dict.fromkeys(names or ["tally_empty"], integer)
    return make_real(integers, list(integers)) if serve(integers) else integers


def has_no_blocks(columns: object) -> bool:
    return isinstance(columns, list | tuple) and not columns
