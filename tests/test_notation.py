import csv
import gzip
import random
import re
import subprocess
import sys

import networkx as nx
import pytest
from networkx.algorithms.isomorphism import GraphMatcher

from graphstore.errors import OptionError
from graphstore.graphs.chemistry import Atom, rich_atom_label
from graphstore.graphs.graph import Graph
from graphstore.graphs.notation import ATOMIC_NUMBERS, pattern_text, smarts
from graphstore.graphs.traversal import neighbours_of, on_cycles

Chem = pytest.importorskip("rdkit.Chem")

AWKWARD = [
    "CC1(C)SC2C(NC(=O)Cc3ccccc3)C(=O)N2C1C(=O)O",
    "c1ccccc1-c1ccccn1",
    "c1ccc2c(c1)-c1ccccc1-2",
    "O=c1cc[nH]c(=O)[nH]1",
    "c1cc[se]c1",
    "C12C3C4C1C5C2C3C45",
    "[2H]C([2H])([2H])O[2H]",
    "[H][H]",
    "*CC(*)=O",
    "[NH3]->[Pt](Cl)(Cl)<-[NH3]",
    "N[Pt]N",
    "C1CN->[Cu]<-N1",
    "[Fe]->[Co]C",
    "[Fe]<-[Co]C",
    "Cl[Mo]$[Mo]Cl",
    "CC#N.[Na+].[Cl-]",
    "C[Hg]Cl",
]


def graph_of(molecule, rich):
    def label(atom):
        hydrogens = atom.GetTotalNumHs(includeNeighbors=True)
        return rich_atom_label(Atom(atom.GetSymbol(), hydrogens, atom.IsInRing()))

    return Graph(
        [label(atom) if rich else atom.GetSymbol() for atom in molecule.GetAtoms()],
        [
            (bond.GetBeginAtomIdx(), bond.GetEndAtomIdx(), bond.GetBondType().name.lower())
            for bond in molecule.GetBonds()
        ],
    )


def as_networkx(graph):
    result = nx.Graph()
    result.add_nodes_from((v, {"label": label}) for v, label in enumerate(graph.vertex_labels))
    result.add_edges_from((a, b, {"label": label}) for a, b, label in graph.edges)
    return result


def matcher(graph, pattern):
    return GraphMatcher(graph, pattern, node_match=dict.__eq__, edge_match=dict.__eq__)


def random_fragment(graph, edges, rng, start=None):
    vertices = [rng.randrange(len(graph.vertex_labels)) if start is None else start]
    chosen = []
    for _ in range(edges):
        frontier = [e for e in graph.edges if e not in chosen and {*e[:2]} & {*vertices}]
        if frontier:
            chosen.append(rng.choice(frontier))
            vertices += [v for v in chosen[-1][:2] if v not in vertices]
    return Graph(
        [graph.vertex_labels[v] for v in vertices],
        [(vertices.index(a), vertices.index(b), label) for a, b, label in chosen],
    )


def assert_smarts_agree_with_networkx(molecules, rich, fragments_each):
    rng = random.Random(0)
    graphs = [graph_of(molecule, rich) for molecule in molecules]
    targets = [as_networkx(graph) for graph in graphs]
    for graph in graphs * fragments_each:
        dative_ends = [a for a, _, bond in graph.edges if bond == "dative"]
        pattern = random_fragment(graph, rng.randrange(9), rng, rng.choice([*dative_ends, None]))
        query, wanted = Chem.MolFromSmarts(smarts(pattern, rich)), as_networkx(pattern)
        expected = [matcher(target, wanted).subgraph_is_monomorphic() for target in targets]
        assert [m.HasSubstructMatch(query) for m in molecules] == expected, smarts(pattern, rich)


@pytest.mark.parametrize("rich", [False, True])
def test_smarts_match_exactly_on_awkward_molecules(rich):
    assert_smarts_agree_with_networkx([Chem.MolFromSmiles(s) for s in AWKWARD], rich, 12)


