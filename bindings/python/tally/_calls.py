"""From a text and the caller's columns to a compiled plan and the data that it runs on."""

import functools
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np

from . import _blocks, _columns, _masks, _native, _programs, _syntax
from ._columns import Columns
from ._errors import ArgumentError, PlanError
from ._foreign import Dims
from ._masks import MaskNames
from ._outline import outline_of
from ._programs import SHAPE, Options, Schema, compile_cached
from ._sources import Source


class Call(NamedTuple):
    program: _native.Program
    data: _native.Columns
    masks: MaskNames  # the columns include these, and the program filters on them
    dims: Dims  # the names of the data's dimensions, if they have any
    indexes: Mapping[Hashable, Any]  # their labels


def compile_for(text: str, schema: Schema, options: Options, offered: list[Any]) -> _native.Program:
    """`offered` are the names of all the caller's columns."""
    try:
        return compile_cached(text, schema, options)
    except PlanError as error:
        failure = error
    if "unknown name" in str(failure):
        # Once more with the other columns, for the compiler to suggest. If it can spell none of
        # them, it says why.
        names, types, ndims = schema
        offered = [*filter(_syntax.is_name, offered)] or offered
        taken = {*names, *options[0], *outline_of(text, (), False).definitions}
        others = [name for name in dict.fromkeys(offered) if name not in taken]
        del others[_native.MAX_COLUMNS - len(names) :]
        compile_cached(text, ((*names, *others), types + bytes(len(others)), ndims), options)
    raise failure


@functools.lru_cache(maxsize=256)
def compile_masked(
    text: str,
    schema: Schema,
    options: Options,
    masks: tuple[tuple[str, str], ...],
    arrays: frozenset[str],
) -> tuple[_native.Program, list[_masks.Doubt]]:
    """`masks` are the items of a MaskNames, and `arrays` the columns that are not scalars."""
    _, _, selected, _, _, elementwise = options
    outline = outline_of(text, selected, elementwise)
    names = dict(masks)
    filtering = _masks.Filtering(
        outline,
        names,
        {*arrays, *names.keys() & outline.needed},
        lambda tried: _programs.compiles(tried, schema, options),
    )
    if elementwise:
        text = filtering.of_elements(compile_cached(text, schema, options).names)
    else:
        text = filtering.of_reductions()
    return compile_cached(text, schema, options), filtering.doubts


def _pad_dimensions(blocks: list[_blocks.Block]) -> None:
    """Gives all blocks as many dimensions as the one with the most, by adding them at the end."""
    ranks = [max((array.ndim for array in block.arrays.values()), default=0) for block in blocks]
    for block, rank in zip(blocks, ranks, strict=True):
        padding = (..., *[np.newaxis] * (max(ranks) - rank))
        for group in block.arrays, block.masks:
            group.update({name: array[padding] for name, array in group.items() if array.ndim})
        if rank == 0:
            block.arrays[SHAPE] = block.arrays[SHAPE][padding]


def take(
    text: str,
    columns: object,
    options: Options,
    extra: dict[str, object] | None = None,
    dims: Dims = (),
) -> list[_blocks.Block]:
    """Fetches and aligns the columns that the plan reads. `extra` are more, for a single block."""
    params, _, selected, _, _, elementwise = options
    outline = outline_of(text, selected, elementwise)
    blocks: list[_blocks.Block] = []
    for block in columns if isinstance(columns, list | tuple) else [columns]:
        source = Source(block, extra or {})
        blocks.append(_blocks.take(source, outline, params, blocks[-1].dims if blocks else dims))
    return blocks


def bind(
    text: str,
    blocks: list[_blocks.Block],
    options: Options,
    target: str,
    *,
    listed: bool,
    any_ranks: bool = False,
) -> Call:
    """Converts the columns, and compiles the plan for them.

    With `any_ranks`, the caller does not mind if blocks differ in their number of dimensions.
    """
    blocks = [_blocks.read(block) for block in blocks]
    if listed and any_ranks:
        _pad_dimensions(blocks)
    arrays = [block.arrays for block in blocks]
    read = frozenset(name for block in arrays for name, array in block.items() if array.ndim)
    if any(SHAPE in block for block in arrays):
        for block in arrays:
            block.setdefault(SHAPE, np.zeros((), bool))
    masks = _masks.add_columns(arrays, [block.masks for block in blocks])
    data = _columns.convert(arrays if listed else arrays[0], target)
    # Mistakes have their place in the caller's text, so that is compiled first.
    program = compile_for(text, data.schema, options, blocks[0].offered)
    if masks:
        program, doubts = compile_masked(text, data.schema, options, (*masks.items(),), read)
        if doubts:
            raise doubts[0].error(masks)
    return Call(program, data, masks, blocks[-1].dims, {} if blocks[1:] else blocks[0].indexes)


def prepare(
    text: str,
    columns: Columns,
    options: Options,
    target: str,
    extra: dict[str, object] | None = None,
) -> Call:
    blocks = take(text, columns, options, extra)
    return bind(text, blocks, options, target, listed=isinstance(columns, list | tuple))


def blocks_of(data: _native.Columns) -> list[dict[str, Any]]:
    return [data.source] if isinstance(data.source, dict) else data.source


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
