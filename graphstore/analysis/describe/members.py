"""All that follows from the graphs and their clusters alone: cores, cohesion and typicality."""

from typing import Any, NamedTuple

import numpy as np

from graphstore.analysis.describe.cohesion import cohesions, is_diffuse
from graphstore.analysis.describe.core_search import CoreSearch, Counts
from graphstore.analysis.describe.graph_sets import Sample, StoredGraphs
from graphstore.analysis.describe.neighbourhoods import Hasher
from graphstore.analysis.describe.typicality import Profile
from graphstore.graphs.core import Core
from graphstore.graphs.graph import Kind
from graphstore.graphs.packed import PackedGraphs
from graphstore.storage.datasets import DatasetRow


class Description(NamedTuple):
    cluster_columns: dict[str, Any]
    assignment_columns: dict[str, Any]
    profile: Profile


def describe_members(
    dataset: DatasetRow, graphs: StoredGraphs, sample: Sample, members: np.ndarray
) -> Description:
    """Learn from the sample, then judge every graph in one pass over the dataset."""
    sizes = np.bincount(members, minlength=len(sample.start) - 1)
    hasher, search = Hasher(graphs.texts), CoreSearch(graphs.texts, dataset.kind, dataset.rich)
    features = hasher.features(sample.graphs)
    profile = Profile.of(features, sample.clusters, len(sizes))
    grown = search.grow(sample.graphs, sample.rows_by_cluster(), sizes)

    def judge(packed: PackedGraphs, part: slice) -> tuple[np.ndarray, np.ndarray, Counts]:
        typicality, novel = profile.assess(hasher.features(packed), members[part])
        return typicality, novel, search.count(grown, packed, members[part])

    typicality, novel, counts = zip(*graphs.on_each(judge), strict=True)
    return Description(
        _cohesion_columns(cohesions(features, sample.clusters, sizes), sizes)
        | _core_columns(search.cores(grown, counts, members), dataset.kind),
        {"typicality": np.concatenate(typicality), "novel": np.concatenate(novel)},
        profile,
    )


def _cohesion_columns(cohesion: np.ndarray, sizes: np.ndarray) -> dict[str, Any]:
    values = [None if np.isnan(value) else value for value in cohesion.tolist()]
    diffuse = [
        None if value is None else is_diffuse(value, size)
        for value, size in zip(values, sizes.tolist(), strict=True)
    ]
    return {"cohesion": values, "diffuse": diffuse}


def _core_columns(found: list[tuple[Core, float] | None], kind: Kind) -> dict[str, Any]:
    def row(core: Core, frequency: float) -> tuple[Any, ...]:
        smarts = core.smarts() if kind == "molecule" else None
        return core.text(kind), smarts, core.to_json(), frequency

    names = ("core", "core_smarts", "core_graph", "core_frequency")
    rows = [row(*pair) if pair else (None,) * len(names) for pair in found]
    return dict(zip(names, zip(*rows, strict=True), strict=True))
