"""The CSV files of `annotate` and `--known`."""

import networkx as nx
import pytest
from running import cli_error, query

import graphstore
from graphstore.analysis import queries
from graphstore.analysis.study.named_rows import known_classes
from graphstore.errors import GraphstoreError, GraphstoreWarning

NAMES = ["ant", "bee", "cat, wild", "twin", "twin", "Ünal", "1", "2", "=sum"]  # ids 1 to 9


@pytest.fixture
def dataset(tmp_path):
    graphs = [nx.path_graph(size) for size in range(2, 2 + len(NAMES))]
    for graph, name in zip(graphs, NAMES, strict=True):
        graph.graph["name"] = name
    with graphstore.open(tmp_path / "store.db") as store:
        yield store.add_dataset("paths", graphs)


@pytest.fixture
def table(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "table.csv").write_bytes(text.encode(encoding))
        return tmp_path / "table.csv"

    return write


@pytest.fixture
def stored(tmp_path):
    """Every property and class, by graph id and column."""
    sql = """SELECT graph_id, key, value FROM v_properties
        UNION ALL SELECT graph_id, '(class)', class FROM v_graphs WHERE class IS NOT NULL"""
    return lambda: {(id_, key): value for id_, key, value in query(tmp_path / "store.db", sql)}


def known(dataset, source):
    database = dataset._database
    return known_classes(database, queries.find_dataset(database, dataset.name), source)


@pytest.mark.parametrize(
    "text",
    [
        "name,dose\nant,-1.5\nbee,1200\n",
        "\ufeffname,dose\r\nant,-1.5\r\nbee,1200",
        "dose\tCompound ID\n-1.5\tant\n\n1200\tbee\n",
        "Week 3, plate 2\n\nname;dose\nant;-1,5\nbee;1.200\n;\n",
        'name, dose,\n ant , \N{MINUS SIGN}1.5,\nbee,"1,200.0",\n1,,\n',
        "Tier,dose\nant,-1.5\nbee,1200\nbee,1200\n",
        ",dose\nant,-1.5\nbee,1200\n",
        "graph_id,dose\n1,-1.5\n2,1200\n",
        "name,dose\nid:1,-1.5\nid:2,1200\n",
    ],
)
def test_annotate_reads_tables_as_people_save_them(dataset, table, stored, text):
    dataset.annotate(table(text))
    assert stored() == {(1, "dose"): -1.5, (2, "dose"): 1200}


def test_annotate_keeps_texts_and_sets_classes(dataset, table, stored):
    text = 'name,class,lot\n"cat, wild",1,007\nÜnal,2.0,"a ""b"""\n\'=sum,,\N{MINUS SIGN}1 h\n'
    done = dataset.annotate(table(text, "utf-16"), encoding="utf-16")
    assert (done.graphs, done.columns, done.added, done.replaced) == (3, ["class", "lot"], 5, 0)
    assert stored() == {
        (3, "(class)"): "1",
        (3, "lot"): "007",
        (6, "(class)"): "2.0",
        (6, "lot"): 'a "b"',
        (9, "lot"): "\N{MINUS SIGN}1 h",
    }


def test_annotate_tells_of_texts_among_numbers(dataset, table, stored):
    notes = dataset.annotate(table("name,ic50\nant,1.5\nbee,>10\n1,3\n")).notes
    assert any("'ic50'" in note and "'>10'" in note for note in notes)
    assert stored() == {(1, "ic50"): 1.5, (2, "ic50"): ">10", (7, "ic50"): 3}


def test_a_column_in_other_letter_case_joins_the_stored_one(dataset, table, stored):
    dataset.annotate(table("name,potency,Ki,KI\nant,1,2,3\n"))
    dataset.annotate(table("name,Potency,Ki\nbee,4,5\n"))
    first = {(1, "potency"): 1, (1, "Ki"): 2, (1, "KI"): 3}
    assert stored() == first | {(2, "potency"): 4, (2, "Ki"): 5}


