"""The other methods: what each works on, how it clusters, and when it is too costly."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from operator import attrgetter
from typing import Any

from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import normalize

from graphstore.analysis.evaluation.material import Material
from graphstore.models.baselines import features, marginalized, partitions
from graphstore.models.baselines.partitions import Partition
from graphstore.models.baselines.weisfeiler_lehman import wl_features

SIZE = "size"

MOST_FOR_PAIRS = 5_000  # graphs, for a method that holds every pair of them
MOST_FOR_KERNELS = 2_000
MOST_KERNEL_WORK = 3e10
MOST_IN_PRODUCT = 10_000_000
MOST_VERTICES = 5_000_000
MOST_KMEANS_WORK = 100_000_000  # vertices times clusters
MOST_SPECTRAL_WORK = 1e11  # the sum of the cubed sizes
_STOP_WITHOUT_CLASSES = 0.1


@dataclass(frozen=True)
class Task:
    material: Material
    clusters: int
    has_classes: bool

    @property
    def stops(self) -> tuple[float, ...]:
        return marginalized.STOP_PROBABILITIES if self.has_classes else (_STOP_WITHOUT_CLASSES,)


Obstacle = Callable[[Task], str | None]
Clusterer = Callable[[Any, int, int], Partition]


@dataclass(frozen=True)
class Method:
    """`read` is not timed. `represent` gives one input to `cluster` for each setting to try."""

    name: str
    read: Callable[[Material], Any]
    represent: Callable[[Any, Task], dict[str | None, Any]]
    cluster: Clusterer
    obstacles: tuple[Obstacle, ...] = ()

    def obstacle(self, task: Task) -> str | None:
        return next(filter(None, (check(task) for check in self.obstacles)), None)


def methods_for(kind: str) -> list[Method]:
    graphs = attrgetter("graphs")
    limits = (_too_large, _kernel_too_costly)
    methods = [
        Method("mgk", graphs, _kernels, partitions.kernel_kmeans, limits),
        Method(
            "spec",
            graphs,
            _one(features.laplacian_spectra),
            partitions.kmeans,
            (_too_large, _spectra_too_costly),
        ),
    ]
    if kind == "graph":
        methods += _on_counts("wl", graphs, wl_features)
    else:
        for style in ("plain", "rich"):
            read = partial(Material.labelled, rich=style == "rich")
            needs = partial(_cannot_label, rich=style == "rich")
            methods += _on_counts(f"wl-{style}", read, wl_features, needs)
    if kind == "molecule":
        methods += _on_fingerprints()
    if kind == "rna":
        methods += _on_counts("6mer", attrgetter("sequences"), features.kmer_counts, _no_sequences)
    sizes = _one(lambda sizes: sizes[:, None])
    return [*methods, Method(SIZE, attrgetter("sizes"), sizes, partitions.kmeans)]


def _on_counts(name: str, read: Any, count: Any, *needs: Obstacle) -> Iterator[Method]:
    unit = _one(lambda items: normalize(count(items)))
    yield Method(f"{name}-kmeans", read, unit, partitions.kmeans, (_too_large, *needs))
    cosines = _one(lambda items: cosine_similarity(count(items)))
    limits = (_too_large, _too_many_pairs, *needs)
    yield Method(f"{name}-spectral", read, cosines, partitions.spectral, limits)


def _on_fingerprints() -> Iterator[Method]:
    read, bits = attrgetter("texts"), _one(features.morgan_fingerprints)
    similarity = _one(lambda smiles: features.tanimoto(features.morgan_fingerprints(smiles)))
    yield Method("morgan-kmeans", read, bits, partitions.kmeans, (_too_large, _no_smiles))
    limits = (_too_many_pairs, _no_smiles)
    yield Method("morgan-ward", read, bits, partitions.ward, limits)
    yield Method("morgan-spectral", read, similarity, partitions.spectral, limits)


def _one(represent: Callable[[Any], Any]) -> Callable[[Any, Task], dict[str | None, Any]]:
    return lambda items, _: {None: represent(items)}


def _kernels(graphs: Any, task: Task) -> dict[str | None, Any]:
    kernels = marginalized.marginalized_kernels(graphs, task.stops)
    return {f"g = {stop}": kernel for stop, kernel in zip(task.stops, kernels, strict=True)}


def _past(amount: float, limit: float, what: str) -> str | None:
    style = ",.0f" if limit < 1e9 else ".1e"
    return f"{amount:{style}} {what}; the limit is {limit:{style}}" if amount > limit else None


def _too_large(task: Task) -> str | None:
    vertices = task.material.dataset.vertices
    return _past(vertices, MOST_VERTICES, "vertices") or _past(
        vertices * task.clusters, MOST_KMEANS_WORK, "vertices times clusters"
    )


def _too_many_pairs(task: Task) -> str | None:
    graphs = task.material.dataset.graphs
    if graphs <= task.clusters:
        return "needs more graphs than clusters"
    return _past(graphs, MOST_FOR_PAIRS, "graphs to compare in pairs")


def _kernel_too_costly(task: Task) -> str | None:
    if reason := _past(
        task.material.dataset.graphs, MOST_FOR_KERNELS, "graphs to compare in pairs"
    ):
        return reason
    steps, largest = marginalized.kernel_cost(task.material.graphs, task.stops)
    return _past(steps, MOST_KERNEL_WORK, "steps on product graphs") or _past(
        largest, MOST_IN_PRODUCT, "vertices and edges in one product graph"
    )


def _spectra_too_costly(task: Task) -> str | None:
    sizes = task.material.sizes
    return _past((sizes**3).sum(), MOST_SPECTRAL_WORK, "steps for eigenvalues") or _past(
        len(sizes) * sizes.max(), MOST_KMEANS_WORK, "padded eigenvalues"
    )


def _cannot_label(task: Task, rich: bool) -> str | None:
    dataset = task.material.dataset
    if rich == dataset.rich or (dataset.kind == "molecule" and not rich):
        return None
    return (
        _no_smiles(task)
        if dataset.kind == "molecule"
        else _lacking(task.material.texts, "structure")
    )


def _no_smiles(task: Task) -> str | None:
    if find_spec("rdkit") is None:
        return "needs the 'chem' extra: pip install '.[chem]' in the graphstore checkout"
    return _lacking(task.material.texts, "SMILES")


def _no_sequences(task: Task) -> str | None:
    sequences = task.material.sequences
    is_short = max(map(len, sequences)) < features.KMER_LENGTH
    return _lacking(sequences, "sequence") or ("no sequence has 6 bases" if is_short else None)


def _lacking(texts: list[str], what: str) -> str | None:
    missing = texts.count("")
    return f"no {what} for {missing:,} of the graphs" if missing else None
