"""Reads the code blocks of a Markdown page, and matches excerpts with their source."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

FENCE = re.compile(r"^[ \t]*(`{3,}|~{3,})(.*)$")
ELLIPSIS = re.compile(r"(\.\.\.|/\* \.\.\. \*/|(//|#|!) \.\.\.)")


class FaultError(Exception):
    """What is wrong with a block."""


@dataclass
class Block:
    place: str
    kind: str
    words: list[str]  # what follows the kind on the opening fence
    text: str
    output: str | None = None  # the `output` block that follows it

    def option(self, name: str) -> str | None:
        return next((w.partition("=")[2] for w in self.words if w.startswith(f"{name}=")), None)

    @property
    def source(self) -> str | None:
        return self.option("from")


def read_blocks(page: Path) -> list[Block]:
    blocks: list[Block] = []
    lines = enumerate(page.read_text().splitlines(), start=1)
    for number, line in lines:
        if not (fence := FENCE.match(line)):
            continue
        body = []
        for _, inner in lines:
            if inner.strip() == fence[1]:
                break
            body.append(inner + "\n")
        else:
            raise FaultError(f"{page}:{number}: the fence is never closed")
        kind, *words = fence[2].split() or [""]
        text = textwrap.dedent("".join(body))
        if kind == "output" and blocks and blocks[-1].output is None:
            blocks[-1].output = text
        else:
            blocks.append(Block(f"{page}:{number}", kind, words, text))
    return blocks


def significant_lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def match_excerpt(excerpt: str, source: str) -> None:
    """Each run of lines between ellipses must be in the source, after the run before it."""
    runs: list[list[str]] = [[]]
    for line in significant_lines(excerpt):
        if ELLIPSIS.fullmatch(line):
            runs.append([])
        else:
            runs[-1].append(line)
    rest = significant_lines(source)
    for run in filter(None, runs):
        start = next((i for i in range(len(rest)) if rest[i : i + len(run)] == run), None)
        if start is None:
            stray = next((line for line in run if line not in rest), None)
            raise FaultError(
                f"the file has no such line here: {stray}"
                if stray
                else f"the file has other lines among those that start at: {run[0]}"
            )
        rest = rest[start + len(run) :]
