"""What other libraries attach to an array and numpy.asarray would drop: units, masks and labels.

Tally imports none of these libraries, and knows their arrays by their attributes.
"""

from collections.abc import Hashable
from typing import Any, TypeAlias

import numpy as np

from ._device import Array
from ._errors import ArgumentTypeError

Dims: TypeAlias = tuple[Hashable, ...]

_PLAIN_NUMBERS = frozenset({bool, int, float})


def refuse_units(value: object, what: str) -> None:
    """For unyt, pint and astropy. A `units` that is only text, as in a netCDF file, may stay."""
    for holder in value, getattr(value, "dtype", None):
        for attribute in "units", "unit":
            unit = getattr(holder, attribute, None)
            if unit is not None and type(unit).__name__.endswith(("Unit", "Quantity")):
                raise ArgumentTypeError(
                    f"{what} has the unit '{unit}', which Tally would ignore; convert all "
                    "quantities to one system of units, and pass plain arrays and numbers"
                )


def dimension_names(value: object) -> Dims | None:
    """Those of an xarray or netCDF variable."""
    for attribute in "dims", "dimensions":
        names = getattr(value, attribute) if hasattr(type(value), attribute) else None
        if isinstance(names, tuple):
            return names
    return None


def indexes(value: Any, order: Dims) -> dict[Hashable, Any]:  # noqa: ANN401
    """The labels of each dimension, by its name. Those of pandas are the last of `order`."""
    if hasattr(type(value), "indexes"):
        return {name: value.indexes[name] for name in value.dims if name in value.indexes}
    if hasattr(type(value), "iloc"):
        axes = enumerate(value.axes, -value.ndim)
        return {order[d] if -d <= len(order) else d: index for d, index in axes}
    return {}


def unlabelled(value: Any) -> Any:  # noqa: ANN401
    """The array inside an xarray variable, which may have units or lie on a device."""
    return value.data if hasattr(type(value), "dims") and hasattr(type(value), "data") else value


def may_be_masked(value: object) -> bool:
    """Without loading it. A netCDF variable's `mask` says whether its fill values are masked."""
    return isinstance(value, np.ma.MaskedArray) or (
        dimension_names(value) is not None and getattr(value, "mask", None) is True
    )


def is_maskable(value: object) -> bool:
    """Whether an array of its type can have masked elements."""
    dtype = getattr(value, "dtype", None)
    nullable = hasattr(dtype, "na_value") and hasattr(dtype, "numpy_dtype")
    return nullable or may_be_masked(value) or hasattr(type(value), "filled")


def load(value: Any, what: str) -> tuple[Array, Array | None]:  # noqa: ANN401
    """Host data as a plain array, and its mask if any element is masked."""
    if isinstance(value, list | tuple):
        if all(kind in _PLAIN_NUMBERS or issubclass(kind, np.generic) for kind in _types(value)):
            return np.asarray(value), None
        rows = [load(row, what) for row in value]
        data = np.array([row for row, _ in rows])
        if all(mask is None for _, mask in rows):
            return data, None
        return data, np.array([np.zeros(row.shape, bool) if m is None else m for row, m in rows])

    refuse_units(value, what)
    dtype: Any = getattr(value, "dtype", None)
    if hasattr(dtype, "na_value") and hasattr(dtype, "numpy_dtype"):  # pandas' nullable types
        data = value.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0))
        mask = np.asarray(value.isna())
    else:
        array: Any = np.asanyarray(value)
        if array.dtype.names or not hasattr(array, "filled") or not hasattr(array, "mask"):
            return np.asarray(array), None
        if isinstance(array, np.ma.MaskedArray):
            refuse_units(array.data, what)
        data, mask = np.asarray(array), np.asarray(array.mask)
    return data, mask if mask.any() else None


def _types(values: list[Any] | tuple[Any, ...]) -> set[type]:
    return set(map(type, values))
