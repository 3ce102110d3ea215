"""Fits as stored runs: their options, their tree, and going on with them."""

import random
import warnings

import networkx as nx
import numpy as np
import pytest
from planted import planted_graphs, random_graph
from results import assert_same_results, results_of
from running import query
from sklearn.metrics import adjusted_rand_score

import graphstore
from graphstore import GraphstoreWarning, OptionError
from graphstore.analysis.fit import design, request
from graphstore.analysis.fit.options import FitOptions
from graphstore.analysis.resources import Resources


@pytest.fixture
def store(tmp_path):
    with graphstore.open(tmp_path / "store.db") as opened:
        yield opened


def noise(count, seed=0, labels="abc"):
    rng = random.Random(seed)
    return [random_graph(rng, rng.randint(8, 16), 2, labels) for _ in range(count)]


def agreement(run):
    rows = run.assignments()
    return adjusted_rand_score([a.class_name for a in rows], [a.cluster for a in rows])


def node_count(store):
    return query(store.path, "SELECT count(*) FROM v_tree")[0][0]


def created_by(run):
    return sum(step.nodes_created for step in run.iterations())


@pytest.mark.parametrize("init", [None, "kmeans", "relaxation", "published-relaxation"])
def test_each_kind_of_start_finds_planted_groups(store, init):
    run = store.add_dataset("d", planted_graphs(2, 30)).fit(2, init=init, starts=2, max_edges=4)
    assert agreement(run) == 1
    assert {step.init for step in run.iterations() if step.won} == {init or "consensus"}
    assert {step.start for step in run.iterations()} == {0, 1}


def test_clusters_go_by_falling_size_and_show_large_patterns(store):
    graphs = [graph for n, graph in enumerate(planted_graphs(3, 30)) if n < 60 or n % 3]
    run = store.add_dataset("d", graphs).fit(3)
    assert [cluster.size for cluster in run.clusters()] == [30, 30, 20]
    assert [a.cluster for a in run.assignments(limit=3)] == [2, 0, 1]
    for cluster in range(3):
        assert max(pattern.edges for pattern in run.patterns(cluster)) >= 5


@pytest.mark.parametrize("preset", [None, "paper"])
def test_a_result_does_not_depend_on_the_tree_or_the_threads(store, tmp_path, preset):
    options = {"preset": preset, "max_edges": 5, "starts": 2}
    dataset = store.add_dataset("d", noise(80))
    first = dataset.fit(3, lambda_=0.015, jobs=2, **options)
    assert created_by(first) == node_count(store)
    again = dataset.fit(3, lambda_=0.015, jobs=1, **options)
    assert created_by(again) == 0
    assert_same_results(results_of(store.path, first.name), results_of(store.path, again.name))
    before = {code for (code,) in query(store.path, "SELECT code FROM v_tree")}
    smaller = dataset.fit(3, lambda_=0.01, name="smaller", **options)
    with graphstore.open(tmp_path / "fresh.db") as fresh:
        fresh.add_dataset("d", noise(80)).fit(3, lambda_=0.01, name="smaller", **options)
    needed = {code for (code,) in query(fresh.path, "SELECT code FROM v_tree")}
    assert created_by(smaller) == len(needed - before) > 0
    assert_same_results(results_of(store.path, "smaller"), results_of(fresh.path, "smaller"))


class Stop(Exception):
    pass


@pytest.mark.parametrize(
    "options",
    [
        {"clusters": 3},
        {"clusters": 3, "preset": "paper", "starts": 2, "lambda_": 0.02},
        {"clusters": "auto"},
        {"clusters": 5, "min_cluster_size": 11},
    ],
)
@pytest.mark.filterwarnings("ignore::graphstore.GraphstoreWarning")
@pytest.mark.slow
def test_a_fit_that_stops_at_each_stage_resumes_to_the_same_result(store, options):
    dataset = store.add_dataset("d", planted_graphs(2, 20, motif=5) + noise(20))
    for stage in ("Choosing the starts", "Fitting", "Describing the clusters"):

        def stop(now, done, total, stage=stage):
            if now == stage and (done or not total):
                raise Stop

        arguments = (stage, FitOptions(max_edges=4, **options), Resources(progress=stop))
        with pytest.raises(Stop):
            request.fit(store._database, dataset._row, *arguments)
    dataset.fit(name="unbroken", max_edges=4, **options)
    for run in store.runs()[:3]:
        assert run.status == "failed"
        run.resume()
        assert_same_results(results_of(store.path, "unbroken"), results_of(store.path, run.name))


