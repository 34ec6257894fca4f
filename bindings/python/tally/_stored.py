"""Arrays that lie in a file or are computed on demand: those of h5py, Zarr, netCDF4 and Dask.

Tally imports none of these libraries, and knows their arrays by their attributes.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

from ._device import Array

Box: TypeAlias = tuple[slice, ...]
Shape: TypeAlias = tuple[int, ...]

# The most that is read at a time, of all columns together, unless the file's own chunks are larger.
CHUNK_BYTES = 2**26


def is_stored(value: Any) -> bool:  # noqa: ANN401
    kind = type(value)
    if not (hasattr(kind, "chunks") or hasattr(kind, "chunking")):
        return False
    if hasattr(kind, "dims") and hasattr(kind, "values"):  # xarray's may be in memory
        return bool(value.shape) and (bool(value.chunks) or not getattr(value, "_in_memory", True))
    return bool(getattr(value, "shape", None))


class Field:
    """One field of a stored array of records."""

    def __init__(self, records: Any, name: str) -> None:  # noqa: ANN401
        self._records, self._name = records, name
        self.shape, self.dtype = records.shape, records.dtype[name]

    @property
    def chunks(self) -> Shape:
        return grain_of(self._records)

    def __getitem__(self, box: Box) -> Any:  # noqa: ANN401
        if hasattr(self._records, "fields"):  # h5py's, which reads no other field
            return self._records.fields(self._name)[box]
        return self._records[box][self._name]

    def __array__(self, dtype: object = None, copy: object = None) -> Array:
        return np.asarray(self._records[self._name])


def grain_of(value: Any) -> Shape:  # noqa: ANN401
    """The shape of the pieces that it is stored in, each of which is best read whole."""
    chunks = value.chunking() if hasattr(type(value), "chunking") else value.chunks
    encoding = getattr(value, "encoding", {})  # xarray's record of the file
    chunks = chunks or encoding.get("chunksizes") or encoding.get("chunks")
    if not isinstance(chunks, tuple | list) or len(chunks) != len(value.shape):
        return (1,) * len(value.shape)
    return tuple(max(1, int(np.max(extents))) for extents in chunks)  # Dask lists every one


def boxes(shape: Shape, grain: Sequence[int], element_bytes: int) -> Iterator[Box]:
    """Covers the shape with boxes of whole grains, which are longest in the last dimensions."""
    size = [min(pair) for pair in zip(shape, grain, strict=True)]
    for d in reversed(range(len(shape))):
        size[d] = min(shape[d], size[d] * max(1, CHUNK_BYTES // (element_bytes * math.prod(size))))
    cuts = (
        [slice(start, min(start + step, extent)) for start in range(0, extent, step)]
        for extent, step in zip(shape, size, strict=True)
    )
    return itertools.product(*cuts)
