import cmath
import os
import random
import re
import subprocess
import sys
from itertools import combinations, islice
from xml.etree import ElementTree

import networkx as nx
import pytest

from graphstore.drawing.layout import graph_layout, molecule_layout
from graphstore.drawing.molecules import molecule_formula
from graphstore.drawing.panels import panels
from graphstore.drawing.pictures import draw_graph, draw_pattern, host_in
from graphstore.drawing.svg import ACCENT, FAINT, GLOW, INK
from graphstore.errors import OptionError
from graphstore.formats.options import ReadOptions
from graphstore.formats.reading import Reading
from graphstore.graphs.graph import Graph, Record
from graphstore.graphs.rna import pairs_of, stem_graph, structure_of

SVG = "{http://www.w3.org/2000/svg}"
ACETAMIDE = Graph(["CH3", "C", "O", "NH2"], [(0, 1, "single"), (1, 2, "double"), (1, 3, "single")])
CLOVER = "(((..((((...))))..(((....)))..((...))..)))."


@pytest.fixture(params=["extras", "no extras"])
def either_install(request, monkeypatch):
    for module in ("rdkit", "RNA"):
        if request.param == "extras":
            pytest.importorskip(module)
        else:
            monkeypatch.setitem(sys.modules, module, None)


def parsed(svg):
    """The root element, once it is known to be well formed, inert and free of references."""
    root = ElementTree.fromstring(svg.encode())
    assert min(map(int, root.get("viewBox").split()[2:])) > 0
    for element in root.iter():
        tag = element.tag.removeprefix(SVG)
        assert tag in {"svg", "title", "g", "rect", "path", "circle", "text"}
        assert not any(re.match("id|class|style|href|on", name) for name in element.attrib)
    return root


def texts(svg):
    return [element.text for element in parsed(svg).iter(SVG + "text")]


def shapes(svg, **style):
    """The points of each line or polygon that has the style."""
    found = []
    for path in parsed(svg).iter(SVG + "path"):
        for steps in path.get("d").split("M")[1:] if style.items() <= path.attrib.items() else ():
            numbers = list(map(int, re.findall(r"-?\d+", steps)))
            moves = list(map(complex, numbers[::2], numbers[1::2]))
            found.append([sum(moves[: k + 1]) for k in range(len(moves))])
    return found


def labelled(network):
    network = nx.convert_node_labels_to_integers(network)
    return Graph([str(v) for v in network], [(a, b, "") for a, b in network.edges])


def molecule(smiles):
    chem = pytest.importorskip("rdkit.Chem")
    return next(iter(Reading([chem.MolFromSmiles(smiles)], ReadOptions()))).graph


def rna(structure, rich=True):
    return stem_graph(pairs_of(structure), rich)


def test_a_molecule_shows_its_heteroatoms_and_bonds(either_install):
    svg = draw_graph(ACETAMIDE, "molecule", "CC(=O)N", highlight_edges=[(2, 1)])
    assert sorted(texts(svg)) == ["H₂", "N", "O"]
    assert len(shapes(svg, stroke="#24292f")) == 4
    assert sum(start != end for start, end in shapes(svg, stroke=GLOW)) == 1


def test_a_smiles_of_another_molecule_is_not_drawn():
    assert sorted(texts(draw_graph(ACETAMIDE, "molecule", "CC(=S)Cl"))) == ["H₂", "N", "O"]


def test_charges_and_isotopes_come_from_the_smiles():
    smiles = "[13CH3][O-].[Ca+2]"
    written = texts(draw_graph(molecule(smiles), "molecule", smiles))
    assert {"¹³C", "\N{MINUS SIGN}", "2+"} <= set(written)


@pytest.mark.parametrize("smiles", ["C[C@H](N)C(=O)O", "C[C@@H](N)C(=O)O", "C/C=C\\[C@H](F)Cl"])
def test_rdkit_reads_the_same_stereoisomer_from_the_drawing(smiles):
    graph = molecule(smiles)
    from rdkit import Chem

    formula = molecule_formula(graph, smiles, 1.4)
    codes = {"single": "1  0", "double": "2  0", "wedge": "1  1", "hash": "1  6"}
    block = [
        f"\n\n\n{len(formula.points):3}{len(formula.bonds):3}  0  0  0  0  0  0  0  0999 V2000",
        *(
            f"{point.real:10.4f}{-point.imag:10.4f}{0:10.4f} {label.split('H')[0]:3} 0  0"
            for point, label in zip(formula.points, graph.vertex_labels, strict=True)
        ),
        *(f"{a + 1:3}{b + 1:3}  {codes[bond]}" for a, b, bond in formula.bonds),
        "M  END",
    ]
    assert Chem.MolToSmiles(Chem.MolFromMolBlock("\n".join(block))) == Chem.CanonSmiles(smiles)


