"""The demo's sample: the molecules are what they are called, and its two files agree."""

import csv
import subprocess
import sys
from collections import Counter
from importlib.resources import files

from rdkit import Chem
from rdkit.Chem.rdMolDescriptors import CalcMolFormula

from graphstore.formats.options import ReadOptions
from graphstore.formats.reading import Reading

SAMPLE = files("graphstore") / "sample"
SCAFFOLDS = {
    "penicillin": "CC1(C)SC2C(NC=O)C(=O)N2C1C(=O)[OH]",
    "steroid": "[#6]1~[#6]~[#6]~[#6]2~[#6](~[#6]~1)CCC1C2CCC2CCCC12",
    "benzodiazepine": "[#7]1~[#6]CN=C(c)c2ccccc12",
    "sulfonamide": "[NH2]c1ccc(cc1)S(=O)(=O)N",
}
FORMULAS = {
    "benzylpenicillin": "C16H18N2O4S",
    "phenoxymethylpenicillin": "C16H18N2O5S",
    "ampicillin": "C16H19N3O4S",
    "amoxicillin": "C16H19N3O5S",
    "methicillin": "C17H20N2O6S",
    "oxacillin": "C19H19N3O5S",
    "cloxacillin": "C19H18ClN3O5S",
    "dicloxacillin": "C19H17Cl2N3O5S",
    "flucloxacillin": "C19H17ClFN3O5S",
    "nafcillin": "C21H22N2O5S",
    "carbenicillin": "C17H18N2O6S",
    "ticarcillin": "C15H16N2O6S2",
    "piperacillin": "C23H27N5O7S",
    "azlocillin": "C20H23N5O6S",
    "pheneticillin": "C17H20N2O5S",
    "testosterone": "C19H28O2",
    "methyltestosterone": "C20H30O2",
    "nandrolone": "C18H26O2",
    "progesterone": "C21H30O2",
    "norethisterone": "C20H26O2",
    "levonorgestrel": "C21H28O2",
    "estradiol": "C18H24O2",
    "ethinylestradiol": "C20H24O2",
    "hydrocortisone": "C21H30O5",
    "cortisone": "C21H28O5",
    "prednisolone": "C21H28O5",
    "prednisone": "C21H26O5",
    "methylprednisolone": "C22H30O5",
    "dexamethasone": "C22H29FO5",
    "triamcinolone": "C21H27FO6",
    "diazepam": "C16H13ClN2O",
    "nordazepam": "C15H11ClN2O",
    "oxazepam": "C15H11ClN2O2",
    "temazepam": "C16H13ClN2O2",
    "lorazepam": "C15H10Cl2N2O2",
    "lormetazepam": "C16H12Cl2N2O2",
    "nitrazepam": "C15H11N3O3",
    "clonazepam": "C15H10ClN3O3",
    "flunitrazepam": "C16H12FN3O3",
    "bromazepam": "C14H10BrN3O",
    "flurazepam": "C21H23ClFN3O",
    "prazepam": "C19H17ClN2O",
    "alprazolam": "C17H13ClN4",
    "triazolam": "C17H12Cl2N4",
    "midazolam": "C18H13ClFN3",
    "sulfanilamide": "C6H8N2O2S",
    "sulfacetamide": "C8H10N2O3S",
    "sulfaguanidine": "C7H10N4O2S",
    "sulfapyridine": "C11H11N3O2S",
    "sulfadiazine": "C10H10N4O2S",
    "sulfamerazine": "C11H12N4O2S",
    "sulfadimidine": "C12H14N4O2S",
    "sulfadimethoxine": "C12H14N4O4S",
    "sulfadoxine": "C12H14N4O4S",
    "sulfamethoxypyridazine": "C11H12N4O3S",
    "sulfamethoxazole": "C10H11N3O3S",
    "sulfafurazole": "C11H13N3O3S",
    "sulfathiazole": "C9H9N3O2S2",
    "sulfamethizole": "C9H10N4O2S2",
    "sulfaphenazole": "C15H14N4O2S",
}


def drugs():
    rows = csv.DictReader((SAMPLE / "drugs.csv").read_text().splitlines())
    return [(row["name"], Chem.MolFromSmiles(row["smiles"]), row["family"]) for row in rows]


def test_each_drug_has_its_formula():
    assert {name: CalcMolFormula(mol) for name, mol, _ in drugs()} == FORMULAS


def test_each_drug_has_the_scaffold_of_its_family_and_no_other():
    scaffolds = {family: Chem.MolFromSmarts(smarts) for family, smarts in SCAFFOLDS.items()}
    for name, mol, family in drugs():
        assert [f for f in scaffolds if mol.HasSubstructMatch(scaffolds[f])] == [family], name


def test_the_families_are_of_one_size_and_no_molecule_repeats():
    assert Counter(family for _, _, family in drugs()) == dict.fromkeys(SCAFFOLDS, 15)
    assert len({Chem.MolToSmiles(mol) for _, mol, _ in drugs()}) == 60


def test_the_graphs_are_those_of_the_table():
    def read(name, **options):
        records = Reading(SAMPLE / name, ReadOptions(**options))
        return [(r.name, r.class_name, r.kind, r.text, r.graph, r.properties) for r in records]

    assert read("drugs.jsonl") == read("drugs.csv", class_column="family")


def test_the_graphs_are_read_without_rdkit():
    program = """
import sys
sys.modules["rdkit"] = None
from graphstore.formats.options import ReadOptions
from graphstore.formats.reading import Reading
print(sum(record.kind == "molecule" for record in Reading(sys.argv[1], ReadOptions())))
"""
    command = [sys.executable, "-c", program, str(SAMPLE / "drugs.jsonl")]
    assert subprocess.check_output(command, text=True) == "60\n"
