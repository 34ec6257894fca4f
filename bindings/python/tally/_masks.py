"""Leaves masked elements out, by making each mask a column and filtering on it in the text."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np

from ._device import Array
from ._errors import ArgumentError
from ._outline import Call, Outline, edited

Block: TypeAlias = dict[str, Array]
MaskNames: TypeAlias = dict[str, str]  # for each masked column, the column that holds its mask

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


def of_result(blocks: Block | list[Block]) -> Array:
    """Where any column is masked, in the shape of all blocks together."""

    def of_block(block: Block) -> Array:
        union = np.zeros(np.broadcast_shapes(*{array.shape for array in block.values()}), bool)
        for name, array in block.items():
            if name.startswith(_PREFIX):
                union |= array
        return union

    return (
        of_block(blocks) if isinstance(blocks, dict) else np.concatenate([*map(of_block, blocks)])
    )


def _any_of(masks: Iterable[str]) -> str:
    return "(" + " or ".join(sorted(masks)) + ")"


def _masks_of(columns: Iterable[str], names: MaskNames) -> frozenset[str]:
    return frozenset(names[column] for column in columns if column in names)


def filter_elements(text: str, names: MaskNames) -> str:
    """For an elementwise plan: excludes the elements at which any column is masked."""
    return f"{text}\nwhere not {_any_of(set(names.values()))}"


def _add_filter(call: Call, masks: frozenset[str]) -> list[tuple[int, int, str]]:
    if not call.filter:
        return [(call.closing, call.closing, f" where not {_any_of(masks)}")]
    return [
        (call.filter, call.filter, " ("),
        (call.closing, call.closing, f") and not {_any_of(masks)}"),
    ]


def _guard_payloads(text: str, selected: tuple[str, ...], names: MaskNames) -> str:
    """Makes `at` give no value where it lands on a masked element."""
    outline = Outline(text, selected, False)
    edits = []
    for call in outline.reductions:
        if call.function != "at":
            continue
        used = (use[0] for use in outline.uses if call.comma < use.start() < call.closing)
        if masks := _masks_of(outline.expand(used), names):
            position, value = (
                text[call.opening + 1 : call.comma],
                text[call.comma + 1 : call.closing],
            )
            guarded = (
                f"if(at({position}, {_any_of(masks)}), at(argmax(0 where 0), {value}), "
                f"at({position}, {value}))"
            )
            edits.append((call.start, call.closing + 1, guarded))
    return edited(text, edits)


def filter_reductions(
    text: str, selected: tuple[str, ...], names: MaskNames, arrays: set[str]
) -> str:
    """Each reduction leaves out the elements at which a column that it reads is masked.

    One that reads none of `arrays`, such as count(), leaves out what all the others do.
    """
    outline = Outline(text, selected, False)
    shared = _masks_of(outline.shared, names)
    calls = [call for call in outline.reductions if call.function != "at"]
    reads = [outline.expand(call.names) & arrays for call in calls]
    choices = {_masks_of(columns, names) - shared for columns in reads if columns}
    if not outline.needed & arrays:
        choices = {frozenset([mask]) for mask in names.values()}

    edits = []
    for call, columns in zip(calls, reads, strict=True):
        if not columns and len(choices) > 1:
            raise ArgumentError(
                f"{text[call.start : call.closing + 1]} reads no column, and the columns are "
                "masked differently; say whose elements are meant, as in "
                f"count(isfinite({next(iter(names))}))"
            )
        masks = _masks_of(columns, names) - shared if columns else next(iter(choices), frozenset())
        edits += _add_filter(call, masks) if masks else []
    text = _guard_payloads(edited(text, edits), selected, names)
    return f"{text}\nwhere not {_any_of(shared)}" if shared else text
