"""Does typicality tell a class that a fit never saw from held-out graphs of the others?

    python benchmarks/typicality.py DATA/molecules/dud-12.csv

For each class in turn, a default fit gets 80% of the graphs of the other classes, and as many
clusters as there are of those. The remaining 20% and the whole unseen class are then predicted.
"""

import argparse
import csv
import tempfile
import warnings
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

import graphstore

HELD_OUT = 0.2
ROW = "| {} | {:.3f} | {:.0%} | {:.0%} |"


def write(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path


def predictions(seen, new, clusters, arguments):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with graphstore.open(folder / "store.db") as store:
            dataset = store.add_dataset("seen", write(folder / "seen.csv", seen), jobs=1)
            run = dataset.fit(clusters, seed=arguments.seed, jobs=arguments.jobs)
            return run.predict(
                write(folder / "new.csv", new), class_column=arguments.class_column, jobs=1
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("table", type=Path, help="a CSV with SMILES and a class")
    parser.add_argument("--class-column", default="target")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    with arguments.table.open(newline="") as file:
        rows = np.array(list(csv.DictReader(file)))
    classes = np.array([row[arguments.class_column] for row in rows])
    held_out = np.random.default_rng(arguments.seed).random(len(rows)) < HELD_OUT
    warnings.simplefilter("ignore", graphstore.GraphstoreWarning)  # of rows that RDKit rejects
    names, figures = np.unique(classes), []
    print("| unseen class | ROC | novel: unseen | novel: held out |\n|---|---|---|---|")
    for name in names:
        new = held_out | (classes == name)
        found = predictions(rows[~new], rows[new], len(names) - 1, arguments)
        unseen = np.array([prediction.class_name == name for prediction in found])
        novel = np.array([prediction.novel for prediction in found])
        roc = roc_auc_score(~unseen, [prediction.typicality for prediction in found])
        figures.append((roc, novel[unseen].mean(), novel[~unseen].mean()))
        print(ROW.format(name, *figures[-1]), flush=True)
    print(ROW.format("mean", *np.mean(figures, axis=0)))


if __name__ == "__main__":
    main()
