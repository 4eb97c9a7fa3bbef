# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Turns results, as results.json holds them, into verdicts, a table and a chart."""

from html import escape
from typing import Any, Iterator

from plan import HIGHER_IS_BETTER, TARGETS, UNITS, WORKLOADS
from workload import Target, Workload

Json = dict[str, Any]

COUNTS = ("switches", "syscalls", "allocations", "allocated_bytes")
CHARTED = ("empty-1", "empty-4", "fib", "fan-out", "round-trip", "event-loop", "latency",
           "blocking", "vm-empty", "vm-nop-32")
PANEL_WIDTH, LABEL_WIDTH, BAR_WIDTH, LINE = 440, 125, 250, 18
OURS, THEIRS, INK = "#1f6feb", "#9aa4af", "#24292f"


def number(value: float) -> str:
    if value and abs(value) < 0.001:
        return "<0.001"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def spreads(results: Json, workload: str, metric: str) -> dict[str, Json]:
    entries = results["workloads"].get(workload, {})
    return {name: entry["metrics"][metric] for name, entry in entries.items()
            if metric in entry.get("metrics", {})}


def judge(results: Json, target: Target) -> Json | None:
    medians = {name: spread["median"]
               for name, spread in spreads(results, target.workload, target.metric).items()}
    rivals = [name for name in target.theirs if name in medians]
    if target.ours not in medians or (target.theirs and not rivals):
        return None

    value, rival, met = medians[target.ours], None, None
    if rivals:
        best = max if target.metric in HIGHER_IS_BETTER else min
        rival = best(rivals, key=lambda name: medians[name])
        value /= medians[rival]
    if target.least is not None:
        met = value >= target.least
    elif target.most is not None:
        met = value <= target.most
    return {"workload": target.workload, "metric": target.metric, "ours": target.ours,
            "theirs": rival, "value": value, "least": target.least, "most": target.most,
            "met": met}


def verdicts(results: Json) -> list[Json]:
    return [verdict for target in TARGETS if (verdict := judge(results, target))]


def aligned(rows: list[list[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows)]
    for row in rows:
        yield "  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip()


def cell(spread: Json | None) -> str:
    if not spread:
        return "-"
    if spread["min"] == spread["max"]:
        return number(spread["median"])
    return f"{number(spread['median'])} ({number(spread['min'])}..{number(spread['max'])})"


def workload_table(workload: Workload, entries: Json) -> Iterator[str]:
    measured = {name: entry for name, entry in entries.items() if "metrics" in entry}
    counts = [count for count in COUNTS
              if any(count in entry["metrics"] for entry in measured.values())]
    metrics = [*workload.metrics, *counts]

    yield f"\n{workload.name}: {workload.title}"
    yield from aligned([["", *(UNITS[metric] for metric in metrics)]] + [
        [name, *(cell(entry["metrics"].get(metric)) for metric in metrics)]
        for name, entry in measured.items()])
    for name, entry in entries.items():
        for problem in ("cannot", "failed"):
            if problem in entry:
                yield f"  {name} {problem}: {entry[problem]}"


def verdict_row(verdict: Json) -> list[str]:
    ratio = verdict["ours"] + (f" / {verdict['theirs']}" if verdict["theirs"] else "")
    bounds = [f"at {side} {verdict[side]:g}" for side in ("least", "most")
              if verdict[side] is not None]
    return [verdict["workload"], UNITS[verdict["metric"]], ratio, number(verdict["value"]),
            "".join(bounds), {True: "met", False: "MISSED", None: ""}[verdict["met"]]]


def table(results: Json) -> Iterator[str]:
    yield from (f"{key}: {value}" for key, value in results["setup"].items())
    yield "Cells are: median (least..most). Counts are for one task, from an untimed run."
    for workload in WORKLOADS:
        if workload.name in results["workloads"]:
            yield from workload_table(workload, results["workloads"][workload.name])
    for name, output in results["scripts"].items():
        yield f"\n{name}.sh\n{output}"
    if results["targets"]:
        yield "\nTargets"
        yield from aligned([verdict_row(verdict) for verdict in results["targets"]])


def text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{style}>{escape(words)}</text>'


def panel(workload: Workload, bars: dict[str, Json]) -> Iterator[str]:
    metric = workload.metrics[0]
    higher = metric in HIGHER_IS_BETTER
    # One wild repetition must not flatten the bars, so the scale is that of the medians.
    scale = BAR_WIDTH / 1.1 / max(spread["median"] for spread in bars.values())

    yield text(0, 0, workload.title, ' font-weight="bold"')
    yield text(0, 15, f"{UNITS[metric]}; {'higher' if higher else 'lower'} is better")
    ranked = sorted(bars, key=lambda name: bars[name]["median"], reverse=higher)
    for line, name in enumerate(ranked, 2):
        y = line * LINE
        median, low, high = (min(bars[name][key] * scale, BAR_WIDTH)
                             for key in ("median", "min", "max"))
        yield text(LABEL_WIDTH - 6, y, name, ' text-anchor="end"')
        yield (f'<rect x="{LABEL_WIDTH}" y="{y - 11}" width="{median:.1f}" height="14" '
               f'fill="{OURS if name.startswith("kpool") else THEIRS}"/>')
        yield f'<path d="M{LABEL_WIDTH + low:.1f} {y - 4}h{high - low:.1f}" stroke="{INK}"/>'
        yield text(LABEL_WIDTH + high + 5, y, number(bars[name]["median"]))


def chart(results: Json) -> Iterator[str]:
    panels = [(workload, bars) for workload in WORKLOADS if workload.name in CHARTED
              if (bars := spreads(results, workload.name, workload.metrics[0]))]
    setup, body, y = results["setup"], [], 28

    for first in range(0, len(panels), 2):
        pair = panels[first:first + 2]
        for column, (workload, bars) in enumerate(pair):
            body += [f'<g transform="translate({16 + column * PANEL_WIDTH} {y})">',
                     *panel(workload, bars), "</g>"]
        y += (max(len(bars) for _, bars in pair) + 3) * LINE

    yield (f'<svg xmlns="http://www.w3.org/2000/svg" width="{2 * PANEL_WIDTH + 16}" '
           f'height="{y + 14}" font-family="sans-serif" font-size="12" fill="{INK}">')
    yield "<title>kpool and its peers</title>"
    yield '<rect width="100%" height="100%" fill="white"/>'
    yield from body
    yield text(16, y, f"Bars are medians of {setup['repetitions']} runs; lines span the least to "
               f"the most. {setup['cpus']} CPUs, {setup['processor']}.")
    yield "</svg>"
