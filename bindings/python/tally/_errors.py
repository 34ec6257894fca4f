"""tally.Error. Each kind is also the built-in exception that NumPy would raise."""


class Error(Exception):
    """Anything that Tally refuses, or fails to do.

    `line` and `column` count from 1 in the plan's text, and are 0 for an error with no place there.
    """

    __module__ = "tally"

    def __init__(self, message: str, line: int = 0, column: int = 0) -> None:
        super().__init__(message)
        self.line = line
        self.column = column


class ArgumentError(Error, ValueError):
    """An argument has the wrong shape or value, or exceeds a limit."""


class ArgumentTypeError(Error, TypeError):
    """An argument has a type or dtype that Tally does not take."""


class AxisError(ArgumentError, IndexError):
    """An axis does not exist."""


class KeyRangeError(ArgumentError, IndexError):
    """A `by` key is out of range."""


class RangeError(Error, OverflowError):
    """A value does not fit the array that is to receive it."""


class PlanError(Error, ValueError):
    """The text is wrong."""


class OutOfMemoryError(Error, MemoryError):
    """An allocation failed."""


class TargetError(Error, RuntimeError):
    """The target is unusable, or cannot do what was asked."""


_BY_STATUS: dict[int, type[Error]] = {
    1: ArgumentError,
    2: PlanError,
    3: ArgumentError,
    4: OutOfMemoryError,
    5: TargetError,
    6: ArgumentError,
    8: KeyRangeError,
    11: RangeError,
}


def from_status(status: int, message: str, line: int, column: int) -> Error:
    """The exception for a tally_error."""
    return _BY_STATUS.get(status, Error)(message, line, column)
