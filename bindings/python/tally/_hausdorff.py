"""tally.hausdorff."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _columns, _device, _native
from ._device import Array, Remote
from ._errors import ArgumentError, ArgumentTypeError


def _read_offsets(offsets: object, target: str) -> Array:
    array = _columns.readable(offsets, "`offsets`")
    if array.ndim != 1 or array.size == 0:
        raise ArgumentError("`offsets` must be a list of where each set starts, and the last ends")
    if array.dtype.kind not in "iu":
        raise ArgumentTypeError(f"`offsets` must be integers, not {array.dtype}")
    if place := _device.find_place([array], target):
        if not array.flags.c_contiguous:
            raise ArgumentError("`offsets` on a device must be contiguous")
        array = _device.publish(array, place).to_numpy()
    # A copy of its own, which no other thread can change once it has been checked.
    return np.array(array, np.int64)


def hausdorff(
    points: object,
    offsets: object,
    *,
    symmetric: bool = False,
    target: str = "auto",
    threads: int | None = None,
) -> NDArray[np.float64] | Any:  # noqa: ANN401
    """The directed Hausdorff distances between all pairs of sets: [i, j] is from set i to set j.

    `points` has a row of 1 to 3 coordinates for each point, or is flat for points on a line. Set i
    is points[offsets[i] : offsets[i + 1]], and `offsets` runs from 0 to len(points). `symmetric`
    gives the larger of the two directions.
    """
    array = _columns.readable(points, "`points`")
    if array.ndim == 1:
        array = array[:, np.newaxis]
    if array.ndim != 2 or not 1 <= array.shape[1] <= 3:
        raise ArgumentError(f"`points` must have 1 to 3 columns, and its shape is {array.shape}")
    if array.dtype.kind != "f":
        array = _columns.cast(array, np.dtype(np.float64), "`points`")
    starts = _read_offsets(offsets, target)
    place = _device.find_place([array], target) if isinstance(array, Remote) else None
    out = _device.empty((len(starts) - 1,) * 2, np.float64, place)
    where = place.target if place else target
    _native.hausdorff(array, starts, out, bool(symmetric), place is not None, where, threads)
    return _device.publish(out, place)
