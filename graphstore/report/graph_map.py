"""A sample of the graphs as points, near one another where they hold the same patterns."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graphstore.drawing.layout import levelled
from graphstore.report.source import Source
from graphstore.storage import report_rows

MOST_GRAPHS = 1200
WIDTH, HEIGHT = 720, 480

_LEAST_GRAPHS = 5
_MOST_PATTERNS = 800
_LEAST_OF_A_CLUSTER = 8
_MOST_LABELS = 30
_DIMENSIONS = 30
_MARGIN = 32
_LABEL_RISE = 17
_LABEL_ROOM = 30


class Point(NamedTuple):
    x: int
    y: int
    name: str
    graph: int


@dataclass(frozen=True)
class GraphMap:
    points: list[Point]
    labels: list[tuple[int, int, int]]  # a cluster, and where to write its number
    patterns: int
    radius: float


def graph_map(source: Source) -> GraphMap | None:
    """None where there is too little to place graphs by."""
    patterns = _compared(source)
    if source.dataset.graphs < _LEAST_GRAPHS or not patterns:
        return None
    graphs = _sample(source)
    holds = np.array([np.isin(graphs, source.holders(pattern)) for pattern in patterns]).T
    if (holds == holds[0]).all():
        return None
    places = _framed(_embedded(holds))
    records = source.records(graphs)
    points = [
        Point(round(place.real), round(place.imag), record.name or "", graph)
        for place, record, graph in zip(places, records, graphs.tolist(), strict=True)
    ]
    labels = _labels(places, source.by_cluster.members[graphs]) if source.by_cluster else []
    return GraphMap(points, labels, len(patterns), 6 if len(points) < 200 else 4)


def _compared(source: Source) -> list[int]:
    """The patterns with the highest scores or, where there are no scores, some of every size."""
    with source.database.reading() as connection:
        patterns = report_rows.map_patterns(connection, source.run)
    step = 1 if source.clusters else 1 + len(patterns) // _MOST_PATTERNS
    return patterns[::step][:_MOST_PATTERNS]


def _sample(source: Source) -> np.ndarray:
    """A few graphs of each cluster, so that small ones show, and the rest at random."""
    order = np.random.default_rng(0).permutation(source.dataset.graphs)
    if groups := source.by_cluster:
        members = groups.members[order]
        turn = np.empty_like(order)
        firsts = np.repeat(groups.sizes.cumsum() - groups.sizes, groups.sizes)
        turn[members.argsort(kind="stable")] = np.arange(len(order)) - firsts
        chosen = turn.clip(max=_LEAST_OF_A_CLUSTER).argsort(kind="stable")[:MOST_GRAPHS]
        return order[np.sort(chosen)]
    return order[:MOST_GRAPHS]


def _embedded(holds: np.ndarray) -> np.ndarray:
    """t-SNE on the cosine distances between the rows, as complex numbers."""
    from sklearn.decomposition import PCA
    from sklearn.manifold import TSNE
    from sklearn.preprocessing import normalize
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):  # sums in another order give another picture
        rows = PCA(min(_DIMENSIONS, *holds.shape), random_state=0).fit_transform(normalize(holds))
        # The noise parts graphs with the same patterns, which would hide one another.
        noise = np.random.default_rng(0).normal(0, 0.01, (len(rows), _DIMENSIONS))
        noise[:, : rows.shape[1]] += rows
        perplexity = min(40, (len(rows) - 1) / 3)
        tsne = TSNE(perplexity=perplexity, max_iter=500, angle=0.7, random_state=0)
        return tsne.fit_transform(noise) @ np.array([1, 1j])


def _framed(places: np.ndarray) -> np.ndarray:
    places = levelled(places, WIDTH / HEIGHT)
    x, y = (
        np.interp(part, (part.min(), part.max()), (_MARGIN, length - _MARGIN))
        for part, length in ((places.real, WIDTH), (places.imag, HEIGHT))
    )
    return x + 1j * y


def _labels(places: np.ndarray, members: np.ndarray) -> list[tuple[int, int, int]]:
    """A number goes above its cluster's most central free point: a mean may lie off it."""
    labels: list[tuple[int, int, int]] = []
    taken = np.zeros(0, complex)
    for cluster in np.unique(members)[:_MOST_LABELS].tolist():
        own = places[members == cluster]
        crowded = (abs(own[:, None] - taken) < _LABEL_ROOM).any(axis=1)
        centre = own[np.lexsort((np.sqrt(abs(own[:, None] - own)).sum(axis=1), crowded))[0]]
        taken = np.append(taken, centre)
        labels.append((cluster, round(centre.real), round(centre.imag) - _LABEL_RISE))
    return labels
