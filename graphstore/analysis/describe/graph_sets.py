"""The graphs that describing works on: a dataset range by range, and samples of its clusters."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from graphstore.graphs.graph import Graph
from graphstore.graphs.packed import RANGE_SIZE, PackedGraphs, pack
from graphstore.storage import datasets
from graphstore.storage.database import Database
from graphstore.storage.datasets import DatasetRow

Result = TypeVar("Result")

SAMPLE_PER_CLUSTER = 500
_LEAST_PER_CLUSTER = 128
_SAMPLE_IN_ALL = 20_000
_RANGES_KEPT = 32


class Texts(NamedTuple):
    """The labels that the numbers of packed graphs stand for."""

    vertex: Sequence[str]
    edge: Sequence[str]


class Sample(NamedTuple):
    """Some members of each cluster, by cluster and then in a random order."""

    graphs: PackedGraphs
    positions: np.ndarray  # in the dataset
    start: np.ndarray  # cluster l has the rows from start[l] to start[l + 1]

    @property
    def clusters(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.start) - 1), np.diff(self.start))

    def rows_by_cluster(self) -> list[np.ndarray]:
        return [np.arange(first, end) for first, end in pairwise(self.start)]


class StoredGraphs:
    """A dataset's graphs with their labels by rank, as the tree has them."""

    def __init__(self, database: Database, dataset: DatasetRow, threads: int) -> None:
        self._database, self._dataset, self._threads = database, dataset, threads
        self._kept: dict[int, PackedGraphs] = {}
        with database.reading() as connection:
            self._vertex, self._edge = datasets.read_labels(connection, dataset)
        self.texts = Texts(self._vertex.texts, self._edge.texts)

    def on_each(self, function: Callable[[PackedGraphs, slice], Result]) -> Iterator[Result]:
        """Apply a function to each range and its positions, with few ranges in memory."""
        ranges = range(self._dataset.ranges)
        with ThreadPoolExecutor(self._threads) as pool:
            for first in ranges[::_RANGES_KEPT]:
                futures = [
                    pool.submit(
                        function, self._read(i), slice(i * RANGE_SIZE, (i + 1) * RANGE_SIZE)
                    )
                    for i in ranges[first : first + _RANGES_KEPT]
                ]
                yield from (future.result() for future in futures)

    def sample(self, members: np.ndarray, clusters: int) -> Sample:
        most = min(SAMPLE_PER_CLUSTER, max(_LEAST_PER_CLUSTER, _SAMPLE_IN_ALL // clusters))
        order = shuffled(len(members))
        order = order[np.argsort(members[order], kind="stable")]
        sizes = np.bincount(members, minlength=clusters)
        taken = np.minimum(sizes, most)
        positions = order[ranges_of(starts_of(sizes)[:-1], taken)]
        chosen = np.zeros(len(members), bool)
        chosen[positions] = True
        parts = self.on_each(lambda graphs, part: take(graphs, np.flatnonzero(chosen[part])))
        graphs = take(_joined(list(parts)), np.argsort(np.argsort(positions)))
        return Sample(graphs, positions, starts_of(taken))

    def _read(self, index: int) -> PackedGraphs:
        if index in self._kept:
            return self._kept[index]
        with self._database.reading() as connection:
            graphs = datasets.read_range(connection, self._dataset, index)
        graphs = graphs.relabelled(self._vertex.ranks, self._edge.ranks)
        if index < _RANGES_KEPT:
            self._kept[index] = graphs
        return graphs


def shuffled(count: int) -> np.ndarray:
    """Always the same order, so that a description follows from the clusters alone."""
    return np.random.default_rng(0).permutation(count)


def packed_with_texts(graphs: Sequence[Graph]) -> tuple[PackedGraphs, Texts]:
    vertex: dict[str, int] = {}
    edge: dict[str, int] = {}
    packed = pack(
        graphs,
        lambda label: vertex.setdefault(label, len(vertex)),
        lambda label: edge.setdefault(label, len(edge)),
    )
    return packed, Texts(list(vertex), list(edge))


def take(graphs: PackedGraphs, rows: np.ndarray) -> PackedGraphs:
    vertices = graphs.vertex_start[rows + 1] - graphs.vertex_start[rows]
    edges = graphs.edge_start[rows + 1] - graphs.edge_start[rows]
    edge_rows = ranges_of(graphs.edge_start[rows], edges)
    return PackedGraphs(
        starts_of(vertices),
        graphs.vertex_labels[ranges_of(graphs.vertex_start[rows], vertices)],
        starts_of(edges),
        graphs.edge_sources[edge_rows],
        graphs.edge_targets[edge_rows],
        graphs.edge_labels[edge_rows],
    )


def starts_of(lengths: np.ndarray | Sequence[int]) -> np.ndarray:
    """Where each of some consecutive runs starts, and then where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)


def ranges_of(firsts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The ranges with these beginnings and lengths, one after another."""
    starts = starts_of(lengths)
    return np.repeat(firsts - starts[:-1], lengths) + np.arange(starts[-1])


def _joined(parts: list[PackedGraphs]) -> PackedGraphs:
    return PackedGraphs(
        *(
            starts_of(np.concatenate([np.diff(array) for array in arrays]))
            if field.endswith("_start")
            else np.concatenate(arrays)
            for field, *arrays in zip(PackedGraphs._fields, *parts, strict=True)
        )
    )
