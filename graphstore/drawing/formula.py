"""The skeletal formula: carbons as corners, other atoms by symbol, bonds by their order."""

import cmath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from graphstore.drawing.highlight import Highlight, ordered
from graphstore.drawing.skeleton import small_rings, widest_gap
from graphstore.drawing.svg import FAINT, GLOW, INK, MUTED, Canvas, direction
from graphstore.graphs.graph import Edge

# The usual colours, darkened to be legible on white and on the highlight.
_COLOURS = {
    "C": INK,
    "H": INK,
    "N": "#1d4fd7",
    "O": "#d1242f",
    "S": "#9a7500",
    "P": "#c2570c",
    "F": "#0b8a8f",
    "Cl": "#15803d",
    "Br": "#92400e",
    "I": "#86198f",
}
_OTHER_COLOUR = "#6b4fa0"
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")

_FONT = 0.54
_LINE = 0.055
_BOND_GAP = 0.18
_DOT = 0.13
_MAX_CIRCLED_RING = 8
_LINE_OFFSETS = {"double": (-0.5, 0.5), "triple": (-1, 0, 1), "quadruple": (-1.5, -0.5, 0.5, 1.5)}


@dataclass(frozen=True)
class Symbol:
    """What is written at an atom. `circled` says that it is in a ring that is not drawn.

    A circled symbol without an element is a carbon, drawn as a dot.
    """

    element: str
    hydrogens: int = 0
    charge: int = 0
    isotope: int = 0
    circled: bool = False
    faint: bool = False

    @property
    def name(self) -> str:
        return str(self.isotope or "").translate(_SUPERSCRIPTS) + self.element

    @property
    def radius(self) -> float:
        if not self.element:
            return _DOT
        return 0.42 if self.circled else 0.2 + 0.1 * len(self.name)


@dataclass
class Formula:
    """Besides the bond labels, a bond may be a "wedge" or "hash" that starts at a stereocentre."""

    points: Sequence[complex]
    symbols: Sequence[Symbol | None]
    bonds: Sequence[Edge]
    faint_bonds: Sequence[Edge] = ()  # surroundings, which are no part of a pattern


def paint_formula(formula: Formula, highlight: Highlight) -> Canvas:
    canvas = Canvas()
    points = formula.points
    highlight.paint(canvas, points, 0.5)
    lone = set(highlight.vertices).difference(*highlight.edges)
    discs = [[points[v]] for v in highlight.vertices if formula.symbols[v] or v in lone]
    canvas.lines(discs, GLOW, 0.8)
    headings: list[list[complex]] = [[] for _ in points]
    for a, b, _ in (*formula.bonds, *formula.faint_bonds):
        headings[a].append(direction(points[b] - points[a]))
        headings[b].append(direction(points[a] - points[b]))
    centres, circles, circled = _rings(formula)
    for bonds, colour in ((formula.faint_bonds, FAINT), (formula.bonds, INK)):
        plain = [(a, b, "single" if ordered(a, b) in circled else bond) for a, b, bond in bonds]
        _paint_bonds(canvas, replace(formula, bonds=plain), colour, headings, centres)
    canvas.circles(circles, INK, _LINE)
    _paint_symbols(canvas, formula, headings)
    return canvas


def _paint_bonds(
    canvas: Canvas,
    formula: Formula,
    colour: str,
    headings: list[list[complex]],
    centres: dict[tuple[int, int], complex],
) -> None:
    solid: list[Sequence[complex]] = []
    dashed: list[Sequence[complex]] = []
    wedges = []
    for a, b, bond in formula.bonds:
        start, end = _trimmed(formula, a, b, 0)
        across = 1j * direction(end - start) * _BOND_GAP
        side = _inner_side(formula, a, b, headings, centres.get(ordered(a, b)))
        inner = [point + across * (side or 1) for point in _trimmed(formula, a, b, 0.13)]
        if bond == "single":
            solid.append((start, end))
        elif bond == "aromatic":
            solid.append((start, end))
            dashed.append(inner)
        elif bond == "double" and side:
            solid += [(start, end), inner]
        elif bond in _LINE_OFFSETS:
            solid += [(start + across * k, end + across * k) for k in _LINE_OFFSETS[bond]]
        elif bond == "wedge":
            wedges.append((start, end + across * 0.6, end - across * 0.6))
        elif bond == "hash":
            rungs = [(start + (end - start) * k / 5, across * k / 8) for k in range(1, 6)]
            solid += [(middle - half, middle + half) for middle, half in rungs]
        else:
            dashed.append((start, end))
    canvas.lines(solid, colour, _LINE)
    canvas.lines(dashed, colour, _LINE, dashed=True)
    canvas.polygons(wedges, colour, _LINE / 2, colour)


