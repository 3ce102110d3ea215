"""Series are judged where EM leaves them, against planted motifs and RDKit's matches."""

import csv
import gzip
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from planted import noise, planted_graphs
from scipy import sparse

import graphstore
from graphstore.analysis.fit.series import find_series, series_lambda
from graphstore.analysis.resources import Resources
from graphstore.analysis.stored_tree import open_tree
from graphstore.mining.records import Limits
from graphstore.mining.search import Budget
from graphstore.models import mixture
from graphstore.models import series as series_model
from graphstore.models.matrix_evidence import MatrixEvidence


@pytest.fixture
def store():
    with graphstore.open(":memory:") as store:
        yield store


def fit(dataset, min_size=None, edges=6, sample=None, seed=0):
    """What `find_series` gives, and every graph's cluster after EM from there."""
    graphs = np.arange(len(dataset))
    sample = graphs if sample is None else sample
    lambda_ = series_lambda(len(graphs), min_size)
    floor = mixture.support_floor(lambda_, len(graphs))
    with open_tree(dataset._database, dataset._row, floor, Resources(1)) as tree:
        rng = np.random.default_rng(seed)
        series = find_series(tree, Limits(edges), Budget(10**9), sample, min_size, rng)
        presence = tree.miner.presence(series.patterns, graphs)
    evidence = MatrixEvidence(presence[sample], series.patterns, series.weights)
    evidence.hold(np.eye(series.partition.max() + 1)[series.partition])
    for _ in range(60):
        parameters, _ = mixture.em_step(evidence, lambda_, learn_mixing=True)
    ratios = MatrixEvidence(presence, series.patterns, series.weights).log_ratios(parameters)
    return series, mixture.posteriors_of(ratios, parameters.mixing)[0].argmax(axis=1)


def planted(sizes, others):
    """Groups of these sizes and then random graphs, with the group of each (0 for none)."""
    groups = [planted_graphs(1, size, seed=seed) for seed, size in enumerate(sizes, 10)]
    truth = np.repeat([*range(1, len(sizes) + 1), 0], [*sizes, others])
    return [graph for group in groups for graph in group] + noise(others), truth


def assert_found(clusters, members, purity=0.8):
    home = np.bincount(clusters[members]).argmax()
    assert home != 0
    assert (clusters[members] == home).mean() >= 0.9
    assert members[clusters == home].mean() >= purity


@pytest.mark.parametrize(
    ("sizes", "others"), [([80, 30, 12, 7], 300), ([25, 25, 25], 0), ([60], 40), ([10], 200)]
)
def test_planted_series_of_any_size_are_found_and_the_rest_left(store, sizes, others):
    graphs, truth = planted(sizes, others)
    _, clusters = fit(store.add_dataset("d", graphs))
    assert clusters.max() == len(sizes)
    for group in range(1, len(sizes) + 1):
        assert_found(clusters, truth == group)
    assert np.count_nonzero(clusters[truth == 0]) <= 0.02 * others


@pytest.mark.parametrize(("count", "labels"), [(40, "abcdef"), (400, "abcdef"), (300, "ab")])
def test_random_graphs_hold_no_series(store, count, labels):
    series, clusters = fit(store.add_dataset("d", noise(count, labels=labels)))
    assert len(series.patterns) == 0
    assert not clusters.any()


@pytest.mark.parametrize(("holders", "expected"), [(20, [0, 1, 1]), (60, [0, 1, 2])])
def test_branches_are_joined_by_a_core_that_the_other_graphs_lack(holders, expected):
    branches = np.repeat([1, 2, 0], [12, 8, 80])
    presence = np.stack([branches == 1, branches == 2, np.arange(100) < holders], axis=1)
    joined = series_model._joined_by_core(sparse.csr_array(presence * 1.0), np.ones(3), branches)
    assert joined.tolist() == np.take(expected, branches).tolist()


