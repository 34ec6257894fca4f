"""tally.Result and tally.Table: the outputs of a reduction, with their labels."""

import dataclasses
from collections.abc import Callable, Collection, Hashable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._errors import ArgumentError


@dataclasses.dataclass(frozen=True, eq=False)
class Table:
    """Describes one output. A single value has no dimensions.

    Attributes:
        shape: Its extents along the kept axes, and then along the keys.
        dims: A name for each of those. An axis that has none of its own is "dim_N".
        keys: The names of the keys, which are the last of `dims`. A bin that is written in place
            has the name of what it bins.
        edges: For each key that is a bin, its edges: one more than its cells. Bounds that differ
            from cell to cell give the edges the table's earlier dimensions too.
        coords: For each kept axis that had an xarray or pandas index, its labels.
    """

    __module__ = "tally"

    shape: tuple[int, ...] = ()
    dims: tuple[Hashable, ...] = ()
    keys: tuple[str, ...] = ()
    edges: Mapping[str, NDArray[np.float64]] = dataclasses.field(default_factory=dict)
    coords: Mapping[Hashable, Any] = dataclasses.field(default_factory=dict)

    def centres(self, key: str) -> NDArray[np.float64]:
        """Midway between each bin's edges."""
        edges = self.edges[key]
        return edges[..., :-1] / 2 + edges[..., 1:] / 2


Tables: TypeAlias = dict[str, Table]


def unique_name(name: Hashable, taken: Collection[Hashable]) -> Hashable:
    """The name itself, or else the first of name_2, name_3, ... that is free."""
    candidates = (name if n == 1 else f"{name}_{n}" for n in range(1, len(taken) + 2))
    return next(candidate for candidate in candidates if candidate not in taken)


class _Dimensions:
    """Gives the tables of a Dataset the same dimension where their keys agree."""

    def __init__(self, outputs: Collection[str]) -> None:
        self._taken: set[Hashable] = set(outputs)
        self._names: dict[Hashable, Hashable] = {}
        self.coords: dict[Hashable, Any] = {}

    def _take(self, wanted: Hashable) -> Hashable:
        name = unique_name(wanted, self._taken)
        self._taken.add(name)
        return name

    def _add(self, table: Table, earlier: list[Hashable]) -> Hashable:
        own: Any = table.dims[len(earlier)]
        name = self._take(own)
        if own in table.edges:
            edges = table.edges[own]
            dims = [*earlier, name][-edges.ndim :]
            centre = name if edges.ndim == 1 else self._take(f"{name}_centre")
            self.coords[centre] = dims, table.centres(own)
            self.coords[self._take(f"{name}_lower")] = dims, edges[..., :-1]
            self.coords[self._take(f"{name}_upper")] = dims, edges[..., 1:]
        elif own in table.keys:
            self.coords[name] = [name], np.arange(table.shape[len(earlier)])
        elif own in table.coords:
            self.coords[name] = [name], table.coords[own]
        return name

    def of(self, table: Table) -> list[Hashable]:
        names: list[Hashable] = []
        for own, extent in zip(table.dims, table.shape, strict=True):
            edges = table.edges.get(str(own), np.empty(0))
            outer = tuple(names) if edges.ndim > 1 else ()
            identity = own, own in table.keys, extent, edges.tobytes(), outer
            if identity not in self._names:
                self._names[identity] = self._add(table, names)
            names.append(self._names[identity])
        return names


class Result(dict[str, Any]):
    """A dict of a plan's outputs, which also knows their dimensions and bins."""

    __module__ = "tally"
    __slots__ = ("_tables",)

    # Describing the tables would double the cost of a small call, so it may be left until later.
    _tables: Tables | Callable[[], Tables]

    def _described(self) -> Tables:
        tables = getattr(self, "_tables", {})
        self._tables = tables = tables() if callable(tables) else tables
        return tables

    def __reduce__(self) -> tuple[Any, ...]:
        return labelled, (dict(self), self._described())

    def table(self, name: str) -> Table:
        """The shape, keys and edges of an output."""
        if name not in self:
            raise ArgumentError(f"there is no output '{name}'; the outputs are {list(self)}")
        return self._described().get(name) or Table(np.shape(self[name]))

    def to_xarray(self) -> Any:  # noqa: ANN401
        """The outputs as an xarray.Dataset in host memory, with a dimension for each axis and key.

        A bin `x` has its centres as coordinates, and its edges as `x_lower` and `x_upper`. Other
        bins with the same name become `x_2` and so on. A missing value is NaN.
        """
        import xarray

        dimensions = _Dimensions(self)
        variables = {}
        for name, value in self.items():
            on_host = value.to_numpy() if hasattr(value, "to_numpy") else value
            variables[name] = dimensions.of(self.table(name)), np.nan if value is None else on_host
        return xarray.Dataset(variables, dimensions.coords)


def labelled(outputs: Any, tables: Tables | Callable[[], Tables]) -> Result:  # noqa: ANN401
    """`outputs` is what a dict can be made from."""
    result = Result(outputs)
    result._tables = tables
    return result
