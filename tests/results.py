"""What must be equal between two runs with the same input and options."""

import pytest
from running import query

_RESULTS = {
    "v_runs": "status, converged, clusters, objective, active_patterns, winning_start",
    "v_iterations": "start, iteration, init, objective, active_patterns",
    "v_clusters": "cluster, size, cohesion, core",
    "v_cluster_patterns": "cluster, rank, code",
    "v_assignments": "name, cluster, posterior, typicality",
    "v_patterns": "code, support, score, weight",
}


def results_of(store, run):
    return {
        view: query(store, f"SELECT {columns} FROM {view} WHERE run = ? ORDER BY {columns}", run)
        for view, columns in _RESULTS.items()
    }


def assert_same_results(first, second):
    assert first["v_patterns"]
    for view, rows in first.items():
        assert len(rows) == len(second[view]), view
        for row, other in zip(rows, second[view], strict=True):
            assert row == other or row == pytest.approx(other, rel=1e-9, abs=1e-9), view
