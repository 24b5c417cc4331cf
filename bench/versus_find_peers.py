"""Times the search library beside OpenCV's matchTemplate. Its argument is the built find_calls module."""

import ctypes
import sys
from functools import partial
from importlib.resources import files
from typing import Any

import cv2
import numpy as np

from rounds import print_race, timed

SIDE = 32
LEFT, TOP = 1203, 611
yoke = ctypes.CDLL(sys.argv[1])
yoke.make_scene.restype = ctypes.c_void_p
random = np.random.default_rng(1)


def photograph() -> Any:
    """One of scikit-learn's samples, enlarged."""
    return cv2.resize(cv2.imread(str(files("sklearn.datasets.images") / "china.jpg")), (1920, 1080))


def screenshot() -> Any:
    """A flat desktop with panels and lines of text. The fragment is mostly background, as a button is."""
    frame = np.full((1080, 1920, 3), 243, np.uint8)
    for number in range(120):
        x, y = (int(at) for at in random.integers((1800, 1050)))
        if number % 10 == 0:
            cv2.rectangle(frame, (x, y), (x + 400, y + 200), (250, 235, 225), cv2.FILLED)
        cv2.putText(frame, f"Item {number}", (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (40, 40, 40), 1, cv2.LINE_AA)
    frame[TOP : TOP + SIDE, LEFT : LEFT + SIDE] = 243
    cv2.putText(frame, "OK", (LEFT + 6, TOP + 21), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (40, 40, 40), 1, cv2.LINE_AA)
    return frame


def by_opencv(frame: Any, fragment: Any) -> Any:
    return cv2.minMaxLoc(cv2.matchTemplate(frame, fragment, cv2.TM_SQDIFF))


def time_search(title: str, frame: Any, noise: int, best: bool) -> None:
    """The fragment is cut from the frame and then disturbed, so that --best has no exact match to stop at."""
    cut = frame[TOP : TOP + SIDE, LEFT : LEFT + SIDE]
    fragment = np.clip(cut + random.integers(-noise, noise + 1, cut.shape), 0, 255).astype(np.uint8)
    opaque = np.dstack([fragment, np.full((SIDE, SIDE), 255, np.uint8)])
    scene = ctypes.c_void_p(yoke.make_scene(frame.ctypes, 1920, 1080, opaque.ctypes, SIDE, noise))
    first = np.zeros(3, np.int64)
    own = partial(yoke.search, scene, best, first.ctypes)
    score = np.sum((cut.astype(np.int64) - fragment) ** 2)
    if own() != 1 or tuple(first) != (*by_opencv(frame, fragment)[2], score):
        sys.exit(f"{title}: Yoke found {first}, and OpenCV {by_opencv(frame, fragment)}.")
    print_race(title, [timed(own, 9), timed(partial(by_opencv, frame, fragment), 3)])
    yoke.free_scene(scene)


if __name__ == "__main__":
    print("| ms | Yoke | OpenCV |\n|---|---|---|")
    for name, picture in (("Screenshot", screenshot()), ("Photograph", photograph())):
        time_search(f"{name}, exact", picture, 0, best=False)
        time_search(f"{name}, `--tolerance 10`", picture, 10, best=False)
        time_search(f"{name}, `--best`", picture, 10, best=True)
