"""What to write at each atom and bond of a molecule or fragment, and where: by RDKit if present."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from graphstore.drawing.formula import Formula, Symbol
from graphstore.drawing.layout import arranged, molecule_layout
from graphstore.graphs.graph import Edge, Graph
from graphstore.graphs.notation import aromatic_atoms, atom_of
from graphstore.graphs.traversal import neighbours_of, on_cycles

_BOND_ORDERS = {"double": 2, "triple": 3, "quadruple": 4, "aromatic": 1.5}
_MAX_ATOMS_ALL_WRITTEN = 4
_STEREO_BONDS = {"BEGINWEDGE": "wedge", "BEGINDASH": "hash"}


def molecule_formula(molecule: Graph, smiles: str | None, aspect: float) -> Formula:
    """A whole molecule. Charges, isotopes and stereo are not in its labels, so they need RDKit."""
    parsed = _parsed(molecule, smiles) if smiles else None
    if parsed is not None:
        symbols = [_rdkit_symbol(atom) for atom in parsed.GetAtoms()]
        return Formula(_rdkit_points(parsed, aspect), symbols, [*map(_edge, parsed.GetBonds())])
    atoms = [atom_of(label, rich=True) for label in molecule.vertex_labels]
    plain = [
        None if atom.element == "C" and bonds else Symbol(atom.element, atom.hydrogens)
        for atom, bonds in zip(atoms, neighbours_of(molecule), strict=True)
    ]
    return Formula(molecule_layout(molecule, aspect), plain, molecule.edges)


def fragment_formula(
    pattern: Graph,
    rich: bool,
    aspect: float,
    in_ring: Sequence[bool] | None = None,
    places: Sequence[complex] | None = None,
) -> Formula:
    """A pattern, with only the hydrogens that its labels give.

    Under rich labels a carbon is a bare corner only where a chemist would read the right number
    of hydrogens into it, and an atom of a ring that the fragment does not show is circled.
    """
    neighbours = neighbours_of(pattern)
    evident_rings = aromatic_atoms(pattern) | on_cycles(neighbours)
    symbols: list[Symbol | None] = []
    for vertex, label in enumerate(pattern.vertex_labels):
        atom = atom_of(label, rich)
        circled = (in_ring[vertex] if in_ring else atom.in_ring) and vertex not in evident_rings
        valence = atom.hydrogens + sum(_BOND_ORDERS.get(b, 1) for b in neighbours[vertex].values())
        misleading = rich and (circled or valence < 4)
        written = atom.element != "C" or misleading or len(neighbours) <= _MAX_ATOMS_ALL_WRITTEN
        corner = Symbol("", circled=True) if circled else None
        symbols.append(Symbol(atom.element, atom.hydrogens, circled=circled) if written else corner)
    points = (
        arranged(pattern, np.array(places), aspect) if places else molecule_layout(pattern, aspect)
    )
    # Written atoms leave little of a bond to see, unless it is longer.
    lettered = [symbol is not None and symbol.element for symbol in symbols]
    stretch = 1.3 if any(lettered[a] and lettered[b] for a, b, _ in pattern.edges) else 1
    return Formula([point * stretch for point in points], symbols, pattern.edges)


def _parsed(molecule: Graph, smiles: str) -> Any:
    """RDKit's molecule, laid out, or None without RDKit or if the SMILES is not of this graph."""
    try:
        from rdkit import Chem, rdBase
        from rdkit.Chem import rdDepictor
    except ImportError:
        return None
    with rdBase.BlockLogs():
        parsed = Chem.MolFromSmiles(smiles)
        if parsed is None or not _same_skeleton(parsed, molecule):
            return None
        rdDepictor.Compute2DCoords(parsed, bondLength=1.0, forceRDKit=True, useRingTemplates=True)
        Chem.KekulizeIfPossible(parsed)
        Chem.WedgeMolBonds(parsed, parsed.GetConformer())
    return parsed


def _same_skeleton(parsed: Any, molecule: Graph) -> bool:
    elements = [atom_of(label, rich=True).element for label in molecule.vertex_labels]
    bonds = {frozenset(_edge(bond)[:2]) for bond in parsed.GetBonds()}
    same_atoms = [atom.GetSymbol() for atom in parsed.GetAtoms()] == elements
    return same_atoms and bonds == {frozenset(edge[:2]) for edge in molecule.edges}


def _rdkit_points(molecule: Any, aspect: float) -> list[complex]:
    # RDKit's y runs upwards. Leaving it so would mirror every stereocentre.
    points = molecule.GetConformer().GetPositions() @ np.array([1, -1j, 0])
    graph = Graph([""] * len(points), [*map(_edge, molecule.GetBonds())])
    return arranged(graph, points, aspect)


def _rdkit_symbol(atom: Any) -> Symbol | None:
    symbol = Symbol(
        atom.GetSymbol(), atom.GetTotalNumHs(), atom.GetFormalCharge(), atom.GetIsotope()
    )
    ordinary = not (symbol.charge or symbol.isotope or atom.GetNumRadicalElectrons())
    allene = [bond.GetBondTypeAsDouble() for bond in atom.GetBonds()] == [2, 2]
    return (
        None if symbol.element == "C" and atom.GetDegree() and ordinary and not allene else symbol
    )


def _edge(bond: Any) -> Edge:
    label = _STEREO_BONDS.get(bond.GetBondDir().name, bond.GetBondType().name.lower())
    return bond.GetBeginAtomIdx(), bond.GetEndAtomIdx(), label
