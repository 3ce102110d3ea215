"""Finding cores: greedy growth on a sample of the members, then a count on all of them."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from graphstore.analysis.describe import matching
from graphstore.analysis.describe.graph_sets import (
    Texts,
    starts_of,
    take,
)
from graphstore.analysis.describe.matching import Growth, Links, Patterns, links_of
from graphstore.graphs.code import CodeStep, code_graph
from graphstore.graphs.core import Core, without_hydrogens
from graphstore.graphs.graph import Graph, Kind
from graphstore.graphs.notation import atom_of
from graphstore.graphs.packed import PackedGraphs
from graphstore.graphs.traversal import neighbours_of, on_cycles

SHARED_PERCENT = 80
MAX_EDGES = 250
_SAMPLE = 128
_SAMPLED_PERCENT = 84  # asked of a sample: one standard error more
_REFERENCES = 12
_NEARLY_AS_LARGE = 0.8
# Work is counted in neighbours looked at.
_WORK_PER_CORE = 4_000_000
_WORK_PER_TRIAL = 5_000
_WORK_PER_COUNT = 200_000


class Counts(NamedTuple):
    """What one range of graphs says of the beginnings of each cluster's pattern."""

    depths: np.ndarray  # for each graph, the steps that it holds
    known: np.ndarray  # for each cluster, the steps up to which those depths are exact


class CoreSearch:
    """The cores of several clusters of one dataset."""

    def __init__(self, texts: Texts, kind: Kind, rich: bool) -> None:
        self._rich, self._coarse = rich, rich and kind == "molecule"
        labels = [*map(without_hydrogens, texts.vertex)] if self._coarse else texts.vertex
        self._texts = Texts(sorted(set(labels)), texts.edge)
        number_of = {label: number for number, label in enumerate(self._texts.vertex)}
        self._numbers = np.array([number_of[label] for label in labels], np.int32)

    def grow(
        self, graphs: PackedGraphs, rows: Sequence[np.ndarray], sizes: Iterable[int]
    ) -> Patterns:
        """A pattern for each cluster, from its size and some of its members in a random order."""
        found = []
        for members, size in zip(rows, sizes, strict=True):
            count = size if size == len(members) <= 2 * _SAMPLE else min(len(members), _SAMPLE)
            needed = _share_of(count, SHARED_PERCENT if count == size else _SAMPLED_PERCENT)
            found.append(self._best(_grown(self._links(take(graphs, members[:count])), needed)))
        return Patterns(starts_of([len(steps) for steps in found]), np.concatenate(found))

    def count(self, patterns: Patterns, graphs: PackedGraphs, members: np.ndarray) -> Counts:
        counts = Counts(np.empty(len(members), np.int32), np.diff(patterns.start))
        matching.match_beginnings(
            self._links(graphs),
            patterns,
            members,
            _WORK_PER_COUNT,
            matching.new_state(patterns),
            counts.known,
            counts.depths,
        )
        return counts

    def cores(
        self, patterns: Patterns, counts: Sequence[Counts], members: np.ndarray
    ) -> list[tuple[Core, float] | None]:
        """The longest beginning of each pattern that enough members hold, and their share."""
        depths = np.concatenate([part.depths for part in counts])
        known = np.min([part.known for part in counts], axis=0)
        bounds = starts_of(np.bincount(members, minlength=len(known)))[1:-1]
        cores: list[tuple[Core, float] | None] = []
        for cluster, held in enumerate(np.split(depths[np.lexsort((-depths, members))], bounds)):
            needed = _share_of(len(held), SHARED_PERCENT)
            length = min(held[needed - 1], known[cluster]) if needed else 0
            steps = patterns.steps[patterns.start[cluster] :][:length]
            cores.append((self._core(steps), float(np.mean(held >= length))) if length else None)
        return cores

    def _best(self, grown: Iterable[np.ndarray]) -> np.ndarray:
        """The largest. A scaffold's whole rings say more than slightly larger pieces of rings."""
        distinct = list({steps.tobytes(): steps for steps in grown}.values())
        largest = max(distinct, key=len, default=np.empty((0, 4), np.int32))
        if not self._coarse or not len(largest):
            return largest
        rivals = (steps for steps in distinct if len(steps) >= _NEARLY_AS_LARGE * len(largest))
        return max(rivals, key=lambda steps: (len(steps) - self._cut_atoms(steps), len(steps)))

    def _cut_atoms(self, steps: np.ndarray) -> int:
        """How many ring atoms are there without a whole ring."""
        core = self._core(steps)
        return sum(core.in_ring or ()) - len(on_cycles(neighbours_of(core.graph)))

    def _links(self, graphs: PackedGraphs) -> Links:
        return links_of(graphs._replace(vertex_labels=self._numbers[graphs.vertex_labels]))

    def _core(self, steps: np.ndarray) -> Core:
        vertex, edge = self._texts
        code = [
            CodeStep(source, target, edge[edge_label] if source != target else "", vertex[label])
            for source, target, edge_label, label in steps.tolist()
        ]
        graph = code_graph(code)
        if not self._coarse:
            return Core(graph, self._rich)
        elements, _, in_ring = zip(*(atom_of(v, True) for v in graph.vertex_labels), strict=True)
        return Core(Graph(list(elements), graph.edges), False, in_ring)


def _share_of(count: int, percent: int) -> int:
    return math.ceil(count * percent / 100)


def _grown(links: Links, needed: int) -> Iterator[np.ndarray]:
    """Most graphs hold the core, so it is a subgraph of most: grow it inside a few of them.

    In each, growth starts again from the vertices that it has not reached, rarest label first.
    """
    growth = _new_growth(links)
    commonness = np.bincount(links.labels)[links.labels]
    references = np.flatnonzero(np.diff(links.vertex_start))[:_REFERENCES]
    for reference in references.tolist():
        first, end = links.vertex_start[reference : reference + 2]
        reached: set[int] = set()
        for seed in (first + np.argsort(commonness[first:end], kind="stable")).tolist():
            if seed in reached:
                continue
            if growth.work[0] <= 0:
                return
            length = matching.grow(links, reference, seed, needed, _WORK_PER_TRIAL, growth)
            size = growth.steps[:length, matching.TARGET].max(initial=-1) + 1
            reached.update(growth.vertices[:size].tolist())
            yield growth.steps[:length].copy()


def _new_growth(links: Links) -> Growth:
    states, trials = np.zeros((2, len(links.vertex_start) - 1, MAX_EDGES + 2, 2), np.int32)
    return Growth(
        steps=np.zeros((MAX_EDGES + 1, 4), np.int32),
        vertices=np.zeros(MAX_EDGES + 1, np.int32),
        position=np.zeros(len(links.labels), np.int32),
        bounds=np.zeros(len(links.slot_vertex), np.int32),
        states=states,
        trials=trials,
        work=np.array([_WORK_PER_CORE]),
    )
