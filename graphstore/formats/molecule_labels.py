"""The vertices and edges of an RDKit molecule.

Asking RDKit atom by atom and bond by bond costs as much as parsing does, so both have a path
that asks once for the whole molecule.
"""

import re
from functools import cache, lru_cache
from typing import Any

from graphstore.errors import import_extra
from graphstore.graphs.chemistry import Atom, rich_atom_label
from graphstore.graphs.graph import Edge

_ATOM_TOKEN = re.compile(r"\[[^]]*]|Cl|Br|[A-Za-z*]")
_BOND_OF_ORDER = {1.0: "single", 1.5: "aromatic", 2.0: "double", 3.0: "triple", 4.0: "quadruple"}
_MAX_MATRIX_ATOMS = 200  # the matrix grows with the square
_MAX_KNOWN_ATOMS = 2**16
_known_atoms: dict[bool, dict[tuple[str, int], str]] = {False: {}, True: {}}


@cache
def chem(module: str = "") -> Any:
    return import_extra(f"rdkit.Chem{module}", "chem", "Reading molecules")


def atom_labels(mol: Any, smiles: str, rich: bool) -> list[str]:
    """The labels of a molecule that was parsed from this SMILES.

    An atom's token in the SMILES fixes its element. Its invariant hashes its hydrogen count and
    ring membership. Together they identify a label that was worked out before.
    """
    tokens = _ATOM_TOKEN.findall(smiles)
    if len(tokens) != mol.GetNumAtoms() or " " in smiles:  # hydrogens were removed, or CXSMILES
        return _labels_one_by_one(mol, rich)
    invariants = chem(".rdMolDescriptors").GetConnectivityInvariants(mol)
    known = _known_atoms[rich]
    try:
        return list(map(known.__getitem__, zip(tokens, invariants, strict=True)))
    except KeyError:
        if len(known) > _MAX_KNOWN_ATOMS:
            known.clear()
        labels = _labels_one_by_one(mol, rich)
        known.update(zip(zip(tokens, invariants, strict=True), labels, strict=True))
        return labels


def _labels_one_by_one(mol: Any, rich: bool) -> list[str]:
    atoms = map(mol.GetAtomWithIdx, range(mol.GetNumAtoms()))  # faster than GetAtoms
    if not rich:
        return [_element(atom.GetAtomicNum()) for atom in atoms]
    return [_rich_label(a.GetAtomicNum(), a.GetTotalNumHs(True), a.IsInRing()) for a in atoms]


@cache
def _element(number: int) -> str:
    return str(chem().GetPeriodicTable().GetElementSymbol(number))


@cache
def _rich_label(number: int, hydrogens: int, in_ring: bool) -> str:
    return rich_atom_label(Atom(_element(number), hydrogens, in_ring))


def bonds(mol: Any) -> list[Edge]:
    """Sorted, each with its lower atom first."""
    atoms, count = mol.GetNumAtoms(), mol.GetNumBonds()
    if atoms <= _MAX_MATRIX_ATOMS:
        orders = chem().GetAdjacencyMatrix(mol, True).ravel()
        cells = (orders != 0).nonzero()[0]
        if len(cells) == 2 * count:  # a dative bond fills one cell, an unspecified bond none
            edges = map(_edge_at, [atoms] * len(cells), cells.tolist(), orders[cells].tolist())
            return list(filter(None, edges))
    return sorted(
        (*sorted((b.GetBeginAtomIdx(), b.GetEndAtomIdx())), str(b.GetBondType()).lower())
        for b in map(mol.GetBondWithIdx, range(count))
    )


@lru_cache(maxsize=2**16)
def _edge_at(atoms: int, cell: int, order: float) -> Edge | None:
    """Equal edges are one object, which a worker's pickle then holds once."""
    begin, end = divmod(cell, atoms)
    return (begin, end, _BOND_OF_ORDER[order]) if begin < end else None
