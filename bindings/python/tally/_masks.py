"""Leaves masked elements out, by making each mask a column and filtering on it in the text."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from . import _syntax
from ._device import Array
from ._errors import ArgumentError
from ._outline import Outline
from ._syntax import KEY, REDUCTION, Pieces

Block: TypeAlias = dict[str, Array]
MaskNames: TypeAlias = dict[str, str]  # for each masked column, the column that holds its mask
Masks: TypeAlias = frozenset[str]  # some of those

_PREFIX = "tally_mask_"
_NOTHING_MASKED = np.zeros((), bool)


def add_columns(blocks: Sequence[Block], masks: Sequence[Block]) -> MaskNames:
    """Adds each block's masks to its columns. Columns whose masks are equal share one."""
    distinct: dict[str, list[Array]] = {}
    names: MaskNames = {}
    for column in dict.fromkeys(column for own in masks for column in own):
        parts = [own.get(column, _NOTHING_MASKED) for own in masks]
        equal = (name for name, known in distinct.items() if all(map(np.array_equal, known, parts)))
        names[column] = next(equal, f"{_PREFIX}{len(distinct)}")
        distinct.setdefault(names[column], parts)
    for name, parts in distinct.items():
        for block, part in zip(blocks, parts, strict=True):
            block[name] = part
    return names


def column_for(name: str) -> str:
    """For a mask that no other column shares."""
    return f"{_PREFIX}of_{name.encode().hex()}"


def union(block: Block, masks: Iterable[str]) -> Array:
    """Where any of these masks is set, in the shape of the block."""
    found = np.zeros(np.broadcast_shapes(*{array.shape for array in block.values()}), bool)
    for name in masks:
        found |= block[name]
    return found


def _any_of(masks: Iterable[str]) -> str:
    return "(" + " or ".join(sorted(masks)) + ")"


def _masks_of(columns: Iterable[str], names: MaskNames) -> Masks:
    return frozenset(names[column] for column in columns if column in names)


def _is_masked_as_one(outline: Outline, outputs: Sequence[str]) -> bool:
    return len(outputs) <= 1 and not outline.reductions


def of_output(outline: Outline, outputs: Sequence[str], name: str, names: MaskNames) -> Masks:
    """The masks that apply to one of the outputs of a map."""
    if _is_masked_as_one(outline, outputs):
        return frozenset(names.values())
    return _masks_of(outline.reads([outline.definitions[name]]), names)


class Doubt(NamedTuple):
    """A reduction such as count(), which is right only if these choices mask the same elements."""

    spelling: str
    choices: set[Masks]

    def error(self, names: MaskNames) -> ArgumentError:
        return ArgumentError(
            f"{self.spelling} reads no column, and the columns are masked differently; say whose "
            f"elements are meant, as in count(isfinite({next(iter(names))}))"
        )