@pytest.mark.parametrize("rich", [False, True])
def test_smarts_match_exactly_on_the_hiv_screen(data, rich):
    with gzip.open(data / "molecules" / "HIV.csv.gz", "rt") as file:
        rows = [row["smiles"] for row in csv.DictReader(file)]
    metals = [s for s in rows if re.search(r"\[(Fe|Co|Ni|Cu|Mn|Pt|Rh)", s)]
    complexes = [m for m in map(Chem.MolFromSmiles, metals) if m and ">" in Chem.MolToSmiles(m)]
    assert complexes
    molecules = complexes[:8] + [Chem.MolFromSmiles(s) for s in rows[::1200]]
    assert_smarts_agree_with_networkx(molecules, rich, 2)


def test_atomic_numbers_are_those_of_rdkit():
    table = Chem.GetPeriodicTable()
    assert {table.GetElementSymbol(number): number for number in range(119)} == ATOMIC_NUMBERS


@pytest.mark.parametrize("smiles", [s for s in AWKWARD if not {*s} & {*"<>"}])
def test_text_reads_back_as_the_same_graph(smiles):
    graph = graph_of(Chem.MolFromSmiles(smiles), rich=False)
    again = Chem.MolFromSmiles(pattern_text(graph, "molecule", False), sanitize=False)
    assert matcher(as_networkx(graph), as_networkx(graph_of(again, False))).is_isomorphic()


def test_over_a_hundred_open_rings_read_back():
    edges = [(a, b, "single") for a, b in nx.complete_graph(24).edges]
    query = Chem.MolFromSmarts(smarts(Graph(["C"] * 24, edges), False))
    assert (query.GetNumAtoms(), query.GetNumBonds()) == (24, len(edges))


@pytest.mark.parametrize(
    ("smiles", "rich", "expected"),
    [
        ("O=C(C)Nc1ccccc1", False, "CC(=O)Nc1ccccc1"),
        ("O=C(C)Nc1ccccc1", True, "CC(=O)[NH]c1ccccc1"),
        ("OCC", True, "[CH3][CH2][OH]"),
        ("C1CO1", True, "[CH2]1[CH2]O1"),
        ("c1ccccc1-c1ccccc1", False, "c1ccccc1-c1ccccc1"),
        ("[NH3]->[Pt]", False, "N~[Pt]"),
    ],
)
def test_text_is_what_a_chemist_would_write(smiles, rich, expected):
    assert pattern_text(graph_of(Chem.MolFromSmiles(smiles), rich), "molecule", rich) == expected


def test_text_marks_rings_that_the_fragment_does_not_show():
    pattern = Graph(["CH2(ring)", "N(ring)", "CH3"], [(0, 1, "single"), (1, 2, "single")])
    assert pattern_text(pattern, "molecule", True) == "[CH2;R][N;R][CH3]"


def test_other_graphs_keep_the_users_labels():
    pattern = Graph(["a", "1", "", "z"], [(0, 1, "x"), (1, 2, ""), (2, 0, "2-5"), (2, 3, "7")])
    assert pattern_text(pattern, "graph", False) == "[z]-7-[]%1-{2-5}-[a]-x-[1]-%1"


def test_labels_cannot_break_the_line_or_steer_the_terminal():
    pattern = Graph(["=1+1\n", "\x1b[2J"], [(0, 1, "}\u202e")])
    assert pattern_text(pattern, "graph", False) == r"[\x1b\[2J]-{\}\u202e}-[=1+1\n]"


def test_a_long_chain_needs_no_recursion():
    chain = Graph(["C"] * 5000, [(v, v + 1, "single") for v in range(4999)])
    assert pattern_text(chain, "molecule", False) == "C" * 5000


@pytest.mark.parametrize(("label", "rich"), [("7", False), ("Xx", True), ("CH3", False)])
def test_smarts_refuse_labels_that_are_not_atoms(label, rich):
    with pytest.raises(OptionError, match="not an atom"):
        smarts(Graph([label], []), rich)


def test_cycle_vertices_agree_with_networkx():
    for seed in range(100):
        source = nx.gnm_random_graph(14, 14, seed=seed)
        graph = Graph([""] * 14, [(a, b, "") for a, b in source.edges])
        assert on_cycles(neighbours_of(graph)) == {v for c in nx.cycle_basis(source) for v in c}


def test_notation_loads_no_third_party_package():
    code = "import sys, graphstore.graphs.notation; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "networkx", "rdkit"} & {*loaded}
