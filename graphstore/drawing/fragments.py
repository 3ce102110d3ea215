"""A molecular pattern as a formula: alone, or with its surroundings in a molecule drawn faintly."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np

from graphstore.drawing.formula import Formula, Symbol
from graphstore.drawing.highlight import ordered
from graphstore.drawing.layout import arranged, excerpt, molecule_layout
from graphstore.drawing.molecules import molecule_formula
from graphstore.drawing.skeleton import small_rings
from graphstore.graphs.graph import Edge, Graph, Record
from graphstore.graphs.notation import aromatic_atoms, atom_of
from graphstore.graphs.traversal import neighbours_of, on_cycles

Host = tuple[Record, Sequence[int]]  # a molecule, and its atom for each of a pattern's

_BOND_ORDERS = {"double": 2, "triple": 3, "quadruple": 4, "aromatic": 1.5}
_MAX_ATOMS_ALL_WRITTEN = 4
_MAX_RING_COMPLETED = 8
_LEAST_DISTANCE = 0.8


def fragment_formula(
    pattern: Graph,
    rich: bool,
    aspect: float,
    in_ring: Sequence[bool] | None = None,
    host: Host | None = None,
) -> Formula:
    """A pattern, with only the hydrogens that its labels give.

    Under rich labels a carbon is a bare corner only where a chemist would read the right number
    of hydrogens into it, and an atom of a ring that the drawing does not show is circled.
    """
    in_ring = in_ring or [atom_of(label, rich).in_ring for label in pattern.vertex_labels]
    ring_atoms = aromatic_atoms(pattern).union(v for v, flag in enumerate(in_ring) if flag)
    placed = _surrounded(pattern, rich, ring_atoms, host, aspect) if host else None
    whole, points = placed or (pattern, molecule_layout(pattern, aspect))
    symbols = _symbols(pattern, whole, rich, ring_atoms)
    # Written atoms leave little of a bond to see, unless it is longer.
    lettered = [symbol is not None and symbol.element for symbol in symbols]
    stretch = 1.3 if any(lettered[a] and lettered[b] for a, b, _ in pattern.edges) else 1
    faint = whole.edges[len(pattern.edges) :]
    return Formula([point * stretch for point in points], symbols, pattern.edges, faint)


def _symbols(
    pattern: Graph, whole: Graph, rich: bool, ring_atoms: Collection[int]
) -> list[Symbol | None]:
    count, neighbours = len(pattern.vertex_labels), neighbours_of(whole)
    evident_rings = aromatic_atoms(whole) | on_cycles(neighbours)
    few = count <= (1 if len(neighbours) > count else _MAX_ATOMS_ALL_WRITTEN)
    symbols: list[Symbol | None] = []
    for vertex, label in enumerate(pattern.vertex_labels):
        atom = atom_of(label, rich)
        circled = vertex in ring_atoms and vertex not in evident_rings
        valence = atom.hydrogens + sum(_BOND_ORDERS.get(b, 1) for b in neighbours[vertex].values())
        symbol = Symbol(atom.element, atom.hydrogens, circled=circled)
        if atom.element != "C" or few or (rich and (circled or valence < 4)):
            symbols.append(symbol)
        else:
            symbols.append(replace(symbol, element="") if circled else None)
    elements = (atom_of(label, rich=True).element for label in whole.vertex_labels[count:])
    return symbols + [None if name == "C" else Symbol(name, faint=True) for name in elements]


def _surrounded(
    pattern: Graph, rich: bool, ring_atoms: set[int], host: Host, aspect: float
) -> tuple[Graph, list[complex]] | None:
    """The pattern followed by its surroundings, with their places in the molecule.

    None if the molecule is too large to lay out, or if its drawing distorts that part.
    """
    record, match = host
    molecule = record.graph
    if excerpt(molecule, "molecule", ())[0] is not molecule:
        return None
    unclosed = {match[v] for v in ring_atoms - on_cycles(neighbours_of(pattern))}
    own = {ordered(match[a], match[b]) for a, b, _ in pattern.edges}
    around = _rings_through(molecule, unclosed, own)
    if rich:  # the other bonds of an atom show how many hydrogens it has
        around |= {ordered(a, b) for a, b, _ in molecule.edges if a in match or b in match}
    bonds: list[Edge] = [edge for edge in molecule.edges if ordered(*edge[:2]) in around - own]
    atoms = [*dict.fromkeys([*match, *(end for bond in bonds for end in bond[:2])])]
    whole = Graph(
        [molecule.vertex_labels[atom] for atom in atoms],
        [*pattern.edges, *((atoms.index(a), atoms.index(b), label) for a, b, label in bonds)],
    )
    places = np.array(molecule_formula(molecule, record.text, aspect).points)[atoms]
    if any(abs(a - b) < _LEAST_DISTANCE for a, b in combinations(places, 2)):
        return None
    return whole, arranged(whole, places, aspect)


def _rings_through(
    molecule: Graph, atoms: set[int], own: set[tuple[int, int]]
) -> set[tuple[int, int]]:
    """The bonds of a few small rings that cover the atoms, best those along the `own` bonds."""
    rings = [
        {ordered(a, b) for a, b in pairwise([*ring, ring[0]])}
        for ring in small_rings(edge[:2] for edge in molecule.edges)
        if len(ring) <= _MAX_RING_COMPLETED
    ]
    bonds: set[tuple[int, int]] = set()
    for ring in sorted(rings, key=lambda ring: -len(ring & own)):
        if covered := atoms & {end for bond in ring for end in bond}:
            atoms, bonds = atoms - covered, bonds | ring
    return bonds
