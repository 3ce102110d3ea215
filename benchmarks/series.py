"""What `fit --series` finds, with no other option.

    python benchmarks/series.py DATA [--seeds N] [--screen]

DATA is the folder of public data sets. A family is the molecules that match a SMARTS. It is found
if a cluster that is not diffuse holds 90% of it and is 70% pure. `--screen` adds all of HIV.
"""

import argparse
import csv
import gzip
import random
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from rdkit import Chem

import graphstore

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from planted import planted_graphs, random_graph

FAMILIES = {
    "thiocarboxanilides": "S=C[NH]c1ccc(Cl)cc1",
    "thiazolobenzimidazoles": "c1ccc2c(c1)nc1CSC(c)n12",
    "HEPT analogues": "O=c1[nH]c(=O)n(COC)c([S,Se,C]c2ccccc2)c1",
    "pyrimidine nucleosides": "O=c1nccc[n]1C1[#6]~[#6]C(CO)O1",
    "AZT and its esters": "Cc1cn(C2CC(N=[N+]=[N-])C(C)O2)c(=O)nc1=O",
    "purine nucleosides": "c1ncc2ncn(C3[#6]~[#6]C(CO)O3)c2n1",
    "5-halo-dihydrothymidines": "O=C1NC(=O)C(C)([Cl,Br,I])CN1C1OC(CO)[#6]~[#6]1",
    "sulfonated azo dyes": "[$(cN=Nc)].[$(S(c)(=O)(=O)O)]",
    "TIBO and its isomers": "S=c1[nH]c2cccc3c2n1[#6]~[#6]~[#6,#7]~[#6,#7]3",
    "2-nitro and 2-amino diaryl sulfones": "O=S(=O)(c1ccccc1)c1ccccc1[#7]",
    "cosalanes and their kin": "C=C(c1cc([Cl,Br])c(O)c(C=O)c1)c1cc([Cl,Br])c(O)c(C=O)c1",
    "dithiobisbenzamides": "NC(=O)c1ccccc1SSc1ccccc1",
    "2-acylthiobenzamides": "O=CSc1ccccc1C(=O)N",
    "calanolides": "O=c1ccc2c(O)cc3OCCCc3c2o1",
    "khellactone esters": "O=c1ccc2ccc3OC(C)(C)C(OC=O)C(OC=O)c3c2o1",
    "distamycin anilides": "Cn1cc(NC=O)cc1C(=O)Nc1ccccc1",
    "pyrrolobenzoxazepinones": "O=C1COc2ccccc2-n2cccc12",
    "2-mercaptobenzenesulfonamides": "Cc1cc(S(=O)(=O)N)c(S)cc1Cl",
    "pyrazolothiazines": "N=C1Nc2nncc2CS1",
    "isothiazolopyridinones": "O=c1nsc2ncccc12",
    "benzisoselenazolones": "O=c1n[se]c2ccccc12",
    "imidazolinyl anilides": "O=CNc1ccc(C2=NCCN2)cc1",
    "9-anilinoacridines": "cNc1c2ccccc2nc2ccccc12",
    "aminopyrrolecarboxamides": "Cn1cc(NC=O)cc1C(=O)N",
    "2-thiobenzamides": "NC(=O)c1ccccc1S",
    "diaryl sulfones": "cS(=O)(=O)c",
    "quinazoline 3-oxides": "O~n1cnc2ccccc2c1",
    "vinylphosphonates": "C=CP(=O)(O)O",
    "imidazo[1,2-a]pyridines": "c1ccn2ccnc2c1",
    "benzoxazoles": "c1ccc2ocnc2c1",
    "ellagitannins": "Oc1cc(C=O)c(-c2c(C=O)cc(O)c(O)c2O)c(O)c1O",
    "anthraquinones": "O=C1c2ccccc2C(=O)c2ccccc12",
    "acridones": "O=c1c2ccccc2nc2ccccc12",
    "diaryl diselenides": "c[Se][Se]c",
    "thiosulfonates": "SS(=O)=O",
    "stilbenedisulfonates": "OS(=O)(=O)c1ccccc1C=Cc1ccccc1S(=O)(=O)O",
    "steroids": "C1CCC2C(C1)CCC1C2CCC2CCCC12",
}


