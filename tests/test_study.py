"""Known classes, summaries by column, subsets, extensions, warm starts and differences."""

import csv
import statistics
from collections import Counter

import networkx as nx
import pytest
from planted import planted_graphs
from results import results_of
from running import query
from sklearn.metrics import adjusted_rand_score

import graphstore
from graphstore.errors import GraphstoreError
from graphstore.storage.datasets import RANGE_SIZE

QUICK = {"max_edges": 2, "jobs": 1}
OLD = 45


@pytest.fixture
def graphs():
    """Three groups in turn. The dose of g7 is 7; every tenth has none, and g1 has a text."""
    graphs = planted_graphs(3, 17)
    for index, graph in enumerate(graphs):
        if index % 10:
            graph.graph["dose"] = ">100" if index == 1 else index
    return graphs


@pytest.fixture
def store(tmp_path):
    with graphstore.open(tmp_path / "store.db") as store:
        yield store


@pytest.fixture
def old(store, graphs):
    return store.add_dataset("old", graphs[:OLD])


def held(dataset, class_of, **options):
    """A run whose clusters are given, whatever the model would choose."""
    known = {g.graph["name"]: class_of(int(g.graph["name"][1:])) for g in dataset.graphs()}
    return dataset.fit(known=known, **QUICK, **options)


def names_in(dataset):
    return [graph.graph["name"] for graph in dataset.graphs()]


def cluster_names(run):
    names = [cluster.name for cluster in run.clusters()]
    return {row.name: names[row.cluster] for row in run.assignments()}


def contents(graphs):
    return [(g.graph, dict(g.nodes(data="label")), nx.to_dict_of_dicts(g)) for g in graphs]


def test_known_graphs_stay_in_their_class_and_other_clusters_are_free(old):
    known = {f"g{i}": "ab"[i % 3] for i in range(15) if i % 3 < 2} | {"g15": "b"}  # g15 is an a
    run = old.fit(3, known=known, **QUICK)
    found = cluster_names(run)
    assert {name: found[name] for name in known} == known
    for group, name in enumerate(["a", "b", None]):
        assert statistics.mode(found[f"g{i}"] for i in range(18 + group, OLD, 3)) == name
    with pytest.raises(GraphstoreError, match="--clusters 2 or more"):
        old.fit(1, known=known)


def test_clusters_by_a_column_of_numbers(old):
    run = held(old, lambda i: "low" if i < 30 else "high")
    for row, members in zip(run.clusters_by("DOSE"), (range(2, 30), range(30, OLD)), strict=True):
        doses = [i for i in members if i % 10]
        assert (row.count, row.min, row.max) == (len(doses), min(doses), max(doses))
        assert (row.mean, row.median) == (statistics.fmean(doses), statistics.median(doses))
        assert row.not_numbers == (row.name == "low")
    with pytest.raises(GraphstoreError, match=r"no column 'mass'\. Choose among 'dose'"):
        run.clusters_by("mass")


def test_clusters_by_class(old):
    rest, few = held(old, lambda i: "few" if i < 4 else "rest").clusters_by("class")
    assert (few.size, few.distinct, few.commonest, few.share) == (4, 3, "group0", 0.5)
    assert rest.shares == {"group0": 13 / 41, "group1": 14 / 41, "group2": 14 / 41}


