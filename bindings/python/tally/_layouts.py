"""What all the chunks of one reduction have in common, and the plan that is compiled for it."""

import dataclasses
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import (
    _axes,
    _blocks,
    _calls,
    _columns,
    _ghosts,
    _labels,
    _masks,
    _native,
    _programs,
    _tables,
)
from ._axes import Axis
from ._blocks import Block
from ._errors import ArgumentError, ArgumentTypeError
from ._foreign import Dims
from ._ghosts import Ghost
from ._outline import Outline, outline_of
from ._programs import SHAPE, Options, Value
from ._stored import Shape


class Request(NamedTuple):
    """The arguments of a reduction, apart from its data."""

    text: str
    options: Options
    values: tuple[Value, ...]
    axis: Axis
    ghost: Ghost
    target: str
    threads: int | None
    dtypes: Mapping[str, np.dtype[Any]]  # those that a Plan declares

    @property
    def outline(self) -> Outline:
        return outline_of(self.text, self.options[2], False)

    def interior(self, block: Block) -> Shape:
        """The block's shape, without its ghost cells."""
        return _ghosts.interior(_columns.shape_of(block.arrays) or (1,), self.ghost)


@dataclasses.dataclass(frozen=True)
class Layout:
    dtypes: dict[str, np.dtype[Any]]
    arrays: frozenset[str]  # the columns that are not scalars
    maskable: frozenset[str]
    shape: Shape  # of all chunks so far; -1 where their extents differ
    dims: Dims
    indexes: Mapping[Hashable, Any]
    offered: list[Any]

    @property
    def is_empty(self) -> bool:
        return 0 in self.shape


def _promoted(name: str, a: np.dtype[Any], b: np.dtype[Any]) -> np.dtype[Any]:
    dtype: np.dtype[Any] = np.promote_types(a, b)
    if dtype.kind == "f" and "f" not in (a.kind, b.kind):
        raise ArgumentTypeError(f"column '{name}' is uint64 in one chunk and signed in another")
    return dtype


def layout_of(request: Request, block: Block) -> Layout:
    """It reads one element of each stored column, since decoding may change the dtype."""
    sample = _blocks.read(block, (slice(1),) * len(_columns.shape_of(block.arrays)))
    dtypes = {name: array.dtype for name, array in sample.arrays.items() if name != SHAPE}
    for name in request.dtypes.keys() & dtypes.keys():
        dtypes[name] = _promoted(name, dtypes[name], request.dtypes[name])
    arrays = frozenset(name for name, array in block.arrays.items() if array.ndim)
    maskable = frozenset({*block.maskable, *sample.masks})
    shape = request.interior(block)
    return Layout(dtypes, arrays, maskable, shape, block.dims, block.indexes, block.offered)


def without_data(request: Request) -> Layout:
    ndims = _axes.ndims_without_blocks(request.text, request.options[0], request.axis)
    empty = {name: np.empty((0,) * ndims, dtype) for name, dtype in request.dtypes.items()}
    columns = empty or _programs.stand_ins(request.text, request.options, ndims)
    block = _calls.take(request.text, columns, request.options)[0]
    return layout_of(request._replace(ghost=None), block)


def _check_alike(layout: Layout, names: set[str], shape: Shape) -> None:
    if names != layout.dtypes.keys():
        raise ArgumentError(
            f"one chunk has the columns {sorted(names)}, and another has {sorted(layout.dtypes)}"
        )
    if len(shape) != len(layout.shape):
        raise ArgumentError(
            f"one chunk has {len(shape)} dimensions, and another has {len(layout.shape)}"
        )


def joined(layouts: Sequence[Layout]) -> Layout:
    """That of chunks which lie end to end. Empty ones have no say, unless all are."""
    first, *others = [layout for layout in layouts if not layout.is_empty] or layouts[:1]
    for other in others:
        _check_alike(first, set(other.dtypes), other.shape)
        if first.dims != other.dims:
            raise ArgumentError(f"one chunk has the dimensions {first.dims}, another {other.dims}")
        rest = [a if a == b else -1 for a, b in zip(first.shape, other.shape, strict=True)][1:]
        first = dataclasses.replace(
            first,
            dtypes={n: _promoted(n, dtype, other.dtypes[n]) for n, dtype in first.dtypes.items()},
            arrays=first.arrays | other.arrays,
            maskable=first.maskable | other.maskable,
            shape=(first.shape[0] + other.shape[0], *rest),
            indexes={},
        )
    return first


