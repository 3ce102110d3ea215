"""The quadratic approximation of the EM bound around uniform memberships, and its optimum.

There the bound is -entropy(labels) + K / 2N tr(xi' C xi), up to third order, with C = B - A.
The solvers minimise, so the operators here are Q = -C.
"""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from graphstore.errors import OptionError
from graphstore.models.latent.features import Centred
from graphstore.models.latent.hat import (
    Hat,
    Operator,
    Spectrum,
    full_spectrum,
    hat_with_degrees,
    leading_spectrum,
)
from graphstore.models.latent.labels import one_hot
from graphstore.models.latent.options import check_choice, check_count, check_positive
from graphstore.models.latent.solvers import solve_independent, solve_joint, solve_simple

Solver = Literal["independent", "joint", "simple"]
Rounding = Literal["min", "avg"]


@dataclass(frozen=True)
class Relaxation:
    """How the quadratic programme is set up, solved and rounded."""

    solver: Solver = "independent"
    balance: bool = True
    rounding: Rounding = "min"
    blocks: int = 8
    degrees: float | None = None  # of freedom; by default from K
    directions: int | Literal["all"] | None = None  # by default max(50, 5K, 2 df)

    def __post_init__(self) -> None:
        check_choice("The solver", self.solver, get_args(Solver))
        check_choice("The balance option", self.balance, (True, False))
        check_choice("The rounding", self.rounding, get_args(Rounding))
        check_count("The number of blocks", self.blocks)
        if self.degrees is not None:
            check_positive("The degrees of freedom", self.degrees)
        if self.directions not in (None, "all"):
            check_count("The number of components", self.directions)
        if self.rounding == "avg" and self.solver != "joint":
            raise OptionError(
                f"The 'avg' rounding needs the weights of the 'joint' solver, not "
                f"{self.solver!r}: choose that solver, or the 'min' rounding."
            )

    def kept_directions(self, clusters: int) -> int | None:
        """How many leading directions the hat keeps; None for all."""
        if self.directions == "all":
            return None
        return self.directions or max(50, 5 * clusters, int(2 * (self.degrees or 0)))

    def spectrum(self, features: Centred, clusters: int, rng: np.random.Generator) -> Spectrum:
        kept = self.kept_directions(clusters)
        return full_spectrum(features) if kept is None else leading_spectrum(features, kept, rng)

    def hat(self, features: Centred, clusters: int, rng: np.random.Generator) -> Hat:
        return hat_with_degrees(self.spectrum(features, clusters, rng), self.degrees or clusters)


BALANCED = Relaxation()
PUBLISHED = Relaxation(solver="joint", balance=False)


def supervised_quadratic(hat: Hat, labels: np.ndarray) -> Operator:
    """Q = A - B, which takes each row's class mean from it, and then H."""
    _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    class_sums = one_hot(labels, len(sizes)).T
    return lambda block: block - (class_sums @ block / sizes[:, None])[labels] - hat(block)


def clustering_quadratic(hat: Hat, balance: bool) -> Operator:
    """Q = -H, for Y = I. `balance` adds h_1 / 2N sum_k (size_k - N/K)^2 to f."""
    strength = hat.eigenvalues.max(initial=0) / hat.spectrum.rows if balance else 0.0

    def quadratic(block: np.ndarray) -> np.ndarray:
        sizes = np.einsum("nk->k", block)
        product = hat(block)
        return np.subtract(strength * (sizes - sizes.mean()), product, out=product)

    return quadratic


def solve_and_round(
    quadratic: Operator, shape: tuple[int, int], options: Relaxation, rng: np.random.Generator
) -> np.ndarray:
    """Memberships of the given shape (N, K) at which the quadratic is low."""
    rows, clusters = shape

    def near_uniform() -> np.ndarray:
        return 0.9 / clusters + 0.1 * rng.dirichlet(np.ones(clusters), rows)

    if options.solver == "simple":
        return np.eye(clusters)[solve_simple(quadratic, near_uniform()).argmax(axis=1)]
    solve = solve_joint if options.solver == "joint" else solve_independent
    solution = solve(quadratic, (near_uniform() for _ in range(options.blocks)))
    return solution.average() if options.rounding == "avg" else solution.best()


def cluster(hat: Hat, clusters: int, options: Relaxation, rng: np.random.Generator) -> np.ndarray:
    """Memberships (N, K) from the unsupervised relaxation; uniform if all rows are equal."""
    shape = (hat.spectrum.rows, clusters)
    if clusters == 1 or hat.spectrum.rank == 0:
        return np.full(shape, 1 / clusters)
    # On unit-length rows column sums are not cluster sizes, and balancing them ruins the start.
    balance = options.balance and options.solver != "simple"
    return solve_and_round(clustering_quadratic(hat, balance), shape, options, rng)
