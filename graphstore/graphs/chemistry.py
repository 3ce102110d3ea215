"""The vocabulary of molecular graphs: how atoms and bonds are written as labels."""

import re
from typing import NamedTuple

# Bond labels are RDKit's bond types in lower case; these have a SMILES and SMARTS symbol.
BOND_SYMBOLS = {"single": "-", "double": "=", "triple": "#", "quadruple": "$", "aromatic": ":"}

_RICH_LABEL = re.compile(r"(?P<element>[A-Z][a-z]{0,2}|\*)(?P<h>H\d*)?(?P<ring>\(ring\))?")


class Atom(NamedTuple):
    """What a rich label says of an atom. A plain label is the element alone."""

    element: str
    hydrogens: int
    in_ring: bool


def rich_atom_label(atom: Atom) -> str:
    """For example "CH3", "O" or "NH(ring)"."""
    hydrogens = {0: "", 1: "H"}.get(atom.hydrogens, f"H{atom.hydrogens}")
    return atom.element + hydrogens + ("(ring)" if atom.in_ring else "")


def parse_rich_atom_label(label: str) -> Atom:
    match = _RICH_LABEL.fullmatch(label)
    if match is None:
        raise ValueError(f"not an atom label: {label!r}")
    hydrogens = int(match["h"][1:] or 1) if match["h"] else 0
    return Atom(match["element"], hydrogens, match["ring"] is not None)