@pytest.mark.parametrize("sample_size", [20_000, 50])
def test_a_raised_limit_gives_what_an_unlimited_fit_gives(store, monkeypatch, sample_size):
    monkeypatch.setattr(design, "SAMPLE_SIZE", sample_size)
    dataset, options = (
        store.add_dataset("d", noise(120)),
        {"max_edges": 3, "init": "kmeans", "starts": 2},
    )
    with pytest.warns(GraphstoreWarning, match="without converging"):
        run = dataset.fit(3, max_iterations=2, **options)
    assert (run.status, run.converged) == ("finished", False)
    with pytest.raises(OptionError, match="raise but not lower"):
        run.resume(max_iterations=1)
    assert run.resume(max_iterations=200).converged
    unlimited = dataset.fit(3, **options)
    assert_same_results(results_of(store.path, run.name), results_of(store.path, unlimited.name))
    assert (run.iterations()[-1].init == "all-graphs") == (sample_size < 120)


def test_a_fit_with_nothing_active_names_a_lambda_that_works(store):
    dataset = store.add_dataset("d", planted_graphs(2, 15))
    with pytest.warns(GraphstoreWarning, match="With --lambda") as caught:
        assert dataset.fit(2, lambda_=0.6).active_patterns == 0
    named = float(str(caught[0].message).split("--lambda ")[1].split(",")[0])
    assert dataset.fit(2, lambda_=named, max_edges=4).active_patterns > 0


@pytest.mark.parametrize("graph", [nx.cycle_graph(5), nx.Graph()])
def test_graphs_that_are_all_alike_end_in_one_cluster_with_advice(store, graph):
    with pytest.warns(GraphstoreWarning, match="--vertex-label degree"):
        run = store.add_dataset("d", [graph] * 6).fit(2)
    assert [cluster.size for cluster in run.clusters()] == [6, 0]


@pytest.mark.parametrize(("count", "clusters"), [(1, 1), (2, 2), (3, 3), (12, 1), (1, "auto")])
@pytest.mark.parametrize("init", [None, "kmeans", "relaxation"])
def test_very_few_graphs_or_clusters(store, count, clusters, init):
    with warnings.catch_warnings(action="ignore", category=GraphstoreWarning):
        run = store.add_dataset("d", noise(count)).fit(clusters, init=init, max_edges=3)
    assert run.converged
    assert sum(cluster.size for cluster in run.clusters()) == count
    assert np.allclose(run.posteriors().sum(axis=1), 1)


@pytest.mark.parametrize("groups", [3, 5, 10])
def test_auto_finds_the_number_of_planted_groups(store, groups):
    run = store.add_dataset("d", planted_graphs(groups, 20, seed=groups)).fit("auto", max_edges=4)
    assert len(run.clusters()) == groups
    assert [row["clusters"] for row in run.summary["candidates"] if row["chosen"]] == [groups]


@pytest.mark.parametrize("labels", ["ab", "abcdef"])
def test_auto_sees_no_structure_in_random_graphs(store, labels):
    with pytest.warns(GraphstoreWarning, match="no structure"):
        run = store.add_dataset("d", noise(100, labels=labels)).fit("auto", max_edges=4)
    assert len(run.clusters()) == 1


def test_a_handful_of_duplicates_cannot_take_a_cluster(store):
    odd = random_graph(random.Random(1), 25, 3, "uvwxyz")
    dataset = store.add_dataset("d", planted_graphs(2, 30) + [odd] * 4)
    assert dataset.fit(3, max_edges=3).clusters()[-1].size == 4
    with warnings.catch_warnings(action="ignore", category=GraphstoreWarning):
        run = dataset.fit(3, max_edges=3, min_cluster_size=10)
    assert min(cluster.size for cluster in run.clusters()) >= 10
    assert sum(cluster.size for cluster in run.clusters()) == 64


