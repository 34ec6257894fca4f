"""Rewrites the instructions of a function so that they call the simulator."""

import re

from . import intrinsics
from .ir import Unsupported, bytes_of, leading_type, split_operands

READ, WRITE, ATOMIC = 1, 2, 4  # as in ../device/access.h

FUNCTIONS = intrinsics.FUNCTIONS | {
    f"gpusim_{name}" for name in ("enter_block", "access", "load_4", "load_8", "store_4", "store_8")
}

# Lines that need no instruction on a GPU, or that continue a `switch`.
FREE = re.compile(
    r"= (phi|bitcast|ptrtoint|inttoptr|trunc|freeze|extractvalue|insertvalue|alloca) "
    r"|= (extract|insert)element <(4 x i32|2 x i64|2 x double)>.*, i\d+ \d+$"  # names a register
    r"|= getelementptr (inbounds )?i8, .*, i64 -?\d+$"
    r'|@llvm\.(assume|lifetime)|^  br label|asm sideeffect ""|^   |^  \]|^$'
)
ACCESS = re.compile(
    r"(  (?:%\S+ = )?(load|store|atomicrmw|cmpxchg) (?:(?:atomic|volatile|weak) )*)(.*)"
)
ORDERING = r" syncscope\S+| unordered| monotonic| acquire| release| acq_rel| seq_cst"
POINTER = re.compile(rf"((?:\w+ )?)ptr (.*?)((?:{ORDERING})*)")
CALL = re.compile(r'(.*\bcall .*? )(?:@llvm\.([\w.]+)|asm [\w ]*"([^"]*)", "[^"]*")\((.*)\)[^()]*')
SHIFT = re.compile(r"  (%\S+) = (shl|lshr) (?:\w+ )*?i(32|64) (\S+), (%\w+)")


def checked(name: str, pointer: str, size: str, alignment: int, kind: int, line: int) -> str:
    """Checks an access, and sets `name` to where its bytes really are."""
    if size in ("4", "8") and size == str(alignment) and kind in (READ, WRITE):
        hook = f"gpusim_{'load' if kind == READ else 'store'}_{size}(ptr {pointer}"
    else:
        hook = f"gpusim_access(ptr {pointer}, i32 {size}, i32 {alignment}, i32 {kind}"
    return f"  {name} = call ptr @{hook}, i32 {line})"


def access(head: str, operation: str, rest: str, line: int) -> list[str]:
    operands = [operand for operand in split_operands(rest) if not operand.startswith("!")]
    if operation in ("load", "store"):
        kind = (READ if operation == "load" else WRITE) | (ATOMIC if " atomic " in head else 0)
        value, place = 0, 1
    else:
        kind, value, place = READ | WRITE | ATOMIC, 1, 0
    pointer = POINTER.fullmatch(operands[place])
    if not pointer:
        raise Unsupported(f"the operand `{operands[place]}`")
    size = bytes_of(leading_type(operands[value]))
    alignment = int(operands[-1].removeprefix("align "))
    operands[place] = f"{pointer[1]}ptr %at.{line}{pointer[3]}"
    return [
        checked(f"%at.{line}", pointer[2], str(size), alignment, kind, line),
        head + ", ".join(operands),
    ]


def block_access(head: str, name: str, arguments: list[str], line: int) -> list[str]:
    """memcpy, memmove or memset."""
    size = f"%size.{line}"
    lines = [f"  {size} = trunc {arguments[2]} to i32"]
    for place, kind in (1, READ), (0, WRITE):
        pointer = re.fullmatch(
            r"ptr ((?:\w+(?:\(\d+\))? )*?)([%@]\S+|(?:getelementptr|bitcast) .*)", arguments[place]
        )
        if not pointer:
            continue  # memset's value
        alignment = re.search(r"align (\d+)", pointer[1])
        real = f"%at.{line}.{place}"
        lines.append(
            checked(real, pointer[2], size, int(alignment[1]) if alignment else 1, kind, line)
        )
        arguments[place] = f"ptr {real}"
    return [*lines, f"{head}@llvm.{name}({', '.join(arguments)})"]


def call(match: re.Match[str], line: int) -> list[str]:
    head, name, ptx, arguments = match[1], match[2], match[3], split_operands(match[4])
    if ptx is not None:
        return [head + intrinsics.for_ptx(ptx, arguments, line)]
    if name.startswith("nvvm."):
        return [head + intrinsics.for_intrinsic(name.removeprefix("nvvm."), arguments, line)]
    if name.startswith(("memcpy", "memmove", "memset")):
        return block_access(head, name, arguments, line)
    if name.startswith(("masked.", "vp.")):
        raise Unsupported(f"the intrinsic llvm.{name}")
    return [match[0]]


def shift(match: re.Match[str], line: int) -> list[str]:
    """In PTX a shift by the width or more gives 0, and NVIDIA's maths library relies on that."""
    result, operation, bits, value, count = match.groups()
    return [
        f"  %shifted.{line} = {operation} i{bits} {value}, {count}",
        f"  %within.{line} = icmp ult i{bits} {count}, {bits}",
        f"  {result} = select i1 %within.{line}, i{bits} %shifted.{line}, i{bits} 0",
    ]


def instruction(text: str, line: int) -> list[str]:
    try:
        if match := ACCESS.fullmatch(text):
            return access(match[1], match[2], match[3], line)
        if match := CALL.fullmatch(text):
            return call(match, line)
        if match := SHIFT.fullmatch(text):
            return shift(match, line)
    except Unsupported as what:
        raise Unsupported(f"{what}, on line {line}") from None
    return [text]


def count(block: list[str]) -> int:
    """An estimate of the instructions that a GPU issues for these."""
    return sum(not FREE.search(text) for text in block)


def basic_block(block: list[str], first_line: int) -> list[str]:
    start = sum(" = phi " in text or " = alloca " in text for text in block)
    lines = block[:start]
    if count(block):
        lines.append(f"  call void @gpusim_enter_block(i32 {first_line}, i32 {count(block)})")
    for line, text in enumerate(block[start:], first_line + start):
        lines += instruction(text, line)
    return lines
