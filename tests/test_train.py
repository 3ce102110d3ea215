"""`train`: its latent classes, its held-out figures, going on with it, and awkward classes."""

import random
import re
import signal
import subprocess
import sys
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from matched import holds
from planted import planted_graphs, random_graph
from results import assert_same_results, results_of
from running import cli_json, query
from sklearn import metrics

import graphstore
from graphstore import GraphstoreWarning, InputError, LimitError, OptionError
from graphstore.analysis.train.stored_model import class_model
from graphstore.models.latent import validation

CLASS_OF_SERIES = ["active", "active", "inactive", "inactive"]
OPTIONS = {"latent_classes": 4, "folds": 2, "max_edges": 3, "jobs": 1}

# The process dies inside the transaction of the second iteration of the first fold.
KILLED = f"""
import os, signal, sys
import graphstore
from graphstore.storage import runs

def record_and_die(connection, run, start, record=runs.record_iteration, **figures):
    record(connection, run, start, **figures)
    if (start.start, start.iterations) == (1, 2):
        os.kill(os.getpid(), signal.SIGKILL)

runs.record_iteration = record_and_die
graphstore.open(sys.argv[1]).dataset("d").train(name="killed", **{OPTIONS})
"""


def with_classes(graphs, classes):
    for graph, name in zip(graphs, classes, strict=True):
        graph.graph["class"] = name
    return graphs


def series(each):
    """Graph n is of series n % 4, and each class has two series. More graphs extend the list."""
    return with_classes(planted_graphs(4, each, background=5), CLASS_OF_SERIES * each)


def noise(classes, seed=0):
    rng = random.Random(seed)
    return with_classes([random_graph(rng, 10, 2, "abcde") for _ in classes], classes)


def folds_of(classes, folds):
    """As a run with seed 0 deals them."""
    labels, rng = np.unique(classes, return_inverse=True)[1], np.random.default_rng(0)
    validation.stratified_sample(labels, len(labels), rng)
    return validation.deal_folds(labels, folds, rng)


@pytest.fixture
def store(tmp_path):
    with graphstore.open(tmp_path / "store.db") as opened:
        yield opened


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    with graphstore.open(tmp_path_factory.mktemp("train") / "store.db") as opened:
        opened.add_dataset("d", series(15)).train(name="plain", **OPTIONS)
        yield opened


def test_latent_classes_are_the_series_of_each_class(trained):
    run = trained.run("plain")
    assert (run.kind, run.status, run.converged) == ("train", "finished", True)
    assert [(c.class_name, c.size) for c in run.clusters()] == [(c, 15) for c in CLASS_OF_SERIES]
    assert [row.cluster for row in run.assignments()] == [0, 1, 2, 3] * 15
    assert run.summary["held_out_accuracy"] == run.summary["held_out_roc_auc"] == 1


def test_leading_patterns_mark_their_series(trained):
    graphs = series(15)
    for cluster in range(4):
        pattern = trained.run("plain").patterns(cluster)[0]
        shape = pattern.to_networkx()
        present = np.array([holds(graph, shape) for graph in graphs])
        inside = np.arange(60) % 4 == cluster
        assert pattern.frequency_inside == present[inside].mean() == 1
        assert pattern.frequency_outside == pytest.approx(present[~inside].mean())
        assert pattern.frequency_outside < 0.1


def test_commands_and_views_show_the_latent_classes(trained):
    def view(columns, name, order):
        return query(trained.path, f"SELECT {columns} FROM {name} ORDER BY {order}")

    assert view("class", "v_clusters", "cluster") == [(name,) for name in CLASS_OF_SERIES]
    assert [row["class"] for row in cli_json("clusters", trained.path)] == CLASS_OF_SERIES
    members = [(f"g{n}",) for n in range(2, 60, 4)]
    assert view("name", "v_assignments WHERE cluster = 2", "graph_id") == members
    assert [(row.name,) for row in trained.run("plain").assignments(2)] == members
    leading = view("code", "v_cluster_patterns WHERE cluster = 2", "rank")
    listed = cli_json("patterns", trained.path, "--cluster", 2, "--limit", 1)
    assert [(row["code"],) for row in listed] == leading[:1]