class Filtering:
    """Makes each reduction leave out the elements at which a column that it reads is masked.

    So do a `where` and a key, for all that they apply to. A reduction that reads none of `arrays`,
    such as count(), leaves out what the others in its group do. `compiles` tries a text.
    """

    def __init__(
        self, outline: Outline, names: MaskNames, arrays: set[str], compiles: Callable[[str], bool]
    ) -> None:
        self._outline, self._tree, self._names = outline, outline.tree, names
        self._arrays, self._compiles = arrays, compiles
        self._edits: dict[int, Pieces] = {}
        self.doubts: list[Doubt] = []
        self._of_groups: dict[int, set[str]] = {}  # the columns that each group's headings read
        for n in outline.headings:
            self._of_groups.setdefault(self._tree[n].opens, set()).update(outline.reads([n]))

    def _columns_of(self, groups: Iterable[int]) -> set[str]:
        return {name for group in groups for name in self._of_groups.get(group, ())} & self._arrays

    def _with_filter(self, reduction: int, masks: Iterable[str]) -> Pieces:
        item = self._tree[reduction]
        pieces = _syntax.pieces_of(self._tree, reduction)
        if item.filter < 0:
            return [*pieces[:-1], f"where not {_any_of(masks)})"]
        return [*pieces[:-2], "(", item.filter, f") and not {_any_of(masks)})"]

    def _reduces_cells(self, reduction: int) -> bool:
        """A reduction of a table's cells refuses a filter on the elements."""
        if self._tree[reduction].text.lower() == "cumsum":
            return True
        if not self._outline.may_reduce_cells(reduction):
            return False
        edit = self._with_filter(reduction, self._names.values())
        return not self._compiles(_syntax.edited(self._tree, {reduction: edit}))

    def _choices(self, group: int, reads: dict[int, set[str]]) -> set[Masks]:
        """What the reductions in a group, and in the groups within it, leave out."""
        if not self._outline.needed & self._arrays:
            return {frozenset([mask]) for mask in self._names.values()}
        choices = set()
        for reduction, own in reads.items():
            groups = self._outline.groups_around(reduction)
            inner = groups[: groups.index(group)] if group in groups else None
            if inner is not None and (columns := own | self._columns_of(inner)):
                choices.add(_masks_of(columns, self._names))
        return choices

    def _filter_reductions(self, reductions: list[int]) -> None:
        outline = self._outline
        reads = {n: outline.reads([n]) & self._arrays for n in reductions}
        in_headings = outline.reach(outline.headings)  # which may not apply to their reductions
        for n, columns in reads.items():
            around = () if n in in_headings else outline.groups_around(n)
            done = _masks_of(self._columns_of(around), self._names)
            own = [_masks_of(columns, self._names)]
            choices = {
                m - done for m in (own if columns else self._choices(outline.group[n], reads))
            }
            if len(choices) > 1:
                spelling = _syntax.text_of(self._tree, [n], {}).strip()
                self.doubts.append(Doubt(spelling, choices))
            if masks := min(choices, key=sorted, default=None):
                self._edits[n] = self._with_filter(n, masks)

    def _guard_payload(self, at: int, of_cells: set[int]) -> None:
        """Makes `at` give no value where it lands on a masked element."""
        position, value = self._tree[at].operands
        found = self._outline.reach([position], lambda item: item.kind != REDUCTION)
        masks = _masks_of(self._outline.reads([at]), self._names)
        if masks and not found & of_cells:
            self._edits[at] = [
                *("if(at(", position, f", {_any_of(masks)}), at(argmax(0 where 0), ", value),
                *("), at(", position, ",", value, "))"),
            ]

    def _filter_headings(self) -> dict[int, str]:
        """Returns the filters for keys, by their group. A masked key must not be checked."""
        of_keys = {}
        for n in self._outline.headings:
            item = self._tree[n]
            if item.kind == KEY:
                keys = [
                    k for k in self._outline.headings_of([item.opens]) if self._tree[k].kind == KEY
                ]
                if masks := _masks_of(self._outline.reads(keys), self._names):
                    of_keys[item.opens] = f"where not {_any_of(masks)}"
            elif masks := _masks_of(self._outline.reads([n]), self._names):
                self._edits[n] = ["(", item.operands[0], f") and not {_any_of(masks)}"]
        return of_keys

    def of_reductions(self) -> str:
        """The plan's new text."""
        ats = [n for n in self._outline.reductions if self._tree[n].text.lower() == "at"]
        others = [n for n in self._outline.reductions if n not in ats]
        of_cells = set(filter(self._reduces_cells, others))
        self._filter_reductions([n for n in others if n not in of_cells])
        for at in ats:
            self._guard_payload(at, of_cells)
        of_keys = self._filter_headings()
        line = of_keys.pop(0, "")
        return _syntax.edited(self._tree, self._edits, of_keys) + "\n" + line

    def of_elements(self, outputs: Sequence[str]) -> str:
        """The same for an elementwise plan, which also computes nothing from a masked element."""
        if _is_masked_as_one(self._outline, outputs):
            return f"{_syntax.edited(self._tree, {})}\nwhere not {_any_of({*self._names.values()})}"
        for name in outputs:
            if masks := of_output(self._outline, outputs, name, self._names):
                n = self._outline.definitions[name]
                self._edits[n] = [f"{name}=if({_any_of(masks)},0,", self._tree[n].operands[0], ")"]
        return self.of_reductions()
