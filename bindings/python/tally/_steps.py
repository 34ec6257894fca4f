"""tally.map, tally.scan, tally.find_all and tally.find_first."""

import itertools
import math
from collections.abc import Callable, Mapping
from typing import Any, Literal, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from . import _calls, _columns, _device, _expressions, _ghosts, _masks, _native, _programs
from ._columns import Columns
from ._device import Array, Remote
from ._errors import ArgumentError, ArgumentTypeError, PlanError, RangeError
from ._expressions import CONDITION, DEFINITIONS, TRUTH, VALUE, Form, enclose, relocated
from ._ghosts import Ghost
from ._masks import Masks
from ._outline import outline_of
from ._programs import SHAPE, Number, Params, Value, program_as_is

_OPS = ("sum", "prod", "min", "max")  # by tally_scan_op

# Room for find_all's first pass; more matches take a second. Untouched host pages cost nothing.
_FIRST_ROOM_ON_HOST, _FIRST_ROOM_ON_DEVICE = 2**26, 2**20


def _prepare(
    form: Form,
    expression: str,
    columns: Columns,
    params: Params | None,
    target: str,
    ghost: Ghost = None,
    out: Array | None = None,
) -> tuple[_native.Program, _native.Columns, tuple[Value, ...], list[Masks]]:
    """The program, its data, its parameters' values, and the masks of each output.

    Without `ghost`, the columns of a single block take the shape and the device of `out`.
    """
    text = enclose(form, _programs.check_text(expression, "the expression"))
    names, types, values = ((), (), ()) if params is None else _programs.split(params, target)
    options = names, types, form.outputs, False, False, True
    data = _native.bind(columns, target)
    extra: dict[str, object] = {}
    if (
        out is not None
        and ghost is None
        and (data is None or out.shape != data.shape or type(out) is Remote)
        and not isinstance(columns, list | tuple)
    ):
        extra = {SHAPE: out if type(out) is Remote else np.broadcast_to(0, out.shape)}
        data = _native.bind(columns | extra, target) if type(columns) is dict else None
    masks: _masks.MaskNames = {}
    try:
        outline = outline_of(text, form.outputs, True)
        program = data and program_as_is(text, data.schema, data.smaller, options)
        if data is None or program is None:
            if _programs.has_no_blocks(columns):
                ndims = outline.ndims_of_offsets(names) or 1
                columns, ghost = _programs.stand_ins(text, options, ndims), None
            program, data, masks, _, _ = _calls.prepare(text, columns, options, target, extra)
    except PlanError as error:
        raise relocated(error, form, text) from None
    if outline.headings and form is not CONDITION and outline.headings_of([0]):
        raise ArgumentError("a `where` line would leave elements without a value; use if(c, a, b)")
    if ghost is not None:
        _ghosts.take(data, ghost, bool(masks))
    if data.ragged:
        _calls.refuse_ragged(data, range(len(data.shape)), "a result for each element")
    outputs = program.names if masks else ()
    return program, data, values, [_masks.of_output(outline, outputs, n, masks) for n in outputs]


def _with_mask(result: Array, data: _native.Columns, masks: Masks) -> Array:
    """The result as a masked array. Where a column is masked, it holds 0."""
    parts = [_masks.union(block, masks) for block in _calls.blocks_of(data)]
    mask = np.concatenate(parts) if parts[1:] else parts[0]
    result[mask] = 0
    return np.ma.MaskedArray(result, mask)


def _new_like(data: _native.Columns, dtype: np.dtype[Any]) -> Array:
    """A new output. On the host it is laid out like the input, so that neither is transposed."""
    if len(data.shape) > 1 and not data.place:
        for array in data.arrays[: len(data.schema[0])]:
            if array.shape == data.shape and 0 not in array.strides:
                return np.empty_like(array, dtype, subok=False)
    return _device.empty(data.shape, dtype, data.place)


def _destination(out: object) -> Array:
    is_array = isinstance(out, np.ndarray) or hasattr(out, "__dlpack__")
    if not (is_array or hasattr(out, "__cuda_array_interface__")):
        raise ArgumentTypeError(f"`out` must be an array, not {type(out).__name__}")
    if isinstance(out, np.ma.MaskedArray):
        raise ArgumentTypeError("`out` is a masked array; leave `out` out to get a masked result")
    array = _columns.view(out, "`out`")
    if not array.flags.writeable:
        raise ArgumentError("`out` is read-only")
    return array


