"""Euclidean projections on the solvers' feasible sets.

Projecting a row on {x >= 0, sum x = a} subtracts a threshold tau(a) and clips at 0. The kernels
find tau by Newton's method from below, which ends exactly and needs no sorting. They measure it
from the row's largest entry, so that a huge gradient step cannot round the sum away.
"""

import numpy as np
from numba import njit


def project_on_simplices(block: np.ndarray) -> np.ndarray:
    """The nearest N x K array whose rows are non-negative and sum to 1."""
    projected = np.empty(block.shape)
    _fill_simplices(np.ascontiguousarray(block, dtype=np.float64), projected)
    return projected


def project_on_cone(block: np.ndarray) -> np.ndarray:
    """The nearest N x K array whose rows are non-negative and share one sum, which may be 0."""
    block = np.ascontiguousarray(block, dtype=np.float64)
    projected = np.empty(block.shape)
    _fill_cone(block, max(0.0, block.sum() / len(block)), projected)
    return projected


def project_on_spheres(block: np.ndarray) -> np.ndarray:
    """The nearest array whose rows are non-negative and of length 1."""
    clipped = np.maximum(block, 0)
    empty = np.flatnonzero(~clipped.any(axis=1))
    clipped[empty, block[empty].argmax(axis=1)] = 1
    clipped /= np.sqrt(np.einsum("nk,nk->n", clipped, clipped))[:, None]
    return clipped


@njit(inline="always")
def _largest(block: np.ndarray, n: int) -> float:
    top = block[n, 0]
    for k in range(1, block.shape[1]):
        top = max(top, block[n, k])
    return top


@njit(inline="always")
def _threshold(
    block: np.ndarray, n: int, top: float, total: float, lower: float
) -> tuple[float, int]:
    """tau(total) - top for row n, from a lower bound on it, and how many entries reach tau."""
    tau, support = lower, block.shape[1] + 1
    while True:
        count, mass = 0, 0.0
        for k in range(block.shape[1]):
            gap = block[n, k] - top
            count += gap >= tau
            mass += gap if gap >= tau else 0.0
        if count >= support:
            return tau, support
        tau, support = (mass - total) / count, count
        if count == 1:
            return tau, support


@njit(cache=True, nogil=True, error_model="numpy")
def _fill_simplices(block: np.ndarray, projected: np.ndarray) -> None:
    for n in range(block.shape[0]):
        top = _largest(block, n)
        tau, _ = _threshold(block, n, top, 1.0, -1.0)
        for k in range(block.shape[1]):
            projected[n, k] = max(block[n, k] - top - tau, 0.0)


@njit(cache=True, nogil=True, error_model="numpy")
def _fill_cone(block: np.ndarray, total: float, projected: np.ndarray) -> None:
    """Raise the common sum from `total` until the thresholds, convex in it, sum to 0."""
    rows = block.shape[0]
    tops, taus, slopes = np.empty(rows), np.zeros(rows), np.ones(rows)
    for n in range(rows):
        tops[n] = _largest(block, n)
    step = total
    while True:
        excess = 0.0
        for n in range(rows):
            # tau is convex, so its tangent at the last sum is a lower bound.
            tau, support = _threshold(block, n, tops[n], total, taus[n] - step * slopes[n])
            taus[n], slopes[n] = tau, 1.0 / support
            excess += tops[n] + tau
        step = excess / slopes.sum()
        if not step > 1e-13 * total:
            break
        total += step
    for n in range(rows):
        for k in range(block.shape[1]):
            projected[n, k] = max(block[n, k] - tops[n] - taus[n], 0.0)
