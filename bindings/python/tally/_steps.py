"""tally.map, tally.scan, tally.find_all and tally.find_first."""

import functools
import math
import re
from collections.abc import Callable
from typing import Any, Literal, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from . import _columns, _device, _native, _programs
from ._columns import Columns
from ._device import Array, Remote
from ._errors import ArgumentError, ArgumentTypeError, PlanError
from ._programs import Number, Params, compile_cached

# An expression gets lines of its own in a plan, so that its columns keep their numbers.
_VALUE = "tally_value = (\n%s\n)"
_TRUTH = "tally_value = 0 != (\n%s\n)"
_CONDITION = "where (\n%s\n)"
_ABOUT_THE_FORM = r", or '\)' for the '\(' at line 1, column \d+|; did you mean 'tally_value'\?"

_OPS = ("sum", "prod", "min", "max")  # by tally_scan_op

# Room for find_all's first pass; more matches take a second. Untouched host pages cost nothing.
_FIRST_ROOM_ON_HOST, _FIRST_ROOM_ON_DEVICE = 2**26, 2**20


@functools.lru_cache(maxsize=256)
def _enclose(form: str, expression: str) -> str:
    code = _programs.without_comments(expression).removeprefix("\ufeff").rstrip("; \t\r\n")
    depth = 0
    for parenthesis in re.finditer(r"[()]", code):
        depth += 1 if parenthesis[0] == "(" else -1
        if depth < 0:
            lines = code[: parenthesis.end()].split("\n")
            line, column = len(lines), len(lines[-1])
            raise PlanError(f"line {line}, column {column}: this ')' has no '('", line, column)
    return form % code


def _relocated(error: PlanError, text: str) -> PlanError:
    """The error with its places in the caller's expression, and not in the plan around it."""
    lines = text.split("\n")[1:-1]

    def place(line: int, column: int) -> tuple[int, int]:
        if line > len(lines) + 1:
            return len(lines), len(lines[-1]) + 1
        return (line - 1, column) if line > 1 else (1, 1)

    def reword(match: re.Match[str]) -> str:
        return "line {}, column {}".format(*place(int(match[1]), int(match[2])))

    if not error.line:
        return error
    message = re.sub(_ABOUT_THE_FORM, "", str(error))
    if error.line == text.count("\n") + 1:
        message = message.replace("found ')'", "found the end")
    message = re.sub(r"line (\d+), column (\d+)", reword, message)
    return PlanError(message, *place(error.line, error.column))


def _prepare(
    form: str, expression: str, columns: Columns, params: Params | None, target: str
) -> tuple[_native.Program, _native.Columns, tuple[Number, ...]]:
    text = _enclose(form, _programs.check_text(expression, "the expression"))
    names, types, values = ((), (), ()) if params is None else _programs.split(params)
    data = _native.bind(columns, target)
    if data is None:
        if _programs.has_no_blocks(columns):
            columns = _programs.stand_ins(text, names, types, 1, elementwise=True)
        data = _columns.convert(columns, target)
    try:
        program = compile_cached(text, data.schema, names, types, (), False, False, True)
    except PlanError as error:
        raise _relocated(error, text) from None
    return program, data, values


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
    array = _columns.view(out, "`out`")
    if not array.flags.writeable:
        raise ArgumentError("`out` is read-only")
    return array


def _write(run: Callable[[Array], None], data: _native.Columns, out: Array) -> None:
    """Fills `out`, through a copy if Tally cannot write it in place."""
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
    np.copyto(out, copy)


def map(
    expression: str,
    columns: Columns,
    *,
    params: Params | None = None,
    out: object = None,
    target: str = "auto",
    threads: int | None = None,
) -> NDArray[Any] | Any:  # noqa: ANN401
    """Evaluates an expression for each element, with no temporary arrays.

    The result is float64 or int64, or else `out`, to whose shape the columns are broadcast. An
    integer `out` truncates and saturates. The other arguments are those of `reduce`.
    """
    if out is None:
        program, data, values = _prepare(_VALUE, expression, columns, params, target)
        result = _new_like(data, _programs.DTYPES[program.kinds[0]])
        _native.map(program, data, values, threads, result)
        return _device.publish(result, data.place) if data.shape or data.place else result[()]

    array = _destination(out)
    form = _TRUTH if array.dtype.kind == "b" else _VALUE
    program, data, values = _prepare(form, expression, columns, params, target)
    follows_out = array.shape != data.shape or (isinstance(array, Remote) and not data.place)
    if follows_out and isinstance(data.source, dict):
        # A column that is never read gives the others its shape and its device.
        shape = array if isinstance(array, Remote) else np.broadcast_to(0, array.shape)
        program, data, values = _prepare(
            form, expression, {**data.source, "out_shape_": shape}, params, target
        )
    _write(lambda to: _native.map(program, data, values, threads, to), data, array)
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
    array = _columns.readable(x, "`x`")
    if array.dtype == np.uint64:
        raise ArgumentTypeError("`x` is uint64, which Tally takes as a bit field; convert to int64")
    if axis is None and isinstance(array, Remote) and not array.flags.c_contiguous:
        raise ArgumentError("on a device, only a contiguous array can be flattened; give an `axis`")
    if axis is None or array.ndim == 0:
        array = array.reshape(-1)
    dimension = 0 if axis is None else _columns.axis_number(axis, array.ndim)
    initial = None if init is None else _programs.number(init, "`init`")
    dtype = _scan_dtype(array, op, initial, exclusive)
    if initial is not None and dtype.kind == "f":
        initial = float(initial)

    expression = "1.0 * x" if dtype.kind == "f" and array.dtype.kind != "f" else "x"
    program, data, _ = _prepare(_VALUE, expression, {"x": array}, None, target)
    options = _OPS.index(op), dimension, bool(exclusive), initial
    if out is None:
        result = _new_like(data, dtype)
        _native.scan(program, data, (), threads, result, *options)
        return _device.publish(result, data.place)
    destination = _destination(out)
    if destination.dtype.kind == "b" and dtype.kind != "b":
        raise ArgumentTypeError(f"`out` is bool, and the totals are {dtype}")
    _write(lambda to: _native.scan(program, data, (), threads, to, *options), data, destination)
    return out


def find_all(
    condition: str,
    columns: Columns,
    *,
    params: Params | None = None,
    target: str = "auto",
    threads: int | None = None,
) -> NDArray[np.int64] | Any:  # noqa: ANN401
    """The flat C-order indices of the elements that meet a condition, as numpy.flatnonzero."""
    program, data, values = _prepare(_CONDITION, condition, columns, params, target)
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
    target: str = "auto",
    threads: int | None = None,
) -> int | None:
    """The flat C-order index of the first element that meets a condition. It stops there."""
    program, data, values = _prepare(_CONDITION, condition, columns, params, target)
    return _native.find_first(program, data, values, threads)
