"""The C extension, in native/. It trusts the shapes and types of the outputs that it is given."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, final, overload

from numpy.typing import NDArray

from ._arrays import Bound
from ._device import Place
from ._results import Result

_Array: TypeAlias = NDArray[Any]
_Values: TypeAlias = tuple[int | float | Bound, ...]
_Schema: TypeAlias = tuple[tuple[str, ...], bytes, int]

version: str
MAX_DIMS: int
MAX_COLUMNS: int
BOOL: int  # among the types of a schema; the library sees it as TALLY_U8

@final
class Columns:
    schema: _Schema  # names, tally_types and dimensions
    shape: tuple[int, ...]  # of all blocks together; -1 where their extents differ
    ragged: bool  # there is such a -1
    smaller: int  # bit c % 64 is set if column c lacks the whole shape of some block
    source: dict[str, Any] | list[dict[str, Any]]
    arrays: list[_Array]  # of all blocks
    target: str
    place: Place | None  # None on the host

@final
class Program:
    names: tuple[str, ...]  # of the outputs
    kinds: bytes  # their tally_kinds, or 3 for an unsigned integer
    # For each output, the name and count of each key, and whether it has edges.
    keys: tuple[tuple[tuple[str, int, bool], ...], ...]
    nkeyed: int  # the outputs that have keys
    stages: int
    optional: list[str]  # the integer outputs that may have no value

@final
class State: ...  # a tally_result

# None unless it is a dict, or a list of dicts, of scalars and of plain NumPy arrays that Tally can
# use as they are. A third argument vouches for subclasses.
@overload
def bind(columns: object, target: str, /) -> Columns | None: ...
@overload
def bind(columns: object, target: str, place: Place | None, /) -> Columns | None: ...
def take_ghosts(data: Columns, widths: tuple[int, ...], /) -> None: ...
def compile(
    text: str,
    schema: _Schema,
    param_names: tuple[str, ...],
    param_types: tuple[type | int, ...],
    outputs: tuple[str, ...],
    exact: bool,
    drop_keys: bool,
    elementwise: bool,
    /,
) -> Program: ...
def array_type(array: object, /) -> int: ...  # the tally_type of a parameter
def preset(name: str, /) -> str: ...
def reduce(
    program: Program, columns: Columns, values: _Values, threads: int | None, /
) -> Result: ...
def reduce_into(
    program: Program,
    columns: Columns,
    values: _Values,
    threads: int | None,
    kept: list[int],
    tables: list[_Array],
    /,
) -> None: ...
def map(
    program: Program,
    columns: Columns,
    values: _Values,
    threads: int | None,
    out: tuple[_Array, ...],
    /,
) -> None: ...
def scan(
    program: Program,
    columns: Columns,
    values: _Values,
    threads: int | None,
    out: tuple[_Array, ...],
    op: int,
    axis: int,
    exclusive: bool,
    initial: int | float | None,
    /,
) -> None: ...

# The count, also if `out` is too short and has not been filled.
def find_all(
    program: Program, columns: Columns, values: _Values, threads: int | None, out: _Array, /
) -> int: ...
def find_first(
    program: Program, columns: Columns, values: _Values, threads: int | None, /
) -> int | None: ...
def hausdorff(
    points: _Array,
    offsets: _Array,
    out: _Array,
    symmetric: bool,
    on_device: bool,
    target: str,
    threads: int | None,
    /,
) -> None: ...

# The fields of each _syntax.Item.
def outline(text: str, /) -> list[tuple[Any, ...]]: ...

# As doubles. A state's `dimension` counts the kept axes too.
def plan_edges(program: Program, values: _Values, name: str, key: int, /) -> bytes: ...
def state_edges(state: State, name: str, dimension: int, /) -> bytes: ...
def new_state(program: Program, kept: Sequence[int], extents: Sequence[int], /) -> State: ...
def add(
    program: Program, columns: Columns, values: _Values, threads: int | None, state: State, /
) -> None: ...
def merge(into: State, other: State, /) -> None: ...
def is_staged(state: State, /) -> bool: ...  # its plan reads the data more than once
def pack(state: State, /) -> bytes: ...
def unpack(state: State, packed: bytes, /) -> None: ...
def read_value(state: State, output: int, /) -> int | float | None: ...
def read_table(state: State, name: str, out: _Array, /) -> None: ...

# The positions of elements, as the sums of their indices times `pitches`. `out` is flat.
def read_positions(state: State, name: str, pitches: Sequence[int], out: _Array, /) -> None: ...

# As tally_reduce_chunks. `columns` only choose the device. `merge` takes this process's exception,
# or the fields of a _ranks.Pass, and returns the merged words or raises.
def reduce_chunks(
    program: Program,
    columns: Columns,
    values: _Values,
    threads: int | None,
    state: State,
    read: Callable[[int], Columns | None],
    merge: Callable[[Any], bytes] | None,
    /,
) -> None: ...
def merge_words(state: State, cells: int, earlier: bytes, later: bytes, /) -> bytes: ...

# Adds `origin` to the global indices of the elements.
def move(columns: Columns, origin: Sequence[int], /) -> None: ...

# The target in use for such data, why others were passed over, and the CPU's threads.
def describe(target: str, on_device: bool, /) -> tuple[str, str, int]: ...

# The N of the "gpu:N" that owns this memory, or -1.
def locate(target: str, address: int, /) -> int: ...

# Waits for all work on the GPUs that the process has started.
def wait() -> None: ...
def idle_contexts() -> int: ...
def before_fork() -> None: ...
def after_fork() -> None: ...

# An address, and the object that keeps it allocated.
def allocate(target: str, size: int, /) -> tuple[int, object]: ...
def copy(target: str, to: _Array, source: _Array, size: int, to_device: bool, /) -> None: ...

# A DLPack capsule's address, type (code, bits, lanes), shape, strides, and whether it is read-only.
def read_tensor(
    capsule: object, /
) -> tuple[int, tuple[int, int, int], tuple[int, ...], tuple[int, ...] | None, bool]: ...
def label_tensor(capsule: object, device: tuple[int, int], /) -> object: ...
