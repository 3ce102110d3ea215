"""The part of a graph that a drawing points out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from graphstore.drawing.svg import GLOW, Canvas
from graphstore.errors import OptionError
from graphstore.graphs.graph import Graph


@dataclass(frozen=True)
class Highlight:
    """Sorted vertices, which include the ends of the edges; an edge has its lower end first."""

    vertices: Sequence[int] = ()
    edges: Sequence[tuple[int, int]] = ()

    def renumbered(self, positions: Mapping[int, int]) -> "Highlight":
        edges = [(a, b) for a, b in self.edges if a in positions and b in positions]
        return Highlight(
            sorted(positions[v] for v in self.vertices if v in positions),
            [ordered(positions[a], positions[b]) for a, b in edges],
        )

    def paint(
        self, canvas: Canvas, points: Sequence[complex], width: float, colour: str = GLOW
    ) -> None:
        canvas.lines(([points[a], points[b]] for a, b in self.edges), colour, width)


def highlight_of(
    graph: Graph, vertices: Iterable[int], edges: Iterable[Sequence[Any]]
) -> Highlight:
    pairs = {ordered(int(edge[0]), int(edge[1])) for edge in edges}
    chosen = {*map(int, vertices), *(end for pair in pairs for end in pair)}
    absent = [
        *(v for v in chosen if not 0 <= v < len(graph.vertex_labels)),
        *pairs.difference(ordered(a, b) for a, b, _ in graph.edges),
    ]
    if absent:
        raise OptionError(
            f"Cannot highlight {absent[0]}: the graph has no such vertex or edge. "
            "Give vertices by position, and edges as pairs of positions."
        )
    return Highlight(sorted(chosen), sorted(pairs))


def ordered(a: int, b: int) -> tuple[int, int]:
    return (a, b) if a < b else (b, a)
