"""The argument `ghost`: a border of each array that only offsets such as u[1, 0] read."""

import operator
from collections.abc import Iterable, Sequence
from typing import SupportsIndex, TypeAlias

from . import _native
from ._errors import ArgumentError, ArgumentTypeError

Ghost: TypeAlias = SupportsIndex | Sequence[SupportsIndex] | None


def widths_of(ghost: Ghost, ndims: int) -> tuple[int, ...]:
    if ghost is None:
        return (0,) * ndims
    several = isinstance(ghost, Iterable) and getattr(ghost, "ndim", 1) > 0
    given: list[SupportsIndex] = list(ghost) if several else [ghost] * ndims  # type: ignore[arg-type, list-item]
    try:
        widths = tuple(map(operator.index, given))
    except TypeError:
        raise ArgumentTypeError(f"`ghost` must hold integers, not {ghost!r}") from None
    if len(widths) != ndims:
        raise ArgumentError(
            f"`ghost` has {len(widths)} numbers, and the columns have {ndims} dimensions"
        )
    return widths


def interior(shape: tuple[int, ...], ghost: Ghost) -> tuple[int, ...]:
    widths = widths_of(ghost, len(shape))
    inner = tuple(extent - 2 * width for extent, width in zip(shape, widths, strict=True))
    if min(*inner, *widths) < 0:
        raise ArgumentError(f"`ghost` is {ghost}, which a block of the shape {shape} cannot have")
    return inner


def take(data: _native.Columns, ghost: Ghost, masked: bool) -> None:
    """Takes the border off each block of `data`."""
    if masked:
        raise ArgumentError("with `ghost`, no element may be masked; fill them, as with NaN")
    _native.take_ghosts(data, widths_of(ghost, len(data.shape)))
