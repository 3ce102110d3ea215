"""Why a graph is in its cluster and not in another. Nothing here loads Numba or SciPy."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import Connection

from graphstore.analysis import queries
from graphstore.analysis.linear_model import LinearModel
from graphstore.analysis.materializing import graph_ids_of
from graphstore.analysis.options import check_count
from graphstore.analysis.records import Attached
from graphstore.analysis.run_model import model_of
from graphstore.errors import GraphstoreWarning, OptionError
from graphstore.graphs.code import code_graph
from graphstore.graphs.graph import Graph, Record
from graphstore.graphs.matching import matches
from graphstore.graphs.notation import pattern_text
from graphstore.mining.decoding import contain
from graphstore.storage import datasets, nodes, pattern_rows
from graphstore.storage.columns import read_clusters
from graphstore.storage.database import Database
from graphstore.storage.datasets import DatasetRow
from graphstore.storage.runs import RunRow

_SHARED_SHOWN = 3
_SHARED_TRIED = 300
_OCCURRENCES_AT_ONCE = 50_000_000
_PATTERNS_AT_ONCE = 1000


class _Drawable(Attached):
    _graph: Graph
    _positions: tuple[int, ...]
    _holder: Record  # the graph itself, or one with the pattern


class _OfDataset(Attached):
    _dataset: DatasetRow


@dataclass(frozen=True, kw_only=True)
class Reason(_Drawable):
    """One pattern's part in an explanation.

    `contribution` is its share of the log odds: above 0 for the graph's cluster, below 0 for the
    runner-up. `match` has the graph's vertex id for each vertex of `code`, or is None if the
    pattern is absent. The frequencies are those among the members of the two clusters.
    """

    pattern_id: int
    text: str
    code: str
    present: bool
    contribution: float
    frequency_cluster: float
    frequency_runner_up: float | None
    match: tuple[str, ...] | None


@dataclass(frozen=True, kw_only=True)
class Explanation(_OfDataset):
    """`log_odds` = `prior` + the `contributions` + `rest`, in natural logarithms.

    `rest` adds up the `rest_patterns` patterns that are not listed. `shared` are large patterns
    that the graph has in common with most of its cluster; they have no vote in the model.
    """

    run: str
    graph_id: int
    name: str
    class_name: str | None
    cluster: int
    posterior: float
    runner_up: int
    runner_up_posterior: float
    log_odds: float
    prior: float
    rest: float
    rest_patterns: int
    contributions: tuple[Reason, ...]
    shared: tuple[Reason, ...]

    def to_svg(self) -> str:
        """The graph with each match marked, and a drawing of each absent pattern."""
        from graphstore.analysis.explanation_picture import draw_explanation

        return draw_explanation(self)

    def _repr_svg_(self) -> str:
        return self.to_svg()


def explain(
    database: Database,
    run: RunRow,
    graph: str | int,
    limit: int | None = 10,
    against: int | None = None,
) -> Explanation:
    """The `limit` largest contributions. `against` names a cluster to take as the runner-up."""
    queries.require_clusters(run, against)
    check_count("limit", limit, least=0)
    model = model_of(database, run)
    with database.reading() as connection:
        subject = _Subject(connection, run, graph)
        held = subject.holds(model.pattern_ids.tolist())
        joint = model.log_ratios(held[None])[0] + model.log_prior
        cluster, rival = subject.cluster, _rival(joint, subject.cluster, against)
        if run.options.get("known") and joint.max() > joint[cluster] + 1e-9:
            message = f"--known holds this graph in cluster {cluster}, against its patterns."
            warnings.warn(message, GraphstoreWarning, stacklevel=3)
        parts = _contributions(model, held, cluster, rival)
        ranked = np.argsort(-np.abs(parts), kind="stable")[: np.count_nonzero(parts)]
        shown = ranked[:limit]
        reasons = subject.reasons(model.pattern_ids[shown].tolist(), parts[shown].tolist(), rival)
        shared = subject.shared_patterns()
        posteriors = model.posteriors(held[None])[0]
        return Explanation(
            run=run.name,
            graph_id=subject.graph_id,
            name=subject.record.name or "",
            class_name=subject.record.class_name,
            cluster=cluster,
            posterior=float(posteriors[cluster]),
            runner_up=rival,
            runner_up_posterior=float(posteriors[rival]),
            log_odds=float(joint[cluster] - joint[rival]),
            prior=float(model.log_prior[cluster] - model.log_prior[rival]),
            rest=float(parts[ranked[len(shown) :]].sum()),
            rest_patterns=len(ranked) - len(shown),
            contributions=reasons,
            shared=subject.reasons(shared, [0.0] * len(shared), rival),
        )._with(_dataset=run.dataset)


def _rival(joint: np.ndarray, cluster: int, against: int | None) -> int:
    if len(joint) == 1:
        raise OptionError("The run has one cluster, so there is no choice to explain.")
    if against == cluster:
        raise OptionError(f"The graph is in cluster {cluster}. Give another one with --against.")
    if against is not None:
        return int(against)
    return next(int(other) for other in np.argsort(-joint, kind="stable") if other != cluster)


def _contributions(model: LinearModel, held: np.ndarray, cluster: int, rival: int) -> np.ndarray:
    terms = np.where(held[:, None], model.present, model.absent)
    return np.asarray(terms[:, cluster] - terms[:, rival])


class _Subject:
    """The graph that is being explained."""

    def __init__(self, connection: Connection, run: RunRow, graph: str | int) -> None:
        self._connection, self._run, self._dataset = connection, run, run.dataset
        self.graph_id = datasets.find_graph(connection, run.dataset, graph)
        self.record = self._record(self.graph_id)
        self._position = self.graph_id - run.dataset.first_graph_id
        self._members = read_clusters(connection, run)
        self.cluster = int(self._members[self._position])

    def holds(self, ids: Sequence[int]) -> np.ndarray:
        step = max(1, min(_PATTERNS_AT_ONCE, _OCCURRENCES_AT_ONCE // self._dataset.graphs))
        held = np.zeros(len(ids), bool)
        for first in range(0, len(ids), step):
            stored, _ = nodes.read_arrays(self._connection, ids[first : first + step])
            held[first : first + step] = contain(stored, self._position)
        return held

    def shared_patterns(self) -> list[int]:
        """Each covers mostly vertices that those before it do not."""
        ids = pattern_rows.large_patterns(self._connection, self._run, self.cluster, _SHARED_TRIED)
        ids = np.array(ids, np.int64)[self.holds(ids)].tolist()
        chosen: list[int] = []
        covered: set[int] = set()
        for id_, pattern in zip(ids, self._patterns(ids), strict=True):
            match = set(next(matches(pattern, self.record.graph)))
            if 3 * len(match - covered) >= len(match):
                chosen.append(id_)
                covered |= match
            if len(chosen) == _SHARED_SHOWN:
                break
        return chosen

    def reasons(self, ids: list[int], parts: list[float], rival: int) -> tuple[Reason, ...]:
        codes = pattern_rows.codes(self._connection, ids)
        sizes = np.bincount(self._members, minlength=rival + 1).tolist()
        reasons = []
        for id_, pattern, code, part in zip(ids, self._patterns(ids), codes, parts, strict=True):
            (holders,) = graph_ids_of(self._connection, self._dataset, [id_])
            counts = np.bincount(
                self._members[holders - self._dataset.first_graph_id], minlength=len(sizes)
            ).tolist()
            # A search for a match that is not there can take long.
            match = next(matches(pattern, self.record.graph)) if self.graph_id in holders else ()
            holder = self.record if match else self._record(int(holders[0]))
            reason = Reason(
                pattern_id=id_,
                text=pattern_text(pattern, self._dataset.kind, self._dataset.rich),
                code=code,
                present=bool(match),
                contribution=part,
                frequency_cluster=counts[self.cluster] / sizes[self.cluster],
                frequency_runner_up=counts[rival] / sizes[rival] if sizes[rival] else None,
                match=tuple(map(self._vertex_id, match)) or None,
            )
            reasons.append(reason._with(_graph=pattern, _positions=match, _holder=holder))
        return tuple(reasons)

    def _record(self, graph_id: int) -> Record:
        (record,) = datasets.read_records(self._connection, self._dataset, [graph_id])
        return record

    def _patterns(self, ids: list[int]) -> list[Graph]:
        return list(map(code_graph, nodes.read_codes(self._connection, self._dataset, ids)))

    def _vertex_id(self, position: int) -> str:
        ids = self.record.graph.vertex_ids
        return ids[position] if ids else str(position)
