"""The options of training, and their defaults."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from graphstore.analysis.mine_options import support_in_graphs
from graphstore.analysis.options import DEFAULT_MAX_WORK, check_count, check_number
from graphstore.errors import InputError, LimitError, OptionError

MAX_LATENT_CLASSES = 200
MAX_FOLDS = 100
MAX_TRAINING_GRAPHS = 100_000

_LATENT_PER_CLASS = 2
_DEFAULT_FOLDS = 5
_DEFAULTS = {"max_iterations": 200, "tolerance": 1e-3, "max_work": DEFAULT_MAX_WORK}


@dataclass(frozen=True)
class TrainOptions:
    """None stands for the default."""

    latent_classes: Any = None
    lambda_: Any = None
    seed: int = 0
    folds: Any = None
    min_support: Any = None
    max_edges: int | None = None
    max_iterations: Any = None
    tolerance: Any = None
    max_work: Any = None

    def __post_init__(self) -> None:
        for option in ("latent_classes", "max_iterations", "max_work"):
            check_count(option, getattr(self, option))
        for option in ("seed", "folds", "max_edges"):
            check_count(option, getattr(self, option), least=0)
        check_number("lambda", self.lambda_)
        check_number("tolerance", self.tolerance, zero=True)

    def resolved(self, classes: Iterable[str | None]) -> "TrainOptions":
        """With every default filled in but the size limit, given the class of each graph."""
        sizes = Counter(name for name in classes if name is not None)
        _check_classes(sizes)
        graphs = min(sizes.total(), MAX_TRAINING_GRAPHS)
        defaults = _DEFAULTS | {"lambda_": 1 / (4 * graphs)}
        missing = {name: value for name, value in defaults.items() if getattr(self, name) is None}
        return replace(
            self,
            latent_classes=self._latent_classes(len(sizes), graphs),
            folds=self._folds([size for size in sizes.values() if size > 1]),
            min_support=self._min_support(graphs),
            **missing,  # type: ignore[arg-type]
        )

    def _latent_classes(self, classes: int, graphs: int) -> int:
        most = min(graphs, MAX_LATENT_CLASSES)
        count = int(self.latent_classes or min(_LATENT_PER_CLASS * classes, most))
        if count < classes:
            problem = f"Each of the {classes} classes needs a latent class of its own"
        elif count > graphs:
            problem = f"Only {graphs:,} graphs have a class"
        elif count > most:
            problem = f"The limit is {most} latent classes"
        else:
            return count
        raise OptionError(f"{problem}. Give --latent-classes from {classes} to {most}.")

    def _folds(self, sizes: list[int]) -> int:
        """`sizes` are those of the classes that can spare a graph."""
        most = min(sum(sizes), MAX_FOLDS) if len(sizes) > 1 else 0
        if self.folds is None:
            return min(_DEFAULT_FOLDS, most)
        if self.folds and not most:
            raise OptionError("Holding graphs out takes two classes of two graphs. Give --folds 0.")
        if self.folds == 1 or self.folds > most:
            raise OptionError(f"Give --folds from 2 to {most}, or 0 to hold nothing out.")
        return int(self.folds)

    def _min_support(self, graphs: int) -> int:
        if self.min_support is None:
            return max(min(3, math.ceil(graphs / 10)), math.ceil(graphs / 1000))
        support = support_in_graphs(self.min_support, graphs)
        if support >= graphs:
            raise OptionError(
                f"No pattern in {support:,} graphs can tell apart the {graphs:,} that are "
                "trained on. Give a smaller --min-support."
            )
        return support


def _check_classes(sizes: Counter[str]) -> None:
    if not sizes:
        raise InputError(
            "No graph of the dataset has a class. Import it with --class-column or "
            "--class-from-filename, or cluster it with `graphstore fit`."
        )
    if len(sizes) == 1:
        raise InputError(
            f"The dataset has only one class, {next(iter(sizes))!r}, and training needs two. "
            "To find the groups within it, use `graphstore fit`."
        )
    if len(sizes) > MAX_LATENT_CLASSES:
        raise LimitError(
            f"The dataset has {len(sizes):,} classes, and training takes at most "
            f"{MAX_LATENT_CLASSES}. If they are measurements, put them in a few bins."
        )
