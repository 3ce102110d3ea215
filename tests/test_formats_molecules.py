"""Molecules against RDKit's own account of them, and tables as spreadsheets save them."""

import random
from importlib.resources import files

import pytest
from formats_samples import MOLECULE_FILES, essence, notes, read, sd_record, write
from rdkit import Chem

from graphstore.errors import InputError
from graphstore.formats.options import ReadOptions
from graphstore.formats.reading import Reading
from graphstore.formats.writing import write_graphs
from graphstore.graphs.chemistry import parse_rich_atom_label
from graphstore.graphs.graph import Skipped

AWKWARD = [
    "[H]OC([H])([H])C",
    "[2H]OC",
    "[H]/N=C(/C)F",
    "[H][H]",
    "[13CH3][C@@H](N)C(=O)[O-].[Na+]",
    "*c1ccccc1",
    "N->[Pt](<-N)(Cl)Cl",
    "CN(C)(C)[Fe]",
    "C~C",
    "[Mo]$[Mo]",
    "CN(=O)=O",
    "C1=CC=CC=C1",
    "[CH2]C#N",
    "[CH3:1]Sc1cc[se]c1",
    "[He]",
    "C" * 150,
]


def shuffled_drugs():
    lines = (files("graphstore") / "sample/drugs.csv").read_text().splitlines()[1:]
    rng = random.Random(0)
    mols = [Chem.MolFromSmiles(line.split(",")[1]) for line in lines]
    return [s for mol in mols for s in Chem.MolToRandomSmilesVect(mol, 2, rng.randrange(1, 99))]


def assert_graph_is_its_text(record):
    mol = Chem.MolFromSmiles(record.text)
    atoms = [(a.GetSymbol(), a.GetTotalNumHs(True), a.IsInRing()) for a in mol.GetAtoms()]
    bonds = [
        (*sorted((b.GetBeginAtomIdx(), b.GetEndAtomIdx())), b.GetBondType().name.lower())
        for b in mol.GetBonds()
    ]
    assert list(map(parse_rich_atom_label, record.graph.vertex_labels)) == atoms, record.text
    assert record.graph.edges == sorted(bonds), record.text


def test_vertices_and_edges_are_rdkits_atoms_and_bonds(tmp_path):
    smiles = AWKWARD * 2 + shuffled_drugs()
    records = read(write(tmp_path, "m.smi", "\n".join(smiles)))
    assert [record.text for record in records] == smiles
    for record in records:
        assert_graph_is_its_text(record)


def test_plain_labels_are_elements(tmp_path):
    records = read(write(tmp_path, "m.smi", "ClCc1cc[nH]c1\n" * 2), labels="plain")
    assert [r.graph.vertex_labels for r in records] == [["Cl", "C", "C", "C", "C", "N", "C"]] * 2


def test_an_sd_files_atoms_follow_the_text_and_keep_their_numbers(tmp_path):
    mols = [Chem.AddHs(Chem.MolFromSmiles(smiles)) for smiles in shuffled_drugs()[::6]]
    text = "".join(Chem.MolToMolBlock(mol) + "$$$$\n" for mol in mols)
    for mol, record in zip(mols, read(write(tmp_path, "m.sdf", text)), strict=True):
        assert_graph_is_its_text(record)
        atoms = [int(number) - 1 for number in record.graph.vertex_ids]
        assert all(mol.GetBondBetweenAtoms(atoms[a], atoms[b]) for a, b, _ in record.graph.edges)


@pytest.mark.parametrize("smiles", ["c1ccc2[nH]ccc2c1", "O=c1cc[nH]c(=O)[nH]1"])
def test_aromatic_bonds_in_a_mol_block_get_their_nh(tmp_path, smiles):
    block = Chem.MolToMolBlock(Chem.MolFromSmiles(smiles), kekulize=False)
    path = write(tmp_path, "m.mol", block)
    (record,) = read(path)
    assert (record.text, record.properties) == (Chem.CanonSmiles(smiles), {"tautomer_guessed": 1})
    assert "tautomer" in notes(path)


@pytest.mark.parametrize("name", MOLECULE_FILES)
def test_every_format_gives_the_same_molecules(tmp_path, name):
    records = read(write(tmp_path, name, MOLECULE_FILES[name]))
    assert [(r.name, r.text) for r in records] == [("ethanol", "CCO"), ("pyrrole", "c1cc[nH]c1")]


def test_rdkit_molecules_are_read_with_their_properties():
    mol = Chem.MolFromSmiles("OC[C@H](N)F serinal")
    mol.SetDoubleProp("score", 1.5)
    record, skipped = read([mol, None])
    assert (record.name, record.properties) == ("serinal", {"score": 1.5})
    assert record.text == Chem.MolToSmiles(mol)
    assert_graph_is_its_text(record)
    assert skipped.source_row == 2


def test_a_rejected_molecule_is_skipped_with_row_and_reason_unless_strict(tmp_path):
    rows = ["CCO", "C(C)(C)(C)(C)C", "C1CC", "CC O", "C" * 5001, "C" * 20001]
    path = write(tmp_path, "m.csv", "\n".join(["smiles", *rows]))
    reasons = ["valence", "not valid SMILES", "not valid SMILES", "5,000 atoms", "20,000 char"]
    for row, (entry, reason) in enumerate(zip(read(path)[1:], reasons, strict=True), 2):
        assert isinstance(entry, Skipped)
        assert (entry.source_row, reason in entry.reason) == (row, True)
    with pytest.raises(InputError, match=r"m\.csv, line 3: .*valence"):
        read(path, strict=True)


