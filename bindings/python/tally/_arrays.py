"""Parameters that are arrays."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, SupportsIndex

import numpy as np

from . import _columns, _device, _native
from ._device import Array, Remote
from ._errors import ArgumentError, ArgumentTypeError

MAX_DIMS = 3


@dataclass(frozen=True, eq=False)
class ArrayParam:
    """An array parameter whose first entry has the index `origin`, and not 0.

    `origin` is one integer, or one for each dimension.

    >>> import tally
    >>> mass = ArrayParam([1.0, 4.0], origin=1)
    >>> tally.reduce("m = sum(mass[s])", {"s": [1, 2, 2]}, params={"mass": mass})
    {'m': 9.0}
    """

    __module__ = "tally"

    values: Any
    origin: SupportsIndex | Sequence[SupportsIndex] = 0


class Bound(NamedTuple):
    """An array parameter as the extension takes it."""

    array: Array
    origin: tuple[int, ...]
    on_device: bool


def is_array(value: object) -> bool:
    if isinstance(value, ArrayParam | list | tuple | range):
        return True
    if (shape := getattr(value, "shape", None)) is not None:
        return len(shape) > 0
    return hasattr(value, "__cuda_array_interface__") or hasattr(value, "__dlpack__")


def _origin(given: Any, ndims: int, what: str) -> tuple[int, ...]:  # noqa: ANN401
    try:
        origin = tuple(map(operator.index, given if np.ndim(given) else [given] * ndims))
    except TypeError:
        raise ArgumentTypeError(f"the origin of {what} must hold integers, not {given!r}") from None
    if len(origin) != ndims:
        raise ArgumentError(f"{what} has {ndims} dimensions, and its origin has {len(origin)}")
    if any(abs(index) >= 2**63 for index in origin):
        raise ArgumentError(f"the origin of {what} does not fit in int64")
    return origin


def bind(value: object, what: str, target: str | None) -> Bound:
    """`target` is None if no call is to be made."""
    param = value if isinstance(value, ArrayParam) else ArrayParam(value)
    array = _columns.readable(param.values, what)
    if not 1 <= array.ndim <= MAX_DIMS:
        raise ArgumentError(f"{what} has {array.ndim} dimensions, and an array may have 1 to 3")
    if isinstance(array, Remote):
        on_device = target is not None and _device.find_place([array], target) is not None
    else:
        on_device = False
        array = np.require(array, np.uint8 if array.dtype == bool else None, "A")
    return Bound(array, _origin(param.origin, array.ndim, what), on_device)


def declared(bound: Bound) -> int:
    """The tally_type of the parameter."""
    return _native.array_type(bound.array)
