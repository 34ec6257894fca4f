"""Writes the plans of random_plans.h, and a C loop for each: random_plans.py OUTPUT.

The plans are a fixed function of the seed, so any change to what this draws needs new names for
their cases. Only Random.random is used, since no other method is the same in every Python.
"""

from __future__ import annotations

import json
import math
import operator
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from string import Template
from typing import NamedTuple, TypeVar

SEED = 1
PLANS, FEWEST_OPERATIONS, MOST_OPERATIONS = 16, 5, 40
LOWS = (-1.0, 0.25, -1.0, -1.0, 0.25, -1.0)  # each column is uniform from here up to 1
PARAMS = (0.511, 1.7, 2.25)
CONSTANTS = (0.5, 1.5, 2.0, 3.0, 0.125)
SAMPLES, TRIES = 64, 20
Item = TypeVar("Item")


class Operation(NamedTuple):
    weight: int
    arity: int
    text: str
    c: str
    apply: Callable[..., float]


# fmt: off
ADD = Operation(24, 2, "{0} + {1}", "{0} + {1}", operator.add)
SUB = Operation(14, 2, "{0} - {1}", "{0} - {1}", operator.sub)
MUL = Operation(30, 2, "{0} * {1}", "{0} * {1}", operator.mul)
DIV = Operation(6, 2, "{0} / {1}", "{0} / {1}", operator.truediv)
SQUARE = Operation(7, 1, "{0}^2", "{0} * {0}", lambda a: a * a)
SQRT = Operation(4, 1, "sqrt({0})", "sqrt({0})", math.sqrt)
ABS = Operation(3, 1, "abs({0})", "fabs({0})", abs)
MIN = Operation(2, 2, "min({0}, {1})", "{0} < {1} ? {0} : {1}", min)
MAX = Operation(2, 2, "max({0}, {1})", "{0} > {1} ? {0} : {1}", max)
IF = Operation(3, 4, "if({2} < {3}, {0}, {1})", "{2} < {3} ? {0} : {1}",
               lambda a, b, c, d: a if c < d else b)
# fmt: on
BAG = [op for op in (ADD, SUB, MUL, DIV, SQUARE, SQRT, ABS, MIN, MAX, IF) for _ in range(op.weight)]

# The identity of each, and its update in C.
REDUCTIONS = {
    "sum": ("0", "{0} + {1}"),
    "min": ("INFINITY", "{1} < {0} ? {1} : {0}"),
    "max": ("-INFINITY", "{1} > {0} ? {1} : {0}"),
}
# Each output has partial results in lanes, since Clang does not vectorise a `min` clause.
LOOP = Template("""\
BENCH_INLINE void step$number(const void *const *in, const double *params, int64_t first,
                              int length, double r[restrict][LANES]) {
  (void)params;
#pragma omp simd
  for (int l = 0; l < length; l++) {
    $body
  }
}

static void loop$number(int64_t count, const void *const *in, void *const *out) {
  double params[$nparams], r[$noutputs][LANES];
  for (int p = 0; p < $nparams; p++) params[p] = bench_random_params[p].real;
  __asm__("" : : "r"(params) : "memory"); /* as if they were given at run time */
  for (int l = 0; l < LANES; l++) { $starts }
  int64_t first = 0;
  for (; first + LANES <= count; first += LANES) step$number(in, params, first, LANES, r);
  step$number(in, params, first, (int)(count - first), r);
  for (int l = 1; l < LANES; l++) { $merges }
  for (int o = 0; o < $noutputs; o++) *(double *)out[o] = r[o][0];
}
""")


@dataclass(eq=False)
class Value:
    """Its name is the same in the plan and in C. Every value lies in [low, high]."""

    name: str
    low: float
    high: float
    samples: list[float]

    def quantile(self, share: float) -> Value:
        """A constant that about this share of the values lie below."""
        return uniform(float(f"{sorted(self.samples)[int(share * SAMPLES)]:.3g}"))


def uniform(number: float, name: str = "") -> Value:
    return Value(name or repr(number), number, number, [number] * SAMPLES)


def bounds(op: Operation, operands: list[Value]) -> tuple[float, float] | None:
    """None if the operation could fail, would do nothing, or could give a huge value."""
    a, b = operands[0], operands[:2][-1]
    if (op is DIV and b.low < 0.05) or (op is SQRT and a.low < 0) or (op is ABS and a.low >= 0):
        return None
    if op in (MIN, MAX) and (a.high <= b.low or b.high <= a.low):
        return None
    if op is IF:
        ends = [a.low, a.high, b.low, b.high]
    elif op.arity == 1:
        ends = [op.apply(x) for x in (a.low, a.high, min(max(0, a.low), a.high))]
    else:
        ends = [op.apply(x, y) for x in (a.low, a.high) for y in (b.low, b.high)]
    return (min(ends), max(ends)) if max(map(abs, ends)) < 1e3 else None


