"""Closed patterns and trees, against exhaustive enumeration and published counts."""

import random
from collections import defaultdict

import networkx as nx
import numpy as np
import pytest
from exhaustive import Enumeration, labelled_graph
from matched import holds
from planted import planted_graphs, random_graph
from running import cli_json

import graphstore

LIMITS = [{}, {"trees": True}, {"max_edges": 3}, {"max_vertices": 4}]


@pytest.fixture
def store():
    with graphstore.open(":memory:") as store:
        yield store


def small_graphs(seed, count=7):
    rng = random.Random(seed)
    labels = rng.choice([("a", "x"), ("ab", "x"), ("ab", "xy")])
    return [random_graph(rng, rng.randint(1, 6), rng.randint(0, 2), *labels) for _ in range(count)]


def closed_in(patterns, candidates):
    """Between a pattern and a larger one with its graphs, there is one with one more edge."""
    alike = defaultdict(list)
    for pattern in patterns:
        alike[pattern.edges - 1, *pattern.occurrences].append(pattern.graph)
    return {
        one
        for one in candidates
        if not any(holds(larger, one.graph) for larger in alike[one.edges, *one.occurrences])
    }


def found_in(truth, patterns):
    found = {truth.find(pattern.to_networkx()) for pattern in patterns}
    assert None not in found
    assert len(found) == len(patterns)
    return found


@pytest.mark.parametrize("limits", LIMITS, ids=str)
def test_mining_equals_enumeration(store, limits):
    dropped = 0
    for seed in range(6):
        graphs, support = small_graphs(seed), 1 + seed % 3
        dataset, truth = store.add_dataset(f"d{seed}", graphs), Enumeration(graphs, **limits)
        frequent = truth.frequent(support)
        closed = closed_in(frequent, frequent)
        if seed % 2:  # the tree then holds more than the run asks for
            dataset.mine(1)
        only_closed = dataset.mine(support, closed=True, **limits)
        every = dataset.mine(support, **limits)
        assert found_in(truth, every.patterns()) == set(frequent)
        assert found_in(truth, only_closed.patterns()) == closed
        assert found_in(truth, every.patterns(closed=True)) == closed
        dropped += len(frequent) - len(closed)
    assert dropped > 5


def test_a_pattern_is_not_closed_by_a_larger_one_that_does_not_contain_it(store):
    graph = labelled_graph("abcde", [(0, 1, "x"), (2, 3, "x"), (3, 4, "x")])
    run = store.add_dataset("d", [graph, graph]).mine(2, closed=True)
    assert sorted(pattern.edges for pattern in run.patterns()) == [1, 2]


@pytest.mark.parametrize("preset", [None, "paper"])
@pytest.mark.parametrize("trees", [False, True])
def test_the_closed_patterns_of_a_fit_equal_enumeration(store, preset, trees):
    graphs = planted_graphs(2, 6, background=3, motif=4)
    run = store.add_dataset("d", graphs).fit(2, max_edges=4, preset=preset, trees=trees)
    truth = Enumeration(graphs, max_edges=4, trees=trees)
    active = found_in(truth, run.patterns())
    closed = closed_in(truth.frequent(), active)
    assert set() < closed < active
    assert found_in(truth, run.patterns(closed=True)) == closed


def test_a_fit_of_trees_has_every_active_tree_and_no_cycle(store):
    graphs, lambda_ = planted_graphs(2, 10, 1, background=3, motif=4), 0.07
    dataset = store.add_dataset("d", graphs)
    options = {"max_edges": 4, "preset": "paper", "lambda_": lambda_}
    assert not all(nx.is_tree(p.to_networkx()) for p in dataset.fit(2, **options).patterns())
    run, truth = dataset.fit(2, trees=True, **options), Enumeration(graphs, 4, trees=True)
    sizes = run.posteriors().sum(axis=0)
    weights = run.posteriors() / sizes - 1 / len(graphs)
    bars = lambda_ * len(graphs) / sizes
    active = {p for p in truth.frequent() if np.any(abs(weights[p.occurrences].sum(axis=0)) > bars)}
    assert len(active) > 10
    assert found_in(truth, run.patterns()) == active


@pytest.mark.slow
def test_published_counts_by_the_commands(tmp_path, data):
    with graphstore.open(path := tmp_path / "s.db") as store:
        store.add_dataset("graphs", data / "gspan" / "Chemical_340")
    assert cli_json("mine", path, "--min-support", 34, "--closed")["patterns"] == 373
    assert cli_json("mine", path, "--min-support", 17, "--trees")["patterns"] == 3376
    with graphstore.open(path) as store:
        store.dataset().mine(34)
    assert (
        sum(row["edges"] > 0 for row in cli_json("patterns", path, "--closed", "--limit", 999))
        == 373
    )
