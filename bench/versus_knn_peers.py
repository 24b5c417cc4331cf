"""Times the k-NN library beside FAISS and scikit-learn. Its argument is the built knn_calls module."""

import ctypes
import gzip
import importlib
import os
import statistics
import sys
import time
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import make_classification
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import minmax_scale
from threadpoolctl import threadpool_info

from rounds import ROUNDS, rested

Floats = NDArray[np.float32]
Rows = NDArray[np.int64]
Scorer = ctypes.CFUNCTYPE(ctypes.c_float, ctypes.POINTER(ctypes.c_int64), ctypes.c_size_t)

FASHION = "/usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz"
ALGORITHMS = ("brute", "kd_tree")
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


def time_all_pairs(title: str, table: Floats) -> None:
    rivals = [partial(rival, table) for rival in (by_yoke, by_faiss, by_sklearn)]
    own, *others = [rival()[1] for rival in rivals]
    if any(np.mean(own == other) < 0.999 for other in others):
        sys.exit(f"The neighbours of {title} differ.")
    rounds = [[rested(rival)[0] for rival in rivals] for _ in range(ROUNDS)]
    medians = " | ".join(f"{statistics.median(times):.2f}" for times in zip(*rounds, strict=True))
    ratio = statistics.median(times[0] / min(times[1:]) for times in rounds)
    print(f"| {title} | {medians} | {ratio:.2f} |", flush=True)


def accuracy_of(labels: Floats, neighbours: Rows) -> float:
    """By a vote of one or three."""
    votes = labels[neighbours].T
    return float(
        np.mean(labels == (votes[0] if len(votes) == 1 else np.where(votes[1] == votes[2], votes[1], votes[0])))
    )


@dataclass
class Search:
    table: Floats
    labels: Floats
    of_rows: bool
    k: int
    generations: int

    def score_rows(self, algorithm: str, kept: Rows) -> float:
        if len(kept) <= self.k:
            return 0.0
        finder = NearestNeighbors(n_neighbors=self.k + 1, algorithm=algorithm).fit(self.table[kept])
        found = kept[finder.kneighbors(self.table, return_distance=False)]
        is_itself = found[:, :1] == np.arange(len(found))[:, None]
        return accuracy_of(self.labels, np.where(is_itself, found[:, 1:], found[:, :-1]))

    def score_columns(self, algorithm: str, kept: Rows) -> float:
        if len(kept) == 0:
            return 0.0
        finder = NearestNeighbors(n_neighbors=self.k, algorithm=algorithm).fit(self.table[:, kept])
        return accuracy_of(self.labels, finder.kneighbors(return_distance=False))

    def run(self, algorithm: str = "") -> tuple[float, float]:
        """The seconds of scoring, and the last accuracy. With no algorithm, Yoke scores."""
        score = partial(self.score_rows if self.of_rows else self.score_columns, algorithm)
        peer = Scorer(lambda genes, count: score(np.array(genes[:count], np.int64))) if algorithm else None
        best = ctypes.c_float()
        problem = (self.table.ctypes, self.labels.ctypes, *shape_of(self.table), self.of_rows, self.k)
        return yoke.search(*problem, self.generations, peer, ctypes.byref(best)), best.value


def time_search(rows: int, columns: int, of_rows: bool, k: int) -> str:
    values, classes = make_classification(rows, columns, n_informative=columns // 2, n_classes=4, random_state=1)
    search = Search(
        minmax_scale(values).astype(np.float32), classes.astype(np.float32), of_rows, k, 100 if of_rows else 10
    )
    accuracy = search.run()[1]
    own = statistics.median(rested(search.run)[0] for _ in range(ROUNDS))
    peer, peers_accuracy = min(rested(partial(search.run, algorithm)) for algorithm in ALGORITHMS)
    if abs(accuracy - peers_accuracy) > 0.05:
        sys.exit(f"The searches ended at accuracies of {accuracy} and {peers_accuracy}.")
    return f"{1e3 * own:.1f}, {1e3 * peer:.0f} ({peer / own:.0f}×)"


def main() -> None:
    random = np.random.default_rng(1)
    with gzip.open(FASHION) as file:
        images = np.frombuffer(file.read(), np.uint8, offset=16).reshape(-1, 784)
    print("| Seconds | Yoke | FAISS | scikit-learn | Yoke over the faster |\n|---|---|---|---|---|")
    time_all_pairs("50,000 × 16, uniform", random.random((50_000, 16), np.float32))
    time_all_pairs("10,000 × 784, uniform", random.random((10_000, 784), np.float32))
    time_all_pairs("10,000 × 784, Fashion-MNIST", (images / 255).astype(np.float32))
    print("\n| ms | Rows, k = 1 | Rows, k = 3 | Columns, k = 1 | Columns, k = 3 |\n|---|---|---|---|---|")
    for rows, columns in ((200, 60), (800, 18), (2_300, 19)):
        cells = [time_search(rows, columns, of_rows, k) for of_rows in (True, False) for k in (1, 3)]
        print(f"| {rows:,} × {columns} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
