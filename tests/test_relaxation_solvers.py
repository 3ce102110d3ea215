from functools import partial
from itertools import combinations, pairwise, product

import numpy as np
import pytest
from scipy import linalg, optimize

from graphstore.models.latent.features import Centred
from graphstore.models.latent.hat import full_spectrum, hat_with_degrees
from graphstore.models.latent.projection import (
    project_on_cone,
    project_on_simplices,
    project_on_spheres,
)
from graphstore.models.latent.solvers import (
    Solution,
    descent,
    joint_objective,
    project_jointly,
    quadratic_objective,
    simple_objective,
    solve_independent,
    solve_joint,
    solve_simple,
)


def symmetric(rng, size):
    matrix = rng.normal(size=(size, size))
    return matrix + matrix.T


def as_operator(matrix):
    return lambda block: (matrix @ block.ravel()).reshape(block.shape)


def small_hat(rng, rows):
    return hat_with_degrees(full_spectrum(Centred(rng.normal(size=(rows, 3)))), 2)(np.eye(rows))


def awkward_blocks():
    """200 blocks, with ties, single rows, single columns and nothing positive."""
    rng = np.random.default_rng(21)
    for case in range(200):
        block = rng.normal(rng.choice([-2, 0, 1]), 1, size=rng.integers(1, 5, size=2))
        yield np.round(block) if case % 2 else block


def cone_projection_by_least_squares(block):
    """The cone is spanned by the hard assignments, so this is non-negative least squares."""
    rows, columns = block.shape
    rays = np.eye(columns)[list(product(range(columns), repeat=rows))].reshape(-1, block.size).T
    fit = optimize.lsq_linear(rays, block.ravel(), (0, np.inf), method="bvls", tol=1e-14)
    return (rays @ fit.x).reshape(block.shape)


def test_the_cone_projection_matches_a_generic_solver():
    zeros = 0
    for block in awkward_blocks():
        projected = project_on_cone(block)
        assert np.abs(projected - cone_projection_by_least_squares(block)).max() < 1e-9
        zeros += not projected.any()
    assert 20 < zeros < 150


def test_the_cone_projection_is_optimal_on_a_large_block():
    block = np.random.default_rng(22).normal(size=(100_000, 8))
    projected = project_on_cone(block)
    residual = block - projected
    assert projected.min() >= 0 and np.ptp(projected.sum(axis=1)) < 1e-12
    # Moreau: the residual is orthogonal to the projection, and acute with no ray of the cone.
    assert abs(np.vdot(residual, projected)) < 1e-6
    assert residual.max(axis=1).sum() < 1e-6


def test_the_simplex_projection_matches_a_root_finder():
    for block in awkward_blocks():
        for row, found in zip(block, project_on_simplices(block), strict=True):
            tau = optimize.brentq(lambda t, row=row: np.maximum(row - t, 0).sum() - 1, -20, 20)
            assert np.abs(found - np.maximum(row - tau, 0)).max() < 1e-10


def test_a_huge_step_still_lands_on_the_simplex():
    found = project_on_simplices(np.array([[1e30, 1e30, -1e30], [3e25, 1, 2]]))
    assert found.tolist() == [[0.5, 0.5, 0], [1, 0, 0]]


def test_the_sphere_projection_clips_and_falls_back_on_the_largest_entry():
    found = project_on_spheres(np.array([[3.0, -1, 4], [-3, -1, -2]]))
    assert np.allclose(found, [[0.6, 0, 0.8], [0, 1, 0]])


def central_differences(function, point):
    steps = 1e-6 * np.eye(point.size).reshape(-1, *point.shape)
    slopes = [(function(point + step) - function(point - step)) / 2e-6 for step in steps]
    return np.reshape(slopes, point.shape)


def test_the_general_gradient_matches_central_differences():
    rng = np.random.default_rng(23)
    objective = partial(joint_objective, as_operator(symmetric(rng, 15)))
    point = rng.random((4, 5, 3))
    expected = central_differences(lambda blocks: objective(blocks)[0], point)
    assert linalg.norm(objective(point)[1] - expected) < 1e-7 * linalg.norm(expected)


def test_the_simple_gradient_matches_central_differences():
    rng = np.random.default_rng(24)
    matrix, point = symmetric(rng, 6), project_on_spheres(rng.random((6, 3)))

    def on_spheres(factor):
        unit = factor / linalg.norm(factor, axis=1, keepdims=True)
        return np.trace(unit.T @ matrix @ unit) / 2

    expected = central_differences(on_spheres, point)
    gradient = simple_objective(matrix.__matmul__, point)[1]
    assert linalg.norm(gradient - expected) < 1e-7 * linalg.norm(expected)