def series_of(run: Any) -> np.ndarray:
    """Each graph's cluster, or -1 where that is diffuse."""
    diffuse = {cluster.cluster for cluster in run.clusters() if cluster.diffuse}
    return np.array([-1 if a.cluster in diffuse else a.cluster for a in run.assignments()])


def home_of(series: np.ndarray, members: np.ndarray) -> tuple[int, int, int]:
    """The series with the most members, how many it has, and its size."""
    counts = Counter(series[members & (series >= 0)].tolist())
    if not counts:
        return -1, 0, 0
    home, inside = counts.most_common(1)[0]
    return home, inside, int((series == home).sum())


def hiv_actives(data: Path) -> list[Chem.Mol]:
    with gzip.open(data / "molecules" / "HIV.csv.gz", "rt") as file:
        rows = [row for row in csv.DictReader(file) if row["HIV_active"] == "1"]
    return [Chem.MolFromSmiles(row["smiles"]) for row in rows]


def print_families(store: Any, molecules: list[Chem.Mol], seeds: int) -> None:
    dataset = store.add_dataset("actives", molecules)
    runs = [dataset.fit(series=True, seed=seed) for seed in range(seeds)]
    found = [series_of(run) for run in runs]
    cores = {cluster.cluster: cluster.core for cluster in runs[0].clusters()}
    print(f"HIV actives: {len(set(found[0]) - {-1})} series, {(found[0] < 0).sum()} graphs in none")
    print("\n| family | members | in its cluster | cluster | seeds that find it | core |")
    print("|---|---|---|---|---|---|")
    for name, smarts in FAMILIES.items():
        query = Chem.MolFromSmarts(smarts)
        members = np.array([molecule.HasSubstructMatch(query) for molecule in molecules])
        homes = [home_of(series, members) for series in found]
        hits = sum(inside >= max(0.9 * members.sum(), 0.7 * size, 1) for _, inside, size in homes)
        home, inside, size = homes[0]
        print(
            f"| {name} | {members.sum()} | {inside} | {size} | {hits} of {seeds} "
            f"| `{cores.get(home)}` |"
        )


def labelled_sets(data: Path, screen: bool) -> Iterator[tuple[str, Any, dict[str, Any]]]:
    sample = Path(graphstore.__file__).parent / "sample" / "drugs.csv"
    yield "the bundled sample", sample, {"class_column": "family"}
    for name in ("dud-6", "dud-12", "chembl-4", "chembl-8", "chembl-12"):
        yield name, data / "molecules" / f"{name}.csv", {"class_column": "target"}
    yield "rna/eight", sorted((data / "rna/eight").glob("*.dbn")), {"class_from_filename": True}
    rng = random.Random(0)
    noise = [random_graph(rng, 17, 2, "abcdef", "xy") for _ in range(500)]
    yield "10 planted motifs among random graphs", planted_graphs(10, 15) + noise, {}
    yield "random graphs", noise, {}
    if screen:
        yield "all of HIV", data / "molecules" / "HIV.csv.gz", {"class_column": "HIV_active"}


def print_sets(store: Any, data: Path, screen: bool) -> None:
    print("\n| set | graphs | series | graphs in a series | of their series' class | CPU seconds |")
    print("|---|---|---|---|---|---|")
    for number, (name, graphs, options) in enumerate(labelled_sets(data, screen)):
        dataset = store.add_dataset(f"set{number}", graphs, **options)
        started = time.process_time()
        run = dataset.fit(series=True, seed=0)
        seconds = time.process_time() - started
        series, classes = series_of(run), np.array([str(a.class_name) for a in run.assignments()])
        clusters, placed = set(series) - {-1}, (series >= 0).sum()
        agreeing = sum(max(Counter(classes[series == c]).values()) for c in clusters)
        purity = f"{agreeing / placed:.0%}" if placed else ""
        print(f"| {name} | {len(series)} | {len(clusters)} | {placed} | {purity} | {seconds:.1f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description="What `fit --series` finds.")
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--screen", action="store_true")
    arguments = parser.parse_args()
    with graphstore.open(":memory:") as store:
        print_families(store, hiv_actives(arguments.data), arguments.seeds)
        print_sets(store, arguments.data, arguments.screen)


if __name__ == "__main__":
    main()
