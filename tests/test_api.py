"""The Python API, as a user calls it. NetworkX and plain SQLite give the truth."""

import dataclasses
import inspect
import re
import shutil
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import surface
from matched import all_matches, holds
from running import query

import graphstore

QUICK = {"max_edges": 3, "starts": 2, "jobs": 1}


def chain(name, class_, labels, size):
    """A ring for class "ring", and else a path. Its nodes are neither sorted nor numbers."""
    nodes = [f"v{9 - number}" for number in range(len(labels))]
    graph = nx.Graph(name=name, size=size, **{"class": class_})
    graph.add_nodes_from((n, {"label": label}) for n, label in zip(nodes, labels, strict=True))
    (nx.add_cycle if class_ == "ring" else nx.add_path)(graph, nodes, label="s")
    return graph


GRAPHS = [
    *(chain(f"r{i}", "ring", "AAB" + "AB"[i % 2] * (i % 3), i) for i in range(8)),
    *(chain(f"p{i}", "path", "CCD" + "CA"[i % 2] * (i % 3), 10 + i) for i in range(6)),
]
TRUTH = [0] * 8 + [1] * 6


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    path = tmp_path_factory.mktemp("api") / "fitted.db"
    with graphstore.open(path) as store:
        store.add_dataset("chains", GRAPHS).fit(clusters=2, seed=0, name="two", **QUICK)
    return path


@pytest.fixture
def store(fitted, tmp_path):
    with graphstore.open(shutil.copy(fitted, tmp_path / "study.db")) as store:
        yield store


@pytest.fixture
def run(store):
    return store.run("two")


def test_the_examples_in_the_docs(tmp_path, monkeypatch):
    page = (Path(__file__).parents[1] / "docs" / "api.md").read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert len(examples) == 3
    monkeypatch.chdir(tmp_path)
    exec("\n".join(examples), {})


@pytest.mark.parametrize(
    ("command", "method", "only_for_commands"),
    [
        ("import", "Store.add_dataset", set()),
        ("mine", "Dataset.mine", {"output", "output_format"}),
        ("fit", "Dataset.fit", {"lambda_path"}),
        ("train", "Dataset.train", set()),
        ("resume", "Run.resume", set()),
        ("predict", "Run.predict", set()),
        ("evaluate", "Run.evaluate", set()),
        ("compare", "Run.compare", set()),
        ("export", "Run.export", {"output"}),
    ],
)
def test_each_flag_is_a_keyword(command, method, only_for_commands):
    kind, name = method.split(".")
    keywords = inspect.signature(getattr(getattr(graphstore, kind), name)).parameters
    flags = {flag[2:].replace("-", "_") for flag in surface.flags_of(surface.commands()[command])}
    missing = flags - {keyword.rstrip("_") for keyword in keywords} - {"dataset", "run", "format"}
    assert missing == only_for_commands


def test_graphs_come_back_as_they_were_given(store):
    dataset = store.dataset()
    assert (len(dataset), dataset.name, dataset.kind) == (14, "chains", "graph")
    for given, stored in zip(GRAPHS, dataset.graphs(), strict=True):
        assert (stored.nodes, stored.adj) == (given.nodes, given.adj)
        assert stored.graph.items() >= given.graph.items()
    assert nx.utils.graphs_equal(dataset.graph("p2"), dataset.graph(dataset.graph_ids[10]))
    summary = dataset.describe()
    assert summary.edges == sum(graph.number_of_edges() for graph in GRAPHS)
    assert summary.largest_classes == {"ring": 8, "path": 6}


def test_molecules_from_rdkit_and_their_smarts(store):
    chem = pytest.importorskip("rdkit.Chem")
    molecules = [chem.MolFromSmiles(text) for text in ("CCO", "OCc1ccccc1", "CC(=O)O")]
    dataset = store.add_dataset("alcohols", [*molecules, None], jobs=1)
    assert [row.source_row for row in dataset.skipped()] == [4]
    patterns = dataset.mine(1, max_edges=2, jobs=1).patterns()
    for pattern in patterns:
        found = (m.HasSubstructMatch(chem.MolFromSmarts(pattern.smarts)) for m in molecules)
        assert pattern.graph_ids() == list(np.compress(list(found), dataset.graph_ids))
    first = patterns[0].graph_ids()[0]
    graph = dataset.graph(first)
    assert patterns[0].embeddings(graph) == patterns[0].embeddings(first) != []
    with pytest.raises(graphstore.OptionError, match="use `smarts`"):
        patterns[0].embeddings(molecules[0])


