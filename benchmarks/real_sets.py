"""The public data sets of the benchmarks, and the tables that these print."""

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path

import graphstore

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

# For each set, the best NMI of Weisfeiler-Lehman features and Morgan fingerprints with k-means,
# Ward or spectral clustering, picked with hindsight. These were fixed before the default model.
BEST_OTHER = {
    "rna/three": 0.59,
    "rna/eight": 0.43,
    "rna/free": 0.23,
    "dud-6": 0.75,
    "dud-12": 0.64,
    "chembl-4": 0.46,
    "chembl-5": 0.39,
    "chembl-6": 0.44,
    "chembl-8": 0.39,
    "chembl-10": 0.40,
    "chembl-12": 0.44,
    "MSRC_9": 0.80,
}
TWELVE = tuple(BEST_OTHER)


def add_set(store: graphstore.Store, name: str, data: Path = DATA) -> graphstore.Dataset:
    """Import a set with its classes: a folder of rna/ or tu/, or a file of molecules/."""
    if name.startswith("rna/"):
        return store.add_dataset(name, data / name, class_from_filename=True)
    if (data / "tu" / name).is_dir():
        return store.add_dataset(name, data / "tu" / name)
    return store.add_dataset(name, data / "molecules" / f"{name}.csv", class_column="target")


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of data sets")
    return parser


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, a row at a time."""
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(map(_cell, row)) + " |", flush=True)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    return f"{value:,}" if isinstance(value, int) else "" if value is None else str(value)
