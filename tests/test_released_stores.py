"""The promise of the format: a store from any release opens, reads the same, and resumes.

tests/stores/make_store.py writes the stores. No figure is asked of a resumed fit, which another
platform or a better method may move: it must keep its iterations, and find the planted groups.
"""

import gzip
import json
from pathlib import Path

import pytest
from running import query
from small_stores import digest_of, outcome_of

import graphstore
from graphstore.storage.versions import REVISIONS

_STORES = Path(__file__).parent / "stores"


@pytest.fixture(params=REVISIONS)
def released(request, tmp_path):
    """The store, upgraded if need be, and what it must hold."""
    stem, path = _STORES / f"format-{request.param}", tmp_path / "study.db"
    path.write_bytes(gzip.decompress(stem.with_suffix(".db.gz").read_bytes()))
    graphstore.upgrade(path)
    with graphstore.open(path) as store:
        yield store, json.loads(stem.with_suffix(".json").read_text())


def test_it_is_sound_and_its_views_read_as_they_did(released):
    store, expected = released
    assert store.check() == []
    assert {run.name: run.status for run in store.runs()} == expected["statuses"]
    for view, then in expected["views"].items():
        assert digest_of(store.path, view, then["columns"]) == then["digest"], view


@pytest.mark.parametrize("name", ["fit", "train", "drugs"])
def test_its_models_place_their_graphs_as_they_did(released, name):
    run = released[0].run(name)
    predicted = run.predict(list(run.dataset.graphs()))
    for now, then in zip(predicted, run.assignments(), strict=True):
        assert (now.cluster, now.posterior) == (then.cluster, pytest.approx(then.posterior))


def test_its_interrupted_runs_go_on_from_where_they_stood(released):
    store, expected = released
    steps = set(query(store.path, "SELECT run, start, iteration, seconds FROM v_iterations"))
    assert {run for run, *_ in steps} >= {"killed-fit", "killed-train"}
    for name, outcome in expected["resumed"].items():
        assert store.run(name).status == "interrupted"
        assert store.run(name).resume().status == "finished"
        assert outcome_of(store.path, name) == outcome
    assert steps < set(query(store.path, "SELECT run, start, iteration, seconds FROM v_iterations"))
    assert store.check() == []


def test_it_has_the_schema_that_a_new_store_gets(released, tmp_path):
    graphstore.open(tmp_path / "new.db").close()
    columns = """SELECT m.name, c.name, c.type
        FROM sqlite_schema AS m, pragma_table_info(m.name) AS c
        WHERE m.type = 'table' ORDER BY 1, 2"""
    advice = "A change of the schema needs a migration of its own."
    assert query(released[0].path, columns) == query(tmp_path / "new.db", columns), advice