def test_a_file_keeps_its_vertex_ids(store, cases):
    dataset = store.add_dataset("gaps", cases / "vertex-ids-with-gaps.gspan")
    run = dataset.mine(1, jobs=1)
    assert run.summary["patterns"] == 6
    whole = max(run.patterns(), key=lambda pattern: pattern.edges)
    (match,) = whole.embeddings(dataset.graph_ids[0])
    assert sorted(match, key=int) == ["1", "5", "9", "12"]


def test_patterns_agree_with_networkx(run):
    patterns = run.patterns()
    assert len(patterns) == run.active_patterns > 0
    for pattern in patterns:
        shape = pattern.to_networkx()
        holders = [id_ for id_, graph in enumerate(GRAPHS, 1) if holds(graph, shape)]
        assert (pattern.graph_ids(), pattern.support) == (holders, len(holders))
        graph = GRAPHS[holders[-1] - 1]
        assert sorted(pattern.embeddings(graph.name)) == sorted(all_matches(shape, graph))


def test_matches_in_a_new_graph_hold_its_own_nodes(run):
    graph = nx.relabel_nodes(chain("new", "ring", "BABAA", 0), lambda node: (int(node[1]), "x"))
    pattern = next(p for p in run.patterns(cluster=0) if p.edges and holds(graph, p.to_networkx()))
    found = pattern.embeddings(graph)
    assert {node for match in found for node in match} <= set(graph)
    assert {tuple(map(str, match)) for match in found} == all_matches(pattern.to_networkx(), graph)
    assert pattern.embeddings(graph, limit=1) == found[:1]
    assert pattern.embeddings(GRAPHS[8]) == []


def test_leading_patterns_have_their_true_frequencies(run):
    leading = run.patterns(cluster=np.int64(1))
    assert run.patterns(cluster=1, limit=2) == leading[:2]
    assert [pattern.rank for pattern in leading] == list(range(1, len(leading) + 1))
    for pattern in leading:
        held = np.array([holds(graph, pattern.to_networkx()) for graph in GRAPHS])
        shares = held[8:].mean(), held[:8].mean()
        assert (pattern.frequency_inside, pattern.frequency_outside) == pytest.approx(shares)
        assert pattern.lacking is bool(shares[0] < shares[1])


def test_a_core_matches_the_members_that_hold_it(run):
    core = run.core(1)
    matches = [core.match(graph.name) for graph in GRAPHS]
    assert [bool(match) for match in matches] == [holds(g, core.to_networkx()) for g in GRAPHS]
    assert core.frequency == pytest.approx(np.mean([bool(match) for match in matches[8:]]))
    assert core.match(GRAPHS[8]) == matches[8]
    assert core.to_svg().startswith("<svg")


def test_records_are_the_rows_of_the_views(store, run):
    for view, records in {
        "v_assignments": run.assignments(),
        "v_clusters": run.clusters(),
        "v_iterations": run.iterations(),
    }.items():
        names = [
            field.name.replace("class_name", "class") for field in dataclasses.fields(records[0])
        ]
        rows = query(store.path, f"SELECT {', '.join(names)} FROM {view}")
        assert set(map(dataclasses.astuple, records)) == set(rows)
    assert [row.cluster for row in run.assignments()] == TRUTH
    assert run.posteriors().argmax(axis=1).tolist() == TRUTH
    assert [row.name for row in run.assignments(cluster=1, limit=2)] == ["p0", "p1"]


def test_a_run_held_by_its_limit_warns_and_resumes(store):
    options = QUICK | {"init": "random", "tolerance": 0, "seed": np.int64(3)}
    with pytest.warns(graphstore.GraphstoreWarning, match="max-iterations"):
        run = store.dataset().fit(2, max_iterations=1, **options)
    assert (run.status, run.converged) == ("finished", False)
    assert run.resume(max_iterations=200).converged is True
    assert run.objective == pytest.approx(store.dataset().fit(2, **options).objective, abs=1e-9)


def test_a_study(store, run, tmp_path):
    assert run.evaluate().ari == 1
    assert run.explain("p1").cluster == 1
    assert [row.cluster for row in run.predict(GRAPHS, jobs=1)] == TRUTH
    assert [row.mean for row in run.clusters_by("size")] == [3.5, 12.5]

    (tmp_path / "notes.csv").write_text("name,colour\nr0,red\np0,blue\n")
    assert run.dataset.annotate(tmp_path / "notes.csv").added == 2
    assert [g.name for g in run.dataset.subset("blue", where="colour=blue").graphs()] == ["p0"]
    assert len(run.subset("paths", 1)) == len(run.dataset.subset("too", classes="path")) == 6

    run.name_cluster(1, "paths")
    more = store.add_dataset("more", [chain("p9", "path", "CCDD", 0)], extend=run.dataset)
    later = more.fit(warm_start=run, jobs=1)
    assert [(c.name, c.size) for c in later.clusters()] == [(None, 8), ("paths", 7)]
    difference = run.diff(later)
    assert (difference.shared_graphs, difference.only_in_b, difference.moved) == (14, 1, [])


