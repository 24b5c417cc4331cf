"""Times spreadsheet formulas beside numexpr, NumPy and LibreOffice. Its argument is the built calc_calls module."""

import ctypes
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numexpr
import numpy as np

from rounds import print_race, timed

ROWS = 1_000_000
WINDOW = 20
yoke = ctypes.CDLL(sys.argv[1])
yoke.make_book.restype = ctypes.c_void_p
yoke.evaluate_book.restype = ctypes.POINTER(ctypes.c_double)
random = np.random.default_rng(1)
table = np.round([random.uniform(-0.99, 0.99, ROWS), random.uniform(1, 100, ROWS), random.normal(50, 10, ROWS)], 6)
a, b, c = table


def race(formula: str, peer: Callable[[], Any], repeats: int) -> None:
    book = ctypes.c_void_p(yoke.make_book(table.ctypes, ctypes.c_int64(3), ctypes.c_int64(ROWS), formula.encode()))
    expected = peer()
    results = np.ctypeslib.as_array(yoke.evaluate_book(book), expected.shape)
    np.testing.assert_allclose(results, expected, rtol=1e-9, atol=1e-9)
    print_race(f"`{formula}`", [timed(partial(yoke.evaluate_book, book), repeats), timed(peer, repeats)])
    yoke.free_book(book)


def steyx_in_two_passes() -> Any:
    """In pieces that stay in the cache."""
    pieces = []
    for top in range(0, ROWS - WINDOW + 1, 4096):
        x, y = (np.lib.stride_tricks.sliding_window_view(v[top : top + 4095 + WINDOW], WINDOW) for v in (b, c))
        dx, dy = (v - np.einsum("ij->i", v)[:, None] / WINDOW for v in (x, y))
        xx, xy, yy = (np.einsum("ij,ij->i", u, v) for u, v in ((dx, dx), (dx, dy), (dy, dy)))
        pieces.append(np.sqrt((yy - xy * xy / xx) / (WINDOW - 2)))
    return np.concatenate(pieces)


def looked_up() -> Any:
    _, firsts, kinds = np.unique(b, return_index=True, return_inverse=True)
    return c[firsts[kinds]]


def race_commands(folder: Path) -> None:
    """Both read CSV, fill two formulas down, and write CSV. LibreOffice finds the formulas in its copy of the file."""
    lines = [",".join(map(str, row)) for row in table.T.tolist()]
    (folder / "data.csv").write_text("\n".join(lines))
    filled = (f"{line},=FISHER(A{k}),=STEYX(C{k}:C{k + 19};B{k}:B{k + 19})" for k, line in enumerate(lines, 1))
    (folder / "filled.csv").write_text("\n".join(filled))
    own = [str(Path(sys.argv[1]).resolve().parents[1] / "bin/yoke"), "calc", "data.csv", "-o", "own.csv"]
    own += ["-f", "=FISHER(A1)", "-f", "=STEYX(C1:C20,B1:B20)"]
    peer = ["soffice", "--headless", "--infilter=CSV:44,34,76,1,,1033,false,false,false,false,false,-1,true"]
    peer += ["--convert-to", "csv", "--outdir", "peer", "filled.csv"]
    rivals = [timed(partial(subprocess.run, line, cwd=folder, check=True, capture_output=True)) for line in (own, peer)]
    print_race("The whole command, beside LibreOffice", rivals)
    results = [
        np.loadtxt(path, delimiter=",", quotechar='"', max_rows=ROWS - 2)
        for path in [folder / "own.csv", *folder.glob("peer/*")]
    ]
    np.testing.assert_allclose(results[0], results[1], rtol=1e-9, atol=1e-9)


print("| ms | Yoke | Peer |\n|---|---|---|")
out = np.empty(ROWS)
for formula, expression in {
    "=A1*B1+C1": "a*b+c",
    "=IF(A1>0,B1/C1,B1-C1)": "where(a>0,b/c,b-c)",
    "=SQRT(B1^2+C1^2)": "sqrt(b**2+c**2)",
    "=FISHER(A1)": "0.5*log((1+a)/(1-a))",
    "=FISHERINV(A1)": "tanh(a)",
    "=EXP(-A1)*SIN(B1)+LN(B1)": "exp(-a)*sin(b)+log(b)",
}.items():
    race(formula, partial(numexpr.evaluate, expression, {"a": a, "b": b, "c": c}, out=out), 21)
race("=STEYX(C1:C20,B1:B20)", steyx_in_two_passes, 1)
race("=SUM($B$1:B1)", partial(np.cumsum, b, out=out), 5)
race("=VLOOKUP(B1,B:C,2,FALSE)", looked_up, 1)
with tempfile.TemporaryDirectory() as scratch:
    race_commands(Path(scratch))