def drawn_in(smiles, pattern, rich=True):
    holder = Record(molecule(smiles), text=smiles, kind="molecule")
    return draw_pattern(pattern, "molecule", rich, host=host_in(holder, pattern))


def test_a_fragments_ring_and_other_bonds_are_drawn_faintly():
    pattern = Graph(["OH", "CH(ring)", "CH(ring)"], [(0, 1, "single"), (1, 2, "single")])
    svg = drawn_in("OC1C(CCCl)CNCC1", pattern)
    assert len(shapes(svg, stroke=INK)) == 2
    assert len(shapes(svg, stroke=FAINT)) == 5 + 1  # the rest of the ring, and one side chain
    assert (sorted(texts(svg)), svg.count("<circle")) == (["H", "N", "O"], 0)


def test_an_atom_of_a_ring_too_large_to_draw_stays_circled():
    svg = drawn_in("N1CCCCCCCCCCC1", Graph(["NH(ring)"], []))
    assert (len(shapes(svg, stroke=FAINT)), svg.count("<circle")) == (2, 1)


def test_a_fragment_has_only_the_hydrogens_and_rings_of_its_labels():
    plain = draw_pattern(Graph(["C", "O"], [(0, 1, "single")]), "molecule", False)
    rich = draw_pattern(Graph(["C(ring)", "OH"], [(0, 1, "single")]), "molecule", True)
    assert (sorted(texts(plain)), plain.count("<circle")) == (["C", "O"], 0)
    assert (sorted(texts(rich)), rich.count("<circle")) == (["C", "H", "O"], 1)


@pytest.mark.parametrize(
    "smiles",
    ["CC(=O)Oc1ccccc1C(=O)O", "Cn1cnc2c1c(=O)n(C)c(=O)n2C", "C1CCC2(C1)CCNCC2.O", "C1CCCCCCCCCCC1"],
)
def test_the_plain_layout_has_equal_bonds_and_no_clashes(smiles):
    graph = molecule(smiles)
    points = molecule_layout(graph, 1.4)
    assert all(cmath.isclose(abs(points[a] - points[b]), 1) for a, b, _ in graph.edges)
    assert min(abs(p - q) for p, q in combinations(points, 2)) > 0.8


def test_the_highlighted_stem_is_the_vertex_asked_for(monkeypatch):
    monkeypatch.setitem(sys.modules, "RNA", None)
    svg = draw_graph(rna(CLOVER), "rna", CLOVER, highlight_edges=[(2, 1)])
    base = 1000 / (len(CLOVER) - 1)

    def spans(**style):
        ends = [[point.real / base for point in shape] for shape in shapes(svg, **style)]
        return [(round(min(xs)), round(max(xs))) for xs in ends]

    assert spans(fill=GLOW) == [(5, 15), (18, 27)]
    assert spans(stroke=ACCENT, **{"stroke-width": "8"}) == [(15, 18)]


def test_every_stem_is_marked(either_install):
    svg = draw_graph(rna(CLOVER), "rna", CLOVER, highlight_vertices=[3])
    assert len(shapes(svg, fill="#c9ddf4")) == 3
    assert len(shapes(svg, fill=GLOW)) == 1


