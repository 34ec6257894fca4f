"""Keeps a forked process from waiting for OpenMP threads that only its parent has.

This is imported before the extension, which loads OpenMP itself.
"""

import os
from pathlib import Path

_FORKED_WITHOUT_EXEC = 0x40  # among the flags of a Linux process


def _may_hold_dead_threads() -> bool:
    """Whether this process is a fork of one in which another library may have run libgomp."""
    try:
        flags = int(Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[6])
        forked = bool(flags & _FORKED_WITHOUT_EXEC)
        return forked and b"/libgomp" in Path("/proc/self/maps").read_bytes()
    except (OSError, IndexError, ValueError):
        return False


_SERIAL = _may_hold_dead_threads()


def prepare() -> None:
    from . import _native

    os.register_at_fork(before=_native.before_fork, after_in_child=_native.after_fork)
    if _SERIAL:
        _native.stay_serial()
