import csv
import io
import re
import subprocess
import sys
import xml.etree.ElementTree as ET

import networkx as nx
import numpy as np
import pytest
from matched import all_matches
from planted import planted_graphs
from running import cli, cli_json, query

import graphstore
from graphstore.analysis import driving, queries
from graphstore.analysis.explaining import explain
from graphstore.analysis.resources import Resources
from graphstore.analysis.train.options import TrainOptions
from graphstore.graphs.packed import RANGE_SIZE
from graphstore.mining.decoding import contain

HOSTILE = '=<b>"a"&\x1b[31m'
RUNS = ["default", "paper", "trained"]


@pytest.fixture(scope="module")
def graphs():
    made = [nx.relabel_nodes(g, lambda v: f"v{7 * v + 3}") for g in planted_graphs(3, 16)]
    for graph in made:
        for vertex in graph.nodes.values():
            vertex["label"] = HOSTILE + vertex["label"]
    made[0].graph["name"] = HOSTILE
    return made


@pytest.fixture(scope="module")
def store(tmp_path_factory, graphs):
    with graphstore.open(tmp_path_factory.mktemp("explain") / "study.db") as opened:
        # A first dataset, so that ids and positions differ.
        opened.add_dataset("other", planted_graphs(1, 5))
        dataset = opened.add_dataset("planted", graphs)
        dataset.fit(3, name="paper", preset="paper", init="kmeans", max_edges=3, starts=2, jobs=1)
        options = TrainOptions(3, folds=0, max_edges=2).resolved(g.graph["class"] for g in graphs)
        driving.begin(opened._database, dataset._row, "trained", "train", options, Resources(1))
        dataset.fit(1, name="single", max_edges=1, starts=1, jobs=1)
        dataset.fit(3, name="default", max_edges=6, starts=2, jobs=1)
        yield opened


def explained(store, run, graph, **options):
    return explain(store._database, queries.find_run(store._database, run), graph, **options)


@pytest.mark.parametrize("run", RUNS)
def test_terms_add_up_to_the_log_odds_of_the_run(store, run):
    posteriors = store.run(run).posteriors()
    for row, assignment in list(enumerate(store.run(run).assignments()))[::5]:
        why = explained(store, run, assignment.graph_id, limit=4)
        second, first = np.argsort(posteriors[row])[-2:]
        assert (why.cluster, why.runner_up) == (assignment.cluster, second)
        assert why.posterior == pytest.approx(assignment.posterior)
        odds = np.log(posteriors[row, first]) - np.log(posteriors[row, second])
        listed = sum(reason.contribution for reason in why.contributions)
        assert listed + why.rest + why.prior == pytest.approx(odds, abs=1e-6)
        assert why.log_odds == pytest.approx(odds, abs=1e-6)


def test_a_term_is_the_weighted_log_ratio_of_two_bernoulli_models(store):
    why = explained(store, "default", "g4", limit=None)
    assert (why.rest, why.rest_patterns) == (0, 0)
    assert {reason.present for reason in why.contributions} == {True, False}
    sizes = [abs(reason.contribution) for reason in why.contributions]
    assert sizes == sorted(sizes, reverse=True)
    sql = "SELECT cluster, theta, theta0, weight FROM v_parameters WHERE run = ? AND pattern_id = ?"
    for reason in why.contributions[::7]:
        rows = query(store.path, sql, "default", reason.pattern_id)
        thetas, (*_, baseline, weight) = {row[0]: row[1] for row in rows}, rows[0]
        p = 1 / (1 + np.exp([-thetas.get(k, baseline) for k in (why.cluster, why.runner_up)]))
        own, other = np.log(p if reason.present else 1 - p)
        assert reason.contribution == pytest.approx(weight * (own - other))


