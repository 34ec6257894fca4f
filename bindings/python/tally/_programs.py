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


def stand_ins(
    text: str, params: tuple[str, ...], types: tuple[type, ...], ndims: int, elementwise: bool
) -> dict[str, Array]:
    """Empty columns for a list without blocks, which has no names or types of its own.

    They are the names that the text leaves undefined: reals, unless the text needs integers.
    """
    uses = _NAME.findall(re.sub(r"#[^\r\n]*", "", text))
    defined = {name for name, after in uses if after == "="}
    names = [
        name
        for name, after in uses
        if not (after or name in defined or name in params or name.lower() in _KEYWORDS)
    ] or ["tally_empty"]
    columns: dict[str, Array] = dict.fromkeys(names, np.empty((0,) * ndims))
    try:
        schema = _columns.convert(columns, "cpu").schema
        compile_cached(text, schema, params, types, (), False, False, elementwise)
    except PlanError:
        columns = dict.fromkeys(names, np.empty((0,) * ndims, np.int64))
    return columns


def has_no_blocks(columns: object) -> bool:
    return isinstance(columns, list | tuple) and not columns
