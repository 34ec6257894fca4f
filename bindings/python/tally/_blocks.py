"""Takes from one of the caller's blocks the columns that a plan reads, and finds their shape."""

import contextlib
from collections.abc import Collection, Hashable, Iterable
from dataclasses import dataclass, field, replace
from numbers import Number
from typing import Any

import numpy as np

from . import _columns, _device, _foreign, _labels, _stored, _syntax
from ._device import Array
from ._errors import ArgumentError, Error
from ._foreign import Dims
from ._outline import Outline
from ._programs import SHAPE
from ._sources import Source
from ._stored import Box


@dataclass
class Block:
    dims: Dims  # empty unless the dimensions have names
    arrays: dict[str, Array] = field(default_factory=dict)
    masks: dict[str, Array] = field(default_factory=dict)  # of the columns with masked elements
    maskable: set[str] = field(default_factory=set)  # the columns that could have some
    # The columns that are still in their files. Their `arrays` have only their shapes.
    stored: dict[str, Any] = field(default_factory=dict)
    indexes: dict[Hashable, Any] = field(default_factory=dict)  # the labels along the `dims`
    offered: list[Any] = field(default_factory=list)  # all the caller's names, for messages


def _peek(value: Any, *, insist: bool = False) -> tuple[tuple[int, ...], bool]:  # noqa: ANN401
    """A column's shape and whether it holds numbers, without converting or loading it.

    With `insist`, an object that tells its shape in no other way is converted after all.
    """
    outer: list[int] = []
    while isinstance(value, list | tuple | range):
        outer.append(len(value))
        value = value[0] if value else 0
    if isinstance(value, Number | str | bytes):
        return tuple(outer), isinstance(value, Number)
    shape = getattr(value, "shape", None)
    if shape is None:
        shape = (getattr(value, "__cuda_array_interface__", None) or {}).get("shape")
    if shape is None:
        with contextlib.suppress(Error, TypeError):  # an array.array, or a tensor with only DLPack
            shape = (_columns.view(value, "") if insist else memoryview(value)).shape
    kind = getattr(getattr(value, "dtype", None), "kind", "f")
    return (*outer, *(shape or ())), shape is not None and kind in "biuf"


def _placeholder(value: Any) -> Array:  # noqa: ANN401
    """A scalar for a column that the text names and does not read, of its type if possible."""
    dtype = getattr(value, "dtype", None)
    try:
        sample = np.zeros((), dtype) if isinstance(dtype, np.dtype) else value
        dtype = _columns.readable(sample, "").dtype
    except Error:
        dtype = np.float64
    return np.zeros((), dtype)


def _check_unread(source: Source, read: dict[str, Array], shape: tuple[int, ...]) -> None:
    """Arrays that the caller put together must agree in shape, whichever of them are read."""
    for name, value in source.assembled():
        if name in read or not _syntax.is_name(name) or _foreign.dimension_names(value):
            continue
        own, numeric = _peek(value)
        pairs = list(zip(reversed(own), reversed(shape), strict=False))
        broadcasts = all(a == b or 1 in (a, b) for a, b in pairs)
        larger = len(own) > len(shape) or any(b == 1 != a for a, b in pairs)
        if numeric and not broadcasts and isinstance(value, np.ndarray | list):
            _columns.shape_of(read | {name: np.broadcast_to(0, own)})  # which says why not
        if numeric and broadcasts and larger:
            raise ArgumentError(
                f"the columns that the plan reads have the shape {shape}, and column '{name}', "
                f"which it does not read, has {own}; leave '{name}' out, or use "
                "numpy.broadcast_to if the others are to be repeated"
            )


def _line_up(values: dict[str, Any], block: Block) -> Block:
    """Aligns labelled columns. `block.dims` is the order to use, if an earlier block fixed one."""
    labelled = {name: value for name, value in values.items() if type(value) is not np.ndarray}
    dims = {n: own for n, v in labelled.items() if (own := _foreign.dimension_names(v)) is not None}
    order = _labels.common_order(dims, block.arrays) if dims else ()
    block.indexes.update(_labels.common_indexes(labelled, order))
    if not dims:
        return block
    if block.dims and set(order) != set(block.dims):
        raise ArgumentError(f"one block has the dimensions {block.dims}, and another has {order}")
    order = block.dims or order
    for group in block.arrays, block.masks:
        group.update({n: _labels.arrange(group[n], dims[n], order) for n in dims if n in group})
    return replace(block, dims=order)


