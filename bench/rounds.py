"""Timing rivals in turn, on a machine whose speed drifts."""

import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any

ROUNDS = 5


def rested(run: Callable[[], Any]) -> Any:
    """Lets the threads of whatever ran before stop spinning."""
    time.sleep(0.3)
    return run()


def timed(run: Callable[[], Any], repeats: int = 1) -> Callable[[], float]:
    """Makes a function that returns the median seconds of some calls."""

    def once() -> float:
        start = time.perf_counter()
        run()
        return time.perf_counter() - start

    return lambda: statistics.median(once() for _ in range(repeats))


def print_race(title: str, rivals: Sequence[Callable[[], float]]) -> None:
    """Each returns its seconds, and Yoke is first. Prints median milliseconds, and each peer's time over Yoke's."""
    own, *peers = zip(*([rested(rival) for rival in rivals] for _ in range(ROUNDS)), strict=True)
    cells = [f"{1e3 * statistics.median(own):.1f}"]
    for times in peers:
        ratio = statistics.median(theirs / ours for theirs, ours in zip(times, own, strict=True))
        cells.append(f"{1e3 * statistics.median(times):.1f} ({ratio:.2f}×)")
    print(f"| {title} | {' | '.join(cells)} |", flush=True)
