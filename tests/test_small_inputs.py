"""Empty graphs, one graph, identical graphs and a single cluster, from import to report."""

import networkx as nx
import numpy as np
import pytest
from planted import planted_graphs

import graphstore

pytestmark = pytest.mark.filterwarnings("ignore::graphstore.GraphstoreWarning")

# The graphs, the clusters asked for, their sizes, and the patterns that all the graphs share.
_CASES = {
    "empty graphs": ([nx.Graph()] * 3, 2, [3, 0], 0),
    "graphs without edges": ([nx.empty_graph(2)] * 3, 2, [3, 0], 1),
    "one graph": ([nx.path_graph(3)], 1, [1], 3),
    "identical graphs": ([nx.cycle_graph(4)] * 5, 2, [5, 0], 5),
    "a single cluster": ([*planted_graphs(2, 4, background=2, motif=4), nx.Graph()], 1, [9], 0),
}


@pytest.fixture
def store(tmp_path):
    with graphstore.open(tmp_path / "study.db") as opened:
        yield opened


@pytest.mark.parametrize("case", _CASES)
def test_every_step_gives_a_sensible_result(store, tmp_path, case):
    graphs, clusters, sizes, shared = _CASES[case]
    dataset = store.add_dataset("d", graphs)
    assert len(dataset.mine(min_support="100%").patterns()) == shared
    run = dataset.fit(clusters)
    assert [cluster.size for cluster in run.clusters()] == sizes
    assert np.allclose(run.posteriors().sum(axis=1), 1)
    assert np.isfinite([run.objective, *(row.typicality for row in run.assignments())]).all()
    if clusters == 1:
        with pytest.raises(graphstore.OptionError, match="no choice to explain"):
            run.explain(dataset.graph_ids[0])
    else:
        assert run.explain(dataset.graph_ids[0]).cluster == 0
    assert [row.cluster for row in run.predict([graphs[0], nx.Graph()])] == [0, 0]
    assert "</html>" in run.report(tmp_path / "report.html").read_text(encoding="utf-8")
    assert store.check() == []


def test_empty_graphs_among_others_make_a_cluster_of_their_own(store):
    run = store.add_dataset("d", [nx.cycle_graph(4)] * 6 + [nx.Graph()] * 4).fit(2)
    assert [row.cluster for row in run.assignments()] == [0] * 6 + [1] * 4


def test_training_on_graphs_that_nothing_tells_apart_is_undecided(store):
    graphs = [nx.Graph(nx.path_graph(3), **{"class": name}) for name in "aabb"]
    run = store.add_dataset("d", graphs).train(latent_classes=2, folds=0)
    assert np.allclose(run.posteriors(), 0.5)


def test_no_graphs_at_all_are_refused(store):
    with pytest.raises(graphstore.InputError, match="no graph"):
        store.add_dataset("d", [])
    assert store.datasets() == []
