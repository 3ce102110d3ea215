"""Local solvers for min f(xi) = <xi, Q xi> / 2 over N x K arrays with rows on the simplex.

Q is any symmetric linear operator on N x K arrays. None of the results bounds the optimum from
below: the low-rank form of the convex relaxation is not itself convex.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from graphstore.models.latent.hat import Operator
from graphstore.models.latent.projection import (
    project_on_cone,
    project_on_simplices,
    project_on_spheres,
)

Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]  # the value and its gradient

SUFFICIENT_DECREASE = 1e-4
MAX_HALVINGS = 50
# Stop on a relative gain under the tolerance, but not before the step has had time to grow.
MIN_ITERATIONS, MAX_ITERATIONS, TOLERANCE = 11, 100, 1e-5


@dataclass(frozen=True)
class Solution:
    """Feasible points xi_r, of shape (N, K), each with its weight a_r > 0 and its value f."""

    blocks: list[np.ndarray]
    weights: np.ndarray
    values: np.ndarray

    def best(self) -> np.ndarray:
        """The "min" rounding. Renumbered copies of one optimum tie, and the first wins."""
        lowest = self.values.min()
        return self.blocks[int(np.argmax(self.values <= lowest + 1e-9 * abs(lowest)))]

    def average(self) -> np.ndarray:
        """The "avg" rounding: sum a_r xi_r / sum a_r."""
        return np.average(self.blocks, axis=0, weights=self.weights)


def descent(
    objective: Objective, project: Operator, start: np.ndarray
) -> Iterator[tuple[np.ndarray, float]]:
    """The points of a projected gradient descent with Armijo backtracking, and their values."""
    point, step = project(start), 1.0
    value, gradient = objective(point)
    yield point, value
    for iteration in range(1, MAX_ITERATIONS + 1):
        for _ in range(MAX_HALVINGS):
            trial = project(point - step * gradient)
            promised = np.vdot(gradient, point - trial)
            if promised <= 1e-14 * abs(value):
                return  # stationary, as far as floating point can tell
            trial_value, trial_gradient = objective(trial)
            if value - trial_value >= SUFFICIENT_DECREASE * promised:
                break
            step /= 2
        else:
            return
        gain = value - trial_value
        point, value, gradient, step = trial, trial_value, trial_gradient, 2 * step
        yield point, value
        if iteration >= MIN_ITERATIONS and gain < TOLERANCE * abs(value):
            return


def _descend(
    objective: Objective, project: Operator, start: np.ndarray
) -> tuple[np.ndarray, float]:
    for latest in descent(objective, project, start):
        end = latest
    return end


def quadratic_objective(quadratic: Operator, block: np.ndarray) -> tuple[float, np.ndarray]:
    """f and its gradient."""
    product = quadratic(block)
    return float(np.vdot(block, product)) / 2, product


def solve_independent(quadratic: Operator, starts: Iterable[np.ndarray]) -> Solution:
    """One descent on the simplices from each N x K start."""
    objective = partial(quadratic_objective, quadratic)
    ends = [_descend(objective, project_on_simplices, start) for start in starts]
    blocks, values = zip(*ends, strict=True)
    return Solution(list(blocks), np.ones(len(blocks)), np.array(values))


def joint_objective(quadratic: Operator, blocks: np.ndarray) -> tuple[float, np.ndarray]:
    """g(U) = sum_r <U_r, Q U_r> / 2d and its gradient, for U of shape (R, N, K).

    d = sum S^2 / N, where S holds the row sums of every block.
    """
    rows = blocks.shape[1]
    sums = np.einsum("rnk->rn", blocks)
    scale = np.vdot(sums, sums) / rows
    gradient = np.zeros(blocks.shape)
    for block, product in zip(blocks, gradient, strict=True):
        if block.any():  # most blocks die early, and never return
            product[:] = quadratic(block)
    value = float(np.vdot(blocks, gradient) / (2 * scale))
    gradient -= (2 * value / rows) * sums[:, :, None]
    gradient /= scale
    return value, gradient


def project_jointly(blocks: np.ndarray) -> np.ndarray:
    """Each block on the cone, then all rescaled to d = 1, which leaves g as it is."""
    projected = np.zeros(blocks.shape)
    for block, target in zip(blocks, projected, strict=True):
        if block.any():
            target[:] = project_on_cone(block)
    projected /= np.linalg.norm(projected[:, 0].sum(axis=1))
    return projected


def solve_joint(quadratic: Operator, starts: Iterable[np.ndarray]) -> Solution:
    """The general case of the relaxation: the starts are the R blocks of U, in the cone."""
    objective = partial(joint_objective, quadratic)
    lifted, _ = _descend(objective, project_jointly, np.stack(list(starts)))
    weights = lifted[:, 0].sum(axis=1)
    alive = np.flatnonzero(weights > 0)
    blocks = [lifted[r] / lifted[r].sum(axis=1, keepdims=True) for r in alive]
    values = [quadratic_objective(quadratic, block)[0] for block in blocks]
    return Solution(blocks, weights[alive], np.array(values))


def simple_objective(quadratic: Operator, factor: np.ndarray) -> tuple[float, np.ndarray]:
    """f at V, whose rows have length 1, and its gradient along those spheres."""
    value, product = quadratic_objective(quadratic, factor)
    return value, product - np.einsum("nr,nr->n", product, factor)[:, None] * factor


def solve_simple(quadratic: Operator, start: np.ndarray) -> np.ndarray:
    """The simple case, for a Q that treats all columns alike: V >= 0, N x R, with unit rows."""
    return _descend(partial(simple_objective, quadratic), project_on_spheres, start)[0]
