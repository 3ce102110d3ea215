"""Leading patterns, cores, cohesion and typicality, against NetworkX and RDKit."""

import csv
import random
from itertools import permutations
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from exhaustive import Enumeration, isomorphic, labelled_graph
from matched import holds
from planted import noise, planted_graphs, random_graph
from running import cli, query
from sklearn.metrics import roc_auc_score

import graphstore
from graphstore.analysis import clustering
from graphstore.analysis.describe import graph_sets

DRUGS = Path(graphstore.__file__).parent / "sample" / "drugs.csv"


@pytest.fixture
def store():
    with graphstore.open(":memory:") as store:
        yield store


def fit_groups(store, folder, groups, **options):
    """A run whose clusters are these lists of graphs, largest first, whatever the model thinks."""
    graphs, rows = [], ["name,class"]
    for number, group in enumerate(groups):
        for graph in group:
            graphs.append(graph := graph.copy())
            graph.graph = {"name": f"g{len(graphs)}"}
            rows.append(f"g{len(graphs)},c{number}")
    (known := folder / "known.csv").write_text("\n".join(rows))
    run = store.add_dataset("d", graphs).fit(len(groups), known=known, **options)
    assert [c.class_name for c in run.clusters()] == [f"c{n}" for n in range(len(groups))]
    return run


def with_parts(graphs, *parts):
    """Each part is joined to each graph at a vertex that varies."""
    rng = random.Random(0)
    for part in parts:
        joined = [nx.disjoint_union(graph, part) for graph in graphs]
        for graph, old in zip(joined, graphs, strict=True):
            graph.add_edge(rng.randrange(8), len(old) + rng.randrange(len(part)), label="x")
        graphs = joined
    return graphs


def ring(labels):
    return labelled_graph(labels, [(v, (v + 1) % len(labels), "x") for v in range(len(labels))])


def share(graphs, pattern):
    return np.mean([holds(graph, pattern) for graph in graphs])


def labels_of(pattern):
    return set(dict(pattern.to_networkx().nodes("label")).values())


@pytest.mark.parametrize("sampled", [500, 8], ids=["whole", "sampled"])
def test_leading_frequencies_are_exact_and_no_pattern_contains_another(
    store, tmp_path, monkeypatch, sampled
):
    monkeypatch.setattr(graph_sets, "SAMPLE_PER_CLUSTER", sampled)
    groups = [planted_graphs(1, size, seed) for seed, size in enumerate([30, 14, 10])]
    run = fit_groups(store, tmp_path, groups, max_edges=4)
    for cluster, members in enumerate(groups):
        others = [graph for group in groups if group is not members for graph in group]
        patterns = run.patterns(cluster)
        assert [pattern.rank for pattern in patterns] == list(range(1, len(patterns) + 1))
        assert patterns[0].frequency_inside == 1
        assert patterns[0].frequency_outside < 0.1
        for pattern in patterns:
            inside, outside = (share(side, pattern.to_networkx()) for side in (members, others))
            assert (pattern.frequency_inside, pattern.frequency_outside) == (inside, outside)
            assert pattern.lacking == (inside < outside)
        for one, other in permutations(patterns, 2):
            if one.lacking == other.lacking:
                assert not holds(one.to_networkx(), other.to_networkx())


def test_a_large_ring_does_not_crowd_out_a_cluster_s_other_parts(store, tmp_path):
    marked = with_parts(noise(24), ring("ghijkl"), ring("mno"), labelled_graph("pq", [(0, 1, "x")]))
    run = fit_groups(store, tmp_path, [marked, noise(20, seed=2)], max_edges=5)
    about = [labels_of(pattern) - set("abcdef") for pattern in run.patterns(0, limit=3)]
    assert sorted(map(sorted, about)) == [list("ghijkl"), list("mno"), list("pq")]


def test_what_a_cluster_lacks_is_marked_and_printed(tmp_path):
    common = ring("mno")
    groups = [with_parts(noise(24), common, ring("ghi")), with_parts(noise(22, 2), common)]
    with graphstore.open(path := tmp_path / "s.db") as store:
        run = fit_groups(store, tmp_path, [*groups, noise(20, 3)], max_edges=3)
        lacked = [pattern for pattern in run.patterns(2) if pattern.lacking]
    assert isomorphic(lacked[0].to_networkx(), common)
    assert (lacked[0].frequency_inside, lacked[0].frequency_outside) == (0, 1)
    last = cli("resume", path).stdout.split("Cluster 2")[1]
    assert any("lacks" in line and lacked[0].text in line for line in last.splitlines())


