"""The awkward cases, and the public data sets with their published counts."""

from collections import Counter
from itertools import combinations

import networkx as nx
import pytest
from formats_samples import read
from matched import same_label

from graphstore.errors import InputError
from graphstore.formats.writing import to_networkx
from graphstore.graphs.graph import Record, Skipped


def count_patterns(records):
    """Connected subgraphs with an edge, up to isomorphism, grown an edge at a time."""
    found = {}
    for graph in map(to_networkx, records):
        level = [graph.edge_subgraph([edge]) for edge in graph.edges]
        while level:
            kept = [part for part in level if is_new(part, found)]
            grown = {
                frozenset(map(frozenset, [*part.edges, edge]))
                for part in (kept if is_clique(graph) else level)
                for edge in graph.edges(part)
                if not part.has_edge(*edge)
            }
            level = [nx.Graph(graph.edge_subgraph(map(tuple, edges))) for edges in grown]
    return sum(map(len, found.values()))


def is_clique(graph):
    """With one label throughout, isomorphic parts of a clique grow alike."""
    labels = [{x for *_, x in view(data="label")} for view in (graph.nodes, graph.edges)]
    return all(graph.has_edge(*p) for p in combinations(graph, 2)) and max(map(len, labels)) == 1


def is_new(part, found):
    key = tuple(sorted((label, part.degree[v]) for v, label in part.nodes(data="label")))
    alike = found.setdefault(key, [])
    if any(nx.is_isomorphic(part, other, same_label, same_label) for other in alike):
        return False
    alike.append(part)
    return True


@pytest.mark.parametrize(
    ("name", "patterns"),
    [
        ("skipped-graph-ids", 3),
        ("vertex-ids-with-gaps", 6),
        ("triangle-with-tail", 13),
        ("clique-6", 142),
        ("two-stars", 9),
        ("many-labels", 300),
    ],
)
def test_a_gspan_case_holds_its_patterns(cases, name, patterns):
    assert count_patterns(read(cases / f"{name}.gspan")) == patterns


def test_skipped_graph_ids_are_names(cases):
    assert [record.name for record in read(cases / "skipped-graph-ids.gspan")] == ["3", "40"]


def test_vertex_ids_with_gaps_are_kept(cases):
    (record,) = read(cases / "vertex-ids-with-gaps.gspan")
    assert record.graph.vertex_ids == ["9", "1", "5", "12"]


def test_a_repeated_edge_is_one_edge(cases):
    assert [len(record.graph.edges) for record in read(cases / "TWICE")] == [2, 1]


@pytest.mark.parametrize(
    ("name", "labels", "edges"),
    [
        ("wrapped.dbn", ["0", "1", "1"], 3),
        ("pseudoknot.dbn", ["0", "0"], 1),
        ("minimal.sto", ["1"], 0),
    ],
)
def test_an_rna_case_gives_its_graph(cases, name, labels, edges):
    (record,) = read(cases / name, labels="plain")
    assert (record.graph.vertex_labels, len(record.graph.edges)) == (labels, edges)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("edge-to-missing-vertex.gspan", "line 8: .*vertex 2,"),
        ("RESTART", "RESTART_A.txt, line 5: .*joins two graphs"),
        ("unbalanced.dbn", "record 'broken'"),
    ],
)
def test_a_broken_case_names_its_fault(cases, name, message):
    with pytest.raises(InputError, match=message):
        read(cases / name)


COUNTS = {
    "rna/alignments/*Intron*": 30,
    "rna/alignments/*SSU*": 455,
    "rna/alignments/*RNaseP*": 226,
    "rna/three": 130,
    "rna/eight": 329,
    "rna/free": 459,
    "gspan/Chemical_340": 340,
    "gspan/Compound_422": 422,
    "gspan/cpdb": 684,
    "gspan/mutagenicity.gz": 4337,
    "gspan/nci1.gz": 4110,
    "tu/MUTAG": 188,
    "tu/AIDS": 2000,
    "tu/MSRC_9": 221,
    "tu/ENZYMES": 600,
    "tu/IMDB-BINARY.zip": 1000,
    "molecules/chembl-4.csv": 400,
    "molecules/cdk2.sdf": 47,
    "molecules/nci_example.sdf": 57,
    "formats/1gid.bpseq": 1,
    "formats/example_large.bpseq": 1,
    "formats/example_large.ct": 1,
    "formats/force.json": 1,
    "formats/rnafold.fasta.mfe.gold": 3,
    "formats/rnafold.small.pf.gold": 50,
    "formats/RNaseP.sto": 5,
    "formats/PK-HAV.sto": 2,
    "formats/mutag_gml": 10,
    "formats/mutag_graphml": 10,
}


@pytest.mark.parametrize("name", COUNTS)
@pytest.mark.slow
def test_a_data_set_reads_with_no_options(data, name):
    assert Counter(map(type, read(data / name))) == {Record: COUNTS[name]}


def test_rejected_molecules_are_counted(data):
    assert Counter(map(type, read(data / "molecules/BBBP.csv"))) == {Record: 2039, Skipped: 11}


def test_ct_and_bpseq_of_one_rna_agree(data):
    (ct,), (bpseq,) = (read(data / f"formats/example_large.{s}") for s in ("ct", "bpseq"))
    assert (ct.graph, ct.text) == (bpseq.graph, bpseq.text)
