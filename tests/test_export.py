import gzip
import json
import os

import networkx as nx
import numpy as np
import pytest
from matched import holds, same_label
from planted import planted_graphs
from running import cli, cli_error, query
from scipy import io, sparse

import graphstore
from graphstore.analysis import exporting, queries
from graphstore.analysis.demo import SAMPLE

UNUSUAL = [
    "[2H]C([2H])([2H])O", "C[N+](C)(C)C.[Cl-]", "c1cc[nH]c1", "c1ccccc1-c1ccccc1", "[H][H]",
    "C1CC1C1CC1", "N#Cc1ccncc1", "C[Se]C", "O=[N+]([O-])c1ccco1", "*CC", "C12C3C4C1C5C2C3C45",
]  # fmt: skip


def export(store, path, what=None, output_format=None, run=None, **choice):
    target = exporting.target_for(store._database, path, what, output_format)
    row = queries.find_run(store._database, run)
    return exporting.export_run(store._database, row, target, exporting.Choice(**choice))


def same_graph(one, other):
    return nx.is_isomorphic(one, other, same_label, same_label)


def imported(path):
    with graphstore.open(":memory:") as store:
        return list(store.add_dataset("again", path).graphs())


def read_mtx(path):
    return io.mmread(path, spmatrix=False)


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture(scope="module")
def graphs():
    return planted_graphs(3, 10)


@pytest.fixture(scope="module")
def store(tmp_path_factory, graphs):
    with graphstore.open(tmp_path_factory.mktemp("export") / "study.db") as opened:
        opened.add_dataset("other", planted_graphs(1, 5))
        dataset = opened.add_dataset("planted", graphs)
        dataset.mine(8, name="mined", jobs=1)
        dataset.fit(3, max_edges=4, starts=2, jobs=1)
        yield opened


def test_the_same_graphs_in_any_format_give_the_same_patterns(store, tmp_path):
    expected = {pattern.code: pattern.support for pattern in store.run("mined").patterns()}
    assert len(expected) > 100
    with graphstore.open(":memory:") as other:
        for name in ("a.gspan", "a.graphml", "a.jsonl.gz"):
            assert export(store, tmp_path / name).graphs == 30
            run = other.add_dataset(name, tmp_path / name).mine(8, jobs=1)
            assert {pattern.code: pattern.support for pattern in run.patterns()} == expected


def test_molecules_give_the_same_patterns_as_smiles_sdf_and_gspan(tmp_path):
    chem = pytest.importorskip("rdkit.Chem")
    with graphstore.open(":memory:") as store:
        first = store.add_dataset("csv", SAMPLE.with_suffix(".csv")).mine(12, max_edges=6)
        export(store, tmp_path / "a.smi")
        export(store, tmp_path / "a.gspan")
        with chem.SDWriter(str(tmp_path / "a.sdf")) as writer:
            for molecule in chem.SmilesMolSupplier(str(tmp_path / "a.smi"), "\t"):
                writer.write(molecule)
        expected = {pattern.code: pattern.support for pattern in first.patterns()}
        for name in ("a.smi", "a.sdf", "a.gspan"):
            run = store.add_dataset(name, tmp_path / name).mine(12, max_edges=6, jobs=1)
            assert {pattern.code: pattern.support for pattern in run.patterns()} == expected


def test_a_clusters_graphs_come_back_as_they_went(store, graphs, tmp_path):
    export(store, tmp_path / "members.graphml", cluster=1)
    members = [g for g, a in zip(graphs, store.run().assignments(), strict=True) if a.cluster == 1]
    for new, old in zip(imported(tmp_path / "members.graphml"), members, strict=True):
        assert same_graph(new, old)
        assert new.graph.items() >= old.graph.items()


@pytest.mark.parametrize("name", ["p.gspan", "p.graphml", "p.jsonl"])
@pytest.mark.parametrize("choice", [{"limit": 25}, {"cluster": 2}, {"closed": True, "limit": 9}])
def test_patterns_are_written_as_they_are_listed(store, tmp_path, name, choice):
    listed = store.run().patterns(**choice)
    assert export(store, tmp_path / name, "patterns", **choice).patterns == len(listed) > 0
    for graph, pattern in zip(imported(tmp_path / name), listed, strict=True):
        assert same_graph(graph, pattern.to_networkx())
        assert graph.graph["name"] == str(pattern.pattern_id)
        assert graph.graph["support"] == pattern.support
        assert name == "p.gspan" or graph.graph["code"] == pattern.code