@pytest.mark.parametrize("size", [20, 300])
def test_a_core_grows_past_the_size_limit_and_is_truly_shared(store, tmp_path, size):
    motif = random_graph(random.Random(5), 16, 3, "abcdef", "xy")
    members = with_parts(noise(size - size // 10), motif) + noise(size // 10, seed=2)
    run = fit_groups(store, tmp_path, [members, noise(15, seed=3)], max_edges=2)
    core = run.core(0)
    assert isomorphic(core.to_networkx(), motif)
    assert core.frequency == share(members, motif) == 0.9
    assert core.smarts is None
    assert holds(members[0].subgraph(map(int, core.match("g1"))), motif)
    assert core.match(f"g{size}") is None


def test_cores_of_small_graphs_are_as_large_as_enumeration_finds(store, tmp_path):
    rng = random.Random(0)
    groups = [[random_graph(rng, 6, 1, "ab") for _ in range(5)] for _ in range(10)]
    run, largest = fit_groups(store, tmp_path, groups, max_edges=1), 0
    for cluster, members in enumerate(groups):
        truth, core = Enumeration(members), run.core(cluster)
        assert core.frequency == truth.find(core.to_networkx()).support / 5 >= 0.8
        largest += core.edges == max(pattern.edges for pattern in truth.frequent(4))
    assert largest >= 9  # the growth is greedy


def test_dense_and_empty_graphs_are_described(store, tmp_path):
    cliques = [nx.complete_graph(size) for size in range(30, 36)]
    strangers = [labelled_graph(label, []) for label in "abcde"]
    groups = [cliques, strangers, [nx.Graph()] * 3, [ring("xyz")]]
    run = fit_groups(store, tmp_path, groups, max_edges=1)
    assert run.core(0).edges > 30
    assert run.core(0).frequency == np.mean([len(g) >= run.core(0).vertices for g in cliques])
    assert run.core(1) is run.core(2) is None
    assert [cluster.diffuse for cluster in run.clusters()] == [False, True, False, None]


@pytest.mark.parametrize("labels", ["rich", "plain"])
def test_rdkit_finds_a_core_s_smarts_in_the_stated_share(store, labels):
    chem = pytest.importorskip("rdkit.Chem")
    rows = list(csv.DictReader(DRUGS.read_text().splitlines()))
    molecules = np.array([chem.MolFromSmiles(row["smiles"]) for row in rows])
    run = store.add_dataset("drugs", DRUGS, labels=labels).fit(4, max_edges=4)
    clusters = np.array([assignment.cluster for assignment in run.assignments()])
    for cluster in run.clusters():
        core = chem.MolFromSmarts(cluster.core_smarts)
        matched = [m.HasSubstructMatch(core) for m in molecules[clusters == cluster.cluster]]
        assert cluster.core_frequency == np.mean(matched) >= 0.8
    assert max(run.core(cluster).edges for cluster in range(4)) > 12


@pytest.mark.parametrize(("count", "labels"), [(60, "abcdef"), (200, "ab")])
def test_clusters_of_random_graphs_are_diffuse(store, count, labels):
    run = store.add_dataset("d", noise(count, labels=labels)).fit(3, max_edges=3)
    assert {cluster.diffuse for cluster in run.clusters() if cluster.size >= 15} == {True}


def test_only_the_cluster_without_a_motif_is_diffuse(store, tmp_path):
    large = planted_graphs(1, 20, 1, background=40)
    run = fit_groups(store, tmp_path, [noise(40), planted_graphs(1, 30), large], max_edges=3)
    assert [cluster.diffuse for cluster in run.clusters()] == [True, False, False]


def test_typicality_tells_strangers_from_new_members(store, tmp_path):
    groups = [planted_graphs(1, 50, seed, background=6, motif=10) for seed in range(3)]
    run = fit_groups(store, tmp_path, [group[:30] for group in groups[:2]], max_edges=3)
    members, unseen = run.predict(groups[0][30:] + groups[1][30:]), run.predict(groups[2])
    typicality = [prediction.typicality for prediction in members + unseen]
    assert roc_auc_score([1] * len(members) + [0] * len(unseen), typicality) > 0.98
    assert not any(prediction.novel for prediction in members)
    assert np.mean([prediction.novel for prediction in unseen]) > 0.5
    (alien,) = run.predict([ring("uvw")])
    assert (alien.typicality, alien.novel) == (0, True)


def test_a_stranger_among_the_members_is_novel_also_when_predicted(store, tmp_path):
    groups = [[*planted_graphs(1, 30), ring("uvw")], planted_graphs(1, 20, 1)]
    run = fit_groups(store, tmp_path, groups, max_edges=3)
    stored = run.assignments(0)
    assert [assignment.novel for assignment in stored] == [False] * 30 + [True]
    shuffled = [nx.Graph() for _ in groups[0]]
    for copy, graph in zip(shuffled, groups[0], strict=True):
        copy.add_nodes_from(reversed(list(graph.nodes(data=True))))
        copy.add_edges_from(graph.edges(data=True))
    assert [p.typicality for p in run.predict(shuffled)] == [a.typicality for a in stored]


def test_posteriors_written_in_blocks_belong_to_their_graphs(tmp_path, monkeypatch):
    monkeypatch.setattr(clustering, "_POSTERIORS_AT_ONCE", 14)
    with graphstore.open(path := tmp_path / "s.db") as store:
        store.add_dataset("d", planted_graphs(3, 10)).fit(3, max_edges=2)
    agreeing = """SELECT count(*), sum(p.cluster = a.cluster AND p.posterior = a.posterior)
        FROM v_posteriors AS p JOIN v_assignments AS a USING (run, graph_id)"""
    assert query(path, agreeing) == [(90, 30)]
