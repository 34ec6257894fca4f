"""tally.reduce and tally.Plan."""

import operator
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, SupportsIndex, TypeAlias

import numpy as np

from . import (
    _accumulator,
    _axes,
    _calls,
    _chunks,
    _columns,
    _ghosts,
    _labels,
    _native,
    _programs,
    _ranks,
    _tables,
)
from ._accumulator import Accumulator
from ._axes import Axis
from ._columns import Columns
from ._errors import ArgumentError, ArgumentTypeError
from ._foreign import Dims
from ._ghosts import Ghost
from ._layouts import Request
from ._outline import outline_of
from ._programs import Params, Value, program_as_is
from ._ranks import Communicator
from ._results import Result, Table
from ._sources import Source
from ._tables import Axes

Data: TypeAlias = Columns | Iterable[Columns] | Callable[[], Iterable[Columns]]
Counts: TypeAlias = SupportsIndex | Sequence[SupportsIndex | None] | None
Outputs: TypeAlias = str | Iterable[str] | None

_NUMBERS = (int, float, np.number, np.bool_)
_NO_INDEXES: Mapping[Hashable, Any] = {}


def _selection(outputs: Outputs) -> tuple[str, ...]:
    if outputs is None:
        return ()
    names = (outputs,) if isinstance(outputs, str) else tuple(outputs)
    if not names:
        raise ArgumentError("`outputs` is empty; None selects all")
    return tuple(_programs.check_text(name, "the name of an output") for name in names)


def _into(count: Any) -> str:  # noqa: ANN401
    try:
        return "" if count is None else f" into {operator.index(count)}"
    except TypeError:
        raise ArgumentTypeError(f"`nkeys` must hold integers, not {count!r}") from None


def _by_line(by: object, nkeys: Counts) -> tuple[str, dict[str, Any]]:
    """The line that `by` and `nkeys` stand for, and a column for each key that is an array."""
    if type(by) is str and type(nkeys) is int:
        return f"\nby {_programs.without_comments(by)} into {nkeys}", {}
    if by is None:
        raise ArgumentError("`nkeys` needs `by`")
    keys = [by]
    if isinstance(by, list | tuple) and not any(isinstance(key, _NUMBERS) for key in by):
        keys = list(by)
    counts: list[object] = [None] * len(keys) if nkeys is None else [nkeys]
    if isinstance(nkeys, Iterable) and not (isinstance(nkeys, np.ndarray) and nkeys.ndim == 0):
        counts = list(nkeys)
    if not keys or len(counts) != len(keys):
        raise ArgumentError(f"`by` has {len(keys)} keys, and `nkeys` has {len(counts)} counts")
    arrays = {f"tally_key_{n}": k for n, k in enumerate(keys) if not isinstance(k, str)}
    names = [key if isinstance(key, str) else f"tally_key_{n}" for n, key in enumerate(keys)]
    codes = map(_programs.without_comments, names)  # which would hide the rest of the line
    parts = [code + _into(count) for code, count in zip(codes, counts, strict=True)]
    return "\nby " + ", ".join(parts), arrays