@pytest.mark.parametrize("labels", ["plain", "rich"])
@pytest.mark.slow
def test_smarts_match_exactly_the_molecules_that_the_store_lists(tmp_path, labels):
    chem = pytest.importorskip("rdkit.Chem")
    rows = SAMPLE.with_suffix(".csv").read_text().splitlines()[1::3]
    smiles = [row.split(",")[1] for row in rows] + UNUSUAL
    (tmp_path / "in.smi").write_text("\n".join(smiles))
    molecules = list(map(chem.MolFromSmiles, smiles))
    with graphstore.open(":memory:") as store:
        store.add_dataset("d", tmp_path / "in.smi", labels=labels).mine(1, max_edges=3, jobs=1)
        export(store, tmp_path / "small.smarts")
        store.dataset().mine(5, max_edges=6, jobs=1)
        export(store, tmp_path / "large.smarts")
        lines = (tmp_path / "small.smarts").read_text().splitlines()
        lines += (tmp_path / "large.smarts").read_text().splitlines()[::5]
        assert len(lines) > 200
        for line in lines:
            smarts, id_, support = line.split("\t")
            wanted = chem.MolFromSmarts(smarts)
            found = [i for i, mol in enumerate(molecules, 1) if mol.HasSubstructMatch(wanted)]
            assert found == store.pattern(int(id_)).graph_ids(), smarts
            assert len(found) == int(support)


@pytest.mark.parametrize(
    ("name", "load", "cluster"),
    [("m.mtx", read_mtx, None), ("m.mtx.gz", read_mtx, 1), ("m.npz", sparse.load_npz, 2)],
)
def test_the_matrix_says_what_networkx_finds(store, graphs, tmp_path, name, load, cluster):
    export(store, tmp_path / name, cluster=cluster, limit=12)
    rows, columns = (lines_of(tmp_path / f"{name}.{side}.jsonl") for side in ("rows", "columns"))
    members, patterns = store.run().assignments(cluster), store.run().patterns(limit=12)
    assert rows == [{"graph_id": a.graph_id, "name": a.name} for a in members]
    assert columns == [{"pattern_id": p.pattern_id, "code": p.code} for p in patterns]
    by_name = {graph.graph["name"]: graph for graph in graphs}
    truth = [[holds(by_name[a.name], p.to_networkx()) for p in patterns] for a in members]
    assert np.array_equal(load(tmp_path / name).toarray(), truth)


def test_a_run_without_patterns_gives_empty_files(tmp_path):
    with graphstore.open(":memory:") as store:
        graphs = [nx.Graph(), nx.path_graph(2)]
        store.add_dataset("d", graphs).mine(2, jobs=1)
        assert export(store, tmp_path / "p.gspan", "patterns").patterns == 0
        export(store, tmp_path / "m.npz")
        export(store, tmp_path / "m.mtx")
    assert sparse.load_npz(tmp_path / "m.npz").shape == read_mtx(tmp_path / "m.mtx").shape == (2, 0)


def test_no_store_is_overwritten(store, tmp_path):
    (tmp_path / "soft.gspan").symlink_to(store.path)
    os.link(store.path, tmp_path / "hard.gspan")
    graphstore.open(tmp_path / "another.db").close()
    for path in (store.path, f"{store.path}-wal", *tmp_path.iterdir()):
        with pytest.raises(graphstore.OptionError, match="is a store"):
            export(store, path, output_format="gspan")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.smarts", {}, "are for molecules"),
        ("a.smi", {}, "Only whole molecules"),
        ("a.xls", {}, "No format is named"),
        ("a.mtx", {"what": "graphs"}, "cannot hold graphs"),
        ("a.gspan", {"what": "all"}, "Unknown --what"),
        ("a.gspan", {"limit": 3}, "choose patterns"),
        ("a.gspan", {"cluster": 3}, "no cluster 3"),
        ("a.gspan", {"cluster": 0, "run": "mined"}, "has no clusters"),
    ],
)
def test_a_refusal_leaves_the_old_file(store, tmp_path, name, options, message):
    (tmp_path / name).write_text("old")
    with pytest.raises(graphstore.GraphstoreError, match=message):
        export(store, tmp_path / name, **options)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.slow
def test_the_commands_export_and_mine(cases, tmp_path):
    path = tmp_path / "study.db"
    with graphstore.open(path) as store:
        store.add_dataset("d", cases / "triangle-with-tail.gspan")
    assert "1 graph " in cli("export", path, "--output", tmp_path / "graphs.jsonl").stderr
    assert len(lines_of(tmp_path / "graphs.jsonl")) == 1
    assert "Cannot write" in cli_error("mine", path, "--output", tmp_path / "no" / "p.gspan")
    assert query(path, "SELECT * FROM v_runs") == []
    cli("mine", path, "--min-support", 1, "--output", tmp_path / "p.out.gz", "--jobs", 1)
    patterns = gzip.decompress((tmp_path / "p.out.gz").read_bytes()).decode().split("t # ")
    assert sum("\ne " in pattern for pattern in patterns) == 13
