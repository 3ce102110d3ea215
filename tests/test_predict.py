import csv
import random

import networkx as nx
import numpy as np
import pytest
from matched import holds
from planted import planted_graphs, random_graph
from running import cli, query

import graphstore
from graphstore.analysis import driving, queries
from graphstore.analysis.demo import SAMPLE
from graphstore.analysis.predicting import predict
from graphstore.analysis.presence import find_patterns, read_pattern_set
from graphstore.analysis.resources import Resources
from graphstore.analysis.train.options import TrainOptions
from graphstore.formats.options import ReadOptions
from graphstore.formats.reading import Reading
from graphstore.graphs.packed import RANGE_SIZE

QUICK = {"max_edges": 3, "starts": 2, "jobs": 1}


def predicted(store, source, run=None, save=False, jobs=1, **options):
    row = queries.find_run(store._database, run)
    return predict(store._database, row, source, ReadOptions(**options), Resources(jobs), save)


def write_csv(path, rows):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


@pytest.fixture(scope="module")
def planted():
    graphs = planted_graphs(3, 16)
    with graphstore.open(":memory:") as store:
        dataset = store.add_dataset("planted", graphs)
        dataset.fit(3, name="default", **QUICK)
        dataset.fit(3, name="paper", preset="paper", init="kmeans", **QUICK)
        options = TrainOptions(4, folds=0, max_edges=3).resolved(g.graph["class"] for g in graphs)
        driving.begin(store._database, dataset._row, "trained", "train", options, Resources(1))
        dataset.mine(2, max_edges=7, name="mined", jobs=1)
        yield store, graphs


@pytest.fixture(scope="module")
def drugs(tmp_path_factory):
    """A store made with options that no reader would guess, and the rows of its file."""
    pytest.importorskip("rdkit")
    folder = tmp_path_factory.mktemp("predict")
    with SAMPLE.with_suffix(".csv").open() as file:
        rows = [[*row, "C"] for row in list(csv.reader(file))[1:]]
    path = write_csv(folder / "drugs.csv", [["inn", "parent", "family", "smiles"], *rows])
    columns = {"name_column": "inn", "smiles_column": "parent", "class_column": "family"}
    with graphstore.open(folder / "study.db") as store:
        dataset = store.add_dataset("d", path, labels="plain", largest_fragment=True, **columns)
        dataset.fit(4, **QUICK)
        yield store, path, rows


@pytest.mark.parametrize("run", ["default", "paper", "trained"])
def test_a_runs_own_input_gets_the_runs_clusters(planted, run):
    store, graphs = planted
    for new, old in zip(predicted(store, graphs, run), store.run(run).assignments(), strict=True):
        assert (new.name, new.class_name, new.cluster) == (old.name, old.class_name, old.cluster)
        assert new.posterior == pytest.approx(old.posterior, abs=1e-9)
        assert (new.typicality, new.novel) == (pytest.approx(old.typicality), old.novel)
        assert new.predicted_class == (old.class_name if run == "trained" else None)


def test_presence_in_new_graphs_is_that_of_networkx(planted):
    store, _ = planted
    rng = random.Random(1)
    new = [random_graph(rng, 12, 4, "abcz", "xyq") for _ in range(6)]
    new += [*planted_graphs(3, 17)[-3:], nx.Graph()]
    # In no order, one of them twice, and most without their ancestors.
    patterns = rng.choices(store.run("mined").patterns(limit=1500), k=70) * 2
    read = [record.graph for record in Reading(new, ReadOptions())]
    ids = [pattern.pattern_id for pattern in patterns]
    stored = read_pattern_set(store._database, store.dataset()._row, ids)
    matrix = find_patterns(stored, read, Resources(1))
    truth = [[holds(g, p.to_networkx()) for p in patterns[:70]] * 2 for g in new]
    assert np.sum(truth) > 50
    assert matrix.toarray().tolist() == truth


@pytest.mark.parametrize("jobs", [1, 2])
def test_inputs_of_several_ranges_keep_their_order(planted, tmp_path, jobs):
    store, graphs = planted
    texts = [
        "t # 0\n"
        + "".join(f"v {v} {g.nodes[v]['label']}\n" for v in range(7))
        + "".join(f"e {a} {b} {x}\n" for a, b, x in g.subgraph(range(7)).edges(data="label"))
        for g in graphs[:3]
    ]
    repeats = RANGE_SIZE // 3 + 2
    (tmp_path / "motifs.gspan").write_text("".join(texts) * repeats)
    rows = predicted(store, tmp_path / "motifs.gspan", "default", jobs=jobs)
    clusters = [a.cluster for a in store.run("default").assignments(limit=3)]
    assert [row.cluster for row in rows] == clusters * repeats
    # As in an import, an id that all the graphs share does not name them.
    assert [row.name for row in rows] == [str(row + 1) for row in range(3 * repeats)]


