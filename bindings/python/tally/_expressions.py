"""Makes an elementwise plan of a bare expression, and takes the plan's errors back to it."""

import functools
import re
from typing import NamedTuple

from . import _programs, _syntax
from ._errors import PlanError


class Form(NamedTuple):
    opening: str  # the line before the expression, which a line with ")" follows
    outputs: tuple[str, ...]


VALUE = Form("tally_value = (", ("tally_value",))
TRUTH = Form("tally_value = 0 != (", ("tally_value",))
CONDITION = Form("where (", ())
DEFINITIONS = Form("", ())  # no expression at all


def _refuse_unopened(code: str) -> None:
    depth = 0
    for parenthesis in re.finditer(r"[()]", code):
        depth += 1 if parenthesis[0] == "(" else -1
        if depth < 0:
            lines = code[: parenthesis.end()].split("\n")
            line, column = len(lines), len(lines[-1])
            raise PlanError(f"line {line}, column {column}: this ')' has no '('", line, column)


def _offset(code: str, line: int, column: int) -> int:
    starts = [0, *(found.end() for found in re.finditer(r"\r\n?|\n", code))]
    return starts[line - 1] + column - 1


def _last_statement(code: str) -> _syntax.Item | PlanError | None:
    try:
        tree = _syntax.tree_of(code)
    except PlanError as error:
        return error
    return tree[-1] if tree else None


@functools.lru_cache(maxsize=256)
def is_definitions(text: str) -> bool:
    """Whether it ends in a definition, and not in an expression."""
    last = _last_statement(text)
    return isinstance(last, _syntax.Item) and last.kind == _syntax.DEFINITION


def _start_of_expression(code: str) -> int:
    """The parser takes the expression for a statement, and so stops at its first or second word.

    It may instead accept one such as `by - bx`, which is then the last statement.
    """
    stop = _last_statement(code)
    if stop is None or (isinstance(stop, _syntax.Item) and stop.kind == _syntax.DEFINITION):
        return 0
    end = _offset(code, stop.line, stop.column)
    ends = [found.end() for found in re.finditer(r"[;}\r\n]", code[:end])]
    valid = (at for at in reversed(ends) if not isinstance(_last_statement(code[:at]), PlanError))
    start = next(valid, 0)
    if isinstance(stop, PlanError) and re.match(r"[^;]*?(?<![=!<>])=(?!=)", code[start:end]):
        raise stop  # which is a mistake in a definition
    return start


@functools.lru_cache(maxsize=256)
def enclose(form: Form, expression: str) -> str:
    """The definitions before the expression keep their places, and it moves down two lines."""
    if form is DEFINITIONS:
        return expression
    code = _programs.without_comments(expression).removeprefix("\ufeff").rstrip("; \t\r\n")
    _refuse_unopened(code)
    start = _start_of_expression(code)
    indent = " " * (start - code.rfind("\n", 0, start) - 1)
    return f"{code[:start]}\n{form.opening}\n{indent}{code[start:]}\n)"


def relocated(error: PlanError, form: Form, text: str) -> PlanError:
    """The error with its places in the caller's expression, and not in the plan around it."""
    if form is DEFINITIONS or not error.line:
        return error
    lines = text.split("\n")
    opening = lines.index(form.opening) + 1

    def place(line: int, column: int) -> tuple[int, int]:
        if line >= len(lines):
            return len(lines) - 3, len(lines[-2]) + 1
        if line == opening:
            return line - 1, len(lines[line - 2]) + 1
        return (line - 2 if line > opening else line), column

    def reword(match: re.Match[str]) -> str:
        return "line {}, column {}".format(*place(int(match[1]), int(match[2])))

    about_the_form = (
        rf", or '\)' for the '\(' at line {opening}, column \d+|; did you mean 'tally_\w+'\?"
    )
    message = re.sub(about_the_form, "", str(error))
    if error.line == len(lines):
        message = message.replace("found ')'", "found the end")
    message = re.sub(r"line (\d+), column (\d+)", reword, message)
    return PlanError(message, *place(error.line, error.column))
