"""`evaluate` and `compare`, against scikit-learn on what plain SQLite reads."""

import warnings
from collections import Counter
from importlib.resources import files
from itertools import permutations

import networkx as nx
import numpy as np
import pytest
from planted import planted_graphs
from running import query
from sklearn import metrics

import graphstore
from graphstore.analysis.evaluation import methods
from graphstore.analysis.evaluation.material import Material
from graphstore.errors import GraphstoreError, GraphstoreWarning

QUICK = {"max_edges": 2, "jobs": 1}
DRUGS = files("graphstore") / "sample" / "drugs.csv"
HAIRPINS = (
    ">a\nGGGGAAAACCCC\n((((....))))\n>b\nGGGAAAAAUCCC\n(((......)))\n"
    ">c\nGGCAAAGCCAUAUUUUUAUA\n(((...)))(((.....)))\n>d\nGGCAAAGCCAUAUUUUAU\n(((...)))(((...)))\n"
)


@pytest.fixture
def store(tmp_path):
    with graphstore.open(tmp_path / "store.db") as store:
        yield store


def noisy(groups):
    """Every seventh graph has the wrong class, and every eleventh none."""
    graphs = planted_graphs(groups, 15)
    for index, graph in enumerate(graphs):
        graph.graph |= {"batch": index % 2, "mass": index + 0.5}
        if index % 7 == 0:
            graph.graph["class"] = f"group{(index + 1) % groups}"
        if index % 11 == 0:
            del graph.graph["class"]
    return graphs


def assigned(store):
    sql = "SELECT class, cluster FROM v_assignments WHERE class IS NOT NULL ORDER BY graph_id"
    return zip(*query(store.path, sql), strict=True)


@pytest.mark.parametrize("clusters", [3, 4])
def test_scores_are_scikit_learns_on_the_graphs_with_a_class(store, clusters):
    run = store.add_dataset("noisy", noisy(3)).fit(clusters, **QUICK)
    found, (classes, labels) = run.evaluate(), assigned(store)
    pairs = Counter(zip(classes, labels, strict=True))
    matched = max(
        sum(pairs[pair] for pair in zip(sorted(set(classes)), order, strict=False))
        for order in permutations(range(clusters))
    )
    assert 0 < found.nmi < 1 and found.roc is None
    assert found.nmi == pytest.approx(metrics.normalized_mutual_info_score(classes, labels))
    assert found.ari == pytest.approx(metrics.adjusted_rand_score(classes, labels))
    assert found.accuracy == pytest.approx(matched / len(classes))
    assert (found.graphs, found.classes, found.without_class) == (45, 3, 5)
    table = {(c, row.cluster): n for row in found.confusion for c, n in row.counts.items() if n}
    assert table == pairs


def test_roc_ranks_by_the_log_ratio_of_two_clusters(store):
    run = store.add_dataset("noisy", noisy(2)).fit(2, **QUICK)
    sql = """SELECT class, sum(iif(cluster, log_ratio, -log_ratio)) FROM v_posteriors
        JOIN v_graphs USING (graph_id) WHERE class IS NOT NULL GROUP BY graph_id"""
    area = metrics.roc_auc_score(*zip(*query(store.path, sql), strict=True))
    assert 0.5 < run.evaluate().roc == pytest.approx(max(area, 1 - area))


def test_another_column_can_stand_for_the_class(store):
    run = store.add_dataset("noisy", noisy(3)).fit(3, **QUICK)
    labels = [row.cluster for row in run.assignments()]
    expected = metrics.adjusted_rand_score(np.arange(45) % 2, labels)
    assert run.evaluate(by="batch").ari == pytest.approx(expected)
    with pytest.raises(GraphstoreError, match="45 different numbers"):
        run.evaluate(by="mass")


def test_without_classes_there_are_cohesion_and_stability(store):
    graphs = planted_graphs(3, 15, background=2)
    for graph in graphs:
        del graph.graph["class"]
    dataset = store.add_dataset("plain", graphs)
    run = dataset.fit(3, init="kmeans", starts=3, **QUICK)
    found = run.evaluate()
    ((cohesion,),) = query(store.path, "SELECT sum(cohesion * size) / sum(size) FROM v_clusters")
    assert (found.nmi, found.confusion, found.starts) == (None, [], 3)
    assert found.cohesion == pytest.approx(cohesion)
    assert found.stability > dataset.fit(8, init="random", **QUICK).evaluate().stability
    assert dataset.fit(3, starts=1, **QUICK).evaluate().stability is None
    own, wl = run.compare("wl-kmeans")
    assert (own.nmi, wl.nmi, wl.agreement) == (None, None, 1)


def test_scores_of_a_run_that_was_told_classes_come_with_those_of_the_other_graphs(store):
    graphs = noisy(3)
    known = {graph.graph["name"]: graph.graph["class"] for graph in graphs[1:11]}
    run = store.add_dataset("noisy", graphs).fit(known=known, **QUICK)
    classes, labels = assigned(store)
    others = metrics.normalized_mutual_info_score(classes[10:], labels[10:])
    with pytest.warns(GraphstoreWarning, match=f"held 10 graphs.* other 30 .* {others:.3f}"):
        run.evaluate()


