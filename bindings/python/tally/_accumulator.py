"""tally.Accumulator."""

import copy
import operator
import threading
from typing import Any, Self, SupportsIndex

from . import _chunks, _layouts, _native, _ranks, _tables
from ._chunks import Feed, Passes
from ._errors import ArgumentError, ArgumentTypeError
from ._layouts import Reduction, Request
from ._ranks import Communicator
from ._results import Result


def _joined(ranges: list[tuple[int, int]], reduction: Reduction) -> list[tuple[int, int]]:
    """Ranges of indices, with those that touch made one."""
    joined: list[tuple[int, int]] = []
    for start, end in sorted(ranges):
        if not joined or start > joined[-1][1]:
            joined.append((start, end))
        elif start < joined[-1][1] and reduction.uses_indices:
            raise ArgumentError(
                f"two chunks both have the index {start}, and the plan uses positions or index(); "
                "tell add() where each chunk lies, with `start`"
            )
        else:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
    return joined


class Accumulator:
    """Gathers a plan's reductions over chunks. `Plan.accumulator` makes one.

    >>> import tally
    >>> total = tally.Plan("m = mean(x); top = argmax(x)").accumulator()
    >>> total.add({"x": [1.0, 2.0]}).add({"x": [6.0]}).result()
    {'m': 3.0, 'top': 2}

    It pickles, and threads may share one. A call that fails leaves it as it was.
    """

    __module__ = "tally"

    def __init__(self, request: Request) -> None:
        self._request = request
        self._reduction: Reduction | None = None
        self._ranges: list[tuple[int, int]] = []  # that it holds, along the first dimension
        self._lock = threading.RLock()

    def add(self, columns: Any, *, start: SupportsIndex | None = None) -> Self:  # noqa: ANN401
        """Adds anything that `tally.reduce` takes. The first elements fix the dtypes.

        `start` is the global index of the chunk along the first dimension, for positions and
        index(). By default it follows all that the accumulator holds.
        """
        with self._lock:
            first = self._ranges[-1][1] if self._ranges else 0
            first = first if start is None else operator.index(start)
            if first < 0:
                raise ArgumentError(f"`start` is {first}, and may not be negative")
            feed = Feed(self._request, columns)
            if feed.layout is None or (feed.layout.is_empty and self._reduction):
                return self
            reduction = self._reduction if self._ranges else None
            reduction = reduction or Reduction(self._request, feed.layout)
            _chunks.refuse_first_axis(reduction)
            if not feed.layout.is_empty:
                feed.follow(reduction.layout.dims)
            passes, state = Passes(reduction, feed, first), reduction.new_state()
            passes.run(state)
            ranges = [(first, passes.end)] if passes.end > first else []
            ranges = _joined(self._ranges + ranges, reduction)
            _native.merge(reduction.state, state)
            self._reduction, self._ranges = reduction, ranges
        return self

    def merge(self, other: "Accumulator") -> Self:
        """Adds all that another accumulator of the same plan holds, and leaves that as it is."""
        if not isinstance(other, Accumulator):
            raise ArgumentTypeError(
                f"only an Accumulator can be merged, not {type(other).__name__}"
            )
        one, another = (self, other) if id(self) < id(other) else (other, self)
        with one._lock, another._lock:
            theirs = other._reduction
            if theirs is None or (self._reduction and not other._ranges):
                return self
            own = self._reduction if self._ranges else None
            own = own or Reduction(self._request, theirs.layout)
            if (
                own.layout.maskable != theirs.layout.maskable
                or own.layout.dims != theirs.layout.dims
            ):
                raise ArgumentError(
                    "the accumulators differ in which columns are masked arrays, or in the names "
                    "of their dimensions; give both the same kinds of array"
                )
            own.check_shape(theirs.layout.shape)
            ranges = _joined(self._ranges + other._ranges, own)
            try:
                _native.merge(own.state, theirs.state)
            except ArgumentError as error:
                if own.layout.dtypes == theirs.layout.dtypes:
                    raise
                raise ArgumentError(f"{error}; or give the Plan its columns' dtypes") from None
            self._reduction, self._ranges = own, ranges
        return self

    def result(self, *, comm: Communicator | None = None) -> Result:
        """The outputs so far, in host memory. More chunks may follow.

        With an mpi4py communicator, every rank must call it, and gets the outputs of all ranks'
        accumulators together. Those stay as they are.
        """
        if comm is not None:
            return _ranks.combine(comm, copy.copy(self), Accumulator.merge).result()
        with self._lock:
            if self._reduction is None:
                return _chunks.reduce(self._request, [], None, None)
            return _tables.read(
                self._reduction.program, self._reduction.state, self._reduction.axes
            )

    def __getstate__(self) -> tuple[Any, ...]:
        with self._lock:
            own = self._reduction
            return self._request, own and (own.layout, _native.pack(own.state)), [*self._ranges]

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._request, held, self._ranges = state
        self._reduction, self._lock = None, threading.RLock()
        if held:
            self._reduction = Reduction(self._request, held[0])
            _native.unpack(self._reduction.state, held[1])


def create(request: Request) -> Accumulator:
    if _native.is_staged(
        Reduction(request._replace(axis=None), _layouts.without_data(request)).state
    ):
        raise ArgumentError(
            "this plan has a quantile or a reduction inside another, so it needs all its data at "
            "once; call it with a file, a list of chunks or a function that yields them, or else "
            "give its bins fixed bounds"
        )
    return Accumulator(request)
