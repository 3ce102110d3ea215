"""The model p(y|x) = sum_k softmax(W'x + b)_k alpha[k, y], and its EM as a pure step.

EM raises L = mean log p(y_n|x_n) - lambda / 2K |W|^2. A step depends only on the problem and
the state, so a run resumed from a saved state ends where an unbroken one does, bit for bit,
given the same number of BLAS threads.
"""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from graphstore.models.latent.features import Centred, Features, as_matrix
from graphstore.models.latent.labels import check_labels, one_hot
from graphstore.models.latent.options import check_positive

DEFAULT_PENALTY = 0.01
DEFAULT_TOLERANCE = 1e-6
MIN_ITERATIONS = 20  # near uniform memberships the first gains are tiny
FIRST_REGRESSION_STEPS = 50
REGRESSION_STEPS = 5


@dataclass(frozen=True)
class Problem:
    """What EM never changes."""

    features: Centred
    labels: np.ndarray  # (N,) class numbers
    classes: int
    penalty: float  # lambda


@dataclass(frozen=True)
class State:
    """The parameters after an M-step: all that is needed to predict or to go on."""

    weights: np.ndarray  # W, (P, K)
    intercepts: np.ndarray  # b, (K,)
    alpha: np.ndarray  # p(class | latent class), (K, M)
    objective: float  # L
    gain: float  # in L over the state before; 0 in the first
    iteration: int  # 0 in the first

    def converged(self, tolerance: float = DEFAULT_TOLERANCE) -> bool:
        return self.iteration >= MIN_ITERATIONS and self.gain < tolerance


def supervised_problem(
    features: Features, labels: np.ndarray, *, penalty: float = DEFAULT_PENALTY
) -> Problem:
    """Labels are numbers from 0. A class without rows gets a probability near 0."""
    check_positive("The penalty", penalty)
    centred = Centred(features)
    labels = check_labels(labels, centred.rows)
    return Problem(centred, labels, int(labels.max()) + 1, penalty)


def clustering_problem(features: Centred, penalty: float) -> Problem:
    """Y = I: each row is a class of its own."""
    return Problem(features, np.arange(features.rows), features.rows, penalty)


def first_state(problem: Problem, memberships: np.ndarray) -> State:
    """The M-step on a start of shape (N, K), softened so that EM can still move every row."""
    latent_classes = memberships.shape[1]
    softened = 0.9 * memberships + 0.1 / latent_classes
    zeros = np.zeros((problem.features.columns, latent_classes)), np.zeros(latent_classes)
    parameters = m_step(problem, softened, *zeros, FIRST_REGRESSION_STEPS)
    return State(*parameters, _objective(problem, *parameters), gain=0.0, iteration=0)


def em_step(problem: Problem, state: State) -> State:
    """One E-step and one M-step. L never falls."""
    memberships = e_step(problem, state)
    parameters = m_step(problem, memberships, state.weights, state.intercepts, REGRESSION_STEPS)
    objective = _objective(problem, *parameters)
    return State(*parameters, objective, objective - state.objective, state.iteration + 1)


def run_em(problem: Problem, state: State, max_iterations: int, tolerance: float) -> State:
    """Step until converged, or until iteration `max_iterations`."""
    while state.iteration < max_iterations and not state.converged(tolerance):
        state = em_step(problem, state)
    return state


def latent_probabilities(
    features: Features, weights: np.ndarray, intercepts: np.ndarray
) -> np.ndarray:
    """p(k|x), of shape (N, K)."""
    return special.softmax(as_matrix(features) @ weights + intercepts, axis=1)


def class_probabilities(features: Features, state: State) -> np.ndarray:
    """p(y|x), of shape (N, M)."""
    return latent_probabilities(features, state.weights, state.intercepts) @ state.alpha


def e_step(problem: Problem, state: State) -> np.ndarray:
    """The memberships xi = p(k|x, y) of the training rows, of shape (N, K)."""
    joint = _joint(problem, state.weights, state.intercepts, state.alpha)
    return joint / joint.sum(axis=1, keepdims=True)


def m_step(
    problem: Problem,
    memberships: np.ndarray,
    weights: np.ndarray,
    intercepts: np.ndarray,
    steps: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """W and b after `steps` of L-BFGS from the given ones, and the best alpha."""
    counts = (one_hot(problem.labels, problem.classes).T @ memberships).T + 1e-12
    alpha = np.ascontiguousarray(counts / counts.sum(axis=1, keepdims=True))
    return (*_softmax_regression(problem, memberships, weights, intercepts, steps), alpha)


def _joint(
    problem: Problem, weights: np.ndarray, intercepts: np.ndarray, alpha: np.ndarray
) -> np.ndarray:
    """p(k, y_n | x_n). No row sums to 0, because alpha has a floor."""
    features = problem.features
    scores = features.times(weights) + (intercepts + features.mean @ weights)
    return special.softmax(scores, axis=1) * alpha.T[problem.labels]


def _objective(
    problem: Problem, weights: np.ndarray, intercepts: np.ndarray, alpha: np.ndarray
) -> float:
    likelihood = np.log(_joint(problem, weights, intercepts, alpha).sum(axis=1)).mean()
    return float(likelihood - problem.penalty / (2 * len(alpha)) * np.vdot(weights, weights))


def _softmax_regression(
    problem: Problem, targets: np.ndarray, weights: np.ndarray, intercepts: np.ndarray, steps: int
) -> tuple[np.ndarray, np.ndarray]:
    """Improve the penalised fit to soft targets.

    The search runs on centred columns scaled to equal curvature. The optimum is the same, but
    a few steps get near it whatever the features' units.
    """
    features = problem.features
    rows, latent_classes = targets.shape
    ridge = problem.penalty / latent_classes
    scale = np.sqrt(np.append(features.variance + problem.penalty, 1) / latent_classes)[:, None]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        stacked = flat.reshape(-1, latent_classes) / scale
        slopes = stacked[:-1]
        scores = features.times(slopes) + stacked[-1]
        scores -= scores.max(axis=1, keepdims=True)
        odds = np.exp(scores)
        totals = odds.sum(axis=1, keepdims=True)
        errors = (odds / totals - targets) / rows
        value = (np.log(totals).sum() - np.vdot(targets, scores)) / rows
        gradient = np.vstack([features.transposed_times(errors) + ridge * slopes, errors.sum(0)])
        return value + ridge / 2 * np.vdot(slopes, slopes), (gradient / scale).ravel()

    start = np.vstack([weights, intercepts + features.mean @ weights]) * scale
    limits = {"maxiter": steps, "ftol": 0, "gtol": 1e-10}
    found = optimize.minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", options=limits)
    stacked = found.x.reshape(-1, latent_classes) / scale
    return stacked[:-1], stacked[-1] - features.mean @ stacked[:-1]
