"""The bundled sample, clustered."""

from pathlib import Path

from graphstore.analysis import driving, importing, queries
from graphstore.analysis.fit.options import FitOptions
from graphstore.analysis.resources import Resources
from graphstore.formats.options import ReadOptions
from graphstore.storage.database import Database
from graphstore.storage.runs import RunRow

SAMPLE = Path(__file__).parent.parent / "sample" / "drugs.jsonl"  # needs no RDKit
_DATASET, _FAMILIES = "demo-drugs", 4


def fit_sample(database: Database, resources: Resources) -> RunRow:
    """A store that has the sample already gains another run."""
    if not queries.dataset_summaries(database, _DATASET):
        importing.import_dataset(database, _DATASET, SAMPLE, ReadOptions(), resources)
    dataset = queries.find_dataset(database, _DATASET)
    options = FitOptions(clusters=_FAMILIES).resolved(dataset.graphs)
    return driving.begin(database, dataset, None, "fit", options, resources)