def _fetch(values: dict[str, Any], dims: Dims) -> Block:
    block = Block(dims)
    for name, value in values.items():
        if type(value) is not np.ndarray and _foreign.is_maskable(value):
            block.maskable.add(name)
        if _stored.is_stored(value) and getattr(value.dtype, "kind", "O") in "biuf":
            block.stored[name] = value
            block.arrays[name] = np.broadcast_to(False, value.shape)
            continue
        block.arrays[name], mask = _columns.readable_with_mask(value, f"column '{name}'")
        if mask is not None:
            block.masks[name] = mask
    return _line_up(values, block)


def _places(block: Block, name: str) -> list[int]:
    """For each dimension of a stored column, the block's, counted back from its last."""
    value = block.stored[name]
    own = _foreign.dimension_names(value)
    if own is None:
        return list(range(-len(value.shape), 0))
    return [block.dims.index(dimension) - len(block.dims) for dimension in own]


def stored_bytes(block: Block, name: str) -> int:
    return int(block.arrays[name].size * block.stored[name].dtype.itemsize)


def grain_of(block: Block) -> list[int]:
    """A shape that is at least that of a chunk of each stored column."""
    grain = [1] * len(_columns.shape_of(block.arrays))
    for name, value in block.stored.items():
        for d, extent in zip(_places(block, name), _stored.grain_of(value), strict=True):
            grain[d] = max(grain[d], extent)
    return grain


def _within(box: Box, places: Iterable[int], shape: tuple[int, ...]) -> Box:
    pairs = zip(places, shape, strict=True)
    return tuple(slice(None) if extent == 1 else box[d] for d, extent in pairs)


def read(block: Block, box: Box | None = None) -> Block:
    """The block, or a box of it, with all its columns in memory."""
    if box is None and not block.stored:
        return block
    part = replace(block, arrays={**block.arrays}, masks={**block.masks}, stored={})
    for group in (part.arrays, part.masks) if box else ():
        for name, array in group.items():
            if array.ndim:
                group[name] = array[_within(box or (), range(-array.ndim, 0), array.shape)]
    for name, value in block.stored.items():
        piece = value[_within(box, _places(block, name), value.shape)] if box else value
        own = _foreign.dimension_names(value) or ()
        array, mask = _columns.readable_with_mask(piece, f"column '{name}'")
        part.arrays[name] = _labels.arrange(array, own, block.dims)
        if mask is not None:
            part.masks[name] = _labels.arrange(mask, own, block.dims)
    return part


def _shape_from_all(source: Source, block: Block) -> Block:
    """For a plan that reads no array, such as count(): the shape, device and masks of them all."""
    values = {str(name): source[name] for name in source.names}
    shapes = Block(block.dims, maskable=block.maskable)
    carrier: Array = np.zeros((), bool)
    for name, value in values.items():
        shape, numeric = _peek(value, insist=True)
        shapes.arrays[name] = np.broadcast_to(0, shape)
        if numeric and shape and _foreign.may_be_masked(value):
            shapes.maskable.add(name)
            if (mask := _foreign.load(value, f"column '{name}'")[1]) is not None:
                shapes.masks[name] = mask
        elif numeric and (remote := _device.adopt(value, f"column '{name}'")) is not None:
            carrier = remote
    shapes = _line_up(values, shapes)
    shape = _columns.shape_of(shapes.arrays)
    block.arrays[SHAPE] = (
        carrier if carrier.shape == shape else np.broadcast_to(carrier, shape, True)
    )
    return replace(shapes, arrays=block.arrays, masks=block.masks | shapes.masks)


def take(source: Source, outline: Outline, params: Collection[str], dims: Dims) -> Block:
    """`dims` is the order of named dimensions that an earlier block has fixed, or empty."""
    # Where a name that is used could also be a definition or a parameter, the compiler reports it.
    # A Dataset's coordinates give way, since the caller did not choose to pass them.
    named = outline.named - {
        name for name in source.coordinates if name in params or name in outline.definitions
    }
    found = source.find(named | {SHAPE})
    values = {n: source[n] for n in found if n in outline.needed or n == SHAPE}
    block = _fetch({n: v for n, v in values.items() if n not in outline.definitions}, dims)

    if SHAPE not in values:
        if shape := _columns.shape_of(block.arrays):
            _check_unread(source, block.arrays, shape)
        else:
            block = _shape_from_all(source, block)
    block.arrays.update({n: _placeholder(source[n]) for n in found if n not in block.arrays})
    block.offered.extend([*source.names, *source.coordinates])
    return block
