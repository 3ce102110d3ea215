"""The options of frequent mining."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from numbers import Integral
from typing import Any

from graphstore.analysis.options import DEFAULT_MAX_WORK, check_count
from graphstore.errors import OptionError


@dataclass(frozen=True)
class MineOptions:
    min_support: Any = "10%"
    max_edges: int | None = None
    max_vertices: int | None = None
    max_work: Any = None
    closed: bool = False
    trees: bool = False

    def __post_init__(self) -> None:
        check_count("max_edges", self.max_edges, least=0)
        check_count("max_vertices", self.max_vertices)
        check_count("max_work", self.max_work)

    def resolved(self, graphs: int) -> "MineOptions":
        support = support_in_graphs(self.min_support, graphs)
        return replace(self, min_support=support, max_work=self.max_work or DEFAULT_MAX_WORK)


def support_in_graphs(support: object, graphs: int) -> int:
    """A number of graphs, or a share such as "10%", which is rounded up."""
    text = str(support).strip() if isinstance(support, str | Integral) else ""
    try:
        if text.endswith("%") and 0 < float(text[:-1]) <= 100:
            return math.ceil(Fraction(text[:-1].strip()) * graphs / 100)
        if 0 < int(text) < 1 << 62:
            return int(text)
    except ValueError:
        pass
    raise OptionError(
        f"--min-support must be a number of graphs such as 25, or a share such as 10%, "
        f"not {support!r}."
    )