def _check_destination(out: Array, data: _native.Columns) -> None:
    if out.shape != data.shape:
        raise ArgumentError(f"`out` has the shape {out.shape}, and the result has {data.shape}")
    if data.place:
        if not isinstance(out, Remote) or out.location[1] != data.place.device[1]:
            raise ArgumentError("`out` must be on the same device as the columns")
        _columns.cast(out, _columns.usable_dtype(out.dtype), "`out`")
    elif isinstance(out, Remote) and _device.find_place([out], data.target):
        raise ArgumentError("`out` is on a device, and the columns are in host memory")


def _write(
    run: Callable[[tuple[Array, ...]], None],
    kinds: bytes,
    data: _native.Columns,
    masks: list[Masks],
    outs: tuple[Array, ...],
) -> None:
    """Fills the arrays, through copies if Tally cannot write them in place."""
    if any(masks):
        raise ArgumentError(
            "some elements are masked, which `out` cannot show; fill them, or leave `out` out to "
            "get a masked result"
        )
    for out in outs:
        _check_destination(out, data)
    dtypes = [_columns.usable_dtype(out.dtype) for out in outs]
    if dtypes == [out.dtype for out in outs]:
        try:
            run(outs)
        except ArgumentError:  # which has left them as they were
            pairs = itertools.product(outs, data.arrays)
            if data.place or not any(itertools.starmap(np.may_share_memory, pairs)):
                raise
        else:
            return
    if any(itertools.starmap(np.shares_memory, itertools.combinations(outs, 2))):
        raise ArgumentError("two arrays of `out` overlap")
    copies = tuple(
        np.empty(out.shape, np.float64 if out.dtype.char == "e" else dtype)
        for out, dtype in zip(outs, dtypes, strict=True)
    )
    run(copies)
    for out, copy, kind in zip(outs, copies, kinds, strict=True):
        if out.dtype.char == "e" and _programs.KINDS[kind] == "integer":
            with np.errstate(over="ignore"):
                if (copy.astype(np.float16) != copy).any():
                    raise RangeError(
                        "an integer would be rounded in `out`, which is float16; write to "
                        "integers, or make it real, as in 1.0 * x"
                    )
    for out, copy in zip(outs, copies, strict=True):
        np.copyto(out, copy)


def _new_results(
    program: _native.Program,
    data: _native.Columns,
    values: tuple[Value, ...],
    masks: list[Masks],
    threads: int | None,
) -> list[Any]:
    results = [_new_like(data, _programs.DTYPES[kind]) for kind in program.kinds]
    _native.map(program, data, values, threads, tuple(results))
    for n, own in enumerate(masks):
        results[n] = _with_mask(results[n], data, own) if own else results[n]
    if data.place:
        return [_device.publish(result, data.place) for result in results]
    return results if data.shape else [result[()] for result in results]


def _destinations(out: object) -> dict[str, Array]:
    if not isinstance(out, Mapping) or not out:
        raise ArgumentTypeError("for definitions, `out` must map each of their names to an array")
    arrays = {name: _destination(array) for name, array in out.items()}
    if any(array.dtype == bool for array in arrays.values()):
        raise ArgumentTypeError("for definitions, `out` takes no bool; pass its view as uint8")
    return arrays


def map(
    expression: str,
    columns: Columns,
    *,
    params: Params | None = None,
    ghost: Ghost = None,
    out: object = None,
    target: str = "auto",
    threads: int | None = None,
) -> NDArray[Any] | Any:  # noqa: ANN401
    """Evaluates an expression for each element, with no temporary arrays.

    Definitions may come before the expression, as in "r2 = x^2 + y^2; exp(-r2) / r2".

    The result is float64 or int64, or else `out`, to whose shape the columns are broadcast. An
    integer `out` truncates reals, and a value that it cannot hold is an OverflowError.

    Definitions alone, as in "r = hypot(x, y); a = atan2(y, x)", give a dict with an array for each
    whose name does not start with _. `out` is then such a dict too. The other arguments are those
    of `reduce`.
    """
    several = _expressions.is_definitions(_programs.check_text(expression, "the expression"))
    form = DEFINITIONS if several else VALUE
    if out is None:
        program, data, values, masks = _prepare(form, expression, columns, params, target, ghost)
        results = _new_results(program, data, values, masks, threads)
        return dict(zip(program.names, results, strict=True)) if several else results[0]

    arrays = _destinations(out) if several else {VALUE.outputs[0]: _destination(out)}
    first = next(iter(arrays.values()))
    form = TRUTH if first.dtype.kind == "b" else form
    program, data, values, masks = _prepare(form, expression, columns, params, target, ghost, first)
    if arrays.keys() != {*program.names}:
        raise ArgumentError(f"`out` has {[*arrays]}, and the outputs are {[*program.names]}")
    outs = tuple(arrays[name] for name in program.names)
    _write(
        lambda to: _native.map(program, data, values, threads, to), program.kinds, data, masks, outs
    )
    return out


