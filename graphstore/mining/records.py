"""The record layouts that the tree, the kernels and the workers share."""

from typing import NamedTuple

import numpy as np

ROOT = 0  # the empty pattern, whose children are the single vertices; it is not stored
NEVER = np.iinfo(np.int64).max  # the floor of an expansion that has not happened
ALL_VERTICES = -1  # every bit of `live` set

# An extension is one int64 that sorts in DFS-code order: place, edge label, vertex label.
# A backward edge's place is its target. A forward edge's is LAST_PLACE less its source.
LABEL_BITS = 23
LABEL_MASK = (1 << LABEL_BITS) - 1
PLACE_SHIFT = 2 * LABEL_BITS
KIND_MASK = (1 << PLACE_SHIFT) - 1
FIRST_FORWARD_PLACE = 1 << 16
LAST_PLACE = (1 << 17) - 1

NODE = np.dtype(
    [
        ("key", np.int64),  # the extension that makes this node from its parent
        ("support", np.int64),
        ("embeddings", np.int64),
        # Every child by a forward (backward) edge with at least this support is in the tree.
        ("forward_floor", np.int64),
        ("backward_floor", np.int64),
        # Bit min(v, 63) is clear if the parent had no frequent forward edge from vertex v.
        ("live", np.int64),
        ("id", np.int64),  # in the store; 0 until it is saved
        ("parent", np.int32),
        ("first_child", np.int32),  # siblings are linked in DFS-code order; 0 ends the list
        ("next_sibling", np.int32),
        ("twin", np.int32),  # the smallest ancestor with the same occurrences, else the node
        ("source", np.int32),
        ("target", np.int32),
        ("source_label", np.int32),
        ("vertices", np.int32),
        ("edges", np.int32),
        ("built", np.bool_),  # its occurrences are known, and not only their number
        ("loaded", np.bool_),  # the workers hold its arrays
        ("changed", np.bool_),  # its floors fell since it was last saved
    ],
    align=True,
)

# What a step of a plan asks for. A step with none of these is only on the way to another.
BUILD, KEEP_POINTERS, COUNT_FORWARD, COUNT_BACKWARD, SEND_POINTERS = 1, 2, 4, 8, 16

# A plan lists nodes in preorder, each after its ancestors.
STEP = np.dtype(
    [
        ("key", np.int64),
        ("live", np.int64),
        ("embeddings", np.int64),
        ("node", np.int32),
        ("source", np.int32),
        ("target", np.int32),
        ("source_label", np.int32),
        ("vertices", np.int32),
        ("edges", np.int32),
        ("tasks", np.int32),
    ],
    align=True,
)

# Why a walk stopped: one of its buffers was too small, or a pointer led nowhere.
NEEDS_ROWS, NEEDS_BYTES, NEEDS_COUNTS, DAMAGED = -1, -2, -3, -4

# Lists of counted extensions are sorted by (node, key), in the plan's order of nodes.
COUNT = np.dtype(
    [("step", np.int64), ("key", np.int64), ("support", np.int64), ("embeddings", np.int64)]
)

# Where one node's arrays for one range lie in a byte heap: pointers, then occurrences.
PIECE = np.dtype([("start", np.int64), ("middle", np.int64), ("end", np.int64)])


class Pieces(NamedTuple):
    """The encoded arrays of some nodes on one range of graphs."""

    data: np.ndarray
    spans: np.ndarray  # a PIECE for each node


class Limits(NamedTuple):
    """Which patterns a search may look at."""

    max_edges: int = NEVER
    max_vertices: int = NEVER
    trees: bool = False

    @classmethod
    def of(cls, max_edges: int | None, max_vertices: int | None, trees: bool = False) -> "Limits":
        return cls(
            NEVER if max_edges is None else max_edges,
            NEVER if max_vertices is None else max_vertices,
            trees,
        )
