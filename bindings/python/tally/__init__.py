"""Fused reductions chosen at run time, on the CPU or a GPU.

>>> import tally
>>> tally.reduce("total = sum(x); top = argmax(x)", {"x": [1.0, 4.0, 2.0]})
{'total': 7.0, 'top': 1}
"""

import os as _os

from . import _native
from ._accumulator import Accumulator
from ._arrays import ArrayParam
from ._device import DeviceArray
from ._errors import Error
from ._hausdorff import hausdorff
from ._reduce import Plan, reduce
from ._results import Result, Table
from ._steps import find_all, find_first, map, scan
from ._targets import targets

__all__ = [
    "Accumulator",
    "ArrayParam",
    "DeviceArray",
    "Error",
    "Plan",
    "Result",
    "Table",
    "find_all",
    "find_first",
    "hausdorff",
    "map",
    "reduce",
    "scan",
    "targets",
]
__version__ = _native.version

_os.register_at_fork(before=_native.before_fork, after_in_child=_native.after_fork)
