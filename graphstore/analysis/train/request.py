"""From what a user asks for to a finished `train` run."""

from graphstore.analysis import driving
from graphstore.analysis.resources import Resources
from graphstore.analysis.train.classes import classes_of
from graphstore.analysis.train.options import TrainOptions
from graphstore.storage.database import Database
from graphstore.storage.datasets import DatasetRow
from graphstore.storage.runs import RunRow


def train(
    database: Database,
    dataset: DatasetRow,
    name: str | None,
    options: TrainOptions,
    resources: Resources,
) -> RunRow:
    """Options that do not suit the dataset's classes are refused before a run is stored."""
    resolved = options.resolved(classes_of(database, dataset))
    return driving.begin(database, dataset, name, "train", resolved, resources)
