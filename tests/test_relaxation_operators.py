import tracemalloc

import numpy as np
import pytest
from scipy import sparse, special
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import rbf_kernel

from graphstore.errors import InputError, LimitError, OptionError
from graphstore.estimators.latent_clustering import DiscriminativeClustering
from graphstore.models.latent.features import Centred
from graphstore.models.latent.hat import Hat, full_spectrum, hat_with_degrees, leading_spectrum
from graphstore.models.latent.model import m_step, supervised_problem
from graphstore.models.latent.relaxation import clustering_quadratic, supervised_quadratic
from graphstore.models.latent.starts import relaxation_start

FORMS = pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
SPECTRA = pytest.mark.parametrize(
    "spectrum_of",
    [full_spectrum, lambda centred: leading_spectrum(centred, 50, np.random.default_rng(0))],
    ids=["full", "leading"],
)


def sample(rows=40, columns=6):
    rng = np.random.default_rng(11)
    return rng.normal(1, 1, (rows, columns)), rng.integers(3, size=rows)


def dense_hat(X, penalty):
    centred = X - X.mean(axis=0)
    ridge = centred.T @ centred + len(X) * penalty * np.eye(X.shape[1])
    return centred @ np.linalg.solve(ridge, centred.T)


def dense_b_and_a(X, y, penalty):
    Y = np.eye(y.max() + 1)[y]
    b = Y @ np.linalg.inv(Y.T @ Y) @ Y.T - 1 / len(X)
    return b, np.eye(len(X)) - 1 / len(X) - dense_hat(X, penalty)


def em_bound(X, y, memberships, penalty):
    """F: the EM lower bound after a complete M-step."""
    count = memberships.shape[1]
    zeros = np.zeros((X.shape[1], count)), np.zeros(count)
    problem = supervised_problem(X, y, penalty=penalty)
    weights, intercepts, alpha = m_step(problem, memberships, *zeros, 500)
    log_joint = special.log_softmax(X @ weights + intercepts, axis=1) + np.log(alpha.T[y])
    expected = np.sum(memberships * (log_joint - np.log(memberships))) / len(X)
    return expected - penalty / (2 * count) * np.sum(weights**2)


def test_the_approximation_errs_at_third_order_and_the_misweighted_one_at_second():
    X, y = sample()
    direction = np.eye(3)[np.random.default_rng(12).choice(3, 40, p=[0.8, 0.1, 0.1])] - 1 / 3
    ours = supervised_quadratic(Hat(full_spectrum(Centred(X)), 0.1), y)
    b, a = dense_b_and_a(X, y, 0.1)
    entropy = special.entr(np.bincount(y) / 40).sum()

    def error_ratios(quadratic):
        points = [1 / 3 + step * direction for step in (0.04, 0.02, 0.01, 0.005)]
        errors = np.array(
            [
                em_bound(X, y, xi, 0.1) + entropy + 3 / 80 * np.vdot(xi, quadratic(xi))
                for xi in points
            ]
        )
        return errors[:-1] / errors[1:]

    assert error_ratios(ours) == pytest.approx([8] * 3, abs=1)
    assert error_ratios(lambda xi: (40 * a - b) @ xi) == pytest.approx([4] * 3, abs=0.1)


@FORMS
@SPECTRA
@pytest.mark.parametrize("columns", [6, 90])
def test_operators_match_the_dense_formulas(form, spectrum_of, columns):
    X, y = sample(columns=columns)
    hat = Hat(spectrum_of(Centred(form(X))), 0.1)
    b, a = dense_b_and_a(X, y, 0.1)
    assert np.abs(supervised_quadratic(hat, y)(np.eye(40)) - (a - b)).max() < 1e-12
    assert np.abs(clustering_quadratic(hat, False)(np.eye(40)) + dense_hat(X, 0.1)).max() < 1e-12


def test_centring_adds_up_repeated_sparse_entries_and_leaves_the_input_alone():
    X = sparse.csr_array(([1.0, 2, 5, 4, 7], [0, 0, 1, 1, 1], [0, 3, 4, 5]), shape=(3, 2))
    centred, dense = Centred(X), np.array([[3, 5], [0, 4], [0, 7]])
    assert np.allclose(centred.times(np.eye(2)), dense - dense.mean(axis=0))
    assert np.allclose([centred.mean, centred.variance], [dense.mean(axis=0), dense.var(axis=0)])
    assert X.data.tolist() == [1, 2, 5, 4, 7]


def test_the_balance_term_is_the_squared_departure_from_equal_sizes():
    X, _ = sample()
    xi = np.random.default_rng(13).dirichlet([3, 1, 1], 40)
    H = dense_hat(X, 0.1)
    term = np.linalg.eigvalsh(H)[-1] / 80 * np.sum((xi.sum(axis=0) - 40 / 3) ** 2)
    quadratic = clustering_quadratic(Hat(full_spectrum(Centred(X)), 0.1), True)
    assert np.vdot(xi, quadratic(xi)) / 2 == pytest.approx(term - np.vdot(xi, H @ xi) / 2)


