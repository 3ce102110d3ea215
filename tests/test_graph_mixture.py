import csv
import doctest
import pickle
import re
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from matched import holds
from planted import planted_graphs
from scipy.special import logsumexp, softmax
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import graphstore
from graphstore.analysis.demo import SAMPLE
from graphstore.estimators import graph_mixture
from graphstore.estimators.graph_mixture import GraphMixture

GRAPHS = planted_graphs(3, 20)
OLD, NEW = GRAPHS[:45], GRAPHS[45:]
GROUPS = [graph.graph["class"] for graph in GRAPHS]


def mixture(**options):
    return GraphMixture(3, max_edges=3, n_init=3, random_state=5).set_params(**options)


@pytest.fixture(scope="module")
def fitted():
    return mixture().fit(OLD)


def test_it_is_the_fit_of_a_store(fitted):
    with graphstore.open(":memory:") as store:
        run = store.add_dataset("d", OLD).fit(3, max_edges=3, starts=3, seed=5, jobs=1)
        assert fitted.labels_.tolist() == [a.cluster for a in run.assignments()]
        assert fitted.objective_ == run.objective
        np.testing.assert_allclose(fitted.predict_proba(OLD), run.posteriors(), atol=1e-9)
        voting = {pattern.code: pattern for pattern in run.patterns() if pattern.weight}
        assert set(fitted.get_feature_names_out()) == set(voting)
        patterns = [voting[code] for code in fitted.get_feature_names_out()[::9]]
    assert fitted.patterns_[::9].tolist() == [pattern.text for pattern in patterns]
    truth = [[holds(graph, pattern.to_networkx()) for pattern in patterns] for graph in NEW[:4]]
    assert fitted.transform(NEW[:4]).toarray()[:, ::9].tolist() == truth


def test_new_graphs_join_their_groups(fitted):
    assert adjusted_rand_score(GROUPS, [*fitted.labels_, *fitted.predict(iter(NEW))]) == 1
    joint = fitted.transform(NEW) @ fitted.coef_.T + fitted.intercept_
    np.testing.assert_allclose(fitted.predict_proba(NEW), softmax(joint, axis=1))
    assert fitted.score(NEW) == pytest.approx(logsumexp(joint, axis=1).mean())
    assert fitted.score(NEW) > fitted.score(planted_graphs(3, 5, seed=9))


def test_it_pickles_and_clones(fitted):
    data = pickle.dumps(fitted)
    assert b"sqlalchemy" not in data
    assert np.array_equal(pickle.loads(data).predict_proba(NEW), fitted.predict_proba(NEW))
    fresh = clone(fitted)
    for method in (fresh.predict, fresh.predict_proba, fresh.transform, fresh.score):
        with pytest.raises(NotFittedError):
            method(NEW)
    assert np.array_equal(fresh.set_params(n_jobs=2).fit_predict(OLD), fitted.labels_)


@pytest.mark.slow
def test_it_works_in_a_pipeline_and_a_search():
    pipeline = make_pipeline(mixture(), LinearSVC()).fit(OLD, GROUPS[:45])
    assert pipeline.predict(NEW).tolist() == GROUPS[45:]
    search = GridSearchCV(mixture(), {"n_clusters": [1, 3]}, cv=2, error_score="raise").fit(GRAPHS)
    assert search.best_params_ == {"n_clusters": 3}


def test_new_graphs_are_labelled_by_the_attribute_that_the_fit_chose():
    def renamed(graph, decoy):
        copy = graph.copy()
        for vertex in copy.nodes.values():
            vertex["element"] = vertex.pop("label")
            vertex |= decoy
        return copy

    model = mixture().fit([renamed(graph, {}) for graph in OLD])
    decoys = [renamed(graph, {"label": "a"}) for graph in OLD]
    assert np.array_equal(model.predict(decoys), model.labels_)


def test_the_documented_example_on_molecules(monkeypatch):
    pytest.importorskip("rdkit")
    monkeypatch.setattr(graphstore, "GraphMixture", GraphMixture, raising=False)
    with SAMPLE.with_suffix(".csv").open() as file:
        _, smiles, families = zip(*list(csv.reader(file))[1::2], strict=True)
    page = (Path(__file__).parents[1] / "docs" / "explaining.md").read_text()
    names = {"smiles": smiles, "families": families}
    exec(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[-1], names)
    assert adjusted_rand_score(families, names["clusters"]) > 0.8
    assert names["classifier"].score(names["molecules"], families) == 1
    with pytest.raises(graphstore.InputError, match="Item 2"):
        names["mixture"].predict([names["molecules"][0], None])
    with pytest.raises(graphstore.InputError, match="made from molecules"):
        names["mixture"].predict(NEW)


def test_the_docstrings_example():
    assert doctest.testmod(graph_mixture) == (0, 3)


@pytest.mark.parametrize("X", [["CCO", "CCN"], nx.path_graph(3), np.zeros((4, 2)), [], None])
def test_what_is_no_list_of_graphs_is_refused(X):
    with pytest.raises(graphstore.InputError):
        mixture().fit(X)