def reduce(
    text: "str | Plan",
    columns: Data,
    *,
    params: Params | None = None,
    outputs: Outputs = None,
    axis: Axis = None,
    ghost: Ghost = None,
    by: object = None,
    nkeys: Counts = None,
    exact: bool = False,
    drop_keys: bool = False,
    target: str = "auto",
    threads: int | None = None,
    comm: Communicator | None = None,
) -> Result:
    """Computes all the outputs of a plan together, and returns them in the order of the text.

    Args:
        text: The plan, such as "total = sum(w); top = argmax(x)", or a Plan.
        columns: Names with their arrays, which broadcast together. A list of such mappings is a
            list of blocks, laid end to end along the first dimension. Only the columns that the
            plan reads are fetched, and their masked elements are left out. A generator of blocks,
            or a function that makes one, is read a block at a time, as are large arrays in files.
        params: Names with their scalars or arrays. New values compile nothing.
        outputs: The names to compute. What they do not need is not read.
        axis: The axis or axes to reduce, by number or by the name of a dimension. None reduces
            all.
        ghost: The width of a border of each block that is not reduced, and that offsets such as
            u[1, 0] may read: one number, or one for each dimension.
        by: A key, or a list of keys: each an expression or an array of integers.
        nkeys: The count of each key. A `bin` call has its own, and takes None.
        exact: Round sums correctly, and give the same bits on every target.
        drop_keys: Leave out elements whose key is out of range, in place of an error.
        target: "cpu", "gpu", "gpu:N", "emu", "auto", or several with commas between.
        threads: How many the CPU may use.
        comm: An mpi4py communicator, over whose ranks' columns the plan runs. All must call.

    Returns:
        A dict with a float, an int, or a position (a flat C-order index, or None) for each output.
        With kept axes or keys, an array with those dimensions, in which -1 is no position.
        An integer from at() is None, or masked in a table, where nothing was selected.
    """
    if type(text) is not str:
        if isinstance(text, Plan):
            if exact or drop_keys or any(option is not None for option in (outputs, by, nkeys)):
                raise ArgumentError("a Plan has its own `outputs`, `by`, `exact` and `drop_keys`")
            return text(
                columns,
                params=params,
                axis=axis,
                ghost=ghost,
                target=target,
                threads=threads,
                comm=comm,
            )
        text = str(_programs.check_text(text, "the plan"))
    keys = blocks = None
    try:
        if by is not None or nkeys is not None:
            line, keys = _by_line(by, nkeys)
            text += line
            if keys and (isinstance(columns, list | tuple) or _chunks.is_chunks(columns)):
                raise ArgumentError("with a list of blocks, a key must be one of their columns")
            if keys and type(columns) is dict:
                columns, keys = columns | keys, None
        names, types, values = ((), (), ()) if params is None else _programs.split(params, target)
        if names and outline_of(text, (), False).has_keys:
            text, names, types, values = _programs.fix_counts(text, names, types, values)
        selected = () if outputs is None else _selection(outputs)
        options = names, types, selected, exact, drop_keys, False
        if keys and comm is not None:
            blocks = _calls.take(text, columns, options, keys)
    except Exception as error:
        _ranks.fail_gather(comm, error)
        raise

    data = _native.bind(columns, target) if comm is None else None
    dims: Dims = ()
    masked = False
    indexes: Mapping[Hashable, Any] = _NO_INDEXES
    program = data and program_as_is(text, data.schema, data.smaller, options)
    if data is None or program is None:
        request = Request(text, options, values, axis, ghost, target, threads, {})
        if comm is not None or _chunks.is_chunks(columns):
            return _chunks.reduce(request, columns, blocks, comm)
        if _programs.has_no_blocks(columns):
            columns = _programs.stand_ins(
                text, options, _axes.ndims_without_blocks(text, names, axis)
            )
            ghost = None
        blocks = _calls.take(text, columns, options, keys)
        if _chunks.are_too_large(blocks):
            return _chunks.reduce(request, columns, blocks, None)
        listed = isinstance(columns, list | tuple)
        any_ranks = axis is None and ghost is None
        call = _calls.bind(text, blocks, options, target, listed=listed, any_ranks=any_ranks)
        program, data, masks, dims, indexes = call
        masked = bool(masks)
    if ghost is not None:
        _ghosts.take(data, ghost, masked)
    kept = [] if axis is None else _axes.kept_axes(axis, len(data.shape), dims)
    if dims:
        _labels.refuse_repeats(
            outline_of(text, selected, False), _calls.blocks_of(data), dims, kept
        )
    if data.ragged:
        _calls.refuse_ragged(data, kept, "an axis that is kept")
        if _programs.POSITION in program.kinds:
            _calls.refuse_ragged(data, range(len(data.shape)), "a position, unlike at(),")
    if kept or program.nkeyed:
        return _tables.reduce(program, data, values, threads, Axes(data.shape, kept, dims, indexes))
    return _native.reduce(program, data, values, threads)


def _dtype_of(column: Any, what: str) -> np.dtype[Any]:  # noqa: ANN401
    """Of a dtype, or of an array that need not be loaded to tell."""
    dtype = column if isinstance(column, str | type | np.dtype) else getattr(column, "dtype", None)
    known = isinstance(dtype, str | type | np.dtype)
    return _columns.readable_with_mask(np.empty(0, dtype) if known else column, what)[0].dtype


