"""gSpan, TU, attributed graphs and RNA, and export followed by import."""

import json
import random

import networkx as nx
import pytest
import RNA
from formats_samples import (
    FILES,
    GRAPH_FILES,
    NODE_LINK,
    RNA_FILES,
    TU_FILES,
    essence,
    notes,
    read,
    write,
)

from graphstore.errors import InputError, OptionError
from graphstore.formats.options import ReadOptions
from graphstore.formats.reading import Reading
from graphstore.formats.writing import to_networkx, write_graphs
from graphstore.graphs.graph import Graph, Record
from graphstore.graphs.rna import pairs_of, structure_of


@pytest.mark.parametrize("name", GRAPH_FILES)
def test_every_format_gives_the_same_graph(tmp_path, name):
    (record,) = read(write(tmp_path, name, GRAPH_FILES[name]))
    assert record.name == "café"
    assert record.graph == Graph(["C", "O", "C"], [(0, 1, "2"), (0, 2, "1")], ["a", "b", "c"])


def test_gspan_dialects(tmp_path):
    text = "t\t#\t7\t-1\nv\t1\tC\nv\t2\tamino acid\ne 1 2 x\ne 2 1 x\nt # 8 * 12\nv 0\nt # -1\n"
    assert essence(read(write(tmp_path, "graphs", text))) == [
        ("7", "-1", "graph", None, {}, Graph(["C", "amino acid"], [(0, 1, "x")], ["1", "2"])),
        ("8", None, "graph", None, {"support": 12}, Graph([""], [])),
    ]


def test_loops_and_parallel_edges_are_folded(tmp_path):
    (record,) = read(write(tmp_path, "g.gspan", "v 0 C\nv 1 O\ne 0 0 l\ne 0 1 b\ne 1 0 a\n"))
    assert record.graph == Graph(["C+loop(l)", "O"], [(0, 1, "a|b")])


def tu_folder(folder, files):
    for name, text in files.items():
        write(folder, name, text)
    return folder


def test_tu_columns_form_one_label_and_one_file_brings_the_rest(tmp_path):
    first, second = read(tu_folder(tmp_path, TU_FILES) / "T_A.txt")
    assert (first.class_name, second.class_name) == ("1", "-1")
    assert second.graph == Graph(["7,1", "8,1"], [(0, 1, "1")], ["3", "4"])


@pytest.mark.parametrize("missing", ["node_labels", "edge_labels", "graph_labels"])
def test_tu_label_files_are_optional(tmp_path, missing):
    files = {name: text for name, text in TU_FILES.items() if missing not in name}
    record = read(tu_folder(tmp_path, files))[1]
    values = record.graph.vertex_labels[0], record.graph.edges[0][2], record.class_name
    present = [bool(value) for value in values]
    assert present == [not missing.startswith(part) for part in ("node", "edge", "graph")]


def test_tu_numbers_may_be_written_as_numpy_or_a_spreadsheet_does(tmp_path):
    clean = essence(read(tu_folder(tmp_path, TU_FILES)))
    write(tmp_path, "T_A.txt", '1.000e+00 2.000e+00\n2;1\n"3","4"\n4.0, 3\n')
    assert essence(read(tmp_path)) == clean


def test_tu_says_what_it_leaves_out_and_refuses_a_header(tmp_path):
    tu_folder(tmp_path, TU_FILES | {"T_node_attributes.txt": "0.5\n" * 4})
    assert "continuous attributes" in notes(tmp_path)
    write(tmp_path, "T_node_labels.txt", "label\n5\n6\n7\n8\n")
    with pytest.raises(InputError, match="5 lines for 4 vertices"):
        read(tmp_path)


def path_graph(kind=nx.Graph, **attributes):
    graph = nx.path_graph(3, kind)
    for key, values in attributes.items():
        nx.set_node_attributes(graph, dict(enumerate(values)), key)
    return graph


