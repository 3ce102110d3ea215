"""A dataset's graphs divided by cluster or by class, and the colours that stand for the parts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphstore.analysis.records import Cluster
from graphstore.drawing.svg import spread_colour

# Each is dark enough for white text.
_PALETTE = (
    *("#2f6cb3", "#c8620a", "#27865a", "#c23b57", "#7c55b8", "#0f8594"),
    *("#957208", "#b8489a", "#5c7c22", "#8a5a44", "#3d4a94", "#5b6675"),
)
# Paler, so that a class is not taken for a cluster.
_CLASS_PALETTE = (
    *("#5fb8a5", "#eab040", "#a294e0", "#ec8f8f", "#74b4e8", "#a9c65c"),
    *("#e79ad0", "#c7a27f", "#f2955a", "#6fd3de", "#d6d05a", "#7fce8c"),
)
_OTHER_CLASSES, _NO_CLASS = "#8792a2", "#cbd2db"


@dataclass(frozen=True)
class Groups:
    word: str  # "cluster" or "class"
    names: list[str]
    colours: list[str]
    members: np.ndarray  # each graph's group

    @cached_property
    def sizes(self) -> np.ndarray:
        return self.counts(np.arange(len(self.members)))

    def counts(self, graphs: np.ndarray) -> np.ndarray:
        """How many of these graphs, given by position, each group has."""
        return np.bincount(self.members[graphs], minlength=len(self.names))


def colour_of(number: int) -> str:
    if number < len(_PALETTE):
        return _PALETTE[number]
    return spread_colour(number, 0, 0.32 + 0.05 * (number % 3), 0.5)


def by_cluster(clusters: Sequence[Cluster], members: np.ndarray) -> Groups:
    names = [cluster.name or f"Cluster {cluster.cluster}" for cluster in clusters]
    return Groups("cluster", names, [*map(colour_of, range(len(names)))], members)


def by_class(classes: Sequence[str | None]) -> Groups | None:
    """The largest classes, then the others as one group, and the graphs without a class as one."""
    sizes = Counter(name for name in classes if name is not None)
    if not sizes:
        return None
    names = sorted(sizes, key=lambda name: (-sizes[name], name))[: len(_CLASS_PALETTE)]
    colours = [*_CLASS_PALETTE[: len(names)]]
    numbers: dict[str | None, int] = {name: number for number, name in enumerate(names)}
    others = len(names)
    if len(sizes) > others:
        names, colours = [*names, f"({len(sizes) - others:,} others)"], [*colours, _OTHER_CLASSES]
    if None in classes:
        numbers[None] = len(names)
        names, colours = [*names, "(none)"], [*colours, _NO_CLASS]
    return Groups("class", names, colours, np.array([numbers.get(c, others) for c in classes]))
