"""Any labelled graph: a coloured disc or capsule for each vertex, a line for each edge."""

import colorsys
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeVar

from graphstore.drawing.highlight import Highlight
from graphstore.drawing.layout import graph_layout
from graphstore.drawing.svg import ACCENT, GLOW, INK, MUTED, Canvas, shortened, text_width
from graphstore.graphs.graph import Graph

Item = TypeVar("Item")

_LABEL_LENGTH = 14
_MAX_WRITTEN_VERTICES = 120
_MAX_WRITTEN_EDGES = 24
_DISC = 0.6
_VERTEX_FONT = 0.34
_EDGE_FONT = 0.28


def paint_network(graph: Graph, highlight: Highlight, aspect: float) -> Canvas:
    written = len(graph.vertex_labels) <= _MAX_WRITTEN_VERTICES
    names = [shortened(label, _LABEL_LENGTH) if written else "" for label in graph.vertex_labels]
    few_edges = len(graph.edges) <= _MAX_WRITTEN_EDGES
    links = [shortened(label, _LABEL_LENGTH) if few_edges else "" for *_, label in graph.edges]
    straights = [max(text_width(name, _VERTEX_FONT) - 0.42, 0) for name in names]
    room = max((text_width(link, _EDGE_FONT) for link in links), default=0)
    spacing = max(straights, default=0) + room + 1.05
    points = [point * spacing for point in graph_layout(graph, aspect)]
    capsules = [
        [point - length / 2, point + length / 2] if length else [point]
        for point, length in zip(points, straights, strict=True)
    ]

    canvas = Canvas()
    highlight.paint(canvas, points, 0.36)
    canvas.lines((capsules[v] for v in highlight.vertices), GLOW, _DISC + 0.4)
    _paint_edges(canvas, graph, points)
    highlight.paint(canvas, points, 0.09, ACCENT)
    canvas.lines(capsules, MUTED, _DISC + 0.06)
    canvas.lines((capsules[v] for v in highlight.vertices), ACCENT, _DISC + 0.16)
    for colour, group in _by_colour(map(vertex_colour, graph.vertex_labels), capsules):
        canvas.lines(group, colour, _DISC)
    canvas.texts(((p, n) for p, n in zip(points, names, strict=True) if n), INK, _VERTEX_FONT)
    middles = [(points[a] + points[b]) / 2 for a, b, _ in graph.edges]
    captions = [(middle, link) for middle, link in zip(middles, links, strict=True) if link]
    canvas.texts(captions, INK, _EDGE_FONT, outlined=True)
    return canvas


def _paint_edges(canvas: Canvas, graph: Graph, points: Sequence[complex]) -> None:
    lines = [[points[a], points[b]] for a, b, _ in graph.edges]
    width = 0.06 if len(lines) <= 3 * len(points) else 0.025
    for colour, group in _by_colour((edge_colour(label) for *_, label in graph.edges), lines):
        canvas.lines(group, colour, width)


def vertex_colour(label: str) -> str:
    """Pale, and the same in every drawing."""
    return _colour(label, lightness=0.82, saturation=0.7) if label else "#d0d7de"


def edge_colour(label: str) -> str:
    return _colour(label, lightness=0.5, saturation=0.4) if label else "#8c959f"


def _colour(label: str, lightness: float, saturation: float) -> str:
    # Labels are often 0, 1, 2...; steps of the golden angle keep those far apart in hue.
    small_number = label.isascii() and label.isdigit() and len(label) < 4
    step = int(label) if small_number else zlib.crc32(label.encode(errors="replace"))
    channels = colorsys.hls_to_rgb((0.58 + step * 0.381966) % 1, lightness, saturation)
    return "#" + bytes(round(255 * channel) for channel in channels).hex()


def _by_colour(colours: Iterable[str], items: Iterable[Item]) -> Iterable[tuple[str, list[Item]]]:
    groups = defaultdict(list)
    for colour, item in zip(colours, items, strict=True):
        groups[colour].append(item)
    return groups.items()
