"""Which names each part of a plan uses.

That decides which columns are fetched, so it is needed before the compiler has their types.
"""

import functools
from collections.abc import Callable, Collection, Iterable

from ._syntax import (
    DEFINITION,
    FUNCTION,
    KEY,
    NAME,
    REDUCTION,
    SUBSCRIPT,
    WORDS_FOR_ENDS,
    Item,
    is_bin,
    tree_of,
)


def _always(_: Item) -> bool:
    return True


def _is_no_reduction(item: Item) -> bool:
    return item.kind != REDUCTION


def _keeps_keys(item: Item) -> bool:
    """Whether it is a table if its operands are."""
    return item.kind != REDUCTION or item.text.lower() in ("at", "cumsum")


class Outline:
    """Items go by their numbers in `tree`. `selected` are the wanted outputs, or empty for all."""

    def __init__(self, text: str, selected: tuple[str, ...], elementwise: bool) -> None:
        self.tree = tree = tree_of(text)
        statements = [n for n, item in enumerate(tree) if item.kind >= DEFINITION]
        self.definitions = {tree[n].text: n for n in statements[::-1] if tree[n].kind == DEFINITION}
        self.headings = [n for n in statements if tree[n].kind != DEFINITION]  # `where` and keys
        self._opening: dict[int, list[int]] = {0: []}  # by group; 0 has those without braces
        for n in self.headings:
            self._opening.setdefault(tree[n].opens, []).append(n)
        self.group = [item.group for item in tree]
        for n in reversed(range(len(tree))):
            for child in tree[n].children:
                self.group[child] = self.group[child] or self.group[n]

        used = dict.fromkeys(item.text for item in tree if item.kind in (NAME, SUBSCRIPT))
        self.named = set(used)
        self.mentioned = [name for name in used if name not in self.definitions]

        outputs = selected or self._outputs(elementwise)
        roots = [self.definitions[name] for name in outputs if name in self.definitions]
        reached = self._with_headings(roots + self._opening[0])
        self.needed = self.names_in(reached) | set(outputs)
        self.reductions = sorted(n for n in reached if tree[n].kind == REDUCTION)
        functions = {tree[n].text.lower() for n in reached if tree[n].kind == FUNCTION}
        self.uses_bounds = not functions.isdisjoint(("lo", "hi"))
        self.uses_indices = self.uses_bounds or "index" in functions
        self.has_keys = any(tree[n].kind == KEY for n in self.headings)

    def reach(self, roots: Iterable[int], enters: Callable[[Item], bool] = _always) -> set[int]:
        """These items, and all that they use in turn through operands and definitions."""
        found = set(roots)
        waiting = list(found)
        while waiting:
            item = self.tree[waiting.pop()]
            new = {*item.children} if enters(item) else set()
            if item.kind in (NAME, SUBSCRIPT) and item.text in self.definitions:
                new.add(self.definitions[item.text])
            waiting += new - found
            found |= new
        return found

    def names_in(self, items: Iterable[int]) -> set[str]:
        return {self.tree[n].text for n in items if self.tree[n].kind in (NAME, SUBSCRIPT)}

    def reads(self, items: Iterable[int]) -> set[str]:
        """The names that their operands use for each element, and not inside another reduction."""
        operands = (child for n in items for child in self.tree[n].children)
        return self.names_in(self.reach(operands, _is_no_reduction))

    def groups_around(self, item: int) -> list[int]:
        """From the innermost to group 0."""
        groups = [self.group[item]]
        while groups[-1]:
            groups.append(self.group[self._opening[groups[-1]][0]])
        return groups

    def headings_of(self, groups: Iterable[int]) -> list[int]:
        return [n for group in groups for n in self._opening[group]]

    def may_reduce_cells(self, reduction: int) -> bool:
        """Whether it uses a value of a `by` group that it is not in. Else it runs over elements."""
        if len(self._opening) == 1:
            return False
        own = self.headings_of(self.groups_around(reduction))
        used = self.reach(self.tree[reduction].children, _keeps_keys)
        one_of_each_group = {self.group[n]: n for n in used}.values()
        headings = (h for n in one_of_each_group for h in self.headings_of(self.groups_around(n)))
        return any(self.tree[n].kind == KEY and n not in own for n in headings)

    def ndims_of_offsets(self, params: Iterable[str]) -> int:
        """The number of dimensions that offsets such as u[1, 0] imply, or 0 if there are none."""
        others = set(params)
        offsets = (item for item in self.tree if item.kind == SUBSCRIPT and item.text not in others)
        return next((len(item.operands) for item in offsets), 0)

    def _with_headings(self, roots: list[int]) -> set[int]:
        reached: set[int] = set()
        while roots:
            reached |= self.reach(roots)
            groups = {self.group[n] for n in reached}
            roots = [n for n in self.headings_of(groups) if n not in reached]
        return reached

    def _outputs(self, elementwise: bool) -> list[str]:
        """All that may be: what uses a reduction or stands in a group, and so may use a key."""
        users: dict[int, list[int]] = {}
        for n, item in enumerate(self.tree):
            named = self.definitions.get(item.text) if item.kind in (NAME, SUBSCRIPT) else None
            for used in item.children if named is None else (*item.children, named):
                users.setdefault(used, []).append(n)
        found = {
            n
            for n, item in enumerate(self.tree)
            if elementwise or item.kind == REDUCTION or item.group
        }
        waiting = list(found)
        while waiting:
            new = set(users.get(waiting.pop(), ())) - found
            found |= new
            waiting += new
        return [name for name, n in self.definitions.items() if n in found and name[0] != "_"]

    def counts(self, arrays: Collection[str]) -> tuple[set[str], list[int]]:
        """The names that decide how many cells a key has, given the parameters that are arrays.

        Also the keys' bins that take such an array of edges, and no count.
        """
        counts: list[int] = []
        uncounted: list[int] = []
        for key in (self.tree[n] for n in self.headings if self.tree[n].kind == KEY):
            counts += key.operands[1:]
            for n in () if key.operands[1:] else self.reach(key.operands, _is_no_reduction):
                if not is_bin(call := self.tree[n]):
                    continue
                listed = self.tree[call.operands[1]].text in arrays
                own = call.operands[2:3] if listed else call.operands[3:4]
                own = tuple(count for count in own if self.tree[count].text not in WORDS_FOR_ENDS)
                counts += own
                uncounted += [n] if listed and not own else []
        return self.names_in(self.reach(counts)) - self.definitions.keys(), uncounted


outline_of = functools.lru_cache(maxsize=256)(Outline)
