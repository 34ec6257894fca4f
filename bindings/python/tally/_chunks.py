"""Reduces data that arrives in chunks, lies in files, or is spread over the ranks of MPI."""

import contextlib
import functools
import itertools
import math
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from . import _blocks, _calls, _ghosts, _layouts, _native, _ranks, _stored, _tables
from ._blocks import Block
from ._errors import ArgumentError, OutOfMemoryError
from ._foreign import Dims
from ._layouts import Layout, Reduction, Request
from ._ranks import Communicator
from ._results import Result

_SECONDS_BEFORE_A_BAR = 1.0


def is_chunks(columns: object) -> bool:
    """Whether it gives blocks one at a time, and is neither a block nor a list of them."""
    kind = type(columns)
    if issubclass(kind, list | tuple | str | bytes):
        return False
    is_block = any(hasattr(kind, name) for name in ("keys", "dtype", "variables"))
    return not is_block and (isinstance(columns, Iterable) or callable(columns))


def are_too_large(blocks: list[Block]) -> bool:
    """Whether their stored columns are better not loaded at once."""
    sizes = (_blocks.stored_bytes(b, name) for b in blocks for name in b.stored)
    if sum(sizes) <= _stored.CHUNK_BYTES:
        return False
    return len({max(array.ndim for array in block.arrays.values()) for block in blocks}) == 1


class Feed:
    """The caller's data, as blocks. `layout` is None if there are none."""

    def __init__(self, request: Request, columns: Any, blocks: list[Block] | None = None) -> None:  # noqa: ANN401
        self._request, self._columns = request, columns
        self.layout: Layout | None = None
        self.length: int | None = None  # along the first dimension, if that is known beforehand
        self.elements: int | None = None
        self.repeats = not isinstance(columns, Iterator)
        self._dims: Dims = ()
        self._blocks = blocks
        self._started: Iterator[Block] | None = None
        if blocks is None and is_chunks(columns):
            self._started = self._peek(self._take_chunks())
            return
        if blocks is None:
            self._blocks = blocks = _calls.take(request.text, columns, request.options)
        layouts = [_layouts.layout_of(request, block) for block in blocks]
        self.layout = _layouts.joined(layouts) if layouts else None
        self.length = sum(layout.shape[0] for layout in layouts if not layout.is_empty)
        self.elements = sum(math.prod(layout.shape) for layout in layouts)

    def follow(self, dims: Dims) -> None:
        if self.layout and self.layout.dims != dims:
            raise ArgumentError(f"one chunk has the dimensions {dims}, another {self.layout.dims}")

    def _take_chunks(self) -> Iterator[Block]:
        request, columns = self._request, self._columns
        for chunk in columns if isinstance(columns, Iterable) else columns():
            yield from _calls.take(request.text, chunk, request.options, dims=self._dims)

    def _peek(self, blocks: Iterator[Block]) -> Iterator[Block]:
        for block in blocks:
            self.layout, self._dims = _layouts.layout_of(self._request, block), block.dims
            if not self.layout.is_empty:
                return itertools.chain(iter([block]), blocks)
        return blocks

    def blocks(self) -> Iterator[Block]:
        """From the start, at each call."""
        if self._blocks is not None:
            return iter(self._blocks)
        started, self._started = self._started, None
        if started is None and not self.repeats:  # a pass is tried again if memory runs short
            raise OutOfMemoryError("a chunk did not fit in memory; yield smaller ones")
        return self._take_chunks() if started is None else started


def _pieces(request: Request, block: Block) -> Iterator[tuple[Block, list[int]]]:
    """The parts of a block that are in memory together, each with its origin in the block."""
    shape = request.interior(block)
    if not block.stored or request.outline.uses_bounds:
        yield _blocks.read(block), [0] * len(shape)
        return
    widths = _ghosts.widths_of(request.ghost, len(shape))
    element_bytes = sum(value.dtype.itemsize for value in block.stored.values())
    for box in _stored.boxes(shape, _blocks.grain_of(block), element_bytes):
        wider = tuple(slice(s.start, s.stop + 2 * g) for s, g in zip(box, widths, strict=True))
        yield _blocks.read(block, wider), [s.start for s in box]


