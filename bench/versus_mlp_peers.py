"""Times the network library beside scikit-learn, FANN and OpenBLAS. Its argument is the built mlp_calls module."""

import ctypes
import gzip
import sys
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray
from sklearn.neural_network import MLPClassifier

from rounds import print_race, timed

FASHION = "/usr/share/datasets/fashion-mnist/train-{}-ubyte.gz"
BATCH = 128
yoke = ctypes.CDLL(sys.argv[1])
yoke.epoch_seconds.restype = ctypes.c_double


class FannData(ctypes.Structure):
    """struct fann_train_data of FANN 2.2. Its rows lie one after the other."""

    _fields_ = [
        ("error", ctypes.c_void_p * 3),
        ("counts", ctypes.c_uint * 3),
        ("inputs", ctypes.POINTER(ctypes.c_void_p)),
        ("outputs", ctypes.POINTER(ctypes.c_void_p)),
    ]


def fann_epoch(images: NDArray[np.float32], labels: NDArray[np.uint8]) -> Callable[[], None]:
    """FANN has no mini-batches, so each batch is an epoch of its batch training."""
    fann = ctypes.CDLL("libfloatfann.so.2")
    fann.fann_create_standard_array.restype = ctypes.c_void_p
    fann.fann_create_train.restype = ctypes.POINTER(FannData)
    network = ctypes.c_void_p(fann.fann_create_standard_array(3, (ctypes.c_uint * 3)(784, 128, 10)))
    train_batch = 1
    fann.fann_set_training_algorithm(network, train_batch)
    batch = fann.fann_create_train(BATCH, 784, 10)
    targets = np.eye(10, dtype=np.float32)[labels]

    def epoch() -> None:
        for first in range(0, len(images) - BATCH + 1, BATCH):
            for to, rows in ((batch.contents.inputs, images), (batch.contents.outputs, targets)):
                ctypes.memmove(to[0], rows[first:].ctypes.data, rows[:BATCH].nbytes)
            fann.fann_train_epoch(network, batch)

    return epoch


def read_idx(name: str, header_bytes: int) -> NDArray[np.uint8]:
    with gzip.open(FASHION.format(name)) as file:
        return np.frombuffer(file.read(), np.uint8, offset=header_bytes)


def time_product(n: int) -> None:
    a, b = np.random.default_rng(1).random((2, n, n), np.float32)
    own, peers = np.empty((2, n, n), np.float32)
    rivals = [
        partial(yoke.multiply, a.ctypes, b.ctypes, own.ctypes, ctypes.c_int64(n)),
        partial(np.matmul, a, b, peers),
    ]
    for rival in rivals:
        rival()
    if not np.allclose(own, peers, rtol=1e-4):
        sys.exit("The products differ.")
    print("| ms | Yoke | OpenBLAS |\n|---|---|---|")
    print_race(f"Product of {n}² floats", [timed(rival, 15) for rival in rivals])


def time_epoch() -> None:
    images = (read_idx("images-idx3", 16).reshape(-1, 784) / 255).astype(np.float32)
    labels = read_idx("labels-idx1", 8)
    own = partial(
        yoke.epoch_seconds, images.ctypes, labels.astype(np.float32).ctypes, *map(ctypes.c_size_t, images.shape)
    )
    learner = MLPClassifier((128,), batch_size=BATCH, alpha=0)
    by_sklearn = partial(learner.partial_fit, images, labels, classes=np.arange(10))
    print("\n| ms | Yoke | scikit-learn | FANN |\n|---|---|---|---|")
    print_race("An epoch of Fashion-MNIST", [own, timed(by_sklearn), timed(fann_epoch(images, labels))])


if __name__ == "__main__":
    time_product(1024)
    time_epoch()