@pytest.mark.parametrize("run", RUNS)
def test_matches_and_absences_are_true_by_networkx(store, graphs, run):
    members = {a.graph_id: a.cluster for a in store.run(run).assignments()}
    for graph in graphs[1:7]:
        why = explained(store, run, graph.graph["name"])
        assert why.contributions
        assert why.shared or run != "default"
        for reason in why.contributions + why.shared:
            pattern = store.pattern(reason.pattern_id)
            truth = all_matches(pattern.to_networkx(), graph)
            assert reason.match in truth if reason.present else (not truth and not reason.match)
            inside = [members[id_] for id_ in pattern.graph_ids()].count(why.cluster)
            assert reason.frequency_cluster == inside / list(members.values()).count(why.cluster)


def test_another_cluster_can_be_the_rival(store):
    usual = explained(store, "default", "g1")
    third = 3 - usual.cluster - usual.runner_up
    assert explained(store, "default", "g1", against=third).log_odds > usual.log_odds
    with pytest.raises(graphstore.OptionError, match="another one"):
        explained(store, "default", "g1", against=usual.cluster)
    with pytest.raises(graphstore.NotFoundError, match="no cluster 3"):
        explained(store, "default", "g1", against=3)


def test_what_cannot_be_explained_is_refused(store):
    with pytest.raises(graphstore.OptionError, match="one cluster"):
        explained(store, "single", "g1")
    with pytest.raises(graphstore.NotFoundError, match="no graph"):
        explained(store, "default", "id:1")


def test_every_format_keeps_hostile_text_as_text(store, tmp_path):
    why = cli_json("explain", store.path, HOSTILE)
    assert why["name"] == HOSTILE
    assert all("<b>" in reason["text"] for reason in why["contributions"])
    table = cli("explain", store.path, HOSTILE, "--output", tmp_path / "why.svg").stdout
    assert "\x1b" not in table
    assert f"{why['log_odds']:.3f}  total" in table
    rows = list(
        csv.DictReader(io.StringIO(cli("explain", store.path, HOSTILE, "--format", "csv").stdout))
    )
    assert sum(float(row["contribution"]) for row in rows) == pytest.approx(why["log_odds"])
    assert rows[0]["name"] == "'" + HOSTILE
    picture = ET.parse(tmp_path / "why.svg").getroot()
    assert not picture.findall(".//{*}b")
    assert '=<b>"a"&' in picture.find("{*}title").text
    assert len(picture.findall(".//{*}svg")) == len(why["contributions"] + why["shared"])


def test_the_table_names_a_match_in_the_order_of_the_text(store, graphs):
    lines = cli("explain", store.path, "g1", "--limit", 30).stdout.splitlines()
    rows = [line for line in lines if " has " in line and line.count("<b>") > 2]
    assert rows
    for row in rows:
        labels = [graphs[1].nodes[vertex]["label"] for vertex in re.findall(r" (v\d+)", row)]
        assert [HOSTILE + end for end in re.findall(r"31m(\w+)", row)] == labels


@pytest.mark.parametrize("run", ["default", "trained"])
def test_explain_loads_no_heavy_package(store, run):
    script = """
import sys
from graphstore.cli import app
app(sys.argv[1:], standalone_mode=False)
assert not {"numba", "scipy", "sklearn", "networkx"} & set(sys.modules)"""
    command = [sys.executable, "-c", script, "explain", store.path, "g1", "--run", run]
    process = subprocess.run(command, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    assert "total" in process.stdout


def test_one_graph_is_looked_up_in_stored_occurrences():
    def varint(value):
        return bytes([value] if value < 128 else [value & 127 | 128, value >> 7])

    def stored(row):
        pieces = (np.diff(np.flatnonzero(part), prepend=-1) - 1 for part in np.split(row, 3))
        return b"".join(varint(len(p)) + p for p in (b"".join(map(varint, g)) for g in pieces))

    rng = np.random.default_rng(0)
    shares = np.repeat([0, 0.0002, 0.005, 0.02, 0.5, 1], 3)
    truth = rng.random((len(shares), 3 * RANGE_SIZE)) < shares[:, None]
    arrays = list(map(stored, truth))
    for position in [0, RANGE_SIZE - 1, RANGE_SIZE, *np.flatnonzero(truth[3:9].any(0)).tolist()]:
        assert contain(arrays, position).tolist() == truth[:, position].tolist()
        assert contain(arrays[:1], position).tolist() == [False]