def test_ids_and_names_are_labels_only_on_request():
    graphs = [path_graph(id="xyx", name="aba")]
    assert read(graphs)[0].graph.vertex_labels == ["", "", ""]
    assert "--vertex-label degree" in notes(graphs)
    assert read(graphs, vertex_label="name")[0].graph.vertex_labels == ["a", "b", "a"]
    assert read(graphs, vertex_label="degree")[0].graph.vertex_labels == ["1", "2", "1"]
    with pytest.raises(InputError, match="Choose among 'id', 'name'"):
        read(graphs, vertex_label="colour")


def test_directions_and_continuous_attributes_get_a_note():
    said = notes([path_graph(nx.DiGraph, mass=[0.5, 1.5, 2.5])])
    assert "directions of its edges are dropped" in said
    assert "Continuous vertex attributes are not used: 'mass'" in said


def test_the_resolved_options_label_new_graphs_alike():
    reading = Reading([path_graph(colour="rgr")], ReadOptions())
    list(reading)
    (record,) = Reading([path_graph(colour="ggr", label="xyz")], reading.resolved)
    assert record.graph.vertex_labels == ["g", "g", "r"]


def test_an_attribute_added_after_export_can_be_chosen():
    graph = to_networkx(read([path_graph(label="xyz")])[0])
    nx.set_node_attributes(graph, "red", "colour")
    assert read([graph])[0].graph.vertex_labels == ["x", "y", "z"]
    assert read([graph], vertex_label="colour")[0].graph.vertex_labels == ["red"] * 3


