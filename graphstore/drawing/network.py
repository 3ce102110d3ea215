"""Any labelled graph: a coloured disc or capsule for each vertex, a line for each edge."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import TypeVar

import numpy as np

from graphstore.drawing.highlight import Highlight
from graphstore.drawing.layout import graph_layout
from graphstore.drawing.svg import ACCENT, GLOW, INK, MUTED, Canvas, spread_colour, text_width
from graphstore.graphs.graph import Graph
from graphstore.graphs.text import shortened

Item = TypeVar("Item")

_ROW_LENGTH = 14
_MAX_WRITTEN_VERTICES = 120
_MAX_WRITTEN_EDGES = 24
_DISC = 0.6
_VERTEX_FONT = 0.34
_EDGE_FONT = 0.3
_CLEARANCE = 0.2


def paint_network(
    graph: Graph, highlight: Highlight, aspect: float, colours: Mapping[str, str] | None = None
) -> Canvas:
    """Labels are written while there are few enough to read; colours always stand for them.

    `colours` are for labels whose meaning is known. The others get theirs from their text.
    """
    colours = colours or {}
    few_vertices = len(graph.vertex_labels) <= _MAX_WRITTEN_VERTICES
    few_edges = len(graph.edges) <= _MAX_WRITTEN_EDGES
    names = [_rows(label if few_vertices else "") for label in graph.vertex_labels]
    links = {(a, b): _rows(label) for a, b, label in graph.edges if label and few_edges}
    disc = _DISC + _VERTEX_FONT * any(len(rows) > 1 for rows in names)
    widths = [max(_box(rows, _VERTEX_FONT).real + disc / 4, disc) for rows in names]
    points = _spaced(graph, [complex(width, disc) for width in widths], links, aspect)
    capsules = [
        [point - (width - disc) / 2, point + (width - disc) / 2]
        for point, width in zip(points, widths, strict=True)
    ]

    canvas = Canvas()
    highlight.paint(canvas, points, 0.36)
    canvas.lines((capsules[v] for v in highlight.vertices), GLOW, disc + 0.4)
    _paint_edges(canvas, graph, points, colours)
    highlight.paint(canvas, points, 0.09, ACCENT)
    canvas.lines(capsules, MUTED, disc + 0.06)
    canvas.lines((capsules[v] for v in highlight.vertices), ACCENT, disc + 0.16)
    fills = (colours.get(label) or _vertex_colour(label) for label in graph.vertex_labels)
    for colour, group in _by_colour(fills, capsules):
        canvas.lines(group, colour, disc)
    canvas.texts(_stacked(points, names, _VERTEX_FONT), INK, _VERTEX_FONT)
    middles = [(points[a] + points[b]) / 2 for a, b in links]
    canvas.texts(_stacked(middles, links.values(), _EDGE_FONT), INK, _EDGE_FONT, outlined=True)
    return canvas


def _rows(label: str) -> list[str]:
    """A long label breaks after its first slash, as those of RNA stems can."""
    head, slash, tail = label.partition("/")
    rows = [head + slash, tail] if len(label) > 8 else [label]
    return [shortened(row, _ROW_LENGTH) for row in rows if row]


def _box(rows: list[str], font: float) -> complex:
    return complex(max((text_width(row, font) for row in rows), default=0), font * len(rows))


def _stacked(
    points: Iterable[complex], labels: Iterable[list[str]], font: float
) -> Iterator[tuple[complex, str]]:
    for point, rows in zip(points, labels, strict=True):
        for index, row in enumerate(rows):
            yield point + 1j * font * (index - (len(rows) - 1) / 2), row


def _spaced(
    graph: Graph, boxes: list[complex], links: dict[tuple[int, int], list[str]], aspect: float
) -> list[complex]:
    """The layout, enlarged until labels are apart; turned or squeezed if they then look larger."""
    points = np.array(graph_layout(graph, aspect))
    if len(points) < 2:
        return points.tolist()
    centres = np.array([*points, *((points[a] + points[b]) / 2 for a, b in links)])
    sizes = np.array([*boxes, *(_box(rows, _EDGE_FONT) for rows in links.values())])
    first, second = np.triu_indices(len(centres), 1)
    needed = (sizes[first] + sizes[second]) / 2 + _CLEARANCE * (1 + 1j)
    widest = sizes.real.max()
    options = []
    for turn, squeeze in product((1, 1j), (1, 0.7, 0.5)) if widest > 2 * _DISC else [(1, 1)]:
        shape = (centres * turn).real * squeeze + 1j * (centres * turn).imag
        gaps = shape[first] - shape[second]
        apart = np.maximum(abs(gaps.real) / needed.real, abs(gaps.imag) / needed.imag).min()
        # Labels of crossing edges may coincide at any scale.
        scale = 1 / max(apart, squeeze / (2 * widest + 1))
        options.append(
            shape[: len(points)] * max(scale, 1.1, np.sqrt(len(graph.edges) / len(points)))
        )
    return min(
        options, key=lambda p: round(max((np.ptp(p.real) + widest) / aspect, np.ptp(p.imag) + 1), 4)
    ).tolist()


def _paint_edges(
    canvas: Canvas, graph: Graph, points: Sequence[complex], colours: Mapping[str, str]
) -> None:
    lines = [[points[a], points[b]] for a, b, _ in graph.edges]
    width = 0.06 if len(lines) <= 3 * len(points) else 0.025
    strokes = (colours.get(label) or _edge_colour(label) for *_, label in graph.edges)
    for colour, group in _by_colour(strokes, lines):
        canvas.lines(group, colour, width)


def _vertex_colour(label: str) -> str:
    """Pale, and the same in every drawing."""
    return _colour(label, lightness=0.82, saturation=0.7) if label else "#d0d7de"


def _edge_colour(label: str) -> str:
    return _colour(label, lightness=0.5, saturation=0.4) if label else "#8c959f"


def _colour(label: str, lightness: float, saturation: float) -> str:
    small_number = label.isascii() and label.isdigit() and len(label) < 4
    step = int(label) if small_number else zlib.crc32(label.encode(errors="replace"))
    return spread_colour(step, 0.58, lightness, saturation)


def _by_colour(colours: Iterable[str], items: Iterable[Item]) -> Iterable[tuple[str, list[Item]]]:
    groups = defaultdict(list)
    for colour, item in zip(colours, items, strict=True):
        groups[colour].append(item)
    return groups.items()
