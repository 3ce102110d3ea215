import doctest
import pickle
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse, stats
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs, make_circles
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from graphstore.errors import GraphstoreWarning, InputError, LimitError, OptionError
from graphstore.estimators import latent_classifier, latent_clustering
from graphstore.estimators.latent_base import KERNELS
from graphstore.estimators.latent_classifier import LatentClassClassifier
from graphstore.estimators.latent_clustering import DiscriminativeClustering

BOTH = pytest.mark.parametrize("estimator", [LatentClassClassifier, DiscriminativeClustering])


def ring(seed, rows=400):
    """Eight blobs on a circle; neighbours differ in class."""
    rng = np.random.default_rng([seed, rows])
    blobs = rng.integers(8, size=rows)
    centres = 1.4 * np.column_stack([np.cos(blobs * np.pi / 4), np.sin(blobs * np.pi / 4)])
    return centres + rng.normal(0, 0.18, (rows, 2)), blobs % 2, blobs


def three_blobs():
    centres = [[0, 4], [4, 0], [-3, -3]]
    return make_blobs([50, 40, 30], centers=centres, cluster_std=0.5, random_state=1)


def circles(seed):
    return make_circles(200, factor=0.4, noise=0.05, random_state=100 + seed)


# These options only save time: many checks fit noise, on which EM crawls.
@parametrize_with_checks(
    [LatentClassClassifier(tol=1e-3), DiscriminativeClustering(n_blocks=4, tol=1e-3)]
)
@pytest.mark.filterwarnings("ignore::graphstore.errors.GraphstoreWarning")
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("module", [latent_classifier, latent_clustering])
def test_docstring_examples(module):
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed


@pytest.mark.filterwarnings("error")
def test_the_example_in_the_docs():
    page = (Path(__file__).parents[1] / "docs/latent-class.md").read_text(encoding="utf-8")
    names = {}
    exec(page.split("```python")[1].split("```")[0], names)
    assert names["model"].score(names["X"], names["y"]) > 0.97
    assert adjusted_rand_score(names["y"], names["rings"]) == 1


@pytest.mark.parametrize("seed", range(5))
def test_ring_is_learnt_where_logistic_regression_is_at_chance(seed):
    X, y, blobs = ring(seed)
    held_out = ring(seed, 2000)[:2]
    model = LatentClassClassifier(8, random_state=seed).fit(X, y)
    assert model.score(*held_out) > 0.98
    assert LogisticRegression().fit(X, y).score(*held_out) < 0.65
    assert adjusted_rand_score(blobs, model.latent_labels_) > 0.97
    assert adjusted_rand_score(blobs, model.predict_latent_proba(X).argmax(axis=1)) > 0.95
    assert np.array_equal(model.class_proba_.argmax(axis=1)[model.latent_labels_], y)


@pytest.mark.parametrize(
    "options",
    [{}, {"init": "random"}, {"init": "published"}, {"init": "published", "rounding": "avg"}],
    ids=str,
)
def test_every_start_learns_xor(options):
    rng = np.random.default_rng(50)
    corners = rng.choice([-1, 1], (600, 2))
    X, y = corners + rng.normal(0, 0.25, corners.shape), corners.prod(axis=1)
    model = LatentClassClassifier(4, tol=1e-5, random_state=0, **options).fit(X[:300], y[:300])
    assert model.score(X[300:], y[300:]) > 0.95


def test_more_starts_keep_the_best():
    X, y, _ = ring(0, 100)
    one, four = (
        LatentClassClassifier(4, init="random", n_init=n, tol=1e-3, random_state=1).fit(X, y)
        for n in (1, 4)
    )
    assert four.objective_ > one.objective_


@pytest.mark.parametrize("seed", range(3))
def test_a_kernel_recovers_circles_and_the_linear_form_does_not(seed):
    X, y = circles(seed)
    model = DiscriminativeClustering(kernel="rbf", gamma=2, df=5, random_state=seed).fit(X)
    assert adjusted_rand_score(y, model.labels_) == 1
    new, truth = circles(seed + 10)
    assert adjusted_rand_score(truth, model.predict(new)) == 1
    linear = DiscriminativeClustering(tol=1e-4, random_state=seed).fit_predict(X)
    assert abs(adjusted_rand_score(y, linear)) < 0.05


def test_eight_descents_recover_most_circles():
    recovered = 0
    for seed in range(10):
        X, y = circles(seed)
        model = DiscriminativeClustering(kernel="rbf", gamma=2, df=5, n_blocks=8, random_state=seed)
        recovered += adjusted_rand_score(y, model.set_params(tol=1e-3).fit_predict(X)) == 1
    assert recovered >= 6


