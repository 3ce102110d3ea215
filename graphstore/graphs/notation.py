"""Patterns as one line of text: a SMILES-like form for people, and SMARTS for RDKit."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count

from graphstore.errors import OptionError
from graphstore.graphs.chemistry import BOND_SYMBOLS, Atom, parse_rich_atom_label
from graphstore.graphs.graph import Graph, Kind
from graphstore.graphs.text import printable
from graphstore.graphs.traversal import (
    Neighbours,
    components_of,
    distances_from,
    neighbours_of,
    on_cycles,
)

_ELEMENTS = """
    * H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se
    Br Kr Rb Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb Dy
    Ho Er Tm Yb Lu Hf Ta W Re Os Ir Pt Au Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U Np Pu Am Cm Bk Cf
    Es Fm Md No Lr Rf Db Sg Bh Hs Mt Ds Rg Cn Nh Fl Mc Lv Ts Og
"""
ATOMIC_NUMBERS = {symbol: number for number, symbol in enumerate(_ELEMENTS.split())}
_WITHOUT_BRACKETS = {"*", "B", "C", "N", "O", "P", "S", "F", "Cl", "Br", "I"}

# A dative edge has no direction, but RDKit's "->" has one even as "->,<-", and its other rare
# bonds have no symbol at all. So they are all written as "none of the common ones".
_RARE_BOND_SMARTS = "&".join(f"!{symbol}" for symbol in BOND_SYMBOLS.values())

# Small fragments often differ in nothing but hydrogens and ring membership; in large ones
# these hide the skeleton.
MAX_ATOMS_IN_FULL = 6


def pattern_text(pattern: Graph, kind: Kind, rich: bool) -> str:
    """One line for a person to read, free of control characters. It does not identify a pattern.

    Molecules look like SMILES: `CC(=O)Nc1ccccc1`. Rich labels add hydrogens and `;R` for an atom
    whose ring is not evident, as in `[CH2;R][NH;R]`; past `MAX_ATOMS_IN_FULL` atoms, only the
    hydrogens on heteroatoms. Other graphs have vertex labels in brackets, edge labels between
    dashes, and `%1` at both ends of an edge that closes a cycle: `[a]%1-x-[b]-[c]-y-%1`.
    """
    if kind == "molecule":
        return _molecule_text(pattern, rich)
    vertices = [f"[{_quoted(label)}]" for label in pattern.vertex_labels]
    return _line(pattern, vertices, lambda _, __, label: _edge_text(label), "%{}".format)


def written_order(pattern: Graph) -> list[int]:
    """The pattern's vertices, in the order in which its text names them."""
    numbers = [f"{vertex} " for vertex in range(len(pattern.vertex_labels))]
    return [*map(int, re.findall(r"\d+", _line(pattern, numbers, lambda *_: "", lambda _: "")))]


def smarts(pattern: Graph, rich: bool) -> str:
    """SMARTS for the molecules that contain the pattern.

    It is exact, except that bonds outside `BOND_SYMBOLS` (dative, zero-order) match one another.
    """
    atoms = [_atom_smarts(atom_of(label, rich), rich) for label in pattern.vertex_labels]
    return _line(
        pattern, atoms, lambda _, __, bond: BOND_SYMBOLS.get(bond, _RARE_BOND_SMARTS), _ring_number
    )


def atom_of(label: str, rich: bool) -> Atom:
    """The atom of a vertex label. A plain label gives no hydrogens and no ring."""
    try:
        atom = parse_rich_atom_label(label)
    except ValueError:
        atom = None
    if atom is None or atom.element not in ATOMIC_NUMBERS or not (rich or label == atom.element):
        raise OptionError(
            f"The label {label!r} is not an atom. Chemical notation needs a dataset that was "
            "imported from SMILES, SDF or RDKit molecules."
        )
    return atom


def aromatic_atoms(molecule: Graph) -> set[int]:
    return {end for *ends, bond in molecule.edges if bond == "aromatic" for end in ends}


def _atom_smarts(atom: Atom, rich: bool) -> str:
    tests = [f"#{ATOMIC_NUMBERS[atom.element]}"]
    if rich:
        tests += [f"H{atom.hydrogens}", "R" if atom.in_ring else "!R"]
    return f"[{'&'.join(tests)}]"


