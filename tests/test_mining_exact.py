"""Patterns, supports and stored embeddings against an exhaustive enumeration."""

import random
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from exhaustive import Enumeration, labelled_graph
from mining_reference import all_codes, code_order, graph_of, read_tree
from planted import random_graph
from running import cli_json, query

import graphstore
from graphstore.analysis import stored_tree
from graphstore.mining.codec import decode_occurrences
from graphstore.mining.miner import PointerBudget
from graphstore.mining.minimality import minimal_extensions
from graphstore.mining.records import ROOT
from graphstore.mining.tree import Tree, extension_keys


def small_graphs(seed, count=6):
    rng = random.Random(seed)
    labels = rng.choice(["a", "ab", "aab", "abc"]), rng.choice(["x", "x", "xy"])
    return [random_graph(rng, rng.randint(1, 6), rng.randint(0, 4), *labels) for _ in range(count)]


def mine(path, graphs, min_support, **options):
    with graphstore.open(path) as store:
        dataset = store.dataset() if store.datasets() else store.add_dataset("graphs", graphs)
        dataset.mine(min_support, **options)


def assert_exact(path, graphs, min_support, **limits):
    """The latest run has each frequent pattern once, with all its embeddings."""
    truth = Enumeration(graphs, **limits)
    stored_graphs, nodes = read_tree(path)
    for stored, graph in zip(stored_graphs, graphs, strict=True):
        assert nx.utils.edges_equal(stored.edges(data=True), graph.edges(data=True))
    ids = "SELECT pattern_id FROM run_patterns WHERE run_id = (SELECT max(id) FROM runs)"
    mined = [nodes[id_] for (id_,) in query(path, ids)]
    matches = [truth.find(graph_of(node.code)) for node in mined]
    assert len(set(matches)) == len(matches)
    assert set(matches) == set(truth.frequent(min_support))
    for node, found in zip(mined, matches, strict=True):
        assert (node.support, node.embeddings) == (found.support, found.embeddings)
        assert node.occurrences == found.occurrences == list(node.maps)
        assert sum(len(set(maps)) for maps in node.maps.values()) == found.embeddings
        for position, maps in node.maps.items():
            assert {copy_of(node.code, map_) for map_ in maps} == found.copies[position]
            assert all(keeps_labels(node.code, map_, graphs[position]) for map_ in maps)
    return mined


def copy_of(code, map_):
    return frozenset(map_), frozenset(frozenset((map_[s], map_[t])) for s, t, *_ in code[1:])


def keeps_labels(code, map_, graph):
    edges = all(graph[map_[s]][map_[t]]["label"] == label for s, t, label, _ in code[1:])
    return edges and all(graph.nodes[map_[t]]["label"] == label for _, t, _, label in code)


def tree_of(path):
    return sorted(query(path, "SELECT code, support, embeddings FROM v_tree"))


@pytest.mark.parametrize("seed", range(16))
def test_random_databases(tmp_path, seed):
    graphs, support = small_graphs(seed), 1 + seed % 3
    mine(tmp_path / "s.db", graphs, support, jobs=1 + seed % 2)
    mined = assert_exact(tmp_path / "s.db", graphs, support)
    assert all(node.pointers for node in mined if node.edges)


@pytest.mark.parametrize(
    "limits",
    [
        {"trees": True},
        {"max_edges": 0},
        {"max_edges": 4},
        {"max_vertices": 1},
        {"max_vertices": 4},
        {"max_edges": 4, "max_vertices": 4, "trees": True},
    ],
    ids=str,
)
def test_limits(tmp_path, limits):
    rng = random.Random(1)
    graphs = [random_graph(rng, 6, 5) for _ in range(5)]
    mine(tmp_path / "s.db", graphs, 2, **limits)
    assert_exact(tmp_path / "s.db", graphs, 2, **limits)


