from dataclasses import asdict
from itertools import pairwise

import numpy as np
import pytest
from scipy import sparse, special
from sklearn.linear_model import LogisticRegression

from graphstore.errors import InputError, OptionError
from graphstore.models.latent.features import Centred
from graphstore.models.latent.model import (
    State,
    class_probabilities,
    clustering_problem,
    e_step,
    em_step,
    first_state,
    m_step,
    run_em,
    supervised_problem,
)
from graphstore.models.latent.starts import share_latent_classes, supervised_start


def sample(seed, rows=60):
    rng = np.random.default_rng([seed, 1])
    X = (rng.normal(size=(rows, 6)) + 1) * (rng.random((rows, 6)) < 0.6)
    return X, rng.integers(3, size=rows), np.random.default_rng([seed, 2]).dirichlet([1] * 4, rows)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("supervised", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_the_objective_never_falls(seed, supervised, form):
    X, y, start = sample(seed)
    features = form(X * [1, 100, 0.01, 1, 1, 0])
    if supervised:
        problem = supervised_problem(features, y)
    else:
        problem = clustering_problem(Centred(features), 0.01)
    states = [first_state(problem, start)]
    for _ in range(30):
        states.append(em_step(problem, states[-1]))
    assert all(b.objective >= a.objective - 1e-12 for a, b in pairwise(states))
    assert states[-1].objective > states[0].objective + 0.01
    if not supervised:
        assert -np.log(60) < states[-1].objective < -np.log(60) + np.log(4)


def test_objective_and_memberships_follow_their_definitions():
    X, y, start = sample(0)
    problem = supervised_problem(X, y, penalty=0.3)
    state = em_step(problem, first_state(problem, start))
    gate = special.softmax(X @ state.weights + state.intercepts, axis=1)
    joint = np.array([gate[n] * state.alpha[:, y[n]] for n in range(len(X))])
    expected = np.log(joint.sum(axis=1)).mean() - 0.3 / 8 * np.sum(state.weights**2)
    assert state.objective == pytest.approx(expected, abs=1e-12)
    assert np.allclose(e_step(problem, state), joint / joint.sum(axis=1, keepdims=True))
    assert np.allclose(class_probabilities(X, state)[np.arange(len(X)), y], joint.sum(axis=1))


def test_the_m_step_is_a_weighted_logistic_regression():
    X, y, targets = sample(1)
    problem = supervised_problem(X, y, penalty=4 / len(X))  # K / N is scikit-learn's default
    weights, intercepts, alpha = m_step(problem, targets, np.zeros((6, 4)), np.zeros(4), 200)
    reference = LogisticRegression(tol=1e-10, max_iter=1000)
    reference.fit(np.repeat(X, 4, axis=0), np.tile(range(4), len(X)), targets.ravel())
    assert np.allclose(weights, reference.coef_.T, atol=1e-5)
    assert np.allclose(intercepts, reference.intercept_, atol=1e-5)
    assert np.allclose(alpha, targets.T @ np.eye(3)[y] / targets.sum(axis=0)[:, None])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_run_saved_after_every_step_ends_as_an_unbroken_one(form, tmp_path):
    X, y, start = sample(2)
    problem = supervised_problem(form(X), y)
    state = first_state(problem, start)
    unbroken = run_em(problem, state, 1000, 1e-4)
    while not state.converged(1e-4):
        np.savez(tmp_path / "state.npz", **asdict(state))
        with np.load(tmp_path / "state.npz") as saved:
            loaded = State(**{name: saved[name][()] for name in saved})
        state = em_step(supervised_problem(form(X), y), loaded)
    assert 20 <= state.iteration < 1000
    np.testing.assert_equal(asdict(state), asdict(unbroken))


def test_a_step_leaves_its_state_alone():
    X, y, start = sample(3)
    problem = supervised_problem(X, y)
    state = first_state(problem, start)
    before = asdict(state)
    em_step(problem, state)
    np.testing.assert_equal(asdict(state), before)


def test_uniform_memberships_are_a_fixed_point():
    X, y, _ = sample(4)
    problem = supervised_problem(X, y)
    state = run_em(problem, first_state(problem, np.full((60, 4), 0.25)), 5, 0)
    assert np.allclose(e_step(problem, state), 0.25)


@pytest.mark.parametrize("kind", ["per_class", "published", "random"])
def test_classes_without_rows_are_never_predicted(kind):
    X, _, _ = sample(5)
    y = np.where(X[:, 0] > 0.5, 1, 3)
    problem = supervised_problem(X, y)
    start = supervised_start(X, y, 2, np.random.default_rng(0), kind=kind)
    probabilities = class_probabilities(X, run_em(problem, first_state(problem, start), 50, 0))
    assert probabilities[:, [0, 2]].max() < 1e-9
    assert np.mean(probabilities.argmax(axis=1) == y) > 0.9


@pytest.mark.parametrize(
    ("sizes", "count", "shares"),
    [([5, 9], 4, [2, 2]), ([5, 9], 5, [2, 3]), ([1, 0, 9, 9], 8, [1, 0, 4, 3])],
)
def test_latent_classes_are_shared_evenly(sizes, count, shares):
    assert share_latent_classes(np.array(sizes), count).tolist() == shares


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([1, 1, 1], "only one class"),
        ([0, 1, -1], "class is missing"),
        ([0, 1, np.nan], "class is missing"),
        ([0, 1], "3 rows need one class each"),
    ],
)
def test_unusable_labels_are_refused(labels, message):
    with pytest.raises(InputError, match=message):
        supervised_problem(np.eye(3), np.array(labels))


def test_the_penalty_must_be_positive():
    with pytest.raises(OptionError, match="above 0"):
        supervised_problem(np.eye(2), np.arange(2), penalty=0)
