#!/usr/bin/env python3
"""Draws docs/timeline.svg from some launches in a file that YOKE_TRACE wrote."""

import argparse
import json
from pathlib import Path
from typing import Any

from svg import BLUE, GREY, ORANGE, PALE_ORANGE, Picture

Event = dict[str, Any]


def slices_by_row(events: list[Event]) -> dict[str, list[Event]]:
    """A thread's track has both its launches and its chunks, which get a row each here."""
    tracks = {each["tid"]: each["args"]["name"] for each in events if each["name"] == "thread_name"}
    rows: dict[str, list[Event]] = {"launches": [], "host": []}
    for each in sorted((each for each in events if each["ph"] == "X"), key=lambda each: each["ts"]):
        row = tracks[each["tid"]]
        if row.startswith("thread"):
            row = "host" if each["name"] == "host chunk" else "launches"
        rows.setdefault(row, []).append(each)
    return rows


def draw(rows: dict[str, list[Event]], first: int, count: int) -> Picture:
    launches = rows["launches"][first : first + count]
    began, ended = launches[0]["ts"], launches[-1]["ts"] + launches[-1]["dur"]
    rows = {row: shown for row, slices in rows.items() if (shown := [at for at in slices if began <= at["ts"] < ended])}
    left, right, top, height = 150, 800, 14, 30
    picture = Picture(f"The timeline of {count} launches", right + 16, top + height * len(rows) + 28)
    for number, (row, slices) in enumerate(rows.items()):
        y = top + number * height
        colour = {"launches": GREY, "host": BLUE, "compute": ORANGE}.get(row.split()[-1], PALE_ORANGE)
        picture.text(left - 10, y + 15, row, text_anchor="end")
        picture.add("line", x1=left, x2=right, y1=y + 25, y2=y + 25)
        for each in slices:
            x, width = ((right - left) * time / (ended - began) for time in (each["ts"] - began, each["dur"]))
            picture.add("rect", x=left + x, y=y, width=max(width - 1, 1), height=20, fill=colour)
    picture.text(right, top + height * len(rows) + 14, "time →", text_anchor="end")
    return picture


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trace", type=Path)
    parser.add_argument("--first", type=int, default=350, help="the number of the first launch to draw")
    parser.add_argument("--count", type=int, default=5, help="how many to draw")
    given = parser.parse_args()
    picture = draw(slices_by_row(json.loads(given.trace.read_text("utf-8"))["traceEvents"]), given.first, given.count)
    (Path(__file__).resolve().parents[2] / "docs/timeline.svg").write_text(str(picture), "utf-8")


if __name__ == "__main__":
    main()