def test_the_joint_objective_is_a_weighted_mean_of_the_blocks():
    rng = np.random.default_rng(25)
    matrix, points = symmetric(rng, 15), rng.dirichlet([1] * 3, (4, 5))
    sums = np.array([0.3, 0, 2, 1])
    values = [point.ravel() @ matrix @ point.ravel() / 2 for point in points]
    found = joint_objective(as_operator(matrix), sums[:, None, None] * points)[0]
    assert found == pytest.approx(np.average(values, weights=sums**2), abs=1e-13)


@pytest.mark.parametrize(
    ("objective", "project", "shape"),
    [
        (quadratic_objective, project_on_simplices, (30, 3)),
        (joint_objective, project_jointly, (4, 30, 3)),
        (simple_objective, project_on_spheres, (30, 3)),
    ],
)
def test_the_armijo_sequence_never_rises(objective, project, shape):
    rng = np.random.default_rng(26)
    for _ in range(5):
        # Mostly convex, so that a doubled step overshoots.
        quadratic = (symmetric(rng, 30) + 10 * np.eye(30)).__matmul__
        path = descent(partial(objective, quadratic), project, rng.random(shape))
        values = [value for _, value in path]
        assert len(values) > 5
        assert all(later < earlier for earlier, later in pairwise(values))


def test_the_roundings():
    blocks = [np.array([[1.0, 0]]), np.array([[0, 1.0]])]
    solution = Solution(blocks, weights=np.array([3.0, 1]), values=np.array([-1.0, -2]))
    assert solution.best().tolist() == [[0, 1]]
    assert solution.average().tolist() == [[0.75, 0.25]]


def optimum_over_faces(matrix, rows, columns):
    """The least value at a feasible stationary point of any face."""
    supports = [s for size in range(columns) for s in combinations(range(columns), size + 1)]
    sums, best = np.kron(np.eye(rows), np.ones(columns)), np.inf
    system = np.block([[matrix, sums.T], [sums, np.zeros((rows, rows))]])
    right = np.append(np.zeros(len(matrix)), np.ones(rows))
    for face in product(supports, repeat=rows):
        free = [n * columns + k for n, support in enumerate(face) for k in support]
        kept = np.array([*free, *range(len(matrix), len(system))])
        solved = np.linalg.solve(system[kept][:, kept], right[kept])
        if solved[:-rows].min() >= 0:
            best = min(best, -solved[-rows:].sum() / 2)  # v'Qv = -sum of the multipliers
    return best


def optimum_over_assignments(hat, clusters):
    hard = np.eye(clusters)[np.indices([clusters] * len(hat)).reshape(len(hat), -1).T]
    return -np.einsum("ank,ank->a", hard, hat @ hard).max() / 2


def general_problem(rng, rows, columns):
    matrix = symmetric(rng, rows * columns)
    return as_operator(matrix), optimum_over_faces(matrix, rows, columns)


def clustering_problem(rng, rows, columns):
    hat = small_hat(rng, rows)
    return (-hat).__matmul__, optimum_over_assignments(hat, columns)


@pytest.mark.parametrize(
    ("problem", "rows", "columns"),
    [(general_problem, 4, 3), (clustering_problem, 10, 2), (clustering_problem, 8, 3)],
)
@pytest.mark.slow
def test_the_solvers_never_pass_the_true_optimum_and_mostly_reach_it(problem, rows, columns):
    problems, draws = np.random.default_rng(27), np.random.default_rng(28)
    reached = {solve_joint: 0, solve_independent: 0}
    for _ in range(40):
        quadratic, optimum = problem(problems, rows, columns)
        starts = draws.dirichlet(np.ones(columns), (16, rows))
        for solve in reached:
            point = solve(quadratic, starts).best()
            assert point.min() >= 0 and np.allclose(point.sum(axis=1), 1)
            gap = np.vdot(point, quadratic(point)) / 2 - optimum
            assert gap > -1e-9
            reached[solve] += gap < 1e-4 * abs(optimum)
    assert min(reached.values()) >= 28, reached


@pytest.mark.parametrize(("rows", "clusters"), [(10, 2), (8, 3)])
def test_the_simple_case_at_full_rank_matches_the_best_hard_assignment(rows, clusters):
    problems, draws = np.random.default_rng(29), np.random.default_rng(30)
    matched = 0
    for _ in range(40):
        hat = small_hat(problems, rows)
        factor = solve_simple((-hat).__matmul__, draws.dirichlet(np.ones(rows), rows))
        assert factor.min() >= 0 and np.allclose(linalg.norm(factor, axis=1), 1)
        value = -np.vdot(factor, hat @ factor) / 2
        matched += value <= optimum_over_assignments(hat, clusters) * (1 - 1e-4)
    assert matched >= 38  # one descent can end in a local optimum