def test_every_method_for_molecules_runs_and_size_is_kmeans_on_atoms(store):
    pytest.importorskip("rdkit")
    dataset = store.add_dataset("drugs", str(DRUGS), class_column="family", jobs=1)
    run = dataset.subset("two", classes=["penicillin", "sulfonamide"]).fit(2, **QUICK)
    with warnings.catch_warnings(action="ignore"):
        rows = {row.method: row for row in run.compare()}
    assert len(rows) == 11 and all(row.seconds > 0 and not row.skipped for row in rows.values())
    assert rows["graphstore"].nmi == run.evaluate().nmi
    assert {rows[name].roc for name in rows if name.startswith(("mgk", "wl", "morgan"))} == {1}
    sql = "SELECT class, vertices FROM v_graphs WHERE dataset = 'two'"
    classes, sizes = map(np.array, zip(*query(store.path, sql), strict=True))
    parts = [sizes > cut for cut in np.unique(sizes)[:-1]]
    best = min(parts, key=lambda p: p.sum() * sizes[p].var() + (~p).sum() * sizes[~p].var())
    assert rows["size"].ari == pytest.approx(metrics.adjusted_rand_score(classes, best))


@pytest.mark.parametrize("kind", ["molecule", "rna"])
def test_methods_get_the_labels_that_an_import_would_make(store, tmp_path, kind):
    source = tmp_path / "hairpins.dbn"
    source.write_text(HAIRPINS)
    if kind == "molecule":
        pytest.importorskip("rdkit")
        source = str(DRUGS)
    plain, rich = (
        Material(store._database, store.add_dataset(style, source, labels=style, jobs=1)._row)
        for style in ("plain", "rich")
    )

    def shapes(graphs):
        return [(sorted(g.vertex_labels), sorted(edge[2] for edge in g.edges)) for g in graphs]

    assert shapes(plain.labelled(True)) == shapes(rich.graphs) != shapes(plain.graphs)
    assert shapes(rich.labelled(False)) == shapes(plain.graphs)


def test_rna_is_also_compared_by_sequence(store, tmp_path):
    (tmp_path / "hairpins.dbn").write_text(HAIRPINS)
    dataset = store.add_dataset("rna", tmp_path / "hairpins.dbn")
    run = dataset.fit(known=dict(zip("abcd", "xxyy", strict=True)), **QUICK)
    assert [(row.method, row.skipped) for row in run.compare("6mer")[1:]] == [
        ("6mer-kmeans", None),
        ("6mer-spectral", None),
    ]
    with pytest.raises(GraphstoreError, match=r"no method 'morgan'.* Choose among mgk"):
        run.compare("morgan")


def test_methods_too_costly_for_large_graphs_are_skipped_with_the_reason(store):
    graphs = [nx.path_graph(3), nx.star_graph(3), nx.empty_graph(4700)]
    run = store.add_dataset("large", graphs).fit(2, max_edges=1, jobs=1)
    with warnings.catch_warnings(action="ignore"):
        _, mgk, spec, wl = run.compare(["mgk", "spec", "wl-kmeans"])
    assert mgk.skipped.endswith("in one product graph; the limit is 10,000,000")
    assert spec.skipped == "1.0e+11 steps for eigenvalues; the limit is 1.0e+11"
    assert mgk.seconds is spec.agreement is wl.skipped is None and wl.seconds > 0


@pytest.mark.parametrize(
    ("limit", "skipped"),
    [
        ("MOST_FOR_PAIRS", ["wl-spectral"]),
        ("MOST_FOR_KERNELS", ["mgk"]),
        ("MOST_KERNEL_WORK", ["mgk"]),
        ("MOST_VERTICES", ["mgk", "wl-kmeans", "wl-spectral"]),
    ],
)
def test_each_limit_skips_its_methods_only(store, monkeypatch, limit, skipped):
    monkeypatch.setattr(methods, limit, 11)
    run = store.add_dataset("few", planted_graphs(2, 6)).fit(2, **QUICK)
    rows = run.compare(["mgk", "wl"])
    assert [row.method for row in rows if row.nmi is None] == skipped
    assert [row.method for row in rows if "; the limit is 11" in (row.skipped or "")] == skipped


def test_classes_that_size_alone_tells_apart_bring_a_warning(store):
    graphs = [nx.path_graph(size) for size in (2, 3, 4, 12, 13, 14)]
    for graph in graphs:
        graph.graph["class"] = "long" if len(graph) > 9 else "short"
    run = store.add_dataset("paths", graphs).fit(2, max_edges=5, jobs=1)
    with pytest.warns(GraphstoreWarning, match=r"Graph size alone scores an NMI of 1\.00"):
        run.compare("size")
