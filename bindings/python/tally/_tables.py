"""Runs plans whose outputs include tables, and reads and describes those."""

import functools
import math
import re
from collections.abc import Callable, Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np

from . import _device, _native
from ._device import Array, Place
from ._errors import ArgumentError
from ._foreign import Dims
from ._programs import DTYPES, POSITION, Value
from ._results import Result, Table, Tables, labelled, unique_name

_NO_VALUE = {"i": -(2**63), "u": 2**64 - 1}  # in a table, by the kind of its dtype
# What Python writes for a key that is an array, and for a column of bools.
_OWN_SPELLING = re.compile(r"tally_(key_\d+)|\((\w+)!=0\)")


class Axes(NamedTuple):
    """The dimensions of the data, and those of them that are kept."""

    shape: tuple[int, ...]
    kept: list[int]
    dims: Dims = ()  # the names of the last ones, if they have any
    indexes: Mapping[Hashable, Any] = {}  # their labels, by those names

    @property
    def extents(self) -> tuple[int, ...]:
        return tuple([self.shape[d] for d in self.kept])

    @property
    def names(self) -> list[Hashable]:
        unnamed = len(self.shape) - len(self.dims)
        return [self.dims[d - unnamed] if d >= unnamed else f"dim_{d}" for d in self.kept]

    @property
    def coords(self) -> dict[Hashable, Any]:
        """The labels of the kept axes, without those of any ghost cells."""
        pairs = zip(self.names, self.extents, strict=True)
        found = [(name, self.indexes[name], n) for name, n in pairs if name in self.indexes]
        return {name: index[(len(index) - n) // 2 :][:n] for name, index, n in found}


def _shapes(program: _native.Program, axes: Axes) -> list[tuple[int, ...]]:
    extents = axes.extents
    shapes = [extents + tuple([key[1] for key in keys]) for keys in program.keys]
    if (most := max(map(len, shapes))) > _native.MAX_DIMS:
        raise ArgumentError(
            f"the outputs would have {most} dimensions, and the limit is {_native.MAX_DIMS}"
        )
    return shapes


def describe(
    program: _native.Program, axes: Axes, edges_of: Callable[[str, int], bytes | None]
) -> Tables:
    """`edges_of` takes the name of an output and the number of one of its keys."""
    coords = axes.coords
    tables = {}
    known: dict[bytes, Array] = {}  # many outputs have the same edges
    for output, keys, shape in zip(
        program.names, program.keys, _shapes(program, axes), strict=True
    ):
        dims, edges = axes.names, {}
        for k, (spelling, count, is_bin) in enumerate(keys):
            name = str(unique_name(_OWN_SPELLING.sub(r"\1\2", spelling), dims))
            if is_bin and (found := edges_of(output, k)) is not None:
                rows = known.setdefault(found, np.frombuffer(found))
                outer = () if len(rows) == count + 1 else shape[: len(dims)]
                edges[name] = rows.reshape(*outer, count + 1)
            dims.append(name)
        key_names = tuple(map(str, dims[len(axes.kept) :]))
        tables[output] = Table(shape, tuple(dims), key_names, edges, coords)
    return tables


def describe_plan(program: _native.Program, values: tuple[Value, ...]) -> Tables:
    def edges_of(name: str, key: int) -> bytes | None:
        try:
            return _native.plan_edges(program, values, name, key)
        except ArgumentError:
            if program.stages == 1:
                raise
            return None  # they come from the data

    return describe(program, Axes((), []), edges_of)


def _finish(program: _native.Program, outputs: Result, place: Place | None) -> Result:
    for name in outputs if place else program.optional:
        table = outputs[name]
        if place:
            outputs[name] = _device.publish(table, place)
        elif np.ndim(table) and (missing := table == _NO_VALUE[table.dtype.kind]).any():
            outputs[name] = np.ma.MaskedArray(table, missing)
    return outputs


def new_state(program: _native.Program, axes: Axes) -> _native.State:
    _shapes(program, axes)
    return _native.new_state(program, axes.kept, axes.extents)


def _read_numbers(state: _native.State, name: str, kind: int, table: Array) -> bool:
    """False for the position of an element, which only the data's shape can make a number."""
    try:
        _native.read_table(state, name, table)
    except ArgumentError:
        if kind != POSITION:
            raise
        return False
    return True


def _read_table(state: _native.State, name: str, kind: int, axes: Axes, table: Array) -> None:
    if not _read_numbers(state, name, kind, table):
        reduced = [1 if d in axes.kept else extent for d, extent in enumerate(axes.shape)]
        pitches = [
            0 if d in axes.kept else math.prod(reduced[d + 1 :]) for d in range(len(reduced))
        ]
        _native.read_positions(state, name, pitches, table.reshape(-1))


def has_positions_of_elements(program: _native.Program, state: _native.State, axes: Axes) -> bool:
    for name, kind, shape in zip(program.names, program.kinds, _shapes(program, axes), strict=True):
        if kind == POSITION and not _read_numbers(state, name, kind, np.empty(shape, np.int64)):
            return True
    return False


def read(
    program: _native.Program, state: _native.State, axes: Axes, place: Place | None = None
) -> Result:
    """The outputs that a state holds. Its tables go to `place`."""
    naxes = len(axes.kept)
    tables = describe(program, axes, lambda name, k: _native.state_edges(state, name, naxes + k))
    outputs = labelled((), tables)
    for number, (name, kind) in enumerate(zip(program.names, program.kinds, strict=True)):
        if not tables[name].shape and kind != POSITION:
            outputs[name] = _native.read_value(state, number)
            continue
        table = np.empty(tables[name].shape, DTYPES[kind])
        _read_table(state, name, kind, axes, table)
        if table.ndim:
            outputs[name] = _device.upload(table, place) if place else table
        else:
            outputs[name] = None if table < 0 else int(table)
    return _finish(program, outputs, place)


def reduce(
    program: _native.Program,
    data: _native.Columns,
    values: tuple[Value, ...],
    threads: int | None,
    axes: Axes,
) -> Result:
    place = data.place
    # Only a state holds single values of any size, and edges that come from the data.
    if (not axes.kept and program.nkeyed < len(program.names)) or (
        program.stages > 1 and any(key[2] for keys in program.keys for key in keys)
    ):
        state = new_state(program, axes)
        _native.add(program, data, values, threads, state)
        return read(program, state, axes, place)

    pairs = zip(_shapes(program, axes), program.kinds, strict=True)
    arrays = [_device.empty(shape, DTYPES[kind], place) for shape, kind in pairs]
    _native.reduce_into(program, data, values, threads, axes.kept, arrays)
    edges_of = functools.partial(_native.plan_edges, program, values)
    tables = functools.partial(describe, program, axes, edges_of)
    may_change = values and any(isinstance(value, tuple) for value in values)  # an array
    outputs = labelled(zip(program.names, arrays, strict=True), tables() if may_change else tables)
    return _finish(program, outputs, place)
