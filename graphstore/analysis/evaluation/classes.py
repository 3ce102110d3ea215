"""The known classes that clusters are scored against."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from graphstore.analysis.study.columns import read_classes, read_column
from graphstore.errors import OptionError
from graphstore.storage.database import Database
from graphstore.storage.datasets import DatasetRow

_MOST_NUMBERS = 20  # a column with more different numbers, not all whole, is a measurement


class Classes(NamedTuple):
    column: str
    names: list[str]  # by falling size
    numbers: np.ndarray  # each graph's position in `names`, or -1

    @property
    def can_score(self) -> bool:
        return len(self.names) > 1


def classes_of(database: Database, dataset: DatasetRow, by: str | None) -> Classes:
    """The dataset's classes, if it has any, or those that the column `by` makes."""
    column, values = (
        read_classes(database, dataset) if by is None else read_column(database, dataset, by)
    )
    texts = [None if value is None else _text(value) for value in values]
    sizes = Counter(text for text in texts if text is not None)
    has_fractions = any(isinstance(value, float) and not value.is_integer() for value in values)
    if has_fractions and len(sizes) > _MOST_NUMBERS:
        raise OptionError(
            f"{column!r} holds {len(sizes):,} different numbers, so it is no class. "
            "`graphstore clusters --by` summarises such a column."
        )
    if by is not None and len(sizes) < 2:
        raise OptionError(f"{column!r} has fewer than two different values. Choose another --by.")
    names = sorted(sizes, key=lambda name: (-sizes[name], name))
    number_of: dict[str | None, int] = {name: number for number, name in enumerate(names)}
    return Classes(column, names, np.array([number_of.get(text, -1) for text in texts]))


def _text(value: object) -> str:
    """1 and 1.0 are one class."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