def test_the_report_shows_each_class_and_the_held_out_figures(trained, tmp_path):
    text = trained.run("plain").report(tmp_path / "report.html").read_text()
    assert re.findall(r"100% in class (\w+)", text) == CLASS_OF_SERIES
    assert "Held out accuracy</dt><dd>1<" in text


def test_an_explanation_adds_up_to_the_stored_odds(trained):
    run = trained.run("plain")
    found, posteriors = run.explain("g6", against=0), run.posteriors()[6]
    listed = sum(reason.contribution for reason in found.contributions)
    assert found.cluster == 2
    assert found.prior + listed + found.rest == pytest.approx(np.log(posteriors[2] / posteriors[0]))


def test_new_graphs_get_their_class_and_series(trained):
    new = with_classes(series(25)[60:], [None] * 40)
    predictions = trained.run("plain").predict(new)
    assert [row.predicted_class for row in predictions] == CLASS_OF_SERIES * 10
    assert [row.cluster for row in predictions] == [0, 1, 2, 3] * 10
    assert all(0.8 < row.class_probability <= 1 for row in predictions)


def test_evaluate_counts_each_latent_class_for_its_own_class(trained):
    with pytest.warns(graphstore.GraphstoreWarning, match="flatters"):
        found = trained.run("plain").evaluate()
    assert found.accuracy == 1
    assert [row.matched_class for row in found.confusion] == CLASS_OF_SERIES


@pytest.mark.slow
def test_a_killed_run_goes_on_to_the_same_result(trained, store):
    store.add_dataset("d", series(15))
    killed = subprocess.run([sys.executable, "-c", KILLED, store.path], timeout=300)
    assert killed.returncode == -signal.SIGKILL
    run = store.run("killed")
    kept = run.iterations()
    assert (run.status, kept[-1].start, kept[-1].iteration) == ("interrupted", 1, 1)
    assert run.resume(jobs=1).summary == trained.run("plain").summary
    assert [step.seconds for step in run.iterations()[: len(kept)]] == [s.seconds for s in kept]
    assert_same_results(results_of(trained.path, "plain"), results_of(store.path, "killed"))


def test_a_run_at_its_limit_goes_on_with_the_classes_that_it_began_with(trained, store, tmp_path):
    dataset = store.add_dataset("d", series(15))
    with pytest.warns(GraphstoreWarning, match="without converging"):
        run = dataset.train(name="short", max_iterations=2, **OPTIONS)
    assert (run.status, run.converged) == ("finished", False)
    (tmp_path / "classes.csv").write_text("name,class\ng0,inactive\n")
    dataset.annotate(tmp_path / "classes.csv", replace=True)
    run.name_cluster(run.assignments()[0].cluster, "of g0")
    assert run.resume(max_iterations=200).summary == trained.run("plain").summary
    cluster = run.assignments()[0].cluster
    assert run.clusters()[cluster].name == "of g0"
    run.name_cluster(cluster, "", replace=True)
    assert_same_results(results_of(trained.path, "plain"), results_of(store.path, "short"))


def test_the_result_depends_on_neither_the_stored_tree_nor_the_threads(trained, store):
    dataset = store.add_dataset("d", series(15))
    dataset.mine(2, max_edges=4)
    run = dataset.train(name="later", **OPTIONS | {"jobs": 2})
    assert sum(step.nodes_created for step in run.iterations()) == 0
    assert_same_results(results_of(trained.path, "plain"), results_of(store.path, "later"))


