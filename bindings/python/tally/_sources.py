"""The things that hold columns by name: dicts, structured arrays, data frames, datasets, files."""

from collections import ChainMap, UserDict
from collections.abc import Iterable
from types import MappingProxyType
from typing import Any

from . import _stored
from ._errors import ArgumentError, ArgumentTypeError


class Source:
    """One block of the caller's. A column is fetched only when it is asked for.

    `extra` adds columns of Tally's own, such as a key that was passed as an array.
    """

    def __init__(self, source: Any, extra: dict[str, Any]) -> None:  # noqa: ANN401
        kind = type(source)
        fields = source.dtype.names if hasattr(kind, "dtype") else None
        if not hasattr(kind, "keys") and hasattr(kind, "variables"):  # a netCDF4 Dataset
            source = source.variables
        if fields is None and not hasattr(source, "keys"):
            raise ArgumentTypeError(
                "`columns` must map names to arrays, or be a list of such blocks; found "
                + kind.__name__
            )
        self._source, self._extra = source, extra
        self._stored_records = fields is not None and _stored.is_stored(source)
        self.names: list[Any] = [*(source.keys() if fields is None else fields), *extra]
        # An xarray Dataset has these besides its keys.
        self.coordinates: list[Any] = list(source.coords) if hasattr(kind, "coords") else []

    def __getitem__(self, name: Any) -> Any:  # noqa: ANN401
        if name in self._extra:
            return self._extra[name]
        if self._stored_records and not self._source.dtype[name].shape:
            return _stored.Field(self._source, name)
        return self._source[name]

    def find(self, wanted: set[str]) -> list[str]:
        """Those of the wanted names that it has, in its own order."""
        found = [str(n) for n in (*self.names, *self.coordinates) if n in wanted]
        if len(set(found)) != len(found):
            twice = next(name for name in found if found.count(name) > 1)
            raise ArgumentError(f"there are two columns called '{twice}'; rename one")
        return found

    def assembled(self) -> Iterable[tuple[Any, Any]]:
        """The columns that the caller put together by hand. A file or a data frame has none."""
        if isinstance(self._source, dict):
            return dict.items(self._source)  # a subclass may load a column in __getitem__
        if isinstance(self._source, MappingProxyType | UserDict | ChainMap):
            return self._source.items()
        return ()