def test_changing_a_clusters_name_needs_replace(old):
    run = old.fit(2, **QUICK)
    run.name_cluster(1, "O'Neil <b>")
    with pytest.raises(GraphstoreError, match="--replace"):
        run.name_cluster(1, "other")
    with pytest.raises(GraphstoreError, match="no cluster 2"):
        run.name_cluster(2, "other")
    assert [cluster.name for cluster in run.clusters()] == [None, "O'Neil <b>"]
    run.name_cluster(1, "", replace=True)
    assert [cluster.name for cluster in run.clusters()] == [None, None]


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        ({"where": "dose>=41"}, [41, 42, 43, 44]),
        ({"where": ["dose < 6", "dose != 3"]}, [2, 4, 5]),
        ({"where": "dose=7.0"}, [7]),
        ({"where": "dose='>100'"}, [1]),
        ({"where": "dose<1e1", "classes": ["group0", "group1"]}, [3, 4, 6, 7, 9]),
        ({"query": "SELECT name, graph_id FROM v_graphs WHERE name LIKE 'g_4'"}, [14, 24, 34, 44]),
    ],
)
def test_a_subset_copies_the_chosen_graphs(old, choice, expected):
    originals = contents(old.graphs())
    assert contents(old.subset("part", **choice).graphs()) == [originals[i] for i in expected]


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        ({}, "Say which graphs"),
        ({"where": "dose>1000"}, "No graph"),
        ({"where": "dose"}, "no condition"),
        ({"where": "dose>high"}, "needs a number"),
        ({"classes": "group9"}, "no class 'group9'"),
        ({"query": "SELECT name FROM v_graphs"}, "graph ids"),
    ],
)
def test_a_faulty_choice_makes_no_dataset(store, old, choice, cause):
    with pytest.raises(GraphstoreError, match=cause):
        old.subset("part", **choice)
    assert len(store.datasets()) == 1


def test_a_subset_of_a_cluster_can_be_compared_with_the_whole(old):
    whole = held(old, lambda i: "few" if i < 12 else "rest")
    part = whole.subset("few", 1)
    assert names_in(part) == [f"g{i}" for i in range(12)]
    found = whole.diff(held(part, lambda i: "odd" if i in (3, 5) else "usual"))
    assert (found.shared_graphs, found.only_in_a, found.only_in_b) == (12, OLD - 12, 0)
    assert [move.name for move in found.moved] == ["g3", "g5"]


def test_an_extension_equals_one_import_of_everything(store):
    """Past a full range, which is copied as rows, and with labels that only new graphs have."""
    graphs = planted_graphs(2, 8, background=2, motif=2)
    graphs[4:4] = [nx.empty_graph(1)] * RANGE_SIZE
    for graph in graphs[-4:]:
        nx.set_node_attributes(graph, "new", "label")
    first = store.add_dataset("first", graphs[:-4])
    extended = store.add_dataset("extended", graphs[-4:], extend=first)
    whole = store.add_dataset("whole", graphs)
    ends = [[*d.graph_ids[:5], *d.graph_ids[-20:]] for d in (extended, whole)]
    assert len(extended) == len(whole)
    assert contents(map(extended.graph, ends[0])) == contents(map(whole.graph, ends[1]))
    mined = [d.mine(3, max_edges=1, jobs=1).patterns() for d in (extended, whole)]
    assert [(p.code, p.support) for p in mined[0]] == [(p.code, p.support) for p in mined[1]]
    assert any("new" in pattern.code for pattern in mined[0])


def test_an_extension_reads_molecules_as_the_old_dataset_did(store, tmp_path, graphs):
    pytest.importorskip("rdkit")
    (tmp_path / "a.csv").write_text("code,smiles,kind\nm1,CCO,alcohol\nm2,CCN.Cl,amine\n")
    (tmp_path / "b.csv").write_text("code,smiles\nm1,CCCN.Br\n")
    options = {"labels": "plain", "largest_fragment": True, "jobs": 1}
    store.add_dataset("a", tmp_path / "a.csv", name_column="code", class_column="kind", **options)
    extended = store.add_dataset("b", tmp_path / "b.csv", extend="a", jobs=1)
    *_, added = extended.graphs()
    assert names_in(extended) == ["m1", "m2", "m1"]
    assert Counter(dict(added.nodes(data="label")).values()) == {"C": 3, "N": 1}
    assert "'kind' is not used" in extended.notes[0] and "named like old ones" in extended.notes[-1]
    with pytest.raises(GraphstoreError, match="Leave out --labels"):
        store.add_dataset("c", tmp_path / "b.csv", extend="a", labels="rich")
    with pytest.raises(GraphstoreError, match="holds molecules: import these without --extend"):
        store.add_dataset("c", graphs, extend="a")
    with pytest.raises(GraphstoreError, match="has no column 'code2'"):
        store.add_dataset("c", tmp_path / "b.csv", extend="a", name_column="code2")
    with pytest.raises(GraphstoreError, match="no dataset 'z' to extend"):
        store.add_dataset("c", tmp_path / "b.csv", extend="z")
    assert [dataset.name for dataset in store.datasets()] == ["a", "b"]


