"""The other methods, against dense formulas, NetworkX and RDKit."""

import itertools
import random
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from planted import random_graph
from sklearn.cluster import SpectralClustering

from graphstore.graphs.graph import Graph
from graphstore.models.baselines import features, marginalized, partitions, scores
from graphstore.models.baselines.weisfeiler_lehman import wl_features


def as_graph(graph):
    return Graph([label for _, label in graph.nodes("label")], list(graph.edges(data="label")))


def some_graphs(seed, count, vertex_labels="ab", edge_labels="xy"):
    """Among them an empty one, lone vertices and disconnected ones."""
    rng = random.Random(seed)
    graphs = [
        random_graph(rng, rng.randint(1, 7), rng.randint(0, 3), vertex_labels, edge_labels)
        for _ in range(count)
    ]
    for graph in graphs[::3]:
        graph.remove_edges_from(list(graph.edges)[:2])
    return [*graphs[:2], nx.Graph(), *graphs[2:]]


def wl_colours(graph, rounds):
    colours = dict(graph.nodes("label"))
    counts = Counter(colours.values())
    for _ in range(rounds):
        colours = {
            v: (colours[v], *sorted((e["label"], colours[u]) for u, e in graph[v].items()))
            for v in graph
        }
        counts.update(colours.values())
    return counts


@pytest.mark.parametrize("rounds", [0, 1, 3])
def test_wl_features_give_the_kernel_of_unhashed_colours(rounds):
    graphs = some_graphs(rounds, 60)
    counts = [wl_colours(graph, rounds) for graph in graphs]
    found = wl_features(list(map(as_graph, graphs)), rounds)
    expected = [[sum(a[colour] * b[colour] for colour in a) for b in counts] for a in counts]
    assert (found @ found.T).toarray().tolist() == expected
    assert found.shape[1] == len(set().union(*counts))


def dense_mgk(a, b, stop):
    """One linear system on the product graph."""
    pairs = [(u, v) for u in a for v in b if a.nodes[u]["label"] == b.nodes[v]["label"]]
    moves = np.zeros((len(pairs), len(pairs)))
    for (i, (u, v)), (j, (x, y)) in itertools.product(enumerate(pairs), repeat=2):
        if x in a[u] and y in b[v] and a[u][x]["label"] == b[v][y]["label"]:
            moves[i, j] = (1 - stop) ** 2 / a.degree[u] / b.degree[v]
    stops = [(stop if a[u] else 1) * (stop if b[v] else 1) for u, v in pairs]
    return np.linalg.solve(np.eye(len(pairs)) - moves, stops).sum() / max(len(a) * len(b), 1)


@pytest.mark.parametrize(("labels", "block"), [(("ab", "xy"), 30), (("a", "x"), 10**6)])
def test_mgk_equals_the_dense_formula(monkeypatch, labels, block):
    monkeypatch.setattr(marginalized, "_BLOCK_PAIRS", block)
    graphs, stops = some_graphs(1, 9, *labels), marginalized.STOP_PROBABILITIES
    kernels = marginalized.marginalized_kernels(list(map(as_graph, graphs)), stops)
    for kernel, stop in zip(kernels, stops, strict=True):
        dense = np.array([[dense_mgk(a, b, stop) for b in graphs] for a in graphs])
        lengths = np.sqrt(np.where(dense.diagonal() > 0, dense.diagonal(), 1))
        np.testing.assert_allclose(kernel, dense / np.outer(lengths, lengths), atol=1e-5)


def test_spectra_are_those_of_networkx():
    graphs = some_graphs(2, 10)
    spectra = features.laplacian_spectra(list(map(as_graph, graphs)))
    for graph, spectrum in zip(graphs, spectra, strict=True):
        expected = sorted(nx.laplacian_spectrum(graph), reverse=True) if graph else []
        np.testing.assert_allclose(spectrum[: len(graph)], expected, atol=1e-9)
        assert not spectrum[len(graph) :].any()


def test_fingerprints_give_rdkits_tanimoto():
    chem = pytest.importorskip("rdkit.Chem")
    from rdkit import DataStructs
    from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator

    smiles = ["CCO", "c1ccccc1O", "CC(=O)Oc1ccccc1C(=O)O", "[Na+].[Cl-]"]
    generator = GetMorganGenerator(radius=2, fpSize=2048)
    prints = [generator.GetFingerprint(chem.MolFromSmiles(text)) for text in smiles]
    np.testing.assert_allclose(
        features.tanimoto(features.morgan_fingerprints(smiles)),
        [DataStructs.BulkTanimotoSimilarity(one, prints) for one in prints],
    )


def test_kmers_ignore_case_and_take_t_for_u():
    counts = features.kmer_counts(["ACGUACG", "acgtacg", "AAAAAAAA", "ACG"])
    assert (counts @ counts.T).toarray().tolist() == [
        [2, 2, 0, 0],
        [2, 2, 0, 0],
        [0, 0, 9, 0],
        [0, 0, 0, 0],
    ]


def blobs(groups):
    classes = np.arange(60) % groups
    return np.random.default_rng(0).normal(size=(60, 4)) + 2.5 * np.eye(4)[classes], classes


def test_kernel_kmeans_on_a_linear_kernel_is_kmeans():
    points, classes = blobs(2)
    direct = partitions.kmeans(points, 2, 0)
    by_kernel = partitions.kernel_kmeans(points @ points.T, 2, 0)
    assert scores.scores(classes, *by_kernel) == pytest.approx(scores.scores(classes, *direct))
    first, second = (points[direct.labels == k].mean(axis=0) for k in (0, 1))
    nearer = ((points - first) ** 2).sum(axis=1) - ((points - second) ** 2).sum(axis=1)
    assert np.array_equal(np.argsort(direct.margin), np.argsort(nearer))


def test_spectral_clustering_is_scikit_learns():
    points, _ = blobs(3)
    similarity = np.exp(-((points[:, None] - points) ** 2).sum(axis=2) / 8)
    expected = SpectralClustering(3, affinity="precomputed", random_state=0).fit(similarity)
    assert scores.ari(partitions.spectral(similarity, 3, 0).labels, expected.labels_) == 1


def test_accuracy_is_that_of_the_best_one_to_one_matching():
    rng = np.random.default_rng(0)
    for _ in range(10):
        classes, clusters = rng.integers(-1, 3, 40), rng.integers(0, 4, 40)
        known = classes >= 0
        best = max(
            np.mean(np.array(order)[clusters[known]] == classes[known])
            for order in itertools.permutations(range(4))
        )
        assert scores.scores(classes, clusters, None)["accuracy"] == pytest.approx(best)


def test_roc_takes_infinite_margins_and_either_direction():
    classes, margin = np.array([0, 0, 1, 1, -1]), np.array([-np.inf, 1, 1, np.inf, -5])
    for sign in (1, -1):
        assert scores.scores(classes, np.array([0, 1, 1, 1, 0]), sign * margin)["roc"] == 3.5 / 4
