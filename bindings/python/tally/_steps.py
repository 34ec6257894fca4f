"""tally.map, tally.scan, tally.find_all and tally.find_first."""

import math
from collections.abc import Callable
from typing import Any, Literal, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from . import _calls, _columns, _device, _ghosts, _masks, _native, _programs
from ._columns import Columns
from ._device import Array, Remote
from ._errors import ArgumentError, ArgumentTypeError, PlanError, RangeError
from ._expressions import CONDITION, TRUTH, VALUE, Form, enclose, relocated
from ._ghosts import Ghost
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
) -> tuple[_native.Program, _native.Columns, tuple[Value, ...], bool]:
    """The program, its data, its parameters' values, and whether any element is masked.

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
    masked = False
    program = data and program_as_is(text, data.schema, data.smaller, options)
    if data is None or program is None:
        if _programs.has_no_blocks(columns):
            ndims = outline_of(text, (), False).ndims_of_offsets(names) or 1
            columns, ghost = _programs.stand_ins(text, options, ndims), None
        try:
            program, data, masked, _ = _calls.prepare(text, columns, options, target, extra=extra)
        except PlanError as error:
            raise relocated(error, form, text) from None
    if ghost is not None:
        _ghosts.take(data, ghost, masked)
    if data.ragged:
        _calls.refuse_ragged(data, range(len(data.shape)), "a result for each element")
    return program, data, values, masked


def _with_mask(result: Array, data: _native.Columns) -> Array:
    """The result as a masked array. Where a column is masked, it holds 0."""
    mask = _masks.of_result(data.source)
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


def _write(
    run: Callable[[Array], None], kind: int, data: _native.Columns, masked: bool, out: Array
) -> None:
    """Fills `out`, through a copy if Tally cannot write it in place."""
    if masked:
        raise ArgumentError(
            "some elements are masked, which `out` cannot show; fill them, or leave `out` out to "
            "get a masked result"
        )
    if out.shape != data.shape:
        raise ArgumentError(f"`out` has the shape {out.shape}, and the result has {data.shape}")
    dtype = _columns.usable_dtype(out.dtype)
    if data.place:
        if not isinstance(out, Remote) or out.location[1] != data.place.device[1]:
            raise ArgumentError("`out` must be on the same device as the columns")
        run(_columns.cast(out, dtype, "`out`"))
        return
    if isinstance(out, Remote) and _device.find_place([out], data.target):
        raise ArgumentError("`out` is on a device, and the columns are in host memory")
    if dtype == out.dtype:
        try:
            run(out)
        except ArgumentError:  # which has left it as it was
            if not any(np.may_share_memory(out, array) for array in data.arrays):
                raise
        else:
            return
    copy = np.empty(out.shape, np.float64 if out.dtype.char == "e" else dtype)
    run(copy)
    if out.dtype.char == "e" and _programs.KINDS[kind] == "integer":
        with np.errstate(over="ignore"):
            if (copy.astype(np.float16) != copy).any():
                raise RangeError(
                    "an integer would be rounded in `out`, which is float16; write to integers, "
                    "or make it real, as in 1.0 * x"
                )
    np.copyto(out, copy)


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
    integer `out` truncates reals, and a value that it cannot hold is an OverflowError. The other
    arguments are those of `reduce`.
    """
    if out is None:
        program, data, values, masked = _prepare(VALUE, expression, columns, params, target, ghost)
        result = _new_like(data, _programs.DTYPES[program.kinds[0]])
        _native.map(program, data, values, threads, result)
        if masked:
            result = _with_mask(result, data)
        return _device.publish(result, data.place) if data.shape or data.place else result[()]

    array = _destination(out)
    form = TRUTH if array.dtype.kind == "b" else VALUE
    program, data, values, masked = _prepare(
        form, expression, columns, params, target, ghost, array
    )
    kind = program.kinds[0]
    _write(lambda to: _native.map(program, data, values, threads, to), kind, data, masked, array)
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
    program, data, _, masked = _prepare(VALUE, expression, {"x": array}, None, target)
    options = _OPS.index(op), dimension, bool(exclusive), initial
    if out is None:
        result = _new_like(data, dtype)
        _native.scan(program, data, (), threads, result, *options)
        return _with_mask(result, data) if masked else _device.publish(result, data.place)
    destination = _destination(out)
    if destination.dtype.kind == "b" and dtype.kind != "b":
        raise ArgumentTypeError(f"`out` is bool, and the totals are {dtype}")
    _write(
        lambda to: _native.scan(program, data, (), threads, to, *options),
        program.kinds[0],
        data,
        masked,
        destination,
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