def _rings(
    formula: Formula,
) -> tuple[dict[tuple[int, int], complex], list[tuple[complex, float]], set[tuple[int, int]]]:
    """The centre of each ring bond's ring; a circle for each whole aromatic ring; its bonds."""
    labels = {ordered(a, b): bond for a, b, bond in (*formula.bonds, *formula.faint_bonds)}
    aromatic = {ordered(a, b) for a, b, bond in formula.bonds if bond == "aromatic"}
    centres: dict[tuple[int, int], complex] = {}
    circles, circled = [], set()

    def bonds_of(ring: list[int]) -> list[tuple[int, int]]:
        return [ordered(a, b) for a, b in pairwise([*ring, ring[0]])]

    # The last ring wins a shared bond: the one with most double bonds, as a chemist would have it.
    rings = small_rings(labels)
    rings.sort(key=lambda ring: (sum(labels[b] != "single" for b in bonds_of(ring)), -len(ring)))
    for ring in rings:
        bonds = bonds_of(ring)
        centre = sum(formula.points[v] for v in ring) / len(ring)
        centres |= dict.fromkeys(bonds, centre)
        if len(ring) <= _MAX_CIRCLED_RING and aromatic.issuperset(bonds):
            middles = [(formula.points[a] + formula.points[b]) / 2 for a, b in bonds]
            circles.append((centre, 0.62 * min(abs(middle - centre) for middle in middles)))
            circled.update(bonds)
    return centres, circles, circled


def _inner_side(
    formula: Formula, a: int, b: int, headings: list[list[complex]], centre: complex | None
) -> int:
    """The side, 1 or -1, for a bond's second line; 0 where two centred lines look better."""
    along = direction(formula.points[b] - formula.points[a])
    if centre is not None:
        return 1 if ((centre - formula.points[a]) / along).imag > 0 else -1
    if any(len(headings[v]) == 1 and formula.symbols[v] for v in (a, b)):
        lean = sum(headings[a] + headings[b]) / along
        if abs(lean.imag) < 0.1 or (formula.symbols[a] and formula.symbols[b]):
            return 0
    return 1 if (sum(headings[a] + headings[b]) / along).imag > -1e-6 else -1


def _trimmed(formula: Formula, a: int, b: int, least: float) -> tuple[complex, complex]:
    """The bond from a to b, stopping short of written atoms, and by `least` of the others."""
    start, end = formula.points[a], formula.points[b]
    cuts = [symbol.radius if (symbol := formula.symbols[v]) else least for v in (a, b)]
    along = direction(end - start) * min(1, 0.8 * abs(end - start) / (sum(cuts) + 1e-9))
    return start + along * cuts[0], end - along * cuts[1]


def _paint_symbols(canvas: Canvas, formula: Formula, headings: list[list[complex]]) -> None:
    texts = defaultdict(list)
    circles, dots = [], []
    for point, symbol, bonds in zip(formula.points, formula.symbols, headings, strict=True):
        if symbol is None:
            continue
        if not symbol.element:
            dots.append([point])
            continue
        colour = FAINT if symbol.faint else _COLOURS.get(symbol.element, _OTHER_COLOUR)
        for offset, text, size, anchor in _words(symbol, bonds):
            texts[colour, size, anchor].append((point + offset, text))
        if symbol.circled:
            circles.append((point, 0.33))
    canvas.circles(circles, MUTED, 0.03)
    canvas.lines(dots, MUTED, 2 * _DOT)
    for (colour, size, anchor), group in texts.items():
        canvas.texts(group, colour, size, anchor)


def _words(symbol: Symbol, bonds: list[complex]) -> Iterator[tuple[complex, str, float, str]]:
    """The element, then hydrogens and charge where there is room: (offset, text, size, anchor)."""
    yield 0, symbol.name, _FONT, "middle"
    reach = 0.37 if symbol.circled else 0.08 + 0.13 * len(symbol.name)
    if symbol.hydrogens:
        text = "H" + (str(symbol.hydrogens).translate(_SUBSCRIPTS) if symbol.hydrogens > 1 else "")
        # The side farthest from any bond, but right or left if that is clear enough.
        crowding = {s: max([0, *((b / s).real for b in bonds)]) for s in (1, -1, -1j, 1j)}
        side = min(crowding, key=lambda s: round(crowding[s] - 0.55 * abs(s.real), 3))
        anchor = {1.0: "start", -1.0: "end"}.get(side.real, "middle")
        yield side * (reach if side.real else reach + 0.28), text, _FONT, anchor
        bonds = [*bonds, side]
    if symbol.charge:
        start, width = widest_gap([*bonds, 1j, -1] if len(bonds) < 2 else bonds)
        amount = str(abs(symbol.charge)) if abs(symbol.charge) > 1 else ""
        sign = "+" if symbol.charge > 0 else "\N{MINUS SIGN}"
        yield cmath.rect(reach + 0.24, start + width / 2), amount + sign, 0.8 * _FONT, "middle"