def test_shuffled_classes_are_learnt_by_heart_but_score_at_chance(store):
    graphs = planted_graphs(2, 150, background=12)
    classes = [graph.graph["class"] for graph in graphs]
    random.Random(1).shuffle(classes)
    run = store.add_dataset("d", with_classes(graphs, classes)).train(2, folds=3, max_edges=3)
    assert sum(row["of_class"] for row in run.summary["latent_classes"]) > 0.9 * 300
    # Both bounds are three standard errors.
    assert run.summary["held_out_accuracy"] == pytest.approx(0.5, abs=0.09)
    assert run.summary["held_out_roc_auc"] == pytest.approx(0.5, abs=0.1)


def test_held_out_figures_are_those_of_models_that_never_saw_the_graphs(store):
    """With a latent class for each class the start draws nothing, so a fold can be refitted."""
    classes = np.array(["a", "a", "b", "c"] * 15)
    graphs, fold_of = noise(classes.tolist()), folds_of(classes, 3)
    options = {"latent_classes": 3, "lambda_": 0.003, "min_support": 3, "max_edges": 2}
    run = store.add_dataset("all", graphs).train(folds=3, **options)
    probabilities = np.zeros((60, 3))
    for fold in range(3):
        seen = [graph for graph, at in zip(graphs, fold_of, strict=True) if at != fold]
        unseen = [graph.copy() for graph, at in zip(graphs, fold_of, strict=True) if at == fold]
        alone = store.add_dataset(f"seen {fold}", seen).train(folds=0, **options)
        both = store.add_dataset(f"both {fold}", seen + with_classes(unseen, [None] * 20))
        placed = both.train(folds=0, **options)
        last = [step for step in run.iterations() if step.start == fold + 1][-1]
        assert last.active_patterns == alone.active_patterns == placed.active_patterns
        assert [last.objective, placed.objective] == pytest.approx([alone.objective] * 2, rel=1e-9)
        model = class_model(store._database, placed._row)
        probabilities[fold_of == fold] = placed.posteriors()[40:] @ model.alpha
    predicted = np.array(["a", "b", "c"])[probabilities.argmax(axis=1)]
    expected = {
        "held_out_accuracy": metrics.accuracy_score(classes, predicted),
        "held_out_balanced_accuracy": metrics.balanced_accuracy_score(classes, predicted),
        "held_out_roc_auc": metrics.roc_auc_score(classes, probabilities, multi_class="ovr"),
        "largest_class_share": 0.5,
    }
    assert {name: run.summary[name] for name in expected} == pytest.approx(expected)


def test_the_figures_of_a_class():
    scores = np.array([0.9, 0.8, 0.7, 0.6, 0.4, 0.3, 0.2, 0.1])
    labels = np.array([1, 0, 1, 0, 1, 0, 0, 0])
    figures = validation.held_out_figures(labels, np.c_[1 - scores, scores], ["no", "yes"])
    assert figures["held_out_classes"][1] == {
        "class": "yes",
        "graphs": 3,
        "precision": 2 / 4,
        "recall": 2 / 3,
        "roc_auc": pytest.approx(12 / 15),
        "tpr_at_fpr_0.01": 1 / 3,
        "tpr_at_fpr_0.05": 1 / 3,
        "tpr_at_fpr_0.2": 2 / 3,
    }


@pytest.mark.parametrize("missing", [None, float("nan"), ""])
def test_graphs_without_a_class_are_placed_but_not_trained_on(store, missing):
    graphs = with_classes(series(12), CLASS_OF_SERIES * 10 + [missing] * 8)
    run = store.add_dataset("d", graphs).train(**OPTIONS)
    assert (run.summary["training_graphs"], run.summary["graphs_without_class"]) == (40, 8)
    assert [row["graphs"] for row in run.summary["held_out_classes"]] == [20, 20]
    assert [row.cluster for row in run.assignments()] == [0, 1, 2, 3] * 12


