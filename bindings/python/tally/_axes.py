"""The argument `axis`."""

import contextlib
from collections.abc import Iterable, Sequence
from typing import Any, SupportsIndex, TypeAlias

from . import _columns, _native
from ._errors import ArgumentError, AxisError
from ._foreign import Dims
from ._outline import outline_of

Axis: TypeAlias = SupportsIndex | str | Sequence[SupportsIndex | str] | None


def ndims_without_blocks(text: str, params: Iterable[str], axis: Axis) -> int:
    """As many as offsets have, enough for any index(d), or the fewest that suit the axes."""
    if ndims := outline_of(text, (), False).ndims_of_offsets(params):
        return ndims
    most = _native.MAX_DIMS
    if axis is None:
        return most
    for ndims in range(1, most):
        with contextlib.suppress(ArgumentError):
            kept_axes(axis, ndims, ())
            return ndims
    return most


def kept_axes(axis: Axis, ndims: int, dims: Dims) -> list[int]:
    if type(axis) is not int:
        return _kept_by_several(axis, ndims, dims)
    kept = list(range(ndims))
    del kept[_columns.axis_number(axis, ndims)]
    return kept


def _kept_by_several(axis: Axis, ndims: int, dims: Dims) -> list[int]:
    axes: Sequence[Any] = axis if isinstance(axis, tuple | list | range) else [axis]
    for name in axes:
        if isinstance(name, str) and name not in dims:
            raise AxisError(
                f"`axis` is '{name}', and the columns' dimensions have the names {dims}"
            )
    numbers = (dims.index(one) - len(dims) if isinstance(one, str) else one for one in axes)
    reduced = {_columns.axis_number(number, ndims) for number in numbers}
    if len(reduced) != len(axes):
        raise ArgumentError(f"`axis` repeats a dimension: {axis}")
    return [d for d in range(ndims) if d not in reduced]