class Plan:
    """A text with its options, to check early and call often. Threads may share one.

    >>> plan = Plan("mean = mean(x, w)", {"x": "float32", "w": float})
    >>> plan.outputs
    {'mean': 'real'}
    >>> plan({"x": [1.0, 3.0], "w": [3.0, 1.0]})
    {'mean': 1.5}

    `columns` maps names to dtypes, or to arrays that have them. With it, the text is checked at
    once; a call may still bring other dtypes. `params` are defaults, which a call may override.
    The other arguments are those of `reduce`, but a key must be an expression.
    """

    __module__ = "tally"

    def __init__(
        self,
        text: str,
        columns: Mapping[str, Any] | None = None,
        *,
        params: Params | None = None,
        outputs: Outputs = None,
        by: str | Sequence[str] | None = None,
        nkeys: Counts = None,
        exact: bool = False,
        drop_keys: bool = False,
    ) -> None:
        self._text = _programs.check_text(text, "the plan")
        if by is not None or nkeys is not None:
            line, keys = _by_line(by, nkeys)
            if keys:
                raise ArgumentTypeError(
                    "a Plan's key must be an expression, such as a column's name"
                )
            self._text += line
        params = {} if params is None else params
        names, _, values = _programs.split(params, None)
        # An array is kept as it was given, since each call must wait for a device array anew.
        pairs = zip(names, values, strict=True)
        self._params = {n: params[n] if isinstance(v, tuple) else v for n, v in pairs}
        self._selected = _selection(outputs)
        self._exact, self._drop_keys = bool(exact), bool(drop_keys)
        self._dtypes: dict[str, np.dtype[Any]] = {}
        self._names: list[Any] | None = None
        if columns is not None:
            source = Source(columns, {})
            for name in source.find(set(outline_of(self._text, (), False).mentioned)):
                self._dtypes[name] = _dtype_of(source[name], f"column '{name}'")
            self._names = source.names
            self._compile(None)

    def _request(
        self,
        params: Params | None,
        axis: Axis,
        ghost: Ghost,
        target: str | None,
        threads: int | None,
    ) -> Request:
        """`target` is None if no call is to be made."""
        params = self._params if params is None else self._with_defaults(params)
        text, names, types, values = _programs.fix_counts(
            self._text, *_programs.split(params, target)
        )
        options = names, types, self._selected, self._exact, self._drop_keys, False
        return Request(text, options, values, axis, ghost, target or "cpu", threads, self._dtypes)

    def _compile(self, params: Params | None) -> tuple[_native.Program, tuple[Value, ...]]:
        """For no data, to answer questions. Without dtypes, any that suit the text will do."""
        text, options, values, *_ = self._request(params, None, None, None, None)
        ndims = _axes.ndims_without_blocks(text, options[0], None)
        samples: dict[str, Any] = dict.fromkeys(self._names or (), 0.0) | self._empty_columns(ndims)
        if self._names is None:
            samples = _programs.stand_ins(text, options, ndims)
        return _calls.prepare(text, samples, options, "cpu").program, values

    def _with_defaults(self, params: Params) -> Params:
        merged = {**self._params, **params}
        if len(self._params) < len(merged) > len(params):  # a name is new, and a default is used
            mentioned = outline_of(self._text, (), False).mentioned
            for name in params:
                if name not in self._params and name not in mentioned:
                    defaulted = ", ".join(f"'{own}'" for own in self._params if own not in params)
                    raise ArgumentError(
                        f"the plan has no parameter '{name}', and would use its default for "
                        f"{defaulted}; correct the name, or leave it out"
                    )
        return merged

    def _empty_columns(self, ndims: int) -> dict[str, Any]:
        return {name: np.empty((0,) * ndims, dtype) for name, dtype in self._dtypes.items()}

    @staticmethod
    def preset(name: str) -> str:
        """The text of a ready-made plan, such as "beam", "norms" or "vorticity"."""
        return _native.preset(name)

    @property
    def text(self) -> str:
        return self._text

    @property
    def outputs(self) -> dict[str, str]:
        """Each output's kind, in the order of the text: "real", "integer" or "position"."""
        if self._names is None:
            raise ArgumentError("the outputs depend on the columns; give the Plan their dtypes")
        program, _ = self._compile(None)
        kinds = (_programs.KINDS[kind] for kind in program.kinds)
        return dict(zip(program.names, kinds, strict=True))

    @property
    def stages(self) -> int:
        """1, or more if a reduction uses another. Each is a pass, or a few for a quantile."""
        return self._compile(None)[0].stages

    def table(self, name: str, *, params: Params | None = None) -> Table:
        """The shape, keys and edges of an output. Edges that come from the data are left out."""
        program, values = self._compile(params)
        if name not in program.names:
            raise ArgumentError(f"there is no output '{name}'; the outputs are {[*program.names]}")
        return _tables.describe_plan(program, values)[name]

    def reduce(
        self,
        columns: Data,
        *,
        params: Params | None = None,
        axis: Axis = None,
        ghost: Ghost = None,
        target: str = "auto",
        threads: int | None = None,
        comm: Communicator | None = None,
    ) -> Result:
        """As `tally.reduce`. Calling the plan does the same."""
        if comm is not None or (self._dtypes and _chunks.is_chunks(columns)):
            try:
                request = self._request(params, axis, ghost, target, threads)
            except Exception as error:
                _ranks.fail_gather(comm, error)
                raise
            return _chunks.reduce(request, columns, None, comm)
        if self._dtypes and _programs.has_no_blocks(columns):
            names = (*self._params, *(params or ()))
            columns = self._empty_columns(_axes.ndims_without_blocks(self._text, names, axis))
            ghost = None
        return reduce(
            self._text,
            columns,
            params=(self._params or None) if params is None else self._with_defaults(params),
            outputs=self._selected or None,
            axis=axis,
            ghost=ghost,
            exact=self._exact,
            drop_keys=self._drop_keys,
            target=target,
            threads=threads,
        )

    __call__ = reduce

    def accumulator(
        self,
        *,
        params: Params | None = None,
        axis: Axis = None,
        ghost: Ghost = None,
        target: str = "auto",
        threads: int | None = None,
    ) -> Accumulator:
        """An empty accumulator, to add chunks to. The arguments are those of `tally.reduce`."""
        return _accumulator.create(self._request(params, axis, ghost, target, threads))

    def __repr__(self) -> str:
        return f"Plan({self._text!r})"