def _scan_dtype(x: Array, op: str, initial: Number | None, exclusive: bool) -> np.dtype[Any]:
    if x.dtype.kind == "f":
        return x.dtype
    if isinstance(initial, float):
        return np.dtype(np.float64)
    only_elements = op in ("min", "max") and initial is None and not exclusive
    return x.dtype if only_elements else np.dtype(np.int64)


def scan(
    x: object,
    op: Literal["sum", "prod", "min", "max"] = "sum",
    *,
    axis: SupportsIndex | None = -1,
    init: object = None,
    exclusive: bool = False,
    out: object = None,
    target: str = "auto",
    threads: int | None = None,
) -> NDArray[Any] | Any:  # noqa: ANN401
    """Running totals along an axis, or over the flattened array if `axis` is None.

    Each line starts from `init`, or from the identity. `exclusive` leaves each element out of its
    own total. Floats keep their dtype but accumulate in double, and integer totals are int64.
    """
    if op not in _OPS:
        raise ArgumentError(f"`op` must be one of {', '.join(_OPS)}, not {op!r}")
    array, mask = _columns.readable_with_mask(x, "`x`")
    if array.dtype == np.uint64:
        raise ArgumentTypeError("`x` is uint64, and scans are of signed integers; convert to int64")
    if axis is None and isinstance(array, Remote) and not array.flags.c_contiguous:
        raise ArgumentError("on a device, only a contiguous array can be flattened; give an `axis`")
    if mask is not None:
        array = np.ma.MaskedArray(array, mask)
    if axis is None or array.ndim == 0:
        array = array.reshape(-1)
    dimension = 0 if axis is None else _columns.axis_number(axis, array.ndim)
    initial = None if init is None else _programs.number(init, "`init`")
    dtype = _scan_dtype(array, op, initial, exclusive)
    if initial is not None and dtype.kind == "f":
        initial = float(initial)

    expression = "1.0 * x" if dtype.kind == "f" and array.dtype.kind != "f" else "x"
    program, data, _, masks = _prepare(VALUE, expression, {"x": array}, None, target)
    options = _OPS.index(op), dimension, bool(exclusive), initial
    if out is None:
        result = _new_like(data, dtype)
        _native.scan(program, data, (), threads, (result,), *options)
        return _with_mask(result, data, masks[0]) if masks else _device.publish(result, data.place)
    destination = _destination(out)
    if destination.dtype.kind == "b" and dtype.kind != "b":
        raise ArgumentTypeError(f"`out` is bool, and the totals are {dtype}")
    _write(
        lambda to: _native.scan(program, data, (), threads, to, *options),
        program.kinds,
        data,
        masks,
        (destination,),
    )
    return out


def find_all(
    condition: str,
    columns: Columns,
    *,
    params: Params | None = None,
    ghost: Ghost = None,
    target: str = "auto",
    threads: int | None = None,
) -> NDArray[np.int64] | Any:  # noqa: ANN401
    """The flat C-order indices of the elements that meet a condition, as numpy.flatnonzero."""
    program, data, values, _ = _prepare(CONDITION, condition, columns, params, target, ghost)
    room = min(math.prod(data.shape), _FIRST_ROOM_ON_DEVICE if data.place else _FIRST_ROOM_ON_HOST)
    while True:
        found = _device.empty((room,), np.int64, data.place)
        count = _native.find_all(program, data, values, threads, found)
        if count <= room:
            break
        room = count
    if data.place:
        return _device.publish(found[:count], data.place)
    found.resize(count, refcheck=False)
    return found


def find_first(
    condition: str,
    columns: Columns,
    *,
    params: Params | None = None,
    ghost: Ghost = None,
    target: str = "auto",
    threads: int | None = None,
) -> int | None:
    """The flat C-order index of the first element that meets a condition. It stops there."""
    program, data, values, _ = _prepare(CONDITION, condition, columns, params, target, ghost)
    return _native.find_first(program, data, values, threads)
