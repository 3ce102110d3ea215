"""The ridge hat matrix H = Xc (Xc'Xc + N lambda I)^-1 Xc' as an operator, and its lambda.

For singular values s of Xc, H has eigenvalues h = s^2 / (s^2 + N lambda), whose sum is the
degrees of freedom.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import linalg, optimize

from graphstore.errors import LimitError
from graphstore.models.latent.features import Centred

Operator = Callable[[np.ndarray], np.ndarray]

MAX_EXACT_COLUMNS = 5_000
OVERSAMPLING = 10
POWER_STEPS = 5


@dataclass(frozen=True)
class Spectrum:
    """The directions in which the rows vary: the left singular vectors L of Xc, as operators."""

    rows: int
    squares: np.ndarray  # the squared singular values, positive and falling
    coordinates: Operator  # V -> L'V
    combine: Operator  # Z -> LZ

    @property
    def rank(self) -> int:
        return len(self.squares)


@dataclass(frozen=True)
class Hat:
    """H at one lambda. Calling it on V, of shape (N, any), gives HV."""

    spectrum: Spectrum
    penalty: float

    @property
    def eigenvalues(self) -> np.ndarray:
        squares = self.spectrum.squares
        return squares / (squares + self.spectrum.rows * self.penalty)

    def __call__(self, block: np.ndarray) -> np.ndarray:
        return self.spectrum.combine(self.eigenvalues[:, None] * self.spectrum.coordinates(block))


def leading_spectrum(features: Centred, directions: int, rng: np.random.Generator) -> Spectrum:
    """At most `directions` leading directions, by randomised subspace iteration.

    Unlike ARPACK, this needs no rank above `directions` and has no random state of its own.
    """
    width = min(directions + OVERSAMPLING, features.rows, features.columns)
    if width == features.columns:
        basis = np.eye(width)
    else:
        basis = rng.standard_normal((features.columns, width))
        for _ in range(POWER_STEPS):
            basis = np.linalg.qr(features.transposed_times(features.times(basis))).Q
    left, values, _ = np.linalg.svd(features.times(basis), full_matrices=False)
    rank = min(directions, int(np.sum(values > 1e-10 * features.magnitude)))
    left = np.ascontiguousarray(left[:, :rank])
    return Spectrum(features.rows, values[:rank] ** 2, left.T.__matmul__, left.__matmul__)


def full_spectrum(features: Centred) -> Spectrum:
    """Every direction, from the P x P scatter matrix. L = Xc E / s is never formed."""
    if features.columns > MAX_EXACT_COLUMNS:
        raise LimitError(
            f"The exact hat matrix takes at most {MAX_EXACT_COLUMNS:,} features, not "
            f"{features.columns:,}: keep a number of leading directions instead."
        )
    squares, right = linalg.eigh(features.scatter())
    kept = np.flatnonzero(squares > 1e-12 * features.magnitude**2)[::-1]
    whitening = right[:, kept] / np.sqrt(squares[kept])
    return Spectrum(
        features.rows,
        squares[kept],
        coordinates=lambda block: whitening.T @ features.transposed_times(block),
        combine=lambda coordinates: features.times(whitening @ coordinates),
    )


def hat_with_degrees(spectrum: Spectrum, degrees: float) -> Hat:
    """The hat whose trace is `degrees`, capped at 0.99 x rank."""
    if spectrum.rank == 0:
        return Hat(spectrum, penalty=1.0)  # H = 0 at every lambda
    target = min(degrees, 0.99 * spectrum.rank)

    def excess(log_penalty: float) -> float:
        return Hat(spectrum, np.exp(log_penalty)).eigenvalues.sum() - target

    # With equal singular values the root has a closed form; the two extremes bracket it.
    ends = np.log(spectrum.squares[[-1, 0]] / spectrum.rows * (spectrum.rank / target - 1))
    root = optimize.brentq(excess, ends[0] - 1, ends[1] + 1, xtol=1e-14)
    return Hat(spectrum, float(np.exp(root)))
