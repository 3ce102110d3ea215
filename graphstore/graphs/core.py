"""A cluster's core: a connected subgraph that most of its members share."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from graphstore.graphs.chemistry import Atom, rich_atom_label
from graphstore.graphs.graph import Graph, Kind
from graphstore.graphs.notation import atom_of, pattern_text, smarts
from graphstore.graphs.traversal import neighbours_of

_MATCH_STEPS = 500_000


def without_hydrogens(label: str) -> str:
    """A rich atom label as cores see it. Each substituent changes a count of hydrogens."""
    return rich_atom_label(atom_of(label, rich=True)._replace(hydrogens=0))


@dataclass(frozen=True)
class Core:
    """Each edge joins a vertex to the next new one, or to an earlier one.

    The core of molecules with rich labels has plain labels, and says in `in_ring` which of its
    atoms lie in a ring. `rich` is about the labels of `graph`, and not those of the dataset.
    """

    graph: Graph
    rich: bool
    in_ring: tuple[bool, ...] | None = None

    def text(self, kind: Kind) -> str:
        rich = self.rich or self.in_ring is not None
        return pattern_text(Graph(self._labels(), self.graph.edges), kind, rich)

    def smarts(self) -> str:
        """For a molecular core: SMARTS that match the molecules that contain it."""
        if self.in_ring is None:
            return smarts(self.graph, self.rich)
        return smarts(Graph(self._labels(), self.graph.edges), rich=True).replace("&H0", "")

    def to_json(self) -> str:
        fields = {"vertices": self.graph.vertex_labels, "edges": self.graph.edges}
        return json.dumps(fields if self.in_ring is None else fields | {"in_ring": self.in_ring})

    @classmethod
    def from_json(cls, text: str, rich_dataset: bool) -> "Core":
        fields = json.loads(text)
        graph = Graph(fields["vertices"], [(a, b, label) for a, b, label in fields["edges"]])
        if "in_ring" in fields:
            return cls(graph, False, tuple(fields["in_ring"]))
        return cls(graph, rich_dataset)

    def match_in(self, graph: Graph) -> tuple[int, ...] | None:
        """The vertex of a graph, labelled as the dataset is, for each of the core's.

        None if there is no match, or if a bounded search finds none in a dense graph. The search
        follows the order of the edges, in which the cluster's members are known to be quick.
        """
        wanted, labels, neighbours = self._labels(), graph.vertex_labels, neighbours_of(graph)
        if self.in_ring is not None:
            labels = [without_hydrogens(label) for label in labels]

        def extended(image: tuple[int, ...], step: int) -> Iterator[tuple[int, ...]]:
            source, target, label = self.graph.edges[step]
            around = neighbours[image[source]]
            if target < source:
                return iter([image] if around.get(image[target]) == label else [])
            fitting = (v for v in around if around[v] == label and labels[v] == wanted[target])
            return ((*image, vertex) for vertex in fitting if vertex not in image)

        choices: list[Iterator[tuple[int, ...]]]
        choices = [((vertex,) for vertex, label in enumerate(labels) if label == wanted[0])]
        for _ in range(_MATCH_STEPS):
            if (image := next(choices[-1], None)) is None:
                choices.pop()
                if not choices:
                    break
            elif len(choices) > len(self.graph.edges):
                return image
            else:
                choices.append(extended(image, len(choices) - 1))
        return None

    def _labels(self) -> list[str]:
        if self.in_ring is None:
            return list(self.graph.vertex_labels)
        atoms = zip(self.graph.vertex_labels, self.in_ring, strict=True)
        return [rich_atom_label(Atom(element, 0, in_ring)) for element, in_ring in atoms]
