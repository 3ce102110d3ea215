"""Known counts of patterns, and `mine` as a process that is killed or asked too much."""

import resource
import subprocess
import time
from itertools import combinations

import pytest
from exhaustive import labelled_graph
from running import COMMAND, cli_error, cli_json, query

import graphstore


def imported(path, source):
    with graphstore.open(path) as store:
        store.add_dataset("graphs", source, input_format="gspan")
    return path


def count(path, min_support, jobs=1):
    with graphstore.open(path) as store:
        store.dataset().mine(min_support, name=f"at {min_support}", jobs=jobs)
    patterns = "SELECT count(*) FROM v_patterns WHERE run = ? AND edges > 0"
    return query(path, patterns, f"at {min_support}")[0][0]


def contents(path):
    return query(
        path,
        """SELECT code, support, embeddings, occurrences, pointers
        FROM v_tree JOIN node_arrays ON node_id = pattern_id ORDER BY code""",
    )


@pytest.mark.parametrize(
    ("name", "patterns"),
    [
        ("skipped-graph-ids", 3),
        ("vertex-ids-with-gaps", 6),
        ("triangle-with-tail", 13),
        ("clique-6", 142),
        ("two-stars", 9),
        ("many-labels", 300),
    ],
)
def test_cases(tmp_path, cases, name, patterns):
    assert count(imported(tmp_path / "s.db", cases / f"{name}.gspan"), 1) == patterns


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("Chemical_340", {34: 844, 17: 3_608, 10: 22_758}),
        ("Compound_422", {42: 15_966}),
        ("mutagenicity.gz", {867: 2_138}),
        ("nci1.gz", {2055: 116}),
    ],
)
def test_published_counts(tmp_path, data, name, counts):
    """The four larger rows are checked by benchmarks/mining_speed.py."""
    path = imported(tmp_path / "s.db", data / "gspan" / name)
    assert {support: count(path, support) for support in counts} == counts


def test_counts_by_size(tmp_path, data):
    count(path := imported(tmp_path / "s.db", data / "gspan" / "Chemical_340"), 34)
    sizes = [size for (size,) in query(path, "SELECT count(*) FROM v_patterns GROUP BY edges")]
    assert sizes == [16, 23, 21, 33, 47, 77, 110, 148, 161, 140, 74, 10]


def test_one_and_two_threads_store_the_same(tmp_path, data):
    paths = [imported(tmp_path / f"{jobs}.db", data / "gspan" / "Chemical_340") for jobs in (1, 2)]
    assert count(paths[0], 17, jobs=1) == count(paths[1], 17, jobs=2)
    assert contents(paths[0]) == contents(paths[1])


@pytest.mark.slow
def test_a_killed_run_resumes(tmp_path, data):
    killed, whole = (imported(tmp_path / n, data / "gspan" / "Chemical_340") for n in "kw")
    # Saving at every chance puts the kill between two commits, however fast the machine is.
    script = """if True:
        from graphstore.analysis import stored_tree
        from graphstore.cli import main
        stored_tree._SAVE_EVERY_SECONDS = 0
        main()"""
    arguments = ["mine", killed, "--min-support", "12", "--jobs", "1"]
    with subprocess.Popen([COMMAND[0], "-c", script, *arguments]) as process:
        while process.poll() is None and query(killed, "SELECT count(*) FROM nodes")[0][0] < 300:
            time.sleep(0.002)
        process.kill()
    [(kept,)] = query(killed, "SELECT count(*) FROM nodes")
    summary = cli_json("resume", killed, "--jobs", 1)
    assert summary["patterns"] == count(whole, 12)
    assert 0 < summary["nodes_created"] == len(contents(whole)) - kept
    assert contents(killed) == contents(whole)


@pytest.mark.slow
def test_dense_graphs_are_refused_before_memory_runs_out(tmp_path):
    clique = labelled_graph("a" * 14, [(*pair, "x") for pair in combinations(range(14), 2)])
    with graphstore.open(tmp_path / "s.db") as store:
        store.add_dataset("cliques", [clique, clique])
    message = cli_error(
        *("mine", tmp_path / "s.db", "--min-support", 2, "--max-work", 10**8, "--jobs", 1),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (8 << 30, 8 << 30)),
    )
    assert "--max-edges" in message
    assert "out of memory" not in message
