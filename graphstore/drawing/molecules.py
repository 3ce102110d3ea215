"""What to write at each atom and bond of a molecule, and where: by RDKit if present."""

from typing import Any

import numpy as np

from graphstore.drawing.formula import Formula, Symbol
from graphstore.drawing.layout import arranged, molecule_layout
from graphstore.graphs.graph import Edge, Graph
from graphstore.graphs.notation import atom_of
from graphstore.graphs.traversal import neighbours_of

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