class Plan:
    """Draws operations until there are enough, and only as many values unread as it has outputs."""

    def __init__(self, random: Random, operations: int) -> None:
        self.random = random
        self.noutputs = 1 + self.below(min(4, operations // 4))
        self.ncolumns = 2 + self.below(min(5, operations // 2))
        self.values = [
            Value(f"x{c}", low, 1, [low + (1 - low) * random.random() for _ in range(SAMPLES)])
            for c, low in enumerate(LOWS[: self.ncolumns])
        ]
        self.unread = list(self.values)
        self.lines: list[str] = []
        self.statements: list[str] = []
        self.drawn: set[str] = set()
        has_filter = random.random() < 0.4
        self.operations = int(has_filter)
        while self.operations < operations:
            # With one try, an operation that few operands suit would be too rare.
            op = self.choose(BAG)
            for _ in range(TRIES):
                if self.try_operation(op, operations - self.operations):
                    break
        self.condition = ""
        if has_filter:
            tested = self.choose(self.values)
            self.condition = f"{tested.name} < {tested.quantile(0.75).name}"
        self.reductions = [self.choose(("sum",) * 4 + ("min", "max")) for _ in self.unread]

    def below(self, end: int) -> int:
        return int(self.random.random() * end)

    def choose(self, items: Sequence[Item]) -> Item:
        return items[self.below(len(items))]

    def operand(self, may_be_uniform: bool) -> Value:
        """Mostly a value that nothing reads yet. Any other is a shared subexpression."""
        draw = self.random.random()
        if may_be_uniform and draw < 0.2:
            return uniform(self.choose(CONSTANTS))
        if may_be_uniform and draw < 0.35:
            number = self.below(len(PARAMS))
            return uniform(PARAMS[number], f"p{number}")
        return self.choose(self.unread if self.random.random() < 0.6 else self.values)

    def try_operation(self, op: Operation, left: int) -> bool:
        uniform_at = 0 if op is DIV else 1
        operands = [self.operand(i == uniform_at) for i in range(min(op.arity, 3))]
        if op is IF:
            operands.append(operands[2].quantile(0.5))
        elif self.random.random() < 0.3:
            operands.reverse()
        names = [operand.name for operand in operands]
        key = f"{op.text} {sorted(names)}"
        cost = 2 if op is IF else 1
        unread = [value for value in self.unread if value not in operands]
        # Each operation that is left can join two unread values into one.
        can_finish = cost <= left and abs(len(unread) + 1 - self.noutputs) <= left - cost
        interval = bounds(op, operands)
        repeats = key in self.drawn or (op.arity > 1 and names[0] == names[1])
        if not interval or not can_finish or repeats:
            return False
        samples = [op.apply(*row) for row in zip(*(v.samples for v in operands))]  # noqa: B905
        if len(set(samples)) < SAMPLES // 4 or any(samples == v.samples for v in self.values):
            return False
        value = Value(f"t{len(self.lines)}", *interval, samples)
        self.lines.append(f"{value.name} = {op.text.format(*names)}")
        self.statements.append(f"const double {value.name} = {op.c.format(*names)};")
        self.drawn.add(key)
        self.values.append(value)
        self.unread = [*unread, value]
        self.operations += cost
        return True

    def text(self) -> str:
        where = [f"where {self.condition}"] if self.condition else []
        outputs = [
            f"r{r} = {self.reductions[r]}({value.name})" for r, value in enumerate(self.unread)
        ]
        return "\n".join(self.lines + where + outputs)

    def loop(self, number: int) -> str:
        inputs = [f"x{c} = ((const double *)in[{c}])[first + l]" for c in range(self.ncolumns)]
        inputs += [
            f"p{p} = params[{p}]"
            for p in range(len(PARAMS))
            if any(f"p{p}" in line for line in self.lines)
        ]
        body = [f"const double {text};" for text in inputs] + self.statements
        starts, merges = [], []
        for r, value in enumerate(self.unread):
            identity, update = REDUCTIONS[self.reductions[r]]
            term = f"{self.condition} ? {value.name} : {identity}" if self.condition else value.name
            body.append(f"const double v{r} = {term}, old{r} = r[{r}][l];")
            body.append(f"r[{r}][l] = {update.format(f'old{r}', f'v{r}')};")
            starts.append(f"r[{r}][l] = {identity};")
            merges.append(f"r[{r}][0] = {update.format(f'r[{r}][0]', f'r[{r}][l]')};")
        return LOOP.substitute(
            number=number,
            nparams=len(PARAMS),
            noutputs=self.noutputs,
            body="\n    ".join(body),
            starts=" ".join(starts),
            merges=" ".join(merges),
        )


def source() -> str:
    random = Random(SEED)
    step = (MOST_OPERATIONS - FEWEST_OPERATIONS) / (PLANS - 1)
    plans = [Plan(random, round(FEWEST_OPERATIONS + n * step)) for n in range(PLANS)]
    params = ", ".join(f"{{{p}}}" for p in PARAMS)
    rows = [
        f"  {{{json.dumps(p.text())}, loop{n}, {p.operations}, {p.ncolumns}, {p.noutputs}}},"
        for n, p in enumerate(plans)
    ]
    return "\n".join(
        [
            "/* Written by random_plans.py. */",
            '#include "cases/random_plans.h"\n',
            "enum { LANES = 16 };",
            f"const int bench_nrandom_plans = {PLANS}, bench_nrandom_params = {len(PARAMS)};",
            f"const double bench_random_lows[] = {{{', '.join(map(str, LOWS))}}};",
            f"const tally_value bench_random_params[] = {{{params}}};\n",
            *(plan.loop(n) for n, plan in enumerate(plans)),
            "const bench_random_plan bench_random_plans[] = {",
            *rows,
            "};\n",
        ]
    )


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(source())
