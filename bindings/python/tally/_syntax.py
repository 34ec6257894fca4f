"""A plan's syntax tree, which the library's parser makes, and the way back from it to text."""

import functools
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeAlias

from . import _native
from ._errors import ArgumentError

# As tally_outline_kind.
NUMBER, NAME, SUBSCRIPT, OPERATOR, LIST, FUNCTION, REDUCTION, DEFINITION, WHERE, KEY = range(10)

WORDS_FOR_ENDS = ("half_open", "clamp", "overflow", "wrap")

_MOST_PIECES = 2**21  # more than the longest text has

# Text, among which each number stands for the text of that item.
Pieces: TypeAlias = list[str | int]


class Item(NamedTuple):
    """An expression or a statement, as tally_outline_item."""

    kind: int
    text: str
    line: int
    column: int
    enclosed: int
    operands: tuple[int, ...]
    filter: int
    group: int
    opens: int

    @property
    def children(self) -> tuple[int, ...]:
        return self.operands if self.filter < 0 else (*self.operands, self.filter)


Tree: TypeAlias = list[Item]


def is_bin(item: Item) -> bool:
    return (
        item.kind == FUNCTION and item.text.lower() in ("bin", "logbin") and len(item.operands) > 1
    )


@functools.lru_cache(maxsize=256)
def tree_of(text: str) -> Tree:
    """With functions and presets expanded.

    The private names of presets are made spellable. The word that ends a bin counts as a number.
    """
    tree = [
        item._replace(text="_tally" + item.text.replace(":", "_")) if ":" in item.text else item
        for item in map(Item._make, _native.outline(text))
    ]
    for last in [item.operands[-1] for item in tree if is_bin(item) and len(item.operands) % 2]:
        if tree[last].kind == NAME and tree[last].text in WORDS_FOR_ENDS:
            tree[last] = tree[last]._replace(kind=NUMBER)
    return tree


def is_name(key: object) -> bool:
    """Whether a plan can spell it."""
    spelt = isinstance(key, str) and re.fullmatch(r"[A-Za-z_]\w*", key, re.ASCII)
    return bool(spelt) and str(key).lower() not in ("and", "or", "not")


def _listed(tree: Tree, call: Item) -> Pieces:
    pieces: Pieces = []
    for number in call.operands:
        # Only a function's argument may bring a literal weight, so it must not look like one.
        literal = call.kind == REDUCTION and tree[number].kind == NUMBER and tree[number].enclosed
        pieces += [",", "1*", number] if literal else [",", number]
    return pieces[1:]


def _operation(tree: Tree, item: Item) -> Pieces:
    pieces: Pieces = []
    for number in item.operands:
        # a < b < c has become an `and`, and !a a `not`, which both bind more loosely.
        own = tree[number]
        loosened = own.kind == OPERATOR and own.text in ("and", "not") and own.text != item.text
        pieces += [item.text, "(", number, ")"] if loosened else [item.text, number]
    return pieces if len(item.operands) == 1 else pieces[1:]


def _list(tree: Tree, item: Item) -> Pieces:
    backwards: Pieces = ["]", item.operands[-1]]
    while len(item.operands) > 1:
        item = tree[item.operands[0]]
        backwards += [",", item.operands[-1]]
    return ["[", *reversed(backwards)]


def pieces_of(tree: Tree, number: int) -> Pieces:
    """An item's own text. That of a statement lacks `where` or `by`."""
    item = tree[number]
    if item.kind in (FUNCTION, REDUCTION):
        where: Pieces = [] if item.filter < 0 else ["where", item.filter]
        return [item.text, "(", *_listed(tree, item), *where, ")"]
    if item.kind == SUBSCRIPT:
        return [item.text, "[", *_listed(tree, item), "]"]
    if item.kind in (OPERATOR, LIST):
        return _operation(tree, item) if item.kind == OPERATOR else _list(tree, item)
    if item.kind == DEFINITION:
        return [item.text, "=", item.operands[0]]
    if len(item.operands) == 2:
        return [item.operands[0], "into", item.operands[1]]
    return list(item.operands) or [item.text]


def _statements(tree: Tree, around: Mapping[int, str]) -> Iterator[str | int]:
    opened: list[int] = []
    line = 1
    statements = [n for n, item in enumerate(tree) if item.kind >= DEFINITION]
    joined = False  # to the key before
    for number in statements:
        item = tree[number]
        while opened and opened[-1] != item.group:
            yield "}}" if opened.pop() in around else "}"
        if not joined:
            yield ";" + "\n" * (item.line - line)
            line = max(line, item.line)
            if item.opens in around:
                yield around[item.opens] + "{"
            yield {DEFINITION: "", WHERE: "where", KEY: "by"}[item.kind]
        yield number
        after = tree[number + 1] if number != statements[-1] else None
        joined = after is not None and item.kind == after.kind == KEY and item.opens == after.opens
        if joined or item.opens:
            yield "," if joined else "{"
            opened += [] if joined else [item.opens]
    yield "".join("}}" if group in around else "}" for group in opened)


def text_of(tree: Tree, pieces: Pieces, edits: Mapping[int, Pieces]) -> str:
    """Each item is replaced by its edit, if it has one. Where it can, it keeps its column."""
    written: list[str] = [""]
    line, column = 1, 1
    waiting = pieces[::-1]
    while waiting:
        piece = waiting.pop()
        if isinstance(piece, int):
            item = tree[piece]
            own = edits.get(piece) or pieces_of(tree, piece)
            waiting += [")", *own[::-1], "("] if item.enclosed else own[::-1]
            placed = item.kind in (NUMBER, NAME, FUNCTION, REDUCTION) and item.line == line
            piece = " " * (item.column - column - item.enclosed) if placed else ""
        elif re.fullmatch(r"[\w.]\w", written[-1][-1:] + piece[:1]):
            piece = " " + piece
        if piece:
            written.append(piece)
            line += piece.count("\n")
            column = 1 if piece.endswith("\n") else column + len(piece)
        if len(written) > _MOST_PIECES:
            raise ArgumentError(
                "the plan's functions are nested too deeply for masked or bool columns; name the "
                "values of the inner calls"
            )
    return "".join(written)


def edited(tree: Tree, edits: Mapping[int, Pieces], around: Mapping[int, str] | None = None) -> str:
    """The whole plan, with each statement on its own line as before.

    `around` has, for some groups, the heading of a new group to put them in.
    """
    return text_of(tree, list(_statements(tree, around or {})), edits).removeprefix(";")
