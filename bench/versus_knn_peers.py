"""Times the k-NN library beside FAISS and scikit-learn. Its argument is the built knn_calls module."""

import ctypes
import gzip
import importlib
import os
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import make_classification
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import minmax_scale
from threadpoolctl import threadpool_info

Floats = NDArray[np.float32]
Rows = NDArray[np.int64]
Scorer = ctypes.CFUNCTYPE(ctypes.c_float, ctypes.POINTER(ctypes.c_int64), ctypes.c_size_t)

FASHION = "/usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz"
ALGORITHMS = ("brute", "kd_tree")
ROUNDS = 5
SEARCH_K = 1
# FAISS brings an older OpenBLAS, which takes a CPU that it does not know for a Pentium 4. NumPy's knows better.
os.environ["OPENBLAS_CORETYPE"] = next(pool["architecture"] for pool in threadpool_info() if "architecture" in pool)
faiss = importlib.import_module("faiss")
yoke = ctypes.CDLL(sys.argv[1])
yoke.all_pairs.restype = yoke.search.restype = ctypes.c_double


def shape_of(table: Floats) -> list[ctypes.c_size_t]:
    return [ctypes.c_size_t(extent) for extent in table.shape]


def by_yoke(table: Floats) -> tuple[float, Rows]:
    found = np.empty((len(table), 5), np.int64)
    return yoke.all_pairs(table.ctypes, *shape_of(table), ctypes.c_int64(5), found.ctypes), found


def by_faiss(table: Floats) -> tuple[float, Rows]:
    start = time.perf_counter()
    index = faiss.IndexFlatL2(table.shape[1])
    index.add(table)
    found = index.search(table, 5)[1]
    return time.perf_counter() - start, found


def by_sklearn(table: Floats) -> tuple[float, Rows]:
    start = time.perf_counter()
    found = NearestNeighbors(n_neighbors=5, algorithm="brute").fit(table).kneighbors(table, return_distance=False)
    return time.perf_counter() - start, found


def rested(run: Callable[[], Any]) -> Any:
    """Lets the threads of whatever ran before stop spinning."""
    time.sleep(0.3)
    return run()


def time_all_pairs(title: str, table: Floats) -> None:
    rivals = [partial(rival, table) for rival in (by_yoke, by_faiss, by_sklearn)]
    own, *others = [rival()[1] for rival in rivals]
    if any(np.mean(own == other) < 0.999 for other in others):
        sys.exit(f"The neighbours of {title} differ.")
    rounds = [[rested(rival)[0] for rival in rivals] for _ in range(ROUNDS)]
    medians = " | ".join(f"{statistics.median(times):.2f}" for times in zip(*rounds, strict=True))
    ratio = statistics.median(times[0] / min(times[1:]) for times in rounds)
    print(f"| {title} | {medians} | {ratio:.2f} |", flush=True)


def accuracy_of_rows(table: Floats, labels: Floats, algorithm: str, kept: Rows) -> float:
    if len(kept) <= SEARCH_K:
        return 0.0
    finder = NearestNeighbors(n_neighbors=2, algorithm=algorithm).fit(table[kept])
    first, second = kept[finder.kneighbors(table, return_distance=False)].T
    return float(np.mean(labels[np.where(first == np.arange(len(table)), second, first)] == labels))


def accuracy_of_columns(table: Floats, labels: Floats, algorithm: str, kept: Rows) -> float:
    if len(kept) == 0:
        return 0.0
    finder = NearestNeighbors(n_neighbors=3, algorithm=algorithm).fit(table[:, kept])
    first, second, third = labels[finder.kneighbors(return_distance=False)].T
    return float(np.mean(np.where(second == third, second, first) == labels))


def search(table: Floats, labels: Floats, of_rows: bool, generations: int, algorithm: str) -> tuple[float, float]:
    """The seconds of scoring, and the last accuracy. With no algorithm, Yoke scores."""
    accuracy = accuracy_of_rows if of_rows else accuracy_of_columns

    def score(genes: Any, count: int) -> float:
        return accuracy(table, labels, algorithm, np.array(genes[:count], np.int64))

    best = ctypes.c_float()
    peer = Scorer(score) if algorithm else None
    seconds = yoke.search(table.ctypes, labels.ctypes, *shape_of(table), of_rows, generations, peer, ctypes.byref(best))
    return seconds, best.value


def time_search(rows: int, columns: int, of_rows: bool, generations: int) -> None:
    values, classes = make_classification(rows, columns, n_informative=columns // 2, n_classes=4, random_state=1)
    run = partial(search, minmax_scale(values).astype(np.float32), classes.astype(np.float32), of_rows, generations)
    accuracy = run("")[1]
    own = statistics.median(rested(partial(run, ""))[0] for _ in range(ROUNDS))
    peer, peers_accuracy = min(rested(partial(run, algorithm)) for algorithm in ALGORITHMS)
    if abs(accuracy - peers_accuracy) > 0.05:
        sys.exit(f"The searches ended at accuracies of {accuracy} and {peers_accuracy}.")
    title = f"{'Rows' if of_rows else 'Columns'} of {rows:,} × {columns}, {generations} generations"
    print(f"| {title} | {own:.3f} | {peer:.2f} | {peer / own:.0f} |", flush=True)


def main() -> None:
    random = np.random.default_rng(1)
    with gzip.open(FASHION) as file:
        images = np.frombuffer(file.read(), np.uint8, offset=16).reshape(-1, 784)
    print("| Seconds | Yoke | FAISS | scikit-learn | Yoke over the faster |\n|---|---|---|---|---|")
    time_all_pairs("50,000 × 16, uniform", random.random((50_000, 16), np.float32))
    time_all_pairs("10,000 × 784, uniform", random.random((10_000, 784), np.float32))
    time_all_pairs("10,000 × 784, Fashion-MNIST", images.astype(np.float32) / 255)
    print("\n| Seconds of scoring | Yoke | scikit-learn | Speed-up |\n|---|---|---|---|")
    for rows, columns in ((200, 60), (800, 18), (2_300, 19)):
        time_search(rows, columns, of_rows=True, generations=100)
        time_search(rows, columns, of_rows=False, generations=10)


if __name__ == "__main__":
    main()
