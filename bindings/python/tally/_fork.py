"""Keeps a forked process from waiting for OpenMP threads that only its parent has."""

import os
from pathlib import Path

from . import _native

_FORKED_WITHOUT_EXEC = 0x40  # among the flags of a Linux process


def _may_hold_dead_threads() -> bool:
    """Whether this process was forked before the import, perhaps after another user of OpenMP."""
    try:
        flags = int(Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[6])
    except (OSError, IndexError, ValueError):
        return False
    return bool(flags & _FORKED_WITHOUT_EXEC)


def prepare() -> None:
    os.register_at_fork(before=_native.before_fork, after_in_child=_native.after_fork)
    if _may_hold_dead_threads():
        _native.stay_serial()
