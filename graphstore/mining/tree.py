"""The DFS-code tree in memory: one record per pattern, without occurrences or embeddings."""

import numpy as np

from graphstore.kernels.compiled import helper, kernel
from graphstore.mining.records import (
    ALL_VERTICES,
    FIRST_FORWARD_PLACE,
    LABEL_BITS,
    LABEL_MASK,
    LAST_PLACE,
    NEVER,
    NODE,
    PLACE_SHIFT,
    ROOT,
    STEP,
    Limits,
)


def extension_keys(
    sources: np.ndarray, targets: np.ndarray, edge_labels: np.ndarray, target_labels: np.ndarray
) -> np.ndarray:
    """A single vertex has source = target = 0 and edge label 0."""
    places = np.where(targets > sources, LAST_PLACE - sources, targets).astype(np.int64)
    return places << PLACE_SHIFT | edge_labels.astype(np.int64) << LABEL_BITS | target_labels


def labels_of(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The edge labels and the target labels of extensions."""
    return keys >> LABEL_BITS & LABEL_MASK, keys & LABEL_MASK


class Tree:
    """Nodes are known by their index, which never changes. A parent comes before its children."""

    def __init__(self) -> None:
        self._nodes = np.zeros(1024, NODE)
        self._size = 1
        root = self._nodes[ROOT]
        root["edges"], root["support"] = -1, NEVER
        root["forward_floor"] = root["backward_floor"] = NEVER

    def __len__(self) -> int:
        return self._size

    @property
    def nodes(self) -> np.ndarray:
        """A view of the records, good until the next `add`."""
        return self._nodes[: self._size]

    def add(
        self, parents: np.ndarray, keys: np.ndarray, supports: np.ndarray, embeddings: np.ndarray
    ) -> np.ndarray:
        """Insert the extensions that are missing, and return the node of each.

        A parent may be a node that an earlier entry of the same call creates.
        """
        if self._size + len(keys) > len(self._nodes):
            grown = np.zeros(2 * (self._size + len(keys)), NODE)
            grown.view(np.uint8)[: self.nodes.nbytes] = self.nodes.view(np.uint8)
            self._nodes = grown
        indices = np.empty(len(keys), np.int64)
        parents, keys, supports, embeddings = (
            np.ascontiguousarray(each, np.int64) for each in (parents, keys, supports, embeddings)
        )
        self._size = _insert(self._nodes, self._size, parents, keys, supports, embeddings, indices)
        return indices

    def can_extend(self, parents: np.ndarray, sources: np.ndarray, targets: np.ndarray) -> bool:
        """Whether these are rightmost extensions, as the kernels assume of every node."""
        return _are_rightmost(self._nodes, parents, sources, targets)

    def children(self, parents: np.ndarray, floor: int, limits: Limits) -> np.ndarray:
        """The children within the limits, by parent and then in DFS-code order."""
        found = np.empty(self._size, np.int64)
        return found[: _collect_children(self._nodes, parents, floor, limits, found)].copy()

    def in_code_order(self, nodes: np.ndarray) -> np.ndarray:
        """The permutation that sorts nodes by their DFS codes."""
        ranks = np.empty(self._size, np.int64)
        _rank_in_preorder(self._nodes, ranks)
        return np.argsort(ranks[nodes], kind="stable")

    def plan(self, targets: np.ndarray, tasks: np.ndarray) -> np.ndarray:
        """Steps that reach each target through its ancestors. Code order makes the plan short."""
        targets, tasks = targets.astype(np.int64), tasks.astype(np.int64)  # one compiled form
        path = np.zeros(int(self.nodes["edges"][targets].max()) + 2, np.int64)
        length = _write_plan(self._nodes, targets, tasks, path, np.empty(0, STEP))
        plan = np.empty(length, STEP)
        _write_plan(self._nodes, targets, tasks, np.zeros_like(path), plan)
        return plan


@helper
def _label_of(nodes: np.ndarray, node: int, vertex: int) -> int:
    while nodes[node]["target"] != vertex:
        node = nodes[node]["parent"]
    return nodes[node]["key"] & LABEL_MASK


@helper
def _describe(nodes: np.ndarray, index: int) -> None:
    """Fill in all that follows from a new node's parent, key and support."""
    node = nodes[index]
    parent = nodes[node["parent"]]
    place = node["key"] >> PLACE_SHIFT
    node["edges"], node["vertices"] = parent["edges"] + 1, parent["vertices"] + 1
    if place >= FIRST_FORWARD_PLACE:
        node["source"], node["target"] = LAST_PLACE - place, parent["vertices"]
    elif node["parent"] != ROOT:
        node["source"], node["target"] = parent["vertices"] - 1, place
        node["vertices"] = parent["vertices"]
    node["source_label"] = _label_of(nodes, index, node["source"])
    node["twin"] = parent["twin"] if node["support"] == parent["support"] else index
    node["forward_floor"] = node["backward_floor"] = NEVER
    node["live"] = ALL_VERTICES


@kernel
def _insert(
    nodes: np.ndarray,
    size: int,
    parents: np.ndarray,
    keys: np.ndarray,
    supports: np.ndarray,
    embeddings: np.ndarray,
    indices: np.ndarray,
) -> int:
    for entry in range(len(keys)):
        parent, key = parents[entry], keys[entry]
        before, after = 0, nodes[parent]["first_child"]
        if entry and parents[entry - 1] == parent and keys[entry - 1] < key:
            before = indices[entry - 1]
            after = nodes[before]["next_sibling"]
        while after and nodes[after]["key"] < key:
            before, after = after, nodes[after]["next_sibling"]
        if after and nodes[after]["key"] == key:
            indices[entry] = after
            continue
        node = nodes[size]
        node["parent"], node["key"], node["next_sibling"] = parent, key, after
        node["support"], node["embeddings"] = supports[entry], embeddings[entry]
        _describe(nodes, size)
        if before:
            nodes[before]["next_sibling"] = size
        else:
            nodes[parent]["first_child"] = size
        indices[entry] = size
        size += 1
    return size


@helper
def _is_on_rightmost_path(nodes: np.ndarray, index: int, wanted: int) -> bool:
    vertex = nodes[index]["vertices"] - 1
    while vertex > wanted >= 0:
        if nodes[index]["source"] < nodes[index]["target"] == vertex:
            vertex = nodes[index]["source"]
        index = nodes[index]["parent"]
    return bool(vertex == wanted)


@kernel
def _are_rightmost(
    nodes: np.ndarray, parents: np.ndarray, sources: np.ndarray, targets: np.ndarray
) -> bool:
    for entry in range(len(parents)):
        parent, source, target = parents[entry], sources[entry], targets[entry]
        vertices = nodes[parent]["vertices"]
        if parent == ROOT:
            sound = source == target == 0
        elif target == vertices:
            sound = _is_on_rightmost_path(nodes, parent, source)
        else:
            sound = target < source == vertices - 1 and _is_on_rightmost_path(nodes, parent, target)
        if not sound:
            return False
    return True


@kernel
def _collect_children(
    nodes: np.ndarray, parents: np.ndarray, floor: int, limits: Limits, found: np.ndarray
) -> int:
    count = 0
    for parent in parents:
        index = nodes[parent]["first_child"]
        while index:
            child = nodes[index]
            small = child["edges"] <= limits.max_edges and child["vertices"] <= limits.max_vertices
            cyclic = child["edges"] >= child["vertices"]
            if small and child["support"] >= floor and not (limits.trees and cyclic):
                found[count] = index
                count += 1
            index = child["next_sibling"]
    return count


@kernel
def _rank_in_preorder(nodes: np.ndarray, ranks: np.ndarray) -> None:
    node = ROOT
    for rank in range(len(ranks)):
        ranks[node] = rank
        if nodes[node]["first_child"]:
            node = nodes[node]["first_child"]
        else:
            while node != ROOT and not nodes[node]["next_sibling"]:
                node = nodes[node]["parent"]
            node = nodes[node]["next_sibling"]


@kernel
def _write_plan(
    nodes: np.ndarray, targets: np.ndarray, tasks: np.ndarray, path: np.ndarray, plan: np.ndarray
) -> int:
    """Return the number of steps, and write them unless `plan` is empty."""
    length, depth = 0, -1
    for entry in range(len(targets)):
        index = targets[entry]
        last = first = nodes[index]["edges"]
        path[last] = index
        index = nodes[index]["parent"]
        while index != ROOT and (first - 1 > depth or path[first - 1] != index):
            first -= 1
            path[first] = index
            index = nodes[index]["parent"]
        for level in range(first, last + 1 if len(plan) else 0):
            node, step = nodes[path[level]], plan[length + level - first]
            step["node"], step["key"], step["live"] = path[level], node["key"], node["live"]
            step["source"], step["target"] = node["source"], node["target"]
            step["vertices"], step["edges"] = node["vertices"], node["edges"]
            step["source_label"], step["embeddings"] = node["source_label"], node["embeddings"]
            step["tasks"] = tasks[entry] if level == last else 0
        length, depth = length + last - first + 1, last
    return length
