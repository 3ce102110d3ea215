"""DFS codes: a connected pattern as the list of its edges, in the order of a depth-first walk."""

from collections.abc import Sequence
from typing import NamedTuple

from graphstore.graphs.graph import Graph


class CodeStep(NamedTuple):
    """One node of the tree, in the user's labels.

    The first step of a code is its first vertex, with source = target = 0. In each later step,
    `target` is either a new vertex (a forward edge) or an earlier one (a backward edge).
    """

    source: int
    target: int
    edge_label: str
    target_label: str


def code_graph(code: Sequence[CodeStep]) -> Graph:
    labels = [code[0].target_label]
    labels += [step.target_label for step in code[1:] if step.target > step.source]
    return Graph(labels, [(step.source, step.target, step.edge_label) for step in code[1:]])
