"""How typical a graph is of its cluster, and whether it is unlike every cluster."""

from collections.abc import Sequence

import numpy as np

from graphstore.analysis.describe import neighbourhoods
from graphstore.analysis.describe.graph_sets import packed_with_texts
from graphstore.analysis.describe.neighbourhoods import Features, Hasher
from graphstore.analysis.resources import Resources
from graphstore.analysis.states import decode_state, encode_state
from graphstore.errors import NotFoundError
from graphstore.graphs.graph import Graph
from graphstore.graphs.packed import RANGE_SIZE
from graphstore.storage import runs
from graphstore.storage.database import Database
from graphstore.storage.runs import RunRow

PROFILE = "typicality"
NOVEL_BELOW = 0.7  # of the typicality of a cluster's median member


class Profile:
    """How many sampled members of each cluster have each neighbourhood."""

    def __init__(
        self, keys: np.ndarray, counts: np.ndarray, sampled: np.ndarray, medians: np.ndarray
    ) -> None:
        self._tally = neighbourhoods.tally_of(keys, counts)
        self._sampled, self._medians = sampled, medians
        # Integers, whose sum does not depend on the order of a graph's vertices.
        self._worth = np.rint(np.log1p(np.arange(sampled.max() + 1)) * 2**24).astype(np.int64)

    @classmethod
    def of(cls, features: Features, clusters: np.ndarray, count: int) -> "Profile":
        """From the features of a sample and their clusters, of which there are `count`."""
        pairs = neighbourhoods.keys_in(features.keys, np.repeat(clusters, np.diff(features.start)))
        keys, counts = np.unique(pairs, return_counts=True)
        sampled = np.bincount(clusters, minlength=count)
        profile = cls(keys, counts.astype(np.uint16), sampled, np.zeros(count))
        typicality = profile._rate(features, np.arange(len(clusters)), clusters)
        for cluster in np.flatnonzero(sampled):
            profile._medians[cluster] = np.median(typicality[clusters == cluster])
        return profile

    def to_bytes(self) -> bytes:
        arrays = {"keys": self._tally.keys, "counts": self._tally.counts}
        return encode_state(arrays | {"sampled": self._sampled, "medians": self._medians})

    def assess(self, features: Features, clusters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each graph's typicality in the cluster given, and whether it is novel."""
        typicality = self._rate(features, np.arange(len(clusters)), clusters)
        bars = NOVEL_BELOW * self._medians
        unlike = np.flatnonzero(typicality <= bars[clusters])
        for cluster in np.flatnonzero(self._sampled):
            there = self._rate(features, unlike, np.full(len(unlike), cluster))
            unlike = unlike[there <= bars[cluster]]
        novel = np.zeros(len(clusters), bool)
        novel[unlike] = True
        return typicality, novel

    def _rate(self, features: Features, graphs: np.ndarray, clusters: np.ndarray) -> np.ndarray:
        ratings = np.empty(len(graphs))
        neighbourhoods.rate(
            features, graphs, clusters, self._tally, self._sampled, self._worth, ratings
        )
        return ratings


def assess(
    database: Database,
    run: RunRow,
    graphs: Sequence[Graph],
    clusters: np.ndarray,
    resources: Resources,
) -> tuple[np.ndarray, np.ndarray]:
    """The typicality of graphs in the clusters given for them, and whether each is novel."""
    with database.reading() as connection:
        stored = runs.read_arrays(connection, run, PROFILE)
    if stored is None:
        raise NotFoundError(f"Run {run.name!r} has no finished clusters. Give another --run.")
    profile, clusters = Profile(**decode_state(stored)), np.array(clusters, np.int64)
    if clusters.shape != (len(graphs),) or not np.isin(clusters, range(run.clusters or 0)).all():
        raise ValueError("each graph needs one of the run's clusters")
    typicality, novel = np.empty(len(graphs)), np.empty(len(graphs), bool)
    for first in range(0, len(graphs), RANGE_SIZE):
        resources.report("Judging typicality", first, len(graphs))
        part = slice(first, first + RANGE_SIZE)
        packed, texts = packed_with_texts(graphs[part])
        typicality[part], novel[part] = profile.assess(
            Hasher(texts).features(packed), clusters[part]
        )
    return typicality, novel