def test_any_structure_is_drawn_with_its_highlight(either_install):
    rng = random.Random(0)
    for length in [1, 2, 3, *range(4, 200, 5)]:
        free, pairs = set(range(length)), []
        for _ in range(length // 8):
            i, j = sorted(rng.sample(range(length), 2))
            while i < j and {i, j} <= free and rng.random() < 0.8:
                pairs.append((i, j))
                free -= {i, j}
                i, j = i + 1, j - 1
        structure = structure_of(pairs, length)
        graph = rna(structure)
        last = range(len(graph.vertex_labels))[-1:]
        svg = draw_graph(graph, "rna", structure, highlight_vertices=last)
        assert bool(shapes(svg, stroke=ACCENT)) == bool(last)


def test_rna_patterns_show_their_labels_in_full():
    assert {"stem4-6/", "loop0-4", "2-5nt"} <= set(texts(draw_pattern(rna(CLOVER), "rna", True)))
    plain = draw_pattern(rna(CLOVER, rich=False), "rna", False)
    assert sorted(texts(plain)) == ["hairpin"] * 3 + ["stem"]


@pytest.mark.parametrize(
    "network",
    [nx.petersen_graph(), nx.complete_graph(9), nx.star_graph(30), nx.empty_graph(7)],
)
def test_vertices_do_not_overlap(network):
    points = graph_layout(labelled(network), 1.4)
    assert min(abs(p - q) for p, q in combinations(points, 2)) > 0.6


@pytest.mark.parametrize(
    ("label", "shown"),
    [("<script>", "<script>"), ("\"'&amp;]]>", "\"'&amp;]]>"), ("\x1b[1m\0", r"\x1b[1m\x00")],
)
def test_labels_stay_text(label, shown):
    graph = Graph([label, "\ud800\uffff"], [(0, 1, label)])
    for svg in (draw_graph(graph, "graph", None), draw_pattern(graph, "graph", False)):
        assert texts(svg).count(shown) == 2
        assert texts(panels([(svg, [label])], label)).count(shown) == 4


@pytest.mark.parametrize("kind", ["molecule", "rna", "graph"])
def test_an_empty_graph_says_so(kind):
    assert texts(draw_graph(Graph([], []), kind, "")) == ["no vertices"]
    assert texts(draw_pattern(Graph([], []), kind, True)) == ["no vertices"]


@pytest.mark.parametrize(
    "network", [nx.grid_2d_graph(60, 60), nx.empty_graph(3600), nx.path_graph(3600)]
)
def test_a_large_graph_is_drawn_around_the_highlight(network):
    svg = draw_graph(labelled(network), "graph", None, highlight_vertices=[2000, 3599])
    assert texts(svg) == ["150 of 3,600 vertices shown"]
    assert len(shapes(svg, stroke=GLOW)) == 2
    assert len(svg) < 20_000


@pytest.mark.parametrize(
    "options", [{"highlight_vertices": [4]}, {"highlight_edges": [(0, 2)]}, {"size": (100, 0)}]
)
def test_impossible_requests_are_refused(options):
    with pytest.raises(OptionError):
        draw_graph(ACETAMIDE, "molecule", None, **options)


def test_panels_wrap_into_rows_within_the_page():
    drawing = draw_pattern(ACETAMIDE, "molecule", True)
    root = parsed(panels([(drawing, ["word " * 30, ""])] * 7, "Seven"))
    frames = [rect.attrib for rect in root.findall(SVG + "rect") if rect.get("rx")]
    assert len({(frame["x"], frame["y"]) for frame in frames}) == 7
    for start, extent in (("x", "width"), ("y", "height")):
        assert all(int(f[start]) + int(f[extent]) < int(root.get(extent)) <= 1000 for f in frames)
    assert texts(panels([], "None")) == ["None"]


def test_another_process_draws_the_same():
    script = """
import networkx as nx
from graphstore.drawing.pictures import draw_graph
from graphstore.graphs.graph import Graph
for g in nx.petersen_graph(), nx.circular_ladder_graph(6):
    graph = Graph(["CNO"[v % 3] for v in g], [(a, b, "single") for a, b in g.edges])
    print(draw_graph(graph, "graph", None), draw_graph(graph, "molecule", None))
"""
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script], env={**os.environ, "PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert first == second
    assert first.count(b"<svg") == 4


@pytest.mark.parametrize("path", ["molecules/BBBP.csv", "rna/three/ssu.dbn", "tu/ENZYMES"])
def test_a_thousand_real_drawings_would_fit_in_ten_megabytes(data, path):
    if path.startswith("molecules"):
        pytest.importorskip("rdkit")
    records = [r for r in islice(Reading(data / path, ReadOptions()), 20) if isinstance(r, Record)]
    drawings = [draw_graph(r.graph, r.kind, r.text, highlight_vertices=[0]) for r in records]
    assert all(shapes(svg) for svg in drawings)
    assert sum(len(svg.encode()) for svg in drawings) < 8000 * len(drawings)
