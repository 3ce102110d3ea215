"""Many quick partitions of a sample, whose consensus is the default start.

Each round reweights the patterns at random, and finds tight groups in three ways. A real family
often holds several such groups, so they are then joined by the patterns that they share.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphstore.models.agreement import agree
from graphstore.models.latent.labels import one_hot
from graphstore.models.similarity import (
    SharedPatterns,
    centred,
    cosines,
    cut,
    reweighted,
    ward_tree,
)

_SAMPLE_SIZE = 1500
_FEWEST_ROUNDS, _MOST_ROUNDS = 4, 12  # for each view
_PAIRS_PER_VIEW = 9_000_000  # between those, rounds are as many as this pays for
_NEIGHBOURS = 10
_MOST_SPARE_GROUPS = 100  # joining is cubic in the groups
_MOST_EIGENVECTORS = 100
_MOST_THREADS = 8  # each holds a few matrices of all pairs


class Ensemble(NamedTuple):
    """Both have a partition in each row."""

    groups: np.ndarray  # up to four times as many as the clusters asked for
    families: np.ndarray  # the same groups, joined into that many

    def half(self, rng: np.random.Generator) -> "Ensemble":
        rows = rng.permutation(len(self.groups))[: len(self.groups) // 2]
        return Ensemble(self.groups[rows], self.families[rows])

    def consensus(self, clusters: int) -> np.ndarray:
        """A quarter of the groupings join the families, for the finer shape that they know."""
        return agree(np.vstack([self.families, self.groups[::4]]), clusters)


def sample_size(clusters: int) -> int:
    return max(_SAMPLE_SIZE, 3 * clusters)


def make_ensemble(
    views: Sequence[sparse.csr_array], clusters: int, rng: np.random.Generator, threads: int = 1
) -> Ensemble:
    """`views` are the same graphs by patterns of rising size. The middle one joins the groups."""
    graphs = views[0].shape[0]
    if graphs < 2 or clusters == 1:
        return Ensemble(*np.zeros((2, 2, graphs), int))
    shared = [SharedPatterns(view) for view in views]
    with ThreadPoolExecutor(min(threads, _MOST_THREADS)) as pool:
        weights = list(pool.map(SharedPatterns.independence, shared))
        middle = len(views) // 2
        likeness = cosines(shared[middle].products(weights[middle]))

        def one_round(number: int, rng: np.random.Generator) -> list[tuple[np.ndarray, ...]]:
            view = number % len(views)
            cosine = cosines(centred(shared[view].products(reweighted(weights[view], rng))))
            found = _groupings(cosine, clusters, rng)
            return [(groups, _joined(groups, likeness, clusters)) for groups in found]

        count = len(views) * min(max(_PAIRS_PER_VIEW // graphs**2, _FEWEST_ROUNDS), _MOST_ROUNDS)
        rounds = np.concatenate(list(pool.map(one_round, range(count), rng.spawn(count))))
    return Ensemble(rounds[:, 0], rounds[:, 1])


def _groupings(cosine: np.ndarray, clusters: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Ward's method on the graphs, on their neighbourhoods' means, and on a spectral embedding."""

    def some_count(factor: int) -> int:
        return int(
            rng.integers(clusters, min(factor * clusters, clusters + _MOST_SPARE_GROUPS) + 1)
        )

    links = _neighbour_links(cosine, int(np.clip(len(cosine) // (2 * clusters), 1, _NEIGHBOURS)))
    yield cut(ward_tree(cosine), some_count(4))
    yield cut(ward_tree(_smoothed(cosine, links)), some_count(4))
    count = some_count(2)
    points = _spectral_points(links, min(count, _MOST_EIGENVECTORS), rng)
    yield cut(ward_tree(cosines(points @ points.T)), count)


def _neighbour_links(cosine: np.ndarray, count: int) -> sparse.csr_array:
    """1 where either of two graphs is among the other's nearest, and 2 where both are."""
    graphs, distances = len(cosine), -cosine
    np.fill_diagonal(distances, np.inf)
    nearest = np.argpartition(distances, count - 1, axis=1)[:, :count].ravel()
    rows = count * np.arange(graphs + 1)
    links = sparse.csr_array((np.ones(len(nearest), np.float32), nearest, rows), cosine.shape)
    return links + links.T


def _smoothed(cosine: np.ndarray, links: sparse.csr_array) -> np.ndarray:
    averaging = links + sparse.eye_array(len(cosine), dtype=np.float32)
    averaging = sparse.diags_array(1 / averaging.sum(axis=1)) @ averaging
    return cosines(centred(averaging @ (averaging @ cosine).T))


def _spectral_points(links: sparse.csr_array, count: int, rng: np.random.Generator) -> np.ndarray:
    """Leading eigenvectors of the normalised links, by subspace iteration.

    ARPACK is no use here: where eigenvalues repeat it restarts from a random state of its own.
    """
    degrees = links.sum(axis=1)
    degrees += 0.05 * degrees.mean()  # so that a handful of graphs on their own do not lead
    scaling = sparse.diags_array(degrees**-0.5)
    shifted = scaling @ links @ scaling + 0.5 * sparse.eye_array(len(degrees), dtype=np.float32)
    basis = rng.standard_normal((len(degrees), min(count + 10, len(degrees))), np.float32)
    for _ in range(8):
        for _ in range(8):
            basis = shifted @ basis
        basis = np.linalg.qr(basis)[0]
    rotation = np.linalg.eigh(basis.T @ (shifted @ basis))[1]
    return basis @ rotation[:, -count:]


def _joined(groups: np.ndarray, likeness: np.ndarray, clusters: int) -> np.ndarray:
    """Average linkage of whole groups.

    `likeness` is not centred: after centring, a loose group lies near the origin, and so seems
    close to every other.
    """
    members = one_hot(groups, groups.max() + 1).astype(np.float32)
    totals = (members.T @ (members.T @ likeness).T).astype(float)
    sizes, family = np.bincount(groups).astype(float), np.arange(len(totals))
    np.fill_diagonal(totals, -np.inf)
    for _ in range(len(totals) - clusters):
        kept, gone = divmod(int(np.argmax(totals / np.outer(sizes, sizes))), len(totals))
        totals[kept] = totals[:, kept] = totals[kept] + totals[gone]
        totals[gone] = totals[:, gone] = -np.inf
        sizes[kept] += sizes[gone]
        family[family == gone] = kept
    return np.unique(family, return_inverse=True)[1][groups]
