"""Reads the files that `tally-bench --json` writes. docs/benchmarks.md defines their format."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

NEWEST_FORMAT = 1


class InputError(Exception):
    """Its text is a whole message for the user."""


class Estimate(NamedTuple):
    """A median and its 95% interval."""

    median: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{figure(self.median)} ({figure(self.low)}-{figure(self.high)})"

    def times(self, factor: float) -> Estimate:
        return Estimate(self.median * factor, self.low * factor, self.high * factor)

    def inverse(self) -> Estimate:
        return Estimate(1 / self.median, 1 / self.high, 1 / self.low)

    def over(self, other: Estimate) -> Estimate:
        return Estimate(self.median / other.median, self.low / other.high, self.high / other.low)


class Goal(NamedTuple):
    subject: str
    measure: str
    rival: str
    bound: float
    mean_of: str = ""  # the family of cases whose geometric mean is judged

    def __str__(self) -> str:
        if self.mean_of:
            return f"{self._replace(mean_of='')}, in the geometric mean"
        if self.measure == "microseconds":
            return f"Time at most {self.bound:g} us"
        subject = "" if self.subject == "tally" else f" of `{self.subject}`"
        if self.measure == "speed":
            return f"Speed{subject} / `{self.rival}` at least {self.bound:g}"
        return f"Time{subject} / `{self.rival}` at most {self.bound:g}"


class Judgement(NamedTuple):
    goal: Goal
    value: Estimate
    verdict: str


@dataclass
class Entry:
    """One contender in one trial."""

    case: str
    contender: str
    threads: int
    seconds: Estimate
    elements: int
    ratios: dict[str, Estimate]  # of its time to the others'; only Tally's entries have them
    judgements: list[Judgement]
    fields: dict[str, Any]  # all that the file says

    @property
    def is_tally(self) -> bool:
        return "time_ratios" in self.fields


class Problem(NamedTuple):
    case: str
    contender: str
    threads: int
    message: str
    skipped: bool


@dataclass
class Results:
    path: Path
    context: dict[str, Any]
    entries: list[Entry]
    problems: list[Problem]
    complete: bool

    @property
    def on_cpu(self) -> bool:
        return bool(self.context["target"] == "cpu")

    def where(self, threads: int) -> str:
        if not self.on_cpu:
            return str(self.context["target"])
        return "1 thread" if threads == 1 else f"{threads} threads"

    def crowded_cases(self) -> list[str]:
        """Those whose threads waited for a core."""
        return list(dict.fromkeys(e.case for e in self.entries if e.fields.get("crowded")))

    def compiler(self) -> str:
        name, _, version = self.context["compiler"].partition(" ")
        return f"{'GCC' if name == 'GNU' else name} {version.split('.')[0]}"


def figure(value: float) -> str:
    """About three digits, and no exponent."""
    if value < 0.1:
        return f"{value:.3f}" if value >= 0.001 else f"{value:.6f}"
    return f"{value:.2f}" if value < 10 else f"{value:.1f}" if value < 100 else f"{value:.0f}"


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("us", 1e-6)):
        if seconds >= size:
            return f"{figure(seconds / size)} {unit}"
    return f"{figure(seconds * 1e9)} ns"


def positive(numbers: list[float]) -> Estimate:
    if not all(0 < number < float("inf") for number in numbers):
        raise ValueError(f"{numbers} cannot be times or their ratios")
    return Estimate(*numbers)


def read_judgement(fields: dict[str, Any]) -> Judgement:
    goal = Goal(fields["subject"], fields["measure"], fields["rival"], float(fields["bound"]))
    goal = goal._replace(mean_of=fields.get("mean_of", ""))
    return Judgement(goal, Estimate(*map(float, fields["value"])), fields["verdict"])


def read_entry(fields: dict[str, Any]) -> Entry:
    return Entry(
        fields["case"],
        fields["contender"],
        int(fields["threads"]),
        positive([fields[key] for key in ("real_time", "time_low", "time_high")]).times(1e-9),
        int(fields["elements"]),
        {name: positive(ratio) for name, ratio in fields.get("time_ratios", {}).items()},
        [read_judgement(goal) for goal in fields.get("goals", [])],
        fields,
    )


def read_document(path: Path, document: dict[str, Any]) -> Results:
    context = document["context"]
    if context["tally_format"] > NEWEST_FORMAT:
        raise InputError(f"{path} has format {context['tally_format']}: use a newer tally-bench")
    for key in ("target", "compiler", "commit", "mode"):
        context[key] = str(context[key])
    results = Results(path, context, [], [], bool(document["complete"]))
    for fields in document["benchmarks"]:
        message = fields.get("error_message") or fields.get("skip_message")
        if message:
            place = fields["case"], fields["contender"], fields["threads"]
            results.problems.append(Problem(*place, message, "skip_message" in fields))
        else:
            results.entries.append(read_entry(fields))
    return results


def load(path: Path) -> Results:
    try:
        return read_document(path, json.loads(path.read_bytes()))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is not a file of tally-bench's results: {error!r}") from error