@contextlib.contextmanager
def _progress(number: int, total: int | None) -> Iterator[Callable[[int], object]]:
    """A bar for one pass, in a terminal. A build by CMake may run where tqdm is not installed."""
    with contextlib.ExitStack() as stack:
        update: Callable[[int], object] = int
        with contextlib.suppress(ImportError):
            if sys.stderr and sys.stderr.isatty():
                from tqdm import tqdm

                options = {"unit": " elements", "unit_scale": True, "delay": _SECONDS_BEFORE_A_BAR}
                bar = tqdm(desc=f"tally, pass {number}", total=total, leave=False, **options)
                update = stack.enter_context(bar).update
        yield update


class Passes:
    """Adds a feed to a reduction, whose first element has the index `start`."""

    def __init__(self, reduction: Reduction, feed: Feed, start: int) -> None:
        self._reduction, self._feed, self._start = reduction, feed, start
        self.end = start
        self._number, self._elements = 0, feed.elements
        self._chunks = self._one_pass()
        self._first: _native.Columns | None = next(self._chunks, reduction.nothing)

    def _one_pass(self) -> Any:  # noqa: ANN401
        reduction = self._reduction
        self._number += 1
        self.end, elements = self._start, 0
        with _progress(self._number, self._elements) as update:
            for block in self._feed.blocks():
                shape = reduction.request.interior(block)
                if 0 in shape:
                    continue
                reduction.check(block, shape)
                for piece, origin in _pieces(reduction.request, block):
                    yield reduction.bind(piece, [self.end + origin[0], *origin[1:]])
                    update(math.prod(reduction.request.interior(piece)))
                self.end += shape[0]
                elements += math.prod(shape)
        if self._elements not in (None, elements):
            raise ArgumentError(
                f"this plan reads the chunks several times, and they had {self._elements} elements "
                f"and then {elements}; pass a function that makes a new generator at each call"
            )
        self._elements = elements

    def _read(self, number: int) -> _native.Columns | None:
        first, self._first = self._first, None
        if first is None and number == 0:
            self._chunks.close()
            self._chunks = self._one_pass()
        return first or next(self._chunks, None if number else self._reduction.nothing)

    def run(self, state: _native.State, comm: Communicator | None = None) -> None:
        """Replaces what the state holds."""
        reduction, request = self._reduction, self._reduction.request
        merge = None if comm is None else functools.partial(_ranks.merge_pass, comm, state)
        placed = self._first if self._first and self._first.place else reduction.nothing
        with contextlib.ExitStack() as stack:
            stack.callback(lambda: self._chunks.close())
            _native.reduce_chunks(
                reduction.program, placed, request.values, request.threads, state, self._read, merge
            )


def refuse_first_axis(reduction: Reduction) -> None:
    if 0 in reduction.axes.kept:
        raise ArgumentError(
            "chunks lie end to end along the first dimension, so `axis` must reduce it; or else "
            "reduce each chunk by itself, and concatenate the results"
        )


def reduce(
    request: Request,
    columns: object,
    blocks: list[Block] | None,
    comm: Communicator | None,
) -> Result:
    """`blocks` are those of `columns`, if they have been taken already.

    Its first collective operation is a gather, which a rank that fails earlier must join.
    """
    feeds: list[Feed] = []

    def look() -> tuple[Layout | None, int | None]:
        feeds.append(Feed(request, columns, blocks))
        return feeds[0].layout, feeds[0].length

    everyone = _ranks.gather(comm, look)
    lengths = [length for _, length in everyone]
    prepared: list[tuple[Reduction, Passes]] = []

    def prepare() -> None:
        layouts = [layout for layout, _ in everyone if layout]
        layout = _layouts.joined(layouts) if layouts else _layouts.without_data(request)
        reduction, feed = Reduction(request, layout), feeds[0]
        if comm is not None or feed.length is None:
            refuse_first_axis(reduction)
        if not feed.repeats and _native.is_staged(reduction.state):
            raise ArgumentError(
                "this plan has a quantile or a reduction inside another, so it reads the data "
                "several times, and a generator can be read once; pass a function that makes the "
                "generator, or a list of the chunks"
            )
        if reduction.uses_indices and None in lengths[:-1]:
            raise ArgumentError(
                "positions and index() need the number of elements on earlier ranks; pass arrays "
                "or files, or give an accumulator each chunk's `start`"
            )
        start = sum(length or 0 for length in lengths[: comm.Get_rank() if comm else 0])
        prepared.append((reduction, Passes(reduction, feed, start)))

    _ranks.gather(comm, prepare)
    reduction, passes = prepared[0]
    passes.run(reduction.state, comm)
    return _tables.read(reduction.program, reduction.state, reduction.axes)
