"""Which names each part of a plan's text uses.

That decides which columns are fetched, so it is needed before the compiler has their types. Any
text has an outline: finding mistakes is left to the compiler.
"""

import functools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

REDUCTIONS = frozenset(
    {"sum", "prod", "min", "max", "count", "any", "all", "mean", "var", "std", "cov"}
    | {"corr", "moment", "skew", "kurtosis"}
    | {"norm", "rms", "argmin", "argmax", "at"}
)
_WORD_OPERATORS = frozenset({"and", "or", "not"})
_INFIXES = frozenset({*"+-*/%^<>=&|,", "==", "!=", "<=", ">=", "and", "or"})

_NAME = r"[A-Za-z_]\w*"
_TOKEN = re.compile(
    rf"(?P<comment>#[^\r\n]*)|(?P<name>{_NAME})|(?P<number>[\d.][\w.]*)|(?P<end>[;\r\n])"
    r"|(?P<symbol>[=!<>]=|[!-~])",
    re.ASCII,
)


@dataclass
class Call:
    """A parenthesis, with the function before it. The numbers are offsets into the text."""

    function: str  # in lower case; empty if the parenthesis only groups
    start: int
    opening: int
    closing: int = 0
    comma: int = 0  # the first one, if any
    filter: int = 0  # just after its `where`, if any
    names: set[str] = field(default_factory=set)
    subscript: "Subscript | None" = None  # if it is the square brackets of one

    @property
    def reduces(self) -> bool:
        per_element = self.function in ("min", "max") and self.comma
        return self.function in REDUCTIONS and not per_element


@dataclass
class Subscript:
    """Square brackets after a name."""

    name: re.Match[str]
    end: int = 0  # the offset after them
    count: int = 1  # of what stands between them


@dataclass
class Statement:
    defines: str | None  # None for a `where` or `by` line
    uses: list[re.Match[str]] = field(default_factory=list)  # of columns, parameters, definitions
    reductions: list[Call] = field(default_factory=list)
    subscripts: list[Subscript] = field(default_factory=list)


def is_name(key: object) -> bool:
    """Whether a plan can spell it."""
    spelt = isinstance(key, str) and re.fullmatch(_NAME, key, re.ASCII)
    return bool(spelt) and str(key).lower() not in _WORD_OPERATORS


def _ends_operand(token: re.Match[str]) -> bool:
    return token.lastgroup == "number" or token[0] in (")", "]") or is_name(token[0])


def _split(text: str) -> Iterator[list[re.Match[str]]]:
    """The tokens of each statement. One goes on inside parentheses, and beside an operator."""
    tokens: list[re.Match[str]] = []
    depth = 0
    ended = False
    for token in _TOKEN.finditer(text):
        if token.lastgroup in ("comment", "end") and token[0] != ";":
            ended = bool(tokens) and depth <= 0 and _ends_operand(tokens[-1])
            continue
        if tokens and (token[0] == ";" or (ended and token[0].lower() not in _INFIXES)):
            yield tokens
            tokens, depth = [], 0
        ended = False
        if token[0] != ";":
            depth += (token[0] in ("(", "[")) - (token[0] in (")", "]"))
            tokens.append(token)
    if tokens:
        yield tokens


def end_of_definitions(text: str) -> int:
    """The offset of the first statement that is not a definition, or else of the last."""
    statements = list(_split(text))
    for tokens in statements:
        if tokens is statements[-1] or len(tokens) < 2 or tokens[1][0] != "=":
            return 0 if tokens is statements[0] else tokens[0].start()
    return 0


def _read_statement(tokens: list[re.Match[str]]) -> Statement:
    words = [token[0].lower() for token in tokens] + [""]
    statement = Statement(tokens[0][0] if words[1] == "=" else None)
    calls = [Call("", 0, 0)]  # those that are open, after one for the statement itself
    first = 1 if words[1] == "=" or words[0] in ("where", "by") else 0
    for n in range(first, len(tokens)):
        token, word, call = tokens[n], words[n], calls[-1]
        follows_operand = n > first and _ends_operand(tokens[n - 1])
        if word == "(":
            head = tokens[n - 1] if follows_operand else token
            calls.append(Call(words[n - 1] if follows_operand else "", head.start(), token.start()))
        elif word == "[":
            subscript = Subscript(tokens[n - 1]) if follows_operand else None
            calls.append(Call("", token.start(), token.start(), subscript=subscript))
            statement.subscripts += [subscript] if subscript else []
        elif word in (")", "]") and len(calls) > 1:
            if call.subscript:
                call.subscript.end = token.end()
            calls.pop().closing = token.start()
            calls[-1].names |= call.names
            statement.reductions += [call] if call.reduces else []
        elif word == ",":
            call.comma = call.comma or token.start()
            if call.subscript:
                call.subscript.count += 1
        elif word == "where" and (
            follows_operand or (call.function == "count" and words[n - 1] == "(")
        ):
            call.filter = call.filter or token.end()
        elif is_name(word) and words[n + 1] != "(" and not (word == "into" and follows_operand):
            statement.uses.append(token)
            call.names.add(token[0])
    return statement


class Outline:
    """`selected` are the outputs that are wanted, or empty for all."""

    def __init__(self, text: str, selected: tuple[str, ...], elementwise: bool) -> None:
        statements = [_read_statement(tokens) for tokens in _split(text)]
        self.uses = [use for statement in statements for use in statement.uses]
        self.subscripts = [one for statement in statements for one in statement.subscripts]
        self.definitions = {s.defines: s for s in statements if s.defines}
        # In the order of the text, without those that it defines.
        self.mentioned = [
            name for name in dict.fromkeys(u[0] for u in self.uses) if name not in self.definitions
        ]
        # What the `where` and `by` lines need, which every output therefore does.
        self.shared = self.expand(u[0] for s in statements if not s.defines for u in s.uses)
        outputs = selected or self._outputs(elementwise)
        self.needed = self.shared | self.expand(outputs)
        self.reductions = [
            call
            for statement in statements
            if statement.defines in self.needed
            for call in statement.reductions
        ]

    def expand(self, names: Iterable[str]) -> set[str]:
        """These names, and all that their definitions use in turn."""
        found = set(names)
        waiting = list(found)
        while waiting:
            if definition := self.definitions.get(waiting.pop()):
                new = {use[0] for use in definition.uses} - found
                found |= new
                waiting += new
        return found

    def ndims_of_offsets(self, params: Iterable[str]) -> int:
        """The number of dimensions that offsets such as u[1, 0] imply, or 0 if there are none."""
        others = set(params)
        return next((min(s.count, 8) for s in self.subscripts if s.name[0] not in others), 0)

    def _outputs(self, elementwise: bool) -> list[str]:
        users: dict[str, list[str]] = {}
        for name, definition in self.definitions.items():
            for use in definition.uses:
                users.setdefault(use[0], []).append(name)
        waiting = [name for name, s in self.definitions.items() if elementwise or s.reductions]
        found = set(waiting)
        while waiting:
            new = set(users.get(waiting.pop(), ())) - found
            found |= new
            waiting += new
        return [name for name in found if not name.startswith("_")]


outline_of = functools.lru_cache(maxsize=256)(Outline)


def edited(text: str, edits: Iterable[tuple[int, int, str]]) -> str:
    """The text with each span from start to end replaced. The spans must not overlap."""
    pieces, done = [], 0
    for start, end, replacement in sorted(edits):
        pieces += [text[done:start], replacement]
        done = end
    return "".join(pieces) + text[done:]
