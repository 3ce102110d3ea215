"""The graphs that a user's names stand for: all of them, or an error that lists the others."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from numbers import Integral
from typing import Any, TypeVar

from graphstore.errors import NotFoundError
from graphstore.storage import datasets
from graphstore.storage.database import Database
from graphstore.storage.datasets import DatasetRow

Item = TypeVar("Item")

_IDS_SHOWN = 20
_NAMES_SHOWN = 500  # more than that is a wrong file or column


class Names:
    """Finds a dataset's graphs by name, by `id:N`, or by an id that is given as an integer."""

    def __init__(self, database: Database, dataset: DatasetRow) -> None:
        self.dataset = dataset
        self._ids: dict[str, list[int]] = defaultdict(list)
        with database.reading() as connection:
            names = datasets.read_column(connection, dataset, "name")
        for graph_id, name in zip(dataset.graph_ids, names, strict=True):
            self._ids[_plain(name)].append(graph_id)

    def candidates(self, key: Any) -> list[int]:
        text = f"id:{key}" if isinstance(key, Integral) else _plain(str(key))
        # A listing's CSV has a quote before a name that looks like a formula.
        if named := self._ids.get(text) or self._ids.get(text.removeprefix("'")):
            return named
        number = text.removeprefix("id:")
        is_id = number != text and number.isdecimal() and len(number) < 20
        return [int(number)] if is_id and int(number) in self.dataset.graph_ids else []

    def resolve(
        self, items: Iterable[tuple[Any, Item]], place: str, hint: str = ""
    ) -> dict[int, Item]:
        """The items by graph id, or one error that lists every key that is at fault."""
        found: dict[int, Item] = {}
        faults: dict[str, dict[str, None]] = defaultdict(dict)
        for key, item in items:
            ids = self.candidates(key)
            if not ids:
                faults["Unknown"][repr(key)] = None
            elif len(ids) > 1:
                listed = _listed([f"id:{id_}" for id_ in ids], _IDS_SHOWN)
                faults["Ambiguous"][f"{key!r} ({listed})"] = None
            elif found.setdefault(ids[0], item) != item:
                faults["Given twice, with different values"][repr(key)] = None
        if faults:
            raise NotFoundError(self._explain(faults, place, hint))
        return found

    def _explain(self, faults: dict[str, dict[str, None]], place: str, hint: str) -> str:
        lines = [f"Names in {place} do not fit dataset {self.dataset.name!r}; nothing was applied."]
        for fault, keys in faults.items():
            lines.append(f"{fault} ({len(keys):,}): {_listed(list(keys), _NAMES_SHOWN)}")
        remedy = "Correct or remove these rows; id:N in place of a name gives a graph by its id."
        return "\n".join([*lines, f"{remedy} {hint}".strip()])


def _plain(name: str) -> str:
    """Programs differ in whether an accent is a character of its own."""
    return unicodedata.normalize("NFC", name.strip())


def _listed(words: list[str], most: int) -> str:
    rest = f", and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest
