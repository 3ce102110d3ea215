"""The supervised latent class model as a scikit-learn classifier."""

from dataclasses import replace
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from graphstore.errors import InputError, OptionError
from graphstore.estimators.latent_base import LatentEstimator, Seed, as_input_errors
from graphstore.models.latent.features import Features
from graphstore.models.latent.model import (
    DEFAULT_PENALTY,
    DEFAULT_TOLERANCE,
    e_step,
    supervised_problem,
)
from graphstore.models.latent.options import check_count
from graphstore.models.latent.relaxation import BALANCED, PUBLISHED, Relaxation, Rounding
from graphstore.models.latent.starts import SupervisedStart, supervised_start

DEFAULT_LATENT_PER_CLASS = 4


class LatentClassClassifier(ClassifierMixin, LatentEstimator):
    """A classifier that splits each class into linearly separable subgroups.

    p(y|x) = sum_k softmax(W'x + b)_k alpha[k, y], fitted by EM (Joulin, Bach and Ponce, 2010).

    Parameters
    ----------
    n_latent : K, from the number of classes to the number of rows. By default 4 a class.
    regularization : lambda, the ridge penalty of EM. The default suits features of unit scale.
    init : "per_class" clusters each class alone by the balanced relaxation; "published" solves
        the paper's relaxation on all rows; "random" draws the memberships.
    n_init : how many starts to run; the best objective wins.
    rounding : "min", or with init="published" also "avg".
    df : the degrees of freedom of the relaxation. By default about the latent classes it seeks.
    n_components : the leading directions that the relaxation keeps, or "all".
    n_blocks : R, the number of descents or the rank of the relaxation.
    kernel : "linear", "rbf", "poly", "cosine" or "precomputed".
    gamma : the kernel's coefficient, as in scikit-learn.
    max_iter, tol : EM stops at `max_iter`, or from iteration 20 on a gain under `tol`.
    random_state : the seed of the starts.

    Attributes
    ----------
    classes_ : (M,) the classes seen.
    coef_, intercept_ : (K, P) and (K,); with a kernel, on its principal components.
    class_proba_ : (K, M) alpha, the probability of each class in each latent class.
    latent_labels_ : (N,) each training row's likeliest latent class, given its class.
    objective_, n_iter_, converged_ : how EM ended.

    Examples
    --------
    >>> X, y = [[0, 0], [1, 1], [0, 1], [1, 0]], ["same", "same", "other", "other"]
    >>> LatentClassClassifier(n_latent=4, random_state=0).fit(X, y).score(X, y)
    1.0
    """

    def __init__(
        self,
        n_latent: int | None = None,
        *,
        regularization: float = DEFAULT_PENALTY,
        init: SupervisedStart = "per_class",
        n_init: int = 1,
        rounding: Rounding = "min",
        df: float | None = None,
        n_components: int | Literal["all"] | None = None,
        n_blocks: int = 8,
        kernel: str = "linear",
        gamma: float | None = None,
        max_iter: int = 1000,
        tol: float = DEFAULT_TOLERANCE,
        random_state: Seed = None,
    ) -> None:
        self.n_latent = n_latent
        self.regularization = regularization
        self.init = init
        self.n_init = n_init
        self.rounding = rounding
        self.df = df
        self.n_components = n_components
        self.n_blocks = n_blocks
        self.kernel = kernel
        self.gamma = gamma
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: Features, y: ArrayLike) -> Self:
        """Fit to a dense or sparse matrix and one class a row."""
        self._begin_fit()
        check_count("n_init", self.n_init)
        options = self._relaxation()
        with as_input_errors():
            if y is not None:  # scikit-learn has its own words for that
                _refuse_missing_classes(y)
            X, classes = validate_data(self, X, y, accept_sparse="csr", dtype=np.float64)
            check_classification_targets(classes)
        self.classes_, labels = np.unique(classes, return_inverse=True)
        features = self._fit_kernel(X, directions=None)
        problem = supervised_problem(features, labels, penalty=self.regularization)
        default = min(DEFAULT_LATENT_PER_CLASS * problem.classes, len(labels))
        count = default if self.n_latent is None else self.n_latent
        starts = (
            supervised_start(features, labels, count, rng, kind=self.init, options=options)
            for rng in self._generator().spawn(self.n_init)
        )
        state = self._fit_gate(problem, starts)
        self.class_proba_ = state.alpha
        self.latent_labels_ = e_step(problem, state).argmax(axis=1)
        return self

    def predict_proba(self, X: Features) -> np.ndarray:
        """p(class | x), of shape (N, M), in the order of `classes_`."""
        probabilities = self.predict_latent_proba(X) @ self.class_proba_
        return np.minimum(probabilities, 1)  # rounding can pass 1

    def predict(self, X: Features) -> np.ndarray:
        """The likeliest class of each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _relaxation(self) -> Relaxation:
        if self.rounding == "avg" and self.init != "published":
            raise OptionError("rounding='avg' needs init='published': set that, or use 'min'.")
        return replace(
            PUBLISHED if self.init == "published" else BALANCED,
            rounding=self.rounding,
            blocks=self.n_blocks,
            degrees=self.df,
            directions=self.n_components,
        )


def _is_missing(label: object) -> bool:
    try:
        return label is None or bool(label != label)
    except TypeError:  # pandas.NA has no truth value
        return True


def _refuse_missing_classes(y: ArrayLike) -> None:
    """Look at y as given: among strings, NumPy turns NaN into a class named "nan"."""
    for row, label in enumerate(np.asarray(y, dtype=object).ravel()):
        if _is_missing(label):
            missing = "None" if label is None else "NaN"
            raise InputError(f"Row {row} has {missing} for a class: leave such rows out.")