def test_large_graphs(tmp_path):
    rng = random.Random(2)
    graphs = [random_graph(rng, size, 3, "aab") for size in (5, 63, 64, 65, 130)]
    for graph in graphs[3:]:
        graph.add_edges_from([(0, 64), (64, 1), (1, 0)], label="x")
    mine(tmp_path / "s.db", graphs, 2, max_edges=3)
    assert_exact(tmp_path / "s.db", graphs, 2, max_edges=3)


@pytest.mark.parametrize("leaves", [12, 150])
def test_vertices_of_high_degree(tmp_path, leaves):
    labels = ["hub", *(f"leaf{index % 9}" for index in range(leaves))]
    edges = [(0, leaf, "x") for leaf in range(1, leaves + 1)] + [(leaves - 1, leaves, "x")]
    graphs, limit = [labelled_graph(labels, edges)], 3 if leaves < 20 else 2
    mine(tmp_path / "s.db", graphs, 1, max_edges=limit - 1)
    mine(tmp_path / "s.db", graphs, 1, max_edges=limit)
    assert_exact(tmp_path / "s.db", graphs, 1, max_edges=limit)


def test_patterns_of_over_64_vertices(tmp_path):
    """A ring of distinct labels has a path of each length from each vertex, and itself."""
    size = 67
    ring = labelled_graph(map(str, range(size)), [(v, (v + 1) % size, "x") for v in range(size)])
    mine(tmp_path / "s.db", [ring, ring], 2)
    sizes = "SELECT edges, count(*), max(embeddings) FROM v_tree GROUP BY edges"
    assert query(tmp_path / "s.db", sizes) == [*((e, size, 2) for e in range(size)), (size, 1, 2)]


@pytest.mark.parametrize("seed", range(3))
def test_more_kinds_of_edge_than_a_signature_has_buckets(tmp_path, seed):
    rng = random.Random(seed)
    graphs = [random_graph(rng, 7, 9, "aaabcde", "wxxyz") for _ in range(12)]
    mine(tmp_path / "s.db", graphs, 2 + seed, max_edges=3)
    assert_exact(tmp_path / "s.db", graphs, 2 + seed, max_edges=3)


@pytest.mark.parametrize("lacking", [range(3), range(1, 4), range(0, 6, 2), range(3, 6)], ids=str)
def test_counting_does_not_give_up_on_an_edge_that_just_reaches_the_floor(tmp_path, lacking):
    edges = [(0, 1, "x"), (1, 2, "x"), (1, 3, "x"), (2, 3, "x")]
    graphs = [labelled_graph("abcc", edges[: 2 if i in lacking else 4]) for i in range(6)]
    mine(tmp_path / "s.db", graphs, 3)
    assert max(node.edges for node in assert_exact(tmp_path / "s.db", graphs, 3)) == 4


def test_empty_edgeless_and_disconnected_graphs(tmp_path):
    salt = nx.disjoint_union_all(small_graphs(3))
    graphs = [nx.Graph(), salt, labelled_graph("ab", []), nx.Graph(), salt, nx.Graph()]
    mine(tmp_path / "s.db", graphs, 2)
    assert_exact(tmp_path / "s.db", graphs, 2)


def test_a_database_without_edges(tmp_path):
    graphs = [labelled_graph("ab", []), labelled_graph("a", [])]
    mine(tmp_path / "s.db", graphs, 1)
    assert len(assert_exact(tmp_path / "s.db", graphs, 1)) == 2


def test_several_ranges(tmp_path):
    """Some patterns are frequent only over all ranges together; the second range is nearly bare."""
    rng = random.Random(4)
    graphs = [labelled_graph("", []) for _ in range(2 * 4096 + 40)]
    for position in [0, 4095, 4096, *rng.sample(range(4096), 30), *range(8192, len(graphs))]:
        graphs[position] = random_graph(rng, rng.randint(2, 5), 2, "aab", "xxy")
    for support, jobs in ((50, 1), (3, 2)):
        mine(tmp_path / "s.db", graphs, support, jobs=jobs)
    mined = assert_exact(tmp_path / "s.db", graphs, 3)
    arrays = dict(query(tmp_path / "s.db", "SELECT node_id, occurrences FROM node_arrays"))
    assert all(decode_occurrences(arrays[n.id]).tolist() == n.occurrences for n in mined)


