"""Molecules to labelled graphs, through RDKit. Workers import this module, so it stays light."""

from collections.abc import Sequence
from functools import cache
from itertools import chain, combinations, islice
from typing import Any, Literal, NamedTuple

from graphstore.formats import limits
from graphstore.formats.molecule_labels import BondBatch, atom_labels, chem
from graphstore.graphs.graph import Edge

Notation = Literal["smiles", "molblock", "object"]
_USER_NUMBER = "graphstore_number"
_MAX_TAUTOMERS = 200


class Parsed(NamedTuple):
    labels: list[str]
    edges: list[Edge]
    smiles: str | None = None  # None where the user's own SMILES numbers the atoms this way
    atom_numbers: list[str] | None = None
    gained_hydrogens: bool = False


class _RejectedError(Exception):
    """The molecule gives no graph, for the reason in the message."""


def parse_batch(
    batch: Sequence[tuple[Notation, Any]], rich: bool, largest_fragment: bool
) -> list[Parsed | str]:
    """For each molecule its graph, or the reason why there is none."""
    results: list[Parsed | str] = []
    bonds = BondBatch()
    with chem().rdBase.BlockLogs():
        for notation, given in batch:
            try:
                results.append(_parse(notation, given, rich, largest_fragment, bonds))
            except (_RejectedError, ValueError, RuntimeError) as error:
                results.append(" ".join(str(error).split())[:200])
    bonds.fill()
    return results


def is_smiles(text: str) -> bool:
    try:
        with chem().rdBase.BlockLogs():
            return len(text) < 1_000 and _from_smiles(text) is not None
    except (_RejectedError, ValueError, RuntimeError):
        return False


def _parse(
    notation: Notation, given: Any, rich: bool, largest_fragment: bool, bonds: BondBatch
) -> Parsed:
    gained_hydrogens = False
    if notation == "molblock":
        mol, gained_hydrogens = _from_molblock(given)
    elif notation == "object":
        mol = _checked(None if given is None else chem().Mol(given), "None in place of a molecule")
        chem().SanitizeMol(mol)
    else:
        mol = _from_smiles(given)
        if not (largest_fragment and "." in given and len(chem().GetMolFrags(mol)) > 1):
            return Parsed(atom_labels(mol, given, rich), bonds.add(mol))
        mol = _whole_from_smiles(given)
    mol, smiles, numbers = _as_smiles(mol, int(notation == "molblock"), largest_fragment)
    labels = atom_labels(mol, smiles, rich)
    return Parsed(labels, bonds.add(mol), smiles, numbers, gained_hydrogens)


@cache
def _smiles_parameters(sanitize: bool) -> Any:
    parameters = chem().SmilesParserParams()
    parameters.parseName = False  # or "CC O" would be ethane, named O
    parameters.sanitize = parameters.removeHs = sanitize
    return parameters


@cache
def _steps_for_labels() -> int:
    flags = chem().SanitizeFlags
    unused = flags.SANITIZE_SETCONJUGATION | flags.SANITIZE_SETHYBRIDIZATION
    return int(flags.SANITIZE_ALL ^ unused)


def _from_smiles(smiles: str) -> Any:
    """Good for labels only: stereochemistry is left out, to save time."""
    if not smiles:
        raise _RejectedError("no SMILES")
    if len(smiles) > limits.MAX_SMILES_CHARACTERS:
        raise _RejectedError(f"past the limit of {limits.MAX_SMILES_CHARACTERS:,} characters")
    if not (smiles.isascii() and smiles.isprintable()):  # RDKit would read up to that character
        raise _RejectedError("not valid SMILES")
    mol = _checked(chem().MolFromSmiles(smiles, _smiles_parameters(False)), "not valid SMILES")
    chem().SanitizeMol(mol, _steps_for_labels())
    # Which hydrogen atoms stay does depend on stereochemistry.
    return mol if mol.GetNumHeavyAtoms() == mol.GetNumAtoms() else _whole_from_smiles(smiles)


def _whole_from_smiles(smiles: str) -> Any:
    return _checked(chem().MolFromSmiles(smiles, _smiles_parameters(True)), "not valid SMILES")


def _from_molblock(block: str) -> tuple[Any, bool]:
    """The molecule, and whether it had to be given hydrogens."""
    raw = chem().MolFromMolBlock(block, sanitize=False, removeHs=False)
    mol = chem().Mol(_checked(raw, "not a valid mol block"))
    gained_hydrogens = False
    try:
        chem().SanitizeMol(mol)
    except chem().KekulizeException:
        mol, gained_hydrogens = _with_ring_hydrogens(raw), True
        chem().SanitizeMol(mol)
    chem().AssignStereochemistry(mol, cleanIt=True)
    return mol, gained_hydrogens


def _with_ring_hydrogens(mol: Any) -> Any:
    """The first valid tautomer with fewest NH, or else the molecule as it is.

    A mol block with aromatic bonds cannot say which nitrogen has a hydrogen, as indole's does.
    """
    nitrogens = [
        atom.GetIdx()
        for atom in mol.GetAtoms()
        if (atom.GetSymbol(), atom.GetFormalCharge()) == ("N", 0)
        and [bond.GetIsAromatic() for bond in atom.GetBonds()] == [True, True]
    ]
    choices = chain.from_iterable(combinations(nitrogens, k + 1) for k in range(len(nitrogens)))
    for choice in islice(choices, _MAX_TAUTOMERS):
        tautomer = chem().Mol(mol)
        for index in choice:
            tautomer.GetAtomWithIdx(index).SetNumExplicitHs(1)
        if not chem().SanitizeMol(tautomer, catchErrors=True):
            return tautomer
    return mol


def _checked(mol: Any, reason_for_none: str) -> Any:
    if mol is None:
        raise _RejectedError(reason_for_none)
    if mol.GetNumAtoms() > limits.MAX_MOLECULE_ATOMS:
        raise _RejectedError(f"past the limit of {limits.MAX_MOLECULE_ATOMS:,} atoms")
    if mol.GetNumAtoms() == 0:
        raise _RejectedError("no atoms")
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
