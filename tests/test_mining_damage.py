"""Kernels check no bounds, so a damaged tree must be refused before it leads one astray."""

import random
import shutil
import sqlite3
import zlib
from contextlib import closing, suppress

import pytest
from planted import random_graph
from running import query

import graphstore


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    path, rng = tmp_path_factory.mktemp("sound") / "s.db", random.Random(0)
    with graphstore.open(path) as store:
        dataset = store.add_dataset("graphs", [random_graph(rng, 7, 3) for _ in range(6)])
        dataset.mine(2, max_edges=3)
    return path


@pytest.fixture
def path(sound, tmp_path):
    return shutil.copy(sound, tmp_path / "s.db")


def change(path, statement, *parameters):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.create_function("crc", 3, lambda id_, a, b: zlib.crc32(a + b, id_))
        assert connection.execute(statement, parameters).rowcount


def rewrite(path, node, column, array):
    """With a checksum that fits, as a faulty program would leave it."""
    change(path, f"UPDATE node_arrays SET {column} = ? WHERE node_id = ?", array, node)
    change(path, "UPDATE node_arrays SET checksum = crc(node_id, occurrences, pointers)")


def mine_further(path):
    with graphstore.open(path) as store:
        store.dataset().mine(2, max_edges=4, jobs=1)


def largest_node(path, edges):
    return query(path, "SELECT id FROM nodes WHERE edges = ? ORDER BY -embeddings", edges)[0][0]


def test_a_changed_byte_fails_the_checksum(path):
    change(
        path, "UPDATE node_arrays SET pointers = x'0101' WHERE node_id = ?", largest_node(path, 3)
    )
    with pytest.raises(graphstore.GraphstoreError, match=r"damaged.*graphstore check"):
        mine_further(path)


@pytest.mark.parametrize(
    ("column", "array", "sign"),
    [
        ("occurrences", "05 00", "cut short"),
        ("occurrences", "01 80", "cut short"),
        ("occurrences", "01 00 00", "too long"),
        ("occurrences", "01 06", "do not fit"),
        ("occurrences", "0b" + "ff" * 10 + "7f", "do not fit"),
        ("occurrences", "00", "do not fit"),
        ("pointers", "01 00", "leads nowhere"),  # before the first graph
        ("pointers", "07" + "01" * 7, "leads nowhere"),  # past the last graph
        ("pointers", "03 f1 ff 7f", "leads nowhere"),  # past the parent's embeddings
        ("pointers", "02 0f 7f", "leads nowhere"),  # past the vertex's neighbours
    ],
)
def test_impossible_arrays(path, column, array, sign):
    rewrite(path, largest_node(path, 3), column, bytes.fromhex(array))
    with pytest.raises(graphstore.GraphstoreError, match=f"damaged: .*{sign}.*graphstore check"):
        mine_further(path)


@pytest.mark.parametrize(
    "damage",
    [
        "source = 90",
        "source = -1",
        "target = 90",
        "target = source",
        "edges = 7",
        "parent_id = 99999",
        "parent_id = id",
        "target_label = -1",
        "edge_label = 1 << 40",
        "embeddings = -900",
    ],
)
def test_impossible_nodes(path, damage):
    change(path, f"UPDATE nodes SET {damage} WHERE id = ?", largest_node(path, 2))
    with pytest.raises(graphstore.GraphstoreError, match=r"damaged: a node.*graphstore check"):
        mine_further(path)


def test_random_damage_is_refused_or_stays_within_the_graphs(sound, tmp_path):
    """Some wrong arrays are possible ones. Only `check` can tell those from the right ones."""
    rng, finished = random.Random(1), 0
    arrays = query(sound, "SELECT node_id, occurrences, pointers FROM node_arrays")
    for turn in range(20):
        path = shutil.copy(sound, tmp_path / f"{turn}.db")
        node, *both = rng.choice([row for row in arrays if row[2]])
        array = bytearray(both[turn % 2])
        array[rng.randrange(len(array))] ^= 1 << rng.randrange(8)
        rewrite(path, node, ("occurrences", "pointers")[turn % 2], bytes(array))
        with suppress(graphstore.GraphstoreError):
            mine_further(path)
            finished += 1
        assert query(path, "SELECT max(support) FROM nodes")[0][0] <= 6
    assert finished < 10
