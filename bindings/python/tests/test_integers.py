"""Random integer expressions against Python's integers: each gives the true value or is refused."""

import math
import os
import random

import numpy as np
import pytest
import tally

CASES = int(os.environ.get("TALLY_TEST_CASES", "300"))
TYPES = {"a": np.int64, "b": np.int64, "c": np.int64, "k": np.int32, "u": np.uint64}
FORMS = [
    *["({} + {})", "({} - {})", "({} * {})"] * 4,
    *["(-{})", "abs({})", "min({}, {})", "max({}, {})", "({} & 1023)", "({} % 1000)"],
    *["({} >> 7)", "({} << 9)", "({} & {})", "({} | {})", "choose({} < {}, {}, {})"],
    *["choose({} == {}, {}, {})", "choose({} >= {}, {}, {})", "({} % (({} & 65535) + 1))"],
    *["({} % -7)", "({} >> ({} & 63))", "({} << ({} & 63))"],
    *["({0} * {1} - {1} * {0} + {2})", "({0} * ({1} + 1) - {0} * {1})"],  # these cancel
]


def random_value(rng: random.Random, dtype: type) -> int:
    limits = np.iinfo(dtype)
    size = 1 << rng.choice([2, 20, 31, 32, 53, 62, 63, 64])
    value = rng.choice([size + rng.randint(-2, 2), rng.randrange(size)]) * rng.choice([1, -1])
    return max(int(limits.min), min(int(limits.max), value if limits.min else abs(value)))


def random_expression(rng: random.Random, depth: int) -> str:
    if depth == 0 or rng.random() < 0.2:
        return rng.choice([*TYPES, *TYPES, "3"])
    return rng.choice(FORMS).format(*(random_expression(rng, depth - 1) for _ in range(4)))


def attempt(text: str, columns: dict[str, np.ndarray]) -> "float | None":
    try:
        value = np.ravel(tally.reduce(text.replace("choose", "if"), columns)["r"]).tolist()[0]
    except OverflowError:
        return None
    return None if isinstance(value, float) and math.isnan(value) else value


@pytest.mark.parametrize(
    "use",
    [
        "r = max({})",
        "r = sum({})",
        "r = sum(1.0 * {})",
        "by index(0) into 1; r = max({})",
        "by index(0) into 1; r = sum(1.0 * {})",
        "of reductions",
    ],
)
def test_a_value_is_true_or_refused(use: str) -> None:
    rng = random.Random(use)
    answered = 0
    for _ in range(CASES):
        values = {name: random_value(rng, dtype) for name, dtype in TYPES.items()}
        expression = f"({random_expression(rng, 3)} + 0 * k)"
        true = eval(expression, {"choose": lambda c, x, y: x if c else y}, values)
        suffix = "0" if use == "of reductions" else ""
        columns = {name + suffix: np.array([values[name]], TYPES[name]) for name in TYPES}
        text = use.format(expression)
        if suffix:
            text = "".join(f"{name} = max({name}0); " for name in TYPES) + f"r = {expression}"
        got = attempt(text, columns)
        answered += got is not None
        wanted = pytest.approx(float(true), rel=1e-14) if isinstance(got, float) else true
        assert got is None or got == wanted, f"{text} for {values}"
    assert answered > CASES / 3
