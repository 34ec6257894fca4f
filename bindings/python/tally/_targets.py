"""Which targets this process can use."""

import itertools

from . import _native
from ._errors import TargetError


def _usable(target: str) -> bool:
    try:
        _native.describe(target, False)
    except TargetError:
        return False
    return True


def targets() -> list[str]:
    """The usable targets: "cpu", then each "gpu:N", or else "emu", which cannot run beside them.

    This starts the devices that it finds.
    """
    gpus = list(itertools.takewhile(_usable, (f"gpu:{n}" for n in itertools.count())))
    return ["cpu", *(gpus or filter(_usable, ["emu"]))]
