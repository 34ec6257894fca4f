"""Compiled plans and their cache, and parameters."""

import functools
import re
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np

from . import _columns, _native
from ._device import Array
from ._errors import ArgumentError, ArgumentTypeError, PlanError

Params: TypeAlias = Mapping[str, Any]
Number: TypeAlias = int | float

# By tally_kind.
KINDS = ("real", "integer", "position")
DTYPES = (np.dtype(np.float64), np.dtype(np.int64), np.dtype(np.int64))

# One entry for each text, with its options and the types of its columns and parameters.
compile_cached = functools.lru_cache(maxsize=256)(_native.compile)

_KEYWORDS = {"and", "or", "not", "where", "by", "into", "pi"}
_NAME = re.compile(r"(?<![\w.])([A-Za-z_]\w*)[ \t]*(\(|=(?!=))?", re.ASCII)


def number(value: Any, what: str) -> Number:  # noqa: ANN401
    """A scalar as exactly an int or a float, which decides its type in the plan."""
    from_numpy = isinstance(value, np.generic) or type(value) is np.ndarray
    if from_numpy and value.ndim == 0 and value.dtype.kind in "biuf":
        value = float(value) if value.dtype.kind == "f" else int(value)
    if isinstance(value, float):
        return float(value)
    if not isinstance(value, int):
        raise ArgumentTypeError(f"{what} must be one real number, not {type(value).__name__}")
    if not -(2**63) <= value < 2**63:
        raise ArgumentError(f"{what} does not fit in int64; pass it as a float")
    return int(value)


def split(params: Params) -> tuple[tuple[str, ...], tuple[type, ...], tuple[Number, ...]]:
    """The names, types and values of parameters."""
    try:
        items = params.items()
    except AttributeError:
        raise ArgumentTypeError("`params` must map names to numbers") from None
    values = [v if type(v) is float else number(v, f"parameter '{name}'") for name, v in items]
    return tuple(params.keys()), tuple(map(type, values)), tuple(values)


def check_text(text: object, what: str) -> str:
    if not isinstance(text, str):
        raise ArgumentTypeError(f"{what} must be a str, not {type(text).__name__}")
    return text


def without_comments(text: str) -> str:
    return re.sub(r"#[^\r\n]*", "", text) if "#" in text else text


def _free_names(text: str, params: tuple[str, ...]) -> list[str]:
    uses = _NAME.findall(without_comments(text))
    taken = {*params, *(name for name, after in uses if after == "=")}
    names = (n for n, after in uses if not (after or n in taken or n.lower() in _KEYWORDS))
    return list(dict.fromkeys(names)) or ["tally_empty"]


@functools.lru_cache(maxsize=256)
def stand_ins(
    text: str,
    params: tuple[str, ...],
    types: tuple[type, ...],
    ndims: int,
    *,
    selected: tuple[str, ...] = (),
    exact: bool = False,
    elementwise: bool = False,
) -> dict[str, Array]:
    """Empty columns for a list without blocks, which has no names or types of its own.

    They are the names that the text leaves undefined. Each is real, unless the text needs it to be
    an integer, as a key or a bit field does.
    """
    real, integer = np.empty((0,) * ndims), np.empty((0,) * ndims, np.int64)

    def compiles(columns: dict[str, Array]) -> bool:
        schema = _columns.convert(columns, "cpu").schema
        try:
            _native.compile(text, schema, params, types, selected, exact, False, elementwise)
        except PlanError:
            return False
        return True

    def make_real(columns: dict[str, Array], names: list[str]) -> dict[str, Array]:
        tried = columns | dict.fromkeys(names, real)
        if compiles(tried):
            return tried
        half = len(names) // 2
        return make_real(make_real(columns, names[:half]), names[half:]) if half else columns

    integers: dict[str, Array] = dict.fromkeys(_free_names(text, params), integer)
    return make_real(integers, list(integers)) if compiles(integers) else integers


def has_no_blocks(columns: object) -> bool:
    return isinstance(columns, list | tuple) and not columns
