"""The options of a fit, and their defaults."""

from dataclasses import dataclass, replace
from typing import Any

from graphstore.analysis.options import DEFAULT_MAX_WORK, check_choice, check_count, check_number
from graphstore.errors import OptionError

INITS = ("auto", "random", "kmeans", "relaxation", "published-relaxation")
MAX_CLUSTERS = 1000
MAX_STARTS = 1000

_DEFAULTS: dict[str, Any] = {
    "init": "auto",
    "max_iterations": 200,
    "tolerance": 1e-5,
    "max_work": DEFAULT_MAX_WORK,
}
_DEFAULT_STARTS = {"auto": 16, "random": 10, "kmeans": 10}
PRESETS: dict[str, dict[str, Any]] = {"paper": {"init": "random", "max_vertices": 10}}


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

    def __post_init__(self) -> None:
        for option in ("clusters", "starts", "max_vertices", "max_iterations", "max_work"):
            check_count(option, getattr(self, option))
        check_count("seed", self.seed, least=0)
        check_count("max_edges", self.max_edges, least=0)
        check_number("lambda", self.lambda_)
        check_number("tolerance", self.tolerance, zero=True)
        check_choice("init", self.init, INITS)
        check_choice("preset", self.preset, PRESETS)

    @property
    def as_published(self) -> bool:
        """Every pattern counts once, and the mixing weights are equal and fixed."""
        return self.preset == "paper"

    def resolved(self, graphs: int) -> "FitOptions":
        """With every default filled in but the size limit, which takes mining."""
        if self.clusters is None:
            raise OptionError("Say how many clusters to find, with --clusters K.")
        if self.clusters > graphs:
            raise OptionError(
                f"There are only {graphs:,} graphs for {self.clusters:,} clusters. "
                "Give a smaller --clusters."
            )
        if self.clusters > MAX_CLUSTERS or (self.starts or 0) > MAX_STARTS:
            raise OptionError(f"Give at most {MAX_CLUSTERS} --clusters and {MAX_STARTS} --starts.")
        defaults = _DEFAULTS | PRESETS.get(self.preset or "", {})
        defaults["lambda_"] = default_lambda(self.clusters, graphs)
        defaults["starts"] = _DEFAULT_STARTS.get(self.init or defaults["init"], 3)
        missing = {name: value for name, value in defaults.items() if getattr(self, name) is None}
        return replace(self, **missing)


def default_lambda(clusters: int, graphs: int) -> float:
    return 0.03 / clusters
