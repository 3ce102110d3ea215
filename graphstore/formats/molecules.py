"""Molecules to labelled graphs, through RDKit. Workers import this module, so it stays light."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, Literal, NamedTuple

from graphstore.errors import import_extra
from graphstore.formats import limits
from graphstore.graphs.chemistry import Atom, rich_atom_label
from graphstore.graphs.graph import Edge

Notation = Literal["smiles", "molblock", "object"]
_USER_NUMBER = "graphstore_number"


class Parsed(NamedTuple):
    labels: list[str]
    edges: list[Edge]
    smiles: str | None = None  # None where the user's own SMILES numbers the atoms this way
    atom_numbers: list[str] | None = None


class _RejectedError(Exception):
    """The molecule gives no graph, for the reason in the message."""


@cache
def chem() -> Any:
    return import_extra("rdkit.Chem", "chem", "Reading molecules")


def parse_batch(
    batch: Sequence[tuple[Notation, Any]], rich: bool, largest_fragment: bool
) -> list[Parsed | str]:
    """For each molecule its graph, or the reason why there is none."""
    results: list[Parsed | str] = []
    with chem().rdBase.BlockLogs():
        for notation, given in batch:
            try:
                results.append(_parse(notation, given, rich, largest_fragment))
            except (_RejectedError, ValueError, RuntimeError) as error:
                results.append(" ".join(str(error).split())[:200])
    return results


def is_smiles(text: str) -> bool:
    try:
        with chem().rdBase.BlockLogs():
            return len(text) < 1_000 and _from_smiles(text) is not None
    except (_RejectedError, ValueError, RuntimeError):
        return False


def atom_labels(mol: Any, rich: bool) -> list[str]:
    """The one place that decides what a vertex label says of an atom."""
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


def _bonds(mol: Any) -> list[Edge]:
    bonds = map(mol.GetBondWithIdx, range(mol.GetNumBonds()))
    return [_edge(b.GetBeginAtomIdx(), b.GetEndAtomIdx(), b.GetBondType()) for b in bonds]


@lru_cache(maxsize=2**14)
def _edge(begin: int, end: int, bond_type: Any) -> Edge:
    """Equal edges are one object, which a worker's pickle then holds once."""
    return min(begin, end), max(begin, end), str(bond_type).lower()


def _parse(notation: Notation, given: Any, rich: bool, largest_fragment: bool) -> Parsed:
    if notation == "smiles":
        mol = _from_smiles(given)
        if not (largest_fragment and "." in given and len(chem().GetMolFrags(mol)) > 1):
            return Parsed(atom_labels(mol, rich), _bonds(mol))
    else:
        mol = _from_molblock(given) if notation == "molblock" else _from_object(given)
    mol, smiles, numbers = _as_smiles(mol, int(notation == "molblock"), largest_fragment)
    return Parsed(atom_labels(mol, rich), _bonds(mol), smiles, numbers)


@cache
def _smiles_parameters(sanitize: bool) -> Any:
    parameters = chem().SmilesParserParams()
    parameters.parseName = False  # or "CC O" would be ethane, named O
    parameters.sanitize = parameters.removeHs = sanitize
    return parameters


def _from_smiles(smiles: str) -> Any:
    if not smiles:
        raise _RejectedError("no SMILES")
    if len(smiles) > limits.MAX_SMILES_CHARACTERS:
        raise _RejectedError(f"past the limit of {limits.MAX_SMILES_CHARACTERS:,} characters")
    if not (smiles.isascii() and smiles.isprintable()):  # RDKit would read up to that character
        raise _RejectedError("not valid SMILES")
    mol = None
    if len(smiles) <= limits.MAX_MOLECULE_ATOMS:
        mol = chem().MolFromSmiles(smiles, _smiles_parameters(True))
    if mol is None:
        # Step by step, to learn the reason, and to count atoms before the costly part.
        _sanitized(chem().MolFromSmiles(smiles, _smiles_parameters(False)), "not valid SMILES")
        mol = chem().MolFromSmiles(smiles, _smiles_parameters(True))
    if mol is None:
        raise _RejectedError("not valid SMILES")
    return mol


def _from_molblock(block: str) -> Any:
    mol = chem().MolFromMolBlock(block, sanitize=False, removeHs=False)
    mol = _sanitized(mol, "not a valid mol block")
    chem().AssignStereochemistry(mol, cleanIt=True)
    return mol


def _from_object(mol: Any) -> Any:
    return _sanitized(None if mol is None else chem().Mol(mol), "None in place of a molecule")


def _sanitized(mol: Any, reason_for_none: str) -> Any:
    if mol is None:
        raise _RejectedError(reason_for_none)
    if mol.GetNumAtoms() > limits.MAX_MOLECULE_ATOMS:
        raise _RejectedError(f"past the limit of {limits.MAX_MOLECULE_ATOMS:,} atoms")
    if mol.GetNumAtoms() == 0:
        raise _RejectedError("no atoms")
    chem().SanitizeMol(mol)
    return mol


def _as_smiles(mol: Any, first_number: int, largest_fragment: bool) -> tuple[Any, str, list[str]]:
    """The molecule as read back from its SMILES, that SMILES, and the user's atom numbers."""
    for index in range(mol.GetNumAtoms()):
        mol.GetAtomWithIdx(index).SetIntProp(_USER_NUMBER, first_number + index)
    mol = chem().RemoveHs(mol)
    if largest_fragment:
        mol = max(chem().GetMolFrags(mol, asMols=True), key=lambda part: part.GetNumHeavyAtoms())
    smiles = chem().MolToSmiles(mol)
    order = mol.GetProp("_smilesAtomOutputOrder").strip("[],").split(",")
    numbers = [mol.GetAtomWithIdx(int(index)).GetProp(_USER_NUMBER) for index in order]
    reread = _from_smiles(smiles)
    if reread.GetNumAtoms() < len(numbers):
        # A hydrogen was kept for a reason that the SMILES does not show; it goes this time.
        with_hydrogens = chem().MolFromSmiles(smiles, _smiles_parameters(False))
        for atom, number in zip(with_hydrogens.GetAtoms(), numbers, strict=True):
            atom.SetProp(_USER_NUMBER, number)
        numbers = [a.GetProp(_USER_NUMBER) for a in chem().RemoveHs(with_hydrogens).GetAtoms()]
    if reread.GetNumAtoms() != len(numbers):
        raise _RejectedError("its SMILES does not read back as the same atoms")
    return reread, smiles, numbers
