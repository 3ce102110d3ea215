"""An RNA's secondary structure with its stems marked: folded by ViennaRNA, or else as arcs."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from graphstore.drawing.highlight import Highlight, ordered
from graphstore.drawing.layout import levelled
from graphstore.drawing.svg import ACCENT, GLOW, MUTED, Canvas, direction
from graphstore.graphs.graph import Graph
from graphstore.graphs.rna import Pair, structure_of

Stem = Sequence[Pair]
Line = Sequence[complex]

# Every structure is drawn about this wide, so that lines are equally thick whatever its length.
STRUCTURE_WIDTH = 10
_LEAST_EXTENT = 200  # in ViennaRNA's units, of which 15 part two bases
_MAX_LOOP_POINTS = 300
_MAX_PAIRS_WITH_RUNGS = 150
_STEM_COLOURS = "#4c83c3", "#c9ddf4"
_STEM_SHADES = "#e4eefa", "#c9ddf4", "#a5c6ec"
_HAIRPIN_SHADES = "#e2f4e4", "#c3e8c9", "#9bd6a6"
_PLAIN_NAMES = {"0": "stem", "1": "hairpin"}


def named_stems(graph: Graph) -> Graph:
    """A graph of stems with words for its plain labels."""
    return Graph([_PLAIN_NAMES.get(label, label) for label in graph.vertex_labels], graph.edges)


def stem_colours(named: Graph) -> dict[str, str]:
    """Hairpins are green and other stems blue, darker with length. Links are grey."""
    colours = {label: MUTED for *_, label in named.edges}
    for label in named.vertex_labels:
        shades = _HAIRPIN_SHADES if label == "hairpin" or "/loop" in label else _STEM_SHADES
        colours[label] = shades[{"stem2": 0, "stem7": 2}.get(label[:5], 1)]
    return colours


def paint_structure(
    stems: Sequence[Stem], length: int, highlight: Highlight, aspect: float
) -> Canvas:
    """Stem i is vertex i; an edge is the stretches of chain that lead from a stem to the next."""
    nested = structure_of((pair for stem in stems for pair in stem), length)
    nested = "".join(symbol if symbol in "()" else "." for symbol in nested)
    folded = _folded(nested, aspect)
    points = folded or np.linspace(0j, STRUCTURE_WIDTH, length).tolist()
    strands = sorted((*strand, v) for v, stem in enumerate(stems) for strand in _strands(stem))
    corners = {end for first, last, _ in strands if nested[first] != "." for end in (first, last)}
    step = 1 + nested.count(".") // _MAX_LOOP_POINTS

    def chain(first: int, last: int) -> Line:
        between = range(first + 1, last) if folded else ()
        bends = [i for i in between if i in corners or (nested[i] == "." and i % step == 0)]
        return [points[i] for i in (first, *bends, last)]

    edges = set(highlight.edges)
    links = [
        chain(end, start)
        for (_, end, a), (start, _, b) in pairwise(strands)
        if ordered(a, b) in edges
    ]
    canvas = Canvas()
    canvas.lines([chain(0, length - 1)], MUTED, 0.04)
    canvas.lines(links, ACCENT, 0.08)
    marked = set(highlight.vertices)
    for chosen, (dark, pale) in ((False, _STEM_COLOURS), (True, (ACCENT, GLOW))):
        group = [stem for v, stem in enumerate(stems) if (v in marked) == chosen]
        if not folded:
            canvas.polygons((_arch(stem, points, aspect) for stem in group), dark, 0.02, pale)
            continue
        knots = [stem for stem in group if nested[stem[0][0]] == "."]
        ladders = [stem for stem in group if nested[stem[0][0]] != "."]
        canvas.lines((_rung(stem[len(stem) // 2], points) for stem in knots), dark, 0.03, True)
        canvas.lines((chain(*strand) for stem in knots for strand in _strands(stem)), dark, 0.1)
        canvas.polygons((_outline(stem, points) for stem in ladders), dark, 0.05, pale)
        if nested.count("(") <= _MAX_PAIRS_WITH_RUNGS:
            canvas.lines((_rung(p, points) for stem in ladders for p in stem[1:-1]), dark, 0.02)
    outwards = points[0] - points[1] if length > 1 else -1
    start = points[0] + 0.35 * direction(outwards), "5\N{PRIME}"
    canvas.texts([start], MUTED, 0.4, outlined=True)
    return canvas


def _folded(nested: str, aspect: float) -> list[complex] | None:
    """The place of each base; None without ViennaRNA, or if there is nothing to fold."""
    try:
        import RNA
    except ImportError:
        return None
    if "(" not in nested:
        return None
    places = RNA.naview_xy_coordinates(nested)
    points = levelled(np.array([complex(p.X, -p.Y) for p in places][: len(nested)]), aspect)
    points = points - points.mean()
    extent = max(np.ptp(points.real), aspect * np.ptp(points.imag), _LEAST_EXTENT)
    return (points * STRUCTURE_WIDTH / extent).tolist()


def _strands(stem: Stem) -> tuple[Pair, Pair]:
    """The first and last base of each of the stem's two strands."""
    (first, last), (inner_first, inner_last) = stem[0], stem[-1]
    return (first, inner_first), (inner_last, last)


def _rung(pair: Pair, points: Line) -> Line:
    return [points[base] for base in pair]


def _outline(stem: Stem, points: Line) -> Line:
    return [points[base] for strand in _strands(stem) for base in strand]


def _arch(stem: Stem, points: Line, aspect: float) -> Line:
    """The band between the arcs of the outermost and the innermost pair."""

    def arc(pair: Pair) -> list[complex]:
        left, right = _rung(pair, points)
        radius = abs(right - left) / 2
        angles = np.linspace(0, np.pi, 7 + round(4 * radius))
        heights = np.sin(angles) * min(1.8 / aspect, 1.5)
        return ((left + right) / 2 - radius * (np.cos(angles) + 1j * heights)).tolist()

    return arc(stem[0]) + arc(stem[-1])[::-1]