def test_the_largest_fragment_strips_salts(tmp_path):
    salt = "[Na+].C[C@H](N)C(=O)[O-]"
    for path in (write(tmp_path, "m.smi", salt), write(tmp_path, "m.sdf", sd_record(salt, "x"))):
        (record,) = read(path, largest_fragment=True)
        assert record.text == Chem.CanonSmiles(salt.split(".")[1])
        assert_graph_is_its_text(record)


def test_several_processes_give_what_one_gives(tmp_path):
    lines = (f"{'C' * (i % 7)}{'O' if i % 999 else 'X'} m{i}\n" for i in range(6_000))
    path = write(tmp_path, "m.smi", "".join(lines))
    assert list(Reading(path, ReadOptions(), jobs=2)) == read(path)


def test_export_to_smiles_then_import(tmp_path):
    rng = random.Random(0)
    rows = [
        f"{smiles},{rng.choice(['', 'a b', '#1', 'é'])},{rng.choice(['', 'x y', '1'])}"
        for smiles in AWKWARD + shuffled_drugs()
    ]
    records = read(write(tmp_path, "m.csv", "\n".join(["smiles,name,class", *rows])))
    write_graphs(records, tmp_path / "out.smi")
    assert essence(read(tmp_path / "out.smi")) == essence(records)


CLEAN = "name,smiles,class,score,count\nethanol,CCO,a,5.25,1200\nethane,CC,b,0.5,3\n"
SPREADSHEETS = {
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "thousands points": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "thousands commas": CLEAN.replace("1200", '"1,200"'),
    "thousands spaces": CLEAN.replace("1200", "1\xa0200"),
    "title": "SMILES of screen 4,,,,\n,,,,\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n", "\n,,,,\n\n"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "letter case": CLEAN.replace("name,smiles,class", "Name,SMILES,CLASS"),
    "padding": CLEAN.replace(",", " , "),
    "quotes": "".join('"' + line.replace(",", '" , "') + '"\n' for line in CLEAN.splitlines()),
    "repeated header": CLEAN.replace("ethane", CLEAN.splitlines()[0] + "\nethane"),
    "unnamed smiles column": CLEAN.replace("smiles", "structure"),
}


@pytest.mark.parametrize("change", SPREADSHEETS)
def test_a_spreadsheets_table_gives_what_a_clean_one_gives(tmp_path, change):
    clean = read(write(tmp_path, "clean.csv", CLEAN))
    assert clean[0].properties == {"score": 5.25, "count": 1200}
    assert essence(read(write(tmp_path, "m.csv", SPREADSHEETS[change]))) == essence(clean)


def test_an_ambiguous_number_stays_text_with_a_note(tmp_path):
    path = write(tmp_path, "m.csv", "smiles;name;mass;code\nCCO;a;1,234;007\n")
    assert read(path)[0].properties == {"mass": "1,234", "code": "007"}
    assert "decimal or a thousands mark" in notes(path)


def test_names_and_classes_are_never_taken_for_numbers(tmp_path):
    (record,) = read(write(tmp_path, "m.csv", "smiles;name;class\nCCO;1,4;2,5\n"))
    assert (record.name, record.class_name) == ("1,4", "2,5")


def test_an_ambiguous_or_missing_column_is_named(tmp_path):
    path = write(tmp_path, "m.csv", "reactant_smiles,product_smiles\nCCO,CC=O\n")
    with pytest.raises(InputError, match="several SMILES columns"):
        read(path)
    assert read(path, smiles_column="product_smiles")[0].text == "CC=O"
    with pytest.raises(InputError, match="no column 'kind'"):
        read(path, smiles_column="product_smiles", class_column="kind")


@pytest.mark.parametrize(
    ("header", "name", "is_id"),
    [("id,name", "y", False), ("ID,note", "x", True), ("a,b", None, False)],
)
def test_a_name_column_comes_before_an_id_column(tmp_path, header, name, is_id):
    (record,) = read(write(tmp_path, "m.csv", f"smiles,{header}\nCCO,x,y\n"))
    assert (record.name, record.name_is_id, record.source_row) == (name, is_id, 1)


def test_a_row_without_a_name_takes_its_id(tmp_path):
    text = "Molecule ChEMBL ID;Molecule Name;Smiles\nCHEMBL1;;CCO\nCHEMBL2;ETHANE;CC\n"
    first, second = read(write(tmp_path, "m.csv", text))
    assert (first.name, first.properties) == ("CHEMBL1", {})
    assert (second.name, second.properties) == ("ETHANE", {"Molecule ChEMBL ID": "CHEMBL2"})


def test_a_row_that_mentions_smiles_is_no_header(tmp_path):
    text = "structure,note\nCCO,fine\nCCN,check the SMILES\nCCC,fine\n"
    assert [r.text for r in read(write(tmp_path, "m.csv", text))] == ["CCO", "CCN", "CCC"]
