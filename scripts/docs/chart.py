#!/usr/bin/env python3
"""Draws docs/speed.svg from the table under "The host" in docs/performance.md."""

import argparse
import math
import re
import sys
from pathlib import Path

from svg import BLUE, GREY, ORANGE, PALE_GREY, PALE_ORANGE, Picture

DOCS = Path(__file__).resolve().parents[2] / "docs"
BASELINE = "oneTBB"
COLOURS = {
    "Yoke": BLUE,
    "ISPC, no FMA": ORANGE,
    "ISPC": PALE_ORANGE,
    "oneTBB, -ffast-math": GREY,
    BASELINE: PALE_GREY,
}


def read_times(page: str) -> dict[str, dict[str, float]]:
    """Each contender's time, by problem. A row with no time for Yoke is a summary."""
    table = re.search(r"(?m)^### The host\n(?:[^|#\n].*\n|\n)*((?:\|.*\n)+)", page)
    if not table:
        sys.exit('docs/performance.md has no table under "### The host".')
    header, _, *rows = (
        [cell.strip().replace("`", "") for cell in line.split("|")[1:-1]] for line in table[1].splitlines()
    )
    if set(header[1:]) != set(COLOURS):
        sys.exit(f"The table's columns are {header[1:]}. Give each a colour in {__file__}.")
    return {
        row[0]: {name: float(cell.split()[0]) for name, cell in zip(header[1:], row[1:], strict=True)}
        for row in rows
        if row[header.index("Yoke")]
    }


def draw(times: dict[str, dict[str, float]]) -> Picture:
    left, right, top, bottom, bar = 44, 804, 66, 266, 19
    title = "Speed on the CPU, as a multiple of a plain oneTBB loop's. Higher is faster."
    picture = Picture(title, right + 12, bottom + 30)
    picture.text(left, 24, title, font_weight="bold")
    picture.legend(left, 48, COLOURS)
    speeds = {problem: {name: row[BASELINE] / row[name] for name in COLOURS} for problem, row in times.items()}
    most = 2 * math.ceil(max(max(row.values()) for row in speeds.values()) / 2)
    scale = (bottom - top) / most
    for tick in range(0, most + 1, 2):
        picture.add("line", x1=left, x2=right, y1=bottom - tick * scale, y2=bottom - tick * scale)
        picture.text(left - 6, bottom - tick * scale + 4, f"{tick}×", text_anchor="end")
    for number, (problem, row) in enumerate(speeds.items()):
        middle = left + (number + 0.5) * (right - left) / len(speeds)
        picture.text(middle, bottom + 19, problem, text_anchor="middle")
        for place, (name, speed) in enumerate(row.items()):
            x, y = middle + (place - len(row) / 2) * bar, bottom - speed * scale
            picture.add("rect", x=x, y=y, width=bar - 2, height=bottom - y, fill=COLOURS[name])
            if name == "Yoke":
                picture.text(x + bar - 2, y - 4, f"{speed:.1f}", text_anchor="end", font_weight="bold", font_size=12)
    return picture


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if the chart is out of date")
    only_checks = parser.parse_args().check
    chart = str(draw(read_times((DOCS / "performance.md").read_text("utf-8"))))
    if not only_checks:
        (DOCS / "speed.svg").write_text(chart, "utf-8")
    elif (DOCS / "speed.svg").read_text("utf-8") != chart:
        sys.exit("docs/speed.svg is out of date. Run scripts/docs/chart.py.")


if __name__ == "__main__":
    main()