@pytest.mark.parametrize("name", ["g.json", "g.jsonl"])
def test_json_lines_and_lists_are_read_under_either_suffix(tmp_path, name):
    line = json.dumps(NODE_LINK)
    for text in (f"{line}\n{line}\n", f"[\n{line},\n{line}\n]"):
        assert [record.name for record in read(write(tmp_path, name, text))] == ["café"] * 2


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("g.jsonl", '"target": "c"', '"target": "z"', "line 1: an edge names vertex 'z'"),
        ("g.graphml", 'target="c"', 'target="z"', "record 1: an edge names vertex 'z'"),
        ("g.gml", "target 2", "target 9", "undefined target 9"),
        ("g.csv", "1,C,C", "1,N,C", "line 3: 'label' of vertex 'a' is 'N' here"),
        ("g.gspan", "v c", "v b", "line 4: vertex b is declared twice"),
        ("r.bpseq", "7 C 1", "7 C 2", "line 1: base 1 pairs with base 7"),
        ("r.ct", "7 C 6 0 1 7\n", "", "promises 7 bases, but 6 follow"),
        ("r.dbn", "GGAAACC", "GGAAACCA", "8 bases but the structure has 7"),
        ("r.sto", "//\n", "", "cut short"),
        ("m.sdf", "$$$$\npyrrole", "pyrrole", "no '\\$+' line ends record 1"),
        ("m.csv", "5.25", "5,25", "line 2: the row has 4 cells"),
    ],
)
def test_a_broken_file_names_place_and_cause(tmp_path, name, old, new, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(write(tmp_path, name, FILES[name].replace(old, new)))


@pytest.mark.parametrize("name", RNA_FILES)
def test_every_rna_format_gives_the_same_hairpin(tmp_path, name):
    (record,) = read(write(tmp_path, name, RNA_FILES[name]))
    assert (record.text, record.properties["sequence"]) == ("((...))", "GGAAACC")
    assert record.graph == Graph(["stem2-3/loop0-4"], [])


def test_rich_rna_labels_give_sizes(tmp_path):
    (record,) = read(write(tmp_path, "r.dbn", "((((((((.((((......))))..))))))))\n"))
    assert record.graph == Graph(["stem7+", "stem4-6/loop5-7"], [(0, 1, "2strands/2-5nt")])


def test_fasta_is_folded_on_request(tmp_path):
    path = write(tmp_path, "r.fa", ">a\nGGGGCAAA\nAGCCCC\n")
    with pytest.raises(InputError, match="--fold"):
        read(path)
    assert read(path, fold=True)[0].text == RNA.fold("GGGGCAAAAGCCCC")[0]
    with pytest.raises(InputError, match="limit of 5,000 bases"):
        read(write(tmp_path, "r.fa", ">a\n" + "A" * 5001), fold=True)


def test_a_long_sequence_is_folded_alike_in_a_process_of_its_own(tmp_path, monkeypatch):
    bases = "".join(random.Random(0).choices("ACGU", k=401))
    structure = RNA.fold(bases)[0]
    monkeypatch.delattr(RNA, "fold")
    assert read(write(tmp_path, "r.fa", f">a\n{bases}\n"), fold=True)[0].text == structure


def test_crossing_pairs_survive_dot_bracket_text():
    rng = random.Random(0)
    for _ in range(100):
        ends = rng.sample(range(40), 24)
        pairs = sorted((min(pair), max(pair)) for pair in zip(ends[::2], ends[1::2], strict=True))
        assert pairs_of(structure_of(pairs, 40)) == pairs


WORDS = ["C", "0", "007", "1.0", "-1", "é", "a,b", "<&>", '"', "'", "#", "名", "none", "\\"]


def random_record(rng, words):
    size = rng.randrange(7)
    pairs = [(a, b) for b in range(size) for a in range(b) if rng.random() < 0.4]
    labels = [*words, ""]
    graph = Graph(
        rng.choices(labels, k=size),
        [(a, b, rng.choice(labels)) for a, b in sorted(pairs)],
        rng.sample(words, size) if size > 1 and rng.random() < 0.5 else None,
    )
    values = [*words, 3, -2.5, 2.0]
    properties = {key: rng.choice(values) for key in rng.sample([*words, "name", "id"], 3)}
    name, class_name = rng.choices([*words, None], k=2)
    return Record(graph, name=name, class_name=class_name, properties=properties)


@pytest.mark.parametrize("name", ["out.jsonl", "out.graphml", "out.jsonl.gz"])
@pytest.mark.parametrize("seed", range(4))
def test_export_then_import_keeps_everything(tmp_path, name, seed):
    rng = random.Random(seed)
    records = [random_record(rng, [*WORDS, " a ", "a\nb", "\t", "a\r"]) for _ in range(40)]
    assert write_graphs(records, tmp_path / name) == 40
    assert essence(read(tmp_path / name)) == essence(records)


@pytest.mark.parametrize("seed", range(4))
def test_export_to_gspan_then_import_keeps_graphs_and_classes(tmp_path, seed):
    def kept(records):
        return [(r.graph.vertex_labels, r.graph.edges, r.class_name) for r in records]

    rng = random.Random(seed)
    records = [random_record(rng, WORDS) for _ in range(40)]
    write_graphs(records, tmp_path / "out.gspan")
    assert kept(read(tmp_path / "out.gspan")) == kept(records)


@pytest.mark.parametrize("name", ["m.sdf", "r.dbn"])
@pytest.mark.parametrize("output", ["out.jsonl", "out.graphml"])
def test_molecules_and_rna_keep_their_kind_and_can_turn_plain(tmp_path, name, output):
    path = write(tmp_path, name, FILES[name])
    write_graphs(read(path), tmp_path / output)
    for labels in ("rich", "plain"):
        assert essence(read(tmp_path / output, labels=labels)) == essence(read(path, labels=labels))


def test_networkx_reads_what_is_exported(tmp_path):
    (record,) = read(write(tmp_path, "g.json", FILES["g.json"]))
    for name in ("out.graphml", "out.jsonl"):
        write_graphs([record], tmp_path / name)
    data = json.loads((tmp_path / "out.jsonl").read_text())
    for graph in (
        nx.read_graphml(tmp_path / "out.graphml"),
        nx.node_link_graph(data, edges="edges"),
    ):
        assert dict(graph.nodes(data="label")) == {"a": "C", "b": "O", "c": "C"}
        assert list(graph.edges(data="label")) == [("a", "b", "2"), ("a", "c", "1")]


def test_a_failed_export_leaves_the_old_file(tmp_path):
    path = write(tmp_path, "out.smi", "old")
    with pytest.raises(InputError, match="Only whole molecules"):
        write_graphs([Record(Graph(["C"], []))], path)
    with pytest.raises(OptionError, match="gspan, graphml"):
        write_graphs([], tmp_path / "out.xls")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
