"""A new dataset from some graphs of an old one."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from graphstore.analysis.options import check_name
from graphstore.analysis.queries import require_clusters
from graphstore.analysis.resources import Resources
from graphstore.analysis.study.columns import read_classes, read_clusters, read_column
from graphstore.errors import NotFoundError, OptionError
from graphstore.formats.context import as_value, choices_among
from graphstore.graphs.graph import Value
from graphstore.storage.database import Database
from graphstore.storage.dataset_writer import DatasetWriter
from graphstore.storage.datasets import DatasetRow, read_records
from graphstore.storage.runs import RunRow

_CONDITION = re.compile(r"(?s)(?P<column>.+?)(?P<sign>[=!<>]=|[=<>])(?P<value>.*)")
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclass(frozen=True)
class Selection:
    """The graphs in any of `clusters` of `run`, of any of `classes`, that meet every condition
    of `where` and that `query` gives. What is left out does not narrow the choice.
    """

    run: RunRow | None = None
    clusters: Sequence[int] = ()
    classes: Sequence[str] = ()
    where: Sequence[str] = ()
    query: str | None = None

    def __post_init__(self) -> None:
        if not (self.clusters or self.classes or self.where or self.query):
            raise OptionError("Say which graphs, with --cluster, --class, --where or --query.")

    def name_for(self, dataset: DatasetRow) -> str:
        words = [f"cluster-{cluster}" for cluster in self.clusters] + [*self.classes, *self.where]
        return "-".join([dataset.name, *re.findall(r"[\w.]+", " ".join(words) or "subset")])


def subset(
    database: Database,
    dataset: DatasetRow,
    selection: Selection,
    name: str | None = None,
    resources: Resources | None = None,
) -> DatasetRow:
    """The graphs keep their order, labels, names, classes, properties, texts and vertex ids."""
    check_name("dataset", name)
    ids = (dataset.first_graph_id + np.flatnonzero(_chosen(database, dataset, selection))).tolist()
    if not ids:
        raise NotFoundError(
            f"No graph of {dataset.name!r} is chosen, so no dataset was made. Widen the choice."
        )
    with database.writing() as connection:
        writer = DatasetWriter(connection, name or selection.name_for(dataset), name_flag="--name")
        for done, record in enumerate(read_records(connection, dataset, ids)):
            if resources and done % 256 == 0:
                resources.report("Copying graphs", done, len(ids))
            writer.add(record)
        return writer.finish(dataset.options)


def _chosen(database: Database, dataset: DatasetRow, selection: Selection) -> np.ndarray:
    tests = [_meeting(database, dataset, condition) for condition in selection.where]
    if selection.clusters:
        assert selection.run is not None and selection.run.dataset.id == dataset.id
        for cluster in selection.clusters:
            require_clusters(selection.run, cluster)
        tests.append(np.isin(read_clusters(database, selection.run), selection.clusters))
    if selection.classes:
        tests.append(_of_classes(database, dataset, selection.classes))
    if selection.query:
        tests.append(_given_by(database, dataset, selection.query))
    return np.asarray(np.all(tests, axis=0))


def _of_classes(database: Database, dataset: DatasetRow, wanted: Sequence[str]) -> np.ndarray:
    classes = read_classes(database, dataset).values
    names = sorted({str(name) for name in classes if name is not None})
    if unknown := [name for name in wanted if name not in names]:
        remedy = choices_among(names) if names else "It has none; --where tests other columns."
        raise NotFoundError(f"Dataset {dataset.name!r} has no class {unknown[0]!r}. {remedy}")
    return np.array([name in wanted for name in classes])


def _meeting(database: Database, dataset: DatasetRow, condition: str) -> np.ndarray:
    """A graph without a value meets no condition."""
    parts = _CONDITION.fullmatch(condition)
    if parts is None:
        raise OptionError(
            f"--where {condition!r} is no condition. Write COLUMN=VALUE, or use != < <= > >=."
        )
    text, sign = parts["value"].strip(), parts["sign"]
    text = text[1:-1] if re.fullmatch(r"'.*'|\".*\"", text) else text
    wanted = _number(text)
    if sign in _ORDERS and wanted is None:
        raise OptionError(f"--where {condition!r}: {sign} needs a number, not {text!r}.")

    def meets(value: Value) -> bool:
        number = as_value(value) if isinstance(value, str) else value  # classes are texts
        if sign in _ORDERS and wanted is not None:
            return not isinstance(number, str) and _ORDERS[sign](number, wanted)
        return (value == text or number == wanted) != (sign == "!=")

    values = read_column(database, dataset, parts["column"].strip()).values
    return np.array([value is not None and meets(value) for value in values])


def _number(text: str) -> int | float | None:
    """Freer than in a table, where 1e5 may be an id; but "007" stays text."""
    value = as_value(re.sub(r"(?i)^([-+]?[0-9]+)e", r"\1.e", text))
    return None if isinstance(value, str) else value


def _given_by(database: Database, dataset: DatasetRow, query: str) -> np.ndarray:
    from graphstore.analysis.sql import run_query

    result = run_query(database, query, seconds=0)
    if "graph_id" not in result.columns and len(result.columns) > 1:
        raise OptionError("The query must give one column of graph ids, or one called graph_id.")
    column = result.columns.index("graph_id") if "graph_id" in result.columns else 0
    ids = [row[column] for row in result.rows]
    if not all(type(id_) is int for id_ in ids):
        raise OptionError(
            "The query must give graph ids, as in: SELECT graph_id FROM v_graphs WHERE edges > 20"
        )
    return np.isin(dataset.graph_ids, ids)