def test_a_group_below_the_least_size_joins_the_leftovers(store):
    graphs, truth = planted([40, 10], 150)
    _, clusters = fit(store.add_dataset("d", graphs), min_size=15)
    assert_found(clusters, truth == 1)
    assert not clusters[truth == 2].any()


def test_series_reach_the_graphs_that_were_not_linked_or_sampled(store, monkeypatch):
    monkeypatch.setattr(series_model, "LINKED_GRAPHS", 200)
    graphs, truth = planted([90, 60], 450)
    sample = np.flatnonzero(np.arange(len(graphs)) % 3)
    series, clusters = fit(store.add_dataset("d", graphs), min_size=20, sample=sample)
    assert len(series.partition) == len(sample)
    assert_found(clusters, truth == 1)
    assert_found(clusters, truth == 2)


def test_only_the_most_distinct_series_are_kept_past_the_limit(store, monkeypatch):
    monkeypatch.setattr(series_model, "MAX_SERIES", 1)
    graphs, truth = planted([8, 50], 100)
    _, clusters = fit(store.add_dataset("d", graphs))
    assert clusters.max() == 1
    assert_found(clusters, truth == 2)


def test_what_the_tree_held_changes_nothing(store):
    graphs, _ = planted([20, 10], 60)
    mined = store.add_dataset("mined", graphs)
    mined.mine(12, max_edges=4)
    fresh, other = fit(store.add_dataset("fresh", graphs))[0], fit(mined)[0]
    assert fresh.patterns.tolist() != other.patterns.tolist()
    assert fresh.weights.tolist() == other.weights.tolist()
    assert fresh.partition.tolist() == other.partition.tolist()


@pytest.mark.parametrize("min_size", [None, 1, 1000])
@pytest.mark.parametrize(
    "graphs",
    [noise(1), noise(2), noise(1) * 12, [nx.Graph()] * 6 + [nx.empty_graph(1)]],
    ids=["one", "two", "identical", "empty"],
)
def test_graphs_with_nothing_to_tell_apart_are_all_leftovers(store, graphs, min_size):
    assert not fit(store.add_dataset("d", graphs), min_size)[1].any()


@pytest.mark.parametrize(("copies", "min_size"), [(5, None), (3, 2)])
def test_copies_of_two_graphs_are_two_series(store, copies, min_size):
    _, clusters = fit(store.add_dataset("d", noise(2) * copies), min_size)
    assert sorted(clusters[:2]) == [1, 2]
    assert clusters.tolist() == clusters[:2].tolist() * copies


def test_the_sample_falls_into_its_families(store):
    path = Path(graphstore.__file__).parent / "sample" / "drugs.csv"
    families = np.array([row["family"] for row in csv.DictReader(path.read_text().splitlines())])
    _, clusters = fit(store.add_dataset("d", path))
    for family in set(families):
        assert_found(clusters, families == family)


@pytest.mark.slow
def test_series_among_the_hiv_actives(store, data):
    chem = pytest.importorskip("rdkit.Chem")
    with gzip.open(data / "molecules" / "HIV.csv.gz", "rt") as file:
        rows = [row for row in csv.DictReader(file) if row["HIV_active"] == "1"]
    molecules = [chem.MolFromSmiles(row["smiles"]) for row in rows]
    _, clusters = fit(store.add_dataset("actives", molecules), edges=5)
    for smarts in (
        "S=C[NH]c1ccc(Cl)cc1",
        "c1ccc2c(c1)nc1CSC(c)n12",
        "O=c1[nH]c(=O)n(COC)c([S,Se,C]c2ccccc2)c1",
        "O=c1nccc[n]1C1[#6]~[#6]C(CO)O1",
        "Cc1cc(S(=O)(=O)N)c(S)cc1Cl",
        "O=c1n[se]c2ccccc12",
    ):
        query = chem.MolFromSmarts(smarts)
        assert_found(clusters, np.array([m.HasSubstructMatch(query) for m in molecules]), 0.7)
    sizes = np.bincount(clusters)
    assert sizes.argmax() == 0
    assert sizes.min() >= 5
