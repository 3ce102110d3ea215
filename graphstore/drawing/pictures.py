"""Graphs and patterns as self-contained <svg> elements, to put in a page or to save as files."""

from collections.abc import Iterable, Sequence
from typing import Any

from graphstore.drawing.formula import paint_formula
from graphstore.drawing.fragments import Host, fragment_formula
from graphstore.drawing.highlight import Highlight, highlight_of
from graphstore.drawing.layout import excerpt
from graphstore.drawing.molecules import molecule_formula
from graphstore.drawing.network import paint_network
from graphstore.drawing.rna import STRUCTURE_WIDTH, named_stems, paint_structure, stem_colours
from graphstore.drawing.svg import Canvas, Size
from graphstore.errors import OptionError
from graphstore.graphs.graph import Graph, Kind, Record
from graphstore.graphs.matching import matches
from graphstore.graphs.notation import pattern_text
from graphstore.graphs.rna import pairs_of, stems_of
from graphstore.graphs.text import shortened

# The longest that an edge of length 1 gets, in pixels, so that small graphs do not fill the frame.
_MAX_SCALE = {"molecule": 30, "rna": 38, "graph": 38}
_TITLE_LENGTH = 120


def draw_pattern(
    pattern: Graph,
    kind: Kind,
    rich: bool,
    *,
    size: Size = (220, 150),
    in_ring: Sequence[bool] | None = None,
    host: Host | None = None,
) -> str:
    """A pattern, in a frame of `size` = (width, height) pixels.

    A molecular fragment shows only the hydrogens that its labels give, and a circle round an atom
    whose ring lies outside it. `in_ring` says which atoms are in a ring, where the labels do not.
    `host` is a molecule and a match in it: the fragment takes its shape there, and the rest of its
    rings and its atoms' other bonds are drawn faintly. An RNA pattern is a graph of stems.
    """
    aspect = _aspect(size)
    shown, _ = excerpt(pattern, kind, ())
    if kind == "molecule":
        known = (in_ring, host) if shown is pattern else ()
        canvas = paint_formula(fragment_formula(shown, rich, aspect, *known), Highlight())
    else:
        shown = named_stems(shown) if kind == "rna" else shown
        canvas = _network(shown, kind, Highlight(), aspect)
    title = shortened(pattern_text(shown, kind, rich), _TITLE_LENGTH)
    return canvas.svg(title, size, _MAX_SCALE[kind], _omission(shown, pattern))


def draw_graph(
    graph: Graph,
    kind: Kind,
    text: str | None,
    *,
    highlight_vertices: Iterable[int] = (),
    highlight_edges: Iterable[Sequence[Any]] = (),
    size: Size = (300, 220),
) -> str:
    """A whole graph, in a frame of `size` = (width, height) pixels.

    `text` is the SMILES or the dot-bracket structure; if it is absent or of another graph, the
    drawing uses the labels alone. Highlighted vertices are positions, and highlighted edges start
    with two positions, in either order. Of a very large graph, the part around them is drawn.
    """
    aspect = _aspect(size)
    highlight = highlight_of(graph, highlight_vertices, highlight_edges)
    title = f"{len(graph.vertex_labels):,} vertices, {len(graph.edges):,} edges"
    if kind == "rna" and text:
        stems = stems_of(pairs_of(text))
        if len(stems) == len(graph.vertex_labels):
            canvas = paint_structure(stems, len(text), highlight, aspect)
            title = f"{len(text):,} bases, {len(stems):,} stems"
            return canvas.svg(title, size, size[0] / STRUCTURE_WIDTH)
    shown, positions = excerpt(graph, kind, highlight.vertices)
    highlight = highlight.renumbered(positions)
    if kind == "molecule":
        title = shortened(text or title, _TITLE_LENGTH)
        formula = molecule_formula(shown, text if shown is graph else None, aspect)
        canvas = paint_formula(formula, highlight)
    else:
        canvas = _network(named_stems(shown) if kind == "rna" else shown, kind, highlight, aspect)
    return canvas.svg(title, size, _MAX_SCALE[kind], _omission(shown, graph))


def draw_match(
    record: Record, pattern: Graph, match: Sequence[int], *, size: Size = (300, 220)
) -> str:
    """A graph with a pattern highlighted. `match` is the graph's vertex for each of its own."""
    edges = [(match[source], match[target]) for source, target, _ in pattern.edges]
    graph, kind, text = record.graph, record.kind, record.text
    return draw_graph(graph, kind, text, highlight_vertices=match, highlight_edges=edges, size=size)


def host_in(holder: Record, pattern: Graph) -> Host | None:
    """The `host` for `draw_pattern`, from a graph that holds the pattern. Only molecules serve."""
    return (holder, next(matches(pattern, holder.graph))) if holder.kind == "molecule" else None


def _network(graph: Graph, kind: Kind, highlight: Highlight, aspect: float) -> Canvas:
    return paint_network(graph, highlight, aspect, stem_colours(graph) if kind == "rna" else None)


def _aspect(size: Size) -> float:
    width, height = size
    if min(width, height) < 1:
        raise OptionError(f"A drawing cannot be {width} by {height} pixels. Give a positive size.")
    return width / height


def _omission(shown: Graph, whole: Graph) -> str:
    count, total = len(shown.vertex_labels), len(whole.vertex_labels)
    if count < total:
        return f"{count:,} of {total:,} vertices shown"
    return "" if total else "no vertices"
