"""The mixture over subgraph patterns, as a scikit-learn estimator."""

from collections.abc import Iterable
from contextlib import closing
from numbers import Integral
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from scipy import sparse
from scipy.special import logsumexp
from sklearn.base import BaseEstimator, ClusterMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from graphstore.analysis import queries
from graphstore.analysis.new_graphs import Labelling
from graphstore.analysis.presence import find_patterns, read_pattern_set
from graphstore.analysis.resources import Resources
from graphstore.analysis.run_model import model_of
from graphstore.api.store import Store
from graphstore.errors import InputError
from graphstore.formats.options import ReadOptions
from graphstore.graphs.code import code_graph
from graphstore.graphs.graph import Record
from graphstore.graphs.notation import pattern_text
from graphstore.storage import nodes, pattern_rows
from graphstore.storage.columns import read_clusters
from graphstore.storage.database import IN_MEMORY, Database
from graphstore.storage.runs import RunRow


class GraphMixture(ClusterMixin, TransformerMixin, BaseEstimator):
    """Clusters NetworkX graphs or RDKit molecules by the subgraphs that they contain.

    It gives the clusters of `Dataset.fit` with the same options, and keeps no file. None stands
    for the default throughout.

    Parameters
    ----------
    n_clusters : the number of clusters.
    regularization : lambda. A larger one leaves fewer patterns active.
    n_init, init, max_iter, tol : `starts`, `init`, `max_iterations` and `tolerance` of a fit.
    max_edges, max_vertices, max_work, trees, preset : as for a fit.
    labels, vertex_label, edge_label, largest_fragment : as for an import.
    random_state : an integer is the fit's `seed`.
    n_jobs : the number of threads; None is one, and -1 is all cores.

    Attributes
    ----------
    labels_ : (n,) the cluster of each graph. Clusters are numbered by falling size.
    weights_ : (c,) the mixing weights.
    patterns_ : (k,) readable texts of the patterns that vote, which `transform` looks for.
    coef_, intercept_ : (c, k) and (c,). The posteriors are the softmax of
        `transform(X) @ coef_.T + intercept_`.
    converged_, objective_ : those of the winning start.

    Examples
    --------
    >>> import networkx as nx
    >>> graphs = [nx.cycle_graph(3)] * 6 + [nx.star_graph(4)] * 4
    >>> GraphMixture(2, random_state=0).fit(graphs).predict([nx.star_graph(5)]).tolist()
    [1]
    """

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        regularization: float | None = None,
        n_init: int | None = None,
        init: str | None = None,
        max_iter: int | None = None,
        tol: float | None = None,
        max_edges: int | None = None,
        max_vertices: int | None = None,
        max_work: int | None = None,
        trees: bool = False,
        preset: str | None = None,
        labels: str = "rich",
        vertex_label: str | None = None,
        edge_label: str | None = None,
        largest_fragment: bool = False,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.regularization = regularization
        self.n_init = n_init
        self.init = init
        self.max_iter = max_iter
        self.tol = tol
        self.max_edges = max_edges
        self.max_vertices = max_vertices
        self.max_work = max_work
        self.trees = trees
        self.preset = preset
        self.labels = labels
        self.vertex_label = vertex_label
        self.edge_label = edge_label
        self.largest_fragment = largest_fragment
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Iterable[Any], y: object = None) -> Self:
        """X is a list of NetworkX graphs or of RDKit molecules. y is ignored."""
        jobs = effective_n_jobs(self.n_jobs)
        with closing(Database(IN_MEMORY, create=True)) as database:
            dataset = Store(database).add_dataset(
                "graphs",
                _objects(X),
                labels=self.labels,
                vertex_label=self.vertex_label,
                edge_label=self.edge_label,
                largest_fragment=self.largest_fragment,
                strict=True,  # a skipped molecule would shift the rows after it
                jobs=jobs,
            )
            run = dataset.fit(
                self.n_clusters,
                lambda_=self.regularization,
                seed=self._seed(),
                starts=self.n_init,
                init=self.init,
                max_edges=self.max_edges,
                max_vertices=self.max_vertices,
                max_iterations=self.max_iter,
                tolerance=self.tol,
                max_work=self.max_work,
                trees=self.trees,
                preset=self.preset,
                jobs=jobs,
            )
            self._keep(database, queries.find_run(database, run.name))
        return self

    def predict(self, X: Iterable[Any]) -> np.ndarray:
        """(n,) the likeliest cluster of each graph."""
        return np.asarray(self.predict_proba(X).argmax(axis=1))

    def predict_proba(self, X: Iterable[Any]) -> np.ndarray:
        """(n, c) the posteriors."""
        presence = self._presence(X)
        return self._model.posteriors(presence)

    def transform(self, X: Iterable[Any]) -> sparse.csr_array:
        """(n, k) with 1 where a graph contains a pattern of `patterns_`."""
        presence = self._presence(X).astype(np.float64)
        # Many of scikit-learn's estimators refuse 64-bit indices.
        indices, first = sparse.safely_cast_index_arrays(presence, np.int32)
        return sparse.csr_array((presence.data, indices, first), presence.shape)

    def score_samples(self, X: Iterable[Any]) -> np.ndarray:
        """(n,) each graph's log likelihood, less that under a model without clusters."""
        presence = self._presence(X)
        return np.asarray(logsumexp(self._model.log_ratios(presence) + self._model.log_prior, 1))

    def score(self, X: Iterable[Any], y: object = None) -> float:
        """The mean of `score_samples`. Higher is better."""
        return float(self.score_samples(X).mean())

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        """The DFS code of each column of `transform`."""
        check_is_fitted(self)
        return self._codes.copy()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.transformer_tags.preserves_dtype = []
        return tags

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _keep(self, database: Database, run: RunRow) -> None:
        dataset, model = run.dataset, model_of(database, run)
        ids = model.pattern_ids.tolist()
        with database.reading() as connection:
            self.labels_ = read_clusters(connection, run)
            self._codes = np.array(pattern_rows.codes(connection, ids), object)
            graphs = map(code_graph, nodes.read_codes(connection, dataset, ids))
        texts = [pattern_text(graph, dataset.kind, dataset.rich) for graph in graphs]
        self._model, self._patterns = model, read_pattern_set(database, dataset, ids)
        self._labelling = Labelling(dataset.kind, ReadOptions(**dataset.options))
        self.patterns_ = np.array(texts, object)
        self.weights_ = np.exp(model.log_prior)
        self.coef_ = (model.present - model.absent).T
        self.intercept_ = model.absent.sum(axis=0) + model.log_prior
        self.converged_, self.objective_ = bool(run.converged), run.objective

    def _presence(self, X: Iterable[Any]) -> sparse.csr_array:
        check_is_fitted(self)
        resources = Resources(effective_n_jobs(self.n_jobs))
        entries = self._labelling.read(_objects(X), ReadOptions(strict=True), resources.threads)
        graphs = [entry.graph for entry in entries if isinstance(entry, Record)]
        return find_patterns(self._patterns, graphs, resources)


def _objects(X: Any) -> list[Any]:
    """The readers would take texts for paths."""
    is_list = isinstance(X, Iterable) and not (hasattr(X, "adj") or hasattr(X, "columns"))
    items = list(X) if is_list else []
    if not is_list or any(isinstance(item, str) for item in items):
        raise InputError(
            "X must be a list of NetworkX graphs or of RDKit molecules. "
            "Chem.MolFromSmiles makes a molecule from a SMILES."
        )
    return items