def test_paths_and_training_give_runs(store):
    dataset = store.dataset()
    path = dataset.fit_path(2, lambdas=np.array([0.02, 0.05]), **QUICK)
    assert [run.options["lambda_"] for run in path] == [0.05, 0.02]
    trained = dataset.train(2, folds=0, max_edges=1, jobs=1)
    predicted = [row.predicted_class for row in trained.predict(GRAPHS, jobs=1)]
    assert predicted == [graph.graph["class"] for graph in GRAPHS]
    assert store.runs() == dataset.runs() == [store.run("two"), *path, trained]
    assert {store.run(), trained} == {trained}


def test_files_and_sql(store, run, tmp_path):
    exported = run.export(tmp_path / "paths.jsonl", cluster=1)
    assert exported.graphs == len(store.add_dataset("again", exported.files)) == 6
    result = store.sql("SELECT size FROM v_clusters WHERE cluster = :k", {"k": np.int64(1)})
    assert (result.columns, result.rows) == (("size",), [(6,)])
    ((rare, support),) = query(store.path, "SELECT max(pattern_id), support FROM v_tree")
    store.materialize([store.pattern(rare)])
    count = "SELECT count(*) FROM v_occurrences WHERE pattern_id = ?"
    assert query(store.path, count, rare) == [(support,)]


def test_upkeep(store, run, tmp_path):
    copy = store.backup(tmp_path / "copy.db")
    assert graphstore.upgrade(copy) is None
    pattern, dataset = run.patterns(limit=1)[0], run.dataset
    run.delete()
    dataset.mine(5, name="two", jobs=1)
    with pytest.raises(graphstore.NotFoundError, match="has been deleted"):
        run.patterns()
    dataset.delete()
    store.add_dataset("chains", GRAPHS[:3])
    for call in (pattern.graph_ids, lambda: pattern.embeddings(1), lambda: dataset.graph(1)):
        with pytest.raises(graphstore.NotFoundError, match="has been deleted"):
            call()
    assert (store.check(), store.runs()) == ([], [])
    with graphstore.open(copy) as old:
        assert [row.cluster for row in old.run().assignments()] == TRUTH


def test_another_stores_objects_are_not_taken_for_its_own(store, run, fitted):
    with graphstore.open(fitted) as other, graphstore.open(store.path) as same:
        assert same.run() == run != other.run()
        with pytest.raises(graphstore.OptionError, match="not to this store"):
            run.diff(other.run())
        with pytest.raises(graphstore.OptionError, match="not to this store"):
            store.materialize(other.run().patterns(limit=1))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda s: s.run("three"), "NotFoundError", "no run 'three'.*one of: 'two'"),
        (lambda s: s.dataset("x"), "NotFoundError", "no dataset 'x'.*one of: 'chains'"),
        (lambda s: s.run().patterns(cluster=2), "NotFoundError", "from 0 to 1"),
        (lambda s: s.run().explain("nobody"), "NotFoundError", "no graph 'nobody'"),
        (lambda s: s.run().patterns(limit=-1), "OptionError", "limit"),
        (lambda s: s.dataset().fit(15), "OptionError", "only 14 graphs"),
        (lambda s: s.dataset().fit(2, lambda_=-1), "OptionError", "above 0"),
        (lambda s: s.dataset().fit(2, name="two"), "OptionError", "already has a run"),
        (lambda s: s.add_dataset(None, GRAPHS), "OptionError", "name of a dataset"),
        (lambda s: s.add_dataset("x", GRAPHS[0]), "InputError", "list of NetworkX"),
        (lambda s: s.add_dataset("x", [GRAPHS[0], 7]), "InputError", "Item 2"),
    ],
)
def test_a_mistake_is_explained_and_changes_nothing(store, fitted, call, error, message):
    with pytest.raises(getattr(graphstore, error), match=message):
        call(store)
    store.close()
    assert store.path.read_bytes() == fitted.read_bytes()


def test_opening_need_not_create(tmp_path):
    with pytest.raises(graphstore.NotFoundError, match="no store"):
        graphstore.open(tmp_path / "missing.db", create=False)
    assert list(tmp_path.iterdir()) == []


def test_a_closed_store_in_memory_says_so():
    with graphstore.open(":memory:") as store:
        dataset = store.add_dataset("d", GRAPHS)
    for call in (store.datasets, dataset.describe, lambda: store.sql("SELECT 1")):
        with pytest.raises(graphstore.StoreError, match="has been closed"):
            call()
    store.close()