def test_an_id_beside_an_ambiguous_name_settles_it(dataset, table, stored):
    dataset.annotate(table("graph_id,name,dose\n5,twin,2\n77,ant,3\n"))
    assert stored() == {(5, "dose"): 2, (1, "dose"): 3}


def test_a_changed_value_needs_replace(dataset, table, stored):
    dataset.annotate(table("name,dose\nant,1\n"))
    assert dataset.annotate(table("name,dose\nant,1\n")).added == 0
    changed = table("name,lot,dose\nbee,x,2\nant,y,3\n")
    with pytest.raises(GraphstoreError, match="'dose' of 'ant' is 1, not 3"):
        dataset.annotate(changed)
    assert stored() == {(1, "dose"): 1}
    done = dataset.annotate(changed, replace=True)
    assert (done.added, done.replaced, stored()[1, "dose"]) == (3, 1, 3)


@pytest.mark.parametrize("command", [["annotate"], ["fit", "--known"]])
def test_every_faulty_name_is_listed_and_nothing_is_applied(
    dataset, table, stored, tmp_path, command
):
    path = table("name,class\nant,a\nelk,a\ntwin,b\nbee,a\nbee,b\nid:10,b\n1,b\n")
    message = cli_error(command[0], tmp_path / "store.db", *command[1:], path)
    assert "Unknown (2): 'elk', 'id:10'" in message
    assert "Ambiguous (1): 'twin' (id:4, id:5)" in message
    assert "different values (1): 'bee'" in message
    assert stored() == {} and dataset.runs() == []


def test_a_flood_of_unknown_names_is_counted(dataset, table):
    rows = "".join(f"x{number},1\n" for number in range(600))
    with pytest.raises(GraphstoreError, match=r"Unknown \(600\): 'x0', .*'x499', and 100 more"):
        dataset.annotate(table(f"name,dose\n{rows}"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no rows"),
        ("ant,1\nbee,2\n", "no header"),
        ("name,dose\nant,\n", "no values"),
        ("name,dose\nant,1\nbee,1,5\n", "line 3"),
        ('name,dose\nant,1\nbee,"2\n1,3\n', "quotes"),
    ],
)
def test_annotate_names_the_fault_of_a_table(dataset, table, stored, text, cause):
    with pytest.raises(GraphstoreError, match=cause):
        dataset.annotate(table(text))
    assert stored() == {}


@pytest.mark.parametrize(
    "text",
    [
        "name,class\n1,ligand\n2,decoy\nant,\n",
        "1,ligand\n2,decoy\n",
        "2;decoy\r\n1;ligand\r\n",
        "family\tnote\tname\nligand\tx\t1\ndecoy\ty\t2\n",
        ",kind\n1,ligand\n2,decoy\n",
        "graph_id,class\n7,ligand\n8,decoy\n",
    ],
)
def test_known_classes_with_or_without_a_header(dataset, table, text):
    assert known(dataset, table(text)) == {7: "ligand", 8: "decoy"}


def test_an_unknown_first_name_is_not_taken_for_a_header(dataset, table):
    with pytest.raises(GraphstoreError, match=r"Unknown \(1\): 'elk'"):
        known(dataset, table("elk,a,\nant,a,\nbee,b,\n"))


def test_known_classes_from_a_mapping(dataset):
    given = {"ant": 0, 5: "b", "U\u0308nal": "b", "1": "c", "bee": None, "2": float("nan")}
    assert known(dataset, given) == {1: "0", 5: "b", 6: "b", 7: "c"}


@pytest.mark.parametrize(
    ("other", "doubt"), [("NA", "'NA' is taken for a class"), ("Wild.", "'Wild.' and 'wild'")]
)
def test_a_doubtful_class_is_kept_with_a_warning(dataset, table, other, doubt):
    with pytest.warns(GraphstoreWarning, match=doubt):
        assert known(dataset, table(f"ant,wild\nbee,{other}\n")) == {1: "wild", 2: other}
