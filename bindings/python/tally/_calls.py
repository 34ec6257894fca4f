"""From a text and the caller's columns to a compiled plan and the data that it runs on."""

from typing import NamedTuple

import numpy as np

from . import _blocks, _columns, _masks, _native, _outline
from ._columns import Columns
from ._errors import ArgumentError, PlanError
from ._foreign import Dims
from ._outline import outline_of
from ._programs import SHAPE, Options, compile_cached
from ._sources import Source


class Call(NamedTuple):
    program: _native.Program
    data: _native.Columns
    masked: bool = False  # the columns include masks, on which the program filters
    dims: Dims = ()  # the names of the data's dimensions, if they have any


def _compile(text: str, data: _native.Columns, options: Options, first: Source) -> _native.Program:
    try:
        return compile_cached(text, data.schema, options)
    except PlanError as error:
        failure = error
    if "unknown name" in str(failure):
        # Once more with the other columns, for the compiler to suggest. If it can spell none of
        # them, it says why.
        names, types, ndims = data.schema
        offered = [*filter(_outline.is_name, (*first.names, *first.coordinates))] or first.names
        taken = {*names, *options[0], *outline_of(text, (), False).definitions}
        others = [name for name in dict.fromkeys(offered) if name not in taken]
        del others[_native.MAX_COLUMNS - len(names) :]
        compile_cached(text, ((*names, *others), types + bytes(len(others)), ndims), options)
    raise failure


def _pad_dimensions(blocks: list[_blocks.Block]) -> None:
    """Gives all blocks as many dimensions as the one with the most, by adding them at the end."""
    ranks = [max((array.ndim for array in block.arrays.values()), default=0) for block in blocks]
    for block, rank in zip(blocks, ranks, strict=True):
        padding = (..., *[np.newaxis] * (max(ranks) - rank))
        for group in block.arrays, block.masks:
            group.update({name: array[padding] for name, array in group.items() if array.ndim})
        if rank == 0:
            block.arrays[SHAPE] = block.arrays[SHAPE][padding]


def prepare(
    text: str,
    columns: Columns,
    options: Options,
    target: str,
    *,
    extra: dict[str, object] | None = None,
    any_ranks: bool = False,
) -> Call:
    """Fetches, aligns and converts the columns that the plan reads, and compiles it.

    `extra` are further columns for a single block. With `any_ranks`, the caller does not mind if
    blocks differ in their number of dimensions.
    """
    params, _, selected, _, _, elementwise = options
    outline = outline_of(text, selected, elementwise)
    listed = isinstance(columns, list | tuple)
    sources = [Source(block, extra or {}) for block in (columns if listed else [columns])]
    blocks: list[_blocks.Block] = []
    for source in sources:
        blocks.append(_blocks.take(source, outline, params, blocks[-1].dims if blocks else ()))
    if listed and any_ranks:
        _pad_dimensions(blocks)

    arrays = [block.arrays for block in blocks]
    read = {name for block in arrays for name, array in block.items() if array.ndim}
    if any(SHAPE in block for block in arrays):
        for block in arrays:
            block.setdefault(SHAPE, np.zeros((), bool))
    masks = _masks.add_columns(arrays, [block.masks for block in blocks])
    data = _columns.convert(arrays if listed else arrays[0], target)
    program = _compile(text, data, options, sources[0])  # mistakes have their place in this text
    if masks:
        if elementwise:
            text = _masks.filter_elements(text, masks)
        else:
            text = _masks.filter_reductions(
                text, selected, masks, read | masks.keys() & outline.needed
            )
        program = compile_cached(text, data.schema, options)
    return Call(program, data, bool(masks), blocks[-1].dims)


def refuse_ragged(data: _native.Columns, dimensions: range | list[int], need: str) -> None:
    """Blocks may have any shapes, unless the call needs them to line up in these dimensions."""
    if isinstance(data.source, dict) or all(data.shape[d] >= 0 for d in dimensions):
        return
    shapes = [_columns.shape_of({n: np.asanyarray(v) for n, v in b.items()}) for b in data.source]
    d = next(d for d in dimensions if data.shape[d] < 0)
    number = next(n for n, shape in enumerate(shapes) if shape[d] != shapes[0][d])
    raise ArgumentError(
        f"block {number} has the shape {shapes[number]}, and block 0 has {shapes[0]}, but {need} "
        f"needs one extent in dimension {d}; make a call for each block"
    )
