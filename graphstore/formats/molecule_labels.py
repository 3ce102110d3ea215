"""The vertices and edges of an RDKit molecule.

Asking RDKit atom by atom and bond by bond costs as much as parsing does, so both have a path
that asks once for the whole molecule.
"""

import re
from functools import cache, lru_cache
from itertools import islice
from typing import Any

import numpy as np

from graphstore.errors import import_extra
from graphstore.graphs.chemistry import Atom, rich_atom_label
from graphstore.graphs.graph import Edge

_ATOM_TOKEN = re.compile(r"\[[^]]*]|Cl|Br|[A-Za-z*]")
_BOND_OF_ORDER = {1.0: "single", 1.5: "aromatic", 2.0: "double", 3.0: "triple", 4.0: "quadruple"}
_MAX_MATRIX_ATOMS = 128  # the matrix grows with the square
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


class BondBatch:
    """Lists the bonds of many molecules at once, sorted, each with its lower atom first."""

    def __init__(self) -> None:
        self._matrices: list[np.ndarray] = []
        self._lists: list[list[Edge]] = []

    def add(self, mol: Any) -> list[Edge]:
        """The molecule's list, which is complete after `fill`."""
        if mol.GetNumAtoms() > _MAX_MATRIX_ATOMS:
            return _bonds_one_by_one(mol)
        orders = chem().GetAdjacencyMatrix(mol, True)
        # A dative bond fills one cell, and an unspecified bond none.
        if np.count_nonzero(orders) != 2 * mol.GetNumBonds():
            return _bonds_one_by_one(mol)
        self._matrices.append(orders)
        self._lists.append([])
        return self._lists[-1]

    def fill(self) -> None:
        if not self._matrices:
            return
        orders = np.concatenate(self._matrices, axis=None)
        atoms = np.array(list(map(len, self._matrices)))
        starts = np.cumsum(atoms**2) - atoms**2
        cells = np.flatnonzero(orders != 0)
        owners = np.searchsorted(starts, cells, side="right") - 1
        begins, ends = np.divmod(cells - starts[owners], atoms[owners])
        upper = begins < ends
        edges = map(_edge, *(column[upper].tolist() for column in (begins, ends, orders[cells])))
        counts = np.bincount(owners[upper], minlength=len(atoms)).tolist()
        for bonds, count in zip(self._lists, counts, strict=True):
            bonds.extend(islice(edges, count))


def _bonds_one_by_one(mol: Any) -> list[Edge]:
    edges = []
    for bond in map(mol.GetBondWithIdx, range(mol.GetNumBonds())):
        begin, end = sorted((bond.GetBeginAtomIdx(), bond.GetEndAtomIdx()))
        edges.append((begin, end, str(bond.GetBondType()).lower()))
    return sorted(edges)


@lru_cache(maxsize=2**14)
def _edge(begin: int, end: int, order: float) -> Edge:
    """Equal edges are one object, which a worker's pickle then holds once."""
    return begin, end, _BOND_OF_ORDER[order]
