"""Draws files of results as one page of HTML, which needs no other file and no network."""

from __future__ import annotations

import argparse
import base64
import sys
from collections.abc import Iterable, Iterator
from html import escape
from pathlib import Path

from results import Entry, Estimate, InputError, Results, duration, figure, load

try:
    import plots
except ImportError as missing:
    sys.exit(
        f"tally-bench report: {missing} in {sys.executable}. Install matplotlib, or set "
        "TALLY_BENCH_PYTHON to a Python that has it."
    )

STYLE = """
body { font: 15px/1.4 sans-serif; max-width: 980px; margin: 2em auto; padding: 0 1em; color: #222 }
img { max-width: 100% } h3 { margin: 1.6em 0 0.2em } p { margin: 0.3em 0 }
table { border-collapse: collapse; font-size: 13px } summary { cursor: pointer; margin: 1em 0 }
td, th { padding: 2px 12px 2px 0; text-align: left; border-bottom: 1px solid #e4e4e4 }
.warning { color: #b00020; font-weight: bold }
"""
SWEEPS = {
    "elements": ("Cost against elements", "elements", "The sum of one column of doubles."),
    "blocks": ("Cost against blocks", "blocks", "The sum of one column, cut into blocks."),
    "reductions": ("Cost against reductions", "reductions", "In one plan, or in a pass each."),
    "transfer": ("Host and device", "doubles", "Copies each way, and a sum of host data."),
}
SPEEDUPS = {
    "speedup": ("Speed-up against threads", "One call, shared among threads."),
    "callers": ("Many callers", "Each thread of the application has a context of its own."),
}
WHOLE = "Whole reductions"
WHOLE_FAMILIES: tuple[str, ...] = ("beam", "mesh", "cfl", "integral", "dot", "sum")
WHOLE_FAMILIES += ("kinetic", "arithmetic", "bunching", "exp", "argmin")
CAVEATS = {
    "quick": "A quick run cuts most cases down to a size that fits a cache.",
    "tiny": "Tiny sizes check results: these times mean nothing.",
    "emu": "emu runs the GPU's kernels on the CPU: these are not GPU figures.",
}


