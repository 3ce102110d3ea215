"""Each cluster as the report shows it: its core, its leading patterns and its typical members."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from graphstore.analysis.patterns import Pattern
from graphstore.analysis.records import Cluster
from graphstore.drawing.pictures import draw_match
from graphstore.graphs.core import Core
from graphstore.graphs.graph import Graph, Record
from graphstore.graphs.matching import matches
from graphstore.report.groups import colour_of
from graphstore.report.source import Source

_PATTERNS = 6
_MEMBERS = 4
_CANDIDATES = 40
_LEAST_EDGES = 3


class Member(NamedTuple):
    record: Record
    drawing: Markup
    marked: str | None  # what the drawing highlights


class Share(NamedTuple):
    name: str
    colour: str
    size: int
    overall: float  # the class's share of the dataset


@dataclass(frozen=True)
class Card:
    """Nothing is drawn until a template asks for it."""

    source: Source
    cluster: Cluster

    @property
    def number(self) -> int:
        return self.cluster.cluster

    @property
    def colour(self) -> str:
        return colour_of(self.number)

    @property
    def share(self) -> float:
        return self.cluster.size / self.source.dataset.graphs

    @cached_property
    def patterns(self) -> list[Pattern]:
        """The first leading patterns, with room for one that the cluster lacks."""
        leading = self.source.leading[self.number]
        shown, later = leading[:_PATTERNS], [p for p in leading[_PATTERNS:] if p.lacking]
        return shown[:-1] + later[:1] if later and not any(p.lacking for p in shown) else shown

    @property
    def core(self) -> Core | None:
        return self.source.cores.get(self.number)

    def emblem(self, width: int, height: int) -> Markup | None:
        """What stands for the cluster where there is room for one picture."""
        if self.source.dataset.kind == "rna" and self.members:
            return self.members[0].drawing  # a few stems say little without their structure
        cores = [cluster.core for cluster in self.source.clusters]
        if self.core_tells and (cores.count(self.cluster.core) == 1 or not self._held):
            return self.source.core_drawing(self.number, width, height)
        return self.source.drawing(self._held[0], width, height) if self._held else None

    @cached_property
    def classes(self) -> list[Share]:
        """By falling size."""
        if (groups := self.source.by_class) is None:
            return []
        counts = groups.counts(
            np.flatnonzero(self.source.memberships["cluster"] == self.number)
        ).tolist()
        overall = (groups.sizes / len(groups.members)).tolist()
        shares = map(Share, groups.names, groups.colours, counts, overall)
        return sorted((share for share in shares if share.size), key=lambda share: -share.size)

    @property
    def featured_class(self) -> Share:
        """The class that the run gave the cluster, or else the one that it is richest in.

        Where one class is most of the dataset, naming each cluster's largest says nothing.
        """
        own = [share for share in self.classes if share.name == self.cluster.class_name]
        size = self.cluster.size
        return max(own or self.classes, key=lambda share: share.size / size - share.overall)

    @cached_property
    def members(self) -> list[Member]:
        """The most typical graphs, without repeats where there is a choice."""
        typical = self.source.typical(self.number, _CANDIDATES)
        members: list[Member] = []
        for index in _varied_first([record for _, record in typical])[:_MEMBERS]:
            position, record = typical[index]
            marked, pattern, match = self._match(position, record.graph)
            members.append(Member(record, Markup(draw_match(record, pattern, match)), marked))
        return members

    @property
    def _held(self) -> list[Pattern]:
        return [pattern for pattern in self.patterns if not pattern.lacking]

    @property
    def core_tells(self) -> bool:
        """A tiny core, or that of a diffuse cluster, says less than a leading pattern."""
        if self.core is None or not self._held:
            return self.core is not None
        return len(self.core.graph.edges) >= _LEAST_EDGES and not self.cluster.diffuse

    def _match(self, position: int, graph: Graph) -> tuple[str | None, Graph, Sequence[int]]:
        """The core, or else the first leading pattern that the graph holds."""
        if self.core and self.core_tells and (match := self.core.match_in(graph)):
            return "core", self.core.graph, match
        for pattern in self._held:
            if position in self.source.holders(pattern.pattern_id):
                match = next(matches(pattern._graph, graph))
                return f"pattern {pattern.rank}", pattern._graph, match
        return None, Graph([], []), ()


def cards_of(source: Source) -> list[Card]:
    return [Card(source, cluster) for cluster in source.clusters]


def _varied_first(records: Sequence[Record]) -> list[int]:
    """The records' positions, with those that look like an earlier one at the end."""
    looks = [(sorted(record.graph.vertex_labels), len(record.graph.edges)) for record in records]
    return sorted(range(len(looks)), key=lambda index: looks[index] in looks[:index])