def _molecule_text(pattern: Graph, rich: bool) -> str:
    aromatic = aromatic_atoms(pattern)
    evident_rings = aromatic | on_cycles(neighbours_of(pattern))
    in_full = len(pattern.vertex_labels) <= MAX_ATOMS_IN_FULL

    def atom_text(vertex: int, atom: Atom) -> str:
        text = atom.element.lower() if vertex in aromatic else atom.element
        if atom.hydrogens and (in_full or atom.element != "C"):
            text += "H" if atom.hydrogens == 1 else f"H{atom.hydrogens}"
        if atom.in_ring and in_full and vertex not in evident_rings:
            text += ";R"
        bare = atom.element in _WITHOUT_BRACKETS and len(text) == len(atom.element)
        return text if bare else f"[{text}]"

    def bond_text(source: int, target: int, bond: str) -> str:
        implied = "aromatic" if source in aromatic and target in aromatic else "single"
        return "" if bond == implied else BOND_SYMBOLS.get(bond, "~")

    atoms = [atom_text(v, atom_of(label, rich)) for v, label in enumerate(pattern.vertex_labels)]
    return _line(pattern, atoms, bond_text, _ring_number)


def _ring_number(number: int) -> str:
    if number < 10:
        return str(number)
    return f"%{number}" if number < 100 else f"%({number})"


def _quoted(label: str) -> str:
    return printable(re.sub(r"[\\\[\]{}]", r"\\\g<0>", label))


def _edge_text(label: str) -> str:
    if not label:
        return "-"
    return f"-{label}-" if label.isalnum() else f"-{{{_quoted(label)}}}-"


@dataclass
class _Tree:
    """A depth-first spanning tree. The last child goes on with the chain; the others branch."""

    root: int
    children: dict[int, list[int]]
    parent: dict[int, int]


def _line(
    graph: Graph,
    vertex_texts: Sequence[str],
    edge_text: Callable[[int, int, str], str],
    closure_text: Callable[[int], str],
) -> str:
    """Write a graph as SMILES does: chains, branches in parentheses, numbered ring closures."""
    neighbours = neighbours_of(graph)
    open_rings: dict[tuple[int, int], int] = {}

    def closures(vertex: int, tree: _Tree) -> Iterator[str]:
        taken = set(open_rings.values())  # a number that closes here is not reused here
        for other, label in neighbours[vertex].items():
            if (other, vertex) in open_rings:
                yield edge_text(other, vertex, label) + closure_text(
                    open_rings.pop((other, vertex))
                )
            elif other != tree.parent[vertex] and vertex != tree.parent[other]:
                number = open_rings[vertex, other] = next(n for n in count(1) if n not in taken)
                taken.add(number)
                yield closure_text(number)

    def tokens(tree: _Tree) -> Iterator[str]:
        pending: list[int | str] = [tree.root]
        while pending:
            item = pending.pop()
            if isinstance(item, str):
                yield item
                continue
            yield vertex_texts[item]
            yield from closures(item, tree)
            for position, child in enumerate(reversed(tree.children[item])):
                edge = edge_text(item, child, neighbours[item][child])
                pending += [")", child, edge, "("] if position else [child, edge]

    roots = [_chain_end(graph, neighbours, min(part)) for part in components_of(neighbours)]
    return ".".join("".join(tokens(_spanning_tree(neighbours, root))) for root in roots)


def _chain_end(graph: Graph, neighbours: Neighbours, vertex: int) -> int:
    """Where a chemist would start: an end of the longest chain, best a leaf."""

    def farthest(start: int) -> int:
        distances = distances_from(neighbours, start)
        return max(distances, key=lambda v: (len(neighbours[v]) == 1, distances[v], *taste(v), -v))

    def taste(v: int) -> tuple[int, bool]:
        return -len(neighbours[v]), "double" not in neighbours[v].values()

    one_end = farthest(vertex)
    end = min(one_end, farthest(one_end), key=lambda v: (graph.vertex_labels[v], v))
    if len(neighbours[end]) != 2:
        return end
    # A ring is written in one piece if it starts beside its first branch.
    nearest = distances_from(neighbours, end)
    return next((v for v in nearest if any(len(neighbours[w]) > 2 for w in neighbours[v])), end)


def _spanning_tree(neighbours: Neighbours, root: int) -> _Tree:
    def steps(vertex: int) -> Iterator[int]:
        # Double bonds go first, so that they do not close rings; then the way round a ring that
        # meets the next branch last, which nests fewer parentheses.
        edges = neighbours[vertex]
        return iter(sorted(edges, key=lambda v: (edges[v] != "double", len(neighbours[v]), v)))

    tree = _Tree(root, {root: []}, {root: root})
    sizes: dict[int, int] = {}
    path = [(root, steps(root))]
    while path:
        vertex, candidates = path[-1]
        child = next((v for v in candidates if v not in tree.parent), None)
        if child is None:
            children = tree.children[vertex]
            children.sort(key=sizes.__getitem__)
            sizes[vertex] = 1 + sum(sizes[v] for v in children)
            path.pop()
        else:
            tree.parent[child] = vertex
            tree.children[vertex].append(child)
            tree.children[child] = []
            path.append((child, steps(child)))
    return tree
