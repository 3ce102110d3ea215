"""What the two latent class estimators share: input checks, kernels and the EM loop."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.decomposition import KernelPCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_random_state, check_symmetric
from sklearn.utils.validation import check_is_fitted, validate_data

from graphstore.errors import GraphstoreError, InputError, LimitError
from graphstore.models.latent.features import Features
from graphstore.models.latent.model import (
    Problem,
    State,
    first_state,
    latent_probabilities,
    run_em,
)
from graphstore.models.latent.options import check_choice, check_count, check_positive

Seed = int | np.random.RandomState | None

KERNELS = ("linear", "rbf", "poly", "cosine", "precomputed")
MAX_KERNEL_ROWS = 10_000


@contextmanager
def as_input_errors() -> Iterator[None]:
    """Give scikit-learn's complaints about the data the type of our own."""
    try:
        yield
    except GraphstoreError:
        raise
    except ValueError as error:
        raise InputError(str(error)) from error


class LatentEstimator(BaseEstimator):
    """A softmax gate p(k|x) over the features, or over a kernel's principal components."""

    kernel: str
    gamma: float | None
    max_iter: int
    tol: float
    random_state: Seed

    # Not predict_proba: scikit-learn's checks take any estimator with that for a classifier.
    def predict_latent_proba(self, X: Features) -> np.ndarray:
        """p(k | x) for each latent class or cluster k, of shape (N, K)."""
        check_is_fitted(self)
        with as_input_errors():
            X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
            features = X if self._kernel_map is None else self._kernel_map.transform(X)
        return latent_probabilities(features, self.coef_.T, self.intercept_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "coef_")

    def _begin_fit(self) -> None:
        # Otherwise a refit that fails would predict from parts of two models.
        self.__dict__.pop("coef_", None)
        check_choice("kernel", self.kernel, KERNELS)
        check_count("max_iter", self.max_iter)
        check_positive("tol", self.tol, or_zero=True)
        if self.gamma is not None:
            check_positive("gamma", self.gamma)

    def _generator(self) -> np.random.Generator:
        return np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))

    def _fit_kernel(self, X: Features, directions: int | None) -> Features:
        """Features whose products are the centred kernel, so the linear form is the kernel form."""
        self._kernel_map = None
        if self.kernel == "linear":
            return X
        if X.shape[0] > MAX_KERNEL_ROWS:
            raise LimitError(
                f"A kernel needs an N x N matrix and takes at most {MAX_KERNEL_ROWS:,} rows, not "
                f"{X.shape[0]:,}: put sklearn.kernel_approximation.Nystroem before kernel='linear'."
            )
        self._kernel_map = KernelPCA(
            directions, kernel=self.kernel, gamma=self.gamma, eigen_solver="dense"
        ).set_output(transform="default")
        with as_input_errors():
            if self.kernel == "precomputed":  # the eigensolver would read only one triangle
                check_symmetric(X, tol=1e-6 * abs(X).max(), raise_exception=True)
            return self._kernel_map.fit_transform(X)

    def _fit_gate(self, problem: Problem, starts: Iterable[np.ndarray]) -> State:
        """Run EM from each start and keep the best."""
        ends = (run_em(problem, first_state(problem, s), self.max_iter, self.tol) for s in starts)
        state = max(ends, key=lambda end: end.objective)
        self.coef_, self.intercept_ = state.weights.T, state.intercepts
        self.objective_, self.n_iter_ = state.objective, state.iteration
        self.converged_ = state.gain < self.tol
        if not self.converged_:
            warnings.warn(
                f"EM still gained {state.gain:.1e} in iteration {state.iteration}: "
                "raise max_iter or tol.",
                ConvergenceWarning,
                stacklevel=3,
            )
        return state
