"""Many graphs as one, with numbers for labels."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np

from graphstore.graphs.graph import Graph
from graphstore.graphs.packed import PackedGraphs, pack


def joined(graphs: Sequence[Graph]) -> tuple[PackedGraphs, np.ndarray, np.ndarray]:
    """The packed graphs, and their edges' two ends, counted from the first vertex of all."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    packed = pack(graphs, numbers.__getitem__, numbers.__getitem__)
    first = np.repeat(packed.vertex_start[:-1], np.diff(packed.edge_start))
    return packed, packed.edge_sources + first, packed.edge_targets + first
