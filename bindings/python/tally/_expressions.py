"""Makes an elementwise plan of a bare expression, and takes the plan's errors back to it."""

import functools
import re
from typing import NamedTuple

from . import _outline, _programs
from ._errors import PlanError


class Form(NamedTuple):
    opening: str  # the line before the expression, which a line with ")" follows
    outputs: tuple[str, ...]


VALUE = Form("tally_value = (", ("tally_value",))
TRUTH = Form("tally_value = 0 != (", ("tally_value",))
CONDITION = Form("where (", ())


def _refuse_unopened(code: str) -> None:
    depth = 0
    for parenthesis in re.finditer(r"[()]", code):
        depth += 1 if parenthesis[0] == "(" else -1
        if depth < 0:
            lines = code[: parenthesis.end()].split("\n")
            line, column = len(lines), len(lines[-1])
            raise PlanError(f"line {line}, column {column}: this ')' has no '('", line, column)


@functools.lru_cache(maxsize=256)
def enclose(form: Form, expression: str) -> str:
    """The definitions before the expression keep their places, and it moves down two lines."""
    code = _programs.without_comments(expression).removeprefix("\ufeff").rstrip("; \t\r\n")
    _refuse_unopened(code)
    start = _outline.end_of_definitions(code)
    indent = " " * (start - code.rfind("\n", 0, start) - 1)
    return f"{code[:start]}\n{form.opening}\n{indent}{code[start:]}\n)"


def relocated(error: PlanError, form: Form, text: str) -> PlanError:
    """The error with its places in the caller's expression, and not in the plan around it."""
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

    if not error.line:
        return error
    about_the_form = (
        rf", or '\)' for the '\(' at line {opening}, column \d+|; did you mean 'tally_\w+'\?"
    )
    message = re.sub(about_the_form, "", str(error))
    if error.line == len(lines):
        message = message.replace("found ')'", "found the end")
    message = re.sub(r"line (\d+), column (\d+)", reword, message)
    return PlanError(message, *place(error.line, error.column))