@pytest.mark.parametrize(("memory", "store"), [(0, 0), (150, 150), (10**6, 150)])
def test_beyond_the_pointer_budget(tmp_path, monkeypatch, memory, store):
    monkeypatch.setattr(stored_tree, "pointer_budget", lambda _: PointerBudget(memory, store))
    rng = random.Random(5)
    graphs = [random_graph(rng, 6, 3) for _ in range(6)]
    mine(tmp_path / "s.db", graphs, 3, max_edges=4)
    mine(tmp_path / "s.db", graphs, 2)
    mined = assert_exact(tmp_path / "s.db", graphs, 2)
    kept = sum(node.embeddings for node in mined if node.pointers)
    assert store / 2 <= kept <= store < sum(node.embeddings for node in mined) / 2


@pytest.mark.parametrize("seed", range(8))
def test_any_earlier_searches_leave_the_same_result(tmp_path, seed):
    rng = random.Random(seed)
    graphs = [random_graph(rng, 6, 3, "aab") for _ in range(5)]
    for _ in range(4):
        support = rng.randint(1, 4)
        limits = {"max_edges": rng.randint(2, 7), "max_vertices": rng.randint(3, 6)}
        limits["trees"] = rng.random() < 0.3
        mine(tmp_path / "s.db", graphs, support, **limits)
    assert_exact(tmp_path / "s.db", graphs, support, **limits)
    mine(tmp_path / "s.db", graphs, 1)
    mine(tmp_path / "fresh.db", graphs, 1)
    assert tree_of(tmp_path / "s.db") == tree_of(tmp_path / "fresh.db")


def test_a_new_process_adds_only_the_missing_nodes(tmp_path):
    rng, path = random.Random(6), tmp_path / "s.db"
    graphs = [random_graph(rng, 6, 3) for _ in range(6)]
    mine(path, graphs, 3, max_edges=3)
    rows = "SELECT id, support, checksum FROM nodes JOIN node_arrays ON node_id = id ORDER BY id"
    before = query(path, rows)
    summary = cli_json("mine", path, "--min-support", 2, "--jobs", 1)
    mined = assert_exact(path, graphs, 2)
    assert summary["nodes_created"] == len(mined) - len(before) > 0
    assert query(path, rows)[: len(before)] == before


def test_the_charge_does_not_depend_on_what_the_tree_held(tmp_path):
    graphs = small_graphs(0)
    work = sum(found.embeddings + 500 for found in Enumeration(graphs).frequent(2))
    mine(tmp_path / "full.db", graphs, 1)
    for path in (tmp_path / "full.db", tmp_path / "fresh.db"):
        with pytest.raises(graphstore.GraphstoreError, match="--max-work"):
            mine(path, graphs, 2, max_work=work - 1)
        mine(path, graphs, 2, max_work=work)
        assert_exact(path, graphs, 2)


def says_minimal(codes):
    tree, parents, keys = Tree(), [], []
    for code in codes:
        steps = np.array([(s, t, label or 0, end) for s, t, label, end in code])
        *path, key = extension_keys(*steps.T)
        node = [ROOT]
        for step in path:
            node = tree.add(node, [step], [1], [1])
        parents.append(node[0])
        keys.append(key)
    return minimal_extensions(tree.nodes, np.array(parents), np.array(keys)).tolist()


@pytest.mark.parametrize("seed", range(4))
def test_minimality_equals_the_least_of_all_walks(seed):
    rng = random.Random(seed)
    labels = [0, 1][: 1 + seed % 2], [0, 1][: 1 + seed // 2]
    graphs = [random_graph(rng, rng.randint(2, 7), rng.randint(0, 4), *labels) for _ in range(40)]
    graphs.append(labelled_graph([0] * 5, [(*pair, 0) for pair in combinations(range(5), 2)]))
    for graph in graphs:
        codes = sorted(set(all_codes(graph)), key=code_order)[:30]
        assert says_minimal(codes) == [True] + [False] * (len(codes) - 1)
