"""Turns what the caller passes into arrays that Tally can use, or says why it cannot."""

import operator
from collections.abc import Mapping, Sequence
from typing import Any, SupportsIndex, TypeAlias

import numpy as np

from . import _device, _foreign, _native
from ._device import Array, Place, Remote
from ._errors import ArgumentError, ArgumentTypeError, AxisError

Block: TypeAlias = Mapping[str, Any] | Array
Columns: TypeAlias = Block | Sequence[Block]


def _view_with_mask(value: Any, what: str) -> tuple[Array, Array | None]:  # noqa: ANN401
    mask = None
    if type(value) is np.ndarray or isinstance(value, Remote):
        array = value
    else:
        value = _foreign.unlabelled(value)
        _foreign.refuse_units(value, what)
        if (remote := _device.adopt(value, what)) is not None:
            array = remote
        elif hasattr(value, "__dlpack__") and not hasattr(value, "__array__"):
            array = np.from_dlpack(value)
        else:
            try:
                array, mask = _foreign.load(value, what)
            except ValueError as cause:
                raise ArgumentError(f"{what} is not an array: {cause}") from None
    if array.dtype.kind not in "biuf" or array.itemsize > 8:
        raise ArgumentTypeError(
            f"{what} has the dtype {array.dtype}; Tally takes bool, integers and floats of up to "
            "64 bits"
        )
    if array.ndim > _native.MAX_DIMS:
        raise ArgumentError(
            f"{what} has {array.ndim} dimensions, and the limit is {_native.MAX_DIMS}"
        )
    return array, mask


def view(value: object, what: str) -> Array:
    """The value as an array of real numbers, in place if it is an array."""
    array, mask = _view_with_mask(value, what)
    if mask is not None:
        raise ArgumentTypeError(f"{what} has masked elements; remove or fill them")
    return array


def usable_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The nearest dtype that Tally reads, which holds every value of this one."""
    return np.dtype(np.float32) if dtype.char == "e" else dtype.newbyteorder("=")


def cast(array: Array, dtype: np.dtype[Any], what: str) -> Array:
    if array.dtype == dtype:
        return array
    if isinstance(array, Remote):
        raise ArgumentTypeError(f"{what} is on a device as {array.dtype}; convert it to {dtype}")
    return array.astype(dtype)


def readable(value: object, what: str) -> Array:
    array = view(value, what)
    return cast(array, usable_dtype(array.dtype), what)


def readable_with_mask(value: object, what: str) -> tuple[Array, Array | None]:
    """The mask is None unless some element is masked."""
    array, mask = _view_with_mask(value, what)
    return cast(array, usable_dtype(array.dtype), what), mask


def shape_of(block: Mapping[str, Array]) -> tuple[int, ...]:
    distinct = {array.shape for array in block.values()} - {()}
    try:
        return distinct.pop() if len(distinct) == 1 else np.broadcast_shapes(*distinct)
    except ValueError:
        shapes = ", ".join(f"{name} {array.shape}" for name, array in block.items())
        raise ArgumentError(f"the columns do not broadcast together: {shapes}") from None


def _align(blocks: list[dict[str, Array]]) -> None:
    """Gives each column one dtype, as numpy.concatenate would."""
    first = blocks[0]
    for number, block in enumerate(blocks):
        if block.keys() != first.keys():
            raise ArgumentError(
                f"block {number} has the columns {list(block)}, and block 0 has {list(first)}"
            )
    for name in first:
        # An empty list is float64 for want of elements, which is no reason to round integers.
        dtypes = {block[name].dtype for block in blocks if block[name].size}
        dtype = np.result_type(*dtypes or [first[name].dtype])
        if dtype.kind == "f" and all(given.kind != "f" for given in dtypes) and dtypes:
            raise ArgumentTypeError(f"column '{name}' is uint64 in one block and signed in another")
        for block in blocks:
            array = block[name]
            if array.size == 0 and array.dtype != dtype:
                array = np.empty(array.shape, dtype)
            block[name] = cast(array, dtype, f"column '{name}'")
    for block in blocks:
        block.update({name: array.reshape(1) for name, array in block.items() if array.ndim == 0})


def _explain(blocks: list[dict[str, Array]]) -> ArgumentError:
    shapes = [shape_of(block) for block in blocks]
    for number, shape in enumerate(shapes):
        if len(shape) != len(shapes[0]):
            return ArgumentError(
                f"block {number} has the shape {shape}, and block 0 has {shapes[0]}; this call "
                "needs blocks with the same number of dimensions"
            )
    return ArgumentError("the blocks have no columns, or their number of elements overflows")


def _on_device(array: Array, place: Place, what: str) -> Array:
    if isinstance(array, Remote):
        return array
    if array.size <= 1:
        return _device.upload(array, place)
    if any(array.strides):
        raise ArgumentError(f"{what} is in host memory, and other arrays are on a device")
    return np.broadcast_to(_device.upload(np.asarray(array.flat[0]), place), array.shape, True)


def convert(arrays: dict[str, Array] | list[dict[str, Array]], target: str) -> _native.Columns:
    """Binds one block of readable arrays or a list of them, on the device that holds them."""
    listed = isinstance(arrays, list)
    blocks = arrays if isinstance(arrays, list) else [arrays]
    if listed:
        _align(blocks)
    place = _device.find_place([array for block in blocks for array in block.values()], target)
    if place:
        target = place.target
        blocks = [
            {name: _on_device(array, place, f"column '{name}'") for name, array in block.items()}
            for block in blocks
        ]
    bound = _native.bind(blocks if listed else blocks[0], target, place)
    if bound is None:
        raise _explain(blocks)
    return bound


def axis_number(axis: SupportsIndex, ndims: int) -> int:
    try:
        number = operator.index(axis)
    except TypeError:
        raise ArgumentTypeError(f"an axis must be an integer, not {axis!r}") from None
    if not -ndims <= number < ndims:
        raise AxisError(f"axis {number} is out of bounds for {ndims} dimensions")
    return number % ndims
