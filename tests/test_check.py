"""`check` finds damage, and damage never reaches a kernel."""

import json
import random
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from forked import Command, error, output
from running import query
from small_stores import change, full_store

from graphstore import StoreError
from graphstore.analysis.resources import Resources
from graphstore.analysis.states import decode_state, encode_state
from graphstore.analysis.upkeep.checking import check_store
from graphstore.storage.database import Database
from graphstore.storage.nodes import checksum

_A_LEAF = "(SELECT max(id) FROM nodes WHERE id IN (SELECT pattern_id FROM materialized))"


@pytest.fixture
def store(tmp_path):
    return full_store(tmp_path / "study.db")


def problems_of(store):
    with closing(Database(store)) as database:
        return check_store(database, Resources(jobs=1))


def test_a_sound_store_passes_and_is_not_changed(store):
    before = store.read_bytes()
    assert output("check", store) == {"store": str(store), "ok": True, "problems": []}
    assert store.read_bytes() == before
    assert list(store.parent.iterdir()) == [store]


@pytest.mark.parametrize("column", ["occurrences", "pointers"])
def test_a_damaged_array_is_named_by_check_and_refused_by_the_miner(store, column):
    [(pattern,)] = query(store, "SELECT max(id) FROM nodes WHERE edges = 0")
    change(store, f"UPDATE node_arrays SET {column} = x'7fffffff7f' WHERE node_id = {pattern}")
    ended = Command("check", store, "--format", "json").wait()
    assert ended.returncode == 1
    assert "Restore a backup" in ended.stderr
    assert json.loads(ended.stdout)["problems"] == [
        f"Dataset 'first': the occurrences or pointers are damaged in pattern {pattern}."
    ]
    assert f"pattern {pattern} are damaged" in error("mine", store, "--min-support", 1)


def test_wrong_arrays_are_found_even_under_a_fitting_checksum(store):
    rng = random.Random(0)
    rows = query(store, "SELECT node_id, occurrences, pointers FROM node_arrays")
    chosen = sorted(rng.sample(rows, 5))
    with closing(sqlite3.connect(store)) as connection, connection:
        for id_, occurrences, pointers in chosen:
            wrong = rng.randbytes(len(occurrences))
            row = (id_, checksum(id_, wrong, pointers), wrong, pointers)
            connection.execute("REPLACE INTO node_arrays VALUES (?, ?, ?, ?)", row)
    [problem] = problems_of(store)
    assert problem.endswith(f"patterns {', '.join(str(row[0]) for row in chosen)}.")


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        ("DELETE FROM graphs WHERE id = 3", "missing rows of graphs"),
        ("DROP VIEW v_tree", "view v_tree is missing"),
        ("UPDATE graph_ranges SET packed = substr(packed, 9)", "packed graphs of range 0"),
        ("UPDATE vertices SET label = (label + 1) % 6 WHERE graph_id = 2", "packed graphs"),
        ("UPDATE edges SET target = target + 900 WHERE graph_id = 2", "unknown label or end"),
        (f"UPDATE nodes SET source = 60000 WHERE id = {_A_LEAF}", "does not extend its parent"),
        (f"UPDATE nodes SET target_label = 99 WHERE id = {_A_LEAF}", "unknown label"),
        ("UPDATE nodes SET support = support - 1 WHERE id = 1", "support differs"),
        ("DELETE FROM node_arrays WHERE node_id = 1", "has no arrays"),
        (f"DELETE FROM occurrences WHERE pattern_id = {_A_LEAF}", "v_occurrences differs"),
        ("UPDATE starts SET state = substr(state, 1, 500)", "state of start 0 is damaged"),
        ("UPDATE run_arrays SET arrays = x'00'", "the array 'typicality' is damaged"),
        ("DELETE FROM iterations WHERE iteration = 1", "iterations are incomplete"),
        ("DELETE FROM posteriors WHERE graph_id = 1", "do not cover its graphs"),
        ("UPDATE runs SET options = '{'", "cannot be read to its end"),
    ],
)
def test_each_kind_of_damage_is_named(store, damage, words):
    change(store, damage)
    assert words in " ".join(problems_of(store))


@pytest.mark.parametrize("seed", range(4))
def test_a_page_of_noise_is_found_without_a_crash(store, seed):
    rng, data = random.Random(seed), bytearray(store.read_bytes())
    start = 4096 * rng.randrange(len(data) // 4096)
    data[start : start + 4096] = rng.randbytes(4096)
    store.write_bytes(data)
    assert "damaged" in error("check", store)
    assert store.read_bytes() == data


def test_no_changed_byte_of_a_state_is_misread():
    arrays = {"patterns": np.arange(3), "theta": np.ones(900)}
    state = encode_state(arrays)
    for position in (*range(500), *range(-200, 0)):  # the rest are bytes of theta
        for flip in (0x01, 0x40, 0xFF):
            damaged = bytearray(state)
            damaged[position] ^= flip
            try:
                np.testing.assert_equal(decode_state(bytes(damaged)), arrays)
            except StoreError as refusal:
                assert "damaged" in str(refusal)