def table(heading: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    lines = ["".join(f"<th>{escape(cell)}</th>" for cell in heading)]
    lines += ["".join(f"<td>{escape(str(cell))}</td>" for cell in row) for row in rows]
    return "<table>" + "\n".join(f"<tr>{line}</tr>" for line in lines if line) + "</table>"


def section(title: str, caption: str, drawing: plots.Drawing) -> str:
    data = base64.b64encode(plots.as_svg(drawing).encode()).decode()
    image = f'<img alt="{escape(title)}" src="data:image/svg+xml;base64,{data}">'
    return f"<h3>{escape(title)}</h3><p>{escape(caption)}</p>{image}"


def conditions(results: Results) -> Iterator[str]:
    context = {key: value for key, value in results.context.items() if value}
    shape = ", ".join(f"{key}: {context.get(key)}" for key in ("packages", "numa_nodes", "cores"))
    caches = ", ".join(f"L{c['level']} {c['size'] // 1024} KiB" for c in context.get("caches", []))
    facts = {
        "Build": f"{context['commit']}, by {context['compiler']}",
        "Run": f"{context['mode']}, on {context.get('host_name')} at {context.get('date')}",
        "Target": f"{context['target']} ({context.get('device', context.get('isa'))})",
        "Machine": f"{context.get('cpu')}; {shape.replace('numa_', 'NUMA ')}; {caches}",
    }
    yield table([], facts.items())
    warnings = [CAVEATS[key] for key in (context["mode"], context["target"]) if key in CAVEATS]
    warnings += [] if results.complete else ["The run did not finish."]
    if crowded := results.crowded_cases():
        warnings.append(f"Threads waited for a core in {', '.join(crowded)}.")
    failures = (problem for problem in results.problems if not problem.skipped)
    warnings += [f"{p.case}: {p.contender} failed: {p.message}" for p in failures]
    yield from (f'<p class="warning">{escape(text)}</p>' for text in dict.fromkeys(warnings))


def ratios_to_rivals(entry: Entry) -> dict[str, Estimate]:
    own = entry.contender != "tally"
    return {
        name: ratio
        for name, ratio in entry.ratios.items()
        if not name.startswith("yardstick")
        and (not name.startswith("tally") or (own and name == "tally"))
    }


def against_one_thread(entries: list[Entry], by_size: bool) -> dict[str, plots.Points]:
    chosen = [entry for entry in entries if "one-thread" in entry.ratios]
    curves = plots.group(chosen, lambda entry: entry.case.split("/")[1])
    return {
        name: [(e.elements if by_size else e.threads, e.ratios["one-thread"].inverse()) for e in on]
        for name, on in curves.items()
    }


def rank_sections(entries: list[Entry]) -> Iterator[str]:
    series = plots.group((e for e in entries if e.is_tally), lambda e: e.case.split("/")[1])
    for kind, title, caption, ideal in (
        ("weak", "Weak scaling", "beam46 and its merge, with equal work on each rank.", "flat"),
        ("strong", "Strong scaling", "The same particles, shared among the ranks.", "linear"),
        ("merge", "Cost of the merge", "With 100 particles on each rank.", "flat"),
    ):
        if kind in series:
            base = series[kind][0]
            scale = base.fields["ranks"] if ideal == "linear" else 1
            speeds = [e.seconds.inverse().times(scale * base.seconds.median) for e in series[kind]]
            points = [(e.fields["ranks"], speeds[n]) for n, e in enumerate(series[kind])]
            label = f"{duration(scale * base.seconds.median)} / time of a call"
            yield section(title, caption, plots.speedups({"tally": points}, "ranks", label, ideal))
    for entry in series.get("spread", []):
        yield section("Spread between ranks", "All at once, with no merge.", plots.spread(entry))


def family_sections(results: Results, family: str, entries: list[Entry]) -> Iterator[str]:
    own = [entry for entry in entries if entry.is_tally]
    curves = against_one_thread(own, by_size=family == "threads")
    whole = [entry for entry in entries if not entry.fields.get("cut_to_fit")]
    if family in SWEEPS and whole:
        title, x_label, caption = SWEEPS[family]
        yield section(title, caption, plots.sweep(results, whole, x_label))
    elif family in SPEEDUPS and curves:
        yield section(*SPEEDUPS[family], plots.speedups(curves, "threads", "speed-up", "linear"))
    elif family == "threads" and curves:
        drawing = plots.speedups(curves, "elements", "speed-up on two threads", "")
        yield section("When a second thread pays", "It should never cost.", drawing)
    elif family == "ranks":
        yield from rank_sections(entries)
    elif family != "latency" and any(map(ratios_to_rivals, own)):
        own = [entry for entry in own if ratios_to_rivals(entry)]
        drawing = plots.dots(results, own, ratios_to_rivals, "Tally's time / the rival's")
        yield section(family.capitalize(), "Left of the line, Tally is faster.", drawing)
    elif own:
        drawing = plots.dots(results, own, lambda e: {"tally": e.seconds}, "time of a call", "s")
        yield section(family.capitalize(), "", drawing)


def goals(results: Results) -> Iterator[str]:
    rows = [
        (goal.mean_of or e.case, results.where(e.threads), str(goal).replace("`", ""), *outcome)
        for e in results.entries
        for goal, *outcome in e.judgements
    ]
    if rows:
        met = sum(row[-1] == "met" for row in rows)
        yield f"<details><summary>Goals: {met} of {len(rows)} met</summary>"
        yield table(["Case", "On", "Goal", "Figure", "Verdict"], rows) + "</details>"


def figures(results: Results, entry: Entry) -> list[object]:
    def scaled(key: str, unit: float) -> str:
        value = entry.fields.get(key)
        return "" if value is None else figure(value / unit) if value else "0"

    return [
        entry.case,
        results.where(entry.threads),
        f"{entry.contender} {entry.fields.get('label', '')}",
        duration(entry.seconds.median),
        f"{duration(entry.seconds.low)} to {duration(entry.seconds.high)}",
        scaled("bytes_per_second", 1e9),
        scaled("share_of_floor", 1),
        scaled("allocs_per_iter", 1),
        scaled("max_bytes_used", 2**10),
        scaled("peak_resident_bytes", 2**20),
    ]


def family_of(entry: Entry) -> str:
    family = entry.case.split("/")[0]
    return WHOLE if family.startswith(WHOLE_FAMILIES) else family


def chapter(results: Results) -> Iterator[str]:
    yield f"<h2>{escape(results.path.name)}</h2>"
    yield from conditions(results)
    if drawing := plots.headline(results):
        yield section("What Tally replaces", "Lower is faster.", drawing)
    entries = [entry for entry in results.entries if not entry.contender.startswith("yardstick")]
    families = plots.group(entries, family_of)
    last = ["latency", *SWEEPS, *SPEEDUPS, "threads"]
    for family in sorted(families, key=lambda name: last.index(name) if name in last else -1):
        yield from family_sections(results, family, families[family])
    yield from goals(results)
    heading = ["Case", "On", "Contender", "Median", "95% interval", "GB/s", "Share of floor"]
    heading += ["Allocations", "Workspace, KiB", "Peak, MiB"]
    yield "<details><summary>All figures</summary>"
    yield table(heading, (figures(results, entry) for entry in entries)) + "</details>"


def page(files: list[Results]) -> str:
    head = f'<meta charset="utf-8"><title>tally-bench</title><style>{STYLE}</style>'
    intro = "<h1>tally-bench</h1><p>Points are medians, and bars their 95% intervals.</p>"
    body = "\n".join(part for results in files for part in chapter(results))
    return (
        f'<!DOCTYPE html>\n<html lang="en"><head>{head}</head><body>{intro}\n{body}</body></html>\n'
    )


def headline(results: Results) -> str:
    drawing = plots.headline(results)
    if not drawing:
        raise InputError(f"{results.path} has no one-thread run of the cases `baselines/`")
    return plots.as_svg(drawing, outlines=False)


def main() -> None:
    parser = argparse.ArgumentParser(prog="tally-bench report", description=__doc__)
    parser.add_argument("files", metavar="FILE", type=Path, nargs="+")
    parser.add_argument(
        "--output", metavar="HTML", type=Path, help="default: the first FILE, as .html"
    )
    parser.add_argument(
        "--headline", metavar="SVG", type=Path, help="write only the first plot, there"
    )
    options = parser.parse_args()
    files = [load(path) for path in options.files]
    output = options.headline or options.output or options.files[0].with_suffix(".html")
    if output.exists() and any(output.samefile(path) for path in options.files):
        raise InputError(f"{output} holds the results; choose another name for the output")
    output.write_text(headline(files[0]) if options.headline else page(files), encoding="utf-8")
    print(f"Wrote {output}")


if __name__ == "__main__":
    try:
        main()
    except (InputError, OSError) as error:
        sys.exit(f"tally-bench report: {error}")