def test_an_extension_of_another_kind_is_refused_before_its_labels(store, graphs, cases):
    store.add_dataset("a", graphs, vertex_label="label")
    with pytest.raises(GraphstoreError, match=r"are RNA structures\. Dataset 'a' holds plain"):
        store.add_dataset("b", cases / "wrapped.dbn", extend="a")


@pytest.mark.parametrize("extensions", [0, 1, 2])
def test_a_warm_start_keeps_names_with_their_members(store, old, graphs, extensions):
    first = held(old, lambda i: f"group{i % 3}")
    first.name_cluster(2, "renamed", replace=True)
    dataset = old
    for step in range(extensions):  # only the last group grows, and so takes number 0
        dataset = store.add_dataset(f"new{step}", [graphs[OLD + 2 + 3 * step]], extend=dataset)
    warm = dataset.fit(warm_start=first, jobs=1)
    new = {f"g{OLD + 2 + 3 * step}": "renamed" for step in range(extensions)}
    assert cluster_names(warm) == cluster_names(first) | new
    assert warm.clusters()[0 if extensions else 2].name == "renamed"
    found = first.diff(warm)
    assert (found.ari, found.moved, found.only_in_b) == (1, [], extensions)
    assert [(row.name_a == row.name_b, row.new) for row in found.clusters] == [
        (True, new) for new in (0, 0, extensions)
    ]


def test_a_warm_start_needs_the_same_graphs_first(store, old, graphs):
    first, unrelated = old.fit(3, **QUICK), store.add_dataset("unrelated", graphs[OLD:])
    with pytest.raises(GraphstoreError, match="does not extend"):
        unrelated.fit(warm_start=first)
    with pytest.raises(GraphstoreError, match="has 3 clusters"):
        old.fit(4, warm_start=first)
    with pytest.raises(GraphstoreError, match="no graph in common"):
        first.diff(unrelated.fit(2, **QUICK))


def test_diff_matches_clusters_and_lists_the_moves(old):
    before = ["x"] * 25 + ["y"] * 20
    after = ["p"] * 18 + ["r"] * 4 + ["q"] * 23
    found = held(old, before.__getitem__).diff(held(old, after.__getitem__))
    assert found.ari == pytest.approx(adjusted_rand_score(before, after))
    assert [(c.name_a, c.name_b, c.stayed, c.left_for, c.came_from) for c in found.clusters] == [
        ("x", "p", 18, {2: 4, 0: 3}, {}),
        ("y", "q", 20, {}, {0: 3}),
        (None, "r", 0, {}, {0: 4}),
    ]
    assert [(move.name, move.cluster_a, move.cluster_b) for move in found.moved] == [
        (f"g{i}", 0, 2 if i < 22 else 0) for i in range(18, 25)
    ]


def test_old_datasets_and_runs_stay_as_they_were(store, old, graphs, tmp_path):
    first = old.fit(3, name="first", **QUICK)
    first.name_cluster(0, "kept")

    def state():
        names = query(store.path, "SELECT name FROM v_clusters WHERE run = 'first'")
        return contents(old.graphs()), old.describe(), results_of(store.path, "first"), names

    before = state()
    extended = store.add_dataset("new", graphs[OLD:], extend=old)
    part = first.subset("part", 0)
    for dataset in (extended, part):
        with (tmp_path / "more.csv").open("w", newline="") as file:
            rows = [(name, "other", -1) for name in names_in(dataset)]
            csv.writer(file).writerows([("name", "class", "dose"), *rows])
        assert dataset.annotate(tmp_path / "more.csv", replace=True).replaced
    for dataset in (old, extended):
        dataset.fit(warm_start=first, max_edges=3, jobs=1).name_cluster(0, "other", replace=True)
    part.fit(2, **QUICK)
    assert state() == before