class Reduction:
    """A plan that is compiled once for all chunks, with the state that they are added to.

    Whether or not any of its elements is masked yet, each maskable column gets a mask of its own.
    """

    def __init__(self, request: Request, layout: Layout) -> None:
        self.request, self.layout = request, layout
        self._dtypes = dict(sorted(layout.dtypes.items()))
        self._masks = {name: _masks.column_for(name) for name in sorted(layout.maskable)}
        empty = {n: np.empty((0,) * len(layout.shape), t) for n, t in self._dtypes.items()}
        empty[SHAPE] = np.empty((0,) * len(layout.shape), bool)
        self.nothing = self._convert(empty, {})
        text, schema, options = request.text, self.nothing.schema, request.options
        self.program = _calls.compile_for(text, schema, options, layout.offered)
        self._doubts: list[_masks.Doubt] = []
        if self._masks:
            self.program, self._doubts = _calls.compile_masked(
                text, schema, options, (*self._masks.items(),), layout.arrays
            )

        ndims = len(layout.shape)
        kept = [] if request.axis is None else _axes.kept_axes(request.axis, ndims, layout.dims)
        if any(layout.shape[d] < 0 for d in kept):
            raise ArgumentError("the chunks differ in their extent along an axis that is kept")
        self.axes = _tables.Axes(layout.shape, kept, layout.dims, layout.indexes)
        self.state = self.new_state()
        positions = _tables.has_positions_of_elements(self.program, self.state, self.axes)
        self.uses_indices = positions or request.outline.uses_indices
        self._fixed = range(1, ndims) if positions else [d for d in kept if d]

    def new_state(self) -> _native.State:
        return _tables.new_state(self.program, self.axes)

    def check_shape(self, shape: Shape) -> None:
        own = self.layout.shape
        if len(shape) != len(own) or any(shape[d] != own[d] for d in self._fixed):
            raise ArgumentError(
                f"a chunk has the shape {shape}, which does not continue the others' along the "
                "first dimension; an axis that is kept, or a position, needs the same extents"
            )

    def check(self, block: Block, shape: Shape) -> None:
        """`shape` is the block's interior."""
        _check_alike(self.layout, block.arrays.keys() - {SHAPE}, shape)
        self.check_shape(shape)
        if block.dims:
            _labels.refuse_repeats(self.request.outline, [block.arrays], block.dims, self.axes.kept)

    def _convert(self, arrays: dict[str, Any], masks: Mapping[str, Any]) -> _native.Columns:
        none = np.zeros((), bool)
        columns = {name: arrays.get(name, none) for name in (*self._dtypes, SHAPE)}
        columns |= {own: masks.get(name, none) for name, own in self._masks.items()}
        return _columns.convert([columns], self.request.target)

    def _cast(self, name: str, array: Any) -> Any:  # noqa: ANN401
        dtype = self._dtypes[name]
        if name not in self.request.outline.needed:
            return np.zeros((), dtype)
        if not np.can_cast(array.dtype, dtype):
            raise ArgumentTypeError(
                f"column '{name}' is {array.dtype} in this chunk, and was {dtype} in the first; "
                "convert it, or give a Plan the wider dtype"
            )
        return _columns.cast(array, dtype, f"column '{name}'")

    def bind(self, block: Block, origin: Sequence[int]) -> _native.Columns:
        """The block must be in memory. `origin` is the global index of its first element."""
        if unforeseen := block.masks.keys() - self._masks.keys():
            raise ArgumentTypeError(
                f"column '{min(unforeseen)}' has masked elements, and could have none in the first "
                "chunk; make it a masked array in every chunk"
            )
        arrays = block.arrays | {n: self._cast(n, block.arrays[n]) for n in self._dtypes}
        data = self._convert(arrays, block.masks)
        for doubt in self._doubts if block.masks else ():
            first, *others = (_masks.union(_calls.blocks_of(data)[0], m) for m in doubt.choices)
            if not all(np.array_equal(first, other) for other in others):
                raise doubt.error(self._masks)
        if self.request.ghost is not None:
            _ghosts.take(data, self.request.ghost, bool(block.masks))
        _native.move(data, origin)
        return data
