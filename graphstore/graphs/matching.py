"""Where a pattern lies in one graph. Plain Python, for commands that show a few matches."""

from collections.abc import Iterator

from graphstore.graphs.graph import Graph
from graphstore.graphs.traversal import distances_from, neighbours_of


def matches(pattern: Graph, graph: Graph) -> Iterator[tuple[int, ...]]:
    """Each embedding of a connected pattern: the graph's vertex for each of the pattern's."""
    wanted, present = neighbours_of(pattern), neighbours_of(graph)
    order = list(distances_from(wanted, 0))
    image: dict[int, int] = {}

    def candidates(vertex: int) -> Iterator[int]:
        anchors = [
            (image[other], label) for other, label in wanted[vertex].items() if other in image
        ]
        pool = present[anchors[0][0]] if anchors else range(len(graph.vertex_labels))
        used = set(image.values())
        return (
            other
            for other in pool
            if graph.vertex_labels[other] == pattern.vertex_labels[vertex]
            and other not in used
            and len(present[other]) >= len(wanted[vertex])
            and all(present[other].get(anchor) == label for anchor, label in anchors)
        )

    choices = [candidates(order[0])]
    while choices:
        vertex = order[len(choices) - 1]
        image.pop(vertex, None)
        if (choice := next(choices[-1], None)) is None:
            choices.pop()
            continue
        image[vertex] = choice
        if len(choices) == len(order):
            yield tuple(image[position] for position in range(len(order)))
        else:
            choices.append(candidates(order[len(choices)]))
