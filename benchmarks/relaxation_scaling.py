"""The relaxation's time against N, K and R, and its peak memory at N = 100,000.

    python benchmarks/relaxation_scaling.py

Rows are sparse and binary, like pattern occurrences, and fall in 8 planted groups. Q is the
balanced clustering quadratic, as an operator on 50 leading directions whatever K is. Times are
CPU seconds of one solve on one BLAS thread. A slope is that of log time on log size: 1 is linear.
The iterations vary with the problem, so the time for each product with Q is given too.
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from multiprocessing import get_context
from typing import get_args

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from graphstore.models.latent.features import Centred
from graphstore.models.latent.hat import Operator
from graphstore.models.latent.relaxation import (
    Relaxation,
    Solver,
    clustering_quadratic,
    solve_and_round,
)
from graphstore.models.latent.starts import relaxation_start

COLUMNS, GROUPS, DRAWS_PER_ROW, DIRECTIONS = 2_000, 8, 64, 50
MEMORY_ROWS = 100_000
SWEEPS = {
    "rows": (1_000, 3_000, 10_000, 30_000, 100_000),
    "clusters": (2, 4, 8, 16, 32),
    "blocks": (2, 4, 8, 16, 32),
}


@dataclass(frozen=True)
class Size:
    rows: int = 10_000
    clusters: int = 8
    blocks: int = 8


def planted_features(rows: int) -> sparse.csr_array:
    """A quarter of each row's draws come from the 50 columns that mark its group."""
    rng = np.random.default_rng(1)
    draws = rng.integers(COLUMNS, size=(rows, DRAWS_PER_ROW), dtype=np.int32)
    markers = draws[:, : DRAWS_PER_ROW // 4]
    markers[:] = markers % 50 + 50 * rng.integers(GROUPS, size=(rows, 1))
    offsets = np.arange(0, draws.size + 1, DRAWS_PER_ROW, dtype=np.int32)
    present = np.ones(draws.size, dtype=bool)
    features = sparse.csr_array((present, draws.ravel(), offsets), shape=(rows, COLUMNS))
    features.sum_duplicates()
    return features


@cache
def planted_quadratic(rows: int, balance: bool) -> Operator:
    options = Relaxation(directions=DIRECTIONS)
    hat = options.hat(Centred(planted_features(rows)), GROUPS, np.random.default_rng(2))
    return clustering_quadratic(hat, balance)


@cache
def time_solver(solver: Solver, size: Size) -> tuple[float, int]:
    """CPU seconds, and products with Q."""
    quadratic = planted_quadratic(size.rows, solver != "simple")  # as the estimator does
    products = 0

    def counted(block: np.ndarray) -> np.ndarray:
        nonlocal products
        products += 1
        return quadratic(block)

    options, rng = Relaxation(solver, blocks=size.blocks), np.random.default_rng(3)
    began = time.process_time()
    solve_and_round(counted, (size.rows, size.clusters), options, rng)
    return time.process_time() - began, products


def print_sweep(axis: str, values: tuple[int, ...]) -> None:
    print(f"\n| {axis} | {' | '.join(f'{value:,}' for value in values)} | slope |")
    print("|---" * (len(values) + 2) + "|")
    for solver in get_args(Solver):
        if (solver, axis) == ("simple", "blocks"):
            continue  # its rank is K
        runs = [time_solver(solver, replace(Size(), **{axis: value})) for value in values]
        seconds, products = np.transpose(runs)
        for unit, times in (("s", seconds), ("ms a product", 1000 * seconds / products)):
            slope = np.polyfit(np.log(values), np.log(times), 1)[0]
            cells = " | ".join(f"{value:.3g}" for value in times)
            print(f"| {solver}, {unit} | {cells} | {slope:.2f} |", flush=True)


def measure_whole_start(published: bool) -> str:
    """Peak resident memory of the process, with its imports, the data and the SVD."""
    features = planted_features(MEMORY_ROWS)
    with threadpool_limits(1):
        relaxation_start(np.eye(3), 2, np.random.default_rng(3), published=published)
        began = time.process_time()
        relaxation_start(features, GROUPS, np.random.default_rng(3), published=published)
        seconds = time.process_time() - began
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
    name = "published" if published else "balanced"
    return f"| {name} | {features.nnz:,} | {seconds:.1f} | {peak / 1e6:.0f} |"


def main() -> None:
    # Memory comes first, because on Linux a child inherits its parent's peak.
    print(f"| whole start, {MEMORY_ROWS:,} rows | non-zeros | s | peak MB |\n|---|---|---|---|")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for line in pool.map(measure_whole_start, (False, True)):
            print(line, flush=True)
    print(f"\nEach table varies one field of {Size()}.")
    with threadpool_limits(1):
        for solver in get_args(Solver):
            time_solver(solver, Size(rows=100))  # loads the compiled kernels
        for axis, values in SWEEPS.items():
            print_sweep(axis, values)


if __name__ == "__main__":
    main()
