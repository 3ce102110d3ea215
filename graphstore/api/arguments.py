"""Arguments that Python lets a user give in more than one way."""

from collections.abc import Iterable, Mapping
from operator import index
from typing import TYPE_CHECKING, Any

import numpy as np

from graphstore.analysis.patterns import Pattern
from graphstore.analysis.queries import current_dataset
from graphstore.errors import OptionError
from graphstore.storage.database import Database

if TYPE_CHECKING:
    from graphstore.api.dataset import Dataset
    from graphstore.api.run import Run


def as_list(values: Any) -> list[Any]:
    """One value stands for a list of it, so that a text is never taken letter by letter."""
    is_several = isinstance(values, Iterable) and not isinstance(values, str)
    return list(values) if is_several else [values]


def bindable(parameters: Any) -> Any:
    """SQLite would take NumPy's numbers for blobs, which equal nothing."""

    def plain(value: Any) -> Any:
        return value.item() if isinstance(value, np.generic) else value

    if isinstance(parameters, Mapping):
        return {name: plain(value) for name, value in parameters.items()}
    return list(map(plain, as_list(parameters)))


def name_in(database: Database, given: "Dataset | Run | str") -> str:
    if isinstance(given, str):
        return given
    _check_owner(database, given)
    return given._row.name


def pattern_id_in(database: Database, given: Pattern | int) -> int:
    if not isinstance(given, Pattern):
        return index(given)
    _check_owner(database, given)
    current_dataset(database, given._dataset)
    return given.pattern_id


def is_same_store(one: Database, other: Database) -> bool:
    return one is other or (one.location == other.location and not one.in_memory)


def _check_owner(database: Database, given: "Dataset | Run | Pattern") -> None:
    """Names and ids repeat from store to store, so another store's would be misread."""
    other = given._database
    if not is_same_store(database, other):
        raise OptionError(
            f"The {type(given).__name__.lower()} belongs to {other.path}, not to this store. "
            "Give one of this store's."
        )