@pytest.mark.parametrize("kernel", KERNELS)
def test_every_kernel_separates_blobs(kernel):
    X, y = three_blobs()
    X = X @ X.T if kernel == "precomputed" else X
    model = LatentClassClassifier(3, kernel=kernel, tol=1e-3, random_state=0)
    assert model.fit(X, y).score(X, y) == 1


def test_half_a_precomputed_kernel_is_refused():
    with pytest.raises(InputError, match="symmetric"):
        DiscriminativeClustering(kernel="precomputed").fit(np.triu(rbf_kernel(circles(0)[0])))


def test_a_precomputed_kernel_is_split_on_both_axes_in_cross_validation():
    X, y = circles(0)
    model = LatentClassClassifier(2, kernel="precomputed", random_state=0)
    assert cross_val_score(model, rbf_kernel(X, gamma=2), y, cv=3).min() > 0.98


def test_a_precomputed_linear_kernel_gives_the_linear_model():
    X, _ = three_blobs()
    linear = DiscriminativeClustering(3, random_state=0).fit(X)
    kernel = DiscriminativeClustering(3, kernel="precomputed", random_state=0).fit(X @ X.T)
    assert kernel.regularization_ == pytest.approx(linear.regularization_)
    found = kernel.predict_latent_proba(X @ X.T)
    assert np.allclose(found, linear.predict_latent_proba(X), atol=1e-3)


def test_many_degrees_of_freedom_find_bars_that_k_means_cuts_across():
    rng = np.random.default_rng(60)
    y = rng.integers(2, size=400)
    X = np.column_stack([rng.normal(0, 5, 400), y + rng.normal(0, 0.05, 400)])
    found = DiscriminativeClustering(df=2, random_state=0).fit_predict(X)
    assert adjusted_rand_score(y, found) == 1
    assert adjusted_rand_score(y, KMeans(2, random_state=0).fit_predict(X)) < 0.05


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"solver": "joint"},
        {"solver": "joint", "balance": False, "rounding": "avg"},
        {"solver": "simple"},
        {"n_components": "all"},
    ],
    ids=str,
)
def test_clusters_are_numbered_by_falling_size(options):
    X, y = three_blobs()
    model = DiscriminativeClustering(3, random_state=0, **options).fit(X)
    assert np.array_equal(model.labels_, y)
    assert np.array_equal(model.predict(X), y)


@pytest.mark.parametrize(
    ("small", "balance", "found"),
    [(100, True, False), (100, False, True), (20, True, False), (20, False, False)],
)
def test_the_documented_limit_on_unequal_groups(small, balance, found):
    y = np.repeat([0, 1], [300, small])
    X = np.random.default_rng(1).normal(size=(len(y), 2)) + np.outer(y, [12, 0])
    model = DiscriminativeClustering(balance=balance, tol=1e-4, random_state=0).fit(X)
    assert adjusted_rand_score(y, model.labels_) == pytest.approx(int(found), abs=0.1)
    if small == 20:  # the objective is at fault, not the solver: the true split cannot score this
        assert model.objective_ > stats.entropy([300, small]) - np.log(len(y))


def test_a_grid_search_over_a_pipeline_finds_enough_latent_classes():
    X, y, _ = ring(0)
    pipeline = make_pipeline(StandardScaler(), LatentClassClassifier(tol=1e-4, random_state=0))
    grid = {"latentclassclassifier__n_latent": np.array([2, 8])}
    search = GridSearchCV(pipeline, grid, cv=3, scoring="roc_auc", error_score="raise")
    search.fit(1000 * X + 1e6, np.array(["inactive", "active"])[y])
    assert search.best_params_ == {"latentclassclassifier__n_latent": 8}
    assert search.best_score_ > 0.99


def test_a_grid_search_over_a_pipeline_finds_the_number_of_clusters():
    X, y = three_blobs()
    pipeline = make_pipeline(StandardScaler(), DiscriminativeClustering(random_state=0))
    grid = {"discriminativeclustering__n_clusters": [2, 3]}
    search = GridSearchCV(pipeline, grid, cv=3, scoring="adjusted_rand_score").fit(X, y)
    assert search.best_params_ == {"discriminativeclustering__n_clusters": 3}
    assert np.array_equal(pickle.loads(pickle.dumps(search)).predict(X), y)


