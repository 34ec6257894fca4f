"""Draws results. Every axis that shows a time or a ratio is logarithmic, and every point has its
95% interval."""

from __future__ import annotations

import io
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import matplotlib
from matplotlib import ticker
from matplotlib.figure import Figure
from results import Entry, Estimate, Results, figure

matplotlib.rcParams.update(
    {
        "font.size": 9,
        "axes.titlesize": 10,
        "axes.grid": True,
        "axes.axisbelow": True,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "grid.color": "#e4e4e4",
        "legend.frameon": False,
        "figure.constrained_layout.use": True,
        "svg.hashsalt": "tally",
    }
)

WIDTH = 10  # inches
TALLY, FLOOR, OTHER = "#0072b2", "#555555", "#e69f00"
COLOURS = {"tally": TALLY, "floor": FLOOR, "copy": FLOOR}
PALETTE = ["#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#8c564b", "#7f3fbf", "#999933"]
MARKERS = "sD^vP<>X"
HEADLINE_NAMES = {
    "floor": "Only reading the data",
    "tally": "Tally",
    "amrex-simd": "AMReX ParticleReduceSIMD",
    "amrex": "AMReX ParticleReduce",
    "clause": "OpenMP reduction clause",
    "passes": "One SIMD pass per reduction",
    "switch": "A switch per element",
}

Axes = Any
Drawing = Any
Points = list[tuple[float, Estimate]]


