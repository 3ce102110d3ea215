"""The options of a fit, and their defaults."""

from dataclasses import dataclass, replace
from typing import Any

from graphstore.analysis.options import (
    DEFAULT_MAX_WORK,
    check_choice,
    check_count,
    check_number,
    flag,
)
from graphstore.errors import OptionError

AUTO = "auto"
INITS = (AUTO, "random", "kmeans", "relaxation", "published-relaxation")
MAX_CLUSTERS = 1000
MAX_STARTS = 1000

_DEFAULTS: dict[str, Any] = {
    "init": AUTO,
    "max_iterations": 200,
    "tolerance": 1e-5,
    "max_work": DEFAULT_MAX_WORK,
}
_DEFAULT_STARTS = {"random": 10, "kmeans": 10}
PRESETS: dict[str, dict[str, Any]] = {"paper": {"init": "random", "max_vertices": 10}}

# What each option decides by itself, so that giving the others with it would do nothing.
_EXCLUDES = {
    "series": ("clusters", "init", "starts", "preset", "known", "warm_start"),
    "warm_start": ("init", "starts"),
}


@dataclass(frozen=True)
class FitOptions:
    """None stands for the preset's choice, or else the default."""

    clusters: Any = None
    lambda_: Any = None
    seed: int = 0
    starts: Any = None
    init: Any = None
    max_edges: int | None = None
    max_vertices: int | None = None
    max_iterations: Any = None
    tolerance: Any = None
    max_work: Any = None
    trees: bool = False
    preset: str | None = None
    series: bool = False
    min_cluster_size: int | None = None
    known: str | None = None  # where the classes came from; the run keeps a copy
    warm_start: str | None = None

    def __post_init__(self) -> None:
        if self.clusters != AUTO:
            check_count("clusters", self.clusters)
        for option in ("starts", "max_vertices", "max_iterations", "max_work", "min_cluster_size"):
            check_count(option, getattr(self, option))
        check_count("seed", "None" if self.seed is None else self.seed, least=0)
        check_count("max_edges", self.max_edges, least=0)
        check_number("lambda", self.lambda_)
        check_number("tolerance", self.tolerance, zero=True)
        check_choice("init", self.init, INITS)
        check_choice("preset", self.preset, PRESETS)
        for option, others in _EXCLUDES.items():
            for other in others if getattr(self, option) else ():
                if getattr(self, other) is not None:
                    raise OptionError(f"{flag(option)} does not go with {flag(other)}. Drop one.")

    @property
    def as_published(self) -> bool:
        """Every pattern counts once, and the mixing weights are equal and fixed."""
        return self.preset == "paper"

    def resolved(self, graphs: int) -> "FitOptions":
        """With every default filled in but those that take mining."""
        self._check_against(graphs)
        defaults = _DEFAULTS | PRESETS.get(self.preset or "", {})
        if self.series or self.warm_start:
            del defaults["init"]
        else:
            defaults["starts"] = _DEFAULT_STARTS.get(self.init or defaults["init"], 3)
        if self.clusters not in (None, AUTO):
            defaults["lambda_"] = default_lambda(self.clusters, graphs, self.as_published)
        missing = {name: value for name, value in defaults.items() if getattr(self, name) is None}
        return replace(self, **missing)

    def _check_against(self, graphs: int) -> None:
        if self.clusters is None and not self.series:
            raise OptionError(
                "Say how many clusters to find, with --clusters K, or give --clusters auto."
            )
        clusters = 1 if self.clusters in (None, AUTO) else self.clusters
        if clusters > graphs:
            raise OptionError(
                f"There are only {graphs:,} graphs for {clusters:,} clusters. "
                "Give a smaller --clusters."
            )
        if clusters > MAX_CLUSTERS or (self.starts or 0) > MAX_STARTS:
            raise OptionError(f"Give at most {MAX_CLUSTERS} --clusters and {MAX_STARTS} --starts.")
        if clusters * (self.min_cluster_size or 1) > graphs:
            raise OptionError(
                f"There are only {graphs:,} graphs for {clusters:,} clusters of at least "
                f"{self.min_cluster_size:,}. Give a smaller --min-cluster-size or --clusters."
            )
        if self.min_cluster_size and self.as_published:
            raise OptionError("--preset paper has no --min-cluster-size. Drop one.")


def default_lambda(clusters: int, graphs: int, as_published: bool = False) -> float:
    """A pattern of one graph alone is mined only where the graphs are very few."""
    if as_published:
        return 0.08 / clusters
    return max(0.01 / clusters, min(1.0, graphs / clusters / 8) / graphs)
