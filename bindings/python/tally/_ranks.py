"""Collective operations over an mpi4py communicator. If one rank fails, they raise on all."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, TypeVar

from . import _native
from ._errors import ArgumentError, Error

T = TypeVar("T")


class Communicator(Protocol):
    def Get_rank(self) -> int: ...
    def allgather(self, sendobj: Any) -> list[Any]: ...  # noqa: ANN401
    def allreduce(self, sendobj: Any, op: Any) -> Any: ...  # noqa: ANN401


class _Failure(NamedTuple):
    """Stands for an exception, which might not pickle."""

    message: str


def _failure(comm: Communicator, error: BaseException) -> _Failure:
    return _Failure(f"rank {comm.Get_rank()} failed: {type(error).__name__}: {error}")


def fail_gather(comm: Communicator | None, error: Exception) -> None:
    """Takes this rank's part in the next `gather`, which then raises on the others."""
    if comm is not None:
        comm.allgather(_failure(comm, error))


def gather(comm: Communicator | None, compute: Callable[[], T]) -> list[T]:
    """What each rank computes. None stands for this process alone."""
    if comm is None:
        return [compute()]
    try:
        own = compute()
    except Exception as error:
        fail_gather(comm, error)
        raise
    everyone = comm.allgather(own)
    for value in everyone:
        if isinstance(value, _Failure):
            raise Error(value.message)
    return everyone


def combine(comm: Communicator, own: T | BaseException, merge: Callable[[T, T], T]) -> T:
    """Merges the ranks' values in their order. All of them get the same bits."""

    def step(earlier: Any, later: Any) -> Any:  # noqa: ANN401
        failures = [value for value in (earlier, later) if isinstance(value, _Failure)]
        try:
            return failures[0] if failures else merge(earlier, later)
        except Exception as error:
            return _Failure(f"the ranks cannot be merged: {error}")

    if isinstance(own, BaseException):
        comm.allreduce(_failure(comm, own), step)
        raise own
    merged: T = comm.allreduce(own, step)
    if isinstance(merged, _Failure):
        raise Error(merged.message)
    return merged


class Pass(NamedTuple):
    """What one pass over the data has gathered."""

    identity: tuple[int, ...]
    cells: int
    words: bytes


def merge_pass(comm: Communicator, state: _native.State, own: Any) -> bytes:  # noqa: ANN401
    def merge(earlier: Pass, later: Pass) -> Pass:
        if earlier.identity != later.identity or len(earlier.words) != len(later.words):
            raise ArgumentError("their plans, options, kept axes or parameters differ")
        words = _native.merge_words(state, later.cells, earlier.words, later.words)
        return later._replace(words=words)

    return combine(comm, own if isinstance(own, BaseException) else Pass(*own), merge).words
