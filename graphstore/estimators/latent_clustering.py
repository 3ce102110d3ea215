"""The unsupervised latent class model as a scikit-learn clusterer."""

import warnings
from typing import Literal, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.utils.validation import validate_data

from graphstore.errors import GraphstoreWarning, OptionError
from graphstore.estimators.latent_base import LatentEstimator, Seed, as_input_errors
from graphstore.models.latent.features import Centred, Features
from graphstore.models.latent.model import (
    DEFAULT_TOLERANCE,
    clustering_problem,
    latent_probabilities,
)
from graphstore.models.latent.options import check_count
from graphstore.models.latent.relaxation import Relaxation, Rounding, Solver, cluster


class DiscriminativeClustering(ClusterMixin, LatentEstimator):
    """Find the clusters that a linear or kernel classifier separates best.

    It solves the relaxation of Joulin, Bach and Ponce (2010), then runs EM at the same lambda.
    `solver="joint", balance=False` is the published form. Its objective favours clusters of
    similar size: it may split a large group rather than set a small one apart. Blobs of 300 and
    100 points need `balance=False`, and blobs of 300 and 20 are missed even then.

    Parameters
    ----------
    n_clusters : K.
    df : the degrees of freedom, from which lambda follows. By default K. With few dense
        features, a value near their number makes the result independent of their scales.
    solver : "independent" descents, the "joint" low-rank form, or the cheap "simple" case.
    balance : whether to penalise unequal sizes in the relaxation. "simple" never does.
    rounding : "min", or with solver="joint" also "avg".
    n_components : the leading directions to keep, or "all". By default max(50, 5K, 2 df).
    n_blocks : R, the number of descents or the rank of the relaxation.
    kernel : "linear", "rbf", "poly", "cosine" or "precomputed".
    gamma : the kernel's coefficient, as in scikit-learn.
    max_iter, tol : EM stops at `max_iter`, or from iteration 20 on a gain under `tol`.
    random_state : the seed of the descents.

    Attributes
    ----------
    labels_ : (N,) each training row's cluster, numbered from 0 by falling size.
    coef_, intercept_ : (K, P) and (K,); with a kernel, on its principal components.
    regularization_ : the lambda that gives `df`.
    objective_, n_iter_, converged_ : how EM ended.

    Examples
    --------
    >>> DiscriminativeClustering(2, random_state=0).fit_predict([[0], [1], [9], [10], [11]])
    array([1, 1, 0, 0, 0])
    """

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        df: float | None = None,
        solver: Solver = "independent",
        balance: bool = True,
        rounding: Rounding = "min",
        n_components: int | Literal["all"] | None = None,
        n_blocks: int = 32,
        kernel: str = "linear",
        gamma: float | None = None,
        max_iter: int = 1000,
        tol: float = DEFAULT_TOLERANCE,
        random_state: Seed = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.df = df
        self.solver = solver
        self.balance = balance
        self.rounding = rounding
        self.n_components = n_components
        self.n_blocks = n_blocks
        self.kernel = kernel
        self.gamma = gamma
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: Features, y: object = None) -> Self:
        """Cluster the rows of a dense or sparse matrix. `y` is ignored."""
        self._begin_fit()
        check_count("n_clusters", self.n_clusters)
        options = Relaxation(
            self.solver, self.balance, self.rounding, self.n_blocks, self.df, self.n_components
        )
        with as_input_errors():
            X = validate_data(self, X, accept_sparse="csr", dtype=np.float64)
        if X.shape[0] < self.n_clusters:
            raise OptionError(
                f"n_samples={X.shape[0]} cannot fill n_clusters={self.n_clusters}: ask for fewer."
            )
        features = self._fit_kernel(X, options.kept_directions(self.n_clusters))
        centred, rng = Centred(features), self._generator()
        hat = options.hat(centred, self.n_clusters, rng)
        self.regularization_ = hat.penalty
        start = cluster(hat, self.n_clusters, options, rng)
        self._fit_gate(clustering_problem(centred, hat.penalty), [start])
        self._number_clusters(features)
        return self

    def predict(self, X: Features) -> np.ndarray:
        """The likeliest cluster of each row."""
        return self.predict_latent_proba(X).argmax(axis=1)

    def _number_clusters(self, features: Features) -> None:
        """Order the clusters by falling size, and equal ones by their first row."""
        labels = latent_probabilities(features, self.coef_.T, self.intercept_).argmax(axis=1)
        used, first_rows, sizes = np.unique(labels, return_index=True, return_counts=True)
        unused = np.setdiff1d(np.arange(self.n_clusters), used)
        order = np.concatenate([used[np.lexsort((first_rows, -sizes))], unused])
        self.coef_, self.intercept_ = self.coef_[order], self.intercept_[order]
        self.labels_ = np.argsort(order)[labels]
        if len(unused):
            warnings.warn(
                f"Only {len(used)} of {self.n_clusters} clusters have members: "
                "ask for fewer, or raise df if the rows do differ.",
                GraphstoreWarning,
                stacklevel=3,
            )
