# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Draws the backend workload over time, from results as results.json holds them."""

from typing import Iterator

from report import INK, OURS, THEIRS, Json, number, text

LEFT, WIDTH, HEIGHT, GAP = 60, 800, 150, 56
ADAPTIVE, FIXED = "kpool-adaptive", "#d1701a"
PANELS = (("Busy workers", "places", "busy"), ("Tasks a second", "best", "rate"))


def series(entry: Json, what: str) -> list[tuple[int, float]]:
    """Of the repetition that had the median result: a median at each time would hide the trials."""
    scores = entry["metrics"]["percent_of_best"]["samples"]
    run = scores.index(sorted(scores)[len(scores) // 2])
    return [(int(name.partition("@")[2]), spread["samples"][run])
            for name, spread in entry["metrics"].items() if name.startswith(f"{what}@")]


def panel(title: str, lines: list[tuple[list[tuple[int, float]], str]]) -> Iterator[str]:
    step = lines[0][0][1][0]
    length = lines[0][0][-1][0] + step
    top = max(value for points, _ in lines for _, value in points)
    marks = sorted({0, *(value for _, value in lines[0][0])})

    yield text(0, -10, title, ' font-weight="bold"')
    yield f'<path d="M0 0v{HEIGHT}h{WIDTH}" fill="none" stroke="{INK}"/>'
    for mark in marks:
        yield text(-6, HEIGHT * (1 - mark / top) + 4, number(mark), ' text-anchor="end"')
    for ms in range(0, length + 1, 1000):
        yield text(WIDTH * ms / length, HEIGHT + 15, f"{ms // 1000} s", ' text-anchor="middle"')
    for points, style in lines:
        path = "".join(f"V{HEIGHT * (1 - value / top):.0f}H{WIDTH * (ms + step) / length:.0f}"
                       for ms, value in points)
        yield f'<path d="M0 {HEIGHT}{path}" fill="none" {style}/>'


def chart(results: Json) -> Iterator[str]:
    entries = {name: entry for name, entry in results["workloads"].get("backend", {}).items()
               if "metrics" in entry}
    score = {name: entry["metrics"]["percent_of_best"]["median"] for name, entry in entries.items()}
    fixed = max((name for name in entries if name.startswith("kpool-fixed")), key=score.__getitem__,
                default=None)
    if ADAPTIVE not in entries or not fixed:
        return

    height = len(PANELS) * (HEIGHT + GAP) + 40
    yield (f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + WIDTH + 30}" '
           f'height="{height}" font-family="sans-serif" font-size="12" fill="{INK}">')
    yield "<title>Adaptive growth behind a back end whose capacity changes</title>"
    yield '<rect width="100%" height="100%" fill="white"/>'
    for row, (title, ideal, real) in enumerate(PANELS):
        yield f'<g transform="translate({LEFT} {30 + row * (HEIGHT + GAP)})">'
        yield from panel(title, [
            (series(entries[ADAPTIVE], ideal), f'stroke="{THEIRS}" stroke-width="5"'),
            (series(entries[fixed], real), f'stroke="{FIXED}" stroke-width="1.5"'),
            (series(entries[ADAPTIVE], real), f'stroke="{OURS}" stroke-width="1.5"')])
        yield "</g>"
    for x, colour, words in (
            (0, THEIRS, "what the back end can serve"),
            (240, OURS, f"growth=adaptive: {score[ADAPTIVE]:.0f}% of that"),
            (480, FIXED, f"the best fixed size, {fixed.rpartition('-')[2]}: {score[fixed]:.0f}%")):
        yield f'<path d="M{LEFT + x} {height - 20}h20" stroke="{colour}" stroke-width="4"/>'
        yield text(LEFT + x + 26, height - 16, words)
    yield "</svg>"
