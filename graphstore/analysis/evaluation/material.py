"""What the methods of `compare` work on: a dataset's graphs, read once, in either label style."""

from functools import cached_property

import numpy as np

from graphstore.analysis import queries
from graphstore.formats.molecules import parse_batch
from graphstore.graphs.chemistry import parse_rich_atom_label
from graphstore.graphs.graph import Graph
from graphstore.graphs.rna import pairs_of, stem_graph
from graphstore.storage import columns, datasets
from graphstore.storage.database import Database
from graphstore.storage.datasets import DatasetRow


class Material:
    def __init__(self, database: Database, dataset: DatasetRow) -> None:
        self._database, self.dataset = database, dataset

    @cached_property
    def graphs(self) -> list[Graph]:
        records = queries.records(self._database, self.dataset, self.dataset.graph_ids)
        return [record.graph for record in records]

    @cached_property
    def sizes(self) -> np.ndarray:
        with self._database.reading() as connection:
            return np.array(datasets.read_column(connection, self.dataset, "vertices"), float)

    @cached_property
    def texts(self) -> list[str]:
        with self._database.reading() as connection:
            return [text or "" for text in datasets.read_column(connection, self.dataset, "text")]

    @cached_property
    def sequences(self) -> list[str]:
        with self._database.reading() as connection:
            values = columns.read_property(connection, self.dataset, "sequence")
        return [str(value or "") for value in values]

    def labelled(self, rich: bool) -> list[Graph]:
        """Molecules or RNA structures as an import with these labels would have made them."""
        return self.graphs if rich == self.dataset.rich else self._restyled

    @cached_property
    def _restyled(self) -> list[Graph]:
        if self.dataset.kind == "rna":
            return [stem_graph(pairs_of(text), not self.dataset.rich) for text in self.texts]
        if self.dataset.rich:
            labels = {label for graph in self.graphs for label in graph.vertex_labels}
            element = {label: parse_rich_atom_label(label).element for label in labels}
            return [Graph([element[v] for v in g.vertex_labels], g.edges) for g in self.graphs]
        parsed = (parse_batch([("smiles", text)], True, False)[0] for text in self.texts)
        return [Graph([], []) if isinstance(p, str) else Graph(p.labels, p.edges) for p in parsed]