@FORMS
@SPECTRA
@pytest.mark.parametrize(("asked", "trace"), [(1e-3, 1e-3), (2, 2), (5.9, 5.9), (500, 0.99 * 6)])
def test_lambda_gives_the_degrees_of_freedom_up_to_the_rank(form, spectrum_of, asked, trace):
    X, _ = sample()
    X = np.column_stack([X, X[:, 0] - X[:, 1], np.full(40, 0.1), np.zeros(40)])
    hat = hat_with_degrees(spectrum_of(Centred(form(X))), asked)
    assert np.trace(dense_hat(X, hat.penalty)) == pytest.approx(trace, rel=1e-11)


@pytest.mark.parametrize("gram_of", [lambda X: X @ X.T, rbf_kernel], ids=["linear", "rbf"])
def test_the_kernel_form_matches_its_dense_formula(gram_of):
    X, _ = sample()
    gram, centring = gram_of(X), np.eye(40) - 1 / 40
    features = DiscriminativeClustering(kernel="precomputed")._fit_kernel(gram, None)
    found = Hat(full_spectrum(Centred(features)), 0.1)(np.eye(40))
    centred = centring @ gram @ centring
    assert np.abs(found - centred @ np.linalg.inv(centred + 4 * np.eye(40))).max() < 1e-12
    assert np.allclose(found, dense_hat(X, 0.1), atol=1e-12) == (gram_of is not rbf_kernel)


@FORMS
def test_a_truncated_spectrum_has_the_leading_singular_values(form):
    X = load_digits().data
    spectrum = leading_spectrum(Centred(form(X)), 12, np.random.default_rng(0))
    exact = np.linalg.svd(X - X.mean(axis=0), compute_uv=False)
    assert spectrum.squares == pytest.approx(exact[:12] ** 2, rel=1e-4)


def test_the_exact_hat_refuses_too_many_columns():
    with pytest.raises(LimitError, match="leading directions"):
        full_spectrum(Centred(sparse.csr_array((3, 5001))))


def test_balance_keeps_the_clusters_that_the_published_form_merges():
    X, y = load_digits(return_X_y=True)
    balanced, published = (
        relaxation_start(X, 10, np.random.default_rng(0), published=choice).argmax(axis=1)
        for choice in (False, True)
    )
    assert len(set(balanced)) >= 9 and len(set(published)) <= 7
    assert adjusted_rand_score(y, balanced) > 0.55 > adjusted_rand_score(y, published)


@FORMS
@pytest.mark.parametrize("published", [False, True])
@pytest.mark.parametrize("clusters", [1, 2, 7])
@pytest.mark.parametrize(
    "X",
    [
        np.zeros((5, 0)),
        np.zeros((70, 80)),
        np.ones((1, 4)),
        np.ones((70, 80), dtype=bool),
        np.repeat(np.eye(3, 80, dtype=np.uint8), 30, axis=0),
        np.random.default_rng(14).random((90, 80)) < 0.2,
    ],
    ids=["no columns", "zero", "one row", "constant", "rank 2", "noise"],
)
def test_a_start_is_on_the_simplex_and_repeatable(X, clusters, published, form):
    first, second = (
        relaxation_start(form(X), clusters, np.random.default_rng(0), published=published)
        for _ in range(2)
    )
    assert first.shape == (len(X), clusters)
    assert first.min() >= 0 and np.abs(first.sum(axis=1) - 1).max() < 1e-12
    assert np.array_equal(first, second)


def test_a_start_builds_nothing_of_size_n_by_n_or_n_by_p():
    rng = np.random.default_rng(15)
    rows, columns = 8000, 4000
    groups = rng.integers(2, size=rows)
    noise = sparse.random_array((rows, columns), density=0.002, rng=rng)
    X = sparse.hstack([noise, sparse.csr_array(np.eye(2)[groups])])
    relaxation_start(np.eye(3), 2, rng)  # compiling is not part of the measure
    tracemalloc.start()
    start = relaxation_start(X, 2, np.random.default_rng(0))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows * columns  # one byte an entry
    assert adjusted_rand_score(groups, start.argmax(axis=1)) == 1


def test_a_start_refuses_bad_input():
    rng = np.random.default_rng(0)
    with pytest.raises(InputError, match="NaN"):
        relaxation_start(np.array([[1.0], [np.nan]]), 2, rng)
    with pytest.raises(InputError, match="with rows"):
        relaxation_start(np.zeros((0, 3)), 2, rng)
    with pytest.raises(OptionError, match="at least 1"):
        relaxation_start(np.eye(3), 0, rng)