def as_svg(drawing: Figure, outlines: bool = True) -> str:
    """Letters as outlines need no font, and make the file several times as large."""
    text = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "path" if outlines else "none"}):
        drawing.savefig(text, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Type"]))
    return text.getvalue()


def panels(count: int, height: float, width: float = WIDTH, **shared: bool) -> tuple[Figure, Any]:
    drawing = Figure(figsize=(width, height))
    return drawing, drawing.subplots(1, count, squeeze=False, **shared)[0]


def group(entries: Iterable[Entry], key: Callable[[Entry], Any]) -> dict[Any, list[Entry]]:
    groups = defaultdict(list)
    for entry in entries:
        groups[key(entry)].append(entry)
    return groups


def errors(values: Iterable[Estimate]) -> list[list[float]]:
    pairs = [(max(v.median - v.low, 0), max(v.high - v.median, 0)) for v in values]
    return [[below for below, _ in pairs], [above for _, above in pairs]]


def label_log_axis(axis: Axes, unit: str = "") -> None:
    """Plain numbers, at 2 and 5 too where the range is short."""
    low, high = axis.get_view_interval()
    steps = (1,) if high / low > 300 else (1, 2, 5) if high / low > 6 else (1, 1.5, 2, 3, 4, 5, 7)
    axis.set_major_locator(ticker.LogLocator(subs=steps, numticks=12))
    axis.set_major_formatter(ticker.EngFormatter(unit) if unit else ticker.FuncFormatter(plain))
    axis.set_minor_formatter(ticker.NullFormatter())


def plain(value: float, _: object = None) -> str:
    return (
        f"{value / 1e6:g}M"
        if value >= 1e6
        else f"{value / 1e3:g}k"
        if value >= 1e4
        else f"{value:g}"
    )


def style(name: str, names: list[str]) -> dict[str, Any]:
    """Rivals take the palette in turn."""
    number = [other for other in names if other not in COLOURS or other == name].index(name)
    if name in COLOURS:
        return {"color": COLOURS[name], "marker": "o", "markersize": 4}
    marker = MARKERS[number % len(MARKERS)]
    return {"color": PALETTE[number % len(PALETTE)], "marker": marker, "markersize": 4}


def draw_curves(axes: Axes, curves: dict[str, Points], x_label: str, unit: str = "") -> None:
    for name, points in curves.items():
        places, values = (
            [place for place, _ in sorted(points)],
            [value for _, value in sorted(points)],
        )
        medians = [value.median for value in values]
        look = style(name, list(curves))
        axes.errorbar(places, medians, errors(values), label=name, capsize=2, linewidth=1, **look)
    axes.set(xscale="log", yscale="log", xlabel=x_label)
    low, high = axes.get_ylim()
    if high / low < 2:
        axes.set_ylim(low / 1.3, high * 1.3)
    label_log_axis(axes.xaxis)
    label_log_axis(axes.yaxis, unit)
    axes.legend()


def headline(results: Results) -> Figure | None:
    """beam46 on one thread, in cache and out of it."""
    chosen = (e for e in results.entries if e.case.startswith("baselines/") and e.threads == 1)
    cases = group((e for e in chosen if e.contender in HEADLINE_NAMES), lambda e: e.elements)
    if not cases:
        return None
    names = [n for n in HEADLINE_NAMES if any(e.contender == n for c in cases.values() for e in c)]
    drawing, row = panels(len(cases), 1.1 + 0.24 * len(names), 7.5, sharex=True, sharey=True)
    for number, (elements, entries) in enumerate(sorted(cases.items())):
        axes = row[number]
        for entry in entries:
            time, place = entry.seconds.times(1e9 / elements), names.index(entry.contender)
            colour = COLOURS.get(entry.contender, OTHER)
            axes.errorbar(time.median, place, xerr=errors([time]), fmt="o", color=colour, capsize=2)
            axes.text(time.high * 1.2, place, figure(time.median), va="center")
        axes.set(xscale="log", title=f"{elements:,} particles", xlabel="ns per particle")
        axes.set_yticks(range(len(names)), [HEADLINE_NAMES[name] for name in names])
        axes.grid(axis="y", visible=False)
    low, high = row[0].get_xlim()
    row[0].set(xlim=(low / 1.2, high * 2), ylim=(len(names) - 0.4, -0.6))
    label_log_axis(row[0].xaxis)
    drawing.suptitle(
        f"46 beam reductions on one thread of {results.context.get('cpu', 'a CPU')}", size=10
    )
    return drawing


def by_threads(results: Results, entries: list[Entry]) -> Iterator[tuple[str, list[Entry]]]:
    """The fewest threads and the most."""
    groups = group(entries, lambda entry: entry.threads)
    for threads in sorted({min(groups), max(groups)}):
        yield results.where(threads), groups[threads]


def sweep(results: Results, entries: list[Entry], x_label: str) -> Figure:
    """The time against the number at the end of the case's name."""
    per_element = x_label == "blocks"  # their total is the same only in a full run
    groups = list(by_threads(results, entries))
    drawing, row = panels(len(groups), 3.2, sharey=True)
    for number, (title, chosen) in enumerate(groups):
        curves = {
            name: [
                (
                    float(e.case.rsplit("/")[-1]),
                    e.seconds.times(1 / e.elements if per_element else 1),
                )
                for e in points
            ]
            for name, points in sorted(group(chosen, lambda entry: entry.contender).items())
        }
        draw_curves(row[number], curves, x_label, "s")
        row[number].set_title(title)
    row[0].set_ylabel("time per element" if per_element else "time of a call")
    return drawing


def speedups(curves: dict[str, Points], x_label: str, y_label: str, ideal: str) -> Figure:
    """`ideal` is "linear", "flat" or nothing."""
    drawing, (axes,) = panels(1, 3.2, 0.6 * WIDTH)
    places = sorted({place for points in curves.values() for place, _ in points})
    heights = places if ideal == "linear" else [1.0] * len(places)
    axes.plot(places, heights, "--", color="#aaaaaa", label="ideal" if ideal else None)
    draw_curves(axes, curves, x_label)
    if ideal:
        axes.set_xticks(places)
        axes.set_xticks([], minor=True)
    axes.set_ylabel(y_label)
    return drawing


def dots(
    results: Results,
    entries: list[Entry],
    values: Callable[[Entry], dict[str, Estimate]],
    x_label: str,
    unit: str = "",
) -> Figure:
    """A row for each case, with a point for each of its values."""
    rows = list(dict.fromkeys(row_name(results, entry) for entry in entries))
    names = list(dict.fromkeys(name for entry in entries for name in values(entry)))
    groups = list(by_threads(results, entries))
    drawing, row = panels(
        len(groups), 1.1 + 0.2 * max(len(rows), len(names)), sharex=True, sharey=True
    )
    for number, (title, chosen) in enumerate(groups):
        axes = row[number]
        for name in names:
            points = {
                rows.index(row_name(results, e)): values(e)[name]
                for e in chosen
                if name in values(e)
            }
            medians, bars = [v.median for v in points.values()], errors(points.values())
            axes.errorbar(
                medians,
                list(points),
                xerr=bars,
                linestyle="none",
                label=name,
                capsize=2,
                **style(name, names),
            )
        if not unit:
            axes.axvline(1, color="black", linewidth=0.8)
        axes.set(xscale="log", title=title, xlabel=x_label)
    low, high = row[0].get_xlim()
    row[0].set(xlim=(low / 1.2, high * 1.2), ylim=(len(rows) - 0.4, -0.6))
    row[0].set_yticks(range(len(rows)), rows)
    label_log_axis(row[0].xaxis, unit)
    row[-1].legend(loc="upper left", bbox_to_anchor=(1, 1))
    return drawing


def row_name(results: Results, entry: Entry) -> str:
    name = entry.case if entry.contender == "tally" else f"{entry.case} ({entry.contender})"
    cut = entry.fields.get("cut_to_fit") or results.context["mode"] in ("quick", "tiny")
    return f"{name} at {entry.elements:,}" if cut else name


def spread(entry: Entry) -> Figure:
    """Each rank's time, coloured by its node."""
    drawing, (axes,) = panels(1, 3)
    ranks = entry.fields["spread"]
    hosts = list(dict.fromkeys(rank["host"] for rank in ranks))
    times = [Estimate(*rank["time"]).times(1e-9) for rank in ranks]
    for host in hosts:
        own = {n: times[n] for n, rank in enumerate(ranks) if rank["host"] == host}
        medians = [time.median for time in own.values()]
        axes.errorbar(
            list(own),
            medians,
            errors(own.values()),
            linestyle="none",
            capsize=2,
            **style(host, hosts),
        )
    slowest = max(range(len(ranks)), key=lambda number: times[number].median)
    axes.set(
        yscale="log",
        xlabel="rank",
        ylabel="time of a call",
        title=f"The slowest is rank {slowest}, on {ranks[slowest]['host']}",
    )
    low, high = axes.get_ylim()
    axes.set_ylim(low / 1.5, high * 1.5)
    axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    label_log_axis(axes.yaxis, "s")
    return drawing
