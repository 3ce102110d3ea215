"""Plain readers of a stored tree, written from docs/storage-format.md, and plain DFS codes."""

import sqlite3
import struct
import zlib
from contextlib import closing
from itertools import islice, pairwise
from types import SimpleNamespace

from exhaustive import labelled_graph

RANGE = 4096


def varints(data):
    value = shift = 0
    for byte in data:
        value, shift = value | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80:
            yield value
            value = shift = 0


def pieces(array):
    """Each range's varints."""
    data = iter(array)
    for length in varints(data):
        yield varints(bytes(islice(data, length)))


def occurrences_of(array):
    positions = []
    for index, piece in enumerate(pieces(array)):
        position = index * RANGE - 1
        positions += [position := position + 1 + skipped for skipped in piece]
    return positions


def embeddings_of(node, parent_embeddings, graphs):
    """A list of maps for each graph that holds the node, from its pointers."""
    embeddings, positions = {}, iter(node.occurrences)
    for piece in pieces(node.pointers):
        for pointer in piece:
            if pointer & 1:
                position, index = next(positions), 0
            slot, index = pointer >> 1 & 7, index + (pointer >> 4)
            slot += next(piece) if slot == 7 else 0
            old = parent_embeddings[position][index]
            neighbour = sorted(graphs[position][old[node.source]])[slot]
            assert node.target > node.source or neighbour == old[node.target]
            new = (*old, neighbour) if node.target > node.source else old
            embeddings.setdefault(position, []).append(new)
    return embeddings


def extended(node, parent_embeddings, graphs):
    """The same from the graphs, for a node without pointers."""
    embeddings = {}
    for position, maps in parent_embeddings.items():
        graph = graphs[position]
        for old in maps:
            for end, edge in sorted(graph[old[node.source]].items()):
                if (edge["label"], graph.nodes[end]["label"]) != node.code[-1][2:]:
                    continue
                if node.target > node.source and end not in old:
                    embeddings.setdefault(position, []).append((*old, end))
                elif node.target < node.source and end == old[node.target]:
                    embeddings.setdefault(position, []).append(old)
    return embeddings


def unpacked(blob, texts):
    """The graphs of one range. `texts` has the labels by (owner, number)."""
    values = (value for (value,) in struct.iter_unpack("<i", zlib.decompress(blob)))
    arrays = [list(islice(values, length)) for length in list(islice(values, 6))]
    vertex_start, vertex_labels, edge_start, sources, targets, edge_labels = arrays
    for vertices, edges in zip(pairwise(vertex_start), pairwise(edge_start), strict=True):
        yield labelled_graph(
            [texts["vertex", vertex_labels[v]] for v in range(*vertices)],
            [(sources[e], targets[e], texts["edge", edge_labels[e]]) for e in range(*edges)],
        )


def read_tree(path):
    """The graphs of a store with one dataset, and its nodes by id, with their embeddings."""
    with closing(sqlite3.connect(path)) as connection:
        connection.row_factory = sqlite3.Row
        labels, ranges, rows = (
            connection.execute(f"SELECT * FROM {table}").fetchall()
            for table in (
                "labels",
                "graph_ranges ORDER BY range",
                "nodes LEFT JOIN node_arrays ON node_id = id ORDER BY edges",
            )
        )
    by_number, by_rank = (
        {(row["owner"], row[key]): row["text"] for row in labels} for key in ("number", "rank")
    )
    graphs = [graph for row in ranges for graph in unpacked(row["packed"], by_number)]
    nodes = {}
    for row in rows:
        node = nodes[row["id"]] = SimpleNamespace(**row)
        _decode(node, nodes.get(node.parent_id), graphs, by_rank)
    return graphs, nodes


def _decode(node, parent, graphs, texts):
    label = texts["vertex", node.target_label]
    if node.checksum is not None:
        assert node.checksum == zlib.crc32(node.occurrences + node.pointers, node.id)
        node.occurrences = occurrences_of(node.occurrences)
    if parent is None:
        node.code = ((0, 0, None, label),)
        maps = ([(v,) for v, text in graph.nodes("label") if text == label] for graph in graphs)
        node.maps = {position: found for position, found in enumerate(maps) if found}
    else:
        edge = (node.source, node.target, texts["edge", node.edge_label], label)
        node.code = (*parent.code, edge)
        node.maps = (embeddings_of if node.pointers else extended)(node, parent.maps, graphs)


def graph_of(code):
    """A code is steps of (source, target, edge label, target's label); the first is a vertex."""
    labels = [code[0][3], *(step[3] for step in code[1:] if step[1] > step[0])]
    return labelled_graph(labels, [step[:3] for step in code[1:]])


def code_order(code):
    def edge_order(source, target, *labels):
        return (1, -source, *labels) if target > source else (0, target, *labels)

    return [code[0][3], *(edge_order(*step) for step in code[1:])]


def all_codes(graph):
    """The code of every depth-first walk of a connected graph."""

    def walk(code, order, path):
        while path and all(end in order for end in graph[path[-1]]):
            path = path[:-1]
        if not path:
            yield tuple(code)
        for new in set(graph[path[-1]]) - set(order) if path else ():
            closed = [end for end in order if end in graph[new] and end != path[-1]]
            longer = [*order, new]
            steps = [
                (longer.index(a), longer.index(b), graph[a][b]["label"], graph.nodes[b]["label"])
                for a, b in [(path[-1], new), *((new, end) for end in closed)]
            ]
            yield from walk(code + steps, longer, [*path, new])

    for start, label in graph.nodes("label"):
        yield from walk([(0, 0, None, label)], [start], [start])
