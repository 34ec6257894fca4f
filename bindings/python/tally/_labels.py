"""Lines up the arrays of one block by the names of their dimensions, and checks their indexes."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from . import _foreign
from ._device import Array
from ._errors import ArgumentError
from ._foreign import Dims
from ._outline import Outline


def common_indexes(values: Mapping[str, object], order: Dims) -> dict[Hashable, Any]:
    """Tally pairs elements by position, which is what pandas and xarray mean if labels agree."""
    seen: dict[Hashable, tuple[str, Any]] = {}
    for name, value in values.items():
        for dimension, index in _foreign.indexes(value, order).items():
            first, known = seen.setdefault(dimension, (name, index))
            if known is not index and not known.equals(index):
                raise ArgumentError(
                    f"columns '{first}' and '{name}' have different indexes; align them first, or "
                    "pass plain arrays to pair their elements by position"
                )
    return {dimension: index for dimension, (_, index) in seen.items()}


def common_order(dims: Mapping[str, Dims], arrays: Mapping[str, Array]) -> Dims:
    """The dimensions of the array that has the most, and then any others as they appear."""
    sizes: dict[Hashable, tuple[str, int]] = {}
    for name in sorted(dims, key=lambda name: -len(dims[name])):
        if len(set(dims[name])) != len(dims[name]):
            raise ArgumentError(f"column '{name}' repeats a dimension's name; pass a plain array")
        for dimension, size in zip(dims[name], arrays[name].shape, strict=True):
            first, known = sizes.setdefault(dimension, (name, size))
            if known != size:
                raise ArgumentError(
                    f"dimension {dimension!r} has {known} elements in column '{first}', and {size} "
                    f"in '{name}'"
                )
    order = tuple(sizes)
    unnamed = [name for name, array in arrays.items() if name not in dims and array.size > 1]
    widest = {own for own in dims.values() if len(own) == len(order)}
    if order and unnamed and len(widest) != 1:
        raise ArgumentError(
            f"column '{unnamed[0]}' has no names for its dimensions, and the other columns do not "
            f"agree on an order of {order}; name its dimensions too"
        )
    return order


def arrange(array: Array, dims: Dims, order: Dims) -> Array:
    """A view with its dimensions in this order, and an extent of 1 in those that it lacks."""
    if not dims:
        return array
    transposed = array.transpose([dims.index(name) for name in order if name in dims])
    return transposed[tuple(slice(None) if name in dims else None for name in order)]


def refuse_repeats(
    outline: Outline, blocks: Sequence[Mapping[str, Array]], dims: Dims, kept: list[int]
) -> None:
    """xarray sums a variable over its own dimensions, and a plan runs over those of all it reads.

    Repeating the elements changes only sums, products and counts.
    """
    for n in outline.reductions:
        function = outline.tree[n].text.lower()
        if function not in ("sum", "prod", "count") or outline.may_reduce_cells(n):
            continue
        names = outline.reads([n])
        shared = outline.reads(outline.headings_of(outline.groups_around(n)))
        for block in blocks:
            read = sorted(names & block.keys())
            if all(block[name].size == 1 for name in read):
                continue
            shape = np.broadcast_shapes(*{array.shape for array in block.values()})
            shapes = [block[name].shape for name in {*read, *shared & block.keys()}]
            own = np.broadcast_shapes((1,) * len(shape), *shapes)
            for d, name in enumerate(dims, len(shape) - len(dims)):
                if d not in kept and own[d] != shape[d]:
                    raise ArgumentError(
                        f"{function}() of {', '.join(read)} would take each element "
                        f"{shape[d]} times, along the dimension {name!r} of other columns; compute "
                        "it in a call of its own, or use broadcast_like if that is meant"
                    )