@pytest.mark.parametrize("copies", [8, 10, 90])
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_one_group_may_hold_nearly_all_the_graphs(store, copies):
    graphs = planted_graphs(1, 1) * copies + noise(copies // 10, labels="uvw")
    with warnings.catch_warnings(action="ignore", category=GraphstoreWarning):
        run = store.add_dataset("d", graphs).fit(2, max_edges=3)
    assert [cluster.size for cluster in run.clusters()] == [copies, copies // 10]


def test_a_path_with_a_taken_name_makes_no_run(store):
    dataset = store.add_dataset("d", planted_graphs(2, 10))
    dataset.fit(2, name="path-0.02", max_edges=1)
    with pytest.raises(graphstore.GraphstoreError, match=r"path-0\.02"):
        dataset.fit_path(2, lambdas=[0.03, 0.02], name="path", max_edges=1)
    assert len(store.runs()) == 1


def test_a_warm_start_reaches_across_a_deleted_dataset(store):
    graphs = planted_graphs(2, 14)
    old = store.add_dataset("first", graphs[:20]).fit(2, max_edges=2)
    middle = store.add_dataset("second", graphs[20:24], extend="first")
    last = store.add_dataset("third", graphs[24:], extend="second")
    middle.delete()
    assert agreement(last.fit(warm_start=old)) == 1


def test_known_graphs_stay_in_their_classes_and_other_clusters_are_free(store):
    known = {"g0": "first", "g3": "first", "g1": "second", "g4": "second", "g6": "second"}
    run = store.add_dataset("d", planted_graphs(3, 20)).fit(3, known=known, max_edges=3)
    class_of = {cluster.cluster: cluster.class_name for cluster in run.clusters()}
    placed = {a.name: class_of[a.cluster] for a in run.assignments()}
    assert {name: placed[name] for name in known} == known
    assert [placed[name] for name in ("g9", "g10", "g11")] == ["first", "second", None]
    with pytest.warns(GraphstoreWarning, match="against its patterns"):
        assert run.explain("g6").log_odds < 0


def test_a_known_class_that_the_sample_misses_keeps_its_cluster(store, monkeypatch):
    monkeypatch.setattr(design, "sample_size", lambda clusters: 12)
    known = {f"g{n}": f"rare{n}" if n < 4 else f"group{n % 2}" for n in range(60)}
    run = store.add_dataset("d", planted_graphs(2, 30)).fit(known=known, max_edges=2)
    assert [cluster.size for cluster in run.clusters()] == [28, 28, 1, 1, 1, 1]


def test_a_warm_start_keeps_clusters_and_names(store):
    dataset = store.add_dataset("d", planted_graphs(3, 20))
    old = dataset.fit(known={"g0": "a", "g1": "b", "g2": "c"}, max_edges=3)
    new = dataset.fit(warm_start=old, lambda_=0.02)
    assert new.assignments()[0].cluster == old.assignments()[0].cluster
    assert [c.name for c in new.clusters()] == [c.name for c in old.clusters()] == ["a", "b", "c"]
    assert {step.init for step in new.iterations()} == {"warm"}
    assert [
        new.options["max_edges"],
        dataset.fit(warm_start=old, max_edges=0).options["max_edges"],
    ] == [3, 0]
    with pytest.raises(OptionError, match="does not extend"):
        store.add_dataset("other", noise(9)).fit(warm_start=old)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "--clusters K"),
        ({"clusters": 11}, "only 10 graphs"),
        ({"clusters": 2.5}, "whole number"),
        ({"clusters": 2, "lambda_": -1}, "--lambda must be"),
        ({"clusters": 2, "lambda_": float("nan")}, "--lambda must be"),
        ({"clusters": 2, "init": "best"}, "choose from"),
        ({"clusters": 2, "series": True}, "does not go with"),
        ({"clusters": 2, "min_cluster_size": 6}, "--min-cluster-size"),
        ({"clusters": 1, "known": {"1": "a", "2": "b"}}, "--clusters 2 or more"),
        ({"clusters": 2, "known": {"1": "a", "nobody": "b"}}, "nobody"),
    ],
)
def test_bad_options_store_no_run(store, options, message):
    dataset = store.add_dataset("d", noise(10))
    with pytest.raises(graphstore.GraphstoreError, match=message):
        dataset.fit(**options)
    assert store.runs() == []