def test_unseen_labels_and_empty_graphs_are_placed_as_novel(planted):
    strange = random_graph(random.Random(0), 9, 2, "pq", "r")
    rows = predicted(planted[0], [strange, nx.Graph()], "default")
    assert [row.novel for row in rows] == [True, True]
    assert rows[0].posterior == rows[1].posterior


def test_molecules_are_labelled_as_the_dataset_was(drugs, tmp_path):
    store, path, rows = drugs
    own = [(a.name, a.class_name, a.cluster) for a in store.run().assignments()]
    assert [(p.name, p.class_name, p.cluster) for p in predicted(store, path)] == own
    salts = [f"{smiles}.OS(=O)(=O)O" for _, smiles, *_ in rows]
    (tmp_path / "salts.smi").write_text("\n".join(salts))
    other = write_csv(tmp_path / "salts.csv", [["SMILES"], *zip(salts)])
    expected = [pytest.approx(a.typicality) for a in store.run().assignments()]
    for source in (tmp_path / "salts.smi", other):
        placed = predicted(store, source)
        assert [p.cluster for p in placed] == [cluster for *_, cluster in own]
        assert [p.typicality for p in placed] == expected


def test_another_kind_of_graph_or_run_is_refused(planted, drugs, cases):
    with pytest.raises(graphstore.InputError, match="from molecules, but these are RNA"):
        predicted(drugs[0], cases / "wrapped.dbn")
    with pytest.raises(graphstore.InputError, match="from plain graphs, but these are molecules"):
        predicted(planted[0], SAMPLE.with_suffix(".csv"), "default")
    with pytest.raises(graphstore.OptionError, match="has no clusters"):
        predicted(planted[0], planted[1], "mined")


def test_a_file_that_breaks_at_its_end_saves_nothing(planted, tmp_path):
    store, _ = planted
    (tmp_path / "cut.gspan").write_text("t # 1\nv 0 a\n" * (RANGE_SIZE + 1) + "e 0 9 x\n")
    with pytest.raises(graphstore.InputError, match="vertex 9"):
        predicted(store, tmp_path / "cut.gspan", "default", save=True)
    with store._database.reading() as connection:
        assert not connection.exec_driver_sql("SELECT * FROM v_predictions").all()


def test_the_command_reports_skips_and_saves_each_row_once(drugs, tmp_path):
    store, _, rows = drugs
    path = tmp_path / "new.smi"
    path.write_text(f"{rows[0][1]} =cmd\nC(C)(C)(C)(C)C broken\n[Xe] xenon\n")
    nodes = query(store.path, "SELECT count(*) FROM v_tree")
    with pytest.warns(graphstore.GraphstoreWarning, match="row 2"):
        predicted(store, path, save=True)
    process = cli("predict", store.path, path, "--save", "--format", "csv", "--jobs", 1)
    assert "Skipped 1 molecule" in process.stderr
    printed = list(csv.DictReader(process.stdout.splitlines()))
    assert [(row["name"], row["novel"]) for row in printed] == [("'=cmd", "0"), ("xenon", "1")]
    saved = query(store.path, "SELECT name, cluster, source_row FROM v_predictions")
    assert saved == [
        ("=cmd", int(printed[0]["cluster"]), 1),
        ("xenon", int(printed[1]["cluster"]), 3),
    ]
    assert query(store.path, "SELECT count(*) FROM v_tree") == nodes
    with pytest.raises(graphstore.InputError, match="line 2"):
        predicted(store, path, strict=True)


def test_resume_keeps_saved_predictions_and_warns_of_them(planted, recwarn):
    graphs = planted[1]
    with graphstore.open(":memory:") as store:
        run = store.add_dataset("d", graphs).fit(3, max_iterations=1, **QUICK)
        run.predict(graphs[:2], save=True, jobs=1)
        saved = store.sql("SELECT * FROM v_predictions").rows
        run.resume(jobs=1)
        assert not any("v_predictions" in str(warning.message) for warning in recwarn)
        with pytest.warns(graphstore.GraphstoreWarning, match="2 in v_predictions"):
            run.resume(max_iterations=50, jobs=1)
        assert store.sql("SELECT * FROM v_predictions").rows == saved