def test_a_class_of_one_graph_is_never_held_out(store):
    dataset = store.add_dataset("d", noise(["a", "b"] * 6 + ["rare"]))
    with pytest.warns(GraphstoreWarning, match="never held out: 'rare'"):
        run = dataset.train(3, folds=2, max_edges=2)
    assert [row["class"] for row in run.summary["held_out_classes"]] == ["a", "b"]
    assert {cluster.class_name for cluster in run.clusters()} == {"a", "b", "rare"}


def test_two_graphs_are_enough(store):
    graphs = noise(["a", "b"])
    with pytest.warns(GraphstoreWarning, match="never held out"):
        run = store.add_dataset("d", graphs).train(max_edges=2)
    assert "held_out_accuracy" not in run.summary
    assert [row.predicted_class for row in run.predict(graphs)] == ["a", "b"]


@pytest.mark.parametrize("vertices", [0, 4])
def test_equal_graphs_get_the_commonest_class(store, vertices):
    graphs = with_classes([nx.path_graph(vertices) for _ in range(20)], ["a", "b", "b", "b"] * 5)
    with pytest.warns(GraphstoreWarning, match="No frequent pattern varies"):
        run = store.add_dataset("d", graphs).train()
    assert (run.summary["held_out_accuracy"], run.summary["held_out_roc_auc"]) == (0.75, 0.5)
    assert run.predict([nx.path_graph(3)])[0].predicted_class == "b"
    assert run.clusters()[0].class_name == "b"
    assert run.objective == pytest.approx(0.25 * np.log(0.25) + 0.75 * np.log(0.75), abs=1e-3)


def test_a_part_that_every_graph_has_changes_nothing(trained, store):
    graphs = series(15)
    for graph in graphs:
        graph.add_node("salt", label="Na")
    run = store.add_dataset("d", graphs).train(**OPTIONS)
    assert run.posteriors() == pytest.approx(trained.run("plain").posteriors(), abs=1e-9)


@pytest.mark.parametrize(
    ("classes", "options", "error", "message"),
    [
        ([None] * 4, {}, InputError, "No graph of the dataset has a class"),
        (["a", "a", None], {}, InputError, "only one class, 'a'"),
        (list(map(str, range(201))), {}, LimitError, "201 classes"),
        ("abcabc", {"latent_classes": 2}, OptionError, "--latent-classes from 3 to 6"),
        ("abab", {"latent_classes": 5}, OptionError, "Only 4 graphs have a class"),
        ("abab", {"folds": 1}, OptionError, "--folds from 2 to 4"),
        ("aab", {"folds": 2}, OptionError, "two classes of two graphs"),
        ("abab", {"min_support": "100%"}, OptionError, "smaller --min-support"),
        ("abab", {"lambda_": float("nan")}, OptionError, "--lambda must be a number above 0"),
    ],
)
def test_what_cannot_be_trained_is_refused_and_leaves_no_run(
    store, classes, options, error, message
):
    dataset = store.add_dataset("d", noise(classes))
    with pytest.raises(error, match=message):
        dataset.train(**options)
    assert dataset.runs() == []


def test_a_sample_keeps_the_shares_of_the_classes_and_the_rare_ones():
    labels = np.repeat([0, 1, 2, -1], [800, 197, 3, 50])
    sample = validation.stratified_sample(labels, 100, np.random.default_rng(0))
    assert Counter(labels[sample].tolist()) == {0: 80, 1: 20, 2: 2}


@pytest.mark.slow
def test_the_command_learns_mutag(data, store):
    store.add_dataset("MUTAG", data / "tu" / "MUTAG")
    summary = cli_json("train", store.path, "--max-edges", 7, "--folds", 3, "--jobs", 1)
    assert [row["class"] for row in summary["latent_classes"]].count("1") == 2
    assert summary["clusters"] == 4
    assert summary["largest_class_share"] == 125 / 188
    assert summary["held_out_accuracy"] > 0.8
    assert summary["held_out_roc_auc"] > 0.88