@BOTH
def test_sparse_input_and_constant_columns_change_nothing(estimator):
    X, y = three_blobs()
    padded = np.column_stack([X, np.zeros(len(X)), np.full(len(X), 1e12 + 0.7)])
    expected = estimator(3, random_state=0).fit(X, y).predict_latent_proba(X)
    for features in (sparse.coo_matrix(X), padded, sparse.csr_array(padded)):
        found = estimator(3, random_state=0).fit(features, y).predict_latent_proba(features)
        assert np.allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_only_constant_features(form, kernel):
    X, y = form(np.full((20, 3), 0.1)), np.arange(20) < 5
    classifier = LatentClassClassifier(kernel=kernel).fit(X, y)
    assert np.allclose(classifier.predict_proba(X), [0.75, 0.25])
    with pytest.warns(GraphstoreWarning, match="Only 1 of 3 clusters"):
        assert not DiscriminativeClustering(3, kernel=kernel).fit_predict(X).any()


@pytest.mark.parametrize(
    "model",
    [
        LatentClassClassifier(4, n_blocks=1, tol=1e-2, random_state=0),
        LatentClassClassifier(2, init="published", n_blocks=1, tol=1e-2, random_state=0),
        DiscriminativeClustering(n_blocks=1, tol=1e-2, random_state=0),
        DiscriminativeClustering(n_components="all", n_blocks=1, tol=1e-2, random_state=0),
    ],
    ids=["per class", "published", "leading directions", "all directions"],
)
def test_the_linear_form_builds_nothing_of_size_n_by_n(model):
    rows = 4000
    X, y = make_blobs(rows, centers=[[0, 4], [4, 0]], cluster_std=0.5, random_state=1)
    model.fit(X[:20], y[:20])  # compiling is not part of the measure
    tracemalloc.start()
    found = model.fit(X, y).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows**2 / 4  # also under one byte an entry for a single class's rows
    assert adjusted_rand_score(y, found) == 1


def test_a_class_of_one_row_is_learnt():
    X, y = three_blobs()
    X, y = np.vstack([X, [9, 9]]), np.append(y, 7)
    model = LatentClassClassifier(8, random_state=0).fit(X, y)
    assert model.score(X, y) == 1
    assert np.sum(model.class_proba_.argmax(axis=1) == 3) == 1


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (["a"] * 4, "only one class"),
        ([0, 1, np.nan, 1], "NaN"),
        (["a", "b", None, "a"], "None for a class"),
        (np.array(["a", "b", np.nan, "a"], dtype=object), "NaN"),
        (["a", "b", np.nan, "a"], "NaN"),
        ([0.5, 1.5, 2.5, 0.1], "continuous"),
    ],
)
def test_unusable_classes_are_refused(y, message):
    model = LatentClassClassifier(2, tol=1e-3, random_state=0).fit(np.eye(4), [0, 1, 0, 1])
    with pytest.raises(InputError, match=message):
        model.fit(np.eye(4), y)
    with pytest.raises(NotFittedError):
        model.predict(np.eye(4))


@pytest.mark.parametrize("count", [2, 121])
def test_latent_classes_lie_between_the_classes_and_the_rows(count):
    with pytest.raises(OptionError, match=r"from 3 \(the classes\) to 120"):
        LatentClassClassifier(count).fit(*three_blobs())


@BOTH
@pytest.mark.parametrize(("value", "message"), [(np.nan, "NaN"), (1e200, "rescale")])
def test_unusable_features_are_refused(estimator, value, message):
    X, y = three_blobs()
    model = estimator(3, random_state=0).fit(X, y)
    X[5, 1] = value
    with pytest.raises(InputError, match=message):
        model.predict(X)
    with pytest.raises(InputError, match=message):
        model.fit(sparse.csr_array(X), y)


@BOTH
@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("df", 0),
        ("df", np.nan),
        ("n_blocks", 0),
        ("n_components", "most"),
        ("rounding", "max"),
        ("rounding", "avg"),
        ("kernel", "wl"),
        ("gamma", -1),
        ("max_iter", 2.5),
        ("tol", -1),
    ],
)
def test_a_bad_option_is_quoted(estimator, name, value):
    with pytest.raises(OptionError, match=str(value)):
        estimator(**{name: value}).fit(*three_blobs())


@BOTH
def test_too_many_rows_for_a_kernel_are_refused(estimator):
    with pytest.raises(LimitError, match="Nystroem"):
        estimator(kernel="rbf").fit(np.zeros((10_001, 1)), np.arange(10_001) % 2)


def test_stopping_early_warns():
    X, y, _ = ring(0)
    with pytest.warns(ConvergenceWarning, match="raise max_iter"):
        model = LatentClassClassifier(max_iter=1, random_state=0).fit(X, y)
    assert (model.n_iter_, model.converged_) == (1, False)
