"""Takes apart the text of LLVM IR, as llvm-dis prints it."""

import re
from collections.abc import Iterator
from itertools import pairwise

SCALAR_BYTES = {"i1": 1, "i8": 1, "i16": 2, "i32": 4, "i64": 8, "float": 4, "double": 8, "ptr": 8}


class Unsupported(Exception):
    """The IR has something that the simulator does not model."""


def outside_brackets(text: str, wanted: str) -> Iterator[int]:
    """The positions of a character, other than those in brackets or strings."""
    depth = 0
    for match in re.finditer(r'"[^"]*"|[][(){}<>, ]', text):
        token = match[0]
        depth += (token in "[({<") - (token in "])}>")
        if depth == 0 and token == wanted:
            yield match.start()


def split_operands(text: str) -> list[str]:
    commas = [-1, *outside_brackets(text, ","), len(text)]
    return [text[a + 1 : b].strip() for a, b in pairwise(commas) if b > a + 1]


def leading_type(text: str) -> str:
    return text[: next(outside_brackets(text, " "), len(text))]


def bytes_of(type_name: str) -> int:
    if vector := re.fullmatch(r"<(\d+) x (\w+)>", type_name):
        return int(vector[1]) * bytes_of(vector[2])
    if type_name not in SCALAR_BYTES:
        raise Unsupported(f"an access to memory of type {type_name}")
    return SCALAR_BYTES[type_name]


def in_one_address_space(line: str) -> str:
    return re.sub(r" addrspace\(\d+\)", "", line).replace("addrspacecast", "bitcast")
